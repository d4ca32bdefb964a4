/* One pass over a recording's counters, in blocks of dispatches, that leaves sums and ranges for each group. */
#pragma once

#include "code/profile.h"
#include "metric/program.h"
#include "metric/quartiles.h"
#include "query/selection.h"
#include "query/useful_work.h"

enum { FLAG_BITS = 7 }; /* of enum dispatch_flag */

/* The range of one step's values over a group's dispatches, missing ones left out. */
struct spread {
    double sum, min, max;
    size_t count;
};

/* Sampled launches that can stand for each other (coverage.h). Other launches have NO_BAND. */
struct launch_class {
    uint32_t kernel; /* its rank, where the group has several */
    int32_t band;
};

/* The dispatches of one group and class that lack the same inputs, and came by their counts in the same way. Means are
 * taken only over dispatches that have all of a formula's inputs, so that a counter is never divided by the time of
 * dispatches that it did not cover. */
struct cohort {
    struct launch_class class;
    const uint8_t *lacks; /* bits by input */
    double *sums;         /* by input */
    size_t count;
    uint32_t origins;
    double weight, flagged_weight[FLAG_BITS]; /* time, or dispatches where no time is known */
};

/* What is added up for one group, or for the main class of its launches. */
struct tally {
    const struct group *group;
    uint32_t main_class;             /* the tally for that, or NOT_SELECTED */
    const struct code_profile *code; /* NULL without PC samples */
    double *code_values;             /* by pc__ input that the scan needs */
    ARRAY(uint32_t) cohorts;         /* in the order of their classes */
    uint8_t *any_has;                /* bits by input: whether any launch has it */
    struct spread *spreads;          /* by watched step */
    struct quartiles *quartiles;     /* by ranked step */
};

/* Fill in the first members and leave the rest zero. */
struct scan {
    const struct recording *recording;
    const struct selection *selection;
    uint32_t model; /* other models' groups are passed over */
    const struct program *program;
    struct code_index *code;
    const struct useful_work *work; /* by caller; for where useful_flops is NaN */
    double useful_flops, units;     /* `units` counts the SMs or CUs of the whole GPU */
    struct step_list wanted;        /* whose overall values will be asked for */
    struct step_list watched;       /* among them, those that need a spread */
    struct step_list ranked;        /* among them, those that need quartiles */
    enum stream_detail
        detail; /* from summaries, spreads are those of the summaries' means and there are no quartiles */

    /* Of the last run. */
    bool used_summaries;
    struct arena arena;
    uint32_t *input_of; /* by step: its place among the counters, fields and each() that are summed, or NO_STEP */
    ARRAY(uint32_t) inputs;
    struct names cohort_keys;
    ARRAY(struct cohort) cohorts;
    ARRAY(struct tally) tallies;
    uint32_t *tally_of; /* by group of the selection, or NOT_SELECTED */
};

/* Adds up these groups of the selection, in place of those of an earlier run. */
int scan_run(struct scan *scan, const uint32_t *groups, size_t count, struct error *err);
void scan_free(struct scan *scan);

/* NaN when the source does not give it. */
double scan_field(const struct scan *scan, const struct dispatch *dispatch, enum dispatch_field field);

static inline bool bit_is_set(const uint8_t *bits, uint32_t index)
{
    return bits[index / 8] >> index % 8 & 1;
}

static inline int launch_class_compare(struct launch_class a, struct launch_class b)
{
    return a.kernel != b.kernel ? (a.kernel > b.kernel) - (a.kernel < b.kernel) : (a.band > b.band) - (a.band < b.band);
}
