/* From the table "Required Software-inserted Wait States" of the CDNA ISA guides, and LLVM's hazard recognizer. */
#include "isa/hazard_pipeline.h"

#include <string.h>

enum { LANE_SELECT = 2, BUFFER_OFFSET = 3, WIDEST_SAFE_STORE = 2 };

static bool has_modifier(const struct hazard_step *step, const char *modifier)
{
    return strcasestr(step->instruction->operands, modifier) != NULL;
}

static bool is_valu(const struct hazard_step *step)
{
    return step->instruction->kind == CLASS_VECTOR;
}

static bool is_valu_or_mfma(const struct hazard_step *step)
{
    return is_valu(step) || step->instruction->kind == CLASS_MATRIX;
}

static bool is_vector_memory(const struct hazard_step *step)
{
    return step->instruction->kind == CLASS_MEMORY;
}

static bool may_reach_scratch(const struct hazard_step *step)
{
    return hazard_step_is(step, "flat_") || hazard_step_is(step, "scratch_");
}

static bool is_memory_or_lds(const struct hazard_step *step)
{
    return is_vector_memory(step) || step->instruction->kind == CLASS_SHARED;
}

static bool returns_from_trap(const struct hazard_step *step)
{
    return hazard_step_is(step, "s_rfe");
}

static bool is_ordinary_valu(const struct hazard_step *step)
{
    return is_valu_or_mfma(step) && !hazard_step_is_transcendental(step);
}

/* A listing may leave out the suffix, but not the lane pattern. */
static bool is_dpp(const struct hazard_step *step)
{
    return is_valu(step) && (hazard_step_mentions(step, "_dpp") || has_modifier(step, "quad_perm:") ||
                             has_modifier(step, " row_") || has_modifier(step, " wave_"));
}

static bool selects_lane(const struct hazard_step *step)
{
    return hazard_step_is(step, "v_readlane") || hazard_step_is(step, "v_writelane");
}

static bool reads_lane(const struct hazard_step *step)
{
    return hazard_step_is(step, "v_readlane") || hazard_step_is(step, "v_readfirstlane");
}

static bool accesses_lane(const struct hazard_step *step)
{
    return selects_lane(step) || reads_lane(step);
}

static bool is_permlane(const struct hazard_step *step)
{
    return hazard_step_is(step, "v_permlane");
}

static bool is_div_fmas(const struct hazard_step *step)
{
    return hazard_step_is(step, "v_div_fmas");
}

/* Its last operand has one bit for each lane. */
static bool takes_carry(const struct hazard_step *step)
{
    return hazard_step_is(step, "v_cndmask") || hazard_step_is(step, "v_addc_") || hazard_step_is(step, "v_subb");
}

static bool is_load_to_lds(const struct hazard_step *step)
{
    return is_vector_memory(step) && (hazard_step_mentions(step, "_lds_") || has_modifier(step, " lds"));
}

static bool is_buffer_load_to_lds(const struct hazard_step *step)
{
    return is_load_to_lds(step) && hazard_step_is(step, "buffer_load");
}

static bool uses_m0_early(const struct hazard_step *step)
{
    return hazard_step_is(step, "s_sendmsg") || hazard_step_is(step, "s_ttracedata") ||
           hazard_step_is(step, "s_movrel") || hazard_step_mentions(step, "_addtid") ||
           hazard_step_is(step, "ds_gws") || hazard_step_is(step, "v_interp") ||
           (is_valu(step) && has_modifier(step, "lds_direct")) ||
           (step->instruction->kind == CLASS_SHARED && has_modifier(step, " gds")) ||
           (is_load_to_lds(step) && !is_buffer_load_to_lds(step));
}

static bool accesses_hardware_register(const struct hazard_step *step)
{
    return hazard_step_is(step, "s_getreg") || hazard_step_is(step, "s_setreg");
}

static bool valu_writes(const struct hazard_step *producer, struct scalars registers)
{
    return is_valu(producer) && hazard_step_writes_scalars(producer, registers);
}

static bool writes_scalar_input(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    for (size_t i = consumer->results; i + takes_carry(consumer) < consumer->operands.count; i++)
        if (valu_writes(producer, consumer->scalars[i]))
            return true;
    return false;
}

static bool writes_carry(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return consumer->operands.count && valu_writes(producer, consumer->scalars[consumer->operands.count - 1]);
}

static bool writes_lane_select(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return valu_writes(producer, consumer->scalars[LANE_SELECT]);
}

static bool writes_vcc(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    (void)consumer;
    return valu_writes(producer, (struct scalars){SCALAR_VCC, 2});
}

static bool writes_exec(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    (void)consumer;
    return valu_writes(producer, (struct scalars){SCALAR_EXEC, 2});
}

static bool writes_scratch_base(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    (void)consumer;
    return valu_writes(producer, (struct scalars){SCALAR_FLAT_SCRATCH, 2});
}

static bool writes_m0(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    (void)consumer;
    if (hazard_step_is(producer, "s_set_gpr_idx_"))
        return !hazard_step_is(producer, "s_set_gpr_idx_off");
    return producer->instruction->kind == CLASS_SCALAR &&
           hazard_step_writes_scalars(producer, (struct scalars){SCALAR_M0, 1});
}

static bool writes_vector_input(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    for (size_t i = 0; is_valu(producer) && i < consumer->operands.count; i++)
        if (consumer->operands.items[i].is_read && hazard_step_writes(producer, consumer->operands.items[i]))
            return true;
    return false;
}

static bool writes_destination(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return is_valu(producer) && hazard_step_writes(producer, consumer->operands.items[0]);
}

static bool writes_any_operand(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return writes_vector_input(producer, consumer) || writes_destination(producer, consumer);
}

/* Before DPP, LLVM pads after loads too. */
static bool writes_or_loads_operand(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    for (size_t i = 0; producer->instruction->kind != CLASS_MATRIX && i < consumer->operands.count; i++)
        if (hazard_step_writes(producer, consumer->operands.items[i]))
            return true;
    return false;
}

/* DPP takes only its first input from another lane. */
static bool writes_shuffled_input(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return is_valu(producer) && hazard_step_writes(producer, consumer->operands.items[consumer->results]);
}

static bool transcendental_writes_input(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return writes_vector_input(producer, consumer) && hazard_step_is_transcendental(producer);
}

/* Whether the result is moved to another place in its register: by SDWA's dst_sel, or by op_sel's entries after those
 * of the inputs. In packed and mixed instructions op_sel is about the inputs alone. */
static bool shifts_result(const struct hazard_step *step)
{
    if (has_modifier(step, "dst_sel:"))
        return !has_modifier(step, "dst_sel:DWORD");
    const char *list = strcasestr(step->instruction->operands, "op_sel:[");
    if (!list || hazard_step_is(step, "v_pk_") || hazard_step_is(step, "v_dot") || hazard_step_mentions(step, "_mix"))
        return false;
    bool picks_byte = hazard_step_mentions(step, "_sr_fp8_") || hazard_step_mentions(step, "_sr_bf8_") ||
                      hazard_step_mentions(step, "_pk_fp4_");
    size_t entry = 0, first = picks_byte ? 2 : step->operands.count - 1;
    for (; *list && *list != ']'; list++)
        if ((entry += *list == ',') >= first && *list == '1')
            return true;
    return false;
}

static bool shifts_input(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return writes_vector_input(producer, consumer) && shifts_result(producer);
}

static bool shifts_destination(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return writes_destination(producer, consumer) && shifts_result(producer);
}

/* LLVM keeps op_sel_hi of the first input in the bit that elsewhere shifts the result, and pads after both alike. That
 * entry is 1 by default in packed instructions, and 0 in mixed ones; v_pk_fmac_f16 has none. LLVM also pads after every
 * stochastic rounding to FP4, whichever byte it writes. */
static bool packs_result(const struct hazard_step *step)
{
    if (hazard_step_is(step, "v_pk_") || hazard_step_is(step, "v_dot2_"))
        return !hazard_step_is(step, "v_pk_fmac_") && !has_modifier(step, "op_sel_hi:[0");
    return hazard_step_mentions(step, "_sr_pk_fp4_") ||
           (hazard_step_mentions(step, "_mix") && has_modifier(step, "op_sel_hi:[1"));
}

static bool packs_operand(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return writes_any_operand(producer, consumer) && packs_result(producer);
}

static bool delays_input(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return transcendental_writes_input(producer, consumer) || shifts_input(producer, consumer) ||
           packs_operand(producer, consumer);
}

/* A VALU instruction never ends a path, so a producer that is one has an instruction after it. */
static bool writes_input_before_f64_mfma(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return writes_vector_input(producer, consumer) && text_starts_with(producer->instruction[1].mnemonic, "v_mfma_f64");
}

static bool writes_input_before_agpr_move(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return writes_vector_input(producer, consumer) && text_starts_with(producer->instruction[1].mnemonic, "v_accvgpr_");
}

static bool has_scalar_offset(const struct hazard_step *step)
{
    return hazard_step_mentions(step, "buffer_") && step->scalars[BUFFER_OFFSET].count;
}

static bool stores_wide_destination(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    if (!is_vector_memory(producer) || hazard_step_is(producer, "image_"))
        return false;
    for (size_t i = 0; i < producer->operands.count; i++) {
        struct operand data = producer->operands.items[i];
        if (data.is_read && data.count > WIDEST_SAFE_STORE && hazard_step_writes(consumer, data))
            return true;
    }
    return false;
}

/* By the ISA guides, a buffer store whose offset is in an SGPR takes long enough by itself. */
static bool stores_destination(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return stores_wide_destination(producer, consumer) && !has_scalar_offset(producer);
}

static bool stores_destination_at_scalar_offset(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    return stores_wide_destination(producer, consumer) && has_scalar_offset(producer);
}

static bool sets_trap_status(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    (void)consumer;
    return hazard_step_is(producer, "s_setreg") && has_modifier(producer, "TRAPSTS");
}

static bool sets_hardware_register(const struct hazard_step *producer, const struct hazard_step *consumer)
{
    if (!hazard_step_is(producer, "s_setreg"))
        return false;
    const char *set = strcasestr(producer->instruction->operands, "hwreg(");
    const char *used = strcasestr(consumer->instruction->operands, "hwreg(");
    size_t length = set ? strcspn(set, ",)") : 0;
    return set && used && strcspn(used, ",)") == length && strncasecmp(set, used, length) == 0;
}

const struct pipeline_rule pipeline_rules[PIPELINE_RULES] = {
    {"sgpr_then_memory", "a memory instruction reads an SGPR before a VALU instruction has written it",
     PIPELINE_GUIDE_SGPR, is_vector_memory, writes_scalar_input},
    {"exec_then_memory", "a memory instruction starts before a VALU instruction has written EXEC", PIPELINE_ONLY_LLVM,
     is_vector_memory, writes_exec},
    {"scratch_base_then_memory",
     "a flat or scratch instruction starts before a VALU instruction has written FLAT_SCRATCH", PIPELINE_ONLY_LLVM,
     may_reach_scratch, writes_scratch_base},
    {"sgpr_then_valu", "a VALU instruction reads an SGPR before another has written it", PIPELINE_GUIDE_SGPR,
     is_valu_or_mfma, writes_scalar_input},
    {"sgpr_then_carry", "a carry or lane mask is read right after a VALU instruction wrote it", PIPELINE_ONLY_LLVM,
     takes_carry, writes_carry},
    {"sgpr_then_lane", "a lane is selected by an SGPR before a VALU instruction has written it", PIPELINE_GUIDE_SGPR,
     selects_lane, writes_lane_select},
    {"vcc_then_div_fmas", "v_div_fmas reads VCC before a VALU instruction has written it", PIPELINE_GUIDE, is_div_fmas,
     writes_vcc},
    {"vgpr_then_dpp", "a DPP instruction reads a register before a VALU instruction has written it", PIPELINE_GUIDE,
     is_dpp, writes_shuffled_input},
    {"vgpr_then_dpp_other", "an operand of a DPP instruction was just written", PIPELINE_ONLY_LLVM, is_dpp,
     writes_or_loads_operand},
    {"exec_then_dpp", "a DPP instruction starts before a VALU instruction has written EXEC", PIPELINE_GUIDE, is_dpp,
     writes_exec},
    {"vgpr_then_lane", "a lane is read before a VALU instruction has written its register", PIPELINE_GUIDE, reads_lane,
     writes_vector_input},
    {"exec_then_lane", "a lane is read or written before a VALU instruction has written EXEC", PIPELINE_GUIDE,
     accesses_lane, writes_exec},
    {"vgpr_then_permlane", "v_permlane reads a register before a VALU instruction has written it", PIPELINE_GUIDE,
     is_permlane, writes_vector_input},
    {"exec_then_permlane", "v_permlane starts before a VALU instruction has written EXEC", PIPELINE_GUIDE, is_permlane,
     writes_exec},
    {"trans_result", "a transcendental instruction's result is read before it is written", PIPELINE_GUIDE,
     is_ordinary_valu, transcendental_writes_input},
    {"shifted_result", "a result that SDWA or op_sel moves within its register is read before it is written",
     PIPELINE_GUIDE, is_valu_or_mfma, shifts_input},
    {"shifted_result_overwrite", "a register is written again right after SDWA or op_sel moved a result within it",
     PIPELINE_ONLY_LLVM, is_valu_or_mfma, shifts_destination},
    {"store_data_overwrite", "the data of a store wider than 8 bytes is overwritten before the store has read it",
     PIPELINE_GUIDE, is_valu_or_mfma, stores_destination},
    {"buffer_store_overwrite", "the data of a wide buffer store with its offset in an SGPR is overwritten at once",
     PIPELINE_ONLY_LLVM, is_valu_or_mfma, stores_destination_at_scalar_offset},
    {"packed_result", "a packed or mixed-precision result is used at once", PIPELINE_ONLY_LLVM, is_valu_or_mfma,
     packs_operand},
    {"result_then_lds_load", "a load to LDS takes a transcendental, shifted or packed result as its address at once",
     PIPELINE_ONLY_LLVM, is_load_to_lds, delays_input},
    {"f64_before_memory", "only an f64 MFMA lies between a VALU write and a memory instruction that reads it",
     PIPELINE_ONLY_LLVM, is_memory_or_lds, writes_input_before_f64_mfma},
    {"accvgpr_before_memory", "only an AGPR move lies between a VALU write and a memory instruction that reads it",
     PIPELINE_ONLY_LLVM, is_memory_or_lds, writes_input_before_agpr_move},
    {"m0_write", "M0 is used before a scalar instruction has written it", PIPELINE_GUIDE, uses_m0_early, writes_m0},
    {"m0_then_buffer_load", "a buffer load to LDS follows right after a write to M0", PIPELINE_ONLY_LLVM,
     is_buffer_load_to_lds, writes_m0},
    {"setreg", "a hardware register is used before s_setreg has written it", PIPELINE_GUIDE, accesses_hardware_register,
     sets_hardware_register},
    {"setreg_then_rfe", "a trap handler returns before s_setreg has written TRAPSTS", PIPELINE_GUIDE, returns_from_trap,
     sets_trap_status},
};
