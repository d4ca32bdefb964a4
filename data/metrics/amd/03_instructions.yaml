# Instructions, counted once for each wave that executes them, and how busy they keep the pipes of a CU.
sections:
  instructions: Instructions
  mix: Instruction mix
  issue: Instruction issue
  lanes: Lanes
  scalar: Scalar unit
  vector: Vector unit
  matrix: Matrix unit

metrics:
  instructions:
    name: Instructions
    unit: instructions
    about: Instructions of every kind, waits and no-ops included.
    value: SQ_INSTS
    normalize: true
  mix.vector:
    name: Vector
    unit: instructions
    about: Vector ALU instructions. This architecture counts matrix instructions among them.
    missing: whether matrix instructions count as vector ones is not known for this GPU
    normalize: true
  mix.matrix:
    name: Matrix
    unit: instructions
    about: Matrix (MFMA) instructions.
    missing: gfx908 does not count matrix instructions apart
    normalize: true
  mix.memory:
    name: Vector memory
    unit: instructions
    about: Global, flat, buffer and scratch instructions.
    missing: whether flat accesses of LDS count as memory instructions is not known for this GPU
    normalize: true
  mix.shared:
    name: LDS
    unit: instructions
    about: Instructions that use the local data share, lane shuffles included.
    value: SQ_INSTS_LDS
    normalize: true
  mix.scalar:
    name: Scalar
    unit: instructions
    about: Scalar ALU instructions.
    value: SQ_INSTS_SALU
    normalize: true
  mix.scalar_memory:
    name: Scalar memory
    unit: instructions
    about: Loads and stores through the scalar cache, such as those of kernel arguments.
    value: SQ_INSTS_SMEM
    normalize: true
  mix.branch:
    name: Branch
    unit: instructions
    about: Branches, taken or not.
    value: SQ_INSTS_BRANCH
    normalize: true
  mix.gds:
    name: GDS
    unit: instructions
    about: Global data share and global wave sync instructions.
    value: SQ_INSTS_GDS
    normalize: true
  issue.busy:
    name: Busiest issue port
    unit: "%"
    about: A CU issues at most one instruction of each kind in a cycle. This is the share of cycles used by the
      commonest kind.
    value: 100 * max(issue.vector, issue.memory, mix.shared, mix.scalar + mix.scalar_memory, mix.branch) / unit_cycles
    most: 100
  issue.ipc:
    name: IPC
    unit: instructions/cycle
    about: Instructions for each cycle in which a CU held a wave.
    value: instructions / SQ_BUSY_CU_CYCLES
    peak: 5
  issue.per_active_cycle:
    name: IPC while executing
    unit: instructions/cycle
    about: Instructions sent to a pipe for each round that a wave spent executing. Long instructions lower it.
    value: (issue.vector + issue.memory + mix.shared + mix.scalar + mix.scalar_memory + mix.branch + SQ_INSTS_SENDMSG +
      SQ_INSTS_VSKIPPED) / SQ_ACTIVE_INST_ANY
  issue.vector:
    name: Issued to the vector ALU
    unit: instructions
    about: Vector and matrix instructions together.
    value: SQ_INSTS_VALU
    normalize: true
  issue.memory:
    name: Issued to vector memory
    unit: instructions
    about: Vector memory instructions, among them flat ones that turn out to address LDS.
    value: SQ_INSTS_VMEM
    normalize: true
  issue.memory_busy:
    name: Memory issue busy
    unit: "%"
    about: Share of CU cycles spent issuing vector memory instructions, without the wait for their data.
    value: 100 * (SQ_ACTIVE_INST_FLAT + SQ_ACTIVE_INST_VMEM) / unit_cycles
    peak: 100
    most: 100
  issue.branch_busy:
    name: Branch unit busy
    unit: "%"
    about: Share of CU cycles spent on branches and messages.
    value: 100 * SQ_ACTIVE_INST_MISC / unit_cycles
    peak: 100
    most: 100
  lanes.active:
    name: Active lanes
    unit: "%"
    about: Share of a wave's lanes that took part in its vector instructions. Divergence lowers it.
    value: 100 * lanes.count / $wave_size
    most: 100
  lanes.count:
    name: Active lanes per instruction
    unit: threads
    about: Lanes that took part in a vector instruction, weighted by its length.
    value: SQ_THREAD_CYCLES_VALU / SQ_ACTIVE_INST_VALU
    peak: $wave_size
  scalar.busy:
    name: Scalar unit busy
    unit: "%"
    about: Share of CU cycles spent on scalar ALU and scalar memory instructions.
    value: 100 * SQ_ACTIVE_INST_SCA / unit_cycles
    peak: 100
    most: 100
  scalar.memory_latency:
    name: Scalar memory latency
    unit: cycles
    about: Cycles from the issue of a scalar memory instruction to its end.
    value: SQ_INST_LEVEL_SMEM_ACCUM / mix.scalar_memory
  vector.busy:
    name: Vector unit busy
    unit: "%"
    about: Share of SIMD cycles spent on vector ALU instructions, the issue of matrix instructions included.
    value: 100 * SQ_ACTIVE_INST_VALU / unit_cycles
    peak: 100
    most: 100
  vector.memory_latency:
    name: Vector memory latency
    unit: cycles
    about: Cycles from the issue of a vector memory instruction to its end.
    value: SQ_INST_LEVEL_VMEM_ACCUM / issue.memory
  matrix.busy:
    name: Matrix unit busy
    unit: "%"
    about: Share of elapsed cycles in which the matrix unit of a SIMD was busy.
    missing: gfx908 does not count matrix cycles
    peak: 100
    most: 100

archs:
  gfx908:
    metrics:
      mix.vector:
        value: issue.vector
      mix.memory:
        value: issue.memory
  gfx90a:
    terms:
      mfma_util:
        unit: "%"
        about: What the MfmaUtil of the old rocprofiler prints. It takes the sum over the XCDs for the elapsed cycles,
          so it is too low by the number of XCDs.
        value: 100 * SQ_VALU_MFMA_BUSY_CYCLES / (summed_cycles * $units * $simds_per_unit)
    metrics:
      mix.vector:
        about: Vector ALU instructions other than matrix ones.
        value: issue.vector - mix.matrix
      mix.matrix:
        value: first(SQ_INSTS_MFMA, total(matrix.instructions.f64, matrix.instructions.f32, matrix.instructions.f16,
          matrix.instructions.bf16, matrix.instructions.f8, matrix.instructions.f4, matrix.instructions.i8))
      mix.memory:
        value: issue.memory - SQ_INSTS_FLAT_LDS_ONLY
      matrix.busy:
        value: mfma_util * $xcds
      matrix.ops_per_instruction:
        name: Operations per matrix instruction
        unit: OP
        about: Size of the average matrix instruction. It always works on its whole tile, 2 x M x N x K for each block.
        value: total(flops.matrix, ops.matrix.i8) / mix.matrix
      matrix.cycles_per_instruction:
        name: Cycles per matrix instruction
        unit: cycles
        about: Cycles for which the average matrix instruction occupied its unit.
        value: SQ_VALU_MFMA_BUSY_CYCLES / mix.matrix
      matrix.instructions.f64:
        name: FP64 matrix instructions
        unit: instructions
        about: Matrix instructions with FP64 inputs.
        value: SQ_INSTS_VALU_MFMA_F64
        normalize: true
      matrix.instructions.f32:
        name: FP32 matrix instructions
        unit: instructions
        about: Matrix instructions with FP32 inputs.
        value: SQ_INSTS_VALU_MFMA_F32
        normalize: true
      matrix.instructions.f16:
        name: FP16 matrix instructions
        unit: instructions
        about: Matrix instructions with FP16 inputs.
        value: SQ_INSTS_VALU_MFMA_F16
        normalize: true
      matrix.instructions.bf16:
        name: BF16 matrix instructions
        unit: instructions
        about: Matrix instructions with BF16 inputs.
        value: SQ_INSTS_VALU_MFMA_BF16
        normalize: true
      matrix.instructions.i8:
        name: INT8 matrix instructions
        unit: instructions
        about: Matrix instructions with INT8 inputs.
        value: SQ_INSTS_VALU_MFMA_I8
        normalize: true
      vector.instructions.f64.add:
        name: FP64 adds
        unit: instructions
        about: Vector additions and subtractions on 64-bit floats.
        value: SQ_INSTS_VALU_ADD_F64
        normalize: true
      vector.instructions.f64.mul:
        name: FP64 multiplies
        unit: instructions
        about: Vector multiplications on 64-bit floats.
        value: SQ_INSTS_VALU_MUL_F64
        normalize: true
      vector.instructions.f64.fma:
        name: FP64 multiply-adds
        unit: instructions
        about: Fused vector multiply-adds on 64-bit floats.
        value: SQ_INSTS_VALU_FMA_F64
        normalize: true
      vector.instructions.f64.special:
        name: FP64 special functions
        unit: instructions
        about: Reciprocals, roots and other transcendentals on 64-bit floats.
        value: SQ_INSTS_VALU_TRANS_F64
        normalize: true
      vector.instructions.f32.add:
        name: FP32 adds
        unit: instructions
        about: Vector additions and subtractions on 32-bit floats.
        value: SQ_INSTS_VALU_ADD_F32
        normalize: true
      vector.instructions.f32.mul:
        name: FP32 multiplies
        unit: instructions
        about: Vector multiplications on 32-bit floats.
        value: SQ_INSTS_VALU_MUL_F32
        normalize: true
      vector.instructions.f32.fma:
        name: FP32 multiply-adds
        unit: instructions
        about: Fused vector multiply-adds on 32-bit floats.
        value: SQ_INSTS_VALU_FMA_F32
        normalize: true
      vector.instructions.f32.special:
        name: FP32 special functions
        unit: instructions
        about: Reciprocals, roots and other transcendentals on 32-bit floats.
        value: SQ_INSTS_VALU_TRANS_F32
        normalize: true
      vector.instructions.f16.add:
        name: FP16 adds
        unit: instructions
        about: Vector additions and subtractions on 16-bit floats.
        value: SQ_INSTS_VALU_ADD_F16
        normalize: true
      vector.instructions.f16.mul:
        name: FP16 multiplies
        unit: instructions
        about: Vector multiplications on 16-bit floats.
        value: SQ_INSTS_VALU_MUL_F16
        normalize: true
      vector.instructions.f16.fma:
        name: FP16 multiply-adds
        unit: instructions
        about: Fused vector multiply-adds on 16-bit floats.
        value: SQ_INSTS_VALU_FMA_F16
        normalize: true
      vector.instructions.f16.special:
        name: FP16 special functions
        unit: instructions
        about: Reciprocals, roots and other transcendentals on 16-bit floats.
        value: SQ_INSTS_VALU_TRANS_F16
        normalize: true
      vector.instructions.i64:
        name: INT64 instructions
        unit: instructions
        about: Vector instructions on 64-bit integers, mostly address arithmetic.
        value: SQ_INSTS_VALU_INT64
        normalize: true
      vector.instructions.i32:
        name: INT32 instructions
        unit: instructions
        about: Vector instructions on 32-bit integers.
        value: SQ_INSTS_VALU_INT32
        normalize: true
      vector.instructions.convert:
        name: Conversions
        unit: instructions
        about: Vector instructions that change a value's type.
        value: SQ_INSTS_VALU_CVT
        normalize: true
  gfx942:
    metrics:
      mix.memory:
        value: issue.memory
      matrix.instructions.f8:
        name: FP8 matrix instructions
        unit: instructions
        about: Matrix instructions with FP8 inputs.
        value: SQ_INSTS_VALU_MFMA_F8
        normalize: true
  gfx950:
    metrics:
      issue.busy:
        most: 200
      vector.busy:
        most: 200
      vector.dual_issue:
        name: Dual issue
        unit: "%"
        about: Share of the vector unit's busy cycles in which it worked on two instructions.
        value: 100 * SQ_ACTIVE_INST_VALU2 / (SQ_ACTIVE_INST_VALU - SQ_ACTIVE_INST_VALU2)
        most: 100
      vector.dual_issue.busy:
        name: Busy with two instructions
        unit: "%"
        about: Share of all cycles in which the vector unit worked on two instructions.
        value: 100 * SQ_ACTIVE_INST_VALU2 / unit_cycles
        most: 100
      matrix.instructions.f4:
        name: FP6 and FP4 matrix instructions
        unit: instructions
        about: Matrix instructions with FP6 or FP4 inputs, which share one counter.
        value: SQ_INSTS_VALU_MFMA_F6F4
        normalize: true
