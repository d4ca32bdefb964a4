/* Adds up the time that each of the program's threads spends in this library, so that rafter can discount it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* While it is off, the functions below do not read the clock. */
void own_time_keep(bool is_kept);
/* Around the library's work on a thread. They nest. */
void own_time_enter(void);
void own_time_leave(void);

/* These two are for use between them, and times are on CUPTI's clock. */
int64_t own_time_entered_ns(void);
/* The thread's time in the library from the last such call until `now_ns`. The rest of this visit is not counted. */
int64_t own_time_take(int64_t now_ns);
