# What names say about the host's side of a run (docs/steps.md).

# Calls into CUDA and HIP. The first kind with a word that is part of the call's name applies.
calls:
  launch: [Launch, Memset]
  copy: [Memcpy]
  sync: [Synchronize]
  allocation: [Malloc, cudaFree, hipFree, HostAlloc, HostFree, HostRegister, HostUnregister, MemAlloc, MemFree,
               MemCreate, MemMap, MemUnmap, MemRelease, MemSetAccess]
  compile: [ModuleLoad, LibraryLoad, cuLink, GraphInstantiate]

# The same for a framework's scopes, and for Python functions as "file(line): function".
scopes:
  input: ["enumerate(DataLoader)"]
  compile: [(dynamo_timed), triton/compiler/compiler.py, "): compile_inner", "): compile_fx_inner",
            "): benchmark_all_configs", "): backend_compile"]

# Code that is not the user's own: a path that holds one of `anywhere`, or starts with one of `at_start`. PyTorch's
# profiler cuts the folder of installed packages off a path, so the common packages are listed too.
libraries:
  anywhere: [/site-packages/, /dist-packages/, /lib/python3, /torchinductor_, /usr/include/, /usr/local/cuda, /opt/rocm]
  at_start: [<, torch/, torchvision/, torchaudio/, torchrec/, triton/, transformers/, diffusers/, accelerate/, peft/,
             timm/, deepspeed/, lightning/, pytorch_lightning/, flash_attn/, xformers/, apex/, transformer_engine/,
             vllm/, sglang/, numpy/, cupy/, jax/, einops/, tqdm/, PIL/, collections/, concurrent/, importlib/, json/,
             logging/, multiprocessing/, abc.py, contextlib.py, copy.py, copyreg.py, dataclasses.py, enum.py,
             functools.py, inspect.py, queue.py, random.py, runpy.py, selectors.py, threading.py, typing.py, weakref.py]

# The same for a native stack. A binary is not the user's if its path is a library's as above or starts with one of
# `folders`, or if its name starts with one of `names`. `symbols` start the names of what is linked in statically, and
# apply only to functions that have no lines.
binaries:
  folders: [/lib/, /lib64/, /usr/lib/, /usr/lib64/, /opt/nvidia/]
  names: [libcuda, libcupti, libcublas, libcudnn, libcufft, libcusparse, libcusolver, libcurand, libcutensor, libnccl,
          libnvidia, libnvrtc, libnvshmem, libnvinfer, libnvomp, libnvhpc, libnvf, libacc, libamdhip, libhip, libhsa,
          libroc, librccl, libMIOpen, libtorch, libc10, libkokkos, libmpi, libgomp, libomp, libiomp, libgfortran,
          libstdc++, libpython, libasan, libtsan]
  symbols: [cuda, __cuda, libcudart, cublas, cufft, _start, __libc, _ZNSt, _ZNKSt, _ZSt, _ZN6thrust, _ZNK6thrust,
            _ZN3cub, _ZN4cuda, _ZN7cutlass, _ZN6Kokkos]

# Parts of a model that are no modules, by the path of their code. What optimizers launch has one row in the table of
# modules, and each of the functional layers has its own.
outside_modules:
  optimizers: [torch/optim/]
  functions: [torch/nn/functional.py]

# Ranges that mark a step. The first entry with a range that the run passes through decides. A word must begin a word of
# the range's own name, in any case. `at: end` is for a range that closes its step, where the others span theirs.
steps:
  - {words: [ProfilerStep], least_count: 1}
  - {words: [step, iteration, iter], unless: [Optimizer, opt, scheduler, DataLoader], least_count: 3}
  - {words: [Optimizer.step], at: end, least_count: 2}
