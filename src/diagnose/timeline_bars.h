/* The bars of a drawn timeline: everything that began in one window of time, sorted into lanes. The window ends where a
 * page could hold no more. */
#pragma once

#include "query/cursor.h"

/* The first three are a GPU's, the others a host thread's. */
enum bar_kind {
    BAR_LAUNCH,
    BAR_COPY,
    BAR_IDLE,
    BAR_RANGE,
    BAR_OPERATOR,
    BAR_CALL,
    BAR_SAMPLE,
    BAR_PAUSE,
    BAR_KIND_COUNT
};

/* Many bars share one subject. */
struct bar_subject {
    uint32_t kind;
    uint32_t name;   /* a launch's group, a copy's kind, the cause of idle time, a range, a call's label or a pause */
    uint32_t detail; /* a launch's shape, or a host call's kind */
    uint32_t stream;
};

struct bar {
    int64_t start_ns, duration_ns;
    int64_t number; /* a launch's own, or a copy's bytes */
    int64_t correlation;
    struct bar_subject subject;
    uint32_t owner; /* a device or a thread */
    uint32_t process, caller;
    uint32_t range; /* around a launch or copy */
    uint32_t lane;  /* for timeline_bars_finish: the order among the owner's lanes */
};

/* Launches and copies share the lane of their stream, whose kind is BAR_LAUNCH. */
struct bar_lane {
    enum bar_kind kind;
    bool has_minor_streams; /* it holds all of the GPU's streams that have no lane of their own */
    size_t first, count;    /* of the bars */
};

enum { BAR_LIMIT = 250000, THREAD_LIMIT = 16 };

/* Set from_ns and to_ns, and leave the rest zero. */
struct timeline_bars {
    int64_t from_ns, to_ns; /* to_ns falls as bars are added */
    ARRAY(struct bar) all;
    ARRAY(struct bar_lane) lanes;
    size_t threads_left_out;
};

/* In any order. A bar outside the window is passed over. */
void timeline_bars_add(struct timeline_bars *bars, const struct bar *bar);
/* Adds the ranges, calls and pauses of the processes whose launches are there, from the first launch's own call on. */
int timeline_bars_add_host(struct timeline_bars *bars, const struct recording *recording, struct error *err);
/* Settles the window's end. */
void timeline_bars_cut(struct timeline_bars *bars);
/* After the cut, and any further lowering of to_ns: makes the lanes, each with its bars in the order of time. */
void timeline_bars_finish(struct timeline_bars *bars);
void timeline_bars_free(struct timeline_bars *bars);
