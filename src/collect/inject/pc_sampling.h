/* CUPTI's continuous PC sampling of one context. Every function but the first two needs the gate closed (gate.h),
 * and no stream in capture. */
#pragma once

#include "collect/inject/cupti_api.h"

struct pc_sampling;

/* Call it before the program loads any code. On failure it gives the reason why there can be no samples, else NULL. */
const char *pc_sampling_load_api(void);
/* Samples name a cubin by its hash_of_file, unless it was loaded before CUPTI was. This gives the name in that case. */
bool pc_sampling_name_earlier_cubin(const void *cubin, size_t size, uint64_t *name);

/* CUPTI learns where a graph's kernels lie only at the graph's first launch, and only if this came before. It takes
 * 0.1 s the first time, and leaves the GPU's counters free. The trace of kernels cannot be turned on until it is
 * closed. NULL after a warning. */
struct pc_sampling *pc_sampling_open(CUcontext context);
/* Not while it is started. Accepts NULL. */
void pc_sampling_close(struct pc_sampling *self);

/* Claims the counters, and samples the work that is launched from now on. It takes 0.1 s,
 * and does not wait for the GPU. False after a warning. */
bool pc_sampling_start(struct pc_sampling *self);
/* Writes the samples so far to the stream. False, after a warning, when sampling has broken down and has to be stopped.
 */
bool pc_sampling_collect(struct pc_sampling *self);
/* Collects, and frees the counters. It takes 50 ms, but first waits for the GPU with no limit, and spoils any capture
 * of a stream. */
void pc_sampling_stop(struct pc_sampling *self);
