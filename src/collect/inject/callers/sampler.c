#include "collect/inject/callers/sampler.h"

#include <pthread.h>
#include <semaphore.h>

#include "base/clock.h"
#include "collect/inject/callers/python_stack.h"
#include "collect/inject/callers/threads.h"
#include "collect/inject/guest.h"

enum {
    PERIOD_NS = 1000000,
    LEAST_GAP_NS = 200000,        /* a shorter one is the time between launches */
    LONGEST_SAMPLE_NS = 50000000, /* so that rafter has it by the time that it writes the calls around it */
    GAP_PARTS = 64,               /* a long gap is sampled no more finely than this, down to the longest sample */
    REST_FACTOR = 20,             /* it works for at most one part in this many of the time */
    FLUSH_WAIT_MS = 100,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards each thread's `sample` */
static sem_t wakes;
static bool has_thread;

static void flush(struct thread *thread)
{
    if (thread->sample.caller)
        write_span(thread->sample, thread->sample.head.id);
    thread->sample.caller = 0;
}

static void sample(struct thread *thread, int64_t since_ns)
{
    struct caller_record_span *last = &thread->sample;
    int64_t left_ns = thread->left_ns, now_ns = sink_now_ns();
    const char *state = thread->python_state;
    if (!left_ns || left_ns > last->start_ns)
        flush(thread);
    if (!left_ns || !state || now_ns - left_ns < LEAST_GAP_NS)
        return;
    int64_t from_ns = left_ns > since_ns ? left_ns : since_ns;
    from_ns = last->end_ns > from_ns ? last->end_ns : from_ns;
    if (now_ns - from_ns < (now_ns - left_ns) / GAP_PARTS && now_ns - from_ns < LONGEST_SAMPLE_NS)
        return;
    uint32_t tid = thread->tid, frame = python_stack_sample(state);
    if (!frame || thread->left_ns != left_ns)
        return;
    uint32_t caller = define_caller((struct caller_record_caller){.frame = frame});
    if (caller != last->caller || now_ns - last->start_ns > LONGEST_SAMPLE_NS) {
        flush(thread);
        *last = (struct caller_record_span){{.id = tid}, from_ns, .kind = CALLER_SPAN_SAMPLE, .caller = caller};
    }
    last->end_ns = now_ns;
}

/* Not the time on the clock: a reading that was only held up must not earn a long rest. */
static int64_t worked_ns(void)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void *run(void *unused)
{
    for (;;) {
        while (sem_wait(&wakes) < 0)
            continue;
        uint32_t start = current_start;
        for (int64_t since_ns = sink_now_ns(); start && start == current_start;) {
            int64_t began_ns = worked_ns();
            pthread_mutex_lock(&lock);
            for (struct thread *thread = first_thread; thread && start == current_start; thread = thread->next)
                sample(thread, since_ns);
            pthread_mutex_unlock(&lock);
            int64_t rest_ns = (worked_ns() - began_ns) * REST_FACTOR;
            rest_ns = rest_ns < PERIOD_NS ? PERIOD_NS : rest_ns > LONGEST_SAMPLE_NS ? LONGEST_SAMPLE_NS : rest_ns;
            nanosleep(&(struct timespec){.tv_nsec = rest_ns}, NULL);
        }
    }
    return unused;
}

void sampler_wake(void)
{
    if (!has_thread)
        has_thread = sem_init(&wakes, 0, 0) == 0 && guest_start_thread(run);
    if (has_thread)
        sem_post(&wakes);
}

void sampler_flush(void)
{
    struct timespec deadline = guest_deadline(FLUSH_WAIT_MS);
    if (pthread_mutex_timedlock(&lock, &deadline) != 0)
        return;
    for (struct thread *thread = first_thread; thread; thread = thread->next)
        flush(thread);
    pthread_mutex_unlock(&lock);
}

void sampler_forget(void)
{
    pthread_mutex_init(&lock, NULL);
    has_thread = false;
}
