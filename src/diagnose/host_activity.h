/* What the threads that feed one GPU were doing, merged into one timeline. It is read piece by piece, in step with the
 * GPU's. */
#pragma once

#include "query/cursor.h"

/* The first eight can be findings. */
enum run_cause {
    CAUSE_INPUT,
    CAUSE_HOST,
    CAUSE_LAUNCH,
    CAUSE_SYNC,
    CAUSE_COPY,
    CAUSE_ALLOCATION,
    CAUSE_COMPILE,
    CAUSE_COMMUNICATION,
    CAUSE_PROFILER,
    CAUSE_UNKNOWN,
    RUN_CAUSE_COUNT,
};

extern const char *const run_cause_names[RUN_CAUSE_COUNT];

/* A call, or the time between two. That time is CAUSE_LAUNCH where it is short and CAUSE_HOST where it is long, but for
 * the part that the profiler took. */
struct host_piece {
    int64_t start_ns, end_ns;
    int64_t correlation; /* of a call */
    enum run_cause cause;
    uint32_t caller;
    bool is_call;
};

struct launch_call {
    int64_t correlation, start_ns, end_ns;
};

struct host_activity {
    ARRAY(struct host_piece) pieces; /* in order, and never overlapping */

    const struct stretch *stretch;
    struct cursor calls;
    struct launch_call *recent;   /* by correlation, modulo their number */
    bool *is_feeding, has_feeder; /* by thread: whether it has launched a kernel */
    ARRAY(struct host_call) samples;
    int64_t covered_ns, long_stretch_ns, slowest_launch_ns;
    double tracer_share;
    int64_t compiling_ns; /* of the calls up to covered_ns that compiled, with no other between them */
    uint32_t last_thread;
};

struct host_activity host_activity_open(const struct stretch *stretch);
/* Takes in the calls that start up to that time. */
int host_activity_advance(struct host_activity *host, int64_t until_ns, struct error *err);
/* NULL when the recording lacks the call. */
const struct launch_call *host_activity_find(const struct host_activity *host, const struct placed_work *work);
void host_activity_close(struct host_activity *host);
