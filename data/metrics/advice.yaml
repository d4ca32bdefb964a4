# The rules behind findings (docs/advice.md); docs/rules.md explains their fields. This file has what they share and the
# rules on launches. Each metric is the most that fixing one problem could speed a kernel up, or 1 when the evidence does
# not show that problem. Conditions are 1 or 0, so multiplying them means "and".
#
# If DRAM is 25 % busy and the fix would not relieve it, the kernel can get at most 4 times faster. So a gain is 100 over
# the share of the busiest such resource. Leaving out a resource that was not counted only raises that upper limit, so
# those may be written known(x, 0). The evidence for the problem, and against other explanations, must have been counted.
# Counters cover the whole GPU, so rules that rest on them are not reported for a kernel that mostly ran beside others.
sections:
  advice: The most that each fix could gain

terms:
  worth_mending:
    about: Smaller gains are within what well-tuned library kernels show.
    value: 1.2
  outlasts_launch:
    about: In a shorter kernel, starting and ending hide everything else.
    value: time >= 10000
  launch_load:
    unit: "%"
    about: No fix removes the 3 us that it takes to start and drain a grid.
    value: 100 * 3000 / time
  dram_load:
    unit: "%"
    value: first(100 * dram.rate / dram_pin_rate, throughput.dram)
  arithmetic_load:
    unit: "%"
    value: max(known(of_peak.matrix, 0), known(of_peak.vector, 0), known(of_peak.issue, 0))
  highest_load:
    unit: "%"
    value: max(arithmetic_load, known(dram_load, 0), known(of_peak.shared, 0), launch_load)

  rounds_filled:
    unit: "%"
    about: The share of the block slots that the grid fills, over all its waves of blocks.
    value: each(100 * launch.rounds / ceil(launch.rounds) * time) / time
  units_filled:
    unit: "%"
    estimate: from the launch configuration alone, as if all blocks took equally long
    value: each(100 * launch.blocks / (@units * ceil(launch.blocks / @units)) * time) / time
  last_wave_gain: 100 / max(rounds_filled, highest_load)

  waits_for_a_fault:
    about: Each of these leaves warps stalled and the pipes idle, as too few warps or too few loads in flight do.
    value: >-
      max(known(advice.uncoalesced, 0), known(advice.bank_conflicts, 0), known(advice.unaligned_shared, 0),
      known(advice.spills, 0), known(advice.atomics, 0), known(advice.poor_reuse, 0), known(advice.serial_section, 0),
      known(advice.instruction_fetch, 0), known(advice.double_precision, 0)) > 1
  shared_is_ruled_out: known(cost.shared < 50, of_peak.shared < 60, launch.shared == 0)
  scattering_is_ruled_out: known(advice.uncoalesced <= 1, l2.bytes <= 3 * dram.bytes, 0)
  queueing_is_ruled_out:
    about: >-
      When too few warps are the only problem, a warp waits for memory once in several instructions. A warp that takes
      over 400 cycles for each instruction is in a queue, as behind contended atomics, and more warps would not help.
    value: known(occupancy * $waves_per_unit / $simds_per_unit < 400 * of_peak.issue, 1)
  busy_unit_load:
    unit: "%"
    about: How busy the arithmetic is on the SMs or CUs that have work. More warps would not help the empty ones.
    value: arithmetic_load * 100 / known(min(100, units.busy * partition_factor), 100)
  occupancy_gain: >-
    100 / max(known(occupancy, occupancy.limit), known(of_peak.issue, of_peak.vector), dram_load, highest_load,
    busy_unit_load)
  power_gain: 100 / max(gap.clock, known(dram_load, 0))

metrics:
  advice.low_occupancy:
    name: Raising the occupancy
    unit: x
    about: >-
      Applies when the theoretical occupancy is at most 50 %, blocks are waiting, no resource is 60 % busy, and no
      other finding explains the stalls. Kernels that use the matrix units hide latency by other means, and are left out.
    value: >-
      if(outlasts_launch * (occupancy.limit <= 50) * (launch.rounds > 1) * (matrix.busy < 2) * shared_is_ruled_out *
      scattering_is_ruled_out * queueing_is_ruled_out * (1 - waits_for_a_fault) * (occupancy_gain > 100 / 60),
      occupancy_gain, 1)
    when: 1 - this.had_company
    # The first wins a tie. Shared memory is last, because a driver may set aside only what the other limits need.
    evidence:
      - {when: occupancy.blocks.registers <= resident_blocks, text: occupancy.blocks.registers}
      - {when: occupancy.blocks.waves <= resident_blocks, text: occupancy.blocks.waves}
      - {when: occupancy.blocks.slots <= resident_blocks, text: occupancy.blocks.slots}
      - occupancy.blocks.shared
    where: entry
    says: >-
      Low occupancy: it is limited to {occupancy.limit} by {occupancy_limiter}, which is too little to hide latency.
    change:
      - {when: this.is_library, text: "{verdict.library}"}
      - when: occupancy.blocks.registers <= resident_blocks
        text: Use fewer registers, or keep more loads in flight.
      - when: occupancy.blocks.waves <= resident_blocks
        text: Use a block size that divides evenly into the threads that each of the {gpu.units} can hold.
      - {when: occupancy.blocks.slots <= resident_blocks, text: Use larger blocks.}
      - Use less shared memory for each thread.
  advice.last_wave:
    name: Filling the last wave
    unit: x
    about: Applies when the grid leaves its last wave of blocks partly empty, and SMs or CUs idle 25 % of the time.
    value: >-
      if((time >= 20000) * (known(units.busy * partition_factor, units_filled) <= 75) * (last_wave_gain >=
      worth_mending), last_wave_gain, 1)
    when: 1 - this.had_company
    evidence: launch.rounds
    where: entry
    says:
      - when: launch.rounds < 1
        text: >-
          The grid is too small: it has {100 * launch.rounds:%} of the blocks that the GPU can run at once.
      - >-
        The last wave is partly filled: the grid has {launch.rounds:3} times the blocks that the GPU can run at once, so
        {gpu.units} idle at the end.
    change:
      - when: this.is_library
        text: >-
          The library chooses the grid from the sizes, often from those of the result alone. Give each call a larger
          result. If this is a GEMM or a reduction, a kernel that also splits the dimension that is summed over would help.
      - {when: launch.rounds < 1, text: Split the work into more blocks.}
      - Launch a whole multiple of that number, or many more and smaller blocks.
  advice.power_throttling:
    name: Running at the full clock
    unit: x
    about: Applies when the GPU reported its power limit for half of the kernel's time, and the clock costs 10 %.
    value: if(outlasts_launch * (power.throttled >= 50) * (power_gain >= 1.1), power_gain, 1)
    evidence: power.throttled
    says: >-
      Power throttling: the GPU was at its limit {power.throttled} of the time, at {gap.clock} of its highest clock.
    change: Only a higher power limit, or a type that takes less power, would raise it.

words:
  occupancy_limiter:
    - {when: occupancy.blocks.registers <= resident_blocks, text: registers}
    - {when: occupancy.blocks.waves <= resident_blocks, text: the block's size}
    - {when: occupancy.blocks.slots <= resident_blocks, text: the number of block slots}
    - shared memory
