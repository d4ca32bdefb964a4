/* Takes CUPTI out of the process after a window. With its trace merely disabled, every launch still pays for it.
 *
 * cuptiFinalize belongs at the exit of a call of the driver, so it waits for the program to make one. It holds all
 * other threads, and waits for the GPU with no limit, which would spoil a capture and hang beside a kernel that waits
 * for a later launch. So this part follows contexts and captures throughout the window, and first waits for the GPU
 * itself. */
#pragma once

#include "collect/inject/parts.h"

extern const struct inject_part inject_detach;

/* NULL when CUPTI can be detached from this process, and otherwise the reason why not. */
const char *detach_obstacle(void);
/* For a window after which CUPTI is meant to go. It warns of an obstacle, now or when one appears. */
void detach_expect(void);
/* Whether the part is to detach it at the first chance, once only the devices' part runs beside it. */
void detach_want(bool wants);
/* For a window that has missed earlier captures: its first launch of a graph gets a warning. */
void detach_doubt_graphs(void);
/* Whether this part runs, and so passes the driver's calls to markers_follow_captures. */
bool detach_follows_captures(void);
