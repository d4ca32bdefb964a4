/* A GPU's counters serve one profiler at a time. The injected library uses this too, so it needs only libc. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

/* A descriptor to flock, or -1. Every user's runs share the file, wherever their TMPDIR is. Linux refuses O_CREAT on
 * another user's file there. */
static inline int counter_lock_open(const char *gpu_name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/dev/shm/rafter-counters-%s", gpu_name);
    int lock = open(path, O_CREAT | O_EXCL | O_RDONLY | O_CLOEXEC, 0444);
    if (lock >= 0)
        fchmod(lock, 0444);
    return lock >= 0 ? lock : open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}
