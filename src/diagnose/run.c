#include "diagnose/run.h"

#include <math.h>
#include <string.h>

#include "diagnose/run_words.h"
#include "query/kernel_kind.h"

enum { GPU_LIMIT = 16 }; /* that are followed */

struct followed {
    struct losses all, judged;
    collectives collectives[GPU_LIMIT]; /* by place among the steps' GPUs */
    size_t gpu_count;
    struct idle_watcher watcher;
};

static void followed_free(struct followed *followed)
{
    for (size_t i = 0; i < followed->gpu_count; i++)
        free(followed->collectives[i].items);
}

static int follow_gpus(const struct selection *selection, struct run_diagnosis *run, struct followed *out,
                       struct arena *arena, struct error *err)
{
    const struct steps *steps = run->steps;
    const struct recording *recording = selection->ranking.recording;
    bool *is_collective = arena_alloc(arena, recording->kernels.count, sizeof *is_collective);
    for (size_t i = 0; i < recording->kernels.count; i++)
        is_collective[i] = kernel_is(KERNEL_COLLECTIVE, recording->kernels.items[i]);
    struct losses minor = losses_make(recording, arena);
    struct loss_request request = {steps->examined, .work = useful_work_of_callers(recording, arena),
                                   .is_collective = is_collective, .all = &out->all, .watcher = out->watcher};
    if (!steps->is_part) { /* --steps has narrowed the scope since */
        request.stretch.from_ns = selection->scope.from_ns;
        request.stretch.to_ns = selection->scope.to_ns;
    }
    request.judged_from_ns =
        run->has_steps ? steps->cuts.steps.items[steps->steady_from].start_ns : request.stretch.from_ns;
    request.judged_to_ns =
        run->has_steps ? steps->cuts.steps.items[steps->steady_to - 1].end_ns : request.stretch.to_ns;
    size_t cost = 0;
    for (size_t i = 0; i < steps->gpus.count && i < GPU_LIMIT; i++) {
        const struct working_gpu *gpu = &steps->gpus.items[i];
        request.stretch.device = gpu->device;
        request.stretch.process = gpu->process;
        request.ran_before = selection->ranking.device_start_ns[gpu->device] < request.stretch.from_ns;
        cost += stretch_cost(&request.stretch);
        if (i && !steps->reads_all && cost > 2 * (size_t)STEPS_WHOLE_LAUNCHES)
            break;
        bool has_a_say = 100 * gpu->kernel_ns >= run_limit("least_gpu_share") * steps->gpus.items->kernel_ns;
        double span_before_ns = out->judged.span_ns;
        request.judged = has_a_say ? &out->judged : &minor;
        request.collectives = &out->collectives[out->gpu_count++];
        if (losses_follow(&request, err) < 0)
            return -1;
        run->gpu_count += out->judged.span_ns > span_before_ns;
    }
    return 0;
}

/* A collective ends on all its GPUs at about the same time. NULL when none of these ran beside it. */
static const struct collective *partner_of(const struct collective *own, const collectives *others, size_t *next)
{
    if (!others->count)
        return NULL;
    while (*next + 1 < others->count &&
           llabs(others->items[*next + 1].end_ns - own->end_ns) <= llabs(others->items[*next].end_ns - own->end_ns))
        ++*next;
    const struct collective *other = &others->items[*next];
    return other->start_ns < own->end_ns && other->end_ns > own->start_ns ? other : NULL;
}

/* No data moves before the last GPU has arrived. Only the GPUs of one machine share a clock. */
static void find_waiting(const struct followed *followed, double scale, struct run_diagnosis *run)
{
    const struct device *devices = run->steps->examined.recording->devices.items;
    const struct working_gpu *gpus = run->steps->gpus.items;
    double caused_ns[GPU_LIMIT] = {0};
    run->waiting_ns = NAN;
    for (size_t gpu = 0; gpu < followed->gpu_count; gpu++) {
        size_t next[GPU_LIMIT] = {0};
        for (size_t i = 0; i < followed->collectives[gpu].count; i++) {
            const struct collective *own = &followed->collectives[gpu].items[i], *last = NULL;
            size_t slowest = 0;
            for (size_t other = 0; other < followed->gpu_count; other++) {
                bool shares_clock =
                    other != gpu && strcmp(devices[gpus[gpu].device].host, devices[gpus[other].device].host) == 0;
                const struct collective *partner =
                    shares_clock ? partner_of(own, &followed->collectives[other], &next[other]) : NULL;
                if (partner && (!last || partner->start_ns > last->start_ns)) {
                    last = partner;
                    slowest = other;
                }
            }
            if (!last)
                continue;
            double waiting_ns = fmin(fmax((double)(last->start_ns - own->start_ns), 0), own->exposed_ns);
            run->waiting_ns = fmax(run->waiting_ns, 0) + scale * waiting_ns;
            caused_ns[slowest] += waiting_ns;
        }
    }
    size_t slowest = 0;
    for (size_t gpu = 0; gpu < followed->gpu_count; gpu++)
        slowest = caused_ns[gpu] > caused_ns[slowest] ? gpu : slowest;
    run->slowest_gpu = isnan(run->waiting_ns) ? NULL : &devices[gpus[slowest].device];
}

/* The line or operator with the most of the loss; 0 when more of it has none. */
static uint32_t leading_name(const struct ranking *ranking, const struct loss *loss, enum caller_aspect aspect)
{
    double *by_name = memory_alloc(ranking->callers.names[aspect].count, sizeof *by_name);
    uint32_t best = 0;
    for (size_t caller = 0; caller < ranking->recording->callers.count; caller++) {
        uint32_t name = ranking->callers.name_of[aspect][caller];
        by_name[name] += loss->by_caller[caller];
        best = by_name[name] > by_name[best] ? name : best;
    }
    free(by_name);
    return best;
}

static struct user_line leading_line(const struct ranking *ranking, const struct loss *loss)
{
    return caller_index_line(&ranking->callers, ranking->recording, leading_name(ranking, loss, ASPECT_LINE));
}

static int by_falling_total(const void *left, const void *right)
{
    const struct idle_total *a = left, *b = right;
    return a->total_ns != b->total_ns ? (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns)
                                      : (int)a->cause - (int)b->cause;
}

static void list_idle_time(const struct ranking *ranking, const struct overview *overview, const struct losses *all,
                           struct run_diagnosis *run)
{
    run->unexamined_ns = overview->idle_ns;
    for (size_t cause = 0; cause < RUN_CAUSE_COUNT; cause++)
        run->unexamined_ns -= all->of[cause].idle_ns;
    run->unexamined_ns = fmax(run->unexamined_ns, 0);
    for (enum run_cause cause = 0; cause < RUN_CAUSE_COUNT; cause++) {
        struct idle_total total = {
            cause, all->of[cause].idle_ns + (cause == CAUSE_UNKNOWN ? run->unexamined_ns : 0), {0}};
        if (cause < CAUSE_PROFILER)
            total.where = leading_line(ranking, &all->of[cause]);
        if (total.total_ns > 0)
            run->idle[run->idle_count++] = total;
    }
    qsort(run->idle, run->idle_count, sizeof *run->idle, by_falling_total);
}

/* Removing a sync may gain time only by hiding other work on the host. That work is then the more direct thing to
 * fix. */
static double importance(const struct run_loss *loss)
{
    return fmin(loss->saved_ns, loss->idle_ns + loss->exposed_ns);
}

static int by_importance(const void *left, const void *right)
{
    const struct run_loss *a = left, *b = right;
    int is_finding = (b->gain >= run_limit("least_gain")) - (a->gain >= run_limit("least_gain"));
    int order = is_finding ? is_finding : (importance(a) < importance(b)) - (importance(a) > importance(b));
    return order ? order : (int)a->cause - (int)b->cause;
}

static void list_losses(const struct ranking *ranking, const struct losses *judged, double scale,
                        struct run_diagnosis *run)
{
    run->span_ns = scale * judged->span_ns;
    run->profiler_ns = scale * judged->of[CAUSE_PROFILER].idle_ns;
    run->profiler_host_ns = scale * judged->profiler_host_ns;
    run->profiled_calls = scale * judged->profiled_calls;
    double own_ns = run->span_ns - run->profiler_ns;
    for (enum run_cause cause = 0; cause < RUN_CAUSE_COUNT; cause++) {
        const struct loss *loss = &judged->of[cause];
        uint32_t name = leading_name(ranking, loss, ASPECT_OPERATOR);
        double predicted_ns = fmax(own_ns - scale * loss->saved_ns, scale * judged->compute_ns);
        run->idle_ns += scale * loss->idle_ns;
        if (loss->idle_ns + loss->exposed_ns + loss->saved_ns > 0)
            run->losses[run->loss_count++] =
                (struct run_loss){cause,
                                  scale * loss->idle_ns,
                                  scale * loss->exposed_ns,
                                  own_ns - predicted_ns,
                                  predicted_ns,
                                  own_ns / fmax(predicted_ns, 1),
                                  cause < CAUSE_PROFILER ? leading_line(ranking, loss) : (struct user_line){0},
                                  name ? ranking->callers.names[ASPECT_OPERATOR].items[name] : NULL,
                                  NULL};
    }
    run->idle_share = 100 * run->idle_ns / run->span_ns;
    qsort(run->losses, run->loss_count, sizeof *run->losses, by_importance);
    double busy_ns = run->span_ns - run->idle_ns,
           matrix_ns = judged->useful_flops > 0 ? scale * judged->matrix_ns : NAN;
    double flops = judged->useful_flops > 0 ? scale * judged->useful_flops : NAN;
    run->utilisation = (struct utilisation){.useful_flops = flops,
                                            .matrix_ns = matrix_ns,
                                            .rate = flops / matrix_ns,
                                            .peak_rate = flops / (scale * judged->peak_ns),
                                            .busy = 100 * busy_ns / own_ns,
                                            .in_matrix_operators = 100 * matrix_ns / busy_ns,
                                            .of_peak = 100 * scale * judged->peak_ns / matrix_ns};
    run->utilisation.overall =
        run->utilisation.busy * run->utilisation.in_matrix_operators * run->utilisation.of_peak / 1e4;
}

/* The CPU runs ahead of the GPU, so a pause may begin several steps before the one that it delays. */
static double paused_in(const struct stretch *stretch, const struct timed_step *step)
{
    double paused_ns = 0;
    for (size_t i = 0; i < stretch->recording->pauses.count; i++) {
        const struct pause *pause = &stretch->recording->pauses.items[i];
        double from_ns = (double)(pause->start_ns - step->start_ns), to_ns = from_ns + (double)pause->duration_ns;
        if (pause->process == stretch->process)
            paused_ns += fmax(fmin(to_ns, step_duration(step)) - fmax(from_ns, 0), 0);
    }
    return paused_ns;
}

static void describe_steps(const struct selection *selection, struct run_diagnosis *run)
{
    const struct steps *steps = run->steps;
    const struct timed_step *all = steps->cuts.steps.items;
    double slow_ns = run_limit("slow_step_factor") * steps->median_ns;
    run->step_count = (double)steps->cuts.steps.count;
    if (steps->is_numbered && !steps->is_chosen) {
        int64_t first_ns = selection->ranking.device_start_ns[steps->examined.device];
        first_ns = all->start_ns < first_ns ? all->start_ns : first_ns; /* a step may begin with a copy or a wait */
        run->start_up_ns = (double)(all[steps->steady_from].start_ns - first_ns);
    }
    if (steps->is_part) {
        struct stretch whole = steps->examined;
        whole.from_ns = selection->scope.from_ns;
        whole.to_ns = selection->scope.to_ns;
        /* Ranks may share their segments, but then in the part as in the whole. */
        double gpus = fmax(round((double)stretch_cost(&steps->examined) / (steps->launches * run->step_count)), 1);
        run->step_count = round((double)stretch_cost(&whole) / gpus / steps->launches);
    }
    for (size_t i = steps->steady_from; i < steps->steady_to; i++) {
        if (step_duration(&all[i]) <= slow_ns ||
            step_duration(&all[i]) - paused_in(&steps->examined, &all[i]) <= slow_ns)
            continue;
        size_t place = run->slow_count < SLOW_STEPS_NAMED ? run->slow_count : SLOW_STEPS_NAMED;
        for (; place > 0 && step_duration(&all[run->slowest[place - 1]]) < step_duration(&all[i]); place--)
            if (place < SLOW_STEPS_NAMED)
                run->slowest[place] = run->slowest[place - 1];
        if (place < SLOW_STEPS_NAMED)
            run->slowest[place] = i;
        run->slow_count++;
    }
}

int run_diagnose(struct selection *selection, const struct overview *overview, bool reads_all, struct arena *arena,
                 struct run_diagnosis **out, struct error *err)
{
    struct scope *scope = &selection->scope;
    const struct recording *recording = selection->ranking.recording;
    *out = NULL;
    if (scope->chooses_kernels || scope->chooses_ranges || !(overview->span_ns > 0))
        return 0;
    if (!scope->has_steps && scope_find_steps(scope, reads_all, arena, err) < 0)
        return -1;
    struct run_diagnosis *run = arena_alloc(arena, 1, sizeof *run);
    struct followed followed = {losses_make(recording, arena), .judged = losses_make(recording, arena)};
    run->steps = &scope->steps;
    run->has_steps = scope->steps.cuts.steps.count > 0;
    int status = follow_gpus(selection, run, &followed, arena, err);
    if (status == 0 && run->gpu_count) {
        size_t steady = run->has_steps ? run->steps->steady_to - run->steps->steady_from : 1;
        double scale = 1 / (double)(run->gpu_count * steady);
        if (run->has_steps)
            describe_steps(selection, run);
        list_idle_time(&selection->ranking, overview, &followed.all, run);
        list_losses(&selection->ranking, &followed.judged, scale, run);
        find_waiting(&followed, scale, run);
        run_words_choose(run, &followed.judged, scale, arena);
        *out = run;
    }
    followed_free(&followed);
    return status;
}

int run_watch_idle_time(const struct selection *selection, const struct run_diagnosis *run, struct idle_watcher watcher,
                        struct error *err)
{
    const struct recording *recording = selection->ranking.recording;
    struct arena arena = {0};
    struct followed followed = {losses_make(recording, &arena), losses_make(recording, &arena), .watcher = watcher};
    struct run_diagnosis again = {.steps = run->steps, .has_steps = run->has_steps};
    int status = follow_gpus(selection, &again, &followed, &arena, err);
    followed_free(&followed);
    arena_free(&arena);
    return status;
}
