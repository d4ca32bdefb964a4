/* Follows a GPU and the host side by side: why the GPU was idle, what ran on it with no kernel, and how much sooner it
 * would have finished without each cause (docs/steps.md). */
#pragma once

#include "diagnose/host_activity.h"
#include "query/useful_work.h"

struct loss {
    double idle_ns;
    double exposed_ns; /* of copies or collectives, while no other kernel ran */
    double saved_ns;   /* if the cause were gone */
    double *by_caller; /* where that time arose */
};

/* Sums over the GPUs that were followed. */
struct losses {
    struct loss of[RUN_CAUSE_COUNT];
    double span_ns, compute_ns; /* all time, and that in which a kernel other than a collective ran */
    double launches, kernel_ns, syncs;
    double profiler_host_ns, profiled_calls; /* the host's time in the profiler's own code, and the calls with any */
    double queued_ns;                        /* idle before work that was launched in time */
    double graph_ns;                         /* of CAUSE_LAUNCH, before nodes of graphs */
    double graph_launches;                   /* the kernels that ran in graphs */
    double short_gaps_ns;                    /* idle in gaps under run.yaml's long_stretch_ns */
    /* Of the operators whose useful work is known: their kernels' time, and what that work takes at the peak. */
    double matrix_ns, useful_flops, peak_ns;
};

struct collective {
    int64_t start_ns, end_ns;
    double exposed_ns;
};

typedef ARRAY(struct collective) collectives;

/* A gap on a GPU, or the part of one that has one cause. */
struct idle_part {
    int64_t start_ns, duration_ns;
    uint32_t device, caller;
    enum run_cause cause;
};

/* A callback for each idle_part. Those of one GPU come in order of time. */
struct idle_watcher {
    void (*visit)(void *context, const struct idle_part *part);
    void *context;
};

struct loss_request {
    struct stretch stretch;
    int64_t judged_from_ns, judged_to_ns;
    const struct useful_work *work; /* by caller */
    const bool *is_collective;      /* by kernel */
    struct losses *all, *judged;    /* of the stretch, and of that part of it. */
    collectives *collectives;       /* gets the judged ones, up to a limit */
    bool ran_before;                /* the GPU had work before the stretch */
    struct idle_watcher watcher;    /* optional */
};

struct losses losses_make(const struct recording *recording, struct arena *arena);
int losses_follow(const struct loss_request *request, struct error *err);
