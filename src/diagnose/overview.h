/* The run as a whole: where the GPU's time went, and how evenly the ranks shared it. */
#pragma once

#include "diagnose/ranges.h"
#include "metric/analysis.h"

extern const char *const copy_kind_names[COPY_OTHER + 1];  /* for programs: to_device */
extern const char *const copy_kind_titles[COPY_OTHER + 1]; /* for people: copy to the GPU */

struct copy_total {
    size_t count;
    double bytes, total_ns;
};

/* A cluster rank, or a process where there are no ranks. */
struct worker_total {
    const struct process *process; /* the first of them */
    size_t dispatches;
    double total_ns;
};

/* How a sum of kernel time is spread over the workers. */
struct imbalance {
    double least_ns, mean_ns, most_ns;
    double excess; /* of the slowest over the mean, in % */
    const struct process *slowest;
};

/* All of it is about the selected launches and copies. */
struct overview {
    /* Summed over GPUs: the gaps that the work ended, and those with the time that it kept a GPU busy. With no filter,
     * the span is thus from each GPU's first kernel or copy to its last. NaN unless traced undisturbed. */
    double span_ns, idle_ns, longest_gap_ns;
    size_t gap_count;       /* of at least ACTIVITY_GAP_NS */
    bool *has_timeline;     /* by device: no process on it had its kernels serialised */
    size_t timed_devices;   /* how many GPUs those sums cover */
    size_t untimed_devices; /* those with selected work that the figures above leave out */
    double overlap_ns;      /* kernel time that would count twice */
    double *overlap_by_rank;
    double whole_ns; /* what shares of time are of: all kernels between --from and --to, with overlap counted once */
    struct copy_total copies[COPY_OTHER + 1];
    struct range_tree ranges;
    struct worker_total *workers;
    size_t worker_count;
    struct imbalance imbalance; /* set when there are several workers */

    uint32_t *worker_of; /* by process */
    bool *uses_model;    /* by model, then by worker */
};

int overview_make(const struct selection *selection, struct arena *arena, struct overview *out, struct error *err);
/* Whether kernels overlap enough for the output to mention it. */
bool overview_has_overlap(const struct overview *overview, const struct selection *selection);
/* Adds to by_group[i] the part of group i's time that counts for other kernels. It reads every selected launch. */
int overview_add_overlaps(const struct overview *overview, const struct selection *selection, double *by_group,
                          struct error *err);
/* One for each of the analysis's kernels, in the arena; NULL unless there are several workers. */
int overview_imbalances(const struct overview *overview, const struct analysis *analysis, struct arena *arena,
                        struct imbalance **out, struct error *err);
