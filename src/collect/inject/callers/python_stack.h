/* Reads Python's stacks without the GIL. */
#pragma once

#include "collect/inject/callers/definitions.h"
#include "collect/inject/callers/table.h"

/* The calling thread's innermost frame and its instruction, mixed; 0 with no Python on the thread, or before the
 * first call of python_stack_own has checked the layout. While a call made from that frame lasts, the same value means
 * the same stack. */
uint64_t python_stack_top(void);
/* The calling thread's, whose frames cannot change meanwhile. Sets its state, or NULL, for python_stack_sample.
 * `latest` is for table_get_in_order. */
struct site python_stack_own(const char **state, struct table_item **latest);
/* The innermost frame of a thread that may be running or may have ended; 0 if what was read makes no sense. One
 * thread at a time. */
uint32_t python_stack_sample(const char *state);
