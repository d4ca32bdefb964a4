#include "collect/inject/call_times.h"

#include "collect/inject/call_sites.h"
#include "collect/inject/driver_calls.h"
#include "collect/inject/nvtx.h"
#include "collect/inject/output.h"
#include "collect/inject/own_time.h"

static _Atomic int64_t started_ns;
static _Thread_local struct outer_call outer;
static _Thread_local struct stream_call current;

static void enter(enum host_call_kind kind, CUpti_CallbackId id, uint32_t correlation)
{
    current = (struct stream_call){.correlation = correlation,
                                   .kind = kind,
                                   .name = driver_calls_name(id),
                                   .tid = callers_thread_id(),
                                   .caller = call_sites_current().caller};
    current.start_ns = inject_now_ns();
    int64_t own_ns = own_time_take(current.start_ns) + call_sites_current().own_ns;
    current.own_ns = own_ns < 0 ? 0 : own_ns < UINT32_MAX ? (uint32_t)own_ns : UINT32_MAX;
}

static void leave(void)
{
    current.end_ns = own_time_entered_ns();
    own_time_take(current.end_ns); /* the short rest of this visit is not worth another reading of the clock */
    /* The clock may have been set back. And a call that outlasted a stop has a caller of another stream's. */
    if (current.end_ns >= current.start_ns && current.start_ns >= started_ns)
        output_record_later(STREAM_CALL, &current, sizeof current);
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    enum call_edge edge = driver_calls_edge(&outer, domain, id, data);
    if (edge == CALL_ENTERS)
        enter(driver_calls_kind(domain, id), id, ((const CUpti_CallbackData *)data)->correlationId);
    else if (edge == CALL_EXITS)
        leave();
}

static bool start(void)
{
    if (!driver_calls_follow())
        return false;
    started_ns = inject_now_ns();
    own_time_keep(true);
    nvtx_time_ranges(true);
    return true;
}

static void stop(void)
{
    started_ns = INT64_MAX;
    own_time_keep(false);
    nvtx_time_ranges(false);
}

const struct inject_part inject_call_times = {.id = PART_CALLS, .start = start, .callback = on_callback, .stop = stop};
