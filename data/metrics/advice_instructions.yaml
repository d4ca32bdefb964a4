# The rules on what a kernel executes. advice.yaml says how to read them.
terms:
  memory_load:
    unit: "%"
    about: What is left as the limit when the vector arithmetic gets cheaper.
    value: max(launch_load, known(dram_load, 0), known(of_peak.shared, 0), known(of_peak.matrix, 0))
  arithmetic_is_the_limit: (arithmetic_load >= 40) * (arithmetic_load > memory_load) * (dram_load < 60)

  lanes_used: known(lanes.active, lanes.enabled)
  divergence_gain: 100 / max(launch_load, lanes_used, known(of_peak.matrix, 0), known(dram_load, 0))
  block_has_thinned_out:
    about: Most warps of each block have ended, and those that are left run a few lanes.
    value: (launch.block_threads >= 128) * (launch.rounds >= 1) * (occupancy < occupancy.limit / 3) * (lanes_used <= 30)
  block_waits: max(cost.barrier >= 65, (cost.barrier >= 45) * known(lanes_used <= 60, 0))
  serial_gain: >-
    100 / max(launch_load, known(dram_load, 0), if(block_waits, 100 - cost.barrier, 100 * occupancy / occupancy.limit))

  movable_vector_cycles:
    about: Cycles of one SM or CU spent on vector FLOPs of the types that the matrix units do at least twice as fast.
    value: >-
      total(flops.vector.f16 / $rate.vector.f16 * ($rate.matrix.f16 >= 2 * $rate.vector.f16),
      flops.vector.f32 / $rate.vector.f32 * ($rate.matrix.f32 >= 2 * $rate.vector.f32),
      flops.vector.f64 / $rate.vector.f64 * ($rate.matrix.f64 >= 2 * $rate.vector.f64))
  moved_matrix_cycles:
    about: Cycles of one SM or CU that the vector FLOPs would take on the matrix units.
    value: >-
      total(flops.vector.f16 / $rate.matrix.f16, flops.vector.f32 / $rate.matrix.f32,
      flops.vector.f64 / $rate.matrix.f64)
  reuses_operands: >-
    known(requested_global_bytes + requested_shared_bytes, total(l1.bytes, shared.bytes))
    >= max(4 * dram.bytes, flops.vector / 100)
  multiplies_widened_halves:
    about: FP32 multiply-adds on 16-bit inputs, many for each byte, which the matrix units do with the same precision.
    value: >-
      (pc__issued.widens_16_bits >= 0.25 * pc__issued.global_load) * (pc__issued.widens_16_bits > 0)
      * (pc__ops.f32 >= 0.85 * 2 * $wave_size * pc__issued.f32) * (pc__issued.f32 >= 0.1 * pc__issued.any)
      * (flops.vector.f32 >= 30 * max(dram.bytes, $l2_bytes / 10)) * ($rate.matrix.f16 > 0)
  matrix_unused_gain: 100 / max(launch_load, 1, 100 * moved_matrix_cycles / ($units * cycles), known(dram_load, 0))

  f64_was_not_meant:
    about: The kernel converts between float and double, or this GPU does FP64 at an eighth of the FP32 rate or less.
    value: max(pc__issued.float_double_conversion > 0, $rate.vector.f32 >= 8 * $rate.vector.f64)
  double_gain: >-
    100 / max(memory_load, (100 - cost.f64) / 2, known(issue.busy, 0) * (1 - pc__issued.f64_any / pc__issued.any) / 2)
  division_gain: 100 / max(memory_load, arithmetic_load * (1 - cost.division / 100))
  special_gain: 100 / max(memory_load, known(issue.busy, vector.busy) * (1 - cost.special / 100))
  fetch_gain: 100 / highest_load

metrics:
  advice.divergence:
    name: Keeping the threads together
    unit: x
    about: >-
      Applies when instructions run with at most 60 % of their lanes, the vector pipes are a quarter busy, device
      memory is not the limit, and the rest of the block is not just waiting.
    value: >-
      if(outlasts_launch * (lanes_used <= 60) * (max(vector.busy, known(issue.busy, 0) / 2) >= 25)
      * (known(of_peak.dram, 0) < max(verdict.bound_share, arithmetic_load))
      * (known(advice.serial_section, 0) <= 1) * (divergence_gain >= worth_mending), divergence_gain, 1)
    when: (1 - this.had_company) * (1 - this.is_blurred)
    evidence: [{when: lanes.active, text: lanes.active}, lanes.enabled]
    where: paths
    says: "Divergence: only {lanes_used:%} of the lanes are active in the average instruction."
    change:
      - {when: this.is_library, text: "{verdict.library}"}
      - Put threads that take the same path next to each other, and size the blocks in whole {gpu.warps}.
  advice.serial_section:
    name: Parallelising the serial section
    unit: x
    about: >-
      Applies when warps spend most of their time at barriers, or have ended while a few lanes work on, and neither the
      matrix units nor device memory are what they wait for.
    value: >-
      if(outlasts_launch * max(block_waits, known(block_has_thinned_out, 0)) * (known(of_peak.matrix, 0) < 10)
      * (dram_load < 50) * (serial_gain >= worth_mending), serial_gain, 1)
    evidence: [{when: block_waits, text: cost.barrier}, occupancy]
    where: [{when: block_waits, text: pc__blamed.any.barrier}, pc__blamed.any]
    says:
      - when: block_waits
        text: "Serial section: {gpu.warps} spend {cost.barrier} of their time at barriers, while a few threads work."
      - >-
        Serial section: a few threads work on after the rest of their block has ended, with {lanes_used:%} of the lanes.
    change:
      - {when: this.is_library, text: "{verdict.library}"}
      - Split that work among the block's threads, and combine their results with shuffles.
  advice.matrix_unused:
    name: Using the matrix units
    unit: x
    about: >-
      Applies when an eighth of the cycles go to vector FLOPs that the matrix units do twice as fast at the same
      precision, or 16-bit inputs are multiplied in FP32; the matrix units are next to unused; and operands are read
      again and again as in a GEMM.
    value: >-
      if(outlasts_launch * max(movable_vector_cycles >= $units * cycles / 8, known(multiplies_widened_halves, 0))
      * (flops.matrix < flops.vector / 10) * reuses_operands * (matrix_unused_gain >= worth_mending),
      matrix_unused_gain, 1)
    evidence: flops.vector
    where: [{when: multiplies_widened_halves, text: pc__ops.f32}, pc__ops.any]
    says: "Unused {gpu.matrix_units}: each launch does {flops.vector} on the vector pipes."
    change:
      - {when: this.is_library, text: "Give it sizes that are multiples of 16, so that the library can use them."}
      - If that work is a GEMM, the {gpu.matrix_units} can do it faster in the same types.
  advice.double_precision:
    name: Staying in single precision
    unit: x
    about: >-
      Applies when FP64 takes 30 % of the warps' time in a kernel that converts from or to FP32, or on a GPU that does
      FP64 at an eighth of the rate or less.
    value: >-
      if(outlasts_launch * (cost.f64 >= 30) * f64_was_not_meant * (double_gain >= worth_mending), double_gain, 1)
    evidence: cost.f64
    where: pc__blamed.f64_any
    says: Double precision takes {cost.f64} of the {gpu.warps}' time.
    change:
      - {when: this.is_library, text: "If FP32 is precise enough, pass it float32 data."}
      - If FP32 is precise enough, use FP32 literals (1.0f), variables and functions.
  advice.integer_division:
    name: Avoiding the integer divisions
    unit: x
    about: Applies when arithmetic is the limit, and 30 % of the instructions belong to integer divisions.
    value: >-
      if(outlasts_launch * arithmetic_is_the_limit * (cost.division >= 30) * (division_gain >= worth_mending),
      division_gain, 1)
    evidence: cost.division
    where: pc__issued.integer_division
    says: Integer division takes {cost.division} of the instructions.
    change:
      - {when: this.is_library, text: "Pass it contiguous data, whose indices need no division."}
      - Make the divisor a constant or a power of two, use 32-bit indices, or take the coordinates from the grid.
  advice.special_functions:
    name: Calling fewer or cheaper math routines
    unit: x
    about: >-
      Applies when arithmetic is the limit, and 40 % of the instructions belong to math routines. Routines in FP64 count
      as double_precision, and a warp that runs those of every path as divergence.
    value: >-
      if(outlasts_launch * arithmetic_is_the_limit * (cost.special >= 40) * (known(of_peak.matrix, 0) < 10)
      * (known(cost.f64, 0) < 30) * (known(advice.divergence, 1) <= 1) * (special_gain >= 1.5), special_gain, 1)
    evidence: cost.special
    where: pc__issued.math_routine
    says: Math routines such as pow, exp, log, sin and division take {cost.special} of the instructions.
    change:
      - {when: this.is_library, text: "Call it less often, or choose a cheaper function or approximation."}
      - >-
        Replace pow with multiplications, hoist calls out of loops, or use fast intrinsics such as __expf where they are
        precise enough.
  advice.instruction_fetch:
    name: Shrinking the code
    unit: x
    about: >-
      Applies when warps wait for instructions a quarter of their time, in code of at least 32 kB where its size is
      known. In less code, such waits come from starting warps and taking branches.
    value: >-
      if((time >= 30000) * (cost.fetch >= 25) * known(pc__code.any >= 2000, icache.hit < 95, cost.fetch >= 50)
      * (fetch_gain >= worth_mending), fetch_gain, 1)
    evidence: cost.fetch
    where: pc__blamed.any.no_instruction
    says: "Instruction fetch: {gpu.warps} spend {cost.fetch} of their time on misses in the instruction cache."
    change: [{when: this.is_library, text: "{verdict.library}"}, Unroll and inline less.]
