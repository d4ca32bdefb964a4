# What `rafter profile` samples: the counters behind the terms named sampled_*, which must fit one pass together.
# Those behind the terms named further_* take short turns, in this order. One term's counters always share a turn.
# Each counter that every SM keeps costs about 14 us a sample to decode, so the set is small.
# A pipe's NAME.avg.peak_sustained is CUPTI's own figure for the most that NAME.avg can gain in a cycle.
sections:
  power: Power
  nvlink: NVLink
  pcie: PCIe

metrics:
  power:
    name: Power
    unit: W
    about: What the whole board drew while the kernel ran, from NVML.
    estimate: NVML averages over tens of milliseconds, so this includes the neighbouring kernels
    value: nvml__energy_nj / @duration_ns
  power.throttled:
    name: Held back by the power limit
    unit: "%"
    about: Share of the kernel's time in which NVML said that the power limit was lowering the clock.
    value: 100 * nvml__power_throttled_ns / @duration_ns
    most: 100
  power.thermal:
    name: Held back by heat
    unit: "%"
    about: Share of the kernel's time in which NVML said that the temperature was lowering the clock.
    value: 100 * nvml__thermal_throttled_ns / @duration_ns
    most: 100

  nvlink.received:
    name: NVLink received
    unit: B
    about: Bytes that the whole GPU received over NVLink while the kernel ran, with the protocol's own. In ncu, nvlrx__bytes.sum.
    value: nvlrx__bytes.sum
    normalize: true
  nvlink.sent:
    name: NVLink sent
    unit: B
    about: Bytes that the whole GPU sent over NVLink while the kernel ran, with the protocol's own. In ncu, nvltx__bytes.sum.
    value: nvltx__bytes.sum
    normalize: true
  pcie.received:
    name: PCIe received
    unit: B
    about: Bytes that the whole GPU received over PCIe while the kernel ran. In ncu, pcie__read_bytes.sum.
    value: pcie__read_bytes.sum
    normalize: true
  pcie.sent:
    name: PCIe sent
    unit: B
    about: Bytes that the whole GPU sent over PCIe while the kernel ran. In ncu, pcie__write_bytes.sum.
    value: pcie__write_bytes.sum
    normalize: true

terms:
  sampled_cycles: gpc__cycles_elapsed.avg
  # Before CUDA 12.9, CUPTI samples DRAM and L2 only as shares of their peaks.
  bus_bits_of_share: $memory_bus_bits
  dram_bytes_per_percent:
    unit: B
    about: A hundredth of what the memory bus could have moved, at two transfers in each of its cycles.
    value: dram__cycles_elapsed.avg * 2 * bus_bits_of_share / 8 / 100
  dram_read_from_share: each(dram__read_throughput.avg.pct_of_peak_sustained_elapsed * dram_bytes_per_percent)
  dram_write_from_share: each(dram__write_throughput.avg.pct_of_peak_sustained_elapsed * dram_bytes_per_percent)
  sampled_dram_read: first(dram__bytes_read.sum, dram_read_from_share)
  sampled_dram_write: first(dram__bytes_write.sum, dram_write_from_share)
  sampled_matrix_cycles:
    unit: cycle
    about: Cycles in which an SM's tensor cores worked, averaged over them.
    value: sm__pipe_tensor_cycles_active_realtime.avg / sm__pipe_tensor_cycles_active_realtime.avg.peak_sustained
  sampled_active_cycles: sm__cycles_active.avg
  sampled_instructions: sm__inst_executed_realtime.sum
  sampled_thread_instructions: none # where it is known to fit; elsewhere further_enabled_threads gives it a turn
  sampled_resident_waves:
    about: Warps summed over cycles and SMs. A launch's share of a sample can pass what the SMs hold, so it is capped.
    value: min(sm__warps_active_realtime.sum, $units * $waves_per_unit * sampled_active_cycles)
  sampled_l2_bytes: sector_bytes * lts__t_sectors.sum
  sampled_l2_hit: none # the counter's scale is known only on Hopper
  sampled_fma_cycles:
    unit: cycle
    about: Cycles that an SM's FMA pipe was busy for.
    value: sm__inst_executed_pipe_fma_realtime.avg / sm__inst_executed_pipe_fma_realtime.avg.peak_sustained
  sampled_fma_heavy_cycles: none
  sampled_alu_cycles: sm__inst_executed_pipe_alu_realtime.avg / sm__inst_executed_pipe_alu_realtime.avg.peak_sustained
  sampled_special_cycles: sm__inst_executed_pipe_xu_realtime.avg / sm__inst_executed_pipe_xu_realtime.avg.peak_sustained
  sampled_f64_cycles: none
  sampled_pipe_fma: 100 * sampled_fma_cycles / sampled_cycles
  sampled_pipe_alu: 100 * sampled_alu_cycles / sampled_cycles
  sampled_pipe_special: 100 * sampled_special_cycles / sampled_cycles
  sampled_pipe_f64: 100 * sampled_f64_cycles / sampled_cycles
  sampled_vector_busy: >-
    100 * max(sampled_fma_cycles, sampled_alu_cycles, optional(sampled_fma_heavy_cycles),
    optional(sampled_special_cycles), optional(sampled_f64_cycles)) / sampled_cycles
  sampled_16_bit_cycles: sampled_matrix_cycles
  sampled_multiplies_matrices:
    about: >-
      Ordinary code passes a few instructions (HFMA2.MMA, often as a move) through the tensor pipe too. That gave up to
      0.05 of its cycles for each instruction issued, and matrix products 0.6 or more.
    value: sampled_matrix_cycles * $simds_per_unit * $units > 0.12 * sampled_instructions
  sampled_flops_matrix:
    unit: FLOP
    estimate: >-
      from the tensor cores' busy cycles, as if the operands had 16 bits (TF32 does half as much, FP8 twice); slight use
      of them counts as none
    value: if(sampled_multiplies_matrices, sampled_16_bit_cycles * $units * $rate.matrix.f16, 0)
  sampled_f32_cycles:
    unit: cycle
    about: >-
      The FMA pipe's cycles that went to floating point. Integer multiplies run only on its heavy half, and FP32 on
      both, so at most twice the light half's work counts.
    value: max(0, min(sampled_fma_cycles, 2 * sampled_fma_cycles - sampled_fma_heavy_cycles))
  sampled_flops_vector:
    unit: FLOP
    estimate: from the FMA and FP64 pipes' busy cycles, as if every instruction were a full multiply-add
    value: $units * (sampled_f32_cycles * $rate.vector.f32 + optional(sampled_f64_cycles * $rate.vector.f64))

  further_l1_sectors: first(l1tex__t_sectors.sum, SM_B.TriageCompute.l1tex__t_sectors.sum)
  further_bank_conflicts: >-
    l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum / l1tex__data_pipe_lsu_wavefronts_mem_shared.sum
  further_shared_passes: l1tex__data_pipe_lsu_wavefronts_mem_shared.sum
  further_enabled_threads:
    about: The two counts are divided among the kernels separately, so their ratio is capped at a warp's threads.
    value: min($wave_size, sm__thread_inst_executed_pred_on_realtime.sum / sm__inst_executed_realtime.sum)
  further_l1_passes: l1tex__data_pipe_lsu_wavefronts.sum
  further_local_sectors: l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum + l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum
  further_nvlink: nvlrx__bytes.sum + nvltx__bytes.sum
  further_pcie: pcie__read_bytes.sum + pcie__write_bytes.sum

archs:
  sm_75:
    terms:
      sampled_matrix_cycles: none
      # The share of the DRAM itself takes two passes here. That of its controllers takes one, without DRAM's cycles.
      dram_bytes_per_percent_at_most:
        unit: B
        estimate: from a share of the peak, as if the memory ran at its highest clock
        value: dram_pin_rate * @duration_ns / 100
      dram_read_from_share: >-
        each(dramc__read_throughput.avg.pct_of_peak_sustained_elapsed * dram_bytes_per_percent_at_most)
      dram_write_from_share: >-
        each(dramc__write_throughput.avg.pct_of_peak_sustained_elapsed * dram_bytes_per_percent_at_most)
  sm_80:
    terms:
      sampled_f64_cycles: sm__pipe_fp64_cycles_active.avg / sm__pipe_fp64_cycles_active.avg.peak_sustained
  sm_86:
    terms:
      sampled_fma_cycles: >-
        (sm__inst_executed_pipe_fmaheavy_realtime.avg + sm__inst_executed_pipe_fmalite_realtime.avg)
        / (sm__inst_executed_pipe_fmaheavy_realtime.avg.peak_sustained
        + sm__inst_executed_pipe_fmalite_realtime.avg.peak_sustained)
      sampled_fma_heavy_cycles: >-
        sm__inst_executed_pipe_fmaheavy_realtime.avg / sm__inst_executed_pipe_fmaheavy_realtime.avg.peak_sustained
      sampled_f64_cycles: sm__inst_executed_pipe_fp64.avg / sm__inst_executed_pipe_fp64.avg.peak_sustained
  sm_90, sm_100:
    terms:
      sampled_f64_cycles: >-
        TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime.avg
        / TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime.avg.peak_sustained
      sampled_16_bit_cycles:
        about: The tensor cores' cycles, unless most of them were FP64 or integer work, whose rates are far from that of 16 bits.
        value: sampled_matrix_cycles / (sampled_float_cycles >= 0.5 * sampled_matrix_cycles)
  sm_90:
    terms:
      bus_bits_of_share:
        about: >-
          Whole stacks of HBM. Two of an H200's 48 channels have half the width, and the share is taken as if they were
          whole.
        value: 1024 * ceil($memory_bus_bits / 1024)
      l2_sectors_from_share:
        unit: sectors
        about: The peak of this share is three sectors for each slice of L2 in each of its cycles.
        value: >-
          each(LTS.TriageCompute.lts__t_sector_throughput.avg.pct_of_peak_sustained_elapsed / 100 * 3
          * lts__cycles_elapsed.sum)
      sampled_thread_instructions: sm__thread_inst_executed_pred_on_realtime.sum
      sampled_l2_bytes: sector_bytes * first(lts__t_sectors.sum, l2_sectors_from_share)
      sampled_l2_hit:
        about: On an H200 this counter reads half of Nsight Compute's hit rate, and never more than 50.
        estimate: twice a sampled counter that reads half the hit rate
        value: >-
          min(100, 2 * each(LTS.TriageCompute.lts__average_t_sector_hit_rate_realtime.pct * sampled_l2_bytes)
          / sampled_l2_bytes)
      sampled_fma_cycles: >-
        TPC.TriageCompute.sm__inst_executed_pipe_fma_realtime.avg
        / TPC.TriageCompute.sm__inst_executed_pipe_fma_realtime.avg.peak_sustained
      sampled_fma_heavy_cycles: >-
        TPC.TriageCompute.sm__inst_executed_pipe_fmaheavy_realtime.avg
        / TPC.TriageCompute.sm__inst_executed_pipe_fmaheavy_realtime.avg.peak_sustained
      sampled_float_cycles: >-
        TPC.TriageCompute.sm__pipe_tensor_op_hmma_cycles_active_realtime.avg
        / TPC.TriageCompute.sm__pipe_tensor_op_hmma_cycles_active_realtime.avg.peak_sustained
  sm_100:
    terms:
      sampled_l2_bytes: sector_bytes * lts__t_sectors.sum
      sampled_l2_hit: none
      sampled_fma_cycles: >-
        TPC.TriageCompute.sm__pipe_fma_cycles_active_realtime.avg
        / TPC.TriageCompute.sm__pipe_fma_cycles_active_realtime.avg.peak_sustained
      sampled_fma_heavy_cycles: >-
        TPC.TriageCompute.sm__pipe_fmaheavy_cycles_active_realtime.avg
        / TPC.TriageCompute.sm__pipe_fmaheavy_cycles_active_realtime.avg.peak_sustained
      sampled_float_cycles: >-
        TPC.TriageCompute.sm__pipe_tensor_subpipe_hmma_cycles_active_realtime.avg
        / TPC.TriageCompute.sm__pipe_tensor_subpipe_hmma_cycles_active_realtime.avg.peak_sustained
  sm_120:
    terms:
      sampled_dram_read: first(dram__bytes_op_read.sum, dram_read_from_share)
      sampled_dram_write: first(dram__bytes_op_write.sum, dram_write_from_share)
      sampled_resident_waves: none # only the TPC's counter fits, and on Hopper that one wraps
      sampled_fma_cycles: >-
        first(sm__pipe_fma_cycles_active_realtime.avg / sm__pipe_fma_cycles_active_realtime.avg.peak_sustained,
        (sm__inst_executed_pipe_fmaheavy_realtime.avg + sm__inst_executed_pipe_fmalite_realtime.avg)
        / (sm__inst_executed_pipe_fmaheavy_realtime.avg.peak_sustained
        + sm__inst_executed_pipe_fmalite_realtime.avg.peak_sustained))
      sampled_fma_heavy_cycles: none
      sampled_alu_cycles: none
      sampled_special_cycles: none
      sampled_f64_cycles: none
      sampled_vector_busy:
        estimate: only the FMA pipe fits in the sampled pass on this GPU
        value: sampled_pipe_fma
