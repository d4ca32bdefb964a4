/* Two runs side by side: which kernels are the same, what changed beyond the noise, and why. */
#pragma once

#include "diagnose/causes.h"
#include "diagnose/step_change.h"

struct time_change {
    double before_ns, after_ns;
    double percent;  /* NaN when either is unknown */
    double noise_ns; /* a change up to this may be chance; NaN when there are too few launches to tell */
    bool is_significant;
};

struct kernel_pair {
    const struct group *groups[2]; /* of the baseline and the new run; one is NULL if the kernel appeared or vanished */
    /* These and the causes may be NULL for any pair until comparison_load has been called for it. */
    const struct kernel_diagnosis *before, *after;
    const struct group *group; /* the new run's, else the baseline's */
    struct time_change launch; /* of one dispatch */
    double total_change_ns;
    double effect_ns;       /* the same; or where the runs differ in their number of steps, the change in one step */
    double total_chance_ns; /* how much of that the spread of its launches could explain */
    double weight;          /* its larger share of either run's time, in % */
    struct cause *causes;   /* strongest first; none unless the change is significant */
    size_t cause_count;
};

struct comparison {
    struct diagnosis *before, *after;
    struct step_change step;
    struct time_change total; /* of all selected kernels */
    bool is_per_step;         /* the runs have different numbers of the same step, so their totals say little */
    bool has_overlap;
    double once_ns[2];         /* the totals before and after, with overlap counted once */
    struct kernel_pair *pairs; /* significant changes first, then the rest, each by its effect on the total */
    size_t pair_count;
    struct arena arena, causes_arena;
};

/* `matches` are the user's RANK:RANK, ending at NULL. Free also after a failure. */
int comparison_make(struct diagnosis *before, struct diagnosis *after, const char *const *matches,
                    struct comparison *out, struct error *err);
/* The runs hold the results of only so many kernels at once. Where need be, this has them work out those of the pair
 * and the pairs that follow it, and drop the others. */
int comparison_load(struct comparison *comparison, const struct kernel_pair *pair, struct error *err);
void comparison_free(struct comparison *comparison);

enum pair_status { PAIR_SLOWER, PAIR_FASTER, PAIR_UNCHANGED, PAIR_UNTIMED, PAIR_APPEARED, PAIR_VANISHED };
extern const char *const pair_status_names[];
enum pair_status pair_status(const struct kernel_pair *pair);
/* For a loaded pair with both sides: the mean launch before and after, with overlap counted once. False when neither
 * side overlaps enough to say so. A dependent launch that only waits longer is then not taken for the one that slowed.
 */
bool pair_own_times(const struct kernel_pair *pair, double own_ns[2]);
/* The change of a value in %, or NaN when it starts from 0 or is unknown. */
double comparison_percent(double before, double after);
/* The keys that either side lists, ending at NULL; none unless both sides have the kernel. */
const char **pair_shown_keys(const struct kernel_pair *pair, struct arena *arena);
