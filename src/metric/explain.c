#include "metric/explain.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "metric/overall.h"

enum { DIGITS = 6, INSTANCES_SHOWN = 4 };

/* Everything here was bound once already, so binding it again only looks it up. */
struct explainer {
    struct program *program;
    struct arena *arena;
    double *values; /* by step; NaN outside the tree's own */
    size_t value_count;
    struct names expanded;
    int status;
    struct error *err;
};

/* One formula being written out. */
struct sheet {
    const struct definition *definition;
    int instance;
    struct text formula, with_values;
    struct names child_names;
    ARRAY(struct explanation) children;
};

static void write_formula(struct explainer *explainer, struct sheet *sheet, const struct formula *formula,
                          bool is_operand);

static struct binding bind(struct explainer *explainer, const struct sheet *sheet, const struct formula *formula)
{
    struct binding binding = {.step = NO_STEP, .missing = ""};
    if (explainer->status == 0)
        explainer->status = program_bind_formula(explainer->program, sheet->definition, formula, sheet->instance,
                                                 &binding, explainer->err);
    return binding;
}

static double value_of(const struct explainer *explainer, struct binding binding)
{
    if (binding.missing)
        return NAN;
    const struct step *step = &explainer->program->steps.items[binding.step];
    return step->operation == OP_NUMBER            ? step->number
           : binding.step < explainer->value_count ? explainer->values[binding.step]
                                                   : NAN;
}

static void write_text(struct sheet *sheet, const char *start, const char *end)
{
    for (; start < end; start++) {
        if (isspace((unsigned char)*start) && start + 1 < end && isspace((unsigned char)start[1]))
            continue;
        text_append(&sheet->formula, isspace((unsigned char)*start) ? " " : start, 1);
        text_append(&sheet->with_values, isspace((unsigned char)*start) ? " " : start, 1);
    }
}

static void write_words(struct sheet *sheet, const char *words)
{
    write_text(sheet, words, words + strlen(words));
}

static void finish_sheet(struct explainer *explainer, struct sheet *sheet, struct explanation *node)
{
    node->formula = text_finish(&sheet->formula, explainer->arena);
    node->with_values = text_finish(&sheet->with_values, explainer->arena);
    node->children = arena_copy(explainer->arena, sheet->children.items, sheet->children.count, sizeof *node);
    node->child_count = sheet->children.count;
    free(sheet->children.items);
    names_free(&sheet->child_names);
}

static struct explanation make_node(struct explainer *explainer, enum explanation_kind kind, const char *name,
                                    struct binding binding)
{
    return (struct explanation){kind, name, "", "", "", "", value_of(explainer, binding), .missing = binding.missing};
}

static void expand(struct explainer *explainer, const struct definition *definition, const struct formula *formula,
                   int instance, struct explanation *node)
{
    struct sheet sheet = {.definition = definition, .instance = instance};
    if (formula)
        write_formula(explainer, &sheet, formula, false);
    finish_sheet(explainer, &sheet, node);
}

static struct explanation explain_definition(struct explainer *explainer, const struct definition *definition,
                                             int instance, struct binding binding)
{
    struct explanation node = make_node(explainer, EXPLAIN_FORMULA, definition->key, binding);
    const int64_t identity[] = {definition - explainer->program->catalog->definitions.items, binding.step};
    size_t known = explainer->expanded.count;
    node.unit = definition->unit;
    node.is_repeat = names_add_bytes(&explainer->expanded, identity, sizeof identity) < known;
    if (node.is_repeat)
        return node;
    node.about = definition->about;
    node.estimate = definition->estimate;
    expand(explainer, definition, definition->missing ? NULL : definition->value, instance, &node);
    return node;
}

/* sum, least and greatest get a node of their own, with their first few instances. */
static void expand_series(struct explainer *explainer, const struct sheet *outer, const struct formula *formula,
                          struct explanation *node)
{
    double count = value_of(explainer, bind(explainer, outer, formula->operands[0]));
    struct sheet sheet = {.definition = outer->definition, .instance = outer->instance};
    write_formula(explainer, &sheet, formula->operands[0], false);
    for (sheet.instance = 0; sheet.instance < count && sheet.instance < INSTANCES_SHOWN; sheet.instance++) {
        struct explanation child =
            make_node(explainer, EXPLAIN_FORMULA, arena_printf(explainer->arena, "i = %d", sheet.instance),
                      bind(explainer, &sheet, formula->operands[1]));
        expand(explainer, sheet.definition, formula->operands[1], sheet.instance, &child);
        *ARRAY_PUSH(sheet.children) = child;
    }
    finish_sheet(explainer, &sheet, node);
    node->formula = node->with_values = "";
    if (count > INSTANCES_SHOWN)
        node->about = arena_printf(explainer->arena, "The first %d of %g instances follow.", INSTANCES_SHOWN, count);
}

static struct explanation explain_input(struct explainer *explainer, const struct sheet *sheet,
                                        const struct formula *formula, const char *name, struct binding binding)
{
    const struct program *program = explainer->program;
    const struct definition *definition = formula->operation == OP_NAME ? catalog_find(program->catalog, name) : NULL;
    if (definition)
        return explain_definition(explainer, definition, sheet->instance, binding);
    struct explanation node = make_node(explainer, EXPLAIN_FORMULA, name, binding);
    if (formula->operation == OP_COUNTER) {
        node.kind = EXPLAIN_COUNTER;
    } else if (formula->operation == OP_FIELD) {
        node.kind = EXPLAIN_FIELD;
    } else if (formula->operation == OP_CONSTANT) {
        const struct constant *constant = device_find(program->device, formula->name);
        node.kind = EXPLAIN_CONSTANT;
        node.about = constant ? constant->origin : "";
    } else if (formula->operation != OP_NAME) {
        expand_series(explainer, sheet, formula, &node);
    }
    return node;
}

static const char *input_name(struct explainer *explainer, const struct formula *formula, struct binding binding)
{
    const struct program *program = explainer->program;
    if (formula->operation == OP_COUNTER && !binding.missing)
        return program->counters.items[program->steps.items[binding.step].source];
    if (formula->name)
        return arena_printf(explainer->arena, "%s%s",
                            formula->operation == OP_CONSTANT ? "$"
                            : formula->operation == OP_FIELD  ? "@"
                                                              : "",
                            formula->name);
    struct sheet spelling = {0};
    write_text(&spelling, formula->start, formula->end);
    free(spelling.with_values.bytes);
    return text_finish(&spelling.formula, explainer->arena);
}

static void write_input(struct explainer *explainer, struct sheet *sheet, const struct formula *formula)
{
    struct binding binding = bind(explainer, sheet, formula);
    const char *name = input_name(explainer, formula, binding);
    double value = value_of(explainer, binding);
    text_printf(&sheet->formula, "%s", name);
    text_printf(&sheet->with_values, value < 0 ? "(%s)" : "%s",
                isnan(value) ? "?" : number_significant(value, DIGITS).text);
    if (formula->operation != OP_INDEX && names_add(&sheet->child_names, name) == sheet->children.count) {
        struct explanation child = explain_input(explainer, sheet, formula, name, binding);
        *ARRAY_PUSH(sheet->children) = child;
    }
}

/* Where no alternative has a value, the first that is there, or else that the user could have collected. */
static size_t chosen_alternative(struct explainer *explainer, const struct sheet *sheet, const struct formula *formula)
{
    size_t best = 0;
    int best_rank = 0;
    for (size_t i = 0; i < formula->count && best_rank < 3; i++) {
        struct binding binding = bind(explainer, sheet, formula->operands[i]);
        bool is_taken = formula->operation == OP_FIRST || !isnan(value_of(explainer, binding));
        int rank = binding.missing ? !binding.is_alien : 2 + is_taken;
        best = rank > best_rank ? i : best;
        best_rank = rank > best_rank ? rank : best_rank;
    }
    return best;
}

/* The one operand that stands for the whole of a first(), a known() or an if() on constants, or SIZE_MAX. */
static size_t chosen_operand(struct explainer *explainer, const struct sheet *sheet, const struct formula *formula)
{
    if (formula->operation == OP_IF) {
        struct binding test = bind(explainer, sheet, formula->operands[0]);
        bool is_fixed = !test.missing && explainer->program->steps.items[test.step].operation == OP_NUMBER;
        return !is_fixed ? SIZE_MAX : value_of(explainer, test) != 0 ? 1 : 2;
    }
    bool is_choice = formula->operation == OP_FIRST || formula->operation == OP_KNOWN;
    return is_choice ? chosen_alternative(explainer, sheet, formula) : SIZE_MAX;
}

/* A total() is written as the sum of what is there, and what was not collected is listed under it. */
static void write_total(struct explainer *explainer, struct sheet *sheet, const struct formula *formula,
                        bool is_operand)
{
    size_t written = 0;
    write_words(sheet, is_operand && formula->count > 1 ? "(" : "");
    for (size_t i = 0; i < formula->count; i++) {
        const struct formula *operand = formula->operands[i];
        struct binding binding = bind(explainer, sheet, operand);
        if (!binding.missing) {
            write_words(sheet, written++ ? " + " : "");
            write_formula(explainer, sheet, operand,
                          operand->operation > OP_DIVIDE || (is_operand && formula->count == 1));
        } else if (!binding.is_alien) {
            const char *name = input_name(explainer, operand, binding);
            if (names_add(&sheet->child_names, name) == sheet->children.count)
                *ARRAY_PUSH(sheet->children) = make_node(explainer, EXPLAIN_FORMULA, name, binding);
        }
    }
    write_words(sheet, written ? "" : formula->operation == OP_OPTIONAL ? "0" : "?");
    write_words(sheet, is_operand && formula->count > 1 ? ")" : "");
}

/* `is_operand`: the formula takes the place of a call inside a larger one, so an operator in it needs parentheses. */
static void write_formula(struct explainer *explainer, struct sheet *sheet, const struct formula *formula,
                          bool is_operand)
{
    enum operation operation = formula->operation;
    size_t chosen = chosen_operand(explainer, sheet, formula);
    bool is_infix = operation >= OP_ADD && operation <= OP_NOT_EQUAL;
    if (chosen != SIZE_MAX) {
        write_formula(explainer, sheet, formula->operands[chosen], is_operand);
    } else if (operation == OP_TOTAL || operation == OP_OPTIONAL) {
        write_total(explainer, sheet, formula, is_operand);
    } else if (operation != OP_NUMBER && (operation < OP_ADD || operation >= OP_SUM)) {
        write_input(explainer, sheet, formula);
    } else {
        const char *at = formula->start;
        write_words(sheet, is_infix && is_operand ? "(" : "");
        for (size_t i = 0; i < formula->count; at = formula->operands[i++]->end) {
            const struct formula *operand = formula->operands[i];
            write_text(sheet, at, operand->start);
            write_formula(explainer, sheet, operand, is_infix && operand->operation > OP_NOT_EQUAL);
        }
        write_text(sheet, at, formula->end);
        write_words(sheet, is_infix && is_operand ? ")" : "");
    }
}

/* All of a tree's numbers are means over the same dispatches: those that have every input of its root. */
static void start_tree(struct explainer *explainer, const struct scan *scan, uint32_t tally, struct binding root)
{
    for (size_t i = 0; i < explainer->value_count; i++)
        explainer->values[i] = NAN;
    struct arena scratch = {0};
    overall_evaluate(scan, tally, program_steps_under(explainer->program, root.step, true, &scratch),
                     explainer->values);
    arena_free(&scratch);
    names_free(&explainer->expanded);
}

static struct explanation explain_normalized(struct explainer *explainer, const struct output *output,
                                             struct explanation count)
{
    struct explanation node = make_node(explainer, EXPLAIN_FORMULA, output->key, output->value);
    struct binding divisor = {.step = NO_STEP, .missing = ""};
    if (explainer->status == 0)
        explainer->status = program_bind(explainer->program, output->divisor, NO_INSTANCE, &divisor, explainer->err);
    const struct explanation children[] = {count, explain_definition(explainer, output->divisor, NO_INSTANCE, divisor)};
    node.unit = output->unit;
    node.formula = arena_printf(explainer->arena, "%s / %s", count.name, output->divisor->key);
    node.with_values = arena_printf(explainer->arena, "%s / %s", number_significant(count.value, DIGITS).text,
                                    number_significant(children[1].value, DIGITS).text);
    node.children = arena_copy(explainer->arena, children, COUNT_OF(children), sizeof *children);
    node.child_count = COUNT_OF(children);
    return node;
}

static const struct explanation *explain_share(const struct result *result, struct arena *arena)
{
    const struct constant *roof = result->output->roof;
    const char *ceiling = roof ? arena_printf(arena, "$%s", roof->name) : "peak";
    struct explanation *nodes = arena_alloc(arena, 2, sizeof *nodes);
    nodes[0] =
        (struct explanation){EXPLAIN_FORMULA,
                             "of peak",
                             "%",
                             "",
                             arena_printf(arena, "100 * %s / %s", result->output->key, ceiling),
                             arena_printf(arena, "100 * %s / %s", number_significant(result->overall, DIGITS).text,
                                          number_significant(result_ceiling(result), DIGITS).text),
                             result_share_of_peak(result),
                             .children = &nodes[1],
                             .child_count = roof != NULL};
    if (roof)
        nodes[1] = (struct explanation){EXPLAIN_CONSTANT, ceiling,        result->output->unit, roof->origin, "", "",
                                        roof->value,      .missing = NULL};
    return nodes;
}

static int by_falling_time(const void *left, const void *right)
{
    const struct covered_class *a = left, *b = right;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static void explain_coverage(const struct scan *scan, struct arena *arena, struct explained *out)
{
    if (out->result->missing || out->result->dispatches == out->kernel->group->dispatch_count)
        return;
    struct coverage coverage = coverage_find(scan, out->kernel->tally, out->result->output->value_steps);
    out->class_count = coverage.classes.count;
    if (out->class_count) {
        qsort(coverage.classes.items, out->class_count, sizeof *out->classes, by_falling_time);
        out->classes = arena_copy(arena, coverage.classes.items, out->class_count, sizeof *out->classes);
    }
    coverage_free(&coverage);
}

int explain_result(struct analysis *analysis, const struct kernel_results *kernel, const struct result *result,
                   struct arena *arena, struct explained *out, struct error *err)
{
    struct model *model = &analysis->models[kernel->group->model];
    const struct output *output = result->output;
    const struct definition *definition = output->definition;
    struct binding plain = output->plain;
    model->program.work = 0; /* the limit is for one expansion */
    size_t steps = model->program.steps.count;
    struct explainer explainer = {&model->program, arena, memory_alloc(steps, sizeof(double)), steps, .err = err};
    *out = (struct explained){kernel, result, make_node(&explainer, EXPLAIN_FORMULA, output->key, plain), .peak = NULL};
    for (size_t i = 0; i < output->value_steps.count; i++)
        out->has_each |= model->program.steps.items[output->value_steps.items[i]].operation == OP_EACH;

    explain_coverage(&model->scan, arena, out);
    start_tree(&explainer, &model->scan, kernel->tally, result->missing ? plain : output->value);
    if (output->instance != NO_INSTANCE || !definition->instances)
        out->value = explain_definition(&explainer, definition, output->instance, plain);
    if (output->divisor && !result->missing)
        out->value = explain_normalized(&explainer, output, out->value);
    out->value.name = output->key;
    out->value.value = result->overall;
    out->value.missing = result->missing;
    out->value.estimate = result->estimate;

    if (!isnan(result->peak) && !output->divisor) {
        struct explanation *peak = arena_alloc(arena, 1, sizeof *peak);
        start_tree(&explainer, &model->scan, kernel->tally, output->peak);
        *peak = make_node(&explainer, EXPLAIN_FORMULA, "peak", output->peak);
        peak->unit = output->unit;
        expand(&explainer, definition, definition->peak, output->instance, peak);
        out->peak = peak;
    }
    if (!isnan(result_share_of_peak(result)) && !output->divisor && strcmp(output->unit, "%") != 0)
        out->of_peak = explain_share(result, arena);
    free(explainer.values);
    names_free(&explainer.expanded);
    return explainer.status;
}
