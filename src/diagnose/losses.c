#include "diagnose/losses.h"

#include <math.h>
#include <string.h>

#include "query/steps.h"

enum { COLLECTIVE_LIMIT = 1 << 15 };
enum { CLOCK_SKEW_NS = 100000 }; /* by a GPU's clock, a kernel may start a little before its launch call */

/* Work of one sort that is running: until when, and the caller of what ends last. */
struct running {
    int64_t until_ns;
    uint32_t caller;
};

struct follower {
    const struct loss_request *request;
    struct host_activity host;
    size_t first_piece, next_piece; /* those before are of no more use; those before have been replayed */
    ARRAY(struct pause) pauses;
    size_t next_pause;
    int64_t long_stretch_ns, latency_ns, read_back_ns;
    bool *has_run;   /* by kernel */
    double *peak_ns; /* by caller: its useful work at the peak; 0 until needed */
    int64_t accounted_ns, busy_until_ns;
    int64_t explained_ns; /* how far into the present gap the causes have been found */
    struct running compute, collective, transfer;

    bool is_judged;
    struct losses *judged;
    /* For predicting gains. If a cause were removed, the host would by now be lead_ns[cause] ahead of where it really
     * was, and the GPU pending_ns[cause] ahead. */
    double lead_ns[RUN_CAUSE_COUNT], pending_ns[RUN_CAUSE_COUNT];
    uint32_t leading_sync, last_sync; /* callers */
    bool follows_sync, has_queued;    /* no kernel, and some work, since the last wait */
};

struct losses losses_make(const struct recording *recording, struct arena *arena)
{
    struct losses losses = {0};
    for (size_t cause = 0; cause < RUN_CAUSE_COUNT; cause++)
        losses.of[cause].by_caller = arena_alloc(arena, recording->callers.count, sizeof(double));
    return losses;
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void add_idle(struct follower *follower, enum run_cause cause, uint32_t caller, double ns)
{
    struct losses *both[] = {follower->request->all, follower->is_judged ? follower->judged : NULL};
    for (size_t i = 0; i < COUNT_OF(both) && both[i]; i++) {
        both[i]->of[cause].idle_ns += ns;
        both[i]->of[cause].by_caller[caller] += ns;
    }
    const struct loss_request *request = follower->request;
    struct idle_part part = {follower->explained_ns, (int64_t)ns, request->stretch.device, caller, cause};
    follower->explained_ns += part.duration_ns;
    if (request->watcher.visit && part.duration_ns > 0)
        request->watcher.visit(request->watcher.context, &part);
}

static void expose(struct follower *follower, enum run_cause cause, const struct running *running, int64_t to_ns)
{
    double ns = (double)(earlier(running->until_ns, to_ns) - follower->accounted_ns);
    if (ns <= 0)
        return;
    follower->accounted_ns = earlier(running->until_ns, to_ns);
    if (!follower->is_judged)
        return;
    struct loss *loss = &follower->judged->of[cause];
    collectives *all = follower->request->collectives;
    loss->exposed_ns += ns;
    loss->by_caller[running->caller] += ns;
    double blocked_ns = fmin(follower->lead_ns[cause], ns); /* the host waited in the call, so both would gain */
    follower->lead_ns[cause] -= blocked_ns;
    loss->saved_ns += blocked_ns;
    follower->pending_ns[cause] += ns - blocked_ns;
    if (cause == CAUSE_COMMUNICATION && all->count && all->count < COLLECTIVE_LIMIT)
        all->items[all->count - 1].exposed_ns += ns;
}

/* Shares out the time up to `to_ns` in which the GPU had work. */
static void account_busy_time(struct follower *follower, int64_t to_ns)
{
    to_ns = earlier(to_ns, follower->busy_until_ns);
    if (to_ns <= follower->accounted_ns)
        return;
    int64_t computed_ns = later(earlier(follower->compute.until_ns, to_ns), follower->accounted_ns);
    if (follower->is_judged) {
        follower->judged->span_ns += (double)(to_ns - follower->accounted_ns);
        follower->judged->compute_ns += (double)(computed_ns - follower->accounted_ns);
    }
    follower->accounted_ns = computed_ns;
    expose(follower, CAUSE_COMMUNICATION, &follower->collective, to_ns);
    expose(follower, CAUSE_COPY, &follower->transfer, to_ns);
    follower->accounted_ns = to_ns;
}

/* Time that the GPU would have gained shortens the run for good once the host synchronises with it. */
static void keep_pending(struct follower *follower)
{
    for (size_t cause = 0; cause < RUN_CAUSE_COUNT; cause++) {
        follower->judged->of[cause].saved_ns += follower->pending_ns[cause];
        follower->pending_ns[cause] = 0;
    }
}

/* The judged time begins and ends where work or the stretch does, so no gap lies across either end. */
static void account_until(struct follower *follower, int64_t time_ns)
{
    const struct loss_request *request = follower->request;
    if (!follower->is_judged && time_ns >= request->judged_from_ns && follower->accounted_ns < request->judged_to_ns) {
        account_busy_time(follower, request->judged_from_ns);
        memset(follower->lead_ns, 0, sizeof follower->lead_ns);
        follower->is_judged = true;
    }
    if (follower->is_judged && time_ns >= request->judged_to_ns) {
        account_busy_time(follower, request->judged_to_ns);
        follower->accounted_ns = later(follower->accounted_ns, request->judged_to_ns);
        follower->is_judged = false;
    }
    account_busy_time(follower, time_ns);
}

static bool launched(const struct host_piece *piece, const struct placed_work *work)
{
    return piece->correlation && piece->correlation == work->correlation;
}

/* The part of a call that lies in the GPU's gap is counted as saved idle time. Only the rest would put the host
 * ahead. */
static void replay_piece(struct follower *follower, const struct host_piece *piece, const struct placed_work *work)
{
    int64_t in_gap_ns = earlier(piece->end_ns, work->start_ns) - later(piece->start_ns, follower->busy_until_ns);
    double ns = (double)(piece->end_ns - piece->start_ns - later(in_gap_ns, 0)),
           sync_lead_ns = follower->lead_ns[CAUSE_SYNC];
    if (piece->cause == CAUSE_PROFILER && follower->is_judged) {
        follower->judged->profiler_host_ns += (double)(piece->end_ns - piece->start_ns);
        follower->judged->profiled_calls++;
    }
    /* A launch that waited for room in the GPU's queue would only have waited longer, had it come sooner. */
    if (piece->cause == CAUSE_LAUNCH && piece->is_call && ns > (double)follower->host.slowest_launch_ns)
        follower->lead_ns[CAUSE_PROFILER] =
            fmax(follower->lead_ns[CAUSE_PROFILER] - (ns - (double)follower->host.slowest_launch_ns), 0);
    if (piece->cause != CAUSE_SYNC) {
        follower->lead_ns[piece->cause] += ns;
        return;
    }
    /* A synchronisation takes any lead away: however early the host arrived here, it would leave at the same time. */
    memset(follower->lead_ns, 0, sizeof follower->lead_ns);
    follower->lead_ns[CAUSE_SYNC] = sync_lead_ns + ns;
    follower->leading_sync = ns >= sync_lead_ns ? piece->caller : follower->leading_sync;
    follower->last_sync = piece->caller;
    /* Waits with nothing queued between them count once. A copy that fetches a result need not wait for it. */
    follower->has_queued |= launched(piece, work);
    if (piece->is_call && follower->has_queued && !(launched(piece, work) && piece->end_ns < work->end_ns)) {
        follower->judged->syncs += follower->is_judged;
        follower->has_queued = false;
    }
    follower->follows_sync = true;
    keep_pending(follower);
}

/* What the call that launched the work really was shows only now. */
static enum run_cause cause_of_call(const struct follower *follower, const struct host_piece *piece,
                                    const struct placed_work *work)
{
    if (work->kernel == NAME_ABSENT && work->copy_kind == COPY_TO_HOST &&
        work->end_ns - work->start_ns < follower->read_back_ns)
        return CAUSE_SYNC;
    if (work->kernel == NAME_ABSENT && (work->copy_kind == COPY_ON_DEVICE || work->copy_kind == COPY_FILL))
        return CAUSE_LAUNCH;
    /* HIP makes small copies, and those within a GPU, with a kernel. A call that outlasts it has waited for the GPU. */
    if (work->kernel != NAME_ABSENT && piece->cause == CAUSE_COPY) {
        bool is_small = work->end_ns - work->start_ns < follower->read_back_ns;
        return piece->end_ns < work->end_ns ? CAUSE_LAUNCH : is_small ? CAUSE_SYNC : CAUSE_COPY;
    }
    if (work->kernel == NAME_ABSENT || work->in_graph || piece->end_ns - piece->start_ns < follower->long_stretch_ns)
        return piece->cause;
    return follower->has_run[work->kernel] ? CAUSE_UNKNOWN
                                           : CAUSE_COMPILE; /* CUDA loads a kernel at its first launch */
}

/* Gives the pieces up to that time their final cause, and returns where they end. In a loop of .item() or of
 * allocations, a pause about as short as the calls is the cost of making them, and would go with them. */
static size_t settle_causes(struct follower *follower, const struct placed_work *work, int64_t until_ns)
{
    struct host_piece *pieces = follower->host.pieces.items;
    enum run_cause before = follower->follows_sync ? CAUSE_SYNC : CAUSE_LAUNCH;
    size_t end = follower->next_piece;
    for (size_t after_call = end; end < follower->host.pieces.count && pieces[end].end_ns <= until_ns; end++) {
        struct host_piece *call = &pieces[end];
        if (!call->is_call)
            continue;
        if (launched(call, work))
            call->cause = cause_of_call(follower, call, work);
        bool repeats = call->cause == before && (before == CAUSE_SYNC || before == CAUSE_ALLOCATION);
        for (struct host_piece *pause = &pieces[after_call]; repeats && pause < call; pause++)
            if (pause->cause == CAUSE_LAUNCH && pause->end_ns - pause->start_ns <= 2 * (call->end_ns - call->start_ns))
                pause->cause = before;
        before = call->cause;
        after_call = end + 1;
    }
    return end;
}

static void replay_host(struct follower *follower, const struct placed_work *work, int64_t until_ns)
{
    for (size_t end = settle_causes(follower, work, until_ns); follower->next_piece < end; follower->next_piece++)
        replay_piece(follower, &follower->host.pieces.items[follower->next_piece], work);
}

/* The GPU idled for `ns` because of that cause. Removing another cause would save this time too, as far as that would
 * have put the host ahead. */
static void add_late_time(struct follower *follower, enum run_cause cause, uint32_t caller, double ns, bool in_graph)
{
    double *leads = follower->lead_ns, excused_ns = 0;
    if (cause == CAUSE_PROFILER) {
        add_idle(follower, cause, 0, ns);
        return;
    }
    /* Without the profiler the host would have come here sooner, unless it only waits for something here. */
    double profilers_ns = cause == CAUSE_LAUNCH || cause == CAUSE_HOST ? fmin(leads[CAUSE_PROFILER], ns) : 0;
    add_idle(follower, CAUSE_PROFILER, 0, profilers_ns);
    leads[CAUSE_PROFILER] -= profilers_ns;
    ns -= profilers_ns;
    if (cause == CAUSE_LAUNCH) /* slow launches matter only because a sync took the host's lead away */
        excused_ns = follower->follows_sync ? ns : fmin(leads[CAUSE_SYNC], ns);
    add_idle(follower, CAUSE_SYNC, follower->follows_sync ? follower->last_sync : follower->leading_sync, excused_ns);
    add_idle(follower, cause, caller, ns - excused_ns);
    leads[CAUSE_LAUNCH] = cause == CAUSE_LAUNCH ? ns - excused_ns : 0;
    for (enum run_cause other = 0; other < CAUSE_COMMUNICATION; other++) {
        /* Being ahead hides the host's own work, but not every wait: a data loader is no faster for being asked
         * early. */
        double hidden_ns =
            cause == CAUSE_LAUNCH || (cause == CAUSE_HOST && other != cause) ? fmin(leads[other], ns) : 0;
        double saved_ns = other == cause && cause != CAUSE_LAUNCH ? ns : hidden_ns;
        leads[other] -= hidden_ns;
        if (!follower->is_judged)
            continue;
        follower->judged->of[other].saved_ns += saved_ns;
        if (other == CAUSE_SYNC && cause == CAUSE_HOST)
            follower->judged->of[other].by_caller[follower->leading_sync] += saved_ns;
    }
    if (follower->is_judged && cause == CAUSE_LAUNCH && in_graph)
        follower->judged->graph_ns += ns - excused_ns;
}

static void explain_idle_time(struct follower *follower, const struct placed_work *work, const struct launch_call *call,
                              int64_t from_ns, int64_t to_ns)
{
    const struct host_activity *host = &follower->host;
    if (!call) {
        add_idle(follower, CAUSE_UNKNOWN, work->caller, (double)(to_ns - from_ns));
        return;
    }
    if (call->end_ns + follower->latency_ns <= follower->busy_until_ns) {
        bool is_short = work->start_ns - follower->busy_until_ns < follower->latency_ns;
        add_idle(follower, is_short ? CAUSE_LAUNCH : CAUSE_UNKNOWN, work->caller, (double)(to_ns - from_ns));
        follower->judged->queued_ns += follower->is_judged ? (double)(to_ns - from_ns) : 0;
        return;
    }
    memset(follower->pending_ns, 0,
           sizeof follower->pending_ns); /* a GPU that was ahead would only have waited longer */
    int64_t launched_ns = later(earlier(call->end_ns, to_ns), from_ns);
    for (size_t i = follower->first_piece; i < host->pieces.count && from_ns < launched_ns; i++) {
        const struct host_piece *piece = &host->pieces.items[i];
        int64_t start_ns = earlier(later(piece->start_ns, from_ns), launched_ns),
                end_ns = earlier(piece->end_ns, launched_ns);
        if (end_ns <= from_ns)
            continue;
        add_idle(follower, CAUSE_UNKNOWN, work->caller, (double)(start_ns - from_ns));
        add_late_time(follower, piece->cause, piece->caller, (double)(end_ns - start_ns), work->in_graph);
        from_ns = end_ns;
    }
    add_idle(follower, CAUSE_UNKNOWN, work->caller, (double)(launched_ns - from_ns));
    bool is_prompt = work->start_ns - later(call->end_ns, follower->busy_until_ns) < follower->long_stretch_ns;
    add_late_time(follower, is_prompt ? CAUSE_LAUNCH : CAUSE_UNKNOWN, work->caller, (double)(to_ns - launched_ns),
                  work->in_graph);
}

static void explain_gap(struct follower *follower, const struct placed_work *work, const struct launch_call *call)
{
    int64_t from_ns = later(follower->busy_until_ns, follower->request->stretch.from_ns), to_ns = work->start_ns;
    if (follower->is_judged && from_ns < to_ns) {
        follower->judged->span_ns += (double)(to_ns - from_ns);
        follower->judged->short_gaps_ns += to_ns - from_ns < follower->long_stretch_ns ? (double)(to_ns - from_ns) : 0;
    }
    follower->explained_ns = from_ns;
    while (from_ns < to_ns) {
        const struct pause *pause =
            follower->next_pause < follower->pauses.count ? &follower->pauses.items[follower->next_pause] : NULL;
        int64_t start_ns = pause ? earlier(later(pause->start_ns, from_ns), to_ns) : to_ns;
        int64_t end_ns = pause ? earlier(later(pause->start_ns + pause->duration_ns, start_ns), to_ns) : to_ns;
        if (start_ns > from_ns)
            explain_idle_time(follower, work, call, from_ns, start_ns);
        add_idle(follower, CAUSE_PROFILER, 0, (double)(end_ns - start_ns));
        follower->next_pause += end_ns < to_ns;
        from_ns = end_ns;
    }
}

static void drop_old_pieces(struct follower *follower)
{
    enum { KEPT_AT_MOST = 4096 };
    struct host_activity *host = &follower->host;
    while (follower->first_piece < follower->next_piece &&
           host->pieces.items[follower->first_piece].end_ns <= follower->busy_until_ns)
        follower->first_piece++;
    if (follower->first_piece < KEPT_AT_MOST || 2 * follower->first_piece < host->pieces.count)
        return;
    host->pieces.count -= follower->first_piece;
    memmove(host->pieces.items, host->pieces.items + follower->first_piece,
            host->pieces.count * sizeof *host->pieces.items);
    follower->next_piece -= follower->first_piece;
    follower->first_piece = 0;
}

static void count_kernel(struct follower *follower, const struct placed_work *work)
{
    const struct loss_request *request = follower->request;
    const struct recording *recording = request->stretch.recording;
    const struct useful_work *useful = &request->work[work->caller];
    struct losses *judged = follower->judged;
    judged->launches++;
    judged->graph_launches += work->in_graph;
    judged->kernel_ns += (double)(work->end_ns - work->start_ns);
    if (request->is_collective[work->kernel] && request->collectives->count < COLLECTIVE_LIMIT)
        *ARRAY_PUSH(*request->collectives) = (struct collective){work->start_ns, work->end_ns, 0};
    if (isnan(useful->flops))
        return;
    judged->matrix_ns += (double)(work->end_ns - work->start_ns);
    if (!(recording_caller(recording, work->caller)->flags & CALLER_LEADS))
        return;
    double *peak_ns = &follower->peak_ns[work->caller];
    if (*peak_ns == 0)
        *peak_ns = useful->flops / useful_work_peak(&recording->devices.items[request->stretch.device], useful->type);
    judged->useful_flops += useful->flops;
    judged->peak_ns += *peak_ns;
}

static void start_work(struct follower *follower, const struct placed_work *work)
{
    bool is_transfer = work->kernel == NAME_ABSENT && work->copy_kind != COPY_ON_DEVICE && work->copy_kind != COPY_FILL;
    struct running *running = is_transfer                                      ? &follower->transfer
                              : work->kernel == NAME_ABSENT                    ? NULL
                              : follower->request->is_collective[work->kernel] ? &follower->collective
                                                                               : &follower->compute;
    if (running && work->end_ns > running->until_ns)
        *running = (struct running){work->end_ns, work->caller};
    follower->accounted_ns = later(follower->accounted_ns, work->start_ns);
    follower->busy_until_ns = later(follower->busy_until_ns, work->end_ns);
    if (work->kernel == NAME_ABSENT)
        return;
    follower->has_run[work->kernel] = true;
    follower->follows_sync = false;
    follower->has_queued = true;
    if (follower->is_judged)
        count_kernel(follower, work);
}

static int follow_work(void *context, const struct placed_work *work, struct error *err)
{
    struct follower *follower = context;
    if (host_activity_advance(&follower->host, work->start_ns + CLOCK_SKEW_NS, err) < 0)
        return -1;
    const struct launch_call *call = host_activity_find(&follower->host, work);
    /* A stretch that begins in a gap has the rest of that gap. */
    int64_t from_ns = follower->request->stretch.from_ns;
    if (work->start_ns > from_ns && (follower->busy_until_ns != UNKNOWN || follower->request->ran_before))
        follower->busy_until_ns = later(follower->busy_until_ns, from_ns);
    bool has_gap = follower->busy_until_ns != UNKNOWN && work->start_ns > follower->busy_until_ns;
    account_until(follower, has_gap ? follower->busy_until_ns : work->start_ns);
    replay_host(follower, work, call ? call->end_ns : follower->busy_until_ns);
    if (has_gap && work->start_ns >= from_ns)
        explain_gap(follower, work, call);
    account_until(follower, work->start_ns);
    start_work(follower, work);
    drop_old_pieces(follower);
    return 0;
}

static int by_start(const void *left, const void *right)
{
    const struct pause *a = left, *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

int losses_follow(const struct loss_request *request, struct error *err)
{
    const struct recording *recording = request->stretch.recording;
    struct follower follower = {.request = request,
                                .host = host_activity_open(&request->stretch),
                                .long_stretch_ns = (int64_t)run_limit("long_stretch_ns"),
                                .latency_ns = (int64_t)run_limit("latency_ns"),
                                .read_back_ns = (int64_t)run_limit("read_back_ns"),
                                .has_run = memory_alloc(recording->kernels.count, sizeof(bool)),
                                .peak_ns = memory_alloc(recording->callers.count, sizeof(double)),
                                .busy_until_ns = UNKNOWN,
                                .judged = request->judged};
    /* In a part of a run, no launch is known to be a kernel's first. */
    memset(follower.has_run, request->stretch.from_ns != INT64_MIN, recording->kernels.count);
    for (size_t i = 0; i < recording->pauses.count; i++) {
        const struct pause *pause = &recording->pauses.items[i];
        if (pause->process == request->stretch.process && time_is_placed(pause->start_ns, (double)pause->duration_ns))
            *ARRAY_PUSH(follower.pauses) = *pause;
    }
    if (follower.pauses.count)
        qsort(follower.pauses.items, follower.pauses.count, sizeof *follower.pauses.items, by_start);
    int status = stretch_each_work(&request->stretch, follow_work, &follower, err);
    account_until(&follower, follower.busy_until_ns);
    keep_pending(&follower);
    host_activity_close(&follower.host);
    free(follower.pauses.items);
    free(follower.has_run);
    free(follower.peak_ns);
    return status;
}
