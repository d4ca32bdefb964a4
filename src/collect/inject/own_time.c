#include "collect/inject/own_time.h"

#include <stdatomic.h>

#include "collect/inject/cupti_api.h"

static atomic_bool is_time_kept;

static _Thread_local struct {
    int depth;
    int64_t since_ns; /* 0 while the time is not being counted */
    int64_t total_ns;
} own;

void own_time_keep(bool is_kept)
{
    is_time_kept = is_kept;
}

void own_time_enter(void)
{
    if (own.depth++ == 0 && is_time_kept)
        own.since_ns = inject_now_ns();
}

void own_time_leave(void)
{
    if (--own.depth > 0)
        return;
    own.total_ns = own.since_ns ? own.total_ns + inject_now_ns() - own.since_ns : 0;
    own.since_ns = 0;
}

int64_t own_time_entered_ns(void)
{
    return own.since_ns ? own.since_ns : inject_now_ns();
}

int64_t own_time_take(int64_t now_ns)
{
    int64_t total_ns = own.total_ns + (own.since_ns ? now_ns - own.since_ns : 0);
    own.since_ns = own.total_ns = 0;
    return total_ns;
}
