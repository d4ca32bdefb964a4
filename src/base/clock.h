#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t clock_monotonic_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

/* The same clock, up to 10 ms behind, and several times as quick to read. */
static inline int64_t clock_rough_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC_COARSE);
}

static inline int64_t clock_real_ns(void)
{
    return clock_read_ns(CLOCK_REALTIME);
}
