#include "metric/overall.h"

#include <math.h>

#include "metric/coverage.h"

static const struct cohort *cohort_at(const struct scan *scan, uint32_t tally, size_t index)
{
    const struct tally *sums = &scan->tallies.items[tally];
    return index < sums->cohorts.count ? &scan->cohorts.items[sums->cohorts.items[index]] : NULL;
}

static void take_means(const struct scan *scan, uint32_t tally, struct step_list steps, double *values,
                       struct overall *overall)
{
    struct coverage coverage = coverage_find(scan, tally, steps);
    double launches = 0, weight = 0;
    const struct cohort *cohort = NULL;
    for (size_t c = 0; (cohort = cohort_at(scan, tally, c)); c++) {
        double stands_for = coverage.weights[c];
        if (stands_for == 0)
            continue;
        overall->dispatches += cohort->count;
        launches += stands_for * (double)cohort->count;
        weight += stands_for * cohort->weight;
        for (size_t bit = 0; bit < FLAG_BITS; bit++)
            overall->flagged[bit] += stands_for * cohort->flagged_weight[bit];
    }
    for (size_t i = 0; i < steps.count; i++) {
        uint32_t input = scan->input_of[steps.items[i]];
        if (input == NO_STEP)
            continue;
        double sum = 0;
        for (size_t c = 0; (cohort = cohort_at(scan, tally, c)); c++)
            if (coverage.weights[c] != 0)
                sum += coverage.weights[c] * cohort->sums[input];
        values[steps.items[i]] = overall->dispatches ? sum / launches : NAN;
    }
    for (size_t bit = 0; weight > 0 && bit < FLAG_BITS; bit++)
        overall->flagged[bit] /= weight;
    overall->left_out = coverage.left_out;
    coverage_free(&coverage);
}

static bool are_in_same_launches(const struct scan *scan, uint32_t tally, uint32_t step, uint32_t other)
{
    const struct cohort *cohort = NULL;
    for (size_t c = 0; (cohort = cohort_at(scan, tally, c)); c++)
        if (bit_is_set(cohort->lacks, scan->input_of[step]) != bit_is_set(cohort->lacks, scan->input_of[other]))
            return false;
    return true;
}

/* Counters that were sampled in different turns never occur in the same launch, so those of each turn get the means of
 * their own launches. */
static void take_means_apart(const struct scan *scan, uint32_t tally, struct step_list steps, double *values,
                             struct overall *overall)
{
    bool *is_taken = memory_alloc(steps.count, sizeof *is_taken);
    struct step_list turn = {memory_alloc(steps.count, sizeof *turn.items), 0};
    overall->left_out = 0;
    for (size_t first = 0; first < steps.count; first++) {
        if (is_taken[first] || scan->input_of[steps.items[first]] == NO_STEP)
            continue;
        turn.count = 0;
        for (size_t i = first; i < steps.count; i++) {
            if (!is_taken[i] && scan->input_of[steps.items[i]] != NO_STEP &&
                are_in_same_launches(scan, tally, steps.items[first], steps.items[i])) {
                is_taken[i] = true;
                turn.items[turn.count++] = steps.items[i];
            }
        }
        struct overall own = {0};
        take_means(scan, tally, turn, values, &own);
        bool has_value = false;
        for (size_t i = 0; i < turn.count; i++)
            has_value |= !isnan(values[turn.items[i]]);
        for (size_t bit = 0; has_value && bit < FLAG_BITS; bit++)
            overall->flagged[bit] = fmax(overall->flagged[bit], own.flagged[bit]);
        overall->left_out = fmax(overall->left_out, own.left_out);
        if (!overall->scarcest || own.dispatches < overall->dispatches) {
            overall->scarcest = &steps.items[first];
            overall->dispatches = own.dispatches;
        }
    }
    free(is_taken);
    free(turn.items);
}

/* Follows NaN down from a step to where it arose. */
static const struct step *source_of_nan(const struct step *steps, uint32_t at, const double *values)
{
    for (;;) {
        const uint32_t *operands = steps[at].operands;
        uint32_t next = NO_STEP;
        for (size_t i = 0; i < 3 && operands[i] != NO_STEP && next == NO_STEP; i++) {
            bool is_unused = steps[at].operation == OP_IF && i == (values[operands[0]] != 0 ? 2U : 1U);
            if (!isfinite(values[operands[i]]) && !is_unused)
                next = operands[i];
        }
        if (next == NO_STEP || steps[at].operation == OP_EACH)
            return &steps[at];
        at = next;
    }
}

struct overall overall_evaluate(const struct scan *scan, uint32_t tally, struct step_list steps, double *values)
{
    struct overall overall = {.value = NAN};
    const struct step *all = scan->program->steps.items;
    if (steps.count == 0)
        return overall;
    take_means(scan, tally, steps, values, &overall);
    if (!overall.dispatches)
        take_means_apart(scan, tally, steps, values, &overall);
    for (size_t i = 0; i < steps.count; i++)
        if (scan->input_of[steps.items[i]] == NO_STEP)
            values[steps.items[i]] = step_value(&all[steps.items[i]], values);
    uint32_t last = steps.items[steps.count - 1];
    if (isfinite(values[last]))
        overall.value = values[last];
    else
        overall.culprit = source_of_nan(all, last, values);
    return overall;
}

struct origin_counts overall_origins(const struct scan *scan, uint32_t tally, struct step_list steps,
                                     const uint32_t *counters, size_t count)
{
    struct origin_counts fewest = {0};
    if (!count)
        return fewest;
    struct coverage coverage = coverage_find(scan, tally, steps);
    for (size_t i = 0; i < count; i++) {
        struct origin_counts own = {0};
        const struct cohort *cohort = NULL;
        for (size_t c = 0; (cohort = cohort_at(scan, tally, c)); c++) {
            if (coverage.weights[c] == 0)
                continue;
            enum count_origin origin = recording_origin(scan->recording, cohort->origins, counters[i]);
            own.measured += origin == ORIGIN_MEASURED ? cohort->count : 0;
            own.fitted += origin == ORIGIN_FITTED ? cohort->count : 0;
            own.copied += origin == ORIGIN_COPIED ? cohort->count : 0;
            own.unrecorded += origin == ORIGIN_UNRECORDED ? cohort->count : 0;
        }
        if (i == 0 || own.measured < fewest.measured)
            fewest = own;
    }
    coverage_free(&coverage);
    return fewest;
}

const char *overall_reason(const struct scan *scan, const struct overall *overall, struct arena *arena)
{
    const struct step *step = overall->culprit;
    if (step && step->operation == OP_COUNTER)
        return arena_printf(arena, "%s was not collected for this kernel", scan->program->counters.items[step->source]);
    if (step && step->operation == OP_FIELD)
        return arena_printf(arena, "@%s is not known for this kernel", dispatch_field_names[step->source]);
    if (!step || !step->origin)
        return "the formula has no finite value";
    const struct formula *part = step->origin;
    bool divides = step->operation == OP_DIVIDE;
    if (divides && part->operation == OP_DIVIDE)
        part = part->operands[1];
    int length = (int)(part->end - part->start);
    if (divides && part->operation >= OP_LESS && part->operation <= OP_NOT_EQUAL)
        return arena_printf(arena, "it applies only where %.*s", length, part->start);
    return arena_printf(arena, "%.*s %s", length, part->start,
                        divides                      ? "is zero"
                        : step->operation == OP_EACH ? "has no value in any launch"
                                                     : "has no finite value");
}
