/* The driver's calls that launch kernels, and notes that are taken in such a call for the launch's record. */
#pragma once

#include <stdatomic.h>

#include "collect/inject/parts.h"

/* For a part's start: enables the callbacks of all of them, those that launch graphs included. */
bool launch_calls_follow(void);
bool launch_calls_include(CUpti_CallbackDomain domain, CUpti_CallbackId id);
bool launch_calls_launch_graph(CUpti_CallbackId id);
/* The kernel that one of these calls launches: a CUfunction or a CUkernel. NULL for a graph. */
const void *launch_calls_kernel(CUpti_CallbackId id, const CUpti_CallbackData *call);

/* A note lasts until this many further calls have been made, far more than CUPTI holds records back for. */
enum { LAUNCH_NOTE_COUNT = 1 << 18 };

/* All zeros is empty. Thread-safe. */
struct launch_notes {
    _Atomic uint64_t slots[LAUNCH_NOTE_COUNT]; /* the correlation id in the high half, the note in the low */
};

static inline void launch_notes_put(struct launch_notes *notes, uint32_t correlation, uint32_t note)
{
    atomic_store_explicit(&notes->slots[correlation % LAUNCH_NOTE_COUNT], (uint64_t)correlation << 32 | note,
                          memory_order_release);
}

/* For a part's start, since CUPTI may give out the same correlation ids again. Writing every slot also spares the
 * launches the page faults. */
static inline void launch_notes_clear(struct launch_notes *notes)
{
    for (size_t i = 0; i < LAUNCH_NOTE_COUNT; i++)
        atomic_store_explicit(&notes->slots[i], 0, memory_order_relaxed);
}

/* 0 when there is none. */
static inline uint32_t launch_notes_get(struct launch_notes *notes, uint32_t correlation)
{
    uint64_t slot = notes->slots[correlation % LAUNCH_NOTE_COUNT];
    return slot >> 32 == correlation ? (uint32_t)slot : 0;
}
