#include "collect/inject/callers/threads.h"

#include <pthread.h>
#include <stdlib.h>

#include "collect/inject/callers/native_stack.h"
#include "collect/inject/callers/python.h"
#include "collect/inject/callers/python_stack.h"
#include "collect/inject/callers/thread_id.h"

_Atomic uint32_t current_start;
struct thread *_Atomic first_thread;
_Thread_local struct thread *own_thread;
pthread_mutex_t ranges_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t ending;
static bool can_release;

static void release(void *argument)
{
    struct thread *thread = argument;
    pthread_mutex_lock(&ranges_lock);
    free(thread->scopes);
    thread->scopes = NULL;
    pthread_mutex_unlock(&ranges_lock);
    thread->python_state = NULL;
    thread->left_ns = thread->named_in = 0;
    own_thread = NULL;
    thread->tid = 0;
}

static void make_key(void)
{
    can_release = pthread_key_create(&ending, release) == 0;
}

struct thread *thread_add(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    struct thread *thread = first_thread;
    while (thread && !atomic_compare_exchange_strong(&thread->tid, &(uint32_t){0}, callers_thread_id()))
        thread = thread->next;
    if (!thread && (thread = calloc(1, sizeof *thread))) {
        thread->tid = callers_thread_id();
        while (!atomic_compare_exchange_weak(&first_thread, &thread->next, thread))
            continue;
    }
    if (thread && can_release)
        pthread_setspecific(ending, thread);
    return own_thread = thread;
}

/* The native stack of a Python program would only show the interpreter. */
struct site thread_site(struct thread *thread)
{
    if (!python_is_running())
        return (struct site){native_stack_own(), 0};
    const char *state = NULL;
    struct site site = python_stack_own(&state, &thread->latest_stack);
    atomic_store_explicit(&thread->python_state, state, memory_order_relaxed);
    return site;
}

void threads_forget_others(void)
{
    thread_id_forget();
    pthread_mutex_init(&ranges_lock, NULL);
    for (struct thread *thread = first_thread; thread; thread = thread->next) {
        thread->left_ns = 0;
        thread->sample = (struct caller_record_span){0};
    }
    if (own_thread)
        own_thread->tid = callers_thread_id();
}
