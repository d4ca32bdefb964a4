# What L2 sends to the Infinity Fabric, on its way to device memory, another GPU or the host.
# ROCm releases spell the same counters TCC_EA_* or TCC_EA0_*.
sections:
  fabric: Fabric

terms:
  fabric_read_bytes:
    unit: B
    value: 32 * fabric.reads.b32 + 64 * fabric.reads.b64
  rough_read_bytes:
    unit: B
    value: 1024 * FETCH_SIZE
  fabric_atomic_cycles:
    unit: cycles
    value: first(TCC_EA0_ATOMIC_LEVEL_sum, TCC_EA_ATOMIC_LEVEL_sum)

metrics:
  dram.read:
    name: Bytes read
    unit: B
    about: Bytes that L2 read from the fabric. Those that the Infinity Cache, another GPU or the host supplied are
      included.
    value: first(fabric_read_bytes, rough_read_bytes)
    normalize: true
  dram.write:
    name: Bytes written
    unit: B
    about: Bytes that L2 wrote to the fabric, atomics included. What is still in L2 when the kernel ends is not.
    value: first(32 * fabric.writes.b32 + 64 * fabric.writes.b64, 1024 * WRITE_SIZE)
    normalize: true
  dram.read.rate:
    name: Read bandwidth
    unit: GB/s
    about: Bytes read over time. Hits in the Infinity Cache can take it past the peak of the memory.
    value: dram.read / time
    peak: dram_pin_rate
  dram.write.rate:
    name: Write bandwidth
    unit: GB/s
    about: Bytes written over time.
    value: dram.write / time
    peak: dram_pin_rate
  dram.pin_rate:
    name: Peak bandwidth
    unit: GB/s
    about: What the pins of the device's memory can carry.
    value: dram_pin_rate
  fabric.reads:
    name: Reads
    unit: requests
    about: Read requests of every size.
    value: first(TCC_EA0_RDREQ_sum, TCC_EA_RDREQ_sum)
    normalize: true
  fabric.reads.b32:
    name: Reads of 32 B
    unit: requests
    about: Read requests for 32 bytes.
    value: first(TCC_EA0_RDREQ_32B_sum, TCC_EA_RDREQ_32B_sum)
    normalize: true
  fabric.reads.b64:
    name: Reads of 64 B
    unit: requests
    about: Read requests for 64 bytes.
    missing: the sizes of fabric reads depend on the architecture, and this GPU's are not known
    normalize: true
  fabric.reads.latency:
    name: Read latency
    unit: cycles
    about: Cycles until the fabric answered a read.
    value: first(TCC_EA0_RDREQ_LEVEL_sum, TCC_EA_RDREQ_LEVEL_sum) / fabric.reads
  fabric.writes:
    name: Writes
    unit: requests
    about: Write and atomic requests of every size.
    value: first(TCC_EA0_WRREQ_sum, TCC_EA_WRREQ_sum)
    normalize: true
  fabric.writes.b32:
    name: Writes of 32 B
    unit: requests
    about: Write and atomic requests for 32 bytes.
    value: fabric.writes - fabric.writes.b64
    normalize: true
  fabric.writes.b64:
    name: Writes of 64 B
    unit: requests
    about: Write and atomic requests for 64 bytes.
    value: first(TCC_EA0_WRREQ_64B_sum, TCC_EA_WRREQ_64B_sum)
    normalize: true
  fabric.writes.latency:
    name: Write latency
    unit: cycles
    about: Cycles until the fabric acknowledged a write or atomic.
    value: first(TCC_EA0_WRREQ_LEVEL_sum, TCC_EA_WRREQ_LEVEL_sum) / fabric.writes
  fabric.reads.local:
    name: Local reads
    unit: requests
    about: Reads of the device's own memory.
    value: first(TCC_EA0_RDREQ_DRAM_sum, TCC_EA_RDREQ_DRAM_sum)
    normalize: true
  fabric.reads.local.share:
    name: Local share of reads
    unit: "%"
    about: Share of the read requests, not of their bytes, that went to the device's own memory.
    value: 100 * fabric.reads.local / fabric.reads
    most: 100
  fabric.reads.remote:
    name: Remote reads
    unit: requests
    about: Reads of the memory of another GPU or the host.
    value: max(fabric.reads - fabric.reads.local, 0)
    normalize: true
  fabric.reads.remote.share:
    name: Remote share of reads
    unit: "%"
    about: Share of the read requests that went to another GPU or the host.
    value: 100 * fabric.reads.remote / fabric.reads
    most: 100
  fabric.reads.uncached:
    name: Uncached reads
    unit: requests
    about: Reads of uncached memory, in units of 32 bytes.
    value: first(TCC_EA0_RD_UNCACHED_32B_sum, TCC_EA_RD_UNCACHED_32B_sum)
    normalize: true
  fabric.reads.uncached.share:
    name: Uncached share of reads
    unit: "%"
    about: Uncached units for each hundred read requests. A request of 64 bytes counts twice, so it can pass 100.
    value: 100 * fabric.reads.uncached / fabric.reads
  fabric.writes.local:
    name: Local writes
    unit: requests
    about: Writes of the device's own memory.
    value: first(TCC_EA0_WRREQ_DRAM_sum, TCC_EA_WRREQ_DRAM_sum)
    normalize: true
  fabric.writes.local.share:
    name: Local share of writes
    unit: "%"
    about: Share of the write requests, not of their bytes, that went to the device's own memory.
    value: 100 * fabric.writes.local / fabric.writes
    most: 100
  fabric.writes.remote:
    name: Remote writes
    unit: requests
    about: Writes of the memory of another GPU or the host.
    value: max(fabric.writes - fabric.writes.local, 0)
    normalize: true
  fabric.writes.remote.share:
    name: Remote share of writes
    unit: "%"
    about: Share of the write requests that went to another GPU or the host.
    value: 100 * fabric.writes.remote / fabric.writes
    most: 100
  fabric.writes.uncached:
    name: Uncached writes
    unit: requests
    about: Writes of uncached memory, in units of 32 bytes.
    value: first(TCC_EA0_WR_UNCACHED_32B_sum, TCC_EA_WR_UNCACHED_32B_sum)
    normalize: true
  fabric.writes.uncached.share:
    name: Uncached share of writes
    unit: "%"
    about: Uncached units for each hundred write requests. A request of 64 bytes counts twice, so it can pass 100.
    value: 100 * fabric.writes.uncached / fabric.writes
  fabric.atomics:
    name: Atomics
    unit: requests
    about: Atomics that L2 could not carry out itself, as on fine-grained memory.
    value: first(TCC_EA0_ATOMIC_sum, TCC_EA_ATOMIC_sum)
    normalize: true
  fabric.atomics.share:
    name: Atomic share of writes
    unit: "%"
    about: Share of the write requests that were atomics.
    value: 100 * fabric.atomics / fabric.writes
    most: 100
  fabric.atomics.latency:
    name: Atomic latency
    unit: cycles
    about: Cycles until the fabric finished an atomic.
    value: fabric_atomic_cycles / fabric.atomics
  fabric.atomics.wait:
    name: Wait for each atomic
    unit: cycles
    about: The atomic latency, or no wait at all for a dispatch that sent none.
    value: if(fabric.atomics > 0, fabric.atomics.latency, 0)
  fabric.stall.write_limit:
    name: Too many writes in flight
    unit: "%"
    about: Share of L2's busy cycles stalled at its limit of unfinished writes.
    value: 100 * TCC_TOO_MANY_EA_WRREQS_STALL_sum / TCC_BUSY_sum
    most: 100

archs:
  gfx908:
    metrics:
      fabric.reads.b64:
        value: fabric.reads - fabric.reads.b32
  gfx942:
    terms:
      fabric_read_bytes: 32 * fabric.reads.b32 + 64 * fabric.reads.b64 + 128 * fabric.reads.b128
      fetched_bytes:
        unit: B
        value: 1024 * FETCH_SIZE
        estimate: FETCH_SIZE counts reads of 128 bytes as 64 in some ROCm releases
      whole_line_bytes:
        unit: B
        value: 128 * fabric.reads
        estimate: the sizes of the reads were not collected, so each counts as a whole line
      rough_read_bytes: first(fetched_bytes, whole_line_bytes)
    metrics:
      fabric.reads.b64:
        value: fabric.reads - fabric.reads.b32 - fabric.reads.b128
      fabric.reads.b128:
        name: Reads of 128 B
        unit: requests
        about: Read requests for a whole line.
        value: TCC_BUBBLE_sum
        normalize: true
  gfx950:
    terms:
      rough_read_bytes: whole_line_bytes
    metrics:
      fabric.reads.b64:
        value: TCC_EA0_RDREQ_64B_sum
      fabric.reads.b128:
        value: TCC_EA0_RDREQ_128B_sum
      fabric.writes.local.plain:
        name: Local writes without atomics
        unit: requests
        about: Writes of the device's own memory that were not atomics.
        value: TCC_EA0_WRREQ_WRITE_DRAM_sum
        normalize: true
      fabric.atomics.local:
        name: Local atomics
        unit: requests
        about: Atomics on the device's own memory.
        value: TCC_EA0_WRREQ_ATOMIC_DRAM_sum
        normalize: true
      fabric.stall.read:
        name: Reads stalled
        unit: "%"
        about: The three causes of read stalls, added up.
        value: fabric.stall.read.local + fabric.stall.read.peer + fabric.stall.read.pcie
      fabric.stall.write:
        name: Writes stalled
        unit: "%"
        about: Share of L2's busy cycles in which the fabric would not take a write.
        value: 100 * TCC_EA0_WRREQ_STALL_sum / TCC_BUSY_sum
        most: 100
      fabric.stall.read.local:
        name: Reads stalled on local memory
        unit: "%"
        about: Share of L2's busy cycles in which a read waited for credit from local memory.
        value: 100 * TCC_EA0_RDREQ_DRAM_CREDIT_STALL_sum / TCC_BUSY_sum
        most: 100
      fabric.stall.write.local:
        name: Writes stalled on local memory
        unit: "%"
        about: Share of L2's busy cycles in which a write waited for credit from local memory.
        value: 100 * TCC_EA0_WRREQ_DRAM_CREDIT_STALL_sum / TCC_BUSY_sum
        most: 100
      fabric.reads.local.rate:
        name: Read bandwidth, local memory
        unit: GB/s
        about: Bytes of the reads routed to local memory, over time.
        value: 32 * TCC_EA0_RDREQ_DRAM_32B_sum / time
      fabric.writes.local.rate:
        name: Write bandwidth, local memory
        unit: GB/s
        about: Bytes of the writes routed to local memory, over time.
        value: 32 * TCC_EA0_WRREQ_WRITE_DRAM_32B_sum / time
      fabric.atomics.local.rate:
        name: Atomic bandwidth, local memory
        unit: GB/s
        about: Bytes of the atomics routed to local memory, over time.
        value: 32 * TCC_EA0_WRREQ_ATOMIC_DRAM_32B_sum / time
      fabric.writes.local.rate_with_atomics:
        name: Write and atomic bandwidth, local memory
        unit: GB/s
        about: Bytes of the writes and atomics routed to local memory, over time.
        value: fabric.writes.local.rate + fabric.atomics.local.rate
      fabric.stall.read.peer:
        name: Reads stalled on Infinity Fabric links
        unit: "%"
        about: Share of L2's busy cycles in which a read waited for credit from Infinity Fabric links.
        value: 100 * TCC_EA0_RDREQ_GMI_CREDIT_STALL_sum / TCC_BUSY_sum
        most: 100
      fabric.stall.write.peer:
        name: Writes stalled on Infinity Fabric links
        unit: "%"
        about: Share of L2's busy cycles in which a write waited for credit from Infinity Fabric links.
        value: 100 * TCC_EA0_WRREQ_GMI_CREDIT_STALL_sum / TCC_BUSY_sum
        most: 100
      fabric.reads.peer.rate:
        name: Read bandwidth, Infinity Fabric links
        unit: GB/s
        about: Bytes of the reads routed to Infinity Fabric links, over time.
        value: 32 * TCC_EA0_RDREQ_GMI_32B_sum / time
      fabric.writes.peer.rate:
        name: Write bandwidth, Infinity Fabric links
        unit: GB/s
        about: Bytes of the writes routed to Infinity Fabric links, over time.
        value: 32 * TCC_EA0_WRREQ_WRITE_GMI_32B_sum / time
      fabric.atomics.peer.rate:
        name: Atomic bandwidth, Infinity Fabric links
        unit: GB/s
        about: Bytes of the atomics routed to Infinity Fabric links, over time.
        value: 32 * TCC_EA0_WRREQ_ATOMIC_GMI_32B_sum / time
      fabric.stall.read.pcie:
        name: Reads stalled on PCIe
        unit: "%"
        about: Share of L2's busy cycles in which a read waited for credit from PCIe.
        value: 100 * TCC_EA0_RDREQ_IO_CREDIT_STALL_sum / TCC_BUSY_sum
        most: 100
      fabric.stall.write.pcie:
        name: Writes stalled on PCIe
        unit: "%"
        about: Share of L2's busy cycles in which a write waited for credit from PCIe.
        value: 100 * TCC_EA0_WRREQ_IO_CREDIT_STALL_sum / TCC_BUSY_sum
        most: 100
      fabric.reads.pcie.rate:
        name: Read bandwidth, PCIe
        unit: GB/s
        about: Bytes of the reads routed to PCIe, over time.
        value: 32 * TCC_EA0_RDREQ_IO_32B_sum / time
      fabric.writes.pcie.rate:
        name: Write bandwidth, PCIe
        unit: GB/s
        about: Bytes of the writes routed to PCIe, over time.
        value: 32 * TCC_EA0_WRREQ_WRITE_IO_32B_sum / time
      fabric.atomics.pcie.rate:
        name: Atomic bandwidth, PCIe
        unit: GB/s
        about: Bytes of the atomics routed to PCIe, over time.
        value: 32 * TCC_EA0_WRREQ_ATOMIC_IO_32B_sum / time
