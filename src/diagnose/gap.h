/* A kernel's FLOP rate, and the factors by which it falls short of the peak. */
#pragma once

#include "diagnose/speaker.h"

/* Tells the speaker what work the bounding unit does, and gives the sentence on the gap to peak. That is NULL unless
 * FLOPs of a known type keep that unit busy, or the user said how many are needed. A caveat that equals `said` is not
 * repeated. */
const char *gap_describe(struct speaker *speaker, enum bound bound, const char *said);

/* One factor of the gap to peak, and what is left of the peak after it. */
struct gap_step {
    const struct result *factor;
    double percent;     /* the factor, over the launches that have all of the factors */
    double share, rate; /* in % and in GFLOP/s */
};
enum { GAP_STEP_LIMIT = 3 };
/* Gives the number of steps: 0 when the factors are unknown. */
size_t gap_steps(const struct kernel_results *kernel, struct gap_step steps[GAP_STEP_LIMIT]);
