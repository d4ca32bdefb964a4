/* Keeps PC sampling open, but not started, from a context's creation on. A window then gets samples of graphs that were
 * first launched before it (pc_sampling.h). CUPTI samples only one context on a GPU, so that is the first. */
#pragma once

#include "collect/inject/parts.h"
#include "collect/inject/pc_sampling.h"

/* It has to come after the turns' part, which may be using a context's sampling until that context ends. */
extern const struct inject_part inject_pc_standby;

/* NULL for a context that has none. It stays this part's to close. */
struct pc_sampling *pc_standby_of(CUcontext context);
/* CUPTI turns the trace on only while PC sampling is closed, and remembers the graphs meanwhile. Not for use while the
 * turns' part runs. */
void pc_standby_keep_open(bool is_open);
/* Makes it the caller's. */
void pc_standby_give_up(CUcontext context);
