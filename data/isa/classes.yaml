# Classes of instructions, for the pc__ inputs of formulas and for blame. An instruction can be in several.
#   nvidia, amd   patterns for the mnemonic; NVIDIA's may also match the part before the first dot
#   constants     NVIDIA instructions with one of these 32-bit operands
#   inputs        patterns for the type of a matrix instruction's A
#   of, unless    earlier classes whose instructions are added, or taken out again
#   sequence      The class is a routine that the compiler writes out, and the rest only finds a telltale instruction
#                 of it. So it also takes the instructions of the classes `takes` from the same source line or, with no
#                 line table, from among the next `length`.
classes:
  any: {nvidia: ["*"], amd: ["*"]}

  global_load:
    nvidia: [LDG, LD, LDGSTS, LDGMC]
    amd: [global_load_*, flat_load_*, buffer_load_*, tbuffer_load_*]
  global_store:
    nvidia: [STG, ST]
    amd: [global_store_*, flat_store_*, buffer_store_*, tbuffer_store_*]
  global_atomic:
    nvidia: [ATOMG, ATOM, RED, REDG]
    amd: [global_atomic_*, flat_atomic_*, buffer_atomic_*]
  global: {of: [global_load, global_store, global_atomic]}
  async_copy:
    nvidia: [LDGSTS, LDGDEPBAR, UTMALDG, UTMASTG, UTMAREDG, UBLKCP, UBLKRED]
    amd: [global_load_lds_*, global_load_async_*, tensor_*]
  local: {nvidia: [LDL, STL], amd: [scratch_*]}
  texture: {nvidia: [TEX, TLD*, TXD, SULD, SUST, SUATOM, SURED], amd: [image_*]}
  constant: {nvidia: [LDC, ULDC, LDCU], amd: [s_load_*, s_buffer_load_*]}
  device_memory: {of: [global, async_copy, local, texture]}
  shuffle: {nvidia: [SHFL], amd: [ds_swizzle_*, ds_permute_*, ds_bpermute_*]}
  shared_atomic:
    nvidia: [ATOMS]
    amd: [ds_add_*, ds_pk_add_*, ds_sub_*, ds_inc_*, ds_dec_*, ds_min_*, ds_max_*, ds_and_*, ds_or_*, ds_xor_*, ds_cmpst*,
          ds_wrxchg*, ds_storexchg*]
  shared:
    nvidia: [LDS, STS, LDSM, STSM]
    amd: [ds_read*, ds_write*, ds_load*, ds_store*]
    of: [shared_atomic]
  atomic: {of: [global_atomic, shared_atomic]}
  # These two come from the addresses that the code works out, and have no patterns.
  scattered: {}
  conflicting: {}

  matrix: {nvidia: ["[HIDBQO]MMA", "?GMMA", UTC?MMA], amd: [v_mfma_*, v_smfmac_*, v_wmma_*, v_swmmac_*]}
  async_matrix: {nvidia: ["?GMMA", UTC?MMA]}
  matrix_f64: {inputs: [f64]}
  matrix_f32: {inputs: [f32]}
  matrix_tf32: {inputs: [tf32]}
  matrix_f16: {inputs: [f16]}
  matrix_bf16: {inputs: [bf16]}
  matrix_f8: {inputs: [e4m3*, e5m2*]}
  matrix_f6: {inputs: [e2m3, e3m2]}
  matrix_f4: {inputs: [e2m1]}
  matrix_i8: {inputs: ["*[isu]8"]}
  matrix_i4: {inputs: ["*[isu]4"]}

  conversion: {nvidia: [I2F, I2FP, F2I, F2IP, F2F, F2FP, I2I, I2IP, FRND, HADD2.F32], amd: [v_cvt_*]}
  float_double_conversion: {nvidia: [F2F.F64], amd: [v_cvt_f32_f64*, v_cvt_f64_f32*]}
  transcendental:
    nvidia: [MUFU]
    amd: [v_rcp_*, v_rsq_*, v_sqrt_*, v_exp_*, v_log_*, v_sin_*, v_cos_*, v_tanh_*]
  f64: {nvidia: [DADD, DMUL, DFMA, DSETP], amd: [v_*_f64*], unless: [matrix, conversion]}
  f64_any: {nvidia: ["*.F64*", MUFU.*64H], amd: [v_*_f64*], unless: [matrix, atomic], of: [f64]}
  f16:
    nvidia: [HADD2, HMUL2, HFMA2, HSET2, HSETP2, HMNMX2]
    amd: [v_*_f16*, v_*_bf16*]
    unless: [matrix, conversion]
  f32:
    nvidia: [FADD, FMUL, FFMA, FADD2, FMUL2, FFMA2, FMNMX*, FSET*, FSEL, FCHK]
    amd: [v_*_f32*]
    unless: [matrix, conversion, f16]
  unconditional: {}  # from the instruction's bits: no predicate can turn it off
  predicated: {of: [any], unless: [unconditional]}
  predicated_f64: {of: [f64], unless: [unconditional]}
  predicated_f32: {of: [f32], unless: [unconditional]}
  predicated_f16: {of: [f16], unless: [unconditional]}
  widens_16_bits:
    nvidia: [HADD2.F32, "LD*.[US]16"]
    amd: [v_cvt_f32_f16*, v_cvt_f32_bf16*, "*_load_[us]short*", "*_load_[ui]16", "ds_read_[ui]16*"]
  integer:
    nvidia: [IMAD, IADD*, VIADD*, ISETP, IABS, IMNMX, VIMNMX*, LEA, LOP3, SHF, SEL, PRMT, SGXT, POPC, FLO, BREV, IDP]
    amd: ["v_*_[iub]32*", "v_*_[iub]64*", "v_*_[iu]24*", "v_*_[iub]16*"]
    unless: [matrix, conversion]
  move: {nvidia: [MOV, CS2R, PLOP3], amd: [v_mov_*, v_accvgpr_*]}
  # A divisor that is not a constant is turned into a float, rounded up, to take its reciprocal.
  integer_division:
    nvidia: [I2F.RP]
    amd: [v_rcp_iflag_*]
    sequence: {takes: [integer, conversion, transcendental, move], length: 20}
  special_function: {of: [transcendental], unless: [integer_division]}
  # Precise sines and logarithms use no special-function unit. Their constants give them away: 2 / pi, and 2 / 3.
  math_routine:
    of: [special_function]
    constants: [0x3f22f983, 0x3f2aaaab, 0xc0d55555]
    sequence: {takes: [f32, f64_any, integer, conversion, move], length: 12}
    unless: [integer_division]

  warpgroup_wait: {nvidia: [WARPGROUP]}
  mbarrier: {nvidia: [SYNCS]}
  barrier: {nvidia: [BAR.SYNC, BAR.RED, UCGABAR_WAIT], amd: [s_barrier, s_barrier_wait]}
  branch:
    nvidia: [BRA, BRX*, JMP, JMX*, CALL, RET, EXIT, BREAK, BSSY, BSYNC]
    amd: [s_branch, s_cbranch_*, s_setpc_*, s_swappc_*, s_call_*, s_endpgm*]

# The bytes that one thread moves in a memory instruction, by the first pattern that matches.
bytes:
  nvidia: {"*.[US]8": 1, "*.[US]16": 2, "*64": 8, "*.128": 16, "*.256": 32, "??SM.2": 8, "??SM.4": 16, "*16x4": 8,
           "*16x8": 16, "*32x2": 8, "*32x4": 16, "*": 4}
  amd: {"*byte*": 1, "*_[iub]8*": 1, "*short*": 2, "*_[iub]16": 2, "*_[iub]16_d16*": 2, "*dwordx2": 8, "*dwordx3": 12,
        "*dwordx4": 16, "*dwordx8": 32, "*dwordx16": 64, "ds_*2*_b32": 8, "ds_*2*_b64": 16, "*_x2": 8, "*_[biuf]64*": 8,
        "*_b96*": 12, "*_b128": 16, "*_b256": 32, "*_b512": 64, "*": 4}

# The floating-point operations of one thread in an instruction of the classes f16, f32 and f64; 0 for the rest.
operations:
  nvidia: {"[DF]FMA": 2, "[DF]ADD": 1, "[DF]MUL": 1, "[HF]FMA2": 4, "[HF]ADD2": 2, "[HF]MUL2": 2}
  amd: {v_pk_fma*: 4, v_pk_add_*: 2, v_pk_mul_*: 2, v_dot2*: 4, v_fma*: 2, "v_ma[cd]*": 2,
        v_add_*: 1, v_sub*: 1, v_mul_*: 1}

# AMD's waves count their outstanding accesses. By the first pattern that matches the processor: each counter, as a
# wait instruction names it, with the instructions that it counts.
wait_counters:
  "gfx1[01]*":
    vmcnt: [global_load*, flat_load*, buffer_load*, tbuffer_load*, scratch_load*, image_load*, image_sample*,
            "*_atomic_* glc"]
    vscnt: [global_store*, flat_store*, buffer_store*, tbuffer_store*, scratch_store*, image_store*, "*_atomic_*"]
    lgkmcnt: [ds_*, flat_*, s_load_*, s_buffer_load_*, s_sendmsg*]
  "gfx1*":
    loadcnt: [global_load*, flat_load*, buffer_load*, tbuffer_load*, scratch_load*, image_load*, "*_atomic_*RETURN*"]
    storecnt: [global_store*, flat_store*, buffer_store*, tbuffer_store*, scratch_store*, image_store*, "*_atomic_*"]
    dscnt: [ds_*, flat_*]
    kmcnt: [s_load_*, s_buffer_load_*, s_sendmsg*]
  "*":
    vmcnt: [global_*, flat_*, buffer_*, tbuffer_*, scratch_*, image_*]
    lgkmcnt: [ds_*, flat_*, s_load_*, s_buffer_load_*, s_memtime, s_memrealtime, s_sendmsg*]
