#include "collect/inject/call_sites.h"

#include <pthread.h>

#include "collect/callers/records.h"
#include "collect/inject/driver_calls.h"
#include "collect/inject/launch_calls.h"
#include "collect/inject/output.h"
#include "collect/inject/own_time.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for starting and stopping callers.h */
static atomic_bool is_streamed;
static bool is_kept_finding;
static struct launch_notes callers, operator_calls;

static _Thread_local struct outer_call outer;
static _Thread_local struct caller_mark current;

/* A span defines nothing, and there is one for each operator, so it takes the way that needs no lock. */
static void write_record(const void *record, size_t size)
{
    if (!is_streamed)
        return;
    if (((const struct caller_record *)record)->type == CALLER_RECORD_SPAN)
        output_record_later(STREAM_CALLERS, record, size);
    else
        output_record(STREAM_CALLERS, record, size, NULL, 0);
}

/* The caller holds the lock. */
static void start_finding(void)
{
    static const struct callers_sink sink = {write_record, inject_now_ns};
    static bool is_fork_handled;
    if (!is_fork_handled)
        is_fork_handled = pthread_atfork(NULL, NULL, callers_leave_to_parent) == 0;
    callers_start(&sink);
}

void call_sites_keep_finding(bool is_wanted)
{
    pthread_mutex_lock(&lock);
    if (!is_streamed && is_wanted != is_kept_finding)
        (is_wanted ? start_finding : callers_stop)();
    is_kept_finding = is_wanted;
    pthread_mutex_unlock(&lock);
}

void call_sites_look_for_frameworks(void)
{
    if (is_streamed)
        callers_tick();
}

bool call_sites_are_streamed(void)
{
    return is_streamed;
}

struct caller_mark call_sites_current(void)
{
    return current;
}

struct caller_mark call_sites_of(uint32_t correlation)
{
    if (!is_streamed) /* the notes may be an earlier window's */
        return (struct caller_mark){0};
    return (struct caller_mark){.caller = launch_notes_get(&callers, correlation),
                                .operator_call = launch_notes_get(&operator_calls, correlation)};
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    enum call_edge edge = driver_calls_edge(&outer, domain, id, data);
    if (edge == CALL_ENTERS) {
        bool starts_work = driver_calls_kind(domain, id) <= HOST_COPY;
        uint32_t correlation = ((const CUpti_CallbackData *)data)->correlationId;
        current = callers_enter(starts_work);
        if (starts_work && correlation) {
            launch_notes_put(&callers, correlation, current.caller);
            launch_notes_put(&operator_calls, correlation, current.operator_call);
        }
    } else if (edge == CALL_EXITS) {
        current = (struct caller_mark){0};
        callers_leave(own_time_entered_ns());
    }
}

static bool start(void)
{
    if (!driver_calls_follow())
        return false;
    launch_notes_clear(&callers);
    launch_notes_clear(&operator_calls);
    pthread_mutex_lock(&lock);
    if (is_kept_finding) /* the stream needs the definitions from the first on */
        callers_stop();
    is_streamed = true;
    start_finding();
    pthread_mutex_unlock(&lock);
    return true;
}

static void stop(void)
{
    pthread_mutex_lock(&lock);
    if (!is_kept_finding)
        callers_stop();
    is_streamed = false;
    pthread_mutex_unlock(&lock);
}

const struct inject_part inject_call_sites = {
    .id = PART_CALLERS, .start = start, .callback = on_callback, .stop = stop};
