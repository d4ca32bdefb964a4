#include "isa/hazard_step.h"

#include <ctype.h>
#include <string.h>

static const char word_letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* A number, or a sum of numbers as inline assembly makes them. SCALAR_LIMIT for anything else. */
static long read_index(const char **at)
{
    long index = 0;
    do {
        *at += strspn(*at, " +");
        char *end = NULL;
        long term = isdigit((unsigned char)**at) ? strtol(*at, &end, (*at)[1] == 'x' ? 16 : 10) : SCALAR_LIMIT;
        if (term >= SCALAR_LIMIT || (index += term) >= SCALAR_LIMIT)
            return SCALAR_LIMIT;
        *at = end + strspn(end, " ");
    } while (**at == '+');
    return index;
}

/* Reads vcc, s7 or s[4:7] from a word of `length` letters. Any other word leaves `out` as it is. */
static bool read_scalars(const char *word, size_t length, struct scalars *out)
{
    static const struct {
        const char *name;
        struct scalars registers;
    } named[] = {{"vcc", {SCALAR_VCC, 2}},
                 {"vcc_lo", {SCALAR_VCC, 1}},
                 {"vcc_hi", {SCALAR_VCC + 1, 1}},
                 {"exec", {SCALAR_EXEC, 2}},
                 {"exec_lo", {SCALAR_EXEC, 1}},
                 {"exec_hi", {SCALAR_EXEC + 1, 1}},
                 {"m0", {SCALAR_M0, 1}},
                 {"flat_scratch", {SCALAR_FLAT_SCRATCH, 2}},
                 {"flat_scratch_lo", {SCALAR_FLAT_SCRATCH, 1}},
                 {"flat_scratch_hi", {SCALAR_FLAT_SCRATCH + 1, 1}}};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (length == strlen(named[i].name) && strncasecmp(word, named[i].name, length) == 0)
            *out = named[i].registers;
    size_t prefix = strncasecmp(word, "ttmp", 4) == 0 ? 4 : tolower((unsigned char)*word) == 's';
    const char *at = word + prefix;
    bool is_range = *at == '[';
    if (!prefix || (!is_range && (length == prefix || prefix + strspn(at, "0123456789") != length)))
        return true;
    at += is_range;
    long base = prefix == 1 ? 0 : SCALAR_TTMP, first = read_index(&at), last = first;
    if (is_range && *at == ':') {
        at++;
        last = read_index(&at);
    }
    if (last < first || base + last >= SCALAR_LIMIT || (is_range && *at != ']'))
        return false;
    *out = (struct scalars){(uint8_t)(base + first), (uint8_t)(last - first + 1)};
    return true;
}

static size_t count_results(const struct hazard_step *step)
{
    const struct isa_instruction *instruction = step->instruction;
    if (instruction->kind == CLASS_SCALAR)
        return !hazard_step_is(step, "s_cmp") && !hazard_step_is(step, "s_bitcmp") &&
               !hazard_step_is(step, "s_setvskip");
    if (instruction->kind != CLASS_VECTOR && instruction->kind != CLASS_MATRIX)
        return 0;
    bool has_carry = strstr(instruction->mnemonic, "_co_") || hazard_step_is(step, "v_div_scale") ||
                     hazard_step_is(step, "v_mad_u64_u32") || hazard_step_is(step, "v_mad_i64_i32");
    return has_carry ? 2 : 1;
}

bool hazard_step_read_scalars(struct hazard_step *step, bool for_clauses)
{
    step->results = count_results(step);
    /* Of any other scalar instruction only the result matters, and its other operands may well be symbols. */
    if (!step->operands.count && !(for_clauses && hazard_step_is_scalar_memory(step))) {
        const char *first = step->instruction->operands;
        (void)read_scalars(first, strspn(first, word_letters), &step->scalars[0]);
        return true;
    }
    size_t operand = 0;
    long depth = 0;
    for (const char *at = step->instruction->operands; *at && operand < OPERAND_LIMIT;) {
        size_t length = strspn(at, word_letters);
        if (length && !read_scalars(at, length, &step->scalars[operand]))
            return false;
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        operand += *at == ',' && depth == 0;
        at += length ? length : 1;
    }
    return true;
}

bool hazard_step_writes(const struct hazard_step *step, struct operand registers)
{
    for (size_t i = 0; i < step->operands.count; i++)
        if (step->operands.items[i].is_written && operands_overlap(step->operands.items[i], registers))
            return true;
    return false;
}

static bool scalars_overlap(struct scalars a, struct scalars b)
{
    return a.count && b.count && a.first < b.first + b.count && b.first < a.first + a.count;
}

bool hazard_step_writes_scalars(const struct hazard_step *step, struct scalars registers)
{
    for (size_t i = 0; i < step->results; i++)
        if (scalars_overlap(step->scalars[i], registers))
            return true;
    return step->operands.writes_exec && scalars_overlap((struct scalars){SCALAR_EXEC, 2}, registers);
}

static bool is_one_of(const struct hazard_step *step, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (hazard_step_is(step, prefixes[i]))
            return true;
    return false;
}

bool hazard_step_is_scalar_memory(const struct hazard_step *step)
{
    static const char *const names[] = {"s_load_",   "s_store_",    "s_buffer_", "s_scratch_",   "s_atomic_",
                                        "s_dcache_", "s_atc_probe", "s_memtime", "s_memrealtime"};
    return step->instruction->kind == CLASS_SCALAR && is_one_of(step, names, COUNT_OF(names));
}

bool hazard_step_is_transcendental(const struct hazard_step *step)
{
    static const char *const names[] = {"v_exp_", "v_log_", "v_rcp_",  "v_rsq_", "v_sqrt_",
                                        "v_sin_", "v_cos_", "v_tanh_", "v_s_"};
    return is_one_of(step, names, COUNT_OF(names));
}

bool hazard_step_merges_result(const struct hazard_step *step)
{
    static const char *const names[] = {"v_cvt_pk_fp8_",
                                        "v_cvt_pk_bf8_",
                                        "v_cvt_sr_",
                                        "v_cvt_scalef32_f16_",
                                        "v_cvt_scalef32_pk_fp8_",
                                        "v_cvt_scalef32_pk_bf8_",
                                        "v_cvt_scalef32_pk_fp4_",
                                        "v_cvt_scalef32_sr_fp8_",
                                        "v_cvt_scalef32_sr_bf8_",
                                        "v_cvt_scalef32_sr_pk_fp4_",
                                        "v_fma_mixlo_",
                                        "v_fma_mixhi_",
                                        "v_writelane_"};
    if (step->instruction->kind == CLASS_VECTOR)
        return is_one_of(step, names, COUNT_OF(names));
    return step->operands.items[0].is_written && hazard_step_mentions(step, "_d16") &&
           !hazard_step_mentions(step, "_format_");
}
