#include "diagnose/overview.h"

#include <math.h>
#include <string.h>

#include "recording/activity.h"

const char *const copy_kind_names[COPY_OTHER + 1] = {"to_device",       "to_host", "on_device",
                                                     "between_devices", "fill",    "other"};
const char *const copy_kind_titles[COPY_OTHER + 1] = {"copy to the GPU",   "copy to the host", "copy within the GPU",
                                                      "copy between GPUs", "memset",           "other copy"};

static void find_timelines(const struct selection *selection, struct arena *arena, struct overview *overview)
{
    const struct ranking *ranking = &selection->ranking;
    const struct recording *recording = ranking->recording;
    overview->has_timeline = arena_alloc(arena, recording->devices.count, sizeof(bool));
    memset(overview->has_timeline, true, recording->devices.count);
    for (size_t i = 0; i < ranking->places.count; i++) {
        const struct place *place = (const void *)ranking->places.items[i];
        overview->has_timeline[place->device] &= recording_has_true_timeline(recording, place->process);
    }
}

static void add_activity(const struct selection *selection, const struct activity *row, struct overview *overview)
{
    if (row->shape == UNKNOWN) {
        struct copy_total *total = &overview->copies[row->kind];
        *total = (struct copy_total){total->count + (size_t)row->count, total->bytes + row->bytes,
                                     total->total_ns + row->total_ns};
    }
    if (!overview->has_timeline[row->device] || !(row->busy_ns + row->idle_ns + row->overlap_ns > 0))
        return;
    overview->span_ns = fmax(overview->span_ns, 0) + row->busy_ns + row->idle_ns;
    overview->idle_ns = fmax(overview->idle_ns, 0) + row->idle_ns;
    overview->longest_gap_ns = fmax(overview->longest_gap_ns, row->longest_gap_ns);
    overview->gap_count += (size_t)row->gaps;
    if (row->shape != UNKNOWN) {
        overview->overlap_ns += row->overlap_ns;
        overview->overlap_by_rank[ranking_find(&selection->ranking, (uint32_t)row->shape, row->device)] +=
            row->overlap_ns;
    }
}

static int follow_timeline(const struct selection *selection, struct arena *arena, struct overview *overview,
                           struct error *err)
{
    const struct recording *recording = selection->ranking.recording;
    struct activity *rows = NULL;
    size_t count = 0;
    bool *is_counted = memory_alloc(recording->devices.count, sizeof *is_counted);
    overview->overlap_by_rank = arena_alloc(arena, selection->ranking.kernels.count, sizeof(double));
    int status = scope_activity(&selection->scope, &rows, &count, err);
    for (size_t i = 0; status == 0 && i < count; i++) {
        add_activity(selection, &rows[i], overview);
        overview->timed_devices += overview->has_timeline[rows[i].device] && !is_counted[rows[i].device];
        overview->untimed_devices += !overview->has_timeline[rows[i].device] && !is_counted[rows[i].device];
        is_counted[rows[i].device] = true;
    }
    free(rows);
    free(is_counted);
    return status;
}

/* A filter on kernels or places leaves each kernel's share as it was. */
static int find_whole(const struct selection *selection, struct arena *arena, struct overview *overview,
                      struct error *err)
{
    const struct scope *scope = &selection->scope;
    overview->whole_ns = selection->window_ns - overview->overlap_ns;
    if (!scope->chooses_kernels && !scope->chooses_places && !scope->chooses_ranges)
        return 0;
    struct scope window = scope_window_alone(scope, arena);
    struct activity *rows = NULL;
    size_t count = 0;
    int status = scope_activity(&window, &rows, &count, err);
    overview->whole_ns = selection->window_ns;
    for (size_t i = 0; status == 0 && i < count; i++)
        overview->whole_ns -= overview->has_timeline[rows[i].device] ? rows[i].overlap_ns : 0;
    free(rows);
    return status;
}

struct totals {
    struct group *by_range, *by_process;
};

static void add_to_totals(void *context, const struct summary *launches, uint32_t group)
{
    const struct totals *totals = context;
    (void)group;
    group_add(&totals->by_range[launches->mean.range], launches);
    group_add(&totals->by_process[launches->mean.process], launches);
}

/* A process is a worker if it launched any kernel, and --gpu-id and --pid keep it. So a launcher is not one. A process
 * that never runs the kernels of -k still is, with a time of 0 in them. */
static void find_workers(const struct selection *selection, const struct group *by_process, struct arena *arena,
                         struct overview *overview)
{
    const struct recording *recording = selection->ranking.recording;
    struct names identities = {0};
    overview->worker_of = arena_alloc(arena, recording->processes.count, sizeof *overview->worker_of);
    overview->workers = arena_alloc(arena, recording->processes.count, sizeof *overview->workers);
    for (size_t i = 0; i < recording->processes.count; i++) {
        const struct process *process = &recording->processes.items[i];
        int64_t identity = process->rank >= 0 ? process->rank : -1 - (int64_t)i;
        bool works =
            selection->scope.chooses_places ? by_process[i].dispatch_count > 0 : selection->ranking.process_ran[i];
        overview->worker_of[i] = works ? names_add_bytes(&identities, &identity, sizeof identity) : NOT_SELECTED;
        if (!works)
            continue;
        struct worker_total *worker = &overview->workers[overview->worker_of[i]];
        overview->worker_count = identities.count;
        worker->process = worker->process ? worker->process : process;
        if (!worker->dispatches || isnan(worker->total_ns))
            worker->total_ns = by_process[i].total_ns;
        else
            worker->total_ns += fmax(by_process[i].total_ns, 0);
        worker->dispatches += by_process[i].dispatch_count;
    }
    names_free(&identities);
}

/* `takes_part` is by worker; NULL stands for all. */
static struct imbalance spread_of(const struct overview *overview, const double *totals, const bool *takes_part)
{
    struct imbalance imbalance = {.least_ns = INFINITY, .most_ns = -INFINITY};
    double sum_ns = 0, count = 0;
    for (size_t i = 0; i < overview->worker_count; i++) {
        if (takes_part && !takes_part[i])
            continue;
        sum_ns += totals[i];
        count++;
        imbalance.least_ns = fmin(imbalance.least_ns, totals[i]);
        if (!imbalance.slowest || totals[i] > imbalance.most_ns) {
            imbalance.most_ns = totals[i];
            imbalance.slowest = overview->workers[i].process;
        }
    }
    if (!(sum_ns > 0))
        return (struct imbalance){NAN, NAN, NAN, NAN, imbalance.slowest};
    imbalance.mean_ns = sum_ns / count;
    imbalance.excess = fmax(100 * (imbalance.most_ns / imbalance.mean_ns - 1), 0);
    return imbalance;
}

static void compare_workers(const struct ranking *ranking, struct arena *arena, struct overview *overview)
{
    size_t workers = overview->worker_count;
    double *totals = arena_alloc(arena, workers, sizeof *totals);
    for (size_t i = 0; i < workers; i++)
        totals[i] = fmax(overview->workers[i].total_ns, 0);
    overview->imbalance = spread_of(overview, totals, NULL);
    /* A kernel belongs to one model of GPU, so only the workers on that model can share its time. */
    overview->uses_model = arena_alloc(arena, ranking->models.count * workers, sizeof(bool));
    for (size_t i = 0; i < ranking->places.count; i++) {
        const struct place *place = (const void *)ranking->places.items[i];
        if (overview->worker_of[place->process] != NOT_SELECTED)
            overview->uses_model[ranking->model_of[place->device] * workers + overview->worker_of[place->process]] =
                true;
    }
}

int overview_make(const struct selection *selection, struct arena *arena, struct overview *out, struct error *err)
{
    const struct recording *recording = selection->ranking.recording;
    *out = (struct overview){.span_ns = NAN, .idle_ns = NAN, .longest_gap_ns = NAN};
    find_timelines(selection, arena, out);
    if (follow_timeline(selection, arena, out, err) < 0 || find_whole(selection, arena, out, err) < 0)
        return -1;
    struct totals totals = {memory_alloc(recording->ranges.count, sizeof(struct group)),
                            memory_alloc(recording->processes.count + 1, sizeof(struct group))};
    int status = selection_each(selection, SUMMARIES_SUFFICE, add_to_totals, &totals, err);
    out->ranges = range_tree_make(&recording->ranges, totals.by_range, arena);
    find_workers(selection, totals.by_process, arena, out);
    if (out->worker_count > 1)
        compare_workers(&selection->ranking, arena, out);
    free(totals.by_range);
    free(totals.by_process);
    return status;
}

bool overview_has_overlap(const struct overview *overview, const struct selection *selection)
{
    return overview->overlap_ns > selection->total_ns / 100;
}

struct overlap_walk {
    const struct selection *selection;
    struct activity_tally tally;
};

/* The tally keeps a row for each shape, so a launch's group is passed in the place of its shape. */
static void note_overlap(void *context, struct gpu_work work)
{
    struct overlap_walk *walk = context;
    if (!work.dispatch)
        return;
    struct dispatch launch = *work.dispatch;
    launch.shape = selection_group_of(walk->selection, work.dispatch);
    activity_add(&walk->tally, (struct gpu_work){.dispatch = &launch}, launch.shape != NOT_SELECTED);
}

int overview_add_overlaps(const struct overview *overview, const struct selection *selection, double *by_group,
                          struct error *err)
{
    const struct scope *scope = &selection->scope;
    struct overlap_walk walk = {.selection = selection};
    int status =
        recording_walk_in_order(selection->ranking.recording, scope->from_ns, scope->to_ns, note_overlap, &walk, err);
    activity_finish(&walk.tally);
    for (size_t i = 0; i < walk.tally.rows.count; i++) {
        const struct activity *row = &walk.tally.rows.items[i];
        by_group[row->shape] += overview->has_timeline[row->device] ? row->overlap_ns : 0;
    }
    activity_free(&walk.tally);
    return status;
}

struct worker_times {
    const struct overview *overview;
    size_t *kernel_plus_one; /* by group */
    double *totals;          /* by kernel, then by worker */
};

static void add_to_worker(void *context, const struct summary *launches, uint32_t group)
{
    const struct worker_times *times = context;
    if (times->kernel_plus_one[group])
        times->totals[(times->kernel_plus_one[group] - 1) * times->overview->worker_count +
                      times->overview->worker_of[launches->mean.process]] += fmax(launches->total_ns, 0);
}

int overview_imbalances(const struct overview *overview, const struct analysis *analysis, struct arena *arena,
                        struct imbalance **out, struct error *err)
{
    size_t workers = overview->worker_count, kernels = analysis->kernel_count;
    *out = NULL;
    if (workers < 2)
        return 0;
    struct worker_times times = {overview, memory_alloc(analysis->selection.groups.count, sizeof(size_t)),
                                 memory_alloc(kernels * workers, sizeof(double))};
    for (size_t i = 0; i < kernels; i++)
        times.kernel_plus_one[analysis->kernels[i].index] = i + 1;
    int status = selection_each(&analysis->selection, SUMMARIES_SUFFICE, add_to_worker, &times, err);
    *out = arena_alloc(arena, kernels, sizeof **out);
    for (size_t i = 0; i < kernels; i++)
        (*out)[i] = spread_of(overview, times.totals + i * workers,
                              overview->uses_model + analysis->kernels[i].group->model * workers);
    free(times.kernel_plus_one);
    free(times.totals);
    return status;
}
