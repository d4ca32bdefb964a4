#include "diagnose/verdict.h"

#include <math.h>
#include <string.h>

#include "query/kernel_kind.h"

/* How busy one resource was. */
struct load {
    const struct policy *policy;
    const struct result *of_peak;
    const struct result *evidence; /* the metric that was compared with the peak */
};

static struct load load_of(const struct speaker *speaker, const struct result *of_peak)
{
    const struct policy *policy = &of_peak->output->definition->policy;
    const char *key = speaker_say(speaker, policy->evidence);
    const struct result *evidence = key ? kernel_result(speaker->kernel, key) : NULL;
    return (struct load){policy, of_peak, evidence ? evidence : of_peak};
}

static bool is_impossible(const struct speaker *speaker, double share)
{
    return share > speaker_value(speaker, "verdict.impossible_share") ||
           (share == 0 && speaker_value(speaker, "cycles") == 0);
}

/* A share that cannot be right decides nothing, and the first such is noted. */
static struct load find_busiest(struct speaker *speaker)
{
    const struct kernel_results *kernel = speaker->kernel;
    struct load busiest = {0};
    double most = -INFINITY;
    for (const struct result *result = kernel->results; result < kernel->results + kernel->model->outputs.count;
         result++) {
        if (!result->output->definition->policy.bound || isnan(result->plain))
            continue;
        struct load load = load_of(speaker, result);
        double weighed = result->plain * (load.policy->weight ? speaker_evaluate(speaker, load.policy->weight) : 1);
        if (!is_impossible(speaker, result->plain)) {
            busiest = weighed > most ? load : busiest;
            most = fmax(most, weighed);
        } else if (!speaker->facts[FACT_IMPOSSIBLE_KEY].text) {
            speaker_know_text(speaker, FACT_IMPOSSIBLE_KEY, load.evidence->output->key);
            speaker_know_text(speaker, FACT_IMPOSSIBLE_WHY, load.evidence->suspect);
        }
    }
    return busiest;
}

/* The metric itself where it shows that very share, else the formula that corrects it. */
static void give_share(const struct speaker *speaker, const struct load *load, struct verdict *verdict)
{
    const struct result *evidence = load->evidence;
    double own = strcmp(evidence->output->unit, "%") == 0 ? evidence->plain : result_share_of_peak(evidence);
    verdict->share = load->of_peak->plain;
    bool is_corrected = !(fabs(own - verdict->share) <= 1e-9 * fabs(own));
    const char *correction = is_corrected ? speaker_say_phrase(speaker, "verdict.correction") : NULL;
    verdict->key = (is_corrected ? load->of_peak : evidence)->output->key;
    verdict->estimate = correction ? correction : evidence->estimate;
}

static void know_kernel(struct speaker *speaker, double time_share)
{
    const struct group *group = speaker->kernel->group;
    bool is_pool = group->kernel == NOT_SELECTED;
    speaker_know_number(speaker, FACT_IS_POOL, is_pool, "");
    speaker_know_number(speaker, FACT_IS_COLLECTIVE, !is_pool && kernel_is(KERNEL_COLLECTIVE, group->name), "");
    speaker_know_number(speaker, FACT_IS_LIBRARY, !is_pool && kernel_is(KERNEL_LIBRARY, group->name), "");
    speaker_know_number(speaker, FACT_IS_MOSTLY_SHORT, group->long_ns < group->total_ns / 2, "");
    speaker_know_number(speaker, FACT_TIME_SHARE, time_share, "%");
    speaker_know_number(speaker, FACT_RUN_HAS_COUNTERS, speaker->kernel->model->scan.recording->counters.count > 0, "");
    const struct result *dram = kernel_result(speaker->kernel, "dram.rate");
    speaker_know_number(speaker, FACT_WAS_MISSED, dram && dram->missing && !dram->output->plain.missing, "");
    const struct selection *selection = speaker->kernel->model->scan.selection;
    size_t selected = selection->groups.items[speaker->kernel->index].dispatch_count;
    speaker_know_number(speaker, FACT_IS_FILTERED,
                        !is_pool && selected < selection->ranking.kernels.items[group->rank].dispatch_count, "");
}

static const struct policy *first_that_applies(const struct speaker *speaker)
{
    static const struct policy none;
    const struct catalog *catalog = &speaker->kernel->model->catalog;
    for (size_t i = 0; i < catalog->definitions.count; i++) {
        const struct definition *definition = &catalog->definitions.items[i];
        if (definition->policy.when && !definition->value && !definition->removed &&
            speaker_holds(speaker, definition->policy.when))
            return &definition->policy;
    }
    return &none;
}

struct verdict verdict_make(const struct kernel_results *kernel, struct kernel_setting setting, struct advice *advice,
                            struct arena *arena)
{
    struct speaker speaker = {.kernel = kernel, .arena = arena};
    struct verdict verdict = {.share = NAN};
    know_kernel(&speaker, setting.time_share);
    struct load busiest = find_busiest(&speaker);
    if (busiest.policy) {
        give_share(&speaker, &busiest, &verdict);
        speaker_know_number(&speaker, FACT_OF_PEAK, verdict.share, "%");
    }
    speaker_know_number(&speaker, FACT_HAD_COMPANY,
                        setting.mostly_overlaps || (busiest.policy && busiest.evidence->had_company), "");
    speaker_know_number(&speaker, FACT_IS_BLURRED, busiest.policy && busiest.evidence->is_blurred, "");
    const struct policy *chosen = first_that_applies(&speaker);
    const char *bound = chosen->bound || !busiest.policy ? chosen->bound : busiest.policy->bound;
    verdict.bound = bound ? bound_named(bound) : BOUND_UNKNOWN;
    verdict.gap = gap_describe(&speaker, verdict.bound, verdict.estimate);
    *advice = advice_find(&speaker);
    const struct code_place *stall = advice_know_leading_stall(&speaker);
    if (busiest.policy) {
        speaker_know_text(&speaker, FACT_LOAD, speaker_say(&speaker, busiest.policy->says));
        speaker_know_text(&speaker, FACT_RELIEF, speaker_say(&speaker, busiest.policy->change));
    }
    verdict.evidence = speaker_join(&speaker, speaker_say(&speaker, chosen->says), NULL);
    verdict.next_step = advice_describe(&speaker, advice, speaker_say(&speaker, chosen->change));
    verdict.hint = verdict.bound < BOUND_LAUNCH ? speaker_say_phrase(&speaker, "verdict.hint") : NULL;
    verdict.place = stall && strstr(verdict.next_step, speaker.facts[FACT_STALL].text) && !advice->count ? stall : NULL;
    return verdict;
}
