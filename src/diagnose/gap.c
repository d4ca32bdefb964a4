#include "diagnose/gap.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "diagnose/work.h"

/* These must multiply out, so all are taken over the launches that have them all. */
enum { FLOPS, BUSY, CLOCK, TIME };
static const char *const gap_keys[] = {
    "flops",     "gap.busy",     "clock",         "time",       "flops.rate",
    "gap.clock", "flops.useful", "flops.padding", "gap.useful", "peak_flops_per_cycle"};

static void know_work(struct speaker *speaker, const struct work *work, double rate)
{
    const struct kernel_results *kernel = speaker->kernel;
    const struct constant *roof = work_constant(kernel->model->device, "roof", work->unit, work->type);
    const char *unit = work->is_integer ? "GOP/s" : "GFLOP/s";
    speaker_know_number(speaker, FACT_WORK_RATE, rate, unit);
    speaker_know_number(speaker, FACT_WORK_ROOF, roof ? roof->value : NAN, unit);
    speaker_know_text(speaker, FACT_WORK_KIND, arena_printf(speaker->arena, "%s %s", work->type, work->unit));
    speaker_know_number(speaker, FACT_WORK_IS_ESTIMATE, kernel_result(kernel, work->key)->estimate != NULL, "");
}

/* When the work of known types accounts for the busy cycles, it does not matter that other types were not counted. */
static const char *caveat(const struct kernel_results *kernel, const struct work *work, bool is_accounted_for)
{
    const struct result *total =
        kernel_result(kernel, strcmp(work->unit, "matrix") == 0 ? "flops.matrix" : "flops.vector");
    const char *own = kernel_result(kernel, work->key)->estimate;
    return own || is_accounted_for || !total ? own : total->estimate;
}

const char *gap_describe(struct speaker *speaker, enum bound bound, const char *said)
{
    const struct kernel_results *kernel = speaker->kernel;
    bool computes = bound == BOUND_MATRIX || bound == BOUND_VECTOR;
    bool was_asked = !isnan(kernel_value(kernel, "flops.useful"));
    if (!computes && !was_asked)
        return NULL;
    struct work most = work_dominant(kernel), work = computes ? work_dominant_of(kernel, bound_names[bound]) : most;
    if (work.unit && strcmp(work.unit, "vector") == 0 && speaker_value(speaker, "verdict.trusts_vector_flops") == 0)
        return NULL;
    if (!work.unit || work.type_assumed)
        return speaker_say_phrase(speaker, "verdict.gap_of_unknown_types");
    enum { WORK = COUNT_OF(gap_keys) };
    const char *keys[WORK + 1] = {[WORK] = work.key};
    double *values = arena_alloc(speaker->arena, COUNT_OF(keys), sizeof *values);
    kernel_values_together(kernel, memcpy(keys, gap_keys, sizeof gap_keys), COUNT_OF(keys), values);
    double busy = speaker_value(speaker, "this.of_peak");
    bool is_incidental = values[BUSY] < busy * speaker_value(speaker, "verdict.least_flop_part");
    if (computes && (work.is_integer || !is_incidental))
        know_work(speaker, &work, values[WORK] / values[TIME]);
    bool is_the_limit = computes && !work.is_integer && !is_incidental && strcmp(most.unit, work.unit) == 0;
    if (!(values[FLOPS] > 0) || (!is_the_limit && !was_asked))
        return NULL;

    speaker->fixed_keys = gap_keys;
    speaker->fixed_values = values;
    speaker->fixed_count = COUNT_OF(gap_keys);
    const struct result *clock = kernel_result(kernel, "clock");
    const char *estimate = caveat(kernel, &work, computes && fabs(values[BUSY] - busy) < 1);
    speaker_know_text(speaker, FACT_GAP_ESTIMATE, estimate && !(said && strcmp(estimate, said) == 0) ? estimate : NULL);
    speaker_know_number(speaker, FACT_HAS_GAP, !isnan(values[CLOCK]) && !clock->suspect, "");
    speaker_know_number(speaker, FACT_GAP_IS_BUSY,
                        computes && strcmp(number_grouped(values[BUSY], 1).text, number_grouped(busy, 1).text) == 0,
                        "");
    speaker_know_number(
        speaker, FACT_GAP_IS_PARTIAL,
        strcmp(number_duration(values[TIME]).text, number_duration(kernel_value(kernel, "time")).text) != 0, "");
    return speaker_say_phrase(speaker, "verdict.gap");
}

size_t gap_steps(const struct kernel_results *kernel, struct gap_step steps[GAP_STEP_LIMIT])
{
    static const char *const keys[GAP_STEP_LIMIT] = {"gap.clock", "gap.busy", "gap.useful"};
    const struct result *rate = kernel_result(kernel, "flops.rate");
    double factors[GAP_STEP_LIMIT], impossible = kernel_value(kernel, "verdict.impossible_share");
    size_t count = 0;
    kernel_values_together(kernel, keys, GAP_STEP_LIMIT, factors);
    for (double share = 100; rate && kernel_value(kernel, "gap.share") > 0 && count < GAP_STEP_LIMIT; count++) {
        const struct result *factor = kernel_result(kernel, keys[count]);
        if (!factor || isnan(factors[count]) || (factor->suspect && (count == 0 || factors[count] > impossible)))
            break;
        share *= factors[count] / 100;
        steps[count] = (struct gap_step){factor, factors[count], share, share / 100 * rate->peak};
    }
    return count;
}
