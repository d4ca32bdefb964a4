#include "metric/outputs.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "metric/blocks.h"
#include "metric/other_names.h"
#include "metric/overall.h"

/* Below this share of a kernel's time, flagged dispatches move its numbers too little to mention. */
static const double ESTIMATE_SHARE = 0.1;
/* A limit is passed only by more than rounding and the skew between counters' start times. */
static const double LIMIT_SLACK = 1.001;
/* An estimate near its limit passes it as often as not, by its error of a few percent. */
static const double ESTIMATE_SLACK = 1.05;

struct choice {
    struct names shown, wanted;
};

static int bind_optional(struct model *model, struct output *output, const struct formula *formula, struct binding *out,
                         struct error *err)
{
    *out = (struct binding){.step = NO_STEP, .missing = ""};
    return formula ? program_bind_formula(&model->program, output->definition, formula, output->instance, out, err) : 0;
}

static int normalize(struct analysis *analysis, struct model *model, struct output *output, struct error *err)
{
    const char *name = analysis->request.normalization;
    output->plain = output->value;
    if (!name || strcmp(name, "per_kernel") == 0 || !output->definition->normalize)
        return 0;
    struct binding divisor = {.step = NO_STEP, .missing = "this GPU has no such normalization"};
    output->divisor = catalog_find(&model->catalog, name);
    if (output->divisor && program_bind(&model->program, output->divisor, NO_INSTANCE, &divisor, err) < 0)
        return -1;
    const struct formula *origin = output->divisor ? output->divisor->value : NULL;
    output->value = program_divide(&model->program, output->value, divisor, origin);
    output->peak = program_divide(&model->program, output->peak, divisor, origin);
    output->most = program_divide(&model->program, output->most, divisor, origin);
    output->unit =
        arena_printf(&analysis->arena, "%s%sper %s", output->unit, *output->unit ? " " : "", name + strlen("per_"));
    return 0;
}

/* Whether an each() is linear in the durations and counts of launches with one shape. If so, its mean can be computed
 * from their means, and so from summaries. */
static bool is_linear_inside_each(const struct program *program, struct step_list all)
{
    enum { CONSTANT, LINEAR, CURVED };
    uint8_t *degrees = memory_alloc(all.count ? all.items[all.count - 1] + 1 : 0, 1);
    bool is_linear = true;
    for (size_t i = 0; i < all.count; i++) {
        const struct step *step = &program->steps.items[all.items[i]];
        enum operation operation = step->operation;
        int of[3] = {CONSTANT};
        for (size_t j = 0; j < COUNT_OF(of) && step->operands[j] != NO_STEP; j++)
            of[j] = degrees[step->operands[j]];
        int degree = of[0] || of[1] || of[2] ? CURVED : CONSTANT;
        if (operation == OP_COUNTER || (operation == OP_FIELD && step->source == DISPATCH_DURATION))
            degree = LINEAR;
        else if (operation == OP_ADD || operation == OP_SUBTRACT || operation == OP_EACH)
            degree = of[0] > of[1] ? of[0] : of[1];
        else if ((operation == OP_MULTIPLY && !(of[0] && of[1])) || (operation == OP_DIVIDE && !of[1]))
            degree = of[0] + of[1];
        degrees[all.items[i]] = (uint8_t)degree;
        is_linear &= operation != OP_EACH || degree != CURVED;
    }
    free(degrees);
    return is_linear;
}

static void list_steps(struct analysis *analysis, const struct program *program, struct output *output)
{
    output->value_steps = program_steps_under(program, output->value.step, false, &analysis->arena);
    output->peak_steps = program_steps_under(program, output->peak.step, false, &analysis->arena);
    output->most_steps = program_steps_under(program, output->most.step, false, &analysis->arena);
    output->plain_steps = output->plain.step != output->value.step
                              ? program_steps_under(program, output->plain.step, false, &analysis->arena)
                              : output->value_steps;
    struct step_list all = program_steps_under(program, output->value.step, true, &analysis->arena);
    output->needs_launches = analysis->request.overall_only && !is_linear_inside_each(program, all);
    output->counters.items = arena_alloc(&analysis->arena, all.count, sizeof(uint32_t));
    for (size_t i = 0; i < all.count; i++) {
        const struct step *step = &program->steps.items[all.items[i]];
        uint32_t counter = step->operation == OP_COUNTER
                               ? names_find(&analysis->recording->counters, program->counters.items[step->source])
                               : NAME_ABSENT;
        if (counter != NAME_ABSENT)
            output->counters.items[output->counters.count++] = counter;
        output->uses_counters |= counter != NAME_ABSENT;
        output->uses_time |= step->operation == OP_FIELD && step->source == DISPATCH_DURATION;
    }
}

static int add_output(struct analysis *analysis, struct model *model, struct output output, struct error *err)
{
    names_add(&model->keys, output.key);
    output.unit = output.definition->unit;
    output.listed = analysis->request.blocks && *analysis->request.blocks ? output.shown : output.definition->is_metric;
    if (model->keys.count == model->outputs.count)
        return node_error(err, output.definition->source, "%s is both a metric and an instance of one", output.key);
    output.peak = output.most = output.plain = output.value;
    if (!output.value.missing &&
        (program_bind(&model->program, output.definition, output.instance, &output.value, err) < 0 ||
         bind_optional(model, &output, output.definition->peak, &output.peak, err) < 0 ||
         bind_optional(model, &output, output.definition->most, &output.most, err) < 0 ||
         normalize(analysis, model, &output, err) < 0))
        return -1;
    if (output.definition->roof && !output.divisor)
        output.roof = device_find(model->device, output.definition->roof);
    list_steps(analysis, &model->program, &output);
    *ARRAY_PUSH(model->outputs) = output;
    return 0;
}

static int add_definition(struct analysis *analysis, struct model *model, const struct definition *definition,
                          const struct choice *choice, struct error *err)
{
    struct output output = {.key = definition->key,
                            .definition = definition,
                            .instance = NO_INSTANCE,
                            .shown = names_find(&choice->shown, definition->key) != NAME_ABSENT};
    bool wanted = output.shown || names_find(&choice->wanted, definition->key) != NAME_ABSENT ||
                  (analysis->request.all_single && definition->is_metric && !definition->instances);
    if (!definition->instances)
        return wanted ? add_output(analysis, model, output, err) : 0;
    int count = 0;
    struct binding counted;
    if (program_count(&model->program, definition, definition->instances, NO_INSTANCE, &counted, &count, err) < 0)
        return -1;
    if (counted.missing) {
        output.value = counted;
        return wanted ? add_output(analysis, model, output, err) : 0;
    }
    for (int i = 0; i < count; i++) {
        struct output one = output;
        one.instance = i;
        one.key = arena_printf(&analysis->arena, "%s.%d", definition->key, i);
        one.shown |= names_find(&choice->shown, one.key) != NAME_ABSENT;
        if ((wanted || one.shown || names_find(&choice->wanted, one.key) != NAME_ABSENT) &&
            add_output(analysis, model, one, err) < 0)
            return -1;
    }
    return 0;
}

static uint32_t append_step(struct step_list *list, uint32_t step)
{
    if (step == NO_STEP)
        return NO_STEP;
    list->items[list->count] = step;
    return (uint32_t)list->count++;
}

static void fill_scan(struct analysis *analysis, struct model *model)
{
    struct scan *scan = &model->scan;
    size_t inner = analysis->request.explainable ? model->program.steps.count : 0;
    scan->wanted.items = arena_alloc(&analysis->arena, inner + 4 * model->outputs.count, sizeof(uint32_t));
    for (uint32_t step = 0; step < inner; step++)
        append_step(&scan->wanted, step);
    scan->watched.items = arena_alloc(&analysis->arena, model->outputs.count, sizeof(uint32_t));
    scan->ranked.items = arena_alloc(&analysis->arena, model->outputs.count, sizeof(uint32_t));
    for (size_t i = 0; i < model->outputs.count; i++) {
        struct output *output = &model->outputs.items[i];
        append_step(&scan->wanted, output->value.step);
        append_step(&scan->wanted, output->plain.step);
        append_step(&scan->wanted, output->peak.step);
        append_step(&scan->wanted, output->most.step);
        bool is_shown = !analysis->request.verdicts_only, has_quartiles = is_shown && output->definition->quartiles;
        bool is_checked = output->definition->normalize || output->most.step != NO_STEP; /* by check_limit */
        output->watched = append_step(&scan->watched, is_shown || is_checked ? output->value.step : NO_STEP);
        output->ranked = append_step(&scan->ranked, has_quartiles ? output->value.step : NO_STEP);
    }
}

int outputs_bind(struct analysis *analysis, struct model *model, bool *matched, struct error *err)
{
    const struct analysis_request *request = &analysis->request;
    struct choice choice = {0};
    for (const char *const *word = request->blocks; word && *word; word++)
        if (other_names_define(&model->catalog, model->vendor, *word, &analysis->recording->counters, err) < 0)
            return -1;
    for (size_t i = 0; request->blocks && request->blocks[i]; i++)
        matched[i] |= blocks_choose(&model->catalog, &model->aliases, request->blocks[i], &choice.shown);
    for (const char *const *key = request->keys; key && *key; key++) {
        if (!blocks_choose(&model->catalog, &model->aliases, *key, &choice.wanted) ||
            catalog_find(&model->catalog, *key))
            names_add(&choice.wanted, *key);
        catalog_add_needs(&model->catalog, *key, &choice.wanted);
    }
    int status = 0;
    for (size_t i = 0; status == 0 && i < model->catalog.definitions.count; i++)
        if (!model->catalog.definitions.items[i].removed)
            status = add_definition(analysis, model, &model->catalog.definitions.items[i], &choice, err);
    names_free(&choice.shown);
    names_free(&choice.wanted);
    fill_scan(analysis, model);
    return status;
}

static const char *estimate_from_flags(const struct output *output, const struct overall *overall)
{
    /* The most serious first. */
    static const struct {
        enum dispatch_flag flag;
        const char *why;
    } reasons[] = {
        {DISPATCH_GPU_SHARED, "another process used the GPU at the same time"},
        {DISPATCH_PASSES_DISAGREE, "its counters come from passes or launches that did different work"},
        {DISPATCH_BORROWED, "its passes were counted on different launches, matched by shape and duration"},
        {DISPATCH_OVERLAPPED, "other kernels or copies ran at the same time"},
        {DISPATCH_BLURRED, "its samples also cover the kernels before and after it"},
        {DISPATCH_DISTURBED, "it was timed while a profiler replayed or serialised it"},
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        bool applies = reasons[i].flag == DISPATCH_DISTURBED ? output->uses_time : output->uses_counters;
        if (applies && overall->flagged[__builtin_ctz(reasons[i].flag)] > ESTIMATE_SHARE)
            return reasons[i].why;
    }
    return NULL;
}

static bool is_over_limit(const struct result *result, double most)
{
    return result->overall > most * (result->estimate ? ESTIMATE_SLACK : LIMIT_SLACK);
}

static const char *check_limit(struct arena *arena, const struct result *result, double most, bool is_sampled)
{
    if (result->output->definition->normalize && result->min < 0)
        return arena_printf(arena, "a count falls to %s", number_significant(result->min, 4).text);
    bool throughout = is_over_limit(result, most);
    /* One estimated or sampled dispatch may well overshoot; so then only the kernel's overall value is checked against
     * the limit. */
    if (!throughout && (result->estimate || is_sampled || !(result->max > most * LIMIT_SLACK)))
        return NULL;
    const char *unit = result->output->unit;
    return arena_printf(arena, "%s%s%s%s, above the %s that is possible", throughout ? "" : "some launches reach ",
                        number_significant(throughout ? result->overall : result->max, 4).text, *unit ? " " : "", unit,
                        number_significant(most, 4).text);
}

struct result outputs_result(struct analysis *analysis, const struct model *model, uint32_t tally,
                             const struct output *output, double *values)
{
    const struct scan *scan = &model->scan;
    struct result result = {NAN, NAN, NAN, NAN, NAN, NAN, .missing = output->value.missing, .output = output};
    result.peak = overall_evaluate(scan, tally, output->peak_steps, values).value;
    if (output->plain.step != output->value.step)
        result.plain = overall_evaluate(scan, tally, output->plain_steps, values).value;
    if (result.missing)
        return result;
    double most = overall_evaluate(scan, tally, output->most_steps, values).value;
    struct overall overall = overall_evaluate(scan, tally, output->value_steps, values);
    if (isnan(overall.value)) {
        result.missing = overall_reason(scan, &overall, &analysis->results_arena);
        return result;
    }
    result.overall = overall.value;
    if (output->plain.step == output->value.step)
        result.plain = overall.value;
    result.dispatches = overall.dispatches;
    result.origins =
        overall_origins(scan, tally, overall.scarcest ? (struct step_list){overall.scarcest, 1} : output->value_steps,
                        output->counters.items, output->counters.count);
    const struct spread *spread =
        output->watched == NO_STEP ? NULL : &scan->tallies.items[tally].spreads[output->watched];
    if (spread && spread->count) {
        result.avg = spread->min == spread->max ? spread->min : spread->sum / (double)spread->count;
        result.min = spread->min;
        result.max = spread->max;
    }
    if (output->ranked != NO_STEP && !scan->used_summaries)
        result.quartiles = &scan->tallies.items[tally].quartiles[output->ranked];
    result.had_company = fmax(overall.flagged[__builtin_ctz(DISPATCH_OVERLAPPED)],
                              overall.flagged[__builtin_ctz(DISPATCH_GPU_SHARED)]) > 0.5;
    result.is_blurred = output->uses_counters && overall.flagged[__builtin_ctz(DISPATCH_BLURRED)] > ESTIMATE_SHARE;
    result.estimate = estimate_from_flags(output, &overall);
    if (!result.estimate && output->uses_counters && overall.left_out > ESTIMATE_SHARE)
        result.estimate = "it leaves out launches of other sizes, which were never sampled";
    if (!result.estimate && overall.scarcest)
        result.estimate = "its counters were collected on different launches";
    if (!result.estimate && output->needs_launches && scan->used_summaries)
        result.estimate = "it is computed from the mean counts of similar launches";
    if (output->value.estimate)
        result.estimate =
            result.estimate ? arena_printf(&analysis->results_arena, "%s; %s", output->value.estimate, result.estimate)
                            : output->value.estimate;
    result.suspect = check_limit(&analysis->results_arena, &result, most, result.origins.fitted > 0);
    result.is_overall_suspect = is_over_limit(&result, most) || (result.suspect && result.overall < 0);
    return result;
}
