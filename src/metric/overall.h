/* A formula applied to the means of its inputs over one group. */
#pragma once

#include "metric/scan.h"

struct overall {
    double value;
    size_t dispatches;  /* that have all the inputs, or else the scarcest */
    uint32_t *scarcest; /* among the steps; NULL unless no launch has all inputs, and each has the mean of its own */
    double flagged[FLAG_BITS];  /* the share of their time that has each flag */
    double left_out;            /* the share of the group's time in launches that none of them stands for */
    const struct step *culprit; /* when the value is NaN: the input that no dispatch has, or the step that failed */
};

/* Numbers of launches, for the counter that was measured on the fewest. */
struct origin_counts {
    size_t measured, fitted, copied, unrecorded;
};

/* `steps` come from program_steps_under, outside each(). Leaves each one's value in `values`, indexed by step. */
struct overall overall_evaluate(const struct scan *scan, uint32_t tally, struct step_list steps, double *values);
/* How the launches that have all the inputs under `steps` came by these counters of the recording. */
struct origin_counts overall_origins(const struct scan *scan, uint32_t tally, struct step_list steps,
                                     const uint32_t *counters, size_t count);
/* Why the value is missing. */
NEVER_NULL const char *overall_reason(const struct scan *scan, const struct overall *overall, struct arena *arena);
