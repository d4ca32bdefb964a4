#include "isa/hazard_rules.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "isa/facts.h"

enum { OPERAND_D, OPERAND_A, OPERAND_B, OPERAND_C };

static int number_in(const struct node *map, const char *key)
{
    return (int)strtol(node_text(map, key, "0"), NULL, 10);
}

struct hazard_limits hazard_limits_of(const struct isa_kernel *kernel, const struct mma_set *set, bool is_strict)
{
    const struct amd_target *target = facts_target_named(kernel->arch);
    const struct node *entry = target ? target->hazards : NULL;
    struct hazard_limits limits = {
        .exec_then_mfma = number_in(entry, "exec_then_mfma"),
        .valu_then_accvgpr_write = number_in(entry, "valu_then_accvgpr_write"),
        .accvgpr_write_then_c = number_in(entry, "accvgpr_write_then_c"),
        .accvgpr_write_then_read = number_in(entry, "accvgpr_write_then_read"),
        .accvgpr_read_then_memory = number_in(entry, "accvgpr_read_then_memory"),
        .dot_result = number_in(entry, "dot_result"),
        .f64_then_fma = number_in(entry, "f64_then_fma"),
        .wmma_result_as_input = number_in(entry, "wmma_result_as_input"),
        .doubts_mixed_accumulation = node_get(entry, "mfma_c_mixed") != NULL,
        .overlaps = node_get(entry, "overlaps"),
        .coexecution = node_get(entry, "coexecution"),
        .has_xnack_on = kernel->xnack == XNACK_ON,
        .is_strict = is_strict,
    };
    if (kernel->xnack == XNACK_ON || (kernel->xnack == XNACK_ANY && is_strict))
        limits.clause_break = number_in(entry, "clause_break");
    for (size_t i = 0; i < PIPELINE_RULES; i++)
        if (is_strict || pipeline_rules[i].basis != PIPELINE_ONLY_LLVM)
            limits.has_pipeline_rules |= (limits.pipeline[i] = number_in(entry, pipeline_rules[i].name)) > 0;
    for (size_t i = 0; limits.coexecution && i < limits.coexecution->count; i++)
        if (number_in(&limits.coexecution->children[i], "waits") >= limits.longest)
            limits.longest = number_in(&limits.coexecution->children[i], "waits") + 1;
    for (size_t i = 0; set && i < set->count; i++)
        for (size_t wait = 0; wait < MMA_WAITS; wait++)
            if (set->items[i].waits[wait] > limits.longest)
                limits.longest = set->items[i].waits[wait];
    return limits;
}

static bool is_mfma(const struct hazard_step *step)
{
    return step->matrix && step->matrix->kind == MMA_MFMA;
}

static bool is_valu(const struct hazard_step *step)
{
    return step->instruction->kind == CLASS_VECTOR;
}

static bool is_memory(const struct hazard_step *step)
{
    return step->instruction->kind == CLASS_MEMORY || step->instruction->kind == CLASS_SHARED;
}

static struct operand operand_of(const struct hazard_query *query)
{
    return query->consumer->operands.items[query->operand];
}

/* A sparse instruction accumulates into D, and has its index where others have C. */
static size_t position_of_c(const struct hazard_step *step)
{
    return hazard_step_is(step, "v_smfmac") || hazard_step_is(step, "v_swmmac") ? OPERAND_D : OPERAND_C;
}

static const char *inputs_of(const struct mma_instruction *matrix)
{
    const char *family = matrix->a->family;
    return strcmp(family, "f64") == 0 || strcmp(family, "f32") == 0 ? family : "narrow";
}

static int overlap_waits(const struct hazard_limits *limits, const struct mma_instruction *first,
                         const struct mma_instruction *second)
{
    /* If D is one aligned register pair, the C of another such instruction is either the same pair or apart from it. So
     * the table has no entry for a partial overlap. */
    int waits =
        first->waits[first->waits[MMA_WAIT_OVERLAPS_C] == MMA_NO_WAIT ? MMA_WAIT_RESULT_AS_C : MMA_WAIT_OVERLAPS_C];
    for (size_t i = 0; limits->overlaps && i < limits->overlaps->count; i++) {
        const struct node *entry = &limits->overlaps->children[i];
        int passes = number_in(entry, "passes");
        if (strcmp(node_text(entry, "first", ""), inputs_of(first)) == 0 &&
            strcmp(node_text(entry, "second", ""), inputs_of(second)) == 0 &&
            (!passes || passes * 4 == (int)first->cycles))
            return strcmp(node_text(entry, "change", ""), "none") == 0 ? 0 : waits + number_in(entry, "change");
    }
    return waits;
}

static struct hazard_need need_of_mfma(const struct hazard_query *query, const struct hazard_step *producer)
{
    const int *waits = producer->matrix->waits;
    struct operand mine = operand_of(query), result = producer->operands.items[OPERAND_D];
    if (query->operand != position_of_c(query->consumer))
        return (struct hazard_need){"mfma_ab", "an MFMA takes an MFMA's result as an input before it is written",
                                    waits[MMA_WAIT_RESULT_AS_AB], NULL};
    bool is_same = mine.first == result.first && mine.count == result.count;
    int overlap = overlap_waits(query->limits, producer->matrix, query->consumer->matrix);
    if (is_same && query->limits->doubts_mixed_accumulation && !waits[MMA_WAIT_RESULT_AS_C] &&
        producer->matrix != query->consumer->matrix)
        return (struct hazard_need){"mfma_c_mixed", "an MFMA accumulates onto the result of a different MFMA", overlap,
                                    "LLVM 22 does not pad this pair; LLVM pull request 218363 proposes to"};
    if (is_same)
        return (struct hazard_need){"mfma_c_same", "an MFMA accumulates onto a result before it is written",
                                    waits[MMA_WAIT_RESULT_AS_C], NULL};
    return (struct hazard_need){"mfma_c_overlap", "an MFMA's C overlaps a result that is not yet written", overlap,
                                NULL};
}

static int result_reach(const struct hazard_query *query)
{
    const struct hazard_step *consumer = query->consumer;
    bool applies = is_mfma(consumer) ? operand_of(query).is_read : is_valu(consumer) || is_memory(consumer);
    return applies && operand_of(query).count ? query->limits->longest : 0;
}

static bool result_matches(const struct hazard_query *query, const struct hazard_step *producer,
                           struct hazard_need *need)
{
    if (!is_mfma(producer) || !hazard_step_writes(producer, operand_of(query)))
        return false;
    const int *waits = producer->matrix->waits;
    if (is_mfma(query->consumer))
        *need = need_of_mfma(query, producer);
    else if (is_valu(query->consumer) && operand_of(query).is_read)
        *need = (struct hazard_need){"valu_read", "a VALU instruction reads an MFMA's result before it is written",
                                     waits[MMA_WAIT_VALU_READ], NULL};
    else if (is_valu(query->consumer))
        *need = (struct hazard_need){"valu_write", "a VALU instruction writes a register that an MFMA will overwrite",
                                     waits[MMA_WAIT_VALU_WRITE], NULL};
    else if (operand_of(query).is_read)
        *need = (struct hazard_need){"mem_read", "a memory instruction reads an MFMA's result before it is written",
                                     waits[MMA_WAIT_MEMORY_READ], NULL};
    else
        *need = (struct hazard_need){"load_write", "a load writes a register that an MFMA will overwrite",
                                     waits[MMA_WAIT_LOAD_WRITE], NULL};
    return true;
}

static int overwrite_reach(const struct hazard_query *query)
{
    return operand_of(query).is_written && !is_mfma(query->consumer) ? result_reach(query) : 0;
}

static bool overwrite_matches(const struct hazard_query *query, const struct hazard_step *producer,
                              struct hazard_need *need)
{
    if (!is_mfma(producer) || producer->matrix->waits[MMA_WAIT_C_OVERWRITTEN] <= 0)
        return false;
    *need = (struct hazard_need){"srcc_overwrite", "an MFMA's C is overwritten before the MFMA has read it",
                                 producer->matrix->waits[MMA_WAIT_C_OVERWRITTEN], NULL};
    return operands_overlap(producer->operands.items[position_of_c(producer)], operand_of(query));
}

/* Where AGPRs are a file of their own, the moves to and from it go through the matrix unit and have their own waits. */
static int input_reach(const struct hazard_query *query)
{
    const struct hazard_limits *limits = query->limits;
    const struct hazard_step *consumer = query->consumer;
    bool is_separate_agpr = limits->accvgpr_write_then_read && operand_of(query).first >= FIRST_AGPR;
    if (!operand_of(query).count || !operand_of(query).is_read)
        return 0;
    if (is_separate_agpr)
        return is_mfma(consumer) && query->operand == OPERAND_C ? limits->accvgpr_write_then_c
                                                                : limits->accvgpr_write_then_read;
    if (is_mfma(consumer))
        return consumer->matrix->waits[MMA_WAIT_VALU_THEN_MFMA];
    if (is_memory(consumer))
        return limits->accvgpr_read_then_memory;
    return hazard_step_is(consumer, "v_accvgpr_write") ? limits->valu_then_accvgpr_write : 0;
}

static bool input_matches(const struct hazard_query *query, const struct hazard_step *producer,
                          struct hazard_need *need)
{
    if (!is_valu(producer) || !hazard_step_writes(producer, operand_of(query)) ||
        (query->limits->dot_result && hazard_step_is(producer, "v_dot")) ||
        (is_memory(query->consumer) && !hazard_step_is(producer, "v_accvgpr_read")))
        return false;
    if (is_mfma(query->consumer))
        *need =
            (struct hazard_need){"valu_then_mfma", "an MFMA reads a register before a VALU instruction has written it",
                                 input_reach(query), NULL};
    else
        *need = (struct hazard_need){"accvgpr_move", "a value moving to or from an AGPR is read before it is written",
                                     input_reach(query), NULL};
    return true;
}

static int exec_reach(const struct hazard_query *query)
{
    bool applies = is_mfma(query->consumer) ||
                   (query->limits->valu_then_accvgpr_write && hazard_step_is(query->consumer, "v_accvgpr_write"));
    return applies && query->operand == 0 ? query->limits->exec_then_mfma : 0;
}

static bool exec_matches(const struct hazard_query *query, const struct hazard_step *producer, struct hazard_need *need)
{
    *need = (struct hazard_need){"exec_then_mfma", "the matrix unit starts before a VALU instruction has written EXEC",
                                 query->limits->exec_then_mfma, NULL};
    return producer->operands.writes_exec;
}

static int dot_reach(const struct hazard_query *query)
{
    return !is_mfma(query->consumer) && result_reach(query) ? query->limits->dot_result : 0;
}

static size_t opcode_length(const char *mnemonic)
{
    bool has_encoding = text_ends_with(mnemonic, "_e32") || text_ends_with(mnemonic, "_e64");
    return strlen(mnemonic) - (has_encoding ? strlen("_e32") : 0);
}

static bool dot_matches(const struct hazard_query *query, const struct hazard_step *producer, struct hazard_need *need)
{
    if (!hazard_step_is(producer, "v_dot") || !hazard_step_writes(producer, operand_of(query)))
        return false;
    const char *first = producer->instruction->mnemonic, *second = query->consumer->instruction->mnemonic;
    bool accumulates = opcode_length(first) == opcode_length(second) &&
                       strncmp(first, second, opcode_length(first)) == 0 &&
                       (query->operand == OPERAND_D || query->operand == OPERAND_C);
    *need = (struct hazard_need){"dot_result", "a dot product's result is used before it is written",
                                 accumulates ? 0 : query->limits->dot_result, NULL};
    return true;
}

static int f64_reach(const struct hazard_query *query)
{
    bool applies = hazard_step_is(query->consumer, "v_fma_f64") || hazard_step_is(query->consumer, "v_fmac_f64");
    return applies && query->operand == 0 ? query->limits->f64_then_fma : 0;
}

static bool f64_matches(const struct hazard_query *query, const struct hazard_step *producer, struct hazard_need *need)
{
    *need = (struct hazard_need){"f64_then_fma", "an f64 FMA starts too soon after an f64 MFMA",
                                 query->limits->f64_then_fma, NULL};
    return is_mfma(producer) && strcmp(inputs_of(producer->matrix), "f64") == 0;
}

static bool is_wmma(const struct hazard_step *step)
{
    return hazard_step_is(step, "v_wmma") || hazard_step_is(step, "v_swmmac");
}

/* A, B, or the index of a sparse A. */
static bool is_factor(const struct hazard_step *step, size_t operand)
{
    return operand != OPERAND_D && operand != position_of_c(step) && operand <= OPERAND_C;
}

/* The number of later vector instructions that can issue while a WMMA is still running. */
static int coexecution_waits(const struct hazard_limits *limits, const struct hazard_step *wmma)
{
    const struct operand *operands = wmma->operands.items;
    for (size_t i = 0; limits->coexecution && i < limits->coexecution->count; i++) {
        const struct node *entry = &limits->coexecution->children[i];
        int registers = number_in(entry, "registers");
        if (fnmatch(node_text(entry, "name", ""), wmma->instruction->mnemonic, 0) == 0 &&
            (!registers || operands[OPERAND_A].count == registers || operands[OPERAND_B].count == registers))
            return number_in(entry, "waits");
    }
    return 0;
}

static int wmma_reach(const struct hazard_query *query)
{
    if (!query->limits->wmma_result_as_input || !is_wmma(query->consumer) ||
        !is_factor(query->consumer, query->operand))
        return 0;
    return query->limits->coexecution ? query->limits->longest : query->limits->wmma_result_as_input;
}

static bool wmma_matches(const struct hazard_query *query, const struct hazard_step *producer, struct hazard_need *need)
{
    if (!is_wmma(producer) || !hazard_step_writes(producer, operand_of(query)))
        return false;
    int beside = coexecution_waits(query->limits, query->consumer) ? coexecution_waits(query->limits, producer) : 0;
    *need = (struct hazard_need){"wmma_ab", "a WMMA takes the previous WMMA's result as an input",
                                 beside + query->limits->wmma_result_as_input, NULL};
    return true;
}

static int coexecution_reach(const struct hazard_query *query)
{
    bool applies = query->limits->coexecution && is_valu(query->consumer) && operand_of(query).count &&
                   !hazard_step_is_transcendental(query->consumer);
    return applies ? query->limits->longest : 0;
}

static bool coexecution_matches(const struct hazard_query *query, const struct hazard_step *producer,
                                struct hazard_need *need)
{
    if (!is_wmma(producer))
        return false;
    *need = (struct hazard_need){"wmma_valu", "a VALU instruction uses a WMMA's result before it is written",
                                 coexecution_waits(query->limits, producer), NULL};
    return hazard_step_writes(producer, operand_of(query));
}

static int factor_reach(const struct hazard_query *query)
{
    return operand_of(query).is_written ? coexecution_reach(query) : 0;
}

static bool factor_matches(const struct hazard_query *query, const struct hazard_step *producer,
                           struct hazard_need *need)
{
    for (size_t i = 0; is_wmma(producer) && i < producer->operands.count; i++) {
        if (!is_factor(producer, i) || !operands_overlap(producer->operands.items[i], operand_of(query)))
            continue;
        *need =
            (struct hazard_need){"wmma_input_overwrite", "a WMMA's input is overwritten before the WMMA has read it",
                                 coexecution_waits(query->limits, producer), NULL};
        return true;
    }
    return false;
}

const struct hazard_rule hazard_rules[] = {
    {result_reach, result_matches, false}, {overwrite_reach, overwrite_matches, false},
    {input_reach, input_matches, false},   {exec_reach, exec_matches, false},
    {dot_reach, dot_matches, false},       {f64_reach, f64_matches, false},
    {wmma_reach, wmma_matches, true},      {coexecution_reach, coexecution_matches, true},
    {factor_reach, factor_matches, true},  {NULL, NULL, false},
};

static int pipeline_reach(const struct hazard_query *query)
{
    int waits = query->limits->pipeline[query->pipeline_rule];
    return waits && pipeline_rules[query->pipeline_rule].concerns(query->consumer) ? waits : 0;
}

static bool pipeline_matches(const struct hazard_query *query, const struct hazard_step *producer,
                             struct hazard_need *need)
{
    const struct pipeline_rule *rule = &pipeline_rules[query->pipeline_rule];
    *need = (struct hazard_need){
        rule->name, rule->cause, query->limits->pipeline[query->pipeline_rule],
        rule->basis == PIPELINE_ONLY_LLVM ? "LLVM pads this pair, but the ISA guide asks for no wait" : NULL};
    return rule->depends(producer, query->consumer);
}

const struct hazard_rule hazard_pipeline_rule = {pipeline_reach, pipeline_matches, false};
