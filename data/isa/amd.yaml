# An instruction has the class of the first pattern that matches its mnemonic.
classes:
  matrix: [v_mfma_*, v_smfmac_*, v_wmma_*, v_swmmac_*]
  wait: [s_nop, v_nop*, s_wait*, s_barrier*, s_sleep*, s_delay_alu]
  branch: [s_branch, s_cbranch_*, s_setpc_*, s_swappc_*, s_set_pc_*, s_swap_pc_*, s_call_*, s_endpgm*]
  other: [s_code_end, s_clause, s_sendmsg*, s_setprio*, s_trap, s_sethalt, exp, export]
  shared: [ds_*, lds_*]
  memory: [global_*, flat_*, scratch_*, buffer_*, tbuffer_*, image_*, tensor_*, cluster_*]
  vector: [v_*]
  scalar: [s_*]

# number: the low byte of a code object's e_flags.
# register_step: the VGPRs that one step of the kernel descriptor's count stands for in wave64; wave32 has twice that.
# unified: VGPRs and AGPRs share one file.
# matrix: the architecture whose matrix instructions the target has, and whose wait states unless `hazards` names another.
targets:
  gfx803: {number: 0x2a, register_step: 4}
  gfx900: {number: 0x2c, register_step: 4}
  gfx902: {number: 0x2d, register_step: 4}
  gfx904: {number: 0x2e, register_step: 4}
  gfx906: {number: 0x2f, register_step: 4}
  gfx908: {number: 0x30, register_step: 4, matrix: gfx908}
  gfx909: {number: 0x31, register_step: 4}
  gfx90a: {number: 0x3f, register_step: 8, unified: true, matrix: gfx90a}
  gfx90c: {number: 0x32, register_step: 4}
  gfx940: {number: 0x40, register_step: 8, unified: true, matrix: gfx940, hazards: gfx942}
  gfx941: {number: 0x4b, register_step: 8, unified: true, matrix: gfx941, hazards: gfx942}
  gfx942: {number: 0x4c, register_step: 8, unified: true, matrix: gfx942}
  gfx950: {number: 0x4f, register_step: 8, unified: true, matrix: gfx950}
  gfx9-generic: {number: 0x51, register_step: 4}
  gfx9-4-generic: {number: 0x5f, register_step: 8, unified: true, matrix: gfx942}
  gfx1010: {number: 0x33, register_step: 4}
  gfx1011: {number: 0x34, register_step: 4}
  gfx1012: {number: 0x35, register_step: 4}
  gfx1013: {number: 0x42, register_step: 4}
  gfx1030: {number: 0x36, register_step: 4}
  gfx1031: {number: 0x37, register_step: 4}
  gfx1032: {number: 0x38, register_step: 4}
  gfx1033: {number: 0x39, register_step: 4}
  gfx1034: {number: 0x3e, register_step: 4}
  gfx1035: {number: 0x3d, register_step: 4}
  gfx1036: {number: 0x45, register_step: 4}
  gfx10-1-generic: {number: 0x52, register_step: 4}
  gfx10-3-generic: {number: 0x53, register_step: 4}
  gfx1100: {number: 0x41, register_step: 4, matrix: gfx1100}
  gfx1101: {number: 0x46, register_step: 4, matrix: gfx1100}
  gfx1102: {number: 0x47, register_step: 4, matrix: gfx1100}
  gfx1103: {number: 0x44, register_step: 4, matrix: gfx1100}
  gfx1150: {number: 0x43, register_step: 4, matrix: gfx1100}
  gfx1151: {number: 0x4a, register_step: 4, matrix: gfx1100}
  gfx1152: {number: 0x55, register_step: 4, matrix: gfx1100}
  gfx1153: {number: 0x58, register_step: 4, matrix: gfx1100}
  gfx11-generic: {number: 0x54, register_step: 4, matrix: gfx1100}
  gfx1200: {number: 0x48, register_step: 4, matrix: gfx1201}
  gfx1201: {number: 0x4e, register_step: 4, matrix: gfx1201}
  gfx12-generic: {number: 0x59, register_step: 4, matrix: gfx1201}
  gfx1250: {number: 0x49, register_step: 8, hazards: gfx1250}
  gfx1251: {number: 0x5a, register_step: 8}

# The wait states that belong to no single matrix instruction; those that do are in data/mma/. All are LLVM 22's,
# but for buffer_store_overwrite, which LLVM's pull request 197267 added later.
# overlaps: how the wait before an MFMA whose C overlaps an earlier D changes when the two differ in their inputs
# (f64, f32, or narrow for all others). `passes` is that of the first; a change of `none` lifts the rule.
# mfma_c_mixed: an MFMA that accumulates onto another opcode's result may need the waits of an overlap.
# coexecution: for how many vector instructions a WMMA runs on beside them. The first entry that fits counts;
# `registers` is the size of A or of B.
hazards:
  gfx908:
    {exec_then_mfma: 4, valu_then_accvgpr_write: 2, accvgpr_write_then_c: 1, accvgpr_write_then_read: 3,
     accvgpr_read_then_memory: 2,
     sgpr_then_memory: 5, exec_then_memory: 5, sgpr_then_lane: 4, vcc_then_div_fmas: 4, vgpr_then_dpp: 2,
     vgpr_then_dpp_other: 2, exec_then_dpp: 5, m0_write: 1, m0_then_buffer_load: 1, setreg: 2, store_data_overwrite: 1,
     setreg_then_rfe: 1, clause_break: 1, accvgpr_before_memory: 2, scratch_base_then_memory: 5}
  gfx90a:
    {exec_then_mfma: 4, dot_result: 3, f64_then_fma: 2,
     sgpr_then_memory: 5, exec_then_memory: 5, sgpr_then_lane: 4, vcc_then_div_fmas: 4, vgpr_then_dpp: 2,
     vgpr_then_dpp_other: 2, exec_then_dpp: 5, m0_write: 1, m0_then_buffer_load: 1, setreg: 2, store_data_overwrite: 1,
     setreg_then_rfe: 1, clause_break: 1, f64_before_memory: 2, scratch_base_then_memory: 5,
     overlaps: [{first: f64, second: f32, change: none}, {first: f64, second: narrow, change: none},
                {first: f32, second: f64, change: 1}, {first: narrow, second: f64, change: 1}]}
  gfx942:
    {exec_then_mfma: 4, dot_result: 3, f64_then_fma: 2,
     sgpr_then_memory: 5, exec_then_memory: 5, sgpr_then_lane: 4, vcc_then_div_fmas: 4, vgpr_then_dpp: 2,
     vgpr_then_dpp_other: 2, exec_then_dpp: 5, m0_write: 1, m0_then_buffer_load: 1, setreg: 2, store_data_overwrite: 2,
     sgpr_then_valu: 2, sgpr_then_carry: 2, vgpr_then_lane: 1, exec_then_lane: 4, trans_result: 1, shifted_result: 1,
     setreg_then_rfe: 1, clause_break: 1, packed_result: 1, buffer_store_overwrite: 1, result_then_lds_load: 1,
     shifted_result_overwrite: 1, mfma_c_mixed: possible,
     overlaps: [{first: f64, second: narrow, change: none}, {first: f32, second: narrow, change: none}]}
  gfx950:
    {exec_then_mfma: 4, dot_result: 3, f64_then_fma: 2,
     sgpr_then_memory: 5, exec_then_memory: 5, sgpr_then_lane: 4, vcc_then_div_fmas: 4, vgpr_then_dpp: 2,
     vgpr_then_dpp_other: 2, exec_then_dpp: 5, m0_write: 1, m0_then_buffer_load: 1, setreg: 2, store_data_overwrite: 2,
     sgpr_then_valu: 2, sgpr_then_carry: 2, vgpr_then_lane: 1, exec_then_lane: 4, trans_result: 1, shifted_result: 1,
     setreg_then_rfe: 1, clause_break: 1, packed_result: 1, buffer_store_overwrite: 1, result_then_lds_load: 1,
     shifted_result_overwrite: 1, mfma_c_mixed: possible, vgpr_then_permlane: 2, exec_then_permlane: 4,
     overlaps: [{first: f64, second: narrow, change: none}, {first: f32, second: narrow, change: none},
                {first: narrow, second: f32, passes: 2, change: -1},
                {first: narrow, second: f64, passes: 2, change: -1}]}
  gfx1100: {wmma_result_as_input: 1}
  gfx1201: {wmma_result_as_input: 1}
  gfx1250:
    wmma_result_as_input: 1
    coexecution:
      - {name: v_wmma_f32_16x16x4_f32*, waits: 0}
      - {name: v_wmma_i32_*, waits: 8}
      - {name: v_wmma_*_f8f6f4*, registers: 16, waits: 8}
      - {name: v_wmma_*, waits: 4}
      - {name: v_swmmac_i32_*, waits: 4}
      - {name: v_swmmac_*, waits: 2}
