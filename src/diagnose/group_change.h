/* How the time of each operator, module, line or range changed between two runs, for diff --by. */
#pragma once

#include "diagnose/breakdown.h"
#include "diagnose/comparison.h"

/* Index 0 is the baseline. A run that lacks the group has 0 for it. */
struct group_change {
    const char *name;
    double time_ns[2], dispatches[2]; /* in one step where the comparison is_per_step */
    double change_ns, percent;
};

struct group_changes {
    enum grouping by;                   /* BY_KERNEL: there are none */
    ARRAY(struct group_change) changes; /* the largest first */
    bool lacks_callers;                 /* in either run */
    struct names names;
};

/* Free also after a failure. */
int group_changes_make(const struct comparison *comparison, enum grouping by, struct group_changes *out,
                       struct error *err);
void group_changes_free(struct group_changes *changes);
