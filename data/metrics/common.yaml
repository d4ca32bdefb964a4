# Metrics that are built the same way on every GPU, from keys that each vendor's files define.
sections:
  time: Time
  clock: Clock
  flops: Floating-point work
  gap: Gap to peak
  dram: Device memory
  launch: Launch
  occupancy: Occupancy

metrics:
  time:
    name: Duration
    unit: ns
    about: How long one launch ran, by the GPU's own timestamps.
    value: "@duration_ns"
  clock:
    name: Shader clock
    unit: MHz
    about: The clock observed while the kernel ran.
    value: 1000 * cycles / time
    most: 1.1 * $clock_mhz  # some GPUs boost a little past the clock that they report
  flops:
    name: FLOPs executed
    unit: FLOP
    about: Floating-point operations executed by one launch, padding included. A multiply-add counts two.
    value: total(flops.matrix, flops.vector)
    normalize: true
  flops.useful:
    name: FLOPs needed
    unit: FLOP
    about: What one launch needed, by --gemm (2 x M x N x K), --useful-flops, or its operator's shapes.
    value: "@useful_flops"
    normalize: true
  flops.padding:
    name: Executed over needed
    unit: x
    about: How many times the needed operations were executed. Above 1, tiles are padded or work is repeated.
    value: flops / flops.useful
  flops.rate:
    name: FLOP rate
    unit: GFLOP/s
    about: Operations executed over time. The peak is that of the types executed, at the highest clock.
    value: flops / time
    peak: peak_flops_per_cycle * $clock_mhz / 1000

  gap.clock:
    name: Clock, of the highest
    unit: "%"
    about: The observed clock over the highest. A GPU lowers its clock to stay within its power limit.
    value: 100 * clock / $clock_mhz
  gap.busy:
    name: Cycles at full rate
    unit: "%"
    about: Operations executed over those that the units could have executed in the cycles that passed.
    value: 100 * flops / (cycles * peak_flops_per_cycle)
  gap.useful:
    name: Useful share of the work
    unit: "%"
    about: Operations needed over operations executed.
    value: 100 * flops.useful / flops
    most: 100
  gap.share:
    name: Share of peak
    unit: "%"
    about: The product of the clock, busy and useful shares. Without --gemm or --useful-flops all work counts as useful.
    value: first(gap.clock * gap.busy * gap.useful / 10000, gap.clock * gap.busy / 100)

  dram.bytes:
    name: Device-memory traffic
    unit: B
    about: Bytes read from and written to device memory by one launch.
    value: dram.read + dram.write
  dram.rate:
    name: Device-memory bandwidth
    unit: GB/s
    about: Bytes read and written over time. The peak is the theoretical bandwidth.
    value: dram.bytes / time
    peak: dram_pin_rate
    roof: roof.dram

  launch.blocks:
    name: Blocks
    unit: blocks
    about: Thread blocks (workgroups) in the grid.
    value: "@blocks"
  launch.block_threads:
    name: Block size
    unit: threads
    about: Threads in one block.
    value: "@block_threads"
  launch.threads:
    name: Threads
    unit: threads
    about: Threads in the grid.
    value: "@threads"
  launch.registers:
    name: Registers
    unit: registers
    about: Vector registers of one thread.
    value: "@registers"
  launch.shared:
    name: Shared memory
    unit: B
    about: Static and dynamic shared memory (LDS) of one block.
    value: "@shared_bytes"
  launch.scratch:
    name: Local memory
    unit: B
    about: Local (scratch) memory of one thread.
    value: "@scratch_bytes"
  launch.units:
    name: SMs or CUs available
    unit: units
    about: Those of the partition that it ran in, such as a green context, or else all of the GPU's.
    value: "@units"
  launch.in_graph:
    name: Launched from a graph
    unit: "%"
    about: Share of the launches that were nodes of a graph.
    value: 100 * @in_graph
  launch.rounds:
    name: Waves of blocks
    unit: rounds
    about: The grid's blocks over those that the GPU, or its partition, can run at once. Below 1 the GPU is never full. At 1.1, the last wave is a tenth full.
    value: each(@blocks / (resident_blocks * @units))

  occupancy.limit:
    name: Theoretical occupancy
    unit: "%"
    about: The warps that fit on an SM or CU with this launch configuration, as a share of its maximum. occupancy.blocks says what limits them.
    value: each(100 * resident_blocks * ceil(@block_threads / $wave_size) / $waves_per_unit)
    most: 100

terms:
  per_second: time / 1e9
  per_cycle: cycles
  resident_blocks:
    unit: blocks
    about: Blocks that one SM or CU can hold, given its tightest resource.
    value: each(min(occupancy.blocks.registers, occupancy.blocks.shared, occupancy.blocks.waves, occupancy.blocks.slots))
  dram_pin_rate:
    unit: GB/s
    about: Two transfers a clock over the width of the memory bus.
    value: first($dram_gb_per_s, 2 * $memory_clock_mhz * $memory_bus_bits / 8 / 1000)

  matrix_unit_cycles:
    unit: cycles
    about: The cycles that one SM or CU would need for the matrix operations at their full rates.
    value: >-
      first(total(flops.matrix.f64 / $rate.matrix.f64, flops.matrix.f32 / $rate.matrix.f32,
      flops.matrix.tf32 / $rate.matrix.tf32, flops.matrix.f16 / $rate.matrix.f16,
      flops.matrix.bf16 / $rate.matrix.bf16, flops.matrix.f8 / $rate.matrix.f8,
      flops.matrix.f6 / $rate.matrix.f6, flops.matrix.f4 / $rate.matrix.f4), flops.matrix / $rate.matrix.f16)
  vector_unit_cycles:
    unit: cycles
    about: The cycles that one SM or CU would need for the vector operations at their full rates.
    value: >-
      known(total(flops.vector.f64 / $rate.vector.f64, flops.vector.f32 / $rate.vector.f32,
      flops.vector.f16 / $rate.vector.f16), flops.vector / $rate.vector.f32)
  peak_flops_per_cycle:
    unit: FLOP/cycle
    about: >-
      The kernel's FLOPs in each cycle if the matrix or the vector units, whichever had more to do, were always busy. If that is
      the vector units, the matrix operations that run beside them count too.
    value: >-
      @units * first(if(matrix_unit_cycles >= vector_unit_cycles, flops.matrix / matrix_unit_cycles, flops / vector_unit_cycles),
      flops.matrix / matrix_unit_cycles, flops.vector / vector_unit_cycles)

archs:
  sm_70:  # and all that inherit from it. AMD's counts also cover hits in the Infinity Cache, so they can exceed the peak.
    metrics:
      dram.rate: {most: 1.02 * dram_pin_rate}
