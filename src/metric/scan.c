#include "metric/scan.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "code/matrix_census.h"
#include "metric/arithmetic.h"

_Static_assert((int)BLOCK_ROWS == (int)STREAM_BLOCK_ROWS, "a block of launches fills a column");

/* Up to 32 MB of values are kept for exact quartiles. Past that, only a small group keeps its own. */
enum { EXACT_VALUE_LIMIT = 1 << 22, SMALL_GROUP = 4096 };

/* In a group of several kernels, those of lower rank share their classes, which keeps memory level. */
enum { LAST_RANK_APART = 1000 };

/* What a step is computed from: the means of a group, each launch's own counts, or both. */
enum { OF_MEANS = 1, OF_LAUNCHES = 2 };

/* Followed by a bit for each input that the launches lack. */
struct cohort_key {
    uint32_t tally, origins;
    struct launch_class class;
};

/* A row counts for its group, and again for the main class of its group's launches. */
struct entry {
    uint32_t tally, cohort;
    uint16_t row;
};

/* A worker's block: one column for each step, and the selected rows. */
struct workspace {
    struct launch_block *block;
    double *columns;
    double **counter_columns;
    uint8_t *keys; /* by row */
    struct entry entries[2 * BLOCK_ROWS];
    size_t entry_count;
};

struct pass {
    struct scan *scan;
    ARRAY(uint32_t) live; /* the steps to compute */
    uint32_t *column_of;  /* by step */
    ARRAY(uint32_t) counters, counter_steps;
    ARRAY(uint32_t) code_steps; /* the pc__ inputs, which no launch has of its own */
    size_t key_bytes;
    struct stream stream;
    struct progress progress;
    struct sample_set *samples; /* by tally, then by ranked step */
    struct workspace workspaces[PARALLEL_WORKER_LIMIT];
    /* Blocks are read and computed side by side but added up in order, so that sums repeat exactly. */
    pthread_mutex_t lock;
    pthread_cond_t turn_changed;
    size_t turn;
};

static double known(int64_t value)
{
    return value < 0 ? NAN : (double)value;
}

double scan_field(const struct scan *scan, const struct dispatch *dispatch, enum dispatch_field field)
{
    const struct shape *shape = recording_shape(scan->recording, dispatch->shape);
    switch (field) {
    case DISPATCH_DURATION:
        return dispatch->duration_ns;
    case DISPATCH_THREADS:
        return known(shape->threads);
    case DISPATCH_BLOCKS:
        return known(shape->grid[0]) * known(shape->grid[1]) * known(shape->grid[2]);
    case DISPATCH_BLOCK_THREADS:
        return known(shape->block[0]) * known(shape->block[1]) * known(shape->block[2]);
    case DISPATCH_REGISTERS:
        return known(shape->registers);
    case DISPATCH_ACCUM_REGISTERS:
        return known(shape->accum_registers);
    case DISPATCH_SCALAR_REGISTERS:
        return known(shape->scalar_registers);
    case DISPATCH_SHARED_BYTES:
        return known(shape->shared_bytes);
    case DISPATCH_SCRATCH_BYTES:
        return known(shape->scratch_bytes);
    case DISPATCH_UNITS:
        return shape->sm_count > 0 ? (double)shape->sm_count : scan->units;
    case DISPATCH_IN_GRAPH:
        return dispatch->graph != 0;
    default:
        return isnan(scan->useful_flops) && scan->work[dispatch->caller].is_one_kernel
                   ? scan->work[dispatch->caller].flops
                   : scan->useful_flops;
    }
}

static bool is_input(const struct step *step, uint8_t use)
{
    return use & OF_MEANS &&
           (step->operation == OP_COUNTER || step->operation == OP_FIELD || step->operation == OP_EACH);
}

/* By step. A launch's own values are needed only for the inputs, whose means are taken, and for spreads. */
static const uint8_t *find_uses(struct scan *scan)
{
    const struct step *steps = scan->program->steps.items;
    uint8_t *use = arena_alloc(&scan->arena, scan->program->steps.count, 1);
    for (size_t i = 0; i < scan->wanted.count; i++)
        use[scan->wanted.items[i]] = OF_MEANS;
    for (size_t i = 0; i < scan->watched.count; i++)
        use[scan->watched.items[i]] |= OF_LAUNCHES;
    for (size_t i = scan->program->steps.count; i-- > 0;) {
        if (is_input(&steps[i], use[i]))
            use[i] |= OF_LAUNCHES;
        for (size_t j = 0; j < COUNT_OF(steps[i].operands) && steps[i].operands[j] != NO_STEP; j++)
            use[steps[i].operands[j]] |= steps[i].operation == OP_EACH ? use[i] & OF_LAUNCHES : use[i];
    }
    return use;
}

static void plan(struct pass *pass)
{
    struct scan *scan = pass->scan;
    const struct step *steps = scan->program->steps.items;
    size_t count = scan->program->steps.count;
    const uint8_t *use = find_uses(scan);
    scan->input_of = arena_alloc(&scan->arena, count, sizeof *scan->input_of);
    pass->column_of = arena_alloc(&scan->arena, count, sizeof *pass->column_of);
    for (uint32_t i = 0; i < count; i++) {
        scan->input_of[i] = is_input(&steps[i], use[i]) ? (uint32_t)scan->inputs.count : NO_STEP;
        if (scan->input_of[i] != NO_STEP)
            *ARRAY_PUSH(scan->inputs) = i;
        if (!(use[i] & OF_LAUNCHES))
            continue;
        pass->column_of[i] = (uint32_t)pass->live.count;
        *ARRAY_PUSH(pass->live) = i;
        if (steps[i].operation != OP_COUNTER)
            continue;
        uint32_t counter = names_find(&scan->recording->counters, scan->program->counters.items[steps[i].source]);
        if (counter == NAME_ABSENT) {
            *ARRAY_PUSH(pass->code_steps) = i;
        } else {
            *ARRAY_PUSH(pass->counters) = counter;
            *ARRAY_PUSH(pass->counter_steps) = i;
        }
    }
    pass->key_bytes = sizeof(struct cohort_key) + scan->inputs.count / 8 + 1;
}

static double *column(const struct pass *pass, const struct workspace *space, uint32_t step)
{
    return space->columns + (size_t)(step == NO_STEP ? 0 : pass->column_of[step]) * BLOCK_ROWS;
}

static void prepare(const struct pass *pass, struct workspace *space)
{
    space->columns = memory_alloc_dense(pass->live.count * BLOCK_ROWS, sizeof *space->columns);
    space->counter_columns = memory_alloc(pass->counters.count, sizeof *space->counter_columns);
    space->keys = memory_alloc(BLOCK_ROWS, pass->key_bytes);
    for (size_t i = 0; i < pass->counters.count; i++)
        space->counter_columns[i] = column(pass, space, pass->counter_steps.items[i]);
    for (size_t i = 0; i < pass->live.count; i++) {
        const struct step *step = &pass->scan->program->steps.items[pass->live.items[i]];
        for (size_t row = 0; step->operation == OP_NUMBER && row < BLOCK_ROWS; row++)
            space->columns[i * BLOCK_ROWS + row] = step->number;
    }
}

static void compute(const struct pass *pass, struct workspace *space)
{
    const struct scan *scan = pass->scan;
    for (size_t i = 0; i < pass->code_steps.count; i++) {
        double *out = column(pass, space, pass->code_steps.items[i]);
        for (const struct entry *entry = space->entries; entry < space->entries + space->entry_count; entry++)
            out[entry->row] = scan->tallies.items[entry->tally].code_values[i];
    }
    for (size_t i = 0; i < pass->live.count; i++) {
        const struct step *step = &scan->program->steps.items[pass->live.items[i]];
        double *out = space->columns + i * BLOCK_ROWS;
        if (step->operation == OP_FIELD)
            for (size_t row = 0; row < space->block->count; row++)
                out[row] = scan_field(scan, &space->block->rows[row].mean, (enum dispatch_field)step->source);
        else if (step->operation != OP_NUMBER && step->operation != OP_COUNTER)
            arithmetic_apply_columns(step->operation, column(pass, space, step->operands[0]),
                                     column(pass, space, step->operands[1]), column(pass, space, step->operands[2]),
                                     out);
    }
}

static void note_lacking_inputs(const struct pass *pass, struct workspace *space)
{
    const struct scan *scan = pass->scan;
    const size_t rows = space->block->count, key_bytes = pass->key_bytes;
    memset(space->keys, 0, rows * key_bytes);
    for (size_t input = 0; input < scan->inputs.count; input++) {
        const double *values = column(pass, space, scan->inputs.items[input]);
        uint8_t *lacks = space->keys + sizeof(struct cohort_key) + input / 8, bit = (uint8_t)(1 << input % 8);
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; row++)
            if (isnan(values[row]))
                lacks[row * key_bytes] |= bit;
    }
}

/* Exact mode and joined passes need no classes: they copy counts to the launches that do the same work. */
static struct launch_class class_of(const struct scan *scan, uint32_t tally, const struct dispatch *launches)
{
    if (recording_origin(scan->recording, launches->origins, 0) != ORIGIN_FITTED)
        return (struct launch_class){0, NO_BAND};
    uint32_t rank = scan->tallies.items[tally].group->kernel == NOT_SELECTED
                        ? ranking_find(&scan->selection->ranking, launches->shape, launches->device)
                        : 0;
    return (struct launch_class){rank < LAST_RANK_APART ? rank : LAST_RANK_APART, summary_band(launches->duration_ns)};
}

static void enrol(struct pass *pass, struct workspace *space, struct entry *entry)
{
    struct scan *scan = pass->scan;
    const struct summary *launches = &space->block->rows[entry->row];
    uint8_t *key = space->keys + entry->row * pass->key_bytes;
    struct launch_class class = class_of(scan, entry->tally, &launches->mean);
    memcpy(key, &(struct cohort_key){entry->tally, launches->mean.origins, class}, sizeof(struct cohort_key));
    entry->cohort = names_add_bytes(&scan->cohort_keys, key, pass->key_bytes);
    if (entry->cohort == scan->cohorts.count) {
        struct cohort made = {.class = class,
                              .lacks =
                                  (const uint8_t *)scan->cohort_keys.items[entry->cohort] + sizeof(struct cohort_key),
                              .sums = arena_alloc(&scan->arena, scan->inputs.count, sizeof(double)),
                              .origins = launches->mean.origins};
        *ARRAY_PUSH(scan->cohorts) = made;
        *ARRAY_PUSH(scan->tallies.items[entry->tally].cohorts) = entry->cohort;
    }
    struct cohort *cohort = &scan->cohorts.items[entry->cohort];
    double weight = launches->total_ns > 0 ? launches->total_ns : (double)launches->count;
    cohort->count += (size_t)launches->count;
    cohort->weight += weight;
    for (unsigned bit = 0; bit < FLAG_BITS; bit++)
        cohort->flagged_weight[bit] += launches->mean.flags >> bit & 1 ? weight : 0;
}

static int by_cohort(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->cohort != b->cohort ? (a->cohort < b->cohort ? -1 : 1) : a->row - b->row;
}

static inline void include(struct spread *spread, double value)
{
    spread->sum += value;
    spread->min = spread->min < value ? spread->min : value;
    spread->max = spread->max > value ? spread->max : value;
    spread->count++;
}

/* Each row stands for that many launches. */
static void widen(struct spread *spread, const double *values, const uint16_t *rows, size_t count, size_t launches)
{
    const struct spread none = {0, spread->count ? spread->min : INFINITY, spread->count ? spread->max : -INFINITY, 0};
    struct spread found = none;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        include(&found, values[rows[i]]);
    /* Missing values are rare, and testing each one would be half of the work. */
    if (!isfinite(found.sum)) {
        found = none;
        for (size_t i = 0; i < count; i++)
            if (isfinite(values[rows[i]]))
                include(&found, values[rows[i]]);
    }
    *spread = (struct spread){spread->sum + found.sum * (double)launches, found.min, found.max,
                              spread->count + found.count * launches};
}

/* In four chains, since each addition must otherwise wait for the one before. */
static double sum_rows(const double *values, const uint16_t *rows, size_t count)
{
    double a = 0, b = 0, c = 0, d = 0;
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        a += values[rows[i]];
        b += values[rows[i + 1]];
        c += values[rows[i + 2]];
        d += values[rows[i + 3]];
    }
    for (; i < count; i++)
        a += values[rows[i]];
    return (a + b) + (c + d);
}

static void add_rows(struct pass *pass, const struct workspace *space, const struct entry *first, size_t count)
{
    struct scan *scan = pass->scan;
    struct cohort *cohort = &scan->cohorts.items[first->cohort];
    size_t launches = (size_t)space->block->rows[first->row].count;
    uint16_t rows[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++)
        rows[i] = first[i].row;
    for (size_t input = 0; input < scan->inputs.count; input++)
        cohort->sums[input] += sum_rows(column(pass, space, scan->inputs.items[input]), rows, count) * (double)launches;
    for (size_t i = 0; i < scan->watched.count; i++)
        widen(&scan->tallies.items[first->tally].spreads[i], column(pass, space, scan->watched.items[i]), rows, count,
              launches);
    for (size_t i = 0; pass->samples && i < scan->ranked.count; i++) {
        const double *all = column(pass, space, scan->ranked.items[i]);
        double values[BLOCK_ROWS];
        for (size_t row = 0; row < count; row++)
            values[row] = all[rows[row]];
        sample_set_add(&pass->samples[first->tally * scan->ranked.count + i], values, count);
    }
}

static void add_up(struct pass *pass, struct workspace *space)
{
    struct entry *entries = space->entries;
    bool rows_weigh_alike = space->block->table == TABLE_DISPATCHES;
    for (size_t i = 0; i < space->entry_count; i++)
        enrol(pass, space, &entries[i]);
    qsort(entries, space->entry_count, sizeof *entries, by_cohort);
    for (size_t start = 0, count = 0; start < space->entry_count; start += count) {
        for (count = 1; rows_weigh_alike && start + count < space->entry_count &&
                        entries[start + count].cohort == entries[start].cohort;)
            count++;
        add_rows(pass, space, &entries[start], count);
    }
}

static void choose_rows(const struct scan *scan, struct workspace *space)
{
    space->entry_count = 0;
    for (size_t row = 0; row < space->block->count; row++) {
        const struct summary *launches = &space->block->rows[row];
        uint32_t group = selection_group_of(scan->selection, &launches->mean);
        if (group == NOT_SELECTED || scan->tally_of[group] == NOT_SELECTED)
            continue;
        const struct tally *tally = &scan->tallies.items[scan->tally_of[group]];
        space->entries[space->entry_count++] = (struct entry){scan->tally_of[group], 0, (uint16_t)row};
        if (tally->main_class != NOT_SELECTED && group_main_class_holds(tally->group, launches))
            space->entries[space->entry_count++] = (struct entry){tally->main_class, 0, (uint16_t)row};
    }
}

static int load_block(struct pass *pass, struct workspace *space, size_t index, struct error *err)
{
    if (!space->block)
        space->block = memory_alloc(1, sizeof *space->block);
    if (stream_read(&pass->stream, index, space->block, err) < 0)
        return -1;
    progress_advance(&pass->progress, space->block->count);
    choose_rows(pass->scan, space);
    if (space->entry_count == 0)
        return 0;
    if (!space->columns)
        prepare(pass, space);
    if (stream_read_counters(&pass->stream, space->block, pass->counters.items, pass->counters.count,
                             space->counter_columns, err) < 0)
        return -1;
    compute(pass, space);
    note_lacking_inputs(pass, space);
    return 0;
}

static int scan_block(void *context, size_t block, size_t worker, struct error *err)
{
    struct pass *pass = context;
    int status = load_block(pass, &pass->workspaces[worker], block, err);
    pthread_mutex_lock(&pass->lock);
    while (pass->turn != block)
        pthread_cond_wait(&pass->turn_changed, &pass->lock);
    if (status == 0)
        add_up(pass, &pass->workspaces[worker]);
    pass->turn++;
    pthread_cond_broadcast(&pass->turn_changed);
    pthread_mutex_unlock(&pass->lock);
    return status;
}

static uint32_t add_tally(struct scan *scan, const struct group *group)
{
    struct spread *spreads = arena_alloc(&scan->arena, scan->watched.count, sizeof *spreads);
    *ARRAY_PUSH(scan->tallies) = (struct tally){.group = group, .main_class = NOT_SELECTED, .spreads = spreads};
    return (uint32_t)scan->tallies.count - 1;
}

static void add_tallies(struct scan *scan, const uint32_t *groups, size_t count)
{
    size_t all = scan->selection->groups.count;
    scan->tally_of = memset(arena_alloc(&scan->arena, all, sizeof(uint32_t)), 0xff, all * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        const struct group *group = &scan->selection->groups.items[groups[i]];
        if (group->model != scan->model)
            continue;
        scan->tally_of[groups[i]] = add_tally(scan, group);
        if (group->class_count) {
            struct group main = group_main_class(group);
            uint32_t main_class = add_tally(scan, arena_copy(&scan->arena, &main, 1, sizeof main));
            scan->tallies.items[scan->tally_of[groups[i]]].main_class = main_class;
        }
    }
}

/* PC samples name no launch, so every launch of a kernel gets the values of its whole run. */
static int find_code(struct pass *pass, struct tally *tally, struct error *err)
{
    struct scan *scan = pass->scan;
    const struct group *kernel =
        tally->group->kernel == NOT_SELECTED ? NULL : &scan->selection->ranking.kernels.items[tally->group->rank];
    struct code_profile *profile = kernel ? code_index_find(scan->code, recording_shape(scan->recording, kernel->shape),
                                                            kernel->build <= 1, kernel->build_count <= 1)
                                          : NULL;
    if (profile && code_profile_load(scan->code, profile, err) < 0)
        return -1;
    tally->code = profile;
    const struct code_profile *census =
        kernel && !profile && pass->code_steps.count
            ? matrix_census_find(scan->recording, recording_shape(scan->recording, kernel->shape),
                                 kernel->build_count <= 1, &scan->arena)
            : NULL;
    tally->code_values = arena_alloc(&scan->arena, pass->code_steps.count, sizeof *tally->code_values);
    for (size_t i = 0; i < pass->code_steps.count; i++) {
        const char *name = scan->program->counters.items[scan->program->steps.items[pass->code_steps.items[i]].source];
        struct code_input input;
        bool is_known =
            (profile || census) && code_input_parse(name, &input) && (profile || matrix_census_tells(&input));
        tally->code_values[i] = is_known ? code_input_sum(profile ? profile : census, &input, NULL) : NAN;
    }
    return 0;
}

static struct sample_set *make_samples(const struct scan *scan)
{
    size_t series = scan->ranked.count, launches = 0;
    struct sample_set *samples = memory_alloc(scan->tallies.count * series, sizeof *samples);
    for (size_t i = 0; i < scan->tallies.count; i++)
        launches += scan->tallies.items[i].group->dispatch_count;
    for (size_t i = 0; i < scan->tallies.count * series; i++) {
        size_t own = scan->tallies.items[i / series].group->dispatch_count;
        samples[i].is_binned = launches * series > EXACT_VALUE_LIMIT && own > SMALL_GROUP;
        samples[i].expected = own < EXACT_VALUE_LIMIT ? own : 0;
    }
    return samples;
}

static int find_quartiles(void *context, size_t index, size_t worker, struct error *err)
{
    const struct pass *pass = context;
    size_t series = pass->scan->ranked.count;
    (void)worker, (void)err;
    pass->scan->tallies.items[index / series].quartiles[index % series] = sample_set_finish(&pass->samples[index]);
    return 0;
}

static int by_class(const void *left, const void *right, void *cohorts)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = launch_class_compare(((struct cohort *)cohorts)[a].class, ((struct cohort *)cohorts)[b].class);
    return order ? order : (a > b) - (a < b);
}

static void finish_tally(struct scan *scan, struct tally *tally)
{
    size_t bytes = scan->inputs.count / 8 + 1;
    tally->any_has = arena_alloc(&scan->arena, bytes, 1);
    for (size_t c = 0; c < tally->cohorts.count; c++)
        for (size_t i = 0; i < bytes; i++)
            tally->any_has[i] |= (uint8_t)~scan->cohorts.items[tally->cohorts.items[c]].lacks[i];
    if (tally->cohorts.count)
        qsort_r(tally->cohorts.items, tally->cohorts.count, sizeof(uint32_t), by_class, scan->cohorts.items);
}

int scan_run(struct scan *scan, const uint32_t *groups, size_t count, struct error *err)
{
    struct pass pass = {.scan = scan, .lock = PTHREAD_MUTEX_INITIALIZER, .turn_changed = PTHREAD_COND_INITIALIZER};
    scan_free(scan);
    add_tallies(scan, groups, count);
    if (!scan->tallies.count)
        return 0;
    plan(&pass);
    pass.stream = selection_stream(scan->selection, scan->detail);
    scan->used_summaries = pass.stream.has_summaries;
    pass.samples = scan->used_summaries ? NULL : make_samples(scan);
    progress_begin(&pass.progress, "working out metrics", pass.stream.row_count);
    int status = 0;
    for (size_t i = 0; status == 0 && i < scan->tallies.count; i++)
        status = find_code(&pass, &scan->tallies.items[i], err);
    if (status == 0)
        status = parallel_for(pass.stream.block_count, scan_block, &pass, err);
    progress_end(&pass.progress);
    for (size_t i = 0; i < scan->tallies.count; i++)
        finish_tally(scan, &scan->tallies.items[i]);
    for (size_t i = 0; i < PARALLEL_WORKER_LIMIT; i++) {
        free(pass.workspaces[i].block);
        free(pass.workspaces[i].columns);
        free(pass.workspaces[i].counter_columns);
        free(pass.workspaces[i].keys);
    }
    for (size_t i = 0; pass.samples && i < scan->tallies.count; i++)
        scan->tallies.items[i].quartiles = arena_alloc(&scan->arena, scan->ranked.count, sizeof(struct quartiles));
    if (pass.samples)
        status |= parallel_for(scan->tallies.count * scan->ranked.count, find_quartiles, &pass, err);
    stream_close(&pass.stream);
    free(pass.samples);
    free(pass.live.items);
    free(pass.counters.items);
    free(pass.counter_steps.items);
    free(pass.code_steps.items);
    return status;
}

void scan_free(struct scan *scan)
{
    for (size_t i = 0; i < scan->tallies.count; i++)
        free(scan->tallies.items[i].cohorts.items);
    free(scan->tallies.items);
    free(scan->inputs.items);
    free(scan->cohorts.items);
    names_free(&scan->cohort_keys);
    arena_free(&scan->arena);
    size_t kept = offsetof(struct scan, used_summaries);
    memset((char *)scan + kept, 0, sizeof *scan - kept);
}
