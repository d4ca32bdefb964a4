#include "diagnose/breakdown.h"

#include <math.h>

#include "diagnose/launch_notes.h"
#include "query/useful_work.h"

const char *const grouping_unnamed[BY_LINE + 1] = {[BY_RANGE] = "(in no range)",
                                                   [BY_OPERATOR] = "(no operator)",
                                                   [BY_MODULE] = "(in no module)",
                                                   [BY_LINE] = "(no line of your code)"};

/* Each of these gives the row of every group of `grouped`. */
static struct breakdown_row **list_shapes(const struct diagnosis *kernels, const struct selection *grouped,
                                          struct breakdown *out)
{
    const struct ranking *ranking = &kernels->analysis.selection.ranking;
    struct breakdown_row **row_of = arena_alloc(&out->arena, grouped->groups.count, sizeof(struct breakdown_row *));
    out->rows = arena_alloc(&out->arena, grouped->groups.count + 1, sizeof *out->rows);
    for (size_t i = 0; i < grouped->groups.count; i++) {
        const struct group *group = &grouped->groups.items[i], *kernel = &ranking->kernels.items[group->rank];
        const struct shape *shape = recording_shape(ranking->recording, group->shape);
        const char *text = launch_shape_text(shape, true, &out->arena);
        row_of[i] = &out->rows[out->count++];
        *row_of[i] =
            (struct breakdown_row){arena_printf(&out->arena, "%.200s%s%s", kernel->short_name, *text ? ": " : "", text),
                                   group->dispatch_count, group->total_ns, .kernel = kernel, .shape = shape};
    }
    struct breakdown_row copies = {.name = "(copies and memsets)"};
    for (size_t kind = 0; kind < COUNT_OF(kernels->overview.copies); kind++)
        copies.total_ns += kernels->overview.copies[kind].total_ns;
    if (copies.total_ns > 0)
        out->rows[out->count++] = copies;
    return row_of;
}

/* For grouping by range or by caller: each launch and copy maps to one name in a list. Name 0 means that it has
 * none. */
struct named_totals {
    const struct selection *selection;
    const struct names *names;
    const uint32_t *name_of; /* by caller; NULL by range */
    struct group *own;       /* by name */
    struct useful_total {
        double flops, bytes, total_ns;
    } * useful;                     /* by name */
    const struct useful_work *work; /* by caller */
};

static uint32_t name_for(const struct named_totals *totals, uint32_t range, uint32_t caller)
{
    return totals->name_of ? totals->name_of[caller] : range;
}

static void add_copy(void *context, const struct copy *copy)
{
    const struct named_totals *totals = context;
    struct group *own = &totals->own[name_for(totals, copy->range, copy->caller)];
    own->total_ns = fmax(own->total_ns, 0) + fmax((double)copy->duration_ns, 0);
}

static void add_launches(void *context, const struct summary *launches, uint32_t group)
{
    const struct named_totals *totals = context;
    uint32_t caller = launches->mean.caller, name = name_for(totals, launches->mean.range, caller);
    const struct useful_work *work = &totals->work[caller];
    (void)group;
    group_add(&totals->own[name], launches);
    if (isnan(work->flops))
        return;
    totals->useful[name].total_ns += launches->total_ns;
    if (recording_caller(totals->selection->ranking.recording, caller)->flags & CALLER_LEADS) {
        totals->useful[name].flops += (double)launches->count * work->flops;
        totals->useful[name].bytes += (double)launches->count * work->bytes;
    }
}

static struct breakdown_row *add_row(const struct named_totals *totals, uint32_t name, struct breakdown_row row,
                                     struct breakdown *out)
{
    const struct ranking *ranking = &totals->selection->ranking;
    row.name = name ? arena_strdup(&out->arena, row.name) : grouping_unnamed[out->by];
    if (out->by == BY_LINE)
        row.line = caller_index_line(&ranking->callers, ranking->recording, name);
    if (name != NAME_ABSENT) {
        row.useful_flops = totals->useful[name].flops;
        row.least_bytes = totals->useful[name].bytes;
        row.useful_gflop_per_s = row.useful_flops / totals->useful[name].total_ns;
    }
    out->rows[out->count] = row;
    return &out->rows[out->count++];
}

static void list_tree(const struct named_totals *totals, struct breakdown *out, struct breakdown_row **by_name)
{
    struct range_tree *tree = arena_alloc(&out->arena, 1, sizeof *tree);
    *tree = range_tree_make(totals->names, totals->own, &out->arena);
    out->rows = arena_alloc(&out->arena, tree->count + 1, sizeof *out->rows);
    for (size_t i = 0; i < tree->count + (tree->rest.dispatches || tree->rest.total_ns > 0); i++) {
        const struct range_total *range = i < tree->count ? &tree->ranges[i] : &tree->rest;
        struct breakdown_row *row =
            add_row(totals, range->range,
                    (struct breakdown_row){range->name, range->dispatches, range->total_ns, .range = range}, out);
        if (range->range != NAME_ABSENT)
            by_name[range->range] = row;
    }
}

static int by_falling_time(const void *left, const void *right, void *groups)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    double a_ns = fmax(((struct group *)groups)[a].total_ns, 0), b_ns = fmax(((struct group *)groups)[b].total_ns, 0);
    return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns) : (a > b) - (a < b);
}

static void list_flat(const struct named_totals *totals, struct breakdown *out, struct breakdown_row **by_name)
{
    size_t count = totals->names->count;
    uint32_t *order = arena_alloc(&out->arena, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_falling_time, totals->own);
    out->rows = arena_alloc(&out->arena, count, sizeof *out->rows);
    for (const uint32_t *name = order; name < order + count; name++) {
        const struct group *own = &totals->own[*name];
        struct breakdown_row row = {totals->names->items[*name], own->dispatch_count, .total_ns = own->total_ns};
        if (own->dispatch_count || own->total_ns > 0)
            by_name[*name] = add_row(totals, *name, row, out);
    }
}

static int list_names(const struct selection *grouped, struct breakdown *out, struct breakdown_row ***row_of,
                      struct error *err)
{
    const struct ranking *ranking = &grouped->ranking;
    struct arena *arena = &out->arena;
    struct named_totals totals = {grouped, &ranking->recording->ranges,
                                  .work = useful_work_of_callers(ranking->recording, arena)};
    if (out->by != BY_RANGE) {
        totals.names = &ranking->callers.names[grouping_aspect(out->by)];
        totals.name_of = ranking->callers.name_of[grouping_aspect(out->by)];
        out->lacks_callers = totals.names->count == 1;
    }
    totals.own = arena_alloc(arena, totals.names->count, sizeof *totals.own);
    totals.useful = arena_alloc(arena, totals.names->count, sizeof *totals.useful);
    if (selection_each(grouped, SUMMARIES_SUFFICE, add_launches, &totals, err) < 0 ||
        scope_each_copy(&grouped->scope, add_copy, &totals, err) < 0)
        return -1;
    struct breakdown_row **by_name = arena_alloc(arena, totals.names->count, sizeof(struct breakdown_row *));
    (out->by == BY_RANGE || out->by == BY_MODULE ? list_tree : list_flat)(&totals, out, by_name);
    *row_of = arena_alloc(arena, grouped->groups.count, sizeof(struct breakdown_row *));
    for (size_t i = 0; i < grouped->groups.count; i++)
        (*row_of)[i] = by_name[name_for(&totals, grouped->groups.items[i].range, grouped->groups.items[i].caller)];
    return 0;
}

static int count_overlap_once(const struct diagnosis *grouped, struct breakdown_row *const *row_of, struct error *err)
{
    const struct selection *selection = &grouped->analysis.selection;
    if (!overview_has_overlap(&grouped->overview, selection))
        return 0;
    double *by_group = memory_alloc(selection->groups.count, sizeof *by_group);
    int status = overview_add_overlaps(&grouped->overview, selection, by_group, err);
    for (size_t i = 0; i < selection->groups.count; i++)
        row_of[i]->overlap_ns += by_group[i];
    free(by_group);
    return status;
}

struct bound_times {
    const struct ranking *ranking;
    enum bound *bound_of;                  /* by rank */
    double (*by_group)[BOUND_UNKNOWN + 1]; /* the time in kernels of each bound */
};

static void add_bound_time(void *context, const struct summary *launches, uint32_t group)
{
    const struct bound_times *times = context;
    uint32_t rank = ranking_find(times->ranking, launches->mean.shape, launches->mean.device);
    times->by_group[group][times->bound_of[rank]] += fmax(launches->total_ns, 0);
}

static int time_bounds(const struct diagnosis *kernels, const struct selection *grouped, struct arena *arena,
                       struct bound_times *out, struct error *err)
{
    size_t count = grouped->ranking.kernels.count;
    *out = (struct bound_times){&grouped->ranking, arena_alloc(arena, count, sizeof *out->bound_of),
                                arena_alloc(arena, grouped->groups.count, sizeof *out->by_group)};
    for (size_t rank = 0; rank < count; rank++)
        out->bound_of[rank] = BOUND_UNKNOWN;
    for (const struct kernel_diagnosis *kernel = kernels->kernels; kernel < kernels->kernels + kernels->kernel_count;
         kernel++)
        if (kernel->results->group->kernel != NOT_SELECTED)
            out->bound_of[kernel->results->group->rank] = kernel->verdict.bound;
    return selection_each(grouped, SUMMARIES_SUFFICE, add_bound_time, out, err);
}

/* GEMMs and elementwise kernels both use the L2 cache, so their mean can make it the busiest resource though it limits
 * neither. Several kernels therefore get the bound that holds for over half of their time. */
static void follow_kernels(struct breakdown_row *row, const struct kernel_results *pool, const double *by_bound)
{
    double total_ns = 0;
    for (enum bound bound = 0; bound <= BOUND_UNKNOWN; bound++)
        total_ns += by_bound[bound];
    enum bound most = 0;
    while (most < BOUND_UNKNOWN && !(by_bound[most] > total_ns / 2))
        most++;
    if (most == row->bound || by_bound[BOUND_UNKNOWN] > total_ns / 2)
        return;
    row->bound = most;
    row->is_split = false;
    row->each_ns = row->total_ns / (double)row->dispatches;
    if (most == BOUND_LATENCY || most == BOUND_LAUNCH)
        return;
    row->share_of_peak = NAN;
    for (const struct result *result = pool->results; result < pool->results + pool->model->outputs.count; result++) {
        const char *bound = result->output->definition->policy.bound;
        if (bound && bound_named(bound) == most)
            row->share_of_peak = fmax(row->share_of_peak, result->plain);
    }
    row->is_estimate &= !isnan(row->share_of_peak);
}

static int judge_rows(const struct diagnosis *kernels, struct diagnosis *grouped, struct breakdown_row *const *row_of,
                      size_t judged, struct error *err)
{
    struct bound_times times;
    int status = time_bounds(kernels, &grouped->analysis.selection, &grouped->arena, &times, err) < 0 ? -1 : 1;
    for (size_t done = 0; status > 0; status = done < judged ? diagnosis_next_kernels(grouped, err) : 0) {
        for (size_t i = 0; i < grouped->kernel_count; i++, done++) {
            const struct kernel_diagnosis *kernel = &grouped->kernels[i];
            struct breakdown_row *row = row_of[kernel->results->index];
            if (row->dispatches != kernel->results->group->dispatch_count)
                continue; /* it ran on several models of GPU */
            row->bound = kernel->verdict.bound;
            row->share_of_peak = kernel->verdict.share;
            row->is_estimate = kernel->verdict.estimate != NULL;
            row->is_split = kernel->judged != kernel->results;
            if (row->is_split)
                row->each_ns = kernel->judged->group->total_ns / (double)kernel->judged->group->dispatch_count;
            if (kernel->results->group->kernel == NOT_SELECTED)
                follow_kernels(row, kernel->results, times.by_group[kernel->results->index]);
        }
    }
    return status;
}

int breakdown_make(const struct diagnosis *kernels, enum grouping by, size_t judged, struct breakdown *out,
                   struct error *err)
{
    const struct analysis *analysis = &kernels->analysis;
    struct analysis_request request = {
        .filter = analysis->request.filter, .overall_only = true, .metric_files = analysis->request.metric_files};
    struct diagnosis grouped = {0};
    struct breakdown_row **row_of = NULL;
    *out = (struct breakdown){.by = request.filter.by = by};
    if (by == BY_KERNEL)
        return 0;
    int status = diagnosis_run(analysis->recording, &request, &grouped, err);
    if (status == 0 && by == BY_SHAPE)
        row_of = list_shapes(kernels, &grouped.analysis.selection, out);
    else if (status == 0)
        status = list_names(&grouped.analysis.selection, out, &row_of, err);
    if (status == 0)
        status = count_overlap_once(&grouped, row_of, err);
    double whole_ns = 0;
    for (size_t i = 0; i < out->count; i++)
        whole_ns += fmax(out->rows[i].total_ns, 0) - out->rows[i].overlap_ns;
    for (struct breakdown_row *row = out->rows; row && row < out->rows + out->count; row++) {
        row->share = whole_ns > 0 ? 100 * (row->total_ns - row->overlap_ns) / whole_ns : NAN;
        row->each_ns = row->dispatches ? row->total_ns / (double)row->dispatches : NAN;
        row->bound = BOUND_UNKNOWN;
        row->share_of_peak = NAN;
        if (!(row->useful_flops > 0))
            row->useful_flops = row->least_bytes = row->useful_gflop_per_s = NAN;
    }
    if (status == 0)
        status = judge_rows(kernels, &grouped, row_of, judged, err);
    diagnosis_free(&grouped);
    return status;
}

void breakdown_free(struct breakdown *breakdown)
{
    arena_free(&breakdown->arena);
}
