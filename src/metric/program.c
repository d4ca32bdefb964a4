#include "metric/program.h"

#include <math.h>
#include <string.h>

#include "metric/arithmetic.h"

enum { DEPTH_LIMIT = 2500, WORK_LIMIT = 4000000, STEP_LIMIT = 100000 };

/* The definition being bound. */
struct scope {
    struct program *program;
    const struct definition *definition;
    int instance;
    struct error *err;
};

static int bind(struct scope scope, const struct formula *formula, struct binding *out);

static struct binding add_step(struct program *program, struct step step)
{
    uint32_t index = names_add_bytes(&program->step_keys, &step, offsetof(struct step, origin));
    if (index == program->steps.count)
        *ARRAY_PUSH(program->steps) = step;
    return (struct binding){.step = index};
}

static struct binding add_number(struct program *program, double number)
{
    return add_step(program, (struct step){OP_NUMBER, {NO_STEP, NO_STEP, NO_STEP}, .number = number});
}

static struct binding add_input(struct program *program, const struct formula *formula, uint64_t source)
{
    return add_step(
        program, (struct step){formula->operation, {NO_STEP, NO_STEP, NO_STEP}, .source = source, .origin = formula});
}

static struct binding absent(const char *why, bool is_alien)
{
    return (struct binding){.step = NO_STEP, .missing = why, .is_alien = is_alien};
}

static const struct step *as_number(const struct program *program, struct binding binding)
{
    return !binding.missing && program->steps.items[binding.step].operation == OP_NUMBER
               ? &program->steps.items[binding.step]
               : NULL;
}

static struct binding combine(struct program *program, enum operation operation, const struct binding *operands,
                              size_t count, const struct formula *origin)
{
    struct step step = {operation, {NO_STEP, NO_STEP, NO_STEP}, .origin = origin};
    const struct binding *lacking = NULL;
    const char *estimate = NULL;
    double numbers[3] = {0};
    size_t number_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct step *number = as_number(program, operands[i]);
        if (operands[i].missing && (!lacking || (operands[i].is_alien && !lacking->is_alien)))
            lacking = &operands[i];
        if (number)
            numbers[number_count++] = number->number;
        estimate = estimate ? estimate : operands[i].estimate;
        step.operands[i] = operands[i].step;
    }
    if (lacking)
        return *lacking;
    double folded = number_count == count ? arithmetic_apply(operation, numbers[0], numbers[1], numbers[2]) : NAN;
    struct binding binding = isfinite(folded) ? add_number(program, folded) : add_step(program, step);
    binding.estimate = estimate;
    return binding;
}

struct binding program_divide(struct program *program, struct binding numerator, struct binding denominator,
                              const struct formula *origin)
{
    return combine(program, OP_DIVIDE, (struct binding[]){numerator, denominator}, 2, origin);
}

static int fault(struct scope scope, const char *what)
{
    return node_error(scope.err, scope.definition->source, "%s %s", scope.definition->key, what);
}

static int bind_whole_number(struct scope scope, const struct formula *formula, struct binding *out, int *value)
{
    *value = 0;
    if (bind(scope, formula, out) < 0)
        return -1;
    const struct step *number = as_number(scope.program, *out);
    if (out->missing)
        return 0;
    if (!number)
        return fault(scope, "has a count or an index that depends on more than constants");
    if (number->number < 0 || number->number > INSTANCE_LIMIT || number->number != floor(number->number))
        *out =
            absent(arena_printf(&scope.program->arena, "%.*s is %g, not a whole number from 0 to %d",
                                (int)(formula->end - formula->start), formula->start, number->number, INSTANCE_LIMIT),
                   false);
    else
        *value = (int)number->number;
    return 0;
}

int program_count(struct program *program, const struct definition *definition, const struct formula *formula,
                  int instance, struct binding *out, int *count, struct error *err)
{
    return bind_whole_number((struct scope){program, definition, instance, err}, formula, out, count);
}

static int bind_counter(struct scope scope, const struct formula *formula, struct binding *out)
{
    struct program *program = scope.program;
    const char *name = formula->name;
    if (formula->count) {
        int index = 0;
        if (bind_whole_number(scope, formula->operands[0], out, &index) < 0)
            return -1;
        if (out->missing)
            return 0;
        name = arena_printf(&program->arena, "%s[%d]", name, index);
    }
    *out = program->has_counter(program->context, name)
               ? add_input(program, formula, names_add(&program->counters, name))
               : absent(arena_printf(&program->arena, "%s was not collected", name), false);
    return 0;
}

static struct binding bind_constant(struct program *program, const char *name)
{
    double value = device_value(program->device, name);
    if (!isnan(value) || program->assumes_constants)
        return add_number(program, isnan(value) ? 1 : value);
    return absent(arena_printf(&program->arena, "$%s is not known for this GPU", name),
                  text_starts_with(name, "rate."));
}

static struct binding bind_field(struct program *program, const struct formula *formula)
{
    if (!(program->absent_fields >> formula->field & 1))
        return add_input(program, formula, formula->field);
    if (formula->field == DISPATCH_USEFUL_FLOPS)
        return absent("neither --gemm nor --useful-flops was given", false);
    return absent(arena_printf(&program->arena, "the recording has no @%s", formula->name), false);
}

static int bind_series(struct scope scope, const struct formula *formula, struct binding *out)
{
    enum operation operation = formula->operation == OP_SUM ? OP_ADD : formula->operation == OP_LEAST ? OP_MIN : OP_MAX;
    int count = 0;
    if (bind_whole_number(scope, formula->operands[0], out, &count) < 0)
        return -1;
    if (count == 0 && !out->missing)
        *out = absent("there are no instances to combine", false);
    for (scope.instance = 0; scope.instance < count && !out->missing; scope.instance++) {
        struct binding pair[2] = {*out};
        if (bind(scope, formula->operands[1], &pair[1]) < 0)
            return -1;
        *out = scope.instance ? combine(scope.program, operation, pair, 2, formula) : pair[1];
    }
    return 0;
}

/* When no alternative is there, the reason given is the first that the user could do something about. */
static int bind_first(struct scope scope, const struct formula *formula, struct binding *out)
{
    for (size_t i = 0; i < formula->count && (i == 0 || out->missing); i++) {
        struct binding alternative;
        if (bind(scope, formula->operands[i], &alternative) < 0)
            return -1;
        if (i == 0 || !alternative.missing || (out->is_alien && !alternative.is_alien))
            *out = alternative;
    }
    return 0;
}

/* Unlike first(), this keeps every alternative that the recording has, since a kernel may still have no value for it.
 */
static int bind_known(struct scope scope, const struct formula *formula, struct binding *out)
{
    for (size_t i = 0; i < formula->count && (i == 0 || !as_number(scope.program, *out)); i++) {
        struct binding pair[2] = {*out};
        if (bind(scope, formula->operands[i], &pair[1]) < 0)
            return -1;
        if (i == 0 || (out->missing && (!pair[1].missing || (out->is_alien && !pair[1].is_alien))))
            *out = pair[1];
        else if (!pair[1].missing)
            *out = combine(scope.program, OP_KNOWN, pair, 2, formula);
        if (i && !pair[0].missing && !pair[1].missing && pair[0].estimate && pair[1].estimate)
            out->estimate = strstr(pair[0].estimate, pair[1].estimate)
                                ? pair[0].estimate
                                : arena_printf(&scope.program->arena, "%.500s; failing that, %.500s", pair[0].estimate,
                                               pair[1].estimate);
    }
    return 0;
}

static int bind_total(struct scope scope, const struct formula *formula, struct binding *out)
{
    struct program *program = scope.program;
    struct binding lacking = absent(NULL, true);
    size_t uncollected = 0;
    *out = absent("", true);
    for (size_t i = 0; i < formula->count; i++) {
        struct binding pair[2] = {*out};
        if (bind(scope, formula->operands[i], &pair[1]) < 0)
            return -1;
        if (!pair[1].missing)
            *out = out->missing ? pair[1] : combine(program, OP_ADD, pair, 2, formula);
        else if (pair[1].is_alien ? !lacking.missing : uncollected++ == 0)
            lacking = pair[1];
    }
    if (out->missing)
        *out = formula->operation == OP_OPTIONAL ? add_number(program, 0) : lacking;
    if (uncollected && !out->missing && !out->estimate)
        out->estimate = uncollected == 1 ? arena_printf(&program->arena, "a part is left out: %s", lacking.missing)
                                         : arena_printf(&program->arena, "%zu parts are left out; for one, %s",
                                                        uncollected, lacking.missing);
    return 0;
}

static int bind_operation(struct scope scope, const struct formula *formula, struct binding *out)
{
    struct binding operands[3] = {0};
    if (bind(scope, formula->operands[0], &operands[0]) < 0)
        return -1;
    const struct step *test = formula->operation == OP_IF ? as_number(scope.program, operands[0]) : NULL;
    if (test)
        return bind(scope, formula->operands[test->number != 0 ? 1 : 2], out);
    bool is_chain = formula->operation == OP_MIN || formula->operation == OP_MAX;
    for (size_t i = 1; i < formula->count; i++) {
        if (bind(scope, formula->operands[i], &operands[is_chain ? 1 : i]) < 0)
            return -1;
        if (is_chain)
            operands[0] = combine(scope.program, formula->operation, operands, 2, formula);
    }
    *out = is_chain ? operands[0] : combine(scope.program, formula->operation, operands, formula->count, formula);
    return 0;
}

static int bind_by_kind(struct scope scope, const struct formula *formula, struct binding *out)
{
    struct program *program = scope.program;
    const struct definition *named = NULL;
    switch (formula->operation) {
    case OP_NUMBER:
        *out = add_number(program, formula->number);
        return 0;
    case OP_NAME:
        if ((named = catalog_find(program->catalog, formula->name)))
            return program_bind(program, named, scope.instance, out, scope.err);
        *out = absent(arena_printf(&program->arena, "this GPU has no %s", formula->name), true);
        return 0;
    case OP_CONSTANT:
        *out = bind_constant(program, formula->name);
        return 0;
    case OP_INDEX:
        *out = add_number(program, scope.instance);
        return scope.instance == NO_INSTANCE ? fault(scope, "uses i outside sum, least, greatest or instances") : 0;
    case OP_COUNTER:
        return bind_counter(scope, formula, out);
    case OP_FIELD:
        *out = bind_field(program, formula);
        return 0;
    case OP_SUM:
    case OP_LEAST:
    case OP_GREATEST:
        return bind_series(scope, formula, out);
    case OP_FIRST:
        return bind_first(scope, formula, out);
    case OP_KNOWN:
        return program->assumes_constants ? bind_first(scope, formula, out) : bind_known(scope, formula, out);
    case OP_OPTIONAL:
    case OP_TOTAL:
        return bind_total(scope, formula, out);
    default:
        return bind_operation(scope, formula, out);
    }
}

static int bind(struct scope scope, const struct formula *formula, struct binding *out)
{
    struct program *program = scope.program;
    *out = absent("", false);
    if (program->depth == DEPTH_LIMIT || ++program->work > WORK_LIMIT || program->steps.count > STEP_LIMIT)
        return fault(scope, arena_printf(&program->arena, "expands past the limit of %d operations, %d deep",
                                         STEP_LIMIT, DEPTH_LIMIT));
    program->depth++;
    int status = bind_by_kind(scope, formula, out);
    program->depth--;
    return status;
}

int program_bind_formula(struct program *program, const struct definition *definition, const struct formula *formula,
                         int instance, struct binding *out, struct error *err)
{
    return bind((struct scope){program, definition, instance, err}, formula, out);
}

int program_bind(struct program *program, const struct definition *definition, int instance, struct binding *out,
                 struct error *err)
{
    struct scope scope = {program, definition, instance, err};
    const int64_t key[] = {definition - program->catalog->definitions.items, instance};
    uint32_t index = names_add_bytes(&program->binding_keys, key, sizeof key);
    if (index < program->bindings.count) {
        *out = program->bindings.items[index];
        return out->step == NO_STEP && !out->missing ? fault(scope, "is defined in terms of itself") : 0;
    }
    ARRAY_PUSH(program->bindings)->step = NO_STEP; /* in progress */
    if (definition->missing)
        *out = absent(definition->missing, false);
    else if (bind(scope, definition->value, out) < 0)
        return -1;
    if (definition->estimate && !out->missing)
        out->estimate = definition->estimate;
    program->bindings.items[index] = *out;
    return 0;
}

void program_free(struct program *program)
{
    free(program->steps.items);
    free(program->bindings.items);
    names_free(&program->counters);
    names_free(&program->step_keys);
    names_free(&program->binding_keys);
    arena_free(&program->arena);
}

struct step_finder {
    ARRAY(uint32_t) found;
    uint64_t *seen; /* bits by step */
};

static void find_step(struct step_finder *finder, uint32_t step)
{
    if (step == NO_STEP || finder->seen[step / 64] >> step % 64 & 1)
        return;
    finder->seen[step / 64] |= UINT64_C(1) << step % 64;
    *ARRAY_PUSH(finder->found) = step;
}

struct step_list program_steps_under_all(const struct program *program, const uint32_t *roots, size_t count,
                                         bool inside_each, struct arena *arena)
{
    struct step_finder finder = {.seen = memory_alloc(program->steps.count / 64 + 1, sizeof(uint64_t))};
    for (size_t i = 0; i < count; i++)
        find_step(&finder, roots[i]);
    for (size_t next = 0; next < finder.found.count; next++) {
        const struct step *current = &program->steps.items[finder.found.items[next]];
        for (size_t i = 0; i < COUNT_OF(current->operands) && (inside_each || current->operation != OP_EACH); i++)
            find_step(&finder, current->operands[i]);
    }
    struct step_list list = {arena_alloc(arena, finder.found.count, sizeof *list.items), 0};
    for (uint32_t word = 0; list.count < finder.found.count; word++)
        for (uint64_t bits = finder.seen[word]; bits; bits &= bits - 1)
            list.items[list.count++] = 64 * word + (uint32_t)__builtin_ctzll(bits);
    free(finder.found.items);
    free(finder.seen);
    return list;
}

struct step_list program_steps_under(const struct program *program, uint32_t step, bool inside_each,
                                     struct arena *arena)
{
    return step == NO_STEP ? (struct step_list){0} : program_steps_under_all(program, &step, 1, inside_each, arena);
}

double step_value(const struct step *step, const double *values)
{
    double operands[3] = {0};
    if (step->operation == OP_NUMBER)
        return step->number;
    for (size_t i = 0; i < COUNT_OF(operands) && step->operands[i] != NO_STEP; i++)
        operands[i] = values[step->operands[i]];
    return arithmetic_apply(step->operation, operands[0], operands[1], operands[2]);
}
