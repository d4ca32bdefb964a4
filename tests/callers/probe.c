#include "probe.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "collect/inject/callers/callers.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *file;
static atomic_long launch_count, own_ns;
static atomic_int launches_on_allocation;
static void (*launch_kernel)(const char *name, int duration_ns);

static void write_record(const void *record, size_t size)
{
    pthread_mutex_lock(&lock);
    if (file && (!fwrite_unlocked(&size, sizeof size, 1, file) || !fwrite_unlocked(record, size, 1, file)))
        abort();
    pthread_mutex_unlock(&lock);
}

static void replace_file(const char *path)
{
    pthread_mutex_lock(&lock);
    if (file)
        fclose(file);
    file = path ? fopen(path, "w") : NULL;
    pthread_mutex_unlock(&lock);
}

void probe_start(const char *path)
{
    static const struct callers_sink sink = {write_record, clock_real_ns};
    replace_file(path);
    callers_start(&sink);
}

void probe_stop(void)
{
    callers_stop();
    replace_file(NULL);
}

uint32_t probe_launch(void)
{
    struct caller_mark mark = callers_enter(true);
    callers_leave(clock_real_ns());
    launch_count++;
    own_ns += mark.own_ns;
    return mark.caller;
}

long probe_own_ns(void)
{
    return own_ns;
}

long probe_launch_count(void)
{
    return launch_count;
}

void probe_launch_on_allocation(int is_on, void (*launch)(const char *name, int duration_ns))
{
    launch_kernel = launch;
    launches_on_allocation = is_on;
}

void *probe_allocate(size_t bytes)
{
    void *memory = NULL;
    char *name = NULL; /* never freed, since CUPTI's records point at it */
    if (!bytes || posix_memalign(&memory, 64, bytes) != 0 || !launches_on_allocation)
        return memory;
    if (!launch_kernel)
        probe_launch();
    else if (asprintf(&name, "%zu", bytes) > 0)
        launch_kernel(name, (int)bytes);
    return memory;
}
