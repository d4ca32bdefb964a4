# Warps resident, and what limits them. compute.yaml explains the order within first().
terms:
  per_wave:
    about: Warps launched.
    value: each(@blocks * block_warps)
  block_warps: ceil(@block_threads / $wave_size)
  warp_registers:
    about: Registers set aside for one warp.
    value: ceil(max(@registers, 1) / $register_granule) * $register_granule * $wave_size
  block_shared_bytes:
    unit: B
    about: Shared memory set aside for one block, with the driver's part.
    value: ceil((@shared_bytes + $reserved_shared_bytes) / $shared_granule) * $shared_granule
  shared_capacity:
    unit: B
    about: The most of an SM's L1 that the driver can turn into shared memory.
    value: $shared_bytes_per_unit
  active_weight: first(active_cycles, weight)
  occupancy_over_elapsed:
    estimate: averaged over the elapsed cycles, because the active ones were not counted
    value: 100 * sm__warps_active.sum / ($units * $waves_per_unit * cycles)

metrics:
  launch.scratch:
    missing: CUPTI reports 0 even for kernels that spill; `rafter isa` reads it from the code
  occupancy:
    name: Achieved occupancy
    unit: "%"
    about: Warps resident on an SM while it was busy, of the most that it can hold. In ncu, Achieved Occupancy.
    value: >-
      first(100 * sm__warps_active.sum / ($units * $waves_per_unit * sm__cycles_active.avg),
      each(sm__warps_active.avg.pct_of_peak_sustained_active * active_weight) / active_weight,
      occupancy_over_elapsed, 100 * sampled_resident_waves / ($units * $waves_per_unit * sampled_active_cycles))
    most: 100
  occupancy.blocks.registers:
    name: Blocks that the registers allow
    unit: blocks
    about: Each scheduler has its own share of the register file. In ncu, Block Limit Registers.
    value: >-
      each(floor($simds_per_unit * floor($registers_per_unit / $simds_per_unit / warp_registers) / block_warps))
  occupancy.blocks.shared:
    name: Blocks that shared memory allows
    unit: blocks
    about: >-
      In ncu, Block Limit Shared Mem. That figure, used when an export has it, rests on the part of L1 that the driver
      set aside for the launch, which is often no more than the other limits need.
    value: >-
      first(launch__occupancy_limit_shared_mem,
      each(if(block_shared_bytes, floor(shared_capacity / max(block_shared_bytes, 1)), $blocks_per_unit)))
  occupancy.blocks.waves:
    name: Blocks that the warp slots allow
    unit: blocks
    about: In ncu, Block Limit Warps.
    value: each(floor($waves_per_unit / block_warps))
  occupancy.blocks.slots:
    name: Blocks that the block slots allow
    unit: blocks
    about: In ncu, Block Limit SM.
    value: $blocks_per_unit
