# The verdict on a whole run (docs/steps.md): its limits and its words.
limits:
  start_up_factor: 1.25     # a leading step whose time or launches differ from the usual by more is start-up
  slow_step_factor: 1.5     # a steady step that takes this many times the median is named
  other_loop_factor: 3      # unmarked steps of two runs whose launches differ this much may not be the same loop
  long_stretch_ns: 300000   # a thread that makes no call for this long is doing work of its own, not launching
  unsampled_ns: 5000000     # the longest time between compiling and loading the code that counts as compiling
  latency_ns: 10000         # a GPU may take this long to start work that is already queued
  tracer_share: 50          # of a launch call's time, in %, is what CUPTI's trace adds (docs/overhead.md)
  slowest_launch_ns: 15000  # a launch call that lasts longer has waited, or done other work too
  read_back_ns: 100000      # a shorter copy to the host fetches a result: the wait is the cost, not the bytes
  least_gain: 1.1           # a smaller gain is no finding
  mostly_idle_share: 25     # with this much idle time, in %, the GPU is not the limit even where no cause is known
  least_gpu_share: 10       # a GPU with less, in % of the busiest one's kernel time, has no say in the verdict

# Each is a list of sentences. A sentence is left out if one of its {names} has no value. Where a sentence is itself a
# list, the first alternative that has all its values is used. Times are for one step where there are steps.
#   time      what the cause costs: idle time, and for copy and communication also their own time with no kernel running
#   place     its line and function, or else its operator
#   predicted, gain, unit   the step or the run without it
gain:
  - ["Without that, {unit} would take about {predicted} ({gain} times faster).", "That is all that {unit} does."]

# The evidence comes before the gain, and the advice with any details after it.
input:
  evidence:
    - ["{time} waiting for the DataLoader, at {place}.", "{time} waiting for the DataLoader."]
  advice:
    - Give the loader more workers (num_workers), or do less for each sample.
host:
  evidence:
    - ["{time} in which the CPU does other work and launches nothing, in or just before {place}.",
       "{time} in which the CPU does other work and launches nothing."]
  advice:
    - Shorten that work, move it to another thread or process, or do it while the GPU has kernels queued.
launch:
  evidence:
    - "{time} in which the GPU waits because the CPU cannot launch kernels fast enough."
  advice:
    - "A kernel lasts {kernel_time} on average."
    - "The largest part of the wait is at {place}."
    - ["{in_graphs} of that is spent on launching graphs, so put more work into each graph, or fuse their kernels.",
       "{graphed} of the kernels already run in graphs, and the wait is mostly for the others, so launch fewer of those.",
       "Capture the launches in a graph, fuse kernels (torch.compile), or give each launch more work."]
    - "{uncounted_tracer} makes each launch slower, so the gain in an untraced run is smaller."
sync:
  evidence:
    - ["{time} in which the GPU has no work queued because the CPU synchronised with it, at {place}.",
       "{time} in which the GPU has no work queued because the CPU synchronised with it."]
  advice:
    - "The CPU synchronises {waits} in {unit}."
    - >-
      Calls such as .item(), .cpu(), a blocking copy and synchronize() empty the GPU's queue. If the CPU does not need
      the result at once, keep it on the GPU and read it later or less often.
copy:
  evidence:
    - ["{time} in copies to or from the GPU with no kernel running, at {place}.",
       "{time} in copies to or from the GPU with no kernel running."]
  advice:
    - Copy less, or copy from pinned memory on another stream while kernels run.
    - "The kernels take only {compute_time}, so overlapping can hide no more than that."
allocation:
  evidence:
    - ["{time} in calls that allocate or free memory, at {place}.", "{time} in calls that allocate or free memory."]
  advice:
    - ["It recurs in the {steady} steps. Reuse the memory or take it from a pool; in PyTorch, look for empty_cache().",
       "The first such calls also start CUDA's libraries. If these recur, reuse the memory or take it from a pool."]
compile:
  evidence:
    - ["{time} compiling, autotuning or loading code, at {place}.", "{time} compiling, autotuning or loading code."]
  advice:
    - ["It recurs in the {steady} steps, so look for shapes or arguments that change and force a new compilation.",
       "If that is only start-up, a longer run will not pay it again."]
communication:
  evidence:
    - ["{time} in collectives with no other kernel running, at {place}.",
       "{time} in collectives with no other kernel running."]
  advice:
    - "Of that time, {waiting} is waiting for other GPUs to arrive, mostly for {slowest}, and {moving} is moving data."
    - ["--gpu-id {slowest_id} shows why that GPU is late.",
       "Overlap the {moving} with kernels, or send less.",
       "It may be moving data, or waiting for a slower rank. The traces of all ranks of one machine would tell."]

# The verdicts that are no finding.
gpu:
  - The GPU is the limit, so faster kernels would shorten {unit}.
unknown:
  - "Faster kernels would not shorten the idle time, and {time} of it has no known cause."
  - "{short_gaps} of the idle time is in gaps under {long_stretch}, as when launches come too slowly or each is waited for."
  - "{long_gaps} of the idle time is in gaps of {long_stretch} or more, as when the host loads data or does other work."
  - "{queued} passes between kernels that were already queued: they are too short, or wait for another stream or GPU."
  - >-
    {lacks_host} does not say what the host did. rafter profile records that, except in exact mode; so do
    torch.profiler (with_stack=True), Nsight Systems and rocprofv3 (--hip-runtime-trace), whose traces rafter analyze reads.
scattered:
  - The GPU is idle for much of the time, but for several reasons, and fixing any one of them would gain little.
