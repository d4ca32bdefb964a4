# RDNA 3.5 (gfx1150 to gfx1153), after rocprof-compute's panels for it. Its first-level cache GL0 is `l1` here, and GL2 is
# `l2`. GL1 lies between them. Releases differ in whether a summed counter's name ends in _sum.
sections:
  gl1: GL1 cache

archs:
  gfx1150:
    terms:
      per_wave: first(SQ_WAVES_sum, SQ_WAVES)
      gl1_cycles: first(GL1C_CYCLE_sum, GL1C_CYCLE)
      arbiter_cycles: first(GCEA_ALWAYS_COUNT_sum, GCEA_ALWAYS_COUNT)
      gated_l1_requests:
        unit: requests
        value: TCP_REQ_sum
        estimate: GL0's counters can read 0 unless the GPU's performance level is STABLE_STD
    metrics:
      wave.instructions:
        value: instructions / per_wave
      wave.life:
        value: wave.cycles / per_wave
      wave.cycles:
        value: first(SQ_WAVE_CYCLES_sum, SQ_WAVE_CYCLES)
      wave.cycles.dependency:
        value: first(SQ_WAIT_ANY_sum, SQ_WAIT_ANY)
      wave.cycles.issue:
        value: first(SQ_WAIT_INST_ANY_sum, SQ_WAIT_INST_ANY)
      wave.cycles.fetch:
        name: Waiting for instructions
        unit: cycles
        about: Wave cycles spent waiting for an instruction fetch.
        value: first(SQ_WAIT_IFETCH_sum, SQ_WAIT_IFETCH)
        normalize: true
      wave.cycles.barrier:
        name: Waiting at barriers
        unit: cycles
        about: Wave cycles spent waiting for the rest of their workgroup.
        value: first(SQ_WAIT_BARRIER_sum, SQ_WAIT_BARRIER)
        normalize: true
      wave.cycles.counter:
        name: Waiting at s_waitcnt
        unit: cycles
        about: Wave cycles spent waiting for a memory access to finish.
        value: first(SQ_WAIT_CNT_ANY_sum, SQ_WAIT_CNT_ANY)
        normalize: true
      workgroup.waves:
        value: per_wave
      instructions:
        value: SQ_INSTS_ALL_sum
      issue.ipc:
        about: Instructions, less the internal ones, for each cycle in which a workgroup processor was busy.
        value: (instructions - mix.internal) / SQ_BUSY_CYCLES_sum
      issue.vector:
        value: first(SQ_INSTS_VALU_sum, SQ_INSTS_VALU)
      issue.memory:
        value: SQ_INSTS_TEX_sum
      mix.memory:
        value: issue.memory
      mix.scalar:
        value: first(SQ_INSTS_SALU_sum, SQ_INSTS_SALU)
      mix.scalar_memory:
        value: first(SQ_INSTS_SMEM_sum, SQ_INSTS_SMEM)
      mix.shared:
        value: first(SQ_INSTS_LDS_sum, SQ_INSTS_LDS)
      mix.internal:
        name: Internal
        unit: instructions
        about: Instructions that the sequencer handles itself, such as waits.
        value: first(SQ_INSTS_INTERNAL_sum, SQ_INSTS_INTERNAL)
        normalize: true
      mix.special:
        name: Transcendental
        unit: instructions
        about: Vector instructions such as exp, rcp and sin.
        value: first(SQ_INSTS_VALU_TRANS_sum, SQ_INSTS_VALU_TRANS)
        normalize: true
      mix.double:
        name: Double precision
        unit: instructions
        about: Vector instructions on 64-bit floats.
        value: first(SQ_INSTS_VALU_DP_sum, SQ_INSTS_VALU_DP)
        normalize: true
      mix.dual:
        name: Dual issue
        unit: instructions
        about: VOPD instructions, each of which does two vector operations.
        value: first(SQ_INSTS_DUAL_VALU_WAVE32_sum, SQ_INSTS_DUAL_VALU_WAVE32)
        normalize: true
      mix.flat:
        name: Flat
        unit: instructions
        about: Global, scratch and generic memory instructions.
        value: first(SQ_INSTS_FLAT_sum, SQ_INSTS_FLAT)
        normalize: true
      mix.flat.loads:
        name: Flat loads
        unit: instructions
        about: Global, scratch and generic loads.
        value: first(SQ_INSTS_FLAT_LOAD_sum, SQ_INSTS_FLAT_LOAD)
        normalize: true
      mix.flat.stores:
        name: Flat stores
        unit: instructions
        about: Global, scratch and generic stores.
        value: first(SQ_INSTS_FLAT_STORE_sum, SQ_INSTS_FLAT_STORE)
        normalize: true
      mix.buffer.loads:
        name: Buffer and image loads
        unit: instructions
        about: Loads through a resource descriptor.
        value: first(SQ_INSTS_TEX_LOAD_sum, SQ_INSTS_TEX_LOAD)
        normalize: true
      mix.buffer.stores:
        name: Buffer and image stores
        unit: instructions
        about: Stores through a resource descriptor.
        value: first(SQ_INSTS_TEX_STORE_sum, SQ_INSTS_TEX_STORE)
        normalize: true
      matrix.busy:
        missing: rocprof-compute has no counter of matrix cycles on RDNA
      shared.cycles:
        value: first(SQC_LDS_IDX_ACTIVE_sum, SQC_LDS_IDX_ACTIVE)
      shared.cycles.bank_conflict:
        value: first(SQC_LDS_BANK_CONFLICT_sum, SQC_LDS_BANK_CONFLICT)
      shared.bytes:
        missing: the LDS of RDNA is not described
      shared.theoretical.rate:
        missing: the LDS of RDNA is not described
      shared.conflicts.severity:
        missing: the LDS of RDNA is not described
      address.busy:
        about: Share of cycles in which any address unit was busy.
        value: 100 * GRBM_TA_BUSY / summed_cycles
      l1.busy:
        about: Share of cycles in which a GL0 cache had its clock on.
        value: 100 * first(TCP_GATE_EN2_sum, TCP_GATE_EN2) / (cycles * floor($units / 2))
      l1.requests:
        about: Requests to the GL0 caches.
        value: gated_l1_requests
      l1.reads:
        about: Read requests to the GL0 caches.
        value: TCP_REQ_READ_sum
        estimate: GL0's counters can read 0 unless the GPU's performance level is STABLE_STD
      l1.writes:
        about: Write requests to the GL0 caches.
        value: TCP_REQ_WRITE_sum
        estimate: GL0's counters can read 0 unless the GPU's performance level is STABLE_STD
      l1.misses:
        name: Misses
        unit: requests
        about: Requests that GL0 could not serve.
        value: TCP_REQ_MISS_sum
        estimate: GL0's counters can read 0 unless the GPU's performance level is STABLE_STD
        normalize: true
      l1.hit:
        about: Share of requests that GL0 served.
        value: 100 * (l1.requests - l1.misses) / l1.requests
      l1.bytes:
        about: Requests to GL0, at 64 bytes each.
        value: 64 * l1.requests
      l1.stalled.address:
        name: Address unit stalled
        unit: cycles
        about: Cycles in which GL0 took no request.
        value: TCP_TCP_TA_REQ_STALL_sum
        normalize: true
      l1.stalled.gl1:
        name: Stalled by GL1
        unit: cycles
        about: Cycles in which GL1 took no request from GL0.
        value: TCP_GL1_TCP_BACK_PRESSURE_sum
        normalize: true
      l1.stalled.data:
        name: Data queue stalled
        unit: cycles
        about: Cycles in which GL0's data queue was stalled.
        value: TCP_DATA_FIFO_STALL_sum
        normalize: true
      gl1.hit:
        name: Hit rate
        unit: "%"
        about: Share of requests that GL1 served.
        value: 100 * (gl1.requests - gl1.misses) / gl1.requests
        most: 100
      gl1.busy:
        name: Busy
        unit: "%"
        about: Share of cycles in which a GL1 cache had work.
        value: 100 * first(GL1C_BUSY_sum, GL1C_BUSY) / gl1_cycles
        most: 100
      gl1.starved:
        name: Starved
        unit: "%"
        about: Share of cycles in which a GL1 cache had no request.
        value: 100 * first(GL1C_STARVE_sum, GL1C_STARVE) / gl1_cycles
        most: 100
      gl1.requests:
        name: Requests
        unit: requests
        about: Requests from the GL0, scalar and instruction caches.
        value: GL1C_REQ_sum
        normalize: true
      gl1.reads:
        name: Reads
        unit: requests
        about: Read requests to GL1.
        value: GL1C_REQ_READ_sum
        normalize: true
      gl1.writes:
        name: Writes
        unit: requests
        about: Write requests to GL1.
        value: GL1C_REQ_WRITE_sum
        normalize: true
      gl1.misses:
        name: Misses
        unit: requests
        about: Requests that GL1 could not serve.
        value: GL1C_REQ_MISS_sum
        normalize: true
      gl1.l2.reads:
        name: Reads of L2
        unit: requests
        about: Read requests that GL1 sent to L2.
        value: GL1C_GL2_REQ_READ_sum
        normalize: true
      gl1.l2.writes:
        name: Writes to L2
        unit: requests
        about: Write requests that GL1 sent to L2.
        value: GL1C_GL2_REQ_WRITE_sum
        normalize: true
      gl1.l2.read_rate:
        name: Read bandwidth from L2
        unit: GB/s
        about: Bytes that GL1 asked of L2, over time.
        value: (32 * GL1C_GL2_REQ_READ_32B_sum + 64 * GL1C_GL2_REQ_READ_64B_sum + 128 * GL1C_GL2_REQ_READ_128B_sum) / time
      gl1.stalled.l2:
        name: Stalled by L2
        unit: cycles
        about: Cycles in which L2 took no request from GL1.
        value: GL1C_STALL_GL2_GL1_sum
        normalize: true
      gl1.stalled.queue:
        name: Load queue full
        unit: cycles
        about: Cycles in which GL1's queue of loads was full.
        value: GL1C_STALL_LFIFO_FULL_sum
        normalize: true
      l2.hits:
        value: GL2C_HIT_sum
      l2.misses:
        value: GL2C_MISS_sum
      l2.requests:
        value: GL2C_REQ_sum
      l2.reads:
        value: GL2C_READ_sum
      l2.writes:
        value: GL2C_WRITE_sum
      l2.atomics:
        value: GL2C_ATOMIC_sum
      l2.busy:
        about: Share of cycles in which any part of L2 was busy.
        value: 100 * GRBM_GL2C_BUSY / summed_cycles
      l2.bytes:
        about: Bytes read from L2 and written to it.
        value: 32 * GL2C_READ_32_REQ_sum + 64 * GL2C_READ_64_REQ_sum + 96 * GL2C_COMPRESSED_READ_96_REQ_sum
          + 128 * GL2C_READ_128_REQ_sum + 64 * l2.writes
        estimate: a write is taken as 64 bytes
      dram.read:
        about: Bytes that L2 read from beyond it. A cache on the way to memory may have served them.
        value: first(32 * GL2C_EA_RDREQ_32B_sum + 64 * GL2C_EA_RDREQ_64B_sum + 96 * GL2C_EA_RDREQ_96B_sum
          + 128 * GL2C_EA_RDREQ_128B_sum, 1024 * FETCH_SIZE)
      dram.write:
        about: Bytes that L2 wrote to beyond it. A cache on the way to memory may have kept them.
        value: first(64 * GL2C_EA_WRREQ_64B_sum + 32 * (GL2C_MC_WRREQ_sum - GL2C_EA_WRREQ_64B_sum), 1024 * WRITE_SIZE)
      fabric.reads.local:
        value: GL2C_EA_RDREQ_DRAM_sum
      fabric.writes.local:
        value: GL2C_EA_WRREQ_DRAM_sum
      fabric.arbiter.busy:
        name: Arbiter busy
        unit: "%"
        about: Share of cycles in which the arbiter between L2 and memory had requests in hand.
        value: 100 * first(GCEA_SARB_BUSY_sum, GCEA_SARB_BUSY) / arbiter_cycles
        most: 100
      fabric.arbiter.stalled:
        name: Arbiter stalled
        unit: "%"
        about: Share of cycles in which the arbiter between L2 and memory could not pass its requests on.
        value: 100 * first(GCEA_SARB_STALLED_sum, GCEA_SARB_STALLED) / arbiter_cycles
        most: 100
      fabric.arbiter.starved:
        name: Arbiter starved
        unit: "%"
        about: Share of cycles in which the arbiter between L2 and memory had no request.
        value: 100 * first(GCEA_SARB_STARVING_sum, GCEA_SARB_STARVING) / arbiter_cycles
        most: 100
      icache.hits:
        value: first(SQC_ICACHE_HITS_sum, SQC_ICACHE_HITS)
      icache.misses:
        value: first(SQC_ICACHE_MISSES_sum, SQC_ICACHE_MISSES)
      icache.hit:
        about: Hits, of hits and misses.
        value: 100 * icache.hits / (icache.hits + icache.misses)
      scache.hits:
        value: first(SQC_DCACHE_HITS_sum, SQC_DCACHE_HITS)
      scache.misses:
        value: first(SQC_DCACHE_MISSES_sum, SQC_DCACHE_MISSES)
      scache.hit:
        about: Hits, of hits and misses.
        value: 100 * scache.hits / (scache.hits + scache.misses)
      icache.l2.reads:
        name: Reads of GL1
        unit: requests
        about: Requests that the instruction caches sent to GL1.
        value: first(SQC_TC_INST_REQ_sum, SQC_TC_INST_REQ)
        normalize: true
      icache.l2.rate:
        name: Bandwidth from GL1
        unit: GB/s
        about: Those requests at 128 bytes each, over time.
        value: 128 * icache.l2.reads / time
      scache.l2.reads:
        name: Reads of GL1
        unit: requests
        about: Read requests that the scalar caches sent to GL1.
        value: first(SQC_TC_DATA_READ_REQ_sum, SQC_TC_DATA_READ_REQ)
        normalize: true
      scache.l2.reads.rate:
        name: Read bandwidth from GL1
        about: The same as scache.l2.rate, since these caches only read.
        value: scache.l2.rate
      scache.l2.rate:
        name: Bandwidth from GL1
        unit: GB/s
        about: Those requests at 128 bytes each, over time.
        value: 128 * scache.l2.reads / time
      icache.l2.rate.share:
        missing: the peak between these caches and GL1 is not known
      scache.l2.rate.share:
        missing: the peak between these caches and GL1 is not known
      command.packet.busy:
        value: 100 * CPC_STAT_BUSY / CPC_ALWAYS_COUNT
      command.packet.stall:
        about: Share of cycles in which the packet processor was stalled.
        value: 100 * CPC_STAT_STALL / CPC_ALWAYS_COUNT
      command.packet.l2_busy:
        value: 100 * CPC_TCIU_BUSY / CPC_ALWAYS_COUNT
      command.packet.translation_busy:
        value: 100 * CPC_UTCL2IU_BUSY / CPC_ALWAYS_COUNT
