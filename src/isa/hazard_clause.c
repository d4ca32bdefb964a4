/* After checkSoftClauseHazards in LLVM's hazard recognizer. */
#include "isa/hazard_clause.h"

#include <string.h>

/* How far LLVM looks back in a kernel that uses no AGPRs. */
enum { SHORT_REACH = 5 };

bool hazard_clause_continues(const struct hazard_step *earlier, const struct hazard_step *later)
{
    if (later->instruction->kind == CLASS_MEMORY)
        return earlier->instruction->kind == CLASS_MEMORY;
    return hazard_step_is_scalar_memory(later) && hazard_step_is_scalar_memory(earlier);
}

static bool has_result(const struct hazard_step *step)
{
    if (step->instruction->kind == CLASS_MEMORY)
        return step->operands.items[0].is_written;
    return hazard_step_mentions(step, "_load") || hazard_step_mentions(step, "time") ||
           (hazard_step_mentions(step, "_atomic") && strstr(step->instruction->operands, "glc"));
}

/* A load without a result goes to LDS. */
static bool stores(const struct hazard_step *step)
{
    return hazard_step_mentions(step, "_store") || hazard_step_mentions(step, "_atomic") ||
           (hazard_step_mentions(step, "_load") && !has_result(step));
}

static bool overwrites_input(const struct hazard_step *writer, const struct hazard_step *reader)
{
    if (!has_result(writer))
        return false;
    for (size_t i = 0; i < reader->operands.count; i++)
        if (reader->operands.items[i].is_read && hazard_step_writes(writer, reader->operands.items[i]))
            return true;
    for (size_t i = has_result(reader) && !stores(reader); i < OPERAND_LIMIT; i++)
        if (hazard_step_writes_scalars(writer, reader->scalars[i]))
            return true;
    return false;
}

/* What counts as a conflict. Each includes those before it. */
enum scope { SCOPE_LOADS, SCOPE_HALF_LOADS, SCOPE_STORES };

/* As hazard_clause_conflict. LLVM never parts an instruction from earlier ones that only store, so neither does this.
 */
static size_t find_conflict(const struct hazard_step *const *clause, size_t count, enum scope scope)
{
    bool follows_result = false, conflicts = scope == SCOPE_STORES && stores(clause[0]);
    for (size_t back = 0; back < count; back++) {
        const struct hazard_step *earliest = clause[back];
        conflicts |= scope >= SCOPE_HALF_LOADS && hazard_step_merges_result(earliest);
        for (size_t i = 0; i <= back; i++)
            if (scope == SCOPE_STORES || (has_result(earliest) && has_result(clause[i])))
                conflicts |= overwrites_input(earliest, clause[i]) || overwrites_input(clause[i], earliest);
        follows_result |= back > 0 && has_result(earliest);
        if (conflicts && follows_result)
            return back;
    }
    return 0;
}

size_t hazard_clause_conflict(const struct hazard_limits *limits, const struct hazard_step *const *clause, size_t count,
                              struct hazard_need *need)
{
    size_t back = find_conflict(clause, count, SCOPE_LOADS);
    *need = (struct hazard_need){"clause_overwrite", "a load overwrites an input of its clause, which XNACK may repeat",
                                 limits->clause_break, NULL};
    if (!limits->has_xnack_on)
        need->doubt = "it matters only with XNACK on, and this code is built for either setting";
    else if (back > SHORT_REACH)
        need->doubt = "LLVM does not always part instructions that are this far apart in a clause";
    if (back || !limits->is_strict)
        return back;
    *need = (struct hazard_need){"clause_d16", "a d16 load shares a clause with another load, which XNACK may repeat",
                                 limits->clause_break, "LLVM counts the half that a d16 load keeps as an input"};
    if ((back = find_conflict(clause, count, SCOPE_HALF_LOADS)))
        return back;
    *need = (struct hazard_need){"clause_store", "a store shares a clause with a load, which XNACK may repeat",
                                 limits->clause_break, "LLVM parts them in case they use the same address"};
    return find_conflict(clause, count, SCOPE_STORES);
}
