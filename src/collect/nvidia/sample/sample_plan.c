#include "collect/nvidia/sample/sample_plan.h"

#include "attribute/samples.h"
#include "metric/needs.h"

/* Asking the chip takes milliseconds, so its answers are kept. */
struct answers {
    const struct pass_counter *chip;
    struct names has, lacks;
};

struct planner {
    struct catalog catalog;
    struct device device;
    struct answers *answers;
    struct sample_plan *plan;
};

static bool chip_has(const void *context, const char *counter)
{
    struct answers *answers = ((const struct planner *)context)->answers;
    if (names_find(&answers->has, counter) == NAME_ABSENT && names_find(&answers->lacks, counter) == NAME_ABSENT)
        names_add(answers->chip->count(answers->chip->context, &counter, 1) == 1 ? &answers->has : &answers->lacks,
                  counter);
    return names_find(&answers->has, counter) != NAME_ABSENT;
}

static bool is_count(const void *context, const char *counter)
{
    (void)context;
    return !text_starts_with(counter, "nvml__") && (text_ends_with(counter, ".sum") || text_ends_with(counter, ".avg"));
}

/* Adds all of the counters to the set, or none. */
static bool try_adding(const struct planner *planner, struct names *set, const char *const *counters, size_t count)
{
    const struct pass_counter *chip = planner->answers->chip;
    struct names both = {0};
    for (size_t i = 0; i < set->count + count; i++)
        names_add(&both, i < set->count ? set->items[i] : counters[i - set->count]);
    bool fits = both.count <= SAMPLE_WIDTH_LIMIT && chip->count(chip->context, both.items, both.count) == 1;
    for (size_t i = 0; fits && i < count; i++)
        names_add(set, counters[i]);
    names_free(&both);
    return fits;
}

/* Adds the term's counters to `needed`. When the chip has no form of it, those that it lacks go to `lacking`. */
static int find_needs(const struct planner *planner, const struct definition *term, struct names *needed,
                      struct names *lacking, struct error *err)
{
    struct needs_query query = {&planner->catalog, &planner->device, chip_has, planner};
    struct text missing = {0};
    struct names preferred = {0};
    int status = needs_of_definition(&query, term, needed, &missing, err);
    query.can_collect = NULL;
    if (status == 0 && missing.length)
        status = needs_of_definition(&query, term, &preferred, NULL, err);
    for (size_t i = 0; i < preferred.count; i++)
        if (!chip_has(planner, preferred.items[i]))
            names_add(lacking, preferred.items[i]);
    names_free(&preferred);
    free(missing.bytes);
    return status;
}

static bool is_term(const struct definition *definition, const char *prefix)
{
    return !definition->removed && text_starts_with(definition->key, prefix);
}

static int plan_basic_set(const struct planner *planner, struct error *err)
{
    const struct definition *definitions = planner->catalog.definitions.items;
    const struct needs_query counts = {&planner->catalog, &planner->device, is_count, NULL};
    struct sample_plan *plan = planner->plan;
    struct names needed = {0}, varying = {0}, *set = ARRAY_PUSH(plan->sets);
    int status = 0;
    for (size_t i = 0; status == 0 && i < planner->catalog.definitions.count; i++)
        if (is_term(&definitions[i], "sampled_"))
            status = find_needs(planner, &definitions[i], &needed, &plan->left_out, err);
    for (size_t i = 0; status == 0 && i < planner->catalog.definitions.count; i++)
        if (!definitions[i].removed && definitions[i].is_users)
            status = needs_of_definition(&counts, &definitions[i], &needed, NULL, err);
    for (size_t i = 0; i < needed.count; i++)
        names_add(text_ends_with(needed.items[i], ".peak_sustained") ? &plan->constants : &varying, needed.items[i]);
    if (varying.count && !try_adding(planner, set, varying.items, varying.count))
        for (size_t i = 0; i < varying.count; i++)
            if (!try_adding(planner, set, &varying.items[i], 1))
                names_add(&plan->left_out, varying.items[i]);
    names_free(&needed);
    names_free(&varying);
    return status;
}

static bool are_basic(const struct sample_plan *plan, const struct names *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        if (names_find(&plan->sets.items[0], counters->items[i]) == NAME_ABSENT)
            return false;
    return true;
}

static bool place_further(const struct planner *planner, const struct names *needed)
{
    struct sample_plan *plan = planner->plan;
    for (size_t set = 1; set < plan->sets.count; set++)
        if (try_adding(planner, &plan->sets.items[set], needed->items, needed->count))
            return true;
    struct names set = {0};
    bool fits = plan->sets.count < SAMPLE_SET_LIMIT && try_adding(planner, &set, needed->items, needed->count);
    if (fits)
        *ARRAY_PUSH(plan->sets) = set;
    return fits;
}

static int plan_further_sets(const struct planner *planner, struct error *err)
{
    struct sample_plan *plan = planner->plan;
    int status = 0;
    for (size_t i = 0; status == 0 && i < planner->catalog.definitions.count; i++) {
        if (!is_term(&planner->catalog.definitions.items[i], "further_"))
            continue;
        struct names needed = {0};
        names_add(&needed, plan->sets.items[0].items[0]); /* the clock, which shares and rates are taken against */
        status = find_needs(planner, &planner->catalog.definitions.items[i], &needed, &plan->lacking, err);
        if (!are_basic(plan, &needed) && !place_further(planner, &needed))
            names_add(&plan->lacking, needed.items[1]);
        names_free(&needed);
    }
    return status;
}

int sample_plan_make(const struct sample_wishes *wishes, const struct pass_counter *chip, struct sample_plan *plan,
                     struct error *err)
{
    struct answers answers = {.chip = chip};
    struct planner planner = {
        .device = {.name = "", .arch = wishes->arch, .uuid = "", .host = ""}, .answers = &answers, .plan = plan};
    int status = -1;
    if (catalog_load(&planner.catalog, "nvidia", wishes->arch, wishes->files, err) < 0 ||
        plan_basic_set(&planner, err) < 0)
        err->is_usage = true; /* a fault in the user's formulas is no reason to go on without counters */
    else if (!plan->sets.items[0].count)
        (void)error_set(err, "it can sample none of the counters");
    else
        status = wishes->has_further_sets ? plan_further_sets(&planner, err) : 0;
    catalog_free(&planner.catalog);
    names_free(&answers.has);
    names_free(&answers.lacks);
    return status;
}

void sample_plan_free(struct sample_plan *plan)
{
    for (size_t i = 0; i < plan->sets.count; i++)
        names_free(&plan->sets.items[i]);
    free(plan->sets.items);
    names_free(&plan->constants);
    names_free(&plan->left_out);
    names_free(&plan->lacking);
}
