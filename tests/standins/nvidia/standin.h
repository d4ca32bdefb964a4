/* Imaginary GPUs for testing `rafter profile`. Launches go into a timeline that all processes share, and the sampler's
 * counters are integrals over it. Tests steer it with these settings:
 *   STANDIN_FOLDER    where the shared files lie
 *   STANDIN_GPUS      how many GPUs there are (1)
 *   STANDIN_SMS       how many SMs each has (132)
 *   STANDIN_WSL       whether CUPTI's clock is CLOCK_MONOTONIC_RAW, for the work of calls.c (0)
 *   STANDIN_MPS       whether they are used through MPS (0)
 *   STANDIN_DRIVER    the driver's CUDA version (13000)
 *   STANDIN_CUPTI     CUPTI's version, which decides its structures' sizes and its counters (130001)
 *   STANDIN_CRASH     the function that crashes: cuptiGetVersion or cuptiProfilerInitialize (none)
 *   STANDIN_REFUSAL   the CUptiResult with which sampling is refused (none)
 *   STANDIN_PC_FAULT  1: PC sampling refuses to start; 2: its buffer overflows once (0)
 *   STANDIN_STALL_MS  how long the sampler's third decode takes (0)
 *   STANDIN_CUTS      whether each decode cuts a sample in two, so that the next begins with a false one (0)
 *   STANDIN_OTHERS    how many foreign processes NVML lists (0) */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TIMELINE_LIMIT = 1 << 16, GPU_LIMIT = 4 };

struct standin_kernel {
    int64_t start_ns, end_ns;
    double read_bytes_per_ns, matrix_share;
};

struct timeline {
    atomic_size_t count;
    struct standin_kernel kernels[TIMELINE_LIMIT]; /* in order, never overlapping */
};

long standin_setting(const char *name, long fallback);
long standin_cupti(void);
void standin_crash_if_named(const char *function);
/* A descriptor for the file NAME-GPU in the shared folder. */
int standin_open(const char *name, int gpu);
struct timeline *standin_timeline(int gpu);
/* Puts a kernel at the end of the GPU's timeline. */
struct standin_kernel standin_enqueue(int gpu, int duration_ns, int read_bytes_per_ns, int matrix_percent);
void standin_wait(int gpu, int left_ns);
bool standin_is_capturing(void);
bool standin_has_collective(void);
bool pc_is_enabled(void);
int standin_names_modules(void);
int standin_count_named_launches(void);
bool range_is_enabled(void);

/* What PC sampling has to know of the rest. */
void pc_note_launch(const char *name, int duration_ns);
/* A cubin that was loaded before CUPTI came has its name before any callback can give it another. */
void pc_note_cubin(const char *cubin, size_t size, bool is_earlier);
/* CUPTI learns of the modules that were loaded before it came. */
void modules_attach(void);
bool pc_event_is_due(const void *event);

/* CUPTI's side of what the driver does. */
void activity_context_created(int gpu);
/* Takes a context's record, and keeps it for cuptiActivityEnableAndDump. */
void activity_add_context(const void *record);
void activity_launch(const char *name, int gpu, int blocks, const struct standin_kernel *kernel);
void activity_copy(int gpu, int64_t bytes);
/* A fill runs as a kernel, so it has no time while kernels are not traced. */
void activity_fill(int gpu, int64_t bytes);
/* Takes a time of the real-time clock to CUPTI's. */
uint64_t activity_time(int64_t real_ns);
bool activity_traces_kernels(int gpu);
/* The parts of activity_launch, for a launch that needs more between them. */
uint32_t activity_next_correlation(void);
void *activity_context(int gpu);
void activity_call(uint32_t id, const void *call);
void activity_resource(uint32_t id, void *descriptor);
void activity_add_record(const void *record, size_t size, int64_t end_ns);
void activity_kernel(const char *name, int gpu, int blocks, const struct standin_kernel *kernel, uint32_t call,
                     uint32_t graph);

/* The lock's descriptor, or -1 when another has the GPU's counters. */
int standin_claim_counters(int gpu);

/* A configuration image. Patched counters take a pass of their own, and a pass holds few matrix counters. */
struct standin_config {
    size_t hardware, matrix, patched;
    bool samples_sectors, samples_passes; /* of L1, which cannot be sampled together */
};

size_t standin_passes(const struct standin_config *config);

/* The range profiler's counter data starts with this int, where the sampler's has the GPU. */
enum { RANGE_IMAGE = -1 };
void range_evaluate(const void *image, size_t range, const char *const *names, size_t count, double *values);
