/* What is kept for each thread of the program. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "collect/inject/callers/definitions.h"

struct thread {
    /* The sampler reads these. A thread that ends leaves its structure to a later one. */
    struct thread *next;
    _Atomic uint32_t tid; /* 0 while it is free */
    const char *_Atomic python_state;
    _Atomic int64_t left_ns; /* when its last GPU call returned; 0 inside one, and before the first */

    struct caller_record_span sample; /* the sampler's own: the latest, which it may yet lengthen */

    uint32_t named_in;                             /* the start in which rafter was given its name */
    struct table_item *latest_stack, *latest_mark; /* for table_get_in_order */
    struct scopes *scopes;                         /* PyTorch's; NULL until there is one */
};

/* How often callers_start has been called, or 0 while stopped. */
extern _Atomic uint32_t current_start;
extern struct thread *_Atomic first_thread;
extern _Thread_local struct thread *own_thread;
/* Guards each thread's pointer to its scopes, and the ranges in them, since any thread may end a range. */
extern pthread_mutex_t ranges_lock;

struct thread *thread_add(void);

/* NULL without memory. */
static inline struct thread *thread_own(void)
{
    return own_thread ? own_thread : thread_add();
}

/* Its Python stack and module, or without Python its native stack. */
struct site thread_site(struct thread *thread);
/* In a forked child. */
void threads_forget_others(void);
