#include "collect/inject/turns.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "collect/inject/channel.h"
#include "collect/inject/detach.h"
#include "collect/inject/gate.h"
#include "collect/inject/launch_calls.h"
#include "collect/inject/output.h"
#include "collect/inject/settings.h"
#include "collect/inject/trace.h"
#include "collect/inject/turn_context.h"
#include "collect/nvidia/protocol/exact.h"
#include "collect/nvidia/protocol/turns.h"

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name

enum { LOOP_PATIENCE_MS = 2000, ABANDONED_MS = 1000 };

static bool has_wound_down;

/* While PC sampling goes on they cannot come back, and the next new kernel tries again. */
static void recall_basic_counters(struct turn_context *context, bool is_sampling)
{
    int64_t start_ns = trace_now_ns();
    gate_leave();
    if (!is_sampling)
        free(channel_ask(CONTROL_NEW_KERNEL, context->uuid, sizeof context->uuid));
    gate_enter();
    pthread_mutex_lock(&turn_lock);
    context->state.is_recalling = false;
    context->state.has_asked |= is_sampling;
    turn_rules_note_recall(&context->state.rules, clock_monotonic_ns());
    pthread_mutex_unlock(&turn_lock);
    if (!is_sampling)
        turn_note_pause(start_ns, "restoring the counters");
}

/* The caller holds the lock. */
static bool may_hold(const struct turn_state *state)
{
    return state->stage <= ASKING && !state->lacks_pcs && !state->is_recalling && !turn_settings.is_stopping;
}

/* The caller holds the lock, which is let go meanwhile, and has left the gate. */
static bool wait_for_grant(struct turn_state *state)
{
    for (int64_t until_ns = clock_monotonic_ns() + LOOP_PATIENCE_MS * MS; state->stage == ASKING;) {
        if (clock_monotonic_ns() >= until_ns) {
            turn_rules_give_up_loops(&state->rules);
            break;
        }
        pthread_mutex_unlock(&turn_lock);
        nanosleep(&(struct timespec){.tv_nsec = MS}, NULL);
        pthread_mutex_lock(&turn_lock);
    }
    return state->stage == GRANTED;
}

/* Waits for the GPU to catch up with a loop, and gives whether its turn can begin. Other threads go on meanwhile, and
 * every wait has a limit: the GPU may be waiting for this very launch, and another process may have the counters. */
static bool hold_loop(struct turn_context *context, uint64_t kernel)
{
    struct turn_state *state = &context->state;
    int64_t start_ns = trace_now_ns(), until_ns = clock_monotonic_ns() + LOOP_PATIENCE_MS * MS;
    gate_leave();
    bool has_reached_mark = marker_wait(&state->loop_mark, LOOP_PATIENCE_MS);
    bool is_long = has_reached_mark && !marker_wait(&state->known_work, LEAST_LOOP_MS);
    bool has_caught_up = has_reached_mark && marker_wait(&state->known_work, LOOP_PATIENCE_MS);
    gate_enter();
    pthread_mutex_lock(&turn_lock);
    bool goes_on = may_hold(state) && state->rules.latest == kernel && state->rules.is_run_marked;
    bool asks = goes_on && has_caught_up && is_long;
    if (asks) {
        if (state->stage == WATCHING)
            channel_tell(CONTROL_PC_WANTED, context->uuid, sizeof context->uuid);
        state->stage = ASKING;
        state->has_asked = true;
        turn_rules_ask_for_loop(&state->rules);
    } else if (goes_on && has_caught_up) {
        marker_place(&state->loop_mark, context->handle);
    } else if (!has_caught_up && clock_monotonic_ns() >= until_ns) {
        turn_rules_give_up_loops(&state->rules);
    }
    gate_leave();
    bool is_granted = asks && wait_for_grant(state);
    pthread_mutex_unlock(&turn_lock);
    gate_enter();
    turn_note_pause(start_ns, "keeping launches back for PC sampling");
    return is_granted;
}

/* The caller holds the lock. A kernel that never ends would keep PC sampling from ending, so the GPU has to finish some
 * work first. That also shows that the basic counters have seen the kernels run. */
static void consider_asking(struct turn_context *context, int64_t now_ns)
{
    struct turn_state *state = &context->state;
    if (!state->lacks_pcs && !marker_is_placed(&state->known_work))
        marker_place(&state->known_work, context->handle);
    if (state->is_recalling || !turn_rules_want_turn(&state->rules, now_ns) ||
        !(state->lacks_pcs || marker_is_passed(&state->known_work)))
        return;
    state->has_asked = true;
    state->stage = state->lacks_pcs ? IN_TURN : ASKING;
    turn_rules_ask(&state->rules);
    if (state->lacks_pcs) /* the turn then only notes which kernels it is for */
        turn_rules_begin(&state->rules, now_ns);
    channel_tell(state->lacks_pcs ? CONTROL_KERNELS_REPEAT : CONTROL_PC_WANTED, context->uuid, sizeof context->uuid);
}

/* The caller holds the lock. Gives whether to hold this launch back. */
static bool follow_loop(struct turn_context *context)
{
    struct turn_state *state = &context->state;
    enum loop_step step = may_hold(state) ? turn_rules_follow_loop(&state->rules) : LOOP_GO_ON;
    if (step == LOOP_MARK)
        marker_place(&state->loop_mark, context->handle);
    return step == LOOP_HOLD && marker_place(&state->known_work, context->handle);
}

/* The caller holds the lock. */
static bool lacks_preparation(const struct turn_state *state)
{
    return !state->sampling && turn_keeps_sampling_open(state);
}

struct steps {
    bool prepares, ends, recalls, begins, holds;
    int patience_ms;
};

/* The caller holds the lock. */
static struct steps plan_steps(struct turn_context *context, uint64_t kernel)
{
    struct turn_state *state = &context->state;
    int64_t now_ns = clock_rough_ns();
    bool may_try = now_ns >= state->retry_ns;
    if (turn_settings.is_throughout) {
        if (state->stage == WATCHING && !state->lacks_pcs && turn_rules_have_rested(&state->rules, now_ns))
            state->stage = GRANTED;
        return (struct steps){.ends = may_try && state->stage == IN_TURN && state->must_end,
                              .begins = may_try && state->stage == GRANTED,
                              .patience_ms = state->patience_ms};
    }
    enum launch_kind kind = turn_rules_note_launch(&state->rules, kernel, now_ns);
    struct steps steps = {.prepares = may_try && lacks_preparation(state), .patience_ms = state->patience_ms};
    if (kind == KERNEL_IS_NEW && (state->stage == ASKING || state->stage == GRANTED))
        turn_leave(context, false);
    if (state->stage == IN_TURN) {
        state->must_end |= kind == KERNEL_IS_NEW || turn_rules_is_over(&state->rules, now_ns);
        if (state->must_end && !state->is_started)
            turn_leave(context, false);
        steps.ends = state->must_end && may_try;
    } else if (kind == KERNEL_IS_NEW) {
        marker_lift(&state->known_work);
    } else if (state->stage == WATCHING && kind == KERNEL_LACKS_TURN) {
        consider_asking(context, now_ns);
    }
    steps.begins = state->stage == GRANTED && may_try;
    /* A loop's turn is followed by the basic counters, or they would have seen only its first launches. */
    bool ends_loop = steps.ends && state->rules.loop_end;
    steps.recalls = state->has_asked && (kind == KERNEL_IS_NEW || ends_loop);
    state->has_asked &= !steps.recalls;
    state->is_recalling |= steps.recalls;
    if (ends_loop && steps.patience_ms < LOOP_PATIENCE_MS)
        steps.patience_ms = LOOP_PATIENCE_MS;
    steps.holds = kind == KERNEL_LACKS_TURN && follow_loop(context);
    return steps;
}

static void enter_launch(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    const void *kernel = launch_calls_kernel(id, call);
    uint64_t key = (uintptr_t)(kernel ? kernel : ((const cuGraphLaunch_params *)call->functionParams)->hGraph);
    pthread_mutex_lock(&turn_lock);
    struct turn_context *context = turn_settings.is_stopping ? NULL : turn_context_use(call->context);
    struct steps steps = context ? plan_steps(context, key) : (struct steps){0};
    bool is_sampling = context && context->state.is_started;
    pthread_mutex_unlock(&turn_lock);
    if (steps.prepares)
        turn_prepare(context, steps.patience_ms);
    if (steps.ends)
        is_sampling = !turn_end_in_launch(context, steps.recalls ? END_FOR_RECALL : END_TURN, steps.patience_ms);
    if (steps.recalls)
        recall_basic_counters(context, is_sampling);
    if (steps.begins || (steps.holds && hold_loop(context, key)))
        turn_begin(context, steps.patience_ms);
}

void turns_make_way(CUcontext handle)
{
    struct turn_context *context = turn_context_find(handle);
    if (turn_is_sampling(context))
        turn_end_in_launch(context, END_TURN, FIRST_PATIENCE_MS);
}

static bool makes_graph(CUpti_CallbackId id)
{
    return markers_call_begins_capture(id) || id == ID(cuGraphInstantiate) || id == ID(cuGraphInstantiate_v2) ||
           id == ID(cuGraphInstantiateWithFlags) || id == ID(cuGraphInstantiateWithParams) ||
           id == ID(cuGraphInstantiateWithParams_ptsz);
}

/* Another thread's capture or long call may keep PC sampling from opening, so each sign of a graph is a new try. */
static void prepare_for_graph(CUcontext handle, bool is_launch)
{
    pthread_mutex_lock(&turn_lock);
    struct turn_context *context = turn_settings.is_stopping ? NULL : turn_context_use(handle);
    if (context)
        context->state.has_graphs = true;
    bool is_due = context && lacks_preparation(&context->state);
    bool may_try = is_due && clock_rough_ns() >= context->state.retry_ns;
    int patience_ms = is_due ? context->state.patience_ms : 0;
    pthread_mutex_unlock(&turn_lock);
    if (may_try && !markers_is_capturing())
        turn_prepare(context, patience_ms);
    if (!is_due || !is_launch)
        return;
    pthread_mutex_lock(&turn_lock);
    bool is_missed = lacks_preparation(&context->state) && !context->state.has_missed_graph;
    context->state.has_missed_graph |= is_missed;
    pthread_mutex_unlock(&turn_lock);
    if (is_missed)
        output_warn(
            "some graphs have no source lines: at their first launch, another thread was capturing a stream or "
            "waiting in the driver, so PC sampling could not be made ready. With -b pc it is ready from the start");
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const CUpti_CallbackData *call = data;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        struct turn_context *context = turn_context_find(((const CUpti_ResourceData *)data)->context);
        if (context)
            turn_context_forget(context, END_WITH_CONTEXT);
    }
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || gate_is_held())
        return;
    gate_pass(id, call);
    if (call->callbackSite == CUPTI_API_ENTER && (makes_graph(id) || launch_calls_launch_graph(id)))
        prepare_for_graph(call->context, launch_calls_launch_graph(id));
    if (!detach_follows_captures())
        markers_follow_captures(id, call);
    if (call->callbackSite != CUPTI_API_ENTER)
        return;
    if (launch_calls_include(domain, id) && !markers_is_capturing())
        enter_launch(id, call);
    /* Other code may be loaded where this was, and would get its samples. */
    for (struct turn_context *context = turn_contexts;
         context && (id == ID(cuModuleUnload) || id == ID(cuLibraryUnload)); context = context->next)
        turn_collect(context);
}

static void on_command(const struct control_message *message)
{
    pthread_mutex_lock(&turn_lock);
    for (struct turn_context *context = turn_contexts; context && message->type == CONTROL_PC_GRANTED;
         context = context->next)
        if (context->state.stage == ASKING && memcmp(context->uuid, message->body, sizeof context->uuid) == 0)
            context->state.stage = GRANTED;
    pthread_mutex_unlock(&turn_lock);
}

/* A program that has stopped launching must not keep the counters. */
static void tick(void)
{
    for (struct turn_context *context = turn_contexts; context; context = context->next) {
        pthread_mutex_lock(&turn_lock);
        const struct turn_rules *rules = &context->state.rules;
        int64_t now_ns = clock_monotonic_ns();
        bool is_abandoned = !turn_settings.is_throughout && now_ns - rules->latest_ns > ABANDONED_MS * MS &&
                            turn_rules_is_over(rules, now_ns);
        pthread_mutex_unlock(&turn_lock);
        if (is_abandoned && turn_is_sampling(context))
            turn_end(context, END_TURN, BRIEF_PATIENCE_MS);
        else
            turn_collect(context);
    }
}

static bool can_sample_pcs(void)
{
    const char *reason = pc_sampling_load_api();
    if (!reason && !markers_load_api())
        reason = "they need a driver for CUDA 12.5 or later";
    if (reason) {
        output_warn("source lines are left out: %s", reason);
        channel_tell(CONTROL_PC_IMPOSSIBLE, NULL, 0);
    }
    return !reason;
}

static bool start(void)
{
    const char *pcs = settings_get(TURNS_PC_SETTING), *test_ms = getenv(TURNS_TEST_SETTING);
    struct turn_settings wanted = {.samples_pcs = pcs && *pcs && can_sample_pcs(),
                                   .is_throughout = pcs && strcmp(pcs, TURNS_PC_THROUGHOUT) == 0,
                                   .is_exact = settings_get(EXACT_SETTING) != NULL,
                                   .test_ns = test_ms ? (uint16_t)strtoul(test_ms, NULL, 10) * MS : 0};
    pthread_mutex_lock(&turn_lock);
    turn_settings = wanted;
    pthread_mutex_unlock(&turn_lock);
    return launch_calls_follow() && (!wanted.samples_pcs || gate_follow_calls(inject_enable_callback)) &&
           inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

static bool forget_contexts(enum turn_ending ending)
{
    bool are_forgotten = true;
    pthread_mutex_lock(&turn_lock);
    turn_settings.is_stopping = true;
    pthread_mutex_unlock(&turn_lock);
    for (struct turn_context *context = turn_contexts; context; context = context->next)
        are_forgotten &= turn_context_forget(context, ending);
    return are_forgotten;
}

static bool wind_down(void)
{
    return has_wound_down = forget_contexts(END_WITH_WINDOW);
}

static void stop(void)
{
    if (!has_wound_down)
        forget_contexts(END_TURN);
    has_wound_down = false;
}

const struct inject_part inject_turns = {.id = PART_TURNS,
                                         .start = start,
                                         .callback = on_callback,
                                         .command = on_command,
                                         .tick = tick,
                                         .wind_down = wind_down,
                                         .stop = stop};
