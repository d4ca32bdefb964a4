#include "collect/inject/exact.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "collect/inject/exact_counting.h"
#include "collect/inject/exact_driver.h"
#include "collect/inject/launch_calls.h"
#include "collect/inject/output.h"
#include "collect/inject/settings.h"

enum { EXIT_WAIT_MS = 1000 };

/* These are never freed, so the list is walked without a lock. */
struct context {
    struct context *next;
    CUcontext handle;
    pthread_mutex_t lock;      /* held through each launching call, so that no other launch strays into a range */
    int prepared_start;        /* the start_count for which `counting` was made; 0 for none */
    struct counting *counting; /* NULL for a context that is only traced */
};

static _Atomic enum replay_policy policy;
static atomic_int start_count;
static atomic_bool is_stopping; /* calls still come then, but nothing more is measured */
static struct context *_Atomic contexts;
/* Waiting for the GPU while any stream is being captured would spoil the capture. */
static atomic_int capture_count;
static atomic_bool has_captured_collective;

/* The launching or filling call that this thread is in. */
static _Thread_local struct call {
    struct context *context;
    CUpti_CallbackId id;
    uint32_t correlation;
    CUstream stream;
    bool is_collective, waits_for_host, is_measured;
    int64_t start_ns;
} current;

static struct context *find_context(CUcontext handle)
{
    static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&adding);
    struct context *context = contexts;
    while (context && context->handle != handle)
        context = context->next;
    if (!context && (context = calloc(1, sizeof *context))) {
        *context = (struct context){.next = contexts, .handle = handle, .lock = PTHREAD_MUTEX_INITIALIZER};
        contexts = context;
    }
    pthread_mutex_unlock(&adding);
    return context;
}

static void enter_kernel(struct counting *counting, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    struct launch launch = launch_read(id, call);
    struct exact_launch record = {launch.keys, call->correlationId, launch.name, .device = counting->profiler.device};
    current.stream = launch.stream;
    current.is_collective = launch.is_collective;
    current.waits_for_host = launch.waits_for_host;
    if (launch.is_collective)
        record.flags = LAUNCH_COLLECTIVE;
    else if (!launch.is_chosen)
        record.flags = LAUNCH_LEFT_OUT;
    else if ((current.is_measured = !is_stopping && counting_begin(counting, &launch, current.start_ns)))
        record.flags = LAUNCH_DISTURBED;
    if (!current.is_measured)
        counting_end_series(counting);
    /* Once it has replayed a kernel, an open profiler slows the others by up to a tenth. */
    if (!current.is_measured && counting->profiler.config && counting->profiler.config->passes > 1)
        counting_close_profiler(counting, 0);
    output_record(EXACT_LAUNCH, &record, sizeof record, NULL, 0);
}

/* NULL when the call cannot be followed. */
static struct context *enter_call(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    struct context *context = call->context ? find_context(call->context) : NULL;
    if (context) {
        pthread_mutex_lock(&context->lock);
        current = (struct call){context, id, call->correlationId, .start_ns = clock_monotonic_ns()};
    }
    return context;
}

static void leave_call(void)
{
    pthread_mutex_unlock(&current.context->lock);
    current.context = NULL;
}

/* A large fill runs as a kernel. The profiler does not count it, and a paused trace would not time it. Outside a pause
 * the GPU may be busy and the fill may wait for it, so it must not hold up other threads' launches. */
static void enter_fill(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    struct context *context = enter_call(id, call);
    if (context && !(context->counting && trace_while_paused(&context->counting->profiler.pause, true)))
        leave_call();
}

static void leave_fill(void)
{
    if (!trace_while_paused(&current.context->counting->profiler.pause, false))
        counting_note_failure(current.context->counting);
}

/* At a context's first launch since the part started. An earlier start may have had another plan and stream. */
static void prepare_context(struct context *context, CUstream stream)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (exact_driver.cuStreamIsCapturing(stream, &capture) == CUDA_SUCCESS &&
        capture != CU_STREAM_CAPTURE_STATUS_NONE) {
        capture_count++; /* it began before the part started */
        return;
    }
    if (context->counting) {
        counting_close_profiler(context->counting, EXIT_WAIT_MS);
        if (context->counting->schedule.current != MEASURE_NOTHING)
            return;
    }
    counting_free(context->counting);
    context->counting = counting_new(context->handle, policy);
    context->prepared_start = start_count;
    current.start_ns = clock_monotonic_ns();
}

static void enter_launch(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    bool is_graph = launch_calls_launch_graph(id);
    struct context *context = enter_call(id, call);
    if (!context)
        return;
    if (context->prepared_start != start_count && capture_count == 0)
        prepare_context(context, launch_stream(id, call));
    if (capture_count > 0) {
        if (!is_graph && call->symbolName && launch_is_collective(call->symbolName))
            has_captured_collective = true;
        return;
    }
    if (context->counting && is_graph) {
        current.stream = launch_stream(id, call);
        current.is_collective = has_captured_collective;
        counting_end_series(context->counting);
        /* A profiler that is set up for automatic ranges can drop a graph's launch and report success. */
        if (context->counting->profiler.method != METHOD_RANGE)
            counting_close_profiler(context->counting, EXIT_WAIT_MS);
    } else if (context->counting) {
        enter_kernel(context->counting, id, call);
    }
}

static bool try_lock(void *mutex)
{
    return pthread_mutex_trylock(mutex) == 0;
}

/* A context that is only traced may have collectives in flight that nobody followed. Its launches are not wanted. */
static bool make_idle(const struct context *context)
{
    CUcontext popped;
    if (!context->counting)
        return true;
    if (!collectives_have_ended(&context->counting->collectives, 0) ||
        exact_driver.cuCtxPushCurrent_v2(context->handle) != CUDA_SUCCESS)
        return false;
    exact_driver.cuCtxSynchronize();
    exact_driver.cuCtxPopCurrent_v2(&popped);
    return true;
}

/* Forces the trace if every context can be stopped and made idle just now. The caller holds `held`, if any. */
static void release_records(const struct context *held)
{
    struct context *first = contexts, *end = first;
    while (end && (end == held || try_lock(&end->lock)))
        end = end->next;
    bool is_idle = !end && capture_count == 0;
    for (const struct context *context = first; is_idle && context; context = context->next)
        is_idle = make_idle(context);
    if (is_idle)
        trace_force();
    for (struct context *context = first; context && context != end; context = context->next)
        if (context != held)
            pthread_mutex_unlock(&context->lock);
}

static void leave_launch(const CUpti_CallbackData *call)
{
    struct counting *counting = current.context->counting;
    bool was_launched = *(const CUresult *)call->functionReturnValue == CUDA_SUCCESS;
    if (current.is_measured) {
        bool is_untimed = was_launched && counting->profiler.method == METHOD_REPLAY;
        if (is_untimed)
            trace_expect_untimed(current.correlation);
        if (!profiler_end(&counting->profiler, was_launched))
            counting_note_failure(counting);
        if (is_untimed)
            release_records(current.context);
        schedule_note_cost(&counting->schedule, current.start_ns, clock_monotonic_ns());
    }
    if ((current.is_collective || current.waits_for_host) && was_launched) {
        collectives_follow(&counting->collectives, current.stream, current.waits_for_host);
    } else if (counting && capture_count == 0 &&
               (is_stopping || schedule_is_done_with_profiler(&counting->schedule, current.start_ns))) {
        counting_close_profiler(counting, 0);
    }
}

/* From any thread. With no time to wait, it closes only those that the schedule is done with. `own_captures` have been
 * counted but have not begun. */
static void close_profilers(int most_ms, int own_captures)
{
    for (struct context *context = contexts; context; context = context->next) {
        if (!exact_wait(try_lock, &context->lock, most_ms))
            continue;
        struct counting *counting = context->counting;
        CUcontext popped;
        if (counting && capture_count == own_captures &&
            (most_ms ? counting->schedule.current != MEASURE_NOTHING
                     : schedule_is_done_with_profiler(&counting->schedule, clock_monotonic_ns())) &&
            exact_driver.cuCtxPushCurrent_v2(context->handle) == CUDA_SUCCESS) {
            current = (struct call){.context = context};
            counting_close_profiler(counting, most_ms);
            current.context = NULL;
            exact_driver.cuCtxPopCurrent_v2(&popped);
        }
        pthread_mutex_unlock(&context->lock);
    }
}

static void end_context(CUcontext handle)
{
    struct context *context = find_context(handle);
    if (!context)
        return;
    pthread_mutex_lock(&context->lock);
    counting_free(context->counting);
    context->counting = NULL;
    context->prepared_start = 0; /* the handle may come again */
    pthread_mutex_unlock(&context->lock);
}

/* Ending one may wait for the GPU, so that cannot be left to the first captured launch. */
static void end_every_series(void)
{
    for (struct context *context = contexts; context; context = context->next) {
        CUcontext popped;
        pthread_mutex_lock(&context->lock);
        current = (struct call){.context = context};
        if (context->counting && context->counting->profiler.pause.context &&
            exact_driver.cuCtxPushCurrent_v2(context->handle) == CUDA_SUCCESS) {
            counting_end_series(context->counting);
            exact_driver.cuCtxPopCurrent_v2(&popped);
        }
        leave_call();
    }
}

static void begin_capture(const CUpti_CallbackData *call)
{
    if (call->callbackSite == CUPTI_API_ENTER) {
        capture_count++;
        end_every_series();
        close_profilers(EXIT_WAIT_MS, 1);
    } else if (*(const CUresult *)call->functionReturnValue != CUDA_SUCCESS) {
        capture_count--;
    }
}

static void end_capture(const CUpti_CallbackData *call)
{
    if (call->callbackSite != CUPTI_API_EXIT)
        return;
    CUresult result = *(const CUresult *)call->functionReturnValue;
    bool has_ended = result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                     result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    if (has_ended && capture_count > 0)
        capture_count--;
}

enum role { LAUNCHES = 1, FILLS, BEGINS_CAPTURE, ENDS_CAPTURE, MAY_END_CONTEXT };

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name
#define FILL_IDS(kind)                                                                                                 \
    [ID(cuMemset##kind##_v2)] = FILLS, [ID(cuMemset##kind##_v2_ptds)] = FILLS, [ID(cuMemset##kind##Async)] = FILLS,    \
    [ID(cuMemset##kind##Async_ptsz)] = FILLS
static const uint8_t roles[] = {
    [ID(cuLaunchKernel)] = LAUNCHES,
    [ID(cuLaunchKernel_ptsz)] = LAUNCHES,
    [ID(cuLaunchKernelEx)] = LAUNCHES,
    [ID(cuLaunchKernelEx_ptsz)] = LAUNCHES,
    [ID(cuLaunchCooperativeKernel)] = LAUNCHES,
    [ID(cuLaunchCooperativeKernel_ptsz)] = LAUNCHES,
    [ID(cuGraphLaunch)] = LAUNCHES,
    [ID(cuGraphLaunch_ptsz)] = LAUNCHES,
    FILL_IDS(D8),
    FILL_IDS(D16),
    FILL_IDS(D32),
    FILL_IDS(D2D8),
    FILL_IDS(D2D16),
    FILL_IDS(D2D32),
    [ID(cuStreamBeginCapture_v2)] = BEGINS_CAPTURE,
    [ID(cuStreamBeginCapture_v2_ptsz)] = BEGINS_CAPTURE,
    [ID(cuStreamBeginCaptureToGraph)] = BEGINS_CAPTURE,
    [ID(cuStreamBeginCaptureToGraph_ptsz)] = BEGINS_CAPTURE,
    [ID(cuStreamEndCapture)] = ENDS_CAPTURE,
    [ID(cuStreamEndCapture_ptsz)] = ENDS_CAPTURE,
    [ID(cuCtxDestroy_v2)] = MAY_END_CONTEXT,
    [ID(cuDevicePrimaryCtxRelease)] = MAY_END_CONTEXT,
    [ID(cuDevicePrimaryCtxRelease_v2)] = MAY_END_CONTEXT,
    [ID(cuDevicePrimaryCtxReset)] = MAY_END_CONTEXT,
    [ID(cuDevicePrimaryCtxReset_v2)] = MAY_END_CONTEXT,
};

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const CUpti_CallbackData *call = data;
    enum role role = domain == CUPTI_CB_DOMAIN_DRIVER_API && id < sizeof roles ? roles[id] : 0;
    if (current.context) {
        /* Any other call in here is the profiler's own. */
        if (!role || id != current.id || call->callbackSite != CUPTI_API_EXIT ||
            call->correlationId != current.correlation)
            return;
        if (role == LAUNCHES)
            leave_launch(call);
        else
            leave_fill();
        leave_call();
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        end_context(((const CUpti_ResourceData *)data)->context);
    } else if (role == BEGINS_CAPTURE) {
        begin_capture(call);
    } else if (role == ENDS_CAPTURE) {
        end_capture(call);
    } else if (role == LAUNCHES && call->callbackSite == CUPTI_API_ENTER) {
        enter_launch(id, call);
    } else if (role == FILLS && call->callbackSite == CUPTI_API_ENTER) {
        enter_fill(id, call);
    } else if (role == MAY_END_CONTEXT && call->callbackSite == CUPTI_API_ENTER) {
        close_profilers(EXIT_WAIT_MS, 0);
    }
}

static bool start(void)
{
    const char *setting = settings_get(EXACT_SETTING);
    if (!setting || (start_count == 0 && (!profiler_load_api() || !exact_driver_load())))
        return false;
    policy = (enum replay_policy)strtol(setting, NULL, 10);
    launch_forget_kernels();
    capture_count = 0;
    start_count++;
    is_stopping = false;
    for (CUpti_CallbackId id = 0; id < sizeof roles; id++)
        if (roles[id] && !inject_enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, id))
            return false;
    return inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

/* A program that has stopped launching must not keep the counters from others. */
static void tick(void)
{
    close_profilers(0, 0);
    if (trace_is_held_back())
        release_records(NULL);
}

static void stop(void)
{
    is_stopping = true;
    close_profilers(EXIT_WAIT_MS, 0);
    if (!parts_are_ending() && trace_is_held_back())
        release_records(NULL);
}

static bool wind_down(void)
{
    bool is_released = true;
    stop();
    for (struct context *context = contexts; context; context = context->next) {
        if (!exact_wait(try_lock, &context->lock, EXIT_WAIT_MS))
            return false;
        if (context->counting && context->counting->schedule.current == MEASURE_NOTHING) {
            counting_free(context->counting);
            context->counting = NULL;
        }
        is_released &= !context->counting;
        context->prepared_start = start_count; /* so that none is made until the next start */
        pthread_mutex_unlock(&context->lock);
    }
    return is_released;
}

const struct inject_part inject_exact = {
    .id = PART_EXACT, .start = start, .callback = on_callback, .tick = tick, .wind_down = wind_down, .stop = stop};
