/* Finds the code that made a call to the GPU: the Python stack, the PyTorch operator and the module, or else the native
 * stack (docs/callers.md). It needs only libc, so that every vendor's library can hold it. collect/callers/reader.h
 * reads what it writes. */
#pragma once

#include "collect/inject/callers/exchange.h"
#include "collect/inject/callers/thread_id.h"

/* Writes every definition so far again, so call it when the stream is open. The sink must outlive the process. One
 * thread at a time may call these three, though callers_stop may overlap callers_tick. The first two wait for the
 * dynamic loader. */
void callers_start(const struct callers_sink *sink);
/* Ten times a second or so while started: it looks for a Python or a PyTorch that has been loaded since. */
void callers_tick(void);
void callers_stop(void);
/* In a forked child, before anything else here. The child is then stopped. */
void callers_leave_to_parent(void);

/* On the program's thread, as it enters a call to the GPU: the outermost one, if the runtime calls the driver. All
 * zeros while stopped. `starts_work` is for launches and copies. It may be called again before callers_leave. */
struct caller_mark callers_enter(bool starts_work);
/* As that call returns, with the time on the sink's clock. From then until its next call, the thread's stack is
 * sampled. */
void callers_leave(int64_t now_ns);
