# The instruction cache and the scalar data cache. Neighbouring CUs share one of each (an SQC), with lines of 64 bytes.
sections:
  icache: Instruction cache
  scache: Scalar data cache

terms:
  sqc_peak:
    unit: GB/s
    about: A line from each cache in every cycle at the highest clock.
    value: 64 * $sqcs * $clock_mhz / 1000
  sqc_l2_peak:
    unit: GB/s
    value: 2 * sqc_peak

metrics:
  icache.hit:
    name: Hit rate
    unit: "%"
    about: Share of requests whose line was present. One that waits for a line already on its way is a miss.
    value: 100 * icache.hits / (icache.hits + icache.misses + icache.misses.duplicate)
    peak: 100
    most: 100
  icache.rate:
    name: Bandwidth
    unit: GB/s
    about: A whole line for each request, over time.
    value: 64 * icache.requests / time
    peak: sqc_peak
  icache.rate.share:
    name: Bandwidth used
    unit: "%"
    about: The instruction cache's bandwidth as a share of its peak.
    value: 100 * icache.rate / sqc_peak
    most: 100
  icache.requests:
    name: Requests
    unit: requests
    about: Requests to the instruction cache.
    value: SQC_ICACHE_REQ
    normalize: true
  icache.hits:
    name: Hits
    unit: requests
    about: Requests whose line was present.
    value: SQC_ICACHE_HITS
    normalize: true
  icache.hits.share:
    name: Hits over requests
    unit: "%"
    about: The hit rate by way of the request counter. The two part only where the passes disagree.
    value: 100 * icache.hits / icache.requests
    most: 100
  icache.misses:
    name: First misses
    unit: requests
    about: Requests that had to fetch their line from L2.
    value: SQC_ICACHE_MISSES
    normalize: true
  icache.misses.duplicate:
    name: Duplicate misses
    unit: requests
    about: Requests for a line that an earlier miss was already fetching.
    value: SQC_ICACHE_MISSES_DUPLICATE
    normalize: true
  icache.latency:
    name: Fetch latency
    unit: cycles
    about: Cycles that a CU waited for an instruction fetch.
    value: SQ_IFETCH_LEVEL_ACCUM / SQ_IFETCH
  icache.l2.reads:
    name: Reads from L2
    unit: requests
    about: Lines of code fetched from L2.
    value: SQC_TC_INST_REQ
    normalize: true
  icache.l2.rate:
    name: Bandwidth from L2
    unit: GB/s
    about: Bytes of code fetched from L2, over time.
    value: 64 * icache.l2.reads / time
  icache.l2.rate.share:
    name: Bandwidth from L2 used
    unit: "%"
    about: Code fetched from L2 as a share of what the link can carry.
    value: 100 * icache.l2.rate / sqc_l2_peak
    most: 100
  scache.hit:
    name: Hit rate
    unit: "%"
    about: Share of requests whose line was present. One that waits for a line already on its way is a miss.
    value: 100 * scache.hits / (scache.hits + scache.misses + scache.misses.duplicate)
    peak: 100
    most: 100
  scache.rate:
    name: Bandwidth
    unit: GB/s
    about: A whole line for each request, over time.
    value: 64 * scache.requests / time
    peak: sqc_peak
  scache.rate.share:
    name: Bandwidth used
    unit: "%"
    about: The scalar data cache's bandwidth as a share of its peak.
    value: 100 * scache.rate / sqc_peak
    most: 100
  scache.requests:
    name: Requests
    unit: requests
    about: Requests to the scalar data cache.
    value: SQC_DCACHE_REQ
    normalize: true
  scache.hits:
    name: Hits
    unit: requests
    about: Requests whose line was present.
    value: SQC_DCACHE_HITS
    normalize: true
  scache.hits.share:
    name: Hits over requests
    unit: "%"
    about: The hit rate by way of the request counter. The two part only where the passes disagree.
    value: 100 * scache.hits / scache.requests
    most: 100
  scache.misses:
    name: First misses
    unit: requests
    about: Requests that had to fetch their line from L2.
    value: SQC_DCACHE_MISSES
    normalize: true
  scache.misses.duplicate:
    name: Duplicate misses
    unit: requests
    about: Requests for a line that an earlier miss was already fetching.
    value: SQC_DCACHE_MISSES_DUPLICATE
    normalize: true
  scache.latency:
    name: Latency
    unit: cycles
    about: Cycles that a request spent in the scalar data cache.
    value: SQC_DCACHE_INFLIGHT_LEVEL_ACCUM / scache.requests
  scache.reads:
    name: Reads
    unit: requests
    about: Scalar loads of every width.
    value: scache.reads.b4 + scache.reads.b8 + scache.reads.b16 + scache.reads.b32 + scache.reads.b64
    normalize: true
  scache.reads.b4:
    name: Reads of 4 B
    unit: requests
    about: Scalar loads that fill 1 register.
    value: SQC_DCACHE_REQ_READ_1
    normalize: true
  scache.reads.b8:
    name: Reads of 8 B
    unit: requests
    about: Scalar loads that fill 2 registers.
    value: SQC_DCACHE_REQ_READ_2
    normalize: true
  scache.reads.b16:
    name: Reads of 16 B
    unit: requests
    about: Scalar loads that fill 4 registers.
    value: SQC_DCACHE_REQ_READ_4
    normalize: true
  scache.reads.b32:
    name: Reads of 32 B
    unit: requests
    about: Scalar loads that fill 8 registers.
    value: SQC_DCACHE_REQ_READ_8
    normalize: true
  scache.reads.b64:
    name: Reads of 64 B
    unit: requests
    about: Scalar loads that fill 16 registers.
    value: SQC_DCACHE_REQ_READ_16
    normalize: true
  scache.atomics:
    name: Atomics
    unit: requests
    about: Scalar atomic requests.
    value: SQC_DCACHE_ATOMIC
    normalize: true
  scache.l2.rate:
    name: Bandwidth with L2
    unit: GB/s
    about: Scalar data moved to and from L2, over time.
    value: 64 * (scache.l2.reads + scache.l2.writes + scache.l2.atomics) / time
  scache.l2.rate.share:
    name: Bandwidth with L2 used
    unit: "%"
    about: Scalar data moved to and from L2 as a share of what the link can carry.
    value: 100 * scache.l2.rate / sqc_l2_peak
    most: 100
  scache.l2.reads:
    name: Reads from L2
    unit: requests
    about: Lines of scalar data fetched from L2.
    value: SQC_TC_DATA_READ_REQ
    normalize: true
  scache.l2.reads.rate:
    name: Read bandwidth from L2
    unit: GB/s
    about: Bytes of scalar data fetched from L2, over time.
    value: 64 * scache.l2.reads / time
  scache.l2.writes:
    name: Writes to L2
    unit: requests
    about: Scalar writes passed on to L2.
    value: SQC_TC_DATA_WRITE_REQ
    normalize: true
  scache.l2.atomics:
    name: Atomics to L2
    unit: requests
    about: Scalar atomics passed on to L2.
    value: SQC_TC_DATA_ATOMIC_REQ
    normalize: true
  scache.l2.stall:
    name: Link to L2 stalled
    unit: cycles
    about: Cycles in which L2 would not take a request.
    value: SQC_TC_STALL
    normalize: true
