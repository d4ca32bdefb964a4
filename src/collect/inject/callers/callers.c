#include "collect/inject/callers/callers.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/prctl.h>

#include "collect/inject/callers/muting.h"
#include "collect/inject/callers/native_stack.h"
#include "collect/inject/callers/python.h"
#include "collect/inject/callers/sampler.h"
#include "collect/inject/callers/scopes.h"
#include "collect/inject/callers/torch.h"

enum { TICKS_PER_LOOK = 4 }; /* looking for a library that is not loaded searches the disk */

static void look_for_frameworks(void)
{
    bool had_python = python_is_running();
    python_find();
    if (python_is_running() && !had_python)
        sampler_wake();
    torch_find(scopes_start, scopes_end);
    /* glibc keeps a failed lookup's message until it has been read or its thread is gone. The worker ends together
     * with the program, so a leak checker could still find it. */
    while (dlerror())
        continue;
}

void callers_start(const struct callers_sink *sink)
{
    static uint32_t start_count;
    definitions_open(sink);
    current_start = ++start_count;
    if (python_is_running())
        sampler_wake();
    torch_enable(true);
    look_for_frameworks();
    if (!python_is_running())
        native_stack_prepare();
}

void callers_tick(void)
{
    static unsigned tick_count;
    if (current_start && ++tick_count % TICKS_PER_LOOK == 0)
        look_for_frameworks();
}

void callers_stop(void)
{
    current_start = 0;
    if (torch_enable(false))
        muting_undo();
    sampler_flush();
    definitions_close();
}

void callers_leave_to_parent(void)
{
    current_start = 0;
    definitions_forget();
    threads_forget_others();
    sampler_forget();
    torch_forget_lock();
    muting_forget_lock();
}

struct caller_mark callers_enter(bool starts_work)
{
    uint32_t start = current_start;
    struct thread *thread = start ? thread_own() : NULL;
    if (!thread)
        return (struct caller_mark){0};
    int before = errno;
    atomic_store_explicit(&thread->left_ns, 0, memory_order_relaxed);
    if (thread->named_in != start) {
        char name[16] = "";
        prctl(PR_GET_NAME, name);
        write_thread(thread->tid, name);
        thread->named_in = start;
    }
    struct caller_mark mark = scopes_mark(thread, starts_work);
    errno = before;
    return mark;
}

void callers_leave(int64_t now_ns)
{
    struct thread *thread = own_thread;
    if (thread && current_start && atomic_load_explicit(&thread->python_state, memory_order_relaxed))
        atomic_store_explicit(&thread->left_ns, now_ns, memory_order_relaxed);
}
