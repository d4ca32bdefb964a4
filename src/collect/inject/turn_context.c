#include "collect/inject/turn_context.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/counter_lock.h"
#include "collect/inject/channel.h"
#include "collect/inject/devices.h"
#include "collect/inject/gate.h"
#include "collect/inject/output.h"
#include "collect/inject/pc_standby.h"
#include "collect/inject/trace.h"
#include "collect/nvidia/protocol/exact.h"

pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;
struct turn_context *_Atomic turn_contexts;
struct turn_settings turn_settings;

void turn_note_pause(int64_t start_ns, const char *reason)
{
    struct stream_pause pause = {start_ns, trace_now_ns()};
    if (pause.end_ns - start_ns > MS / 10)
        output_record(STREAM_PAUSE, &pause, sizeof pause, reason, strlen(reason) + 1);
}

struct turn_context *turn_context_find(CUcontext handle)
{
    struct turn_context *context = turn_contexts;
    while (context && context->handle != handle)
        context = context->next;
    return context;
}

/* After a warning with the reason. */
static void give_up_pcs(struct turn_state *state)
{
    state->lacks_pcs = true;
    channel_tell(CONTROL_PC_IMPOSSIBLE, NULL, 0);
}

struct turn_context *turn_context_use(CUcontext handle)
{
    struct turn_context *context = turn_context_find(handle);
    if (!context && handle && (context = calloc(1, sizeof *context))) {
        *context = (struct turn_context){.next = turn_contexts, .handle = handle};
        turn_contexts = context;
    }
    if (!context || context->state.is_used)
        return context;
    if (!devices_identify(handle, context->uuid))
        return NULL;
    context->state = (struct turn_state){.rules.test_ns = turn_settings.test_ns,
                                         .patience_ms = FIRST_PATIENCE_MS,
                                         .is_used = true,
                                         .lacks_pcs = !turn_settings.samples_pcs};
    for (struct turn_context *other = turn_contexts; other && turn_settings.samples_pcs; other = other->next) {
        if (other == context || !other->state.is_used || memcmp(other->uuid, context->uuid, sizeof other->uuid) != 0)
            continue;
        output_warn("source lines are left out from here on: CUPTI samples PCs only in a process with one context on "
                    "the GPU, and this one has a second, such as a green context");
        give_up_pcs(&context->state);
        give_up_pcs(&other->state);
        other->state.must_end = true;
    }
    return context;
}

void turn_leave(struct turn_context *context, bool tells_rafter)
{
    struct turn_state *state = &context->state;
    if (state->counter_lock)
        close(state->counter_lock);
    state->counter_lock = 0;
    state->stage = WATCHING;
    state->must_end = false;
    turn_rules_end(&state->rules, clock_monotonic_ns());
    if (tells_rafter && !turn_settings.is_throughout)
        channel_tell(CONTROL_PC_DONE, context->uuid, sizeof context->uuid);
}

static void try_later(struct turn_state *state)
{
    state->retry_ns = clock_monotonic_ns() + state->patience_ms * MS;
    state->patience_ms *= state->patience_ms < MOST_PATIENCE_MS ? 2 : 1;
}

/* Exact mode's profilers, in this process and in others, take turns with the counters by this lock. */
static bool lock_counters(struct turn_context *context)
{
    int file = counter_lock_open(exact_gpu_name(context->uuid).text);
    bool is_free = file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0;
    if (is_free && file > 0)
        context->state.counter_lock = file;
    else if (file >= 0)
        close(file);
    return is_free;
}

/* The caller of these two holds the gate and the lock. */
static bool open_sampling(struct turn_context *context)
{
    struct turn_state *state = &context->state;
    if (!state->sampling && !state->lacks_pcs && !(state->sampling = pc_standby_of(context->handle)) &&
        !(state->sampling = pc_sampling_open(context->handle)))
        give_up_pcs(state);
    return !state->lacks_pcs;
}

static void close_sampling(struct turn_context *context)
{
    if (context->state.sampling != pc_standby_of(context->handle))
        pc_sampling_close(context->state.sampling);
    context->state.sampling = NULL;
}

/* In exact mode, the range profiler has the context to itself. */
bool turn_keeps_sampling_open(const struct turn_state *state)
{
    return !turn_settings.is_exact && !state->lacks_pcs && (state->has_graphs || !state->has_had_turn);
}

void turn_prepare(struct turn_context *context, int patience_ms)
{
    int64_t start_ns = trace_now_ns();
    bool is_closed = gate_close(patience_ms);
    pthread_mutex_lock(&turn_lock);
    if (!is_closed)
        try_later(&context->state);
    else if (!turn_settings.is_stopping && !markers_is_capturing())
        open_sampling(context);
    pthread_mutex_unlock(&turn_lock);
    if (is_closed)
        gate_open();
    turn_note_pause(start_ns, "preparing PC sampling");
}

void turn_begin(struct turn_context *context, int patience_ms)
{
    struct turn_state *state = &context->state;
    int64_t start_ns = trace_now_ns();
    bool is_closed = gate_close(patience_ms);
    pthread_mutex_lock(&turn_lock);
    bool is_due = state->stage == GRANTED && !turn_settings.is_stopping && !markers_is_capturing();
    if (is_due && !is_closed) {
        try_later(state);
    } else if (is_due && turn_settings.is_exact && !lock_counters(context)) {
        state->retry_ns = clock_monotonic_ns() + BRIEF_PATIENCE_MS * MS;
    } else if (is_due) {
        /* The marker's event is made here, since the turn may end on a thread without the context. */
        state->is_started = open_sampling(context) && marker_place(&state->known_work, context->handle) &&
                            pc_sampling_start(state->sampling);
        state->stage = IN_TURN;
        turn_rules_begin(&state->rules, clock_monotonic_ns());
        if (!state->is_started) {
            give_up_pcs(state);
            pc_standby_give_up(context->handle); /* it may hold the counters */
            close_sampling(context);
            turn_leave(context, true);
        }
    }
    pthread_mutex_unlock(&turn_lock);
    if (is_closed)
        gate_open();
    turn_note_pause(start_ns, "starting PC sampling");
}

/* CUPTI would wait for the GPU with no limit, so this waits first. */
bool turn_end(struct turn_context *context, enum turn_ending ending, int patience_ms)
{
    struct turn_state *state = &context->state;
    if (!gate_close(patience_ms))
        return false;
    if (state->is_started && (ending == END_WITH_CONTEXT || (marker_place(&state->known_work, context->handle) &&
                                                             marker_wait(&state->known_work, patience_ms)))) {
        pc_sampling_stop(state->sampling);
        pthread_mutex_lock(&turn_lock);
        state->is_started = false;
        state->has_had_turn = true;
        if (!turn_keeps_sampling_open(state))
            close_sampling(context);
        turn_leave(context, ending != END_FOR_RECALL);
        pthread_mutex_unlock(&turn_lock);
    } else if (state->is_started && !markers_is_capturing()) {
        pc_sampling_collect(state->sampling);
    }
    bool has_ended = !state->is_started;
    gate_open();
    return has_ended;
}

bool turn_end_in_launch(struct turn_context *context, enum turn_ending ending, int patience_ms)
{
    int64_t start_ns = trace_now_ns();
    bool has_ended = turn_end(context, ending, patience_ms);
    pthread_mutex_lock(&turn_lock);
    if (!has_ended) {
        context->state.must_end = true;
        try_later(&context->state);
    }
    pthread_mutex_unlock(&turn_lock);
    turn_note_pause(start_ns, "ending PC sampling");
    return has_ended;
}

bool turn_is_sampling(const struct turn_context *context)
{
    pthread_mutex_lock(&turn_lock);
    bool is_it = context && context->state.is_started;
    pthread_mutex_unlock(&turn_lock);
    return is_it;
}

void turn_collect(struct turn_context *context)
{
    if (!turn_is_sampling(context) || !gate_close(BRIEF_PATIENCE_MS))
        return;
    bool is_broken =
        context->state.is_started && !markers_is_capturing() && !pc_sampling_collect(context->state.sampling);
    pthread_mutex_lock(&turn_lock);
    context->state.must_end |= is_broken;
    pthread_mutex_unlock(&turn_lock);
    gate_open();
}

bool turn_context_forget(struct turn_context *context, enum turn_ending ending)
{
    struct turn_state *state = &context->state;
    if (turn_is_sampling(context))
        turn_end(context, ending, FIRST_PATIENCE_MS);
    bool is_closed = gate_close(FIRST_PATIENCE_MS);
    pthread_mutex_lock(&turn_lock);
    if (is_closed && !state->is_started)
        close_sampling(context);
    /* What could not be closed is abandoned with its context, and otherwise kept for the next try. */
    bool is_forgotten = !state->sampling || ending == END_WITH_CONTEXT;
    if (is_forgotten && is_closed && ending == END_WITH_WINDOW) {
        marker_destroy(&state->known_work);
        marker_destroy(&state->loop_mark);
    }
    if (is_forgotten) {
        if (state->stage != WATCHING)
            turn_leave(context, true);
        map_clear(&state->rules.kernels);
        *state = (struct turn_state){0};
    }
    pthread_mutex_unlock(&turn_lock);
    if (is_closed)
        gate_open();
    return is_forgotten;
}
