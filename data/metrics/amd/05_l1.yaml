# The vector L1 cache (TCP) of each CU, and its address translation cache (UTCL1).
sections:
  l1: Vector L1 cache
  tlb: Address translation

terms:
  l1_peak:
    unit: GB/s
    value: $rate.l1 * peak_unit_cycles_per_ns
  l1_cycles:
    unit: cycles
    about: Cycles in which an L1 cache was switched on, added over the CUs.
    value: TCP_GATE_EN1_sum
  l1_l2_read_wait: TCP_TCC_READ_REQ_LATENCY_sum
  l1_l2_write_wait: TCP_TCC_WRITE_REQ_LATENCY_sum

metrics:
  l1.hit:
    name: L1 hit rate
    unit: "%"
    about: Share of accesses that sent nothing to L2. Every write does, as the cache writes through.
    value: 100 * l1.hits / l1.accesses
    peak: 100
    most: 100
  l1.busy:
    name: L1 busy
    unit: "%"
    about: Share of the cycles in which the cache was switched on that it spent on requests.
    value: 100 * TCP_GATE_EN2_sum / l1_cycles
    most: 100
  l1.bytes:
    name: L1 bytes
    unit: B
    about: Bytes in the lines that were accessed.
    value: l1.accesses * $l1_line_bytes
    estimate: each access counts as a whole line
    normalize: true
  l1.rate:
    name: L1 bandwidth
    unit: GB/s
    about: L1 bytes over time.
    value: l1.bytes / time
    peak: l1_peak
    roof: roof.l1
  l1.rate.share:
    name: L1 bandwidth used
    unit: "%"
    about: L1 bandwidth as a share of its peak.
    value: 100 * l1.rate / l1_peak
    most: 100
  l1.coalescing:
    name: Coalescing
    unit: "%"
    about: The cache can serve four neighbouring lanes with one access, which gives 100. An access for every lane gives
      25.
    value: min(100, 100 * l1.requests / (4 * l1.accesses))
    most: 100
    estimate: narrow loads can merge more than four lanes and hide scattered ones
  l1.lane_slots:
    name: Lane slots per request
    unit: "%"
    about: A quarter of the lanes in memory instructions over those that made a request. It is 25 when all lanes are
      active, whatever their addresses, and rises as lanes are masked.
    value: 100 * $wave_size * address.instructions / (4 * l1.requests)
  l1.latency:
    name: L1 latency
    unit: cycles
    about: Cycles that an instruction spent in the cache, misses included.
    value: TCP_TCP_LATENCY_sum / TCP_TA_TCP_STATE_READ_sum
  l1.requests:
    name: Requests
    unit: requests
    about: Requests from the address unit, one for each active lane.
    value: TCP_TOTAL_ACCESSES_sum
    normalize: true
  l1.reads:
    name: Reads
    unit: requests
    about: Lanes that loaded.
    value: TCP_TOTAL_READ_sum
    normalize: true
  l1.writes:
    name: Writes
    unit: requests
    about: Lanes that stored.
    value: TCP_TOTAL_WRITE_sum
    normalize: true
  l1.atomics:
    name: Atomics
    unit: requests
    about: Lanes that ran an atomic, with or without a result.
    value: TCP_TOTAL_ATOMIC_WITH_RET_sum + TCP_TOTAL_ATOMIC_WITHOUT_RET_sum
    normalize: true
  l1.accesses:
    name: Accesses
    unit: accesses
    about: Lines looked up after the lanes were merged.
    value: TCP_TOTAL_CACHE_ACCESSES_sum
    normalize: true
  l1.hits:
    name: Hits
    unit: accesses
    about: Accesses that sent nothing to L2.
    value: l1.accesses - l1.l2.reads - l1.l2.writes - l1.l2.atomics
    normalize: true
  l1.invalidations:
    name: Invalidations
    unit: requests
    about: Orders to drop the cache's contents, as at a fence or between kernels.
    value: TCP_TOTAL_WRITEBACK_INVALIDATES_sum
    normalize: true
  l1.stall.l2_data:
    name: Waiting for L2's data
    unit: "%"
    about: Share of the cache's cycles stalled on a line that L2 had not yet returned.
    value: 100 * TCP_PENDING_STALL_CYCLES_sum / l1_cycles
    most: 100
    quartiles: true
  l1.stall.l2_request:
    name: L2 not taking requests
    unit: "%"
    about: Share of the cache's cycles stalled because a request to L2 could not leave.
    value: 100 * TCP_TCR_TCP_STALL_CYCLES_sum / l1_cycles
    most: 100
    quartiles: true
  l1.stall.tag_read:
    name: Tag conflicts on reads
    unit: "%"
    about: Share of the cache's cycles in which reads competed for a tag bank.
    value: 100 * TCP_READ_TAGCONFLICT_STALL_CYCLES_sum / l1_cycles
    most: 100
    quartiles: true
  l1.stall.tag_write:
    name: Tag conflicts on writes
    unit: "%"
    about: Share of the cache's cycles in which writes competed for a tag bank.
    value: 100 * TCP_WRITE_TAGCONFLICT_STALL_CYCLES_sum / l1_cycles
    most: 100
    quartiles: true
  l1.stall.tag_atomic:
    name: Tag conflicts on atomics
    unit: "%"
    about: Share of the cache's cycles in which atomics competed for a tag bank.
    value: 100 * TCP_ATOMIC_TAGCONFLICT_STALL_CYCLES_sum / l1_cycles
    most: 100
    quartiles: true
  l1.l2.reads:
    name: Reads from L2
    unit: requests
    about: Lines fetched from L2.
    value: TCP_TCC_READ_REQ_sum
    normalize: true
  l1.l2.writes:
    name: Writes to L2
    unit: requests
    about: Writes of up to 64 bytes passed on to L2.
    value: TCP_TCC_WRITE_REQ_sum
    normalize: true
  l1.l2.atomics:
    name: Atomics to L2
    unit: requests
    about: Atomics passed on to L2, where they are carried out.
    value: TCP_TCC_ATOMIC_WITH_RET_REQ_sum + TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum
    normalize: true
  l1.l2.reads.rate:
    name: Read bandwidth from L2
    unit: GB/s
    about: Bytes of the lines fetched from L2, over time.
    value: $l1_line_bytes * l1.l2.reads / time
  l1.l2.writes.rate:
    name: Write bandwidth to L2
    unit: GB/s
    about: Writes passed on to L2 at 64 bytes each, over time.
    value: 64 * l1.l2.writes / time
  l1.l2.atomics.rate:
    name: Atomic bandwidth to L2
    unit: GB/s
    about: Atomics passed on to L2 at 64 bytes each, over time.
    value: 64 * l1.l2.atomics / time
  l1.l2.read_latency:
    name: L2 read latency
    unit: cycles
    about: Cycles until L2 answered a read, or an atomic with a result.
    value: l1_l2_read_wait / (l1.l2.reads + TCP_TCC_ATOMIC_WITH_RET_REQ_sum)
  l1.l2.write_latency:
    name: L2 write latency
    unit: cycles
    about: Cycles until L2 acknowledged a write, or an atomic without a result.
    value: l1_l2_write_wait / (l1.l2.writes + TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum)
  l1.l2.reads.nc:
    name: NC reads
    unit: requests
    about: Reads sent to L2 for memory mapped as non-coherent.
    value: TCP_TCC_NC_READ_REQ_sum
    normalize: true
  l1.l2.reads.uc:
    name: UC reads
    unit: requests
    about: Reads sent to L2 for memory mapped as uncached.
    value: TCP_TCC_UC_READ_REQ_sum
    normalize: true
  l1.l2.reads.cc:
    name: CC reads
    unit: requests
    about: Reads sent to L2 for memory mapped as coherently cached.
    value: TCP_TCC_CC_READ_REQ_sum
    normalize: true
  l1.l2.reads.rw:
    name: RW reads
    unit: requests
    about: Reads sent to L2 for memory mapped as read-write coherent.
    value: TCP_TCC_RW_READ_REQ_sum
    normalize: true
  l1.l2.writes.nc:
    name: NC writes
    unit: requests
    about: Writes sent to L2 for memory mapped as non-coherent.
    value: TCP_TCC_NC_WRITE_REQ_sum
    normalize: true
  l1.l2.writes.uc:
    name: UC writes
    unit: requests
    about: Writes sent to L2 for memory mapped as uncached.
    value: TCP_TCC_UC_WRITE_REQ_sum
    normalize: true
  l1.l2.writes.cc:
    name: CC writes
    unit: requests
    about: Writes sent to L2 for memory mapped as coherently cached.
    value: TCP_TCC_CC_WRITE_REQ_sum
    normalize: true
  l1.l2.writes.rw:
    name: RW writes
    unit: requests
    about: Writes sent to L2 for memory mapped as read-write coherent.
    value: TCP_TCC_RW_WRITE_REQ_sum
    normalize: true
  l1.l2.atomics.nc:
    name: NC atomics
    unit: requests
    about: Atomics sent to L2 for memory mapped as non-coherent.
    value: TCP_TCC_NC_ATOMIC_REQ_sum
    normalize: true
  l1.l2.atomics.uc:
    name: UC atomics
    unit: requests
    about: Atomics sent to L2 for memory mapped as uncached.
    value: TCP_TCC_UC_ATOMIC_REQ_sum
    normalize: true
  l1.l2.atomics.cc:
    name: CC atomics
    unit: requests
    about: Atomics sent to L2 for memory mapped as coherently cached.
    value: TCP_TCC_CC_ATOMIC_REQ_sum
    normalize: true
  l1.l2.atomics.rw:
    name: RW atomics
    unit: requests
    about: Atomics sent to L2 for memory mapped as read-write coherent.
    value: TCP_TCC_RW_ATOMIC_REQ_sum
    normalize: true
  tlb.hit:
    name: Translation hit rate
    unit: "%"
    about: Share of translations that the CU's own cache could give.
    value: 100 * tlb.hits / tlb.requests
    most: 100
  tlb.requests:
    name: Translations
    unit: requests
    about: Addresses that the L1 cache had translated.
    value: TCP_UTCL1_REQUEST_sum
    normalize: true
  tlb.hits:
    name: Translation hits
    unit: requests
    about: Translations found in the CU's own cache.
    value: TCP_UTCL1_TRANSLATION_HIT_sum
    normalize: true
  tlb.misses:
    name: Translation misses
    unit: requests
    about: Translations that went to the second level.
    value: TCP_UTCL1_TRANSLATION_MISS_sum
    normalize: true
  tlb.misses.permission:
    name: Permission misses
    unit: requests
    about: Translations that were present without the right to the access.
    value: TCP_UTCL1_PERMISSION_MISS_sum
    normalize: true

archs:
  gfx942:
    terms:
      l1_l2_read_wait:
        missing: gfx942 does not count this latency
      l1_l2_write_wait:
        missing: gfx942 does not count this latency
  gfx950:
    terms:
      l1_l2_read_wait: TCP_TCC_READ_REQ_LATENCY_sum
      l1_l2_write_wait: TCP_TCC_WRITE_REQ_LATENCY_sum
    metrics:
      l1.stall.address:
        name: Refusing addresses
        unit: "%"
        about: Share of the cache's cycles in which it held up the address unit's addresses.
        value: 100 * TCP_TCP_TA_ADDR_STALL_CYCLES_sum / l1_cycles
        most: 100
        quartiles: true
      l1.stall.data:
        name: Refusing data
        unit: "%"
        about: Share of the cache's cycles in which it held up the address unit's data.
        value: 100 * TCP_TCP_TA_DATA_STALL_CYCLES_sum / l1_cycles
        most: 100
        quartiles: true
      l1.stall.latency_queue:
        name: Latency queue full
        unit: "%"
        about: Share of the cache's cycles with no room to track another access in flight.
        value: 100 * TCP_LFIFO_STALL_CYCLES_sum / l1_cycles
        most: 100
        quartiles: true
      l1.stall.request_queue:
        name: Request queue full
        unit: "%"
        about: Share of the cache's cycles with no room for another request to L2.
        value: 100 * TCP_RFIFO_STALL_CYCLES_sum / l1_cycles
        most: 100
        quartiles: true
      l1.stall.read_return:
        name: Held by returning reads
        unit: "%"
        about: Share of the cache's cycles in which data arriving from L2 held up a write into the cache.
        value: 100 * TCP_TCR_RDRET_STALL_sum / l1_cycles
        most: 100
        quartiles: true
      l1.tags.bank0:
        name: Look-ups in tag bank 0
        unit: requests
        about: Look-ups that fell on this one of the four tag banks.
        value: TCP_TAGRAM0_REQ_sum
        normalize: true
      l1.tags.bank1:
        name: Look-ups in tag bank 1
        unit: requests
        about: Look-ups that fell on this one of the four tag banks.
        value: TCP_TAGRAM1_REQ_sum
        normalize: true
      l1.tags.bank2:
        name: Look-ups in tag bank 2
        unit: requests
        about: Look-ups that fell on this one of the four tag banks.
        value: TCP_TAGRAM2_REQ_sum
        normalize: true
      l1.tags.bank3:
        name: Look-ups in tag bank 3
        unit: requests
        about: Look-ups that fell on this one of the four tag banks.
        value: TCP_TAGRAM3_REQ_sum
        normalize: true
      tlb.in_flight:
        name: Translations in flight
        unit: cycles
        about: Unfinished translations, added over the cycles.
        value: TCP_CLIENT_UTCL1_INFLIGHT_sum
        normalize: true
      tlb.misses.duplicate:
        name: Misses under a miss
        unit: requests
        about: Misses that came while an earlier one was still being served.
        value: TCP_UTCL1_TRANSLATION_MISS_UNDER_MISS_sum
        normalize: true
      tlb.stall.full:
        name: Too many in flight
        unit: cycles
        about: Cycles stalled at the limit of unfinished translations.
        value: TCP_UTCL1_STALL_INFLIGHT_MAX_sum
        normalize: true
      tlb.stall.multiple_misses:
        name: Several misses at once
        unit: cycles
        about: Cycles stalled while simultaneous misses took turns.
        value: TCP_UTCL1_STALL_MULTI_MISS_sum
        normalize: true
      tlb.stall.serialization:
        name: Serialized
        unit: cycles
        about: Cycles stalled because requests had to pass one at a time.
        value: TCP_UTCL1_SERIALIZATION_STALL_sum
        normalize: true
      tlb.stall.thrashing:
        name: Thrashing
        unit: cycles
        about: Cycles stalled while requests displaced each other's entries.
        value: TCP_UTCL1_THRASHING_STALL_sum
        normalize: true
      tlb.stall.latency_queue:
        name: Latency queue full
        unit: cycles
        about: Cycles in which the queue of requests waiting for the second level was full.
        value: TCP_UTCL1_LFIFO_FULL_sum
        normalize: true
      tlb.stall.not_resident:
        name: Translation not yet back
        unit: cycles
        about: Cycles in which the head of that queue still lacked its translation.
        value: TCP_UTCL1_STALL_LFIFO_NO_RES_sum
        normalize: true
      tlb.stall.credits:
        name: Second level not taking requests
        unit: cycles
        about: Cycles stalled with no credit to ask the second level.
        value: TCP_UTCL1_STALL_UTCL2_REQ_OUT_OF_CREDITS_sum
        normalize: true
