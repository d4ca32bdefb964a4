#include "metric/wording.h"

#include <string.h>

#include "base/text.h"

enum fact wording_fact(const char *name)
{
    static const char prefix[] = "this.";
    static const char *const names[FACT_COUNT] = {
        [FACT_IS_COLLECTIVE] = "is_collective",
        [FACT_IS_LIBRARY] = "is_library",
        [FACT_IS_POOL] = "is_pool",
        [FACT_IS_MOSTLY_SHORT] = "is_mostly_short",
        [FACT_RUN_HAS_COUNTERS] = "run_has_counters",
        [FACT_WAS_MISSED] = "was_missed",
        [FACT_IS_FILTERED] = "is_filtered",
        [FACT_HAD_COMPANY] = "had_company",
        [FACT_IS_BLURRED] = "is_blurred",
        [FACT_TIME_SHARE] = "time_share",
        [FACT_OF_PEAK] = "of_peak",
        [FACT_LOAD] = "load",
        [FACT_RELIEF] = "relief",
        [FACT_IMPOSSIBLE_KEY] = "impossible_key",
        [FACT_IMPOSSIBLE_WHY] = "impossible_why",
        [FACT_WORK_RATE] = "work_rate",
        [FACT_WORK_ROOF] = "work_roof",
        [FACT_WORK_KIND] = "work_kind",
        [FACT_WORK_IS_ESTIMATE] = "work_is_estimate",
        [FACT_HAS_GAP] = "has_gap",
        [FACT_GAP_IS_BUSY] = "gap_is_busy",
        [FACT_GAP_IS_PARTIAL] = "gap_is_partial",
        [FACT_GAP_ESTIMATE] = "gap_estimate",
        [FACT_GAIN] = "gain",
        [FACT_LINE] = "line",
        [FACT_INSTRUCTION] = "instruction",
        [FACT_OFFSET] = "offset",
        [FACT_PLACE_SHARE] = "place_share",
        [FACT_STALL] = "stall",
        [FACT_STALL_SHARE] = "stall_share",
    };
    enum fact fact = text_starts_with(name, prefix) ? 0 : FACT_COUNT;
    while (fact < FACT_COUNT && strcmp(name + strlen(prefix), names[fact]) != 0)
        fact++;
    return fact;
}

static int check_formula(const struct formula *formula, struct error *err)
{
    enum operation operation = formula->operation;
    if ((operation >= OP_INDEX && operation <= OP_FIELD) || (operation >= OP_EACH && operation <= OP_GREATEST) ||
        operation == OP_TOTAL)
        return error_set(err, "words cannot use '%.*s': make it a term, and name that",
                         (int)(formula->end - formula->start), formula->start);
    for (size_t i = 0; i < formula->count; i++)
        if (check_formula(formula->operands[i], err) < 0)
            return -1;
    return 0;
}

static int parse_formula(struct arena *arena, const struct node *node, const char *text, const struct formula **out,
                         struct error *err)
{
    return formula_parse(arena, text, out, err) < 0 || check_formula(*out, err) < 0 ? node_wrap(err, node) : 0;
}

int wording_read_formula(struct arena *arena, const struct node *node, const struct formula **out, struct error *err)
{
    return node_expect(node, NODE_SCALAR, err) < 0 ? -1 : parse_formula(arena, node, node->text, out, err);
}

static int read_pieces(struct arena *arena, const struct node *node, struct wording_choice *choice, struct error *err)
{
    if (node_expect(node, NODE_SCALAR, err) < 0)
        return -1;
    if (strlen(node->text) > FORMULA_LENGTH_LIMIT)
        return node_error(err, node, "the text is longer than the limit of %d characters", FORMULA_LENGTH_LIMIT);
    size_t most = 1;
    for (const char *at = node->text; *at; at++)
        most += *at == '{';
    struct wording_piece *pieces = arena_alloc(arena, most, sizeof *pieces);
    choice->pieces = pieces;
    for (char *at = arena_strdup(arena, node->text); *at;) {
        struct wording_piece *piece = &pieces[choice->piece_count++];
        char *open = strchr(at, '{'), *close = open ? strchr(open, '}') : NULL;
        piece->text = at;
        if (!open)
            break;
        if (open[1] == '{') {
            open[1] = '\0';
            at = open + 2;
            continue;
        }
        if (!close)
            return node_error(err, node, "'%.20s' has no closing brace; write {{ for a brace", open);
        *open = *close = '\0';
        char *colon = strchr(open + 1, ':');
        if (colon) {
            *colon = '\0';
            piece->format = colon + 1;
        }
        if (parse_formula(arena, node, open + 1, &piece->formula, err) < 0)
            return -1;
        at = close + 1;
    }
    return 0;
}

static int read_choice(struct arena *arena, const struct node *node, struct wording_choice *choice, struct error *err)
{
    if (node->kind != NODE_MAP)
        return read_pieces(arena, node, choice, err);
    const struct node *when = node_get(node, "when"), *text = node_get(node, "text");
    if (!when || !text || node->count != 2)
        return node_error(err, node,
                          "expected a text, or a map with 'when' and 'text'; quote a text that starts with {");
    return wording_read_formula(arena, when, &choice->when, err) < 0 ? -1 : read_pieces(arena, text, choice, err);
}

int wording_read(struct arena *arena, const struct node *node, const struct wording **out, struct error *err)
{
    size_t count = node->kind == NODE_LIST ? node->count : 1;
    struct wording_choice *choices = arena_alloc(arena, count, sizeof *choices);
    for (size_t i = 0; i < count; i++)
        if (read_choice(arena, node->kind == NODE_LIST ? &node->children[i] : node, &choices[i], err) < 0)
            return -1;
    *out = arena_copy(arena, &(struct wording){choices, count, node}, 1, sizeof **out);
    return 0;
}

int wording_visit_formula(const struct formula *formula, wording_visitor *visit, void *context)
{
    if (formula && formula->operation == OP_NAME)
        return visit(context, formula->name);
    for (size_t i = 0; formula && i < formula->count; i++)
        if (wording_visit_formula(formula->operands[i], visit, context) < 0)
            return -1;
    return 0;
}

int wording_visit(const struct wording *wording, wording_visitor *visit, void *context)
{
    for (size_t i = 0; wording && i < wording->count; i++) {
        const struct wording_choice *choice = &wording->choices[i];
        if (wording_visit_formula(choice->when, visit, context) < 0)
            return -1;
        for (size_t j = 0; j < choice->piece_count; j++)
            if (wording_visit_formula(choice->pieces[j].formula, visit, context) < 0)
                return -1;
    }
    return 0;
}
