/* How the step's wall time changed between two runs, and which part of it did. */
#pragma once

#include "diagnose/run_figures.h"

/* A step divides into the time of each loss, and the rest, in which the GPU works. */
static inline double step_lost_ns(const struct run_loss *loss)
{
    return loss->idle_ns + loss->exposed_ns;
}

double step_kernels_ns(const struct run_diagnosis *run);

struct step_part {
    const char *name; /* kernels, or the name of a cause */
    double before_ns, after_ns;
};

/* Times are means over the steady steps, less the profiler's own pauses. */
struct step_change {
    bool is_known;      /* both runs have steps */
    bool is_comparable; /* and these are the same loop, as far as can be told */
    double before_ns, after_ns, percent;
    double profiler_ns; /* the larger of the two that were left out */
    double before_median_ns, after_median_ns;
    double noise_ns; /* of the means; NaN when a run has only one steady step */
    bool is_significant;
    struct step_part parts[RUN_CAUSE_COUNT]; /* the largest change first; they add up to the step */
    size_t part_count;
};

/* Either run may be NULL. */
struct step_change step_change_make(const struct run_diagnosis *before, const struct run_diagnosis *after);
