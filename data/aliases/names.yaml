# The words that rocprof-compute and rocprof have for blocks and metrics, and that -b takes too. A key of rafter's or of
# the user's goes first.

# A panel's name stands for its id. Where an architecture has no ids, and for a set, it stands for the keys.
panels:
  topstats: {id: 0, title: The list of kernels}
  sysinfo: {id: 1, title: The GPUs' specifications}
  sol: {id: 2, title: Speed of light, keys: [of_peak, occupancy, l1.hit, l2.hit, dram]}
  memchart: {id: 3, title: Memory chart}
  roof: {id: 4, title: Roofline}
  cpc: {id: 5, title: Command processor, keys: [command]}
  spi: {id: 6, title: Workgroup manager, keys: [workgroup]}
  wavefront: {id: 7, title: Wavefronts, keys: [launch, wave]}
  cu_ins: {id: 10, title: Instruction mix, keys: [mix]}
  cu_pipe: {id: 11, title: Compute pipeline, keys: [flops, issue]}
  lds: {id: 12, title: LDS, keys: [shared]}
  ins_cache: {id: 13, title: Instruction cache, keys: [icache]}
  sl1d: {id: 14, title: Scalar cache, keys: [scache]}
  tatd: {id: 15, title: Address unit and data return, keys: [address, return]}
  vl1d: {id: 16, title: Vector L1, keys: [l1]}
  l2: {id: 17, title: "L2 and fabric; -b l2 is the key, so give 17 for the whole panel", keys: [l2]}
  l2_per_channel: {id: 18, title: L2 channels, keys: [channel]}
  pc_sampling: {id: 21, title: PC samples}
sets:
  compute_thruput_util:
    title: How busy the scalar, vector, memory and branch units are
    keys: [scalar.busy, vector.busy, issue.memory_busy, issue.branch_busy]
  compute_thruput_flops:
    title: The matrix units' rates by type
    keys: [flops.matrix.f64.rate, flops.matrix.f32.rate, flops.matrix.f16.rate, flops.matrix.bf16.rate,
      flops.matrix.f8.rate, ops.matrix.i8.rate]
  mem_thruput:
    title: LDS bandwidth and conflicts, and how busy L1 and L2 are
    keys: [shared.theoretical.rate, shared.conflicts.per_access, l1.busy, l2.busy]
  launch_stats:
    title: Grid, waves, registers, LDS and scratch
    keys: [launch.threads, launch.block_threads, workgroup.waves, launch.registers, wave.accum_registers,
      wave.scalar_registers, launch.shared, launch.scratch]

# Each stands for the counters whose names start with it.
hardware: [SQ, SQC, TA, TD, TCP, TCC, SPI, CPC, CPF, GRBM, GL1C, GL2C, GCEA]

# rocprof's derived counters, in its units. Where rocprof itself recorded one, that value goes first.
derived:
  L2CacheHit: {unit: "%", value: l2.hit}
  FetchSize: {unit: KiB, value: dram.read / 1024}
  FETCH_SIZE: {unit: KiB, value: dram.read / 1024}
  WriteSize: {unit: KiB, value: dram.write / 1024}
  WRITE_SIZE: {unit: KiB, value: dram.write / 1024}
  MemWrites32B: {unit: requests, value: dram.write / 32}
  GPUBusy: {unit: "%", value: units.gpu_busy}
  GPU_UTIL: {unit: "%", value: units.gpu_busy}
  Wavefronts: {unit: waves, value: per_wave}
  VALUInsts: {unit: instructions/wave, value: issue.vector / per_wave}
  SALUInsts: {unit: instructions/wave, value: mix.scalar / per_wave}
  SFetchInsts: {unit: instructions/wave, value: mix.scalar_memory / per_wave}
  VFetchInsts: {unit: instructions/wave, value: (SQ_INSTS_VMEM_RD - address.flat.reads) / per_wave}
  VWriteInsts: {unit: instructions/wave, value: (SQ_INSTS_VMEM_WR - address.flat.writes) / per_wave}
  VALUUtilization: {unit: "%", value: lanes.active}
  VALUBusy: {unit: "%", value: vector.busy}
  SALUBusy: {unit: "%", value: 100 * SQ_INST_CYCLES_SALU / unit_cycles}
  MfmaUtil: {unit: "%", value: matrix.busy}
  MfmaFlops: {unit: FLOP, value: flops.matrix}
  MfmaFlopsF16: {unit: FLOP, value: flops.matrix.f16}
  MfmaFlopsBF16: {unit: FLOP, value: flops.matrix.bf16}
  MfmaFlopsF32: {unit: FLOP, value: flops.matrix.f32}
  MfmaFlopsF64: {unit: FLOP, value: flops.matrix.f64}
  LDSBankConflict: {unit: "%", value: 100 * shared.cycles.bank_conflict / unit_cycles}
  LdsBankConflict: {unit: conflicts/access, value: shared.conflicts.per_access}
  OccupancyPercent: {unit: "%", value: occupancy}
  MeanOccupancyPerCU: {unit: waves/CU, value: occupancy.waves / $units}
  MeanOccupancyPerActiveCU: {unit: waves/CU, value: occupancy.waves_per_active_unit}
  LdsLatency: {unit: cycles, value: shared.latency}
  VmemLatency: {unit: cycles, value: vector.memory_latency}
  InstrFetchLatency: {unit: cycles, value: icache.latency}

# For --ids: the rows that later releases renamed, with their names in 3.3, and those that they added, with their keys.
# Case, spaces and punctuation do not count.
renamed:
  Active CUs (deprecated): Active CUs
  LDS Bank Conflicts per Access: LDS Bank Conflicts/Access
  Dispatched Wavefronts: Total Wavefronts
  Bypass Req: Bypasss Req
  vL1D Cache Utilization: Utilization
  L2 Cache Utilization: Utilization
  Matrix Ops: MFMA
  MFMA FLOPs (MXF8): MFMA FLOPs (F8) # one counter has both
added:
  CU Utilization: units.busy
  Dual-issue VALU Utilization: vector.dual_issue.busy
  Flat Read: address.flat.reads
  Flat Write: address.flat.writes
  Flat Atomic: address.flat.atomics
  Buffer Read: address.buffer.reads
  Buffer Write: address.buffer.writes
  Buffer Atomic: address.buffer.atomics
  LDS Read: shared.read.instructions
  LDS Write: shared.write.instructions
  LDS Atomic: shared.atomic.instructions
  VL1_L2 Read BW: l1.l2.reads.rate
  VL1_L2 Write BW: l1.l2.writes.rate
  VL1_L2 Atomic BW: l1.l2.atomics.rate
  sL1D_L2 Read BW: scache.l2.reads.rate
  IL1_L2 Read BW: icache.l2.rate
  L2-Fabric Read BW: dram.read.rate
  L2-Fabric Write and Atomic BW: dram.write.rate
  HBM Read BW: fabric.reads.local.rate
  HBM Write BW: fabric.writes.local.rate
  HBM Atomic BW: fabric.atomics.local.rate
  xGMI Read BW: fabric.reads.peer.rate
  xGMI Write BW: fabric.writes.peer.rate
  xGMI Atomic BW: fabric.atomics.peer.rate
  PCIe Read BW: fabric.reads.pcie.rate
  PCIe Write BW: fabric.writes.pcie.rate
  PCIe Atomic BW: fabric.atomics.pcie.rate
  HBM Write and Atomic BW: fabric.writes.local.rate_with_atomics

# For --ids RELEASE: how each release's tables differ from those of the one before, starting from 3.3. A row is added at
# its table's end, or `before` another. `rows` replaces the whole table. A `caution` is shown as a warning.
releases:
  - names: ["3.3"]
    changes: []
  - names: ["3.5"]
    changes:
      - {table: 2.1, add: CU Utilization}
      - {table: 3.1, drop: VL1 Lat, only: [gfx940, gfx941, gfx942]}
      - {table: 11.2, add: Dual-issue VALU Utilization, before: VALU Co-Issue Efficiency}
  - names: ["3.11", latest]
    changes:
      - {table: 2.1, drop: VALU IOPs}
      - {table: 2.1, drop: Active CUs}
      - {table: 2.1, add: MFMA FLOPs (MXF8), before: MFMA FLOPs (BF16), only: [gfx950]}
      - {table: 11.1, drop: VALU IOPs}
      - {table: 11.1, add: MFMA FLOPs (MXF8), before: MFMA FLOPs (BF16), only: [gfx950]}
      # From gfx940 to gfx942, two estimates of HBM bandwidth follow, for which rafter has no metric.
      - table: 3.1
        only: [gfx908, gfx90a, gfx940, gfx941, gfx942]
        rows: [Wavefront Occupancy, VGPR, SGPR, LDS Allocation, Scratch Allocation, Workgroups, Flat Read, Flat Write,
          Flat Atomic, Buffer Read, Buffer Write, Buffer Atomic, LDS Req, LDS Util, VL1 Hit, VL1 Coalesce,
          VL1_L2 Read BW, VL1_L2 Write BW, VL1_L2 Atomic BW, sL1D Rd, sL1D Hit, sL1D_L2 Read BW, IL1 Fetch, IL1 Hit,
          IL1_L2 Read BW, L2 Hit, L2-Fabric Read BW, L2-Fabric Write and Atomic BW]
      - table: 3.1
        only: [gfx950]
        rows: [Wavefront Occupancy, VGPR, SGPR, LDS Allocation, Scratch Allocation, Workgroups, Flat Read, Flat Write,
          Flat Atomic, Buffer Read, Buffer Write, Buffer Atomic, LDS Req, LDS Util, LDS Read, LDS Write, LDS Atomic,
          VL1 Hit, VL1 Coalesce, VL1_L2 Read BW, VL1_L2 Write BW, VL1_L2 Atomic BW, sL1D Rd, sL1D Hit, sL1D_L2 Read BW,
          IL1 Fetch, IL1 Hit, IL1_L2 Read BW, L2 Hit, L2-Fabric Read BW, L2-Fabric Write and Atomic BW, HBM Read BW,
          HBM Write BW, HBM Atomic BW, HBM Write and Atomic BW, xGMI Read BW, xGMI Write BW, xGMI Atomic BW,
          PCIe Read BW, PCIe Write BW, PCIe Atomic BW]
      - {table: 17.6, drop: HBM Read, only: [gfx950]}
      - {table: 17.6, drop: Remote Read, only: [gfx950]}
      - {table: 17.6, drop: HBM Write and Atomic, only: [gfx950]}
      - {table: 17.6, drop: Remote Write and Atomic, only: [gfx950]}
      - {table: 17.6, drop: Atomic - HBM, only: [gfx950]}
      - only: [gfx908]
        caution: >-
          on gfx908, rocprof-compute's branches for 3.11 disagree on table 2.1. rafter keeps the nine rows that MI100
          cannot measure, and one branch drops them. Check the names of the rows, or give --ids the folder of your ROCm
