# Traffic from the SMs down to DRAM. compute.yaml explains the order within first().
sections:
  l2: L2 cache
  l1: L1 cache
  shared: Shared memory
  spill: Local memory

terms:
  sector_bytes:
    unit: B
    about: The caches move data in sectors of this size.
    value: 32
  # Sectors come before bytes, which ncu rounds to a scaled unit.
  dram_read_counted: >-
    first(sector_bytes * dram__sectors_read.sum, dram__bytes_read.sum,
    each(dram__bytes_read.sum.per_second * @duration_ns / 1e9))
  dram_write_counted: >-
    first(sector_bytes * dram__sectors_write.sum, dram__bytes_write.sum,
    each(dram__bytes_write.sum.per_second * @duration_ns / 1e9))
  l2_lookups:
    unit: sectors
    about: >-
      Sectors asked of L2. Hits are counted in another pass, and so come out a little above them when nearly all hit.
      An excess of up to 2 % is taken as that; a larger one stays, to be flagged.
    value: >-
      if(lts__t_sectors_lookup_hit.sum <= 1.02 * lts__t_sectors.sum,
      max(lts__t_sectors.sum, lts__t_sectors_lookup_hit.sum), lts__t_sectors.sum)
  l1_peak:
    unit: GB/s
    value: $units * $rate.l1 * $clock_mhz / 1000
  l2_weight: first(lts__t_sectors.sum, weight)
  l1_weight: first(l1.bytes, weight)
  global_sectors: l1.load_sectors + l1.store_sectors
  ideal_global_sectors:
    about: Sectors that the bytes asked for would fill, and at least one for each access.
    value: max(smsp__sass_data_bytes_mem_global.sum / sector_bytes, smsp__sass_inst_executed_op_global.sum)
  used_global_sectors:
    estimate: from the bytes used in each sector, which counts a load that all threads share as uncoalesced
    value: >-
      first(each(smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct * l1.load_sectors
      + smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct * l1.store_sectors) / 100,
      each(smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio * l1.load_sectors
      + smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio * l1.store_sectors) / sector_bytes)
  coalescing_from_mix:
    estimate: from the accesses' widths in the sampled instruction mix, against the sectors that the caches were asked for
    value: min(1, requested_l1_bytes / touched_bytes) / (requested_l1_bytes > 0)
  requested_l1_bytes: requested_global_bytes + executions_per_sample * pc__bytes.local * $wave_size
  least_touched_bytes:
    estimate: from L2's traffic, which lacks L1's hits
    about: >-
      L2 counts a sector again when it passes between its halves, about 1.6 times in all. Bulk copies reach it with no
      access of a thread, so a kernel with asynchronous copies has no value.
    value: l2.bytes / 1.6 / (pc__issued.async_copy == 0)
  wavefront_bytes:
    unit: B
    about: One pass through shared memory serves up to 32 banks of 4 bytes.
    value: 128
  shared_bytes_from_wavefronts:
    estimate: as if each pass through shared memory that was no conflict used all 32 banks
    value: wavefront_bytes * (shared.wavefronts - shared.conflict_wavefronts)

metrics:
  dram.read:
    name: DRAM read
    unit: B
    about: Bytes read from device memory. In ncu, dram__bytes_read.sum.
    value: first(dram_read_counted, sampled_dram_read)
    normalize: true
  dram.write:
    name: DRAM written
    unit: B
    about: >-
      Bytes written to device memory while the kernel ran. Writes that stay in L2 reach DRAM during a later one.
      In ncu, dram__bytes_write.sum.
    value: first(dram_write_counted, sampled_dram_write)
    normalize: true
  dram.bytes:
    name: DRAM traffic
    unit: B
    about: Bytes read from and written to device memory. In ncu, dram__bytes.sum.
    value: first(dram.read + dram.write, dram__bytes.sum, each(dram__bytes.sum.per_second * @duration_ns / 1e9))
    normalize: true
  l2.bytes:
    name: L2 traffic
    unit: B
    about: Bytes asked of the L2 cache, including those that pass between its two halves. In ncu, lts__t_bytes.sum.
    value: first(sector_bytes * lts__t_sectors.sum, lts__t_bytes.sum, sampled_l2_bytes)
    normalize: true
  l2.rate:
    name: L2 bandwidth
    unit: GB/s
    about: L2 traffic over the duration. The peak is the one that `rafter peak` measured.
    value: l2.bytes / @duration_ns
    peak: $roof.l2
  l2.hit:
    name: L2 hit rate
    unit: "%"
    about: Share of the sectors asked of L2 that it held. Writes count as hits. In ncu, L2 Hit Rate.
    value: >-
      first(100 * lts__t_sectors_lookup_hit.sum / l2_lookups,
      each(lts__t_sector_hit_rate.pct * l2_weight) / l2_weight, sampled_l2_hit)
    most: 100
  l2.read:
    name: L2 to L1
    unit: B
    about: Bytes that the SMs received from L2 and from each other. In ncu, l1tex__m_xbar2l1tex_read_bytes.sum.
    value: l1tex__m_xbar2l1tex_read_bytes.sum
    normalize: true
  l2.write:
    name: L1 to L2
    unit: B
    about: Bytes that the SMs sent to L2 and to each other. In ncu, l1tex__m_l1tex2xbar_write_bytes.sum.
    value: l1tex__m_l1tex2xbar_write_bytes.sum
    normalize: true

  l1.bytes:
    name: L1 traffic
    unit: B
    about: Bytes asked of the L1 cache, in whole sectors. Bulk tensor copies go around it. In ncu, l1tex__t_bytes.sum.
    value: >-
      first(sector_bytes * l1tex__t_sectors.sum, l1tex__t_bytes.sum,
      sector_bytes * (global_sectors + l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum
      + l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum + l1tex__t_sectors_pipe_tex_mem_texture.sum
      + l1tex__t_sectors_pipe_tex_mem_surface_op_ld.sum + l1tex__t_sectors_pipe_tex_mem_surface_op_st.sum)
      + spill.bytes, sector_bytes * further_l1_sectors)
    normalize: true
  l1.rate:
    name: L1 bandwidth
    unit: GB/s
    about: L1 traffic over the duration.
    value: l1.bytes / @duration_ns
    peak: l1_peak
    roof: roof.l1
  l1.hit:
    name: L1 hit rate
    unit: "%"
    about: Share of the sectors asked of L1 that it held. In ncu, L1/TEX Hit Rate.
    value: >-
      first(100 * l1tex__t_sectors_lookup_hit.sum / l1tex__t_sectors.sum,
      each(l1tex__t_sector_hit_rate.pct * l1_weight) / l1_weight)
    most: 100
  l1.coalescing:
    name: Coalescing
    unit: "%"
    about: >-
      Sectors that global accesses would need at best, over those that they touched. In ncu, L2 Theoretical Sectors
      Global Ideal over L2 Theoretical Sectors Global.
    value: >-
      100 * first(min(1, ideal_global_sectors / smsp__sass_sectors_mem_global.sum),
      ncu__memory_l2_theoretical_sectors_global_ideal / ncu__memory_l2_theoretical_sectors_global,
      used_global_sectors / global_sectors, coalescing_from_mix)
    most: 100
  l1.load_requests:
    name: Global load requests
    unit: requests
    about: Global loads of a warp. In ncu, l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum.
    value: l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum
    normalize: true
  l1.load_sectors:
    name: Global load sectors
    unit: sectors
    about: Sectors that global loads touched. In ncu, l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum.
    value: l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum
    normalize: true
  l1.store_requests:
    name: Global store requests
    unit: requests
    about: Global stores of a warp. In ncu, l1tex__t_requests_pipe_lsu_mem_global_op_st.sum.
    value: l1tex__t_requests_pipe_lsu_mem_global_op_st.sum
    normalize: true
  l1.store_sectors:
    name: Global store sectors
    unit: sectors
    about: Sectors that global stores touched. In ncu, l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum.
    value: l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum
    normalize: true

  shared.bytes:
    name: Shared-memory traffic
    unit: B
    about: Bytes that instructions asked of shared memory. In ncu, smsp__sass_data_bytes_mem_shared.sum.
    value: first(smsp__sass_data_bytes_mem_shared.sum, shared_bytes_from_wavefronts)
    normalize: true
  shared.rate:
    name: Shared-memory bandwidth
    unit: GB/s
    about: Shared-memory traffic over the duration.
    value: shared.bytes / @duration_ns
    peak: $units * $rate.shared * $clock_mhz / 1000
  shared.busy:
    name: Shared memory busy
    unit: "%"
    about: >-
      Share of the elapsed cycles in which shared memory served an access, conflicts and the operand reads of wgmma
      included. In ncu, the % Peak of the Shared Memory table.
    value: >-
      first(100 * wavefront_bytes * shared.wavefronts / ($units * $rate.shared * cycles),
      each(l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.pct_of_peak_sustained_elapsed * weight) / weight)
    most: 100
  shared.conflicts:
    name: Lost to bank conflicts
    unit: "%"
    about: >-
      Share of the passes through shared memory that were repeats. In ncu, Bank Conflicts over Wavefronts in the
      Shared Memory table.
    value: >-
      100 * first(shared.conflict_wavefronts / shared.wavefronts,
      1 - ncu__memory_l1_wavefronts_shared_ideal / ncu__memory_l1_wavefronts_shared)
    most: 100
  shared.wavefronts:
    name: Shared-memory passes
    unit: wavefronts
    about: Passes through shared memory. In ncu, l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.
    value: l1tex__data_pipe_lsu_wavefronts_mem_shared.sum
    normalize: true
  shared.conflict_wavefronts:
    name: Bank conflicts
    unit: wavefronts
    about: >-
      Passes repeated because a bank was taken, by another thread or by data arriving from L2. In ncu,
      l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum.
    # Samples of the two counters are divided among the kernels separately.
    value: >-
      min(l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum,
      first(shared.wavefronts, l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum))
    normalize: true

  spill.bytes:
    name: Local-memory traffic
    unit: B
    about: >-
      Bytes loaded from and stored to local memory, which holds spilled registers and arrays indexed at run time.
      In ncu, the sectors of Local Load and Local Store.
    value: >-
      sector_bytes * (l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum + l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum)
    normalize: true

archs:
  sm_70:
    metrics:
      dram.rate:
        value: first(dram.bytes / time, each(dram__bytes.sum.per_second * weight) / weight / 1e9)
  sm_120:
    terms:
      dram_read_counted: >-
        first(sector_bytes * dram__sectors_op_read.sum, dram__bytes_op_read.sum, dram__bytes_read.sum)
      dram_write_counted: >-
        first(sector_bytes * dram__sectors_op_write.sum, dram__bytes_op_write.sum, dram__bytes_write.sum)
