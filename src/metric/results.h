/* What an analysis is asked for, what it finds, and how to look that up. */
#pragma once

#include "metric/alias.h"
#include "metric/overall.h"

/* A recording may have any number of kernels, and their results take some 50 kB each. */
enum { KERNELS_AT_ONCE = 1000 };

/* Lists end at NULL, or are NULL. */
struct analysis_request {
    struct filter filter;
    const char *const *blocks; /* the user's -b: each must match something, and its metrics are `shown` */
    const char *const *keys;   /* more keys, prefixes or terms, worked out where they exist */
    bool all_single;           /* also every metric that has no instances */
    bool explainable;          /* also keeps the means of what lies inside each() */
    bool overall_only;    /* no launch's own value is shown, so that a long run may be answered from its summaries */
    bool verdicts_only;   /* no metrics are listed, so spreads, quartiles and rocprof-compute's ids are not needed */
    bool main_class_only; /* a kernel whose launches differ clearly stands for those that hold most of its time */
    bool judges_run; /* diagnosis_run also does diagnosis_judge_run, side by side; it reads all unless overall_only */
    size_t kernels_at_once; /* 0 for KERNELS_AT_ONCE */
    const char *const *metric_files;
    const char *ids_folder;    /* for renumber_ids */
    const char *normalization; /* per_wave, per_cycle, per_second; NULL or per_kernel for none */
    double useful_flops;       /* 0 when not given */
};

/* A metric, or one instance of it, as it applies to one model of GPU. */
struct output {
    const char *key, *unit;
    const struct definition *definition;
    int instance;
    bool shown;  /* -b chose it */
    bool listed; /* in machine-readable output: what -b chose or, without -b, every metric that was worked out */
    struct binding value, peak, most;
    const struct constant *roof;      /* its peak as measured, or NULL */
    struct binding plain;             /* `value` before -n divides it */
    const struct definition *divisor; /* what -n divides it by, or NULL */
    struct step_list value_steps, peak_steps, most_steps, plain_steps;
    uint32_t watched, ranked;  /* its places in the scan, or NO_STEP */
    struct step_list counters; /* those of the recording that it rests on */
    bool uses_counters, uses_time;
    bool needs_launches; /* an each() in it does not come out the same from the means of several launches */
};

/* One output for one kernel. A number that there is none of is NaN. */
struct result {
    double overall, avg, min, max, peak;
    double plain;                      /* `overall` as it is without -n, even where the divisor is missing */
    size_t dispatches;                 /* how many the value rests on */
    struct origin_counts origins;      /* of their counts */
    const char *missing;               /* why `overall` is NaN; else NULL */
    const char *estimate;              /* why it is only an estimate; else NULL */
    const char *suspect;               /* why it cannot be right; else NULL */
    bool is_overall_suspect;           /* and not only the value of some dispatches */
    bool is_blurred;                   /* its samples also cover other kernels */
    bool had_company;                  /* other work ran beside it for most of the time that it rests on */
    const struct quartiles *quartiles; /* or NULL */
    const struct output *output;
};

struct model {
    const struct device *device;
    const char *vendor; /* or NULL */
    struct catalog catalog;
    struct alias_table aliases;
    struct program program;
    struct scan scan;
    struct names keys;
    ARRAY(struct output) outputs; /* by key, in the catalog's order */
};

struct kernel_results {
    const struct group *group;
    const struct model *model;
    struct result *results; /* by the model's outputs */
    uint32_t index;         /* among the groups of the selection */
    uint32_t tally;         /* in the model's scan */
    /* Where the launches differ clearly, the same for those that hold most of the time; else NULL. */
    struct kernel_results *main_class;
};

struct analysis {
    const struct recording *recording; /* borrowed, like the request's strings */
    struct analysis_request request;
    struct selection selection;
    struct code_index code;
    struct model *models; /* by selection.models; one with no selected dispatch has no outputs */
    /* The groups that were evaluated last: after analysis_run, the first request.kernels_at_once of the selection. */
    struct kernel_results *kernels;
    size_t kernel_count;
    struct arena results_arena; /* lasts as long as those */
    struct names warnings;      /* the recording's, then those of analysis */
    struct arena arena;
};

void analysis_warn(struct analysis *analysis, const char *format, ...) PRINTF_LIKE(2);

/* That of the first selected kernel, which there must be. */
const struct model *analysis_first_model(const struct analysis *analysis);
/* These two give NULL when the key was not asked for, or this GPU does not define it. */
const struct output *model_output(const struct model *model, const char *key);
const struct result *kernel_result(const struct kernel_results *kernel, const char *key);
/* `plain`, or NaN. */
double kernel_value(const struct kernel_results *kernel, const char *key);
/* The same for several keys, over only the dispatches that have them all. Numbers that are divided by or multiplied
 * with each other must come from here, since each key alone may rest on other launches. A key that has no value of its
 * own is NaN, and does not narrow the others. */
void kernel_values_together(const struct kernel_results *kernel, const char *const *keys, size_t count, double *out);
/* One key over another, by that rule. */
double kernel_ratio(const struct kernel_results *kernel, const char *numerator, const char *denominator);
/* The number in one column of a rocprof-compute table, or NaN. */
double result_statistic(const struct result *result, enum alias_statistic statistic);
/* What "Of peak" divides by in every view: the measured roof where there is one, else the peak; or NaN. */
double result_ceiling(const struct result *result);
/* `overall` as a percentage of that, or NaN. */
double result_share_of_peak(const struct result *result);
