# What bounds a kernel, and the words for it. docs/rules.md explains the fields, and docs/analyze.md the rules.
sections:
  of_peak: How busy each resource is

terms:
  verdict.bound_share:
    unit: "%"
    about: A resource this busy is the limit.
    value: 50
  verdict.near_peak_share:
    unit: "%"
    about: Past this, little is left to gain without doing less work.
    value: 80
  verdict.impossible_share:
    unit: "%"
    about: A share above this is a counting error, and is not used for the verdict.
    value: 120
  verdict.launch_time:
    unit: ns
    about: Starting and draining a grid takes about 3 us, so a shorter kernel is mostly that, whatever its counters say.
    value: 5000
  verdict.low_clock:
    unit: "%"
    about: The verdict mentions a clock below this share of the highest.
    value: 90
  verdict.least_flop_part:
    about: >-
      Where FLOPs at the full rate would fill less than this part of a unit's busy cycles, other instructions keep it
      busy, and no FLOP rate is given.
    value: 0.2
  verdict.trusts_vector_flops: 1
  verdict.samples: enough_samples
  verdict.memory_stalls: pc__stall.long_scoreboard / enough_samples
  verdict.at_mbarriers:
    about: The hardware reports a wait at an mbarrier as one for global memory.
    value: pc__blamed.mbarrier / enough_samples
  cycle_excess:
    about: >-
      Counters can run for longer than a short kernel does, which shows as a clock above the highest. Shares of cycles
      then read too low by at least this factor.
    value: first(if(time > 0, if(clock > 1.1 * $clock_mhz, clock / $clock_mhz, 1), 1), 1)
  partition_factor:
    about: Counters are averaged over all SMs or CUs of the GPU, and a kernel in a partition may use only some.
    value: first($units / @units, 1)
  useful_rate:
    unit: GFLOP/s
    about: Only some of a kernel's launches may have tensor shapes, and the time of the others must not count.
    value: flops.useful / time
  verdict.is_fp32_product:
    about: >-
      A GEMM or convolution does its work in FP32 on the vector pipes, fast enough for them to matter, and the matrix
      units would do it at least twice as fast in TF32.
    value: >-
      (flops.vector.f32 >= 0.8 * flops.useful) * (flops.useful >= 0.25 * $rate.vector.f32 * $units * cycles)
      * ($rate.matrix.tf32 >= 2 * $rate.vector.f32)
  has_pipe_counters: first(1 + 0 * vector.busy, 1 + 0 * matrix.busy, 0)

  # A term, because collecting its counters takes eight passes. Only Nsight Compute's summary pages need it.
  of_peak.sm:
    unit: "%"
    value: throughput.sm / (1 - has_pipe_counters)
    bound: vector
    # It includes the load-store pipe, so it equals L1's share when that pipe is the limit.
    weight: if(of_peak.sm > optional(of_peak.l1) + 1, 1, 0.79)
    evidence: throughput.sm
    says: The SMs run at {of_peak.sm} of their peak
    change: This export does not say which of their pipes is that busy; one made with 'ncu --set full --page raw' does.

# Operands reach the arithmetic units through the caches and shared memory, and every instruction is issued. When those
# are about as busy as the units that they feed, the units are the limit, which is why their weights are below 1.
metrics:
  of_peak.matrix:
    name: Matrix units
    unit: "%"
    about: matrix.busy, on the SMs or CUs that the kernel may use, corrected for any cycles counted outside the kernel.
    value: matrix.busy * cycle_excess * partition_factor
    bound: matrix
    evidence: matrix.busy
    says: The {gpu.matrix_units} are busy in {of_peak.matrix} of cycles{verdict.partition}
    change:
      - when: this.has_gap * (flops.padding > 1.1)
        text: "Much of that work is padding: choose sizes that fill the tiles."
      - when: of_peak.matrix >= verdict.near_peak_share
        text: Little is left in this kernel's code; only less work, a narrower type or sparsity would help.
      - when: this.is_library * (time >= 500000)
        text: It is a library's kernel, and the problem is large already. Another implementation may do better.
      - when: this.is_library
        text: It is a library's kernel, so only its inputs can change. Try larger GEMMs, in multiples of 128.
      - "Keep them fed: use larger tiles, and overlap the loads with the multiplies."
  of_peak.vector:
    name: Vector pipes
    unit: "%"
    about: vector.busy, on the SMs or CUs that the kernel may use, corrected for any cycles counted outside the kernel.
    value: vector.busy * cycle_excess * partition_factor
    bound: vector
    evidence: vector.busy
    says: The busiest vector pipe is busy in {of_peak.vector} of cycles{verdict.partition}
    change: "{verdict.fewer_instructions}"
  of_peak.issue:
    name: Instruction issue
    unit: "%"
    about: issue.busy, on the SMs or CUs that the kernel may use, corrected for any cycles counted outside the kernel.
    value: issue.busy * cycle_excess * partition_factor
    bound: vector
    weight: 0.85
    evidence: issue.busy
    says: Instruction issue is busy in {of_peak.issue} of cycles{verdict.partition}
    change: "{verdict.fewer_instructions}"
  of_peak.dram:
    name: Device memory
    unit: "%"
    about: dram.rate over the roof that `rafter peak` measured, or else over the theoretical bandwidth.
    value: first(100 * dram.rate / first($roof.dram, dram_pin_rate), throughput.dram)
    bound: dram
    evidence: [{when: "dram.rate + first($roof.dram, dram_pin_rate)", text: dram.rate}, throughput.dram]
    says:
      - Device memory moves {dram.rate}, {of_peak.dram} of the {$roof.dram:GB/s} measured
      - Device memory moves {dram.rate}, {of_peak.dram} of the {dram_pin_rate} peak
      - Device memory runs at {of_peak.dram} of its peak
    change:
      - when: max(of_peak.dram >= verdict.near_peak_share, this.is_library)
        text: "Only moving fewer bytes would help: fuse the kernel with its neighbours, or use a narrower type."
      - Keep more and wider loads in flight, or move fewer bytes by fusing the kernel with its neighbours.
  of_peak.l2:
    name: L2 cache
    unit: "%"
    about: l2.rate over the roof that `rafter peak` measured, or else over its peak.
    value: first(100 * l2.rate / first($roof.l2, l2_peak), throughput.l2)
    bound: cache
    weight: 0.85
    evidence: [{when: "l2.rate + first($roof.l2, l2_peak)", text: l2.rate}, throughput.l2]
    says:
      - The L2 cache moves {l2.rate}, {of_peak.l2} of the {$roof.l2:GB/s} measured
      - The L2 cache moves {l2.rate}, {of_peak.l2} of the {l2_peak} peak
      - The L2 cache runs at {of_peak.l2} of its peak
    change: "{verdict.more_reuse}"
  of_peak.l1:
    name: L1 cache
    unit: "%"
    about: l1.rate over the roof that `rafter peak` measured, or else over its peak.
    value: first(100 * l1.rate / first($roof.l1, l1_peak), throughput.l1)
    bound: cache
    weight: 0.8
    evidence: [{when: "l1.rate + first($roof.l1, l1_peak)", text: l1.rate}, throughput.l1]
    says:
      - The L1 cache moves {l1.rate}, {of_peak.l1} of the {$roof.l1:GB/s} measured
      - The L1 cache moves {l1.rate}, {of_peak.l1} of the {l1_peak} peak
      - {when: of_peak.shared < of_peak.l1 - 1, text: "The L1 cache runs at {of_peak.l1} of its peak"}
      - L1 and shared memory run at {of_peak.l1} of their peak
    change:
      - when: first(0 * l1.rate, 0 * of_peak.shared, 1)
        text: This export does not tell them apart; one made with 'ncu --set full --page raw' does.
      - "{verdict.more_reuse}"
  of_peak.shared:
    name: Shared memory
    unit: "%"
    about: shared.busy, on the SMs or CUs that the kernel may use, corrected for any cycles counted outside the kernel.
    value: shared.busy * cycle_excess * partition_factor
    bound: shared
    weight: 0.8
    evidence: shared.busy
    says: Shared memory is busy in {of_peak.shared} of cycles{verdict.partition}
    change:
      - {when: this.is_library, text: "{verdict.library}"}
      - {when: shared.conflicts < 25, text: Keep more of each tile in registers.}
      - Look for bank conflicts, and keep more of each tile in registers.

# The first whose condition holds is given. One with no bound of its own takes that of the busiest resource.
verdicts:
  verdict.collective:
    when: this.is_collective
    bound: unknown
    says: This is a collective. Its time goes to moving data between GPUs and to waiting for the slowest of them.
    change: Compare the ranks' times, or overlap it with other work.
  verdict.launch:
    when: >-
      this.is_mostly_short * (time > 0)
      * max(time < verdict.launch_time, (time < 2 * verdict.launch_time) * optional(this.of_peak < verdict.bound_share))
    bound: launch
    says: A launch lasts {time}, which is little more than the overhead of any launch.
    change:
      - when: launch.in_graph >= 50
        text: It already runs in a graph. Batch the work, or fuse it with its neighbours.
      - "Launch less often: batch the work, fuse it with its neighbours, or capture the launches in a graph."
  verdict.busy:
    when: this.of_peak >= verdict.bound_share
    says: "{this.load}{verdict.work}.{verdict.clock}"
    change:
      - when: >-
          max(this.of_peak >= verdict.near_peak_share, optional(this.has_gap * (flops.padding > 1.1)),
          optional(this.is_library * verdict.is_fp32_product))
        text: "{verdict.stall} {this.relief}"
      - "{verdict.stall}"
      - "{this.relief}"
  verdict.impossible:
    when: this.impossible_key
    bound: unknown
    says:
      - "{verdict.load_but}{this.impossible_key} cannot be right: {this.impossible_why}."
      - "{verdict.load_but}{this.impossible_key} cannot be right: it is far above what the hardware allows."
    change: Check the warnings and the device's constants, then profile again.
  verdict.only_traced:
    when: 1 - this.run_has_counters
    bound: unknown
    says: "The recording has no counters.{verdict.useful_rate}{verdict.shape}"
    change:
      - "{verdict.stall} {verdict.needs_counters}"
      - "{verdict.needs_counters}"
  # To say that nothing is near its peak, memory and arithmetic must both have been looked at.
  verdict.uncounted:
    when: first(0 * of_peak.dram * first(of_peak.sm, of_peak.matrix * first(of_peak.vector, of_peak.issue)), 1)
    bound: unknown
    says: "{verdict.load_but}{verdict.lacking}.{verdict.shape}"
    change:
      - "{verdict.stall} {verdict.needs_counters}"
      - "{verdict.needs_counters}"
  verdict.pool:
    when: this.is_pool
    bound: unknown
    says: "{this.load}, but that is a mean over kernels that may each have a different limit."
    change: Leave out --combined to see each one.
  verdict.company:
    when: this.had_company
    bound: unknown
    says: "{this.load}, but the kernel shared the GPU, and may have been waiting for other work."
    change: ["{verdict.stall} Profile it running alone.", Profile it running alone.]
  verdict.latency:
    when: 1
    bound: latency
    says:
      - when: cycle_excess == 1
        text: Nothing is near its peak. {this.load}, and occupancy is {occupancy}.
      - Nothing is near its peak. {this.load}.
    change:
      - "{verdict.stall}"
      - {when: this.is_library, text: "{verdict.library}"}
      - when: launch.rounds < 0.5
        text: >-
          The grid fills under half of the GPU: launch more blocks, or run independent work beside it on other streams.
      - when: (cycle_excess == 1) * (occupancy < 50)
        text: "Give the GPU more to do while it waits: more resident {gpu.warps}, or more independent loads in each thread."
      - These counters do not show what its {gpu.warps} wait for.

words:
  gpu.matrix_units: matrix units
  gpu.units: SMs or CUs
  gpu.warps: warps

  verdict.library:
    - "{verdict.tf32}"
    - >-
      It is a library's kernel, so only its inputs can change. Try larger or rounder sizes, or another
      implementation of the operation.
  verdict.tf32: # not a finding, since it changes the results
    - when: verdict.is_fp32_product
      text: >-
        It multiplies in FP32, without the {gpu.matrix_units}. If less precision will do, use them: allow TF32
        (torch.set_float32_matmul_precision("high") for PyTorch's GEMMs), or use a 16-bit type (torch.autocast).
  verdict.more_reuse:
    - {when: this.is_library, text: "{verdict.library}"}
    - {when: l1.coalescing > 70, text: Reuse data in registers or shared memory.}
    - Reuse data in registers or shared memory, and check that accesses are coalesced.
  verdict.fewer_instructions:
    - {when: this.is_library, text: "{verdict.tf32}"}
    - when: this.is_library
      text: >-
        It is a library's kernel, so only its inputs can change. Give it less work or a narrower type. If an input is a
        strided view, the instructions may go to its indices, and contiguous data would help.
    - when: (this.of_peak >= verdict.near_peak_share) * this.has_gap
      text: "Only fewer instructions would help: a narrower type, or the {gpu.matrix_units} if this is a GEMM."
    - Execute fewer instructions for each element.

  verdict.stall: # a kernel that hardly stalls has a leading stall too, and removing it would gain nothing
    - when: this.stall_share >= 5
      text: The leading stall is "{this.stall}", with {this.stall_share} of the {gpu.warps}' time.{verdict.stall.place}{verdict.stall.mbarrier}
  verdict.stall.mbarrier:
    - when: (100 * verdict.memory_stalls >= this.stall_share - 0.01) * (verdict.at_mbarriers >= verdict.memory_stalls / 2)
      text: " Most of that stall is waiting at mbarriers (SYNCS), for TMA loads or for other warps."
    - ""
  verdict.stall.place:
    - {when: this.place_share >= 90, text: " It is caused by {verdict.instruction}."}
    - " {this.place_share} of that is caused by {verdict.instruction}."
    - ""
  verdict.instruction:
    - "{this.instruction} at {this.line}"
    - "{this.instruction} at offset {this.offset}"
    - "{this.line}"
  verdict.place:
    - {when: this.place_share >= 90, text: "The cause is at {this.line}."}
    - "The main cause is at {this.line} ({this.place_share} of the samples)."
    - when: this.is_library * this.place_share
      text: The leading instruction is {verdict.instruction}.
    - when: this.place_share
      text: The leading instruction is {verdict.instruction}; compile with -lineinfo (on AMD, -g) to get its line.
    - The kernel is at {this.line}.
  verdict.partition: [{when: launch.units < $units, text: " on its {launch.units:3} of the {$units} SMs"}, ""]
  verdict.load_but: ["{this.load}, but ", ""]
  verdict.lacking:
    - {when: "first(0 * of_peak.dram, 1)", text: "dram.rate is missing: {dram.rate:missing}"}
    - {when: "first(0 * of_peak.dram, 1)", text: "dram.rate, at {dram.rate}, has no peak to compare with"}
    - {when: "first(0 * of_peak.issue, 1)", text: "vector.busy is missing: {vector.busy:missing}"}
    - "matrix.busy is missing: {matrix.busy:missing}"
    - this GPU has no formulas for its arithmetic
  verdict.needs_counters:
    - {when: "first(0 * time, 1)", text: A verdict needs the kernel's duration.}
    - when: this.was_missed * this.is_filtered
      text: Counters cover only some launches, so a wider selection may have them.
    - when: this.was_missed * (1 - optional(launch.in_graph >= 50))
      text: Other kernels have that counter. To count this one, give its name to 'rafter profile -k'.
    - A verdict needs the counters that 'rafter profile' collects by default.
  verdict.useful_rate: [" It does {useful_rate} of useful work.", ""]
  verdict.shape: [" Theoretical occupancy is {occupancy.limit}.", ""]
  verdict.correction:
    when: cycle_excess > 1
    text: the counters ran for longer than the kernel, so its cycles are taken from its time at the highest clock

  verdict.about: [{when: this.work_is_estimate, text: "about "}, ""]
  verdict.work:
    - >-
      , for {verdict.about}{this.work_rate} of {this.work_kind} work ({100 * this.work_rate / this.work_roof:%} of the
      {this.work_roof} measured)
    - ", for {verdict.about}{this.work_rate} of {this.work_kind} work"
    - ""
  verdict.full_rate: the peak FLOP rate
  verdict.clock:
    - when: this.has_gap * this.work_rate * (gap.clock < verdict.low_clock)
      text: " The clock is {gap.clock} of the highest, which leaves {verdict.gap.share} of {verdict.full_rate}."
    - when: (gap.clock < verdict.low_clock) * (this.of_peak != optional(of_peak.dram))
      text: " The clock is {gap.clock} of the highest."
    - ""

  verdict.gap: "{verdict.gap.rate}{verdict.gap.needed}{verdict.gap.tiles}{verdict.gap.factors}{verdict.gap.caveat}"
  verdict.gap.rate: "{verdict.gap.scope}{flops:4} FLOP in {time} is {flops.rate:3} GFLOP/s."
  verdict.gap.scope:
    - when: this.gap_is_partial * (flops.rate > 1.001 * this.work_rate)
      text: "Of all types, in the launches that were counted, "
    - {when: this.gap_is_partial, text: "In the launches that were counted, "}
    - {when: flops.rate > 1.001 * this.work_rate, text: "Of all types, "}
    - ""
  verdict.gap.needed:
    - when: gap.useful > verdict.impossible_share
      text: " That is fewer than the {flops.useful:4} FLOP said to be needed, so that figure is ignored."
    - " That is {flops.padding:3} times the {flops.useful:4} FLOP needed."
    - ""
  verdict.gap.tiles:
    - when: flops.padding >= 2
      text: " {verdict.gap.instructions}, so the tile is mostly padding."
    - {when: flops.padding > 1, text: " {verdict.gap.instructions}."}
    - ""
  verdict.gap.instructions:
    when: matrix.ops_per_instruction > 0
    text: It ran {mix.matrix:4} matrix instructions of {matrix.ops_per_instruction:4} FLOP each
  verdict.gap.factors:
    - when: this.has_gap * (gap.useful <= verdict.impossible_share)
      text: " {verdict.gap.product} x {gap.useful} useful = {verdict.gap.useful_share} of the {verdict.gap.peak} peak."
    - {when: this.has_gap, text: " {verdict.gap.product} = {verdict.gap.share} of the {verdict.gap.peak} peak."}
    - " The rate is {verdict.gap.share} of the {verdict.gap.peak} peak."
    - ""
  verdict.gap.peak: "{peak_flops_per_cycle * $clock_mhz / 1000:GFLOP/s}"
  verdict.gap.share: "{100000 * flops.rate / (peak_flops_per_cycle * $clock_mhz):%}"
  verdict.gap.useful_share: "{1000 * gap.useful * flops.rate / (peak_flops_per_cycle * $clock_mhz):%}"
  # Exact mode counts cycles on some launches, and takes the time from others that it did not disturb.
  verdict.gap.product:
    - when: >-
        max(1e7 * flops.rate / (gap.clock * gap.busy * peak_flops_per_cycle * $clock_mhz) > 1.005,
        1e7 * flops.rate / (gap.clock * gap.busy * peak_flops_per_cycle * $clock_mhz) < 0.995)
      text: >-
        {verdict.gap.clock_and_busy} x {1e9 * flops.rate / (gap.clock * gap.busy * peak_flops_per_cycle * $clock_mhz):%}
        for the speed of the timed launches over that of the counted ones
    - "{verdict.gap.clock_and_busy}"
  # A busy cycle need not do the most FLOPs that it could: an addition is half of a multiply-add.
  verdict.gap.clock_and_busy:
    - when: this.gap_is_busy
      text: "{floor(clock + 0.5):4} of {$clock_mhz:4} MHz x {gap.busy} of cycles busy"
    - "{floor(clock + 0.5):4} of {$clock_mhz:4} MHz x {gap.busy} of the FLOPs possible at that clock"
  verdict.gap.caveat: [" (An estimate: {this.gap_estimate}.)", ""]
  verdict.gap_of_unknown_types: >-
    The {flops.useful:4} FLOP needed in {flops.useful / useful_rate:ns} is {useful_rate}. The FLOPs executed were not
    counted by type, so their number and their peak are not known.

  # An upper limit of over 20 times is far above any real gain, so then only the saving for the whole run is given.
  verdict.worth:
    - when: (this.gain <= 20) * (this.time_share < 99.95)
      text: >-
        A fix could make the kernel up to {verdict.worth.factor} times faster, and save up to {verdict.worth.saving} of
        the run's kernel time.
    - {when: this.gain <= 20, text: "A fix could make the kernel up to {verdict.worth.factor} times faster."}
    - A fix could save up to {verdict.worth.saving} of the run's kernel time.
  verdict.worth.factor:
    - {when: this.gain < 10, text: "{this.gain:2}"}
    - "{this.gain:3}"
  verdict.worth.saving: "{this.time_share * (1 - 1 / this.gain):%}"

archs:
  sm_70:  # and all that inherit from it
    words:
      gpu.matrix_units: tensor cores
      gpu.units: SMs
      verdict.hint:
        when: >-
          known(0 * verdict.samples, 1) * (1 - this.is_library)
          * max(this.of_peak < verdict.near_peak_share, this.of_peak != optional(of_peak.dram))
        text: >-
          Without PC samples, a kernel gets fewer findings and no source lines. 'rafter profile' takes them from kernels
          that repeat, and with -b pc from every launch.
  gfx908:  # and all that inherit from it
    words:
      gpu.matrix_units: matrix cores
      gpu.units: CUs
      gpu.warps: wavefronts
      verdict.full_rate: the datasheet's rate
