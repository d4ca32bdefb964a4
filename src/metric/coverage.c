#include "metric/coverage.h"

/* A launch that takes over twice as long as another does other work. */
enum { MOST_BANDS_APART = BANDS_PER_DOUBLING };

/* The cohorts of a tally that share a class, which lie together. */
struct run {
    struct launch_class class;
    size_t first, end;
    struct covered_class own, joined;
};

/* An input that every launch lacks is just NaN, and no launch is left out for it. */
static bool has_inputs(const struct scan *scan, const struct tally *tally, const struct cohort *cohort,
                       struct step_list steps)
{
    if (tally->cohorts.count == 1)
        return true;
    for (const uint32_t *step = steps.items; step < steps.items + steps.count; step++) {
        uint32_t input = scan->input_of[*step];
        if (input != NO_STEP && bit_is_set(cohort->lacks, input) && bit_is_set(tally->any_has, input))
            return false;
    }
    return true;
}

static int64_t bands_apart(const struct run *a, const struct run *b)
{
    return a->class.kernel == b->class.kernel ? llabs((int64_t)a->class.band - b->class.band) : INT64_MAX;
}

static struct run *nearest_covered(struct run *runs, size_t count, size_t at)
{
    struct run *nearest = NULL;
    int64_t least = MOST_BANDS_APART + 1;
    for (size_t i = at > MOST_BANDS_APART ? at - MOST_BANDS_APART : 0; i < count && i <= at + MOST_BANDS_APART; i++) {
        if (runs[i].own.covered && bands_apart(&runs[i], &runs[at]) < least) {
            nearest = &runs[i];
            least = bands_apart(nearest, &runs[at]);
        }
    }
    return nearest;
}

/* Gives the number of runs. The weights are 1 for the cohorts that have the inputs. */
static size_t list_runs(const struct scan *scan, const struct tally *tally, const double *weights, struct run *runs)
{
    size_t count = 0;
    for (size_t i = 0; i < tally->cohorts.count; i++) {
        const struct cohort *cohort = &scan->cohorts.items[tally->cohorts.items[i]];
        if (cohort->class.band == NO_BAND)
            continue;
        if (!count || launch_class_compare(runs[count - 1].class, cohort->class) != 0)
            runs[count++] = (struct run){cohort->class, .first = i};
        struct run *run = &runs[count - 1];
        run->end = i + 1;
        run->own.launches += cohort->count;
        run->own.covered += weights[i] > 0 ? cohort->count : 0;
        run->own.total_ns += cohort->weight;
    }
    return count;
}

struct coverage coverage_find(const struct scan *scan, uint32_t tally, struct step_list steps)
{
    const struct tally *sums = &scan->tallies.items[tally];
    struct coverage coverage = {memory_resize(NULL, sums->cohorts.count, sizeof(double)), .left_out = 0};
    bool is_sampled = false;
    for (size_t i = 0; i < sums->cohorts.count; i++) {
        const struct cohort *cohort = &scan->cohorts.items[sums->cohorts.items[i]];
        coverage.weights[i] = has_inputs(scan, sums, cohort, steps);
        is_sampled |= cohort->class.band != NO_BAND;
    }
    if (!is_sampled)
        return coverage;
    struct run *runs = memory_resize(NULL, sums->cohorts.count, sizeof *runs);
    size_t count = list_runs(scan, sums, coverage.weights, runs);
    double total_ns = 0, left_out_ns = 0;
    for (size_t i = 0; i < count; i++) {
        struct run *nearest = nearest_covered(runs, count, i);
        total_ns += runs[i].own.total_ns;
        if (!nearest) {
            left_out_ns += runs[i].own.total_ns;
            continue;
        }
        nearest->joined.launches += runs[i].own.launches;
        nearest->joined.covered += runs[i].own.covered;
        nearest->joined.total_ns += runs[i].own.total_ns;
    }
    for (const struct run *run = runs; run < runs + count; run++) {
        if (!run->joined.covered)
            continue;
        *ARRAY_PUSH(coverage.classes) = run->joined;
        for (size_t i = run->first; i < run->end; i++)
            coverage.weights[i] *= (double)run->joined.launches / (double)run->joined.covered;
    }
    coverage.left_out = total_ns > 0 ? left_out_ns / total_ns : 0;
    free(runs);
    return coverage;
}

void coverage_free(struct coverage *coverage)
{
    free(coverage->weights);
    free(coverage->classes.items);
}
