/* The two ways to cut a GPU's timeline into steps. A step ends with its last launch or copy, and begins where the one
 * before it ended, so the wait for its first launch is part of it. */
#pragma once

#include "query/cursor.h"

/* More are no longer steps of a program, and would make memory grow with its launches. */
enum { STEP_LIMIT = 1 << 20 };

struct timed_step {
    int64_t start_ns, end_ns;
    size_t launches;
};

struct step_cuts {
    ARRAY(struct timed_step) steps;
    bool lacks_first_wait; /* nothing ran before the first step, so the recording does not show its whole time */
    bool is_by_waits;      /* a wait for the GPU ends each */
    const char *range;     /* the name of the range that marks them, or NULL */
};

/* Each leaves `out` empty where it finds none. The caller frees the steps. */
int step_cuts_by_ranges(const struct stretch *stretch, struct arena *arena, struct step_cuts *out, struct error *err);
int step_cuts_by_launches(const struct stretch *stretch, struct step_cuts *out, struct error *err);
