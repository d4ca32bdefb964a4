#include "diagnose/comparison.h"

#include <math.h>
#include <string.h>

#include "base/symbol.h"
#include "diagnose/launch_notes.h"

const char *const pair_status_names[] = {"slower", "faster", "unchanged", "untimed", "appeared", "vanished"};

/* Noise is three standard errors of the difference. Clocks and temperature also drift between runs in ways that the
 * launches of one run cannot show, hence the floors; one launch shows nothing at all of its spread. */
static const double STANDARD_ERRORS = 3, FLOOR_SHARE = 0.02, FLOOR_NS = 250, LONE_SHARE = 0.05, LONE_NS = 1000;

/* A kernel that takes under 1 % of the time in a handful of launches is mostly start-up, and nothing can be said of it.
 */
static const double MINOR_SHARE = 1, FEW_LAUNCHES = 5;

enum { UNMATCHED = -1 };

/* Kernels are paired in rounds, and each round asks for a looser match than the one before. Of the builds that share a
 * name, the busiest of each run go together even if their code differs: that is what an edit or a new winner of
 * autotuning looks like. */
enum match_round { BY_NAME, BY_BUILD, BY_SHORT_NAME, BY_BARE_NAME, MATCH_ROUNDS };

/* The nth launch of one run is compared with the nth of the other, up to this many in each run: 16 MB. */
enum { PAIRED_LAUNCH_LIMIT = 1 << 21 };

/* The launches of one kernel with one shape. */
struct stratum {
    uint32_t group;
    double count, mean, squares;
};

/* The unmatched kernels of each side that bear one name. */
struct bearers {
    ptrdiff_t first[2];
    size_t count[2];
};

struct side {
    const struct diagnosis *diagnosis;
    ptrdiff_t *partner;
    double *variance;   /* of one launch's duration; NaN for a lone launch */
    double **durations; /* of each kernel's first launches, in order */
    size_t *duration_counts, duration_limit;
    ARRAY(struct stratum) strata;
    struct names stratum_keys;
};

double comparison_percent(double before, double after)
{
    return before == after ? 0 : before != 0 ? 100 * (after - before) / fabs(before) : NAN;
}

/* One name often covers several problem sizes, whose differences are no noise. Launches are therefore compared with
 * others of the same shape. */
static void note_launch(void *context, const struct summary *launch, uint32_t group)
{
    struct side *side = context;
    const struct dispatch *dispatch = &launch->mean;
    /* The array was sized from the file's summaries, and a damaged file may have more launches than those say. */
    size_t expected = side->diagnosis->analysis.selection.groups.items[group].dispatch_count;
    if (side->duration_counts[group] < side->duration_limit && side->duration_counts[group] < expected)
        side->durations[group][side->duration_counts[group]++] = dispatch->duration_ns;
    if (isnan(dispatch->duration_ns) || dispatch->flags & DISPATCH_SUMMARIZED)
        return;
    const uint32_t key[] = {group, dispatch->shape};
    uint32_t index = names_add_bytes(&side->stratum_keys, key, sizeof key);
    struct stratum *stratum = index < side->strata.count ? &side->strata.items[index] : ARRAY_PUSH(side->strata);
    double step = dispatch->duration_ns - stratum->mean;
    stratum->group = group;
    stratum->mean += step / ++stratum->count;
    stratum->squares += step * (dispatch->duration_ns - stratum->mean);
}

static size_t group_count(const struct side *side)
{
    return side->diagnosis->analysis.selection.groups.count;
}

static const struct group *group_at(const struct side *side, size_t index)
{
    return &side->diagnosis->analysis.selection.groups.items[index];
}

static int fill_side(struct side *side, struct arena *arena, struct error *err)
{
    size_t count = group_count(side);
    double *freedom = arena_alloc(arena, count, sizeof *freedom);
    side->partner = arena_alloc(arena, count, sizeof *side->partner);
    side->variance = arena_alloc(arena, count, sizeof *side->variance);
    side->durations = arena_alloc(arena, count, sizeof *side->durations);
    side->duration_counts = arena_alloc(arena, count, sizeof *side->duration_counts);
    side->duration_limit = PAIRED_LAUNCH_LIMIT / (count + 1) + (size_t)FEW_LAUNCHES;
    for (size_t i = 0; i < count; i++) {
        size_t launches = group_at(side, i)->dispatch_count;
        side->partner[i] = UNMATCHED;
        side->durations[i] =
            arena_alloc(arena, launches < side->duration_limit ? launches : side->duration_limit, sizeof(double));
    }
    int status = selection_each(&side->diagnosis->analysis.selection, EVERY_LAUNCH, note_launch, side, err);
    for (size_t i = 0; i < side->strata.count; i++) {
        side->variance[side->strata.items[i].group] += side->strata.items[i].squares;
        freedom[side->strata.items[i].group] += side->strata.items[i].count - 1;
    }
    for (size_t i = 0; i < count; i++)
        side->variance[i] = freedom[i] > 0 ? side->variance[i] / freedom[i] : NAN;
    free(side->strata.items);
    names_free(&side->stratum_keys);
    return status;
}

static void join(struct side *sides, ptrdiff_t before, ptrdiff_t after)
{
    sides[0].partner[before] = after;
    sides[1].partner[after] = before;
}

static int match_as_told(struct side *sides, const char *word, struct error *err)
{
    ptrdiff_t found[2] = {UNMATCHED, UNMATCHED};
    const char *at = word;
    for (size_t s = 0; s < 2; s++) {
        char *end = NULL;
        unsigned long long rank = strtoull(at, &end, 10);
        if (end == at || *end != (s ? '\0' : ':'))
            return error_usage(err, "--match takes two ranks such as 2:0, not '%s'", word);
        for (size_t i = 0; i < group_count(&sides[s]); i++)
            if (group_at(&sides[s], i)->rank == rank && sides[s].partner[i] == UNMATCHED)
                found[s] = (ptrdiff_t)i;
        if (found[s] == UNMATCHED)
            return error_usage(err, "--match %s: the %s has no unmatched kernel of rank %llu", word,
                               s ? "new run" : "baseline", rank);
        at = end + 1;
    }
    join(sides, found[0], found[1]);
    return 0;
}

static const char *name_in_round(const struct side *side, const struct group *group, enum match_round round,
                                 struct arena *arena)
{
    const struct shape *shape = recording_shape(side->diagnosis->analysis.recording, group->shape);
    if (round == BY_BUILD)
        return arena_printf(arena, "%s %lld", group->name,
                            (long long)(shape->build != UNKNOWN ? shape->build : shape->registers));
    return round == BY_NAME         ? group->name
           : round == BY_SHORT_NAME ? group->short_name
                                    : symbol_shorten(arena, group->name, 0);
}

/* Past the first round, a name must be unique on both sides. */
static void match_by_name(struct side *sides, enum match_round round, struct arena *arena)
{
    ARRAY(struct bearers) bearers = {0};
    struct names names = {0};
    for (size_t s = 0; s < 2; s++) {
        for (size_t i = 0; i < group_count(&sides[s]); i++) {
            const struct group *group = group_at(&sides[s], i);
            if (sides[s].partner[i] != UNMATCHED)
                continue;
            uint32_t index = names_add(&names, name_in_round(&sides[s], group, round, arena));
            struct bearers *entry = index < bearers.count ? &bearers.items[index] : ARRAY_PUSH(bearers);
            if (entry->count[s]++ == 0)
                entry->first[s] = (ptrdiff_t)i;
        }
    }
    for (size_t i = 0; i < bearers.count; i++) {
        const struct bearers *entry = &bearers.items[i];
        if (entry->count[0] && entry->count[1] && (round == BY_NAME || entry->count[0] + entry->count[1] == 2))
            join(sides, entry->first[0], entry->first[1]);
    }
    free(bearers.items);
    names_free(&names);
}

static struct time_change make_change(double before_ns, double after_ns, double noise_ns)
{
    return (struct time_change){before_ns, after_ns, comparison_percent(before_ns, after_ns), noise_ns,
                                before_ns > 0 && after_ns > 0 && fabs(after_ns - before_ns) > noise_ns};
}

/* A persistent kernel has one shape for all problem sizes. Where both runs launch it equally often, they most likely
 * go through the same sizes in the same order, and those cancel between the nth launch of one and of the other. */
static double paired_variance(const struct side *sides, const ptrdiff_t *indices)
{
    const double *before = sides[0].durations[indices[0]], *after = sides[1].durations[indices[1]];
    size_t count = sides[0].duration_counts[indices[0]];
    if (count > sides[1].duration_counts[indices[1]])
        count = sides[1].duration_counts[indices[1]];
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double step = after[i] - before[i] - mean;
        mean += step / (double)(i + 1);
        squares += step * (after[i] - before[i] - mean);
    }
    return squares / (double)(count - 1);
}

/* How far chance may move the mean launch; NaN when the launches show nothing of their spread. */
static double chance_ns(const struct side *sides, const ptrdiff_t *indices, const size_t *counts)
{
    double squared_error = 0, fewest = INFINITY;
    for (size_t s = 0; s < 2; s++) {
        if (indices[s] != UNMATCHED) {
            squared_error += sides[s].variance[indices[s]] / (double)counts[s];
            fewest = fmin(fewest, (double)counts[s]);
        }
    }
    if (counts[0] == counts[1] && fewest >= FEW_LAUNCHES && !isnan(squared_error))
        squared_error = fmin(squared_error, paired_variance(sides, indices) / (double)counts[0]);
    double few_factor = 1 + 2 / fmax(fewest - 1, 1); /* roughly Student's t over the normal quantile */
    return STANDARD_ERRORS * few_factor * sqrt(squared_error);
}

static struct kernel_pair make_pair(const struct side *sides, ptrdiff_t before, ptrdiff_t after)
{
    const ptrdiff_t indices[] = {before, after};
    const struct group *groups[2] = {NULL};
    double means[2] = {NAN, NAN}, totals[2] = {0}, weight = NAN;
    size_t counts[2] = {0};
    for (size_t s = 0; s < 2; s++) {
        if (indices[s] == UNMATCHED)
            continue;
        groups[s] = group_at(&sides[s], (size_t)indices[s]);
        totals[s] = groups[s]->total_ns;
        means[s] = totals[s] / (double)groups[s]->timed_count;
        counts[s] = groups[s]->dispatch_count;
        weight = fmax(weight, diagnosis_time_share(sides[s].diagnosis, (uint32_t)indices[s]));
    }
    double chance = chance_ns(sides, indices, counts);
    double noise_ns =
        isnan(chance) ? fmax(LONE_SHARE * means[0], LONE_NS) : fmax(chance, fmax(FLOOR_SHARE * means[0], FLOOR_NS));
    const char *const *chosen = sides[1].diagnosis->analysis.request.filter.kernels;
    if (fmin((double)counts[0], (double)counts[1]) < FEW_LAUNCHES && weight < MINOR_SHARE && !(chosen && *chosen))
        noise_ns = NAN;
    struct kernel_pair pair = {
        .groups = {groups[0], groups[1]},
        .group = groups[1] ? groups[1] : groups[0],
        .launch = make_change(means[0], means[1], noise_ns),
        .total_change_ns = totals[1] - totals[0],
        .total_chance_ns = isnan(chance) ? LONE_SHARE * totals[0] : chance * fmax((double)counts[0], (double)counts[1]),
        .weight = weight,
    };
    return pair;
}

static struct time_change total_change(const struct comparison *comparison)
{
    double before_ns = 0, after_ns = 0, chance = 0;
    for (const struct kernel_pair *pair = comparison->pairs; pair < comparison->pairs + comparison->pair_count;
         pair++) {
        before_ns += pair->groups[0] ? pair->groups[0]->total_ns : 0;
        after_ns += pair->groups[1] ? pair->groups[1]->total_ns : 0;
        chance = hypot(chance, pair->total_chance_ns);
    }
    return make_change(before_ns, after_ns, fmax(chance, fmax(FLOOR_SHARE * before_ns, LONE_NS)));
}

static void count_overlap_once(struct comparison *comparison)
{
    const struct diagnosis *runs[] = {comparison->before, comparison->after};
    for (size_t s = 0; s < 2; s++) {
        comparison->has_overlap |= overview_has_overlap(&runs[s]->overview, &runs[s]->analysis.selection);
        comparison->once_ns[s] = runs[s]->analysis.selection.total_ns - runs[s]->overview.overlap_ns;
    }
}

static void find_effects(struct comparison *comparison)
{
    const struct run_diagnosis *before = comparison->before->run, *after = comparison->after->run;
    comparison->is_per_step = comparison->step.is_comparable && before->step_count != after->step_count;
    for (struct kernel_pair *pair = comparison->pairs; pair < comparison->pairs + comparison->pair_count; pair++)
        pair->effect_ns = !comparison->is_per_step
                              ? pair->total_change_ns
                              : (pair->groups[1] ? pair->groups[1]->total_ns / after->step_count : 0) -
                                    (pair->groups[0] ? pair->groups[0]->total_ns / before->step_count : 0);
}

static int by_importance(const void *left, const void *right)
{
    const struct kernel_pair *a = left, *b = right;
    if (a->launch.is_significant != b->launch.is_significant)
        return a->launch.is_significant ? -1 : 1;
    double a_ns = fmax(fabs(a->effect_ns), 0), b_ns = fmax(fabs(b->effect_ns), 0);
    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    return (a->group->rank > b->group->rank) - (a->group->rank < b->group->rank);
}

static uint32_t index_of(const struct diagnosis *diagnosis, const struct group *group)
{
    return (uint32_t)(group - diagnosis->analysis.selection.groups.items);
}

/* Gives the pairs the results that the runs hold at present. */
static void attach_results(struct comparison *comparison)
{
    const struct diagnosis *runs[] = {comparison->before, comparison->after};
    const struct kernel_diagnosis **held[2];
    arena_free(&comparison->causes_arena);
    for (size_t s = 0; s < 2; s++) {
        held[s] = arena_alloc(&comparison->causes_arena, runs[s]->analysis.selection.groups.count, sizeof(void *));
        for (size_t i = 0; i < runs[s]->kernel_count; i++)
            held[s][runs[s]->kernels[i].results->index] = &runs[s]->kernels[i];
    }
    for (struct kernel_pair *pair = comparison->pairs; pair < comparison->pairs + comparison->pair_count; pair++) {
        pair->before = pair->groups[0] ? held[0][index_of(runs[0], pair->groups[0])] : NULL;
        pair->after = pair->groups[1] ? held[1][index_of(runs[1], pair->groups[1])] : NULL;
        pair->causes = NULL;
        pair->cause_count = 0;
        if (pair->before && pair->after && pair->launch.is_significant)
            pair->cause_count = causes_find(pair->before, pair->after, pair->launch.after_ns / pair->launch.before_ns,
                                            &comparison->causes_arena, &pair->causes);
    }
}

int comparison_load(struct comparison *comparison, const struct kernel_pair *pair, struct error *err)
{
    struct diagnosis *runs[] = {comparison->before, comparison->after};
    if (!pair->before == !pair->groups[0] && !pair->after == !pair->groups[1])
        return 0;
    size_t left = comparison->pair_count - (size_t)(pair - comparison->pairs);
    uint32_t groups[KERNELS_AT_ONCE];
    for (size_t s = 0; s < 2; s++) {
        size_t count = 0;
        for (size_t i = 0; i < left && i < COUNT_OF(groups); i++)
            if (pair[i].groups[s])
                groups[count++] = index_of(runs[s], pair[i].groups[s]);
        if (diagnosis_evaluate(runs[s], groups, count, err) < 0)
            return -1;
    }
    attach_results(comparison);
    return 0;
}

static int pair_kernels(struct side *sides, const char *const *matches, struct comparison *out, struct arena *scratch,
                        struct error *err)
{
    if (fill_side(&sides[0], scratch, err) < 0 || fill_side(&sides[1], scratch, err) < 0)
        return -1;
    for (; *matches; matches++)
        if (match_as_told(sides, *matches, err) < 0)
            return -1;
    if (out->before->analysis.request.filter.combined && sides[0].partner[0] == UNMATCHED &&
        sides[1].partner[0] == UNMATCHED)
        join(sides, 0, 0);
    for (enum match_round round = 0; round < MATCH_ROUNDS; round++)
        match_by_name(sides, round, scratch);
    out->pairs = arena_alloc(&out->arena, group_count(&sides[0]) + group_count(&sides[1]), sizeof *out->pairs);
    for (size_t i = 0; i < group_count(&sides[0]); i++)
        out->pairs[out->pair_count++] = make_pair(sides, (ptrdiff_t)i, sides[0].partner[i]);
    for (size_t i = 0; i < group_count(&sides[1]); i++)
        if (sides[1].partner[i] == UNMATCHED)
            out->pairs[out->pair_count++] = make_pair(sides, UNMATCHED, (ptrdiff_t)i);
    return 0;
}

int comparison_make(struct diagnosis *before, struct diagnosis *after, const char *const *matches,
                    struct comparison *out, struct error *err)
{
    *out = (struct comparison){.before = before, .after = after};
    out->step = step_change_make(before->run, after->run);
    struct arena scratch = {0};
    int status =
        pair_kernels((struct side[]){{.diagnosis = before}, {.diagnosis = after}}, matches, out, &scratch, err);
    arena_free(&scratch);
    if (status < 0)
        return -1;
    find_effects(out);
    qsort(out->pairs, out->pair_count, sizeof *out->pairs, by_importance);
    out->total = total_change(out);
    count_overlap_once(out);
    attach_results(out);
    return 0;
}

void comparison_free(struct comparison *comparison)
{
    arena_free(&comparison->arena);
    arena_free(&comparison->causes_arena);
}

bool pair_own_times(const struct kernel_pair *pair, double own_ns[2])
{
    own_ns[0] = launch_own_ns(pair->groups[0], pair->before->overlap_ns);
    own_ns[1] = launch_own_ns(pair->groups[1], pair->after->overlap_ns);
    return launch_overlap_is_notable(pair->groups[0], pair->before->overlap_ns) ||
           launch_overlap_is_notable(pair->groups[1], pair->after->overlap_ns);
}

enum pair_status pair_status(const struct kernel_pair *pair)
{
    if (!pair->groups[0] || !pair->groups[1])
        return pair->groups[1] ? PAIR_APPEARED : PAIR_VANISHED;
    if (!pair->launch.is_significant)
        return pair->launch.before_ns > 0 && pair->launch.after_ns > 0 ? PAIR_UNCHANGED : PAIR_UNTIMED;
    return pair->launch.after_ns > pair->launch.before_ns ? PAIR_SLOWER : PAIR_FASTER;
}

const char **pair_shown_keys(const struct kernel_pair *pair, struct arena *arena)
{
    const struct kernel_diagnosis *sides[] = {pair->after, pair->before};
    struct names keys = {0};
    for (size_t s = 0; pair->before && pair->after && s < 2; s++) {
        const struct model *model = sides[s]->results->model;
        for (size_t i = 0; i < model->outputs.count; i++)
            if (model->outputs.items[i].listed)
                names_add(&keys, model->outputs.items[i].key);
    }
    const char **copy = names_copy(&keys, arena);
    names_free(&keys);
    return copy;
}
