#include "diagnose/host_activity.h"

#include "query/steps.h"

enum { RECENT_CALLS = 1 << 16 };   /* far more than a GPU's queue holds */
enum { LOOK_BACK_NS = 200000000 }; /* for the calls that launched the first work of a stretch */

const char *const run_cause_names[RUN_CAUSE_COUNT] = {"input",      "host",    "launch",        "sync",     "copy",
                                                      "allocation", "compile", "communication", "profiler", "unknown"};

struct host_activity host_activity_open(const struct stretch *stretch)
{
    struct stretch earlier = *stretch;
    earlier.from_ns = earlier.from_ns > LOOK_BACK_NS ? earlier.from_ns - LOOK_BACK_NS : 0;
    return (struct host_activity){.stretch = stretch,
                                  .calls = cursor_open(&earlier, TABLE_HOST_CALLS),
                                  .recent = memory_alloc(RECENT_CALLS, sizeof(struct launch_call)),
                                  .is_feeding = memory_alloc(stretch->recording->threads.count, sizeof(bool)),
                                  .covered_ns = UNKNOWN,
                                  .long_stretch_ns = (int64_t)run_limit("long_stretch_ns"),
                                  .slowest_launch_ns = (int64_t)run_limit("slowest_launch_ns"),
                                  .tracer_share = run_limit("tracer_share") / 100};
}

/* The caller that has over half of the sampled time. If none has, any sampled caller; with no samples, `otherwise`. */
static uint32_t most_sampled(const struct host_activity *host, int64_t from_ns, int64_t to_ns, uint32_t otherwise)
{
    int64_t margin_ns = 0;
    for (size_t i = 0; i < host->samples.count; i++) {
        const struct host_call *sample = &host->samples.items[i];
        int64_t end_ns = sample->start_ns + sample->duration_ns;
        int64_t inside_ns =
            (end_ns < to_ns ? end_ns : to_ns) - (sample->start_ns > from_ns ? sample->start_ns : from_ns);
        if (inside_ns <= 0)
            continue;
        margin_ns += sample->caller == otherwise ? inside_ns : -inside_ns;
        if (margin_ns < 0) {
            margin_ns = -margin_ns;
            otherwise = sample->caller;
        }
    }
    return otherwise;
}

/* A compiler in Python is known from samples of the stack. The time from the last of them until its code is loaded has
 * none, and is short beside the compiling. */
static bool is_still_compiling(const struct host_activity *host, const struct host_call *call)
{
    int64_t gap_ns = call->start_ns - host->covered_ns;
    return call->kind == HOST_COMPILE && 4 * gap_ns < host->compiling_ns && (double)gap_ns < run_limit("unsampled_ns");
}

static void add_time_before(struct host_activity *host, const struct host_call *call)
{
    int64_t from_ns = host->covered_ns, to_ns = call->start_ns;
    /* The profiler's own time lies in many places between the two calls, and is put last. */
    if (from_ns != UNKNOWN && to_ns > from_ns)
        to_ns -= call->profiler_ns < to_ns - from_ns ? call->profiler_ns : to_ns - from_ns;
    if (from_ns != UNKNOWN && to_ns > from_ns) {
        bool is_long = to_ns - from_ns >= host->long_stretch_ns;
        enum run_cause cause = is_still_compiling(host, call) ? CAUSE_COMPILE : is_long ? CAUSE_HOST : CAUSE_LAUNCH;
        *ARRAY_PUSH(host->pieces) = (struct host_piece){
            from_ns, to_ns, 0, cause, is_long ? most_sampled(host, from_ns, to_ns, call->caller) : call->caller, false};
    }
    if (to_ns < call->start_ns)
        *ARRAY_PUSH(host->pieces) = (struct host_piece){to_ns, call->start_ns, .cause = CAUSE_PROFILER};
    size_t kept = 0;
    for (size_t i = 0; i < host->samples.count; i++)
        if (host->samples.items[i].start_ns + host->samples.items[i].duration_ns > to_ns)
            host->samples.items[kept++] = host->samples.items[i];
    host->samples.count = kept;
}

/* Of nested calls the outer one counts: an allocation while compiling is compiling. */
static void add_call(struct host_activity *host, const struct host_call *call)
{
    static const enum run_cause causes[] = {
        [HOST_LAUNCH] = CAUSE_LAUNCH,         [HOST_COPY] = CAUSE_COPY,       [HOST_SYNC] = CAUSE_SYNC,
        [HOST_ALLOCATION] = CAUSE_ALLOCATION, [HOST_COMPILE] = CAUSE_COMPILE, [HOST_INPUT] = CAUSE_INPUT};
    int64_t end_ns = call->start_ns + call->duration_ns;
    /* While another thread launches, a thread that waits is not what holds the GPU up. */
    if (call->kind == HOST_LAUNCH && call->thread != host->last_thread && call->start_ns < host->covered_ns &&
        host->pieces.count) {
        struct host_piece *last = &host->pieces.items[host->pieces.count - 1];
        host->covered_ns = last->end_ns = call->start_ns > last->start_ns ? call->start_ns : last->start_ns;
    }
    add_time_before(host, call);
    if (end_ns <= host->covered_ns)
        return;
    *ARRAY_PUSH(host->pieces) =
        (struct host_piece){call->start_ns > host->covered_ns ? call->start_ns : host->covered_ns,
                            end_ns,
                            call->correlation,
                            causes[call->kind],
                            call->caller,
                            true};
    host->covered_ns = end_ns;
    host->last_thread = call->thread;
    host->compiling_ns = call->kind == HOST_COMPILE ? host->compiling_ns + call->duration_ns : 0;
}

/* What CUPTI adds to a launch cannot be timed, but like the call itself it grows with a slow or busy CPU. It is put at
 * the call's start, beside rafter's own time. Only calls that rafter traced through CUPTI have the latter. */
static void set_tracer_apart(const struct host_activity *host, struct host_call *call)
{
    if (call->kind != HOST_LAUNCH || !call->profiler_ns)
        return;
    int64_t working_ns = call->duration_ns < host->slowest_launch_ns ? call->duration_ns : host->slowest_launch_ns;
    uint32_t tracer_ns = working_ns > 0 ? (uint32_t)(host->tracer_share * (double)working_ns) : 0;
    if (tracer_ns > UINT32_MAX - call->profiler_ns)
        return;
    call->start_ns += tracer_ns;
    call->duration_ns -= tracer_ns;
    call->profiler_ns += tracer_ns;
}

int host_activity_advance(struct host_activity *host, int64_t until_ns, struct error *err)
{
    struct host_call call;
    int status = 0;
    while ((status = cursor_next(&host->calls, until_ns, &call, err)) > 0) {
        if (call.kind == HOST_OPERATOR ||
            host->stretch->recording->threads.items[call.thread].process != host->stretch->process)
            continue;
        if (call.kind <= HOST_COPY)
            host->recent[(uint64_t)call.correlation % RECENT_CALLS] =
                (struct launch_call){call.correlation, call.start_ns, call.start_ns + call.duration_ns};
        if (call.kind == HOST_LAUNCH)
            host->has_feeder = host->is_feeding[call.thread] = true;
        /* A thread that only prefetches or watches may wait all the time, and hold nothing up. */
        if (host->has_feeder && !host->is_feeding[call.thread])
            continue;
        set_tracer_apart(host, &call);
        if (call.kind == HOST_CODE)
            *ARRAY_PUSH(host->samples) = call;
        else
            add_call(host, &call);
    }
    return status;
}

const struct launch_call *host_activity_find(const struct host_activity *host, const struct placed_work *work)
{
    const struct launch_call *call = &host->recent[(uint64_t)work->correlation % RECENT_CALLS];
    return work->correlation && call->correlation == work->correlation && work->process == host->stretch->process
               ? call
               : NULL;
}

void host_activity_close(struct host_activity *host)
{
    cursor_close(&host->calls);
    free(host->pieces.items);
    free(host->samples.items);
    free(host->recent);
    free(host->is_feeding);
}
