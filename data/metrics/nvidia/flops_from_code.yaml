# FLOPs by type where no counter gives them, as in the default mode: from the kernel's code and its PC samples.
terms:
  predicated_share:
    about: The part of the executed instructions that a predicate can turn off.
    value: pc__issued.predicated / pc__issued.any
  lanes_predicated_off:
    about: >-
      The part of all lanes that predicates turn off. Lanes that did nothing are put down to those instructions first.
    value: known(min(1 - lanes.enabled / 100, predicated_share), 0)
  predicates_off:
    about: The part of a predicated instruction's lanes that are off.
    value: known(lanes_predicated_off / predicated_share, 0)
  lanes_after_branches:
    about: The part of a warp's lanes that branches leave active.
    value: lanes.enabled / 100 / (1 - lanes_predicated_off)
  working_lanes:
    about: >-
      The same for the arithmetic. Most kernels have a few steps that only some lanes take, as at the end of a
      reduction, so it counts only below 85 %.
    value: known(if(lanes_after_branches < 0.85, lanes_after_branches, 1), 1)
  verdict.trusts_vector_flops:
    about: >-
      Branches may take most of the lanes from just the arithmetic. So unless threads were counted, a verdict gives a
      rate only when branches are known to leave nearly all lanes active.
    value: known(1 + 0 * first(ffma, dfma, hfma), lanes_after_branches >= 0.85, 0)
  vector_f64_from_code:
    estimate: from the instruction mix in PC samples, which count warps and not threads
    value: executions_per_sample * (pc__ops.f64 - predicates_off * pc__ops.predicated_f64) * working_lanes
  vector_f32_from_code:
    estimate: from the instruction mix in PC samples, which count warps and not threads
    value: executions_per_sample * (pc__ops.f32 - predicates_off * pc__ops.predicated_f32) * working_lanes
  vector_f16_from_code:
    estimate: from the instruction mix in PC samples, which count warps and not threads
    value: executions_per_sample * (pc__ops.f16 - predicates_off * pc__ops.predicated_f16) * working_lanes

  # With one type in the code, the tensor cores' busy cycles give its operations, and no PC samples are needed. A
  # warpgroup instruction uses every busy cycle in full. Where it is not known how much of one mma.sync uses, the mix
  # stands in.
  busy_matrix_cycles:
    unit: cycles
    about: Cycles in which an SM's tensor cores were busy, added over the SMs.
    value: matrix.busy / 100 * cycles * $units
  is_warpgroup_code:
    about: 1 for a kernel that uses wgmma; no value for one that uses mma.sync.
    value: 1 / (pc__code.async_matrix > 0)
  is_warp_code: 1 / (pc__code.async_matrix == 0)
  warp_part: none  # of the full rate, that mma.sync reaches in a busy cycle
  warp_part_16_bits: warp_part
  warp_part_f64: warp_part
  matrix_cycles_in_mix: >-
    total(pc__ops.matrix_f64 / $rate.matrix.f64, pc__ops.matrix_tf32 / $rate.matrix.tf32, pc__ops.matrix_f16 /
    $rate.matrix.f16, pc__ops.matrix_bf16 / $rate.matrix.bf16, pc__ops.matrix_f8 / $rate.matrix.f8, pc__ops.matrix_f6 /
    $rate.matrix.f6, pc__ops.matrix_f4 / $rate.matrix.f4, pc__ops.matrix_i8 / $rate.matrix.i8)
  matrix_f64_from_code:
    estimate: from the type in the kernel's code, and the tensor cores' busy cycles or the sampled instruction mix
    value: >-
      if(pc__code.matrix_f64 == 0, 0, known(known(is_warpgroup_code, warp_part_f64) * busy_matrix_cycles
      * known($rate.matrix.f64 / (pc__code.matrix_f64 == pc__code.matrix), pc__ops.matrix_f64 / matrix_cycles_in_mix),
      is_warp_code * executions_per_sample * pc__ops.matrix_f64))
  matrix_tf32_from_code:
    estimate: from the type in the kernel's code, and the tensor cores' busy cycles or the sampled instruction mix
    value: >-
      if(pc__code.matrix_tf32 == 0, 0, known(known(is_warpgroup_code, warp_part) * busy_matrix_cycles
      * known($rate.matrix.tf32 / (pc__code.matrix_tf32 == pc__code.matrix), pc__ops.matrix_tf32 / matrix_cycles_in_mix),
      is_warp_code * executions_per_sample * pc__ops.matrix_tf32))
  matrix_f16_from_code:
    estimate: from the type in the kernel's code, and the tensor cores' busy cycles or the sampled instruction mix
    value: >-
      if(pc__code.matrix_f16 == 0, 0, known(known(is_warpgroup_code, warp_part_16_bits) * busy_matrix_cycles
      * known($rate.matrix.f16 / (pc__code.matrix_f16 == pc__code.matrix), pc__ops.matrix_f16 / matrix_cycles_in_mix),
      is_warp_code * executions_per_sample * pc__ops.matrix_f16))
  matrix_bf16_from_code:
    estimate: from the type in the kernel's code, and the tensor cores' busy cycles or the sampled instruction mix
    value: >-
      if(pc__code.matrix_bf16 == 0, 0, known(known(is_warpgroup_code, warp_part_16_bits) * busy_matrix_cycles
      * known($rate.matrix.bf16 / (pc__code.matrix_bf16 == pc__code.matrix), pc__ops.matrix_bf16 / matrix_cycles_in_mix),
      is_warp_code * executions_per_sample * pc__ops.matrix_bf16))
  matrix_f8_from_code:
    estimate: from the type in the kernel's code, and the tensor cores' busy cycles or the sampled instruction mix
    value: >-
      if(pc__code.matrix_f8 == 0, 0, known(known(is_warpgroup_code, warp_part) * busy_matrix_cycles
      * known($rate.matrix.f8 / (pc__code.matrix_f8 == pc__code.matrix), pc__ops.matrix_f8 / matrix_cycles_in_mix),
      is_warp_code * executions_per_sample * pc__ops.matrix_f8))
  matrix_f6_from_code:
    estimate: from the type in the kernel's code, and the tensor cores' busy cycles or the sampled instruction mix
    value: >-
      if(pc__code.matrix_f6 == 0, 0, known(known(is_warpgroup_code, warp_part) * busy_matrix_cycles
      * known($rate.matrix.f6 / (pc__code.matrix_f6 == pc__code.matrix), pc__ops.matrix_f6 / matrix_cycles_in_mix),
      is_warp_code * executions_per_sample * pc__ops.matrix_f6))
  matrix_f4_from_code:
    estimate: from the type in the kernel's code, and the tensor cores' busy cycles or the sampled instruction mix
    value: >-
      if(pc__code.matrix_f4 == 0, 0, known(known(is_warpgroup_code, warp_part) * busy_matrix_cycles
      * known($rate.matrix.f4 / (pc__code.matrix_f4 == pc__code.matrix), pc__ops.matrix_f4 / matrix_cycles_in_mix),
      is_warp_code * executions_per_sample * pc__ops.matrix_f4))
  matrix_i8_from_code:
    estimate: from the type in the kernel's code, and the tensor cores' busy cycles or the sampled instruction mix
    value: >-
      if(pc__code.matrix_i8 == 0, 0, known(known(is_warpgroup_code, warp_part) * busy_matrix_cycles
      * known($rate.matrix.i8 / (pc__code.matrix_i8 == pc__code.matrix), pc__ops.matrix_i8 / matrix_cycles_in_mix),
      is_warp_code * executions_per_sample * pc__ops.matrix_i8))

archs:
  sm_80:
    terms:
      warp_part: 1  # it has no other matrix instructions, so these reach the peak
  sm_86, sm_90:
    terms:
      warp_part: none
  sm_90:
    terms:
      warp_part_16_bits:
        about: On an H200, exact counts of an mma.sync product are two thirds of what its busy cycles could do.
        value: 2 / 3
      warp_part_f64: 1
  sm_100:
    terms:
      warp_part_16_bits: none
      warp_part_f64: none
