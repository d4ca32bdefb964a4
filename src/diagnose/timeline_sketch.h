/* A timeline of any length, cut down to what one page can hold. */
#pragma once

#include "diagnose/diagnosis.h"
#include "diagnose/timeline.h"
#include "diagnose/timeline_bars.h"

enum { SKETCH_BINS = 1000, SKETCH_GPUS = 8 };

/* One of the equal parts into which a GPU's whole time is divided. */
struct sketch_bin {
    int64_t busy_ns, idle_ns[RUN_CAUSE_COUNT];
    int64_t longest_ns; /* of a kernel within the bin, or 0 */
    uint32_t longest_group;
    enum run_cause main_cause; /* the one with the most idle time */
};

/* The mean of one or more of a track's points. */
struct sketch_reading {
    int64_t start_ns, duration_ns;
    int64_t unsampled_ns; /* 0 unless the track has too many holes to keep them all */
    double value;
};

struct sketch_track {
    const struct definition *metric;
    ARRAY(struct sketch_reading) readings;
};

struct sketch_gpu {
    uint32_t device;
    struct sketch_bin *bins;
    int64_t busy_until_ns;
    ARRAY(struct sketch_track) tracks;
};

struct timeline_sketch {
    int64_t start_ns, end_ns; /* equal when the run has no true timeline */
    int64_t bin_ns;
    struct sketch_gpu gpus[SKETCH_GPUS];
    size_t gpu_count, gpus_left_out;
    struct timeline_bars bars;
    bool is_partial;             /* the bars' window is not the whole time, which only the bins cover */
    size_t first_step, end_step; /* those of the run's steps that are shown */
    size_t typical_step;         /* a steady one in the window that is near the median; or end_step */
};

/* Free also after a failure. */
int timeline_sketch_make(const struct diagnosis *diagnosis, struct timeline_sketch *out, struct error *err);
void timeline_sketch_free(struct timeline_sketch *sketch);
