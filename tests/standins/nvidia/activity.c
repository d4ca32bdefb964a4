/* CUPTI's callbacks and activity records. As in the real one, a buffer comes back only when all its work has ended. */
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "collect/nvidia/cupti_release.h"
#include "standin.h"

enum { BUFFER_LIMIT = 1024, CONTEXT_LIMIT = 16, STREAM_ID = 7, SLOT = sizeof(CUpti_ActivityKernel9) };

static _Atomic CUpti_CallbackFunc subscribed;
static atomic_bool has_traced_graph;
static atomic_bool is_attached; /* from any call of CUPTI's until cuptiFinalize */
static atomic_int finalize_count;
static _Thread_local bool is_at_exit; /* in the callback at the exit of a call */
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer {
    uint8_t *bytes;
    size_t size, used;
    int64_t end_ns;
} buffers[BUFFER_LIMIT];
static size_t buffer_count;
static atomic_bool is_paused[GPU_LIMIT];
static atomic_bool is_kind_enabled[CUPTI_ACTIVITY_KIND_COUNT];
static atomic_bool is_callback_enabled[CUPTI_CB_DOMAIN_SIZE][CUPTI_DRIVER_TRACE_CBID_SIZE];
static atomic_uint correlation;
static uint32_t context_gpus[GPU_LIMIT] = {0, 1, 2, 3};

CUptiResult cuptiGetVersion(uint32_t *version)
{
    standin_crash_if_named("cuptiGetVersion");
    *version = (uint32_t)standin_cupti();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result == CUPTI_ERROR_HARDWARE_BUSY ? "CUPTI_ERROR_HARDWARE_BUSY" : "CUPTI_ERROR_OTHER";
    return CUPTI_SUCCESS;
}

uint64_t activity_time(int64_t real_ns)
{
    struct timespec raw;
    if (!standin_setting("STANDIN_WSL", 0))
        return (uint64_t)real_ns;
    int64_t ahead_ns = real_ns - clock_real_ns();
    clock_gettime(CLOCK_MONOTONIC_RAW, &raw);
    return (uint64_t)(raw.tv_sec * 1000000000 + raw.tv_nsec + ahead_ns);
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    is_attached = true;
    *timestamp = activity_time(clock_real_ns());
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId)
{
    *deviceId = *(uint32_t *)context;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *userdata)
{
    if (subscribed)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *subscriber = userdata;
    modules_attach();
    subscribed = callback;
    is_attached = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId cbid)
{
    (void)subscriber;
    is_attached = true;
    is_callback_enabled[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && pc_is_enabled())
        return CUPTI_ERROR_NOT_COMPATIBLE;
    is_kind_enabled[kind] = true;
    return kind == CUPTI_ACTIVITY_KIND_KERNEL ? CUPTI_ERROR_NOT_COMPATIBLE : CUPTI_SUCCESS; /* that kind serialises */
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    is_attached = true;
    is_kind_enabled[kind] = false;
    return CUPTI_SUCCESS;
}

/* How many kinds of records and of the driver's calls are still followed, each of which slows a real program. */
int standin_hook_count(void)
{
    int count = 0;
    for (size_t i = 0; i < CUPTI_ACTIVITY_KIND_COUNT; i++)
        count += is_kind_enabled[i];
    for (size_t i = 0; i < CUPTI_DRIVER_TRACE_CBID_SIZE; i++)
        count += is_callback_enabled[CUPTI_CB_DOMAIN_DRIVER_API][i];
    return count;
}

int standin_names_modules(void)
{
    return is_callback_enabled[CUPTI_CB_DOMAIN_RESOURCE][CUPTI_CBID_RESOURCE_MODULE_PROFILED];
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    CUpti_CallbackFunc callback = subscribed;
    bool was_at_exit = is_at_exit;
    is_at_exit =
        domain == CUPTI_CB_DOMAIN_DRIVER_API && ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_EXIT;
    if (callback && is_callback_enabled[domain][id])
        callback(NULL, domain, id, data);
    is_at_exit = was_at_exit;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    (void)subscriber;
    for (size_t domain = 0; domain < CUPTI_CB_DOMAIN_SIZE; domain++)
        for (size_t id = 0; id < CUPTI_DRIVER_TRACE_CBID_SIZE; id++)
            is_callback_enabled[domain][id] = false;
    subscribed = NULL;
    return CUPTI_SUCCESS;
}

/* By CUPTI's manual it belongs at the exit of a call, waits for every context, and drops all that CUPTI holds; the next
 * call of CUPTI's attaches it again. Where the real one crashes, hangs or spoils a capture, this one aborts. */
CUptiResult cuptiFinalize(void)
{
    pthread_mutex_lock(&lock);
    const char *harm = !is_at_exit                             ? "outside the exit of a call"
                       : standin_cupti() < CUPTI_12_6          ? "in a release that crashes with graphs"
                       : has_traced_graph                      ? "after a graph was traced, which then fails"
                       : standin_is_capturing()                ? "during a capture"
                       : standin_has_collective()              ? "beside a kernel that waits for the program"
                       : buffer_count                          ? "with records that were not flushed"
                       : pc_is_enabled() || range_is_enabled() ? "with a profiler open"
                                                               : NULL;
    if (harm) {
        fprintf(stderr, "cuptiFinalize %s\n", harm);
        abort();
    }
    request = NULL;
    complete = NULL;
    pthread_mutex_unlock(&lock);
    standin_wait(0, 0);
    cuptiUnsubscribe(NULL);
    cuptiRegisterComputeCrcCallback(NULL);
    for (size_t kind = 0; kind < CUPTI_ACTIVITY_KIND_COUNT; kind++)
        is_kind_enabled[kind] = false;
    correlation = 0;
    finalize_count++;
    is_attached = false;
    return CUPTI_SUCCESS;
}

// clang-format off
int standin_is_attached(void) { return is_attached; }
int standin_is_tracing(void) { return is_kind_enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL]; }
int standin_finalize_count(void) { return finalize_count; }
// clang-format on

static CUptiResult pause_kernels(CUcontext context, CUpti_ActivityKind kind, bool pauses)
{
    if (kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        return CUPTI_ERROR_INVALID_KIND;
    is_paused[*(uint32_t *)context] = pauses;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableContext(CUcontext context, CUpti_ActivityKind kind)
{
    return pause_kernels(context, kind, false);
}

CUptiResult cuptiActivityDisableContext(CUcontext context, CUpti_ActivityKind kind)
{
    return pause_kernels(context, kind, true);
}

bool activity_traces_kernels(int gpu)
{
    return !is_paused[gpu];
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThreadStream, uint32_t *streamId)
{
    (void)context, (void)perThreadStream;
    *streamId = STREAM_ID;
    return stream ? CUPTI_ERROR_INVALID_STREAM : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    pthread_mutex_lock(&lock);
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + SLOT : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    *dropped = 0;
    return CUPTI_SUCCESS;
}

static void hand_back(const struct buffer *buffer, int64_t now_ns)
{
    for (size_t at = 0; at < buffer->used; at += SLOT) {
        CUpti_ActivityKernel9 *kernel = (CUpti_ActivityKernel9 *)(buffer->bytes + at);
        if (kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && (int64_t)kernel->end > now_ns)
            kernel->start = kernel->end = 0;
    }
    complete(NULL, 0, buffer->bytes, buffer->size, buffer->used);
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    is_attached = true;
    /* So that it is not left to chance whether a brief kernel ends before a program that does not wait for it. */
    if (flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    pthread_mutex_lock(&lock);
    int64_t now_ns = clock_real_ns();
    while (buffer_count && (flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED || buffers[0].end_ns <= now_ns)) {
        hand_back(&buffers[0], now_ns);
        memmove(buffers, buffers + 1, --buffer_count * sizeof *buffers);
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

void activity_add_record(const void *record, size_t size, int64_t end_ns)
{
    size_t most_records = 0;
    pthread_mutex_lock(&lock);
    if (!is_kind_enabled[((const CUpti_Activity *)record)->kind]) {
        pthread_mutex_unlock(&lock);
        return;
    }
    if (!buffer_count || buffers[buffer_count - 1].used + SLOT > buffers[buffer_count - 1].size) {
        struct buffer *fresh = memset(&buffers[buffer_count++], 0, sizeof *fresh);
        request(&fresh->bytes, &fresh->size, &most_records);
    }
    struct buffer *buffer = &buffers[buffer_count - 1];
    memcpy(buffer->bytes + buffer->used, record, size);
    buffer->used += SLOT;
    buffer->end_ns = end_ns > buffer->end_ns ? end_ns : buffer->end_ns;
    pthread_mutex_unlock(&lock);
}

static CUpti_ActivityContext2 contexts[CONTEXT_LIMIT];
static atomic_size_t context_count;

void activity_add_context(const void *record)
{
    contexts[context_count % CONTEXT_LIMIT] = *(const CUpti_ActivityContext2 *)record;
    context_count++;
    activity_add_record(record, sizeof *contexts, 0);
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind)
{
    CUptiResult result = cuptiActivityEnable(kind);
    for (size_t i = 0; kind == CUPTI_ACTIVITY_KIND_CONTEXT && i < context_count && i < CONTEXT_LIMIT; i++)
        activity_add_record(&contexts[i], sizeof *contexts, 0);
    return result;
}

void activity_context_created(int gpu)
{
    activity_add_context(&(CUpti_ActivityContext2){.kind = CUPTI_ACTIVITY_KIND_CONTEXT, .deviceId = (uint32_t)gpu});
    call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
              &(CUpti_ResourceData){.context = (CUcontext)&context_gpus[gpu]});
}

void activity_resource(uint32_t id, void *descriptor)
{
    call_back(CUPTI_CB_DOMAIN_RESOURCE, id, &(CUpti_ResourceData){.resourceDescriptor = descriptor});
}

void activity_load_module(const char *cubin, int size)
{
    pc_note_cubin(cubin, (size_t)size, false);
    activity_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED,
                      &(CUpti_ModuleResourceData){.cubinSize = (size_t)size, .pCubin = cubin});
}

uint32_t activity_next_correlation(void)
{
    return ++correlation;
}

void *activity_context(int gpu)
{
    return &context_gpus[gpu];
}

void activity_call(uint32_t id, const void *call)
{
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, call);
}

void activity_kernel(const char *name, int gpu, int blocks, const struct standin_kernel *kernel, uint32_t call,
                     uint32_t graph)
{
    CUpti_ActivityKernel9 record = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .name = name,
                                    .start = (uint64_t)kernel->start_ns,
                                    .end = (uint64_t)kernel->end_ns,
                                    .deviceId = (uint32_t)gpu,
                                    .streamId = STREAM_ID,
                                    .correlationId = call,
                                    .graphId = graph,
                                    .registersPerThread = 64,
                                    .staticSharedMemory = 1000,
                                    .dynamicSharedMemory = 24};
    if (graph && is_kind_enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL])
        has_traced_graph = true;
    record.gridX = blocks;
    record.blockX = 256;
    record.gridY = record.gridZ = record.blockY = record.blockZ = 1;
    if (!is_paused[gpu])
        activity_add_record(&record, sizeof record,
                            kernel->end_ns ? kernel->end_ns : INT64_MAX); /* untimed is never finished */
}

void activity_launch(const char *name, int gpu, int blocks, const struct standin_kernel *kernel)
{
    uint32_t call = activity_next_correlation();
    activity_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                  &(CUpti_CallbackData){.callbackSite = CUPTI_API_ENTER,
                                        .functionParams = &(cuLaunchKernel_params){0},
                                        .correlationId = call});
    activity_kernel(name, gpu, blocks, kernel, call, 0);
    activity_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                  &(CUpti_CallbackData){.callbackSite = CUPTI_API_EXIT, .correlationId = call});
}

void activity_fill(int gpu, int64_t bytes)
{
    uint64_t now_ns = is_paused[gpu] ? 0 : (uint64_t)clock_real_ns();
    CUpti_ActivityMemset4 record = {.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                    .bytes = (uint64_t)bytes,
                                    .start = now_ns,
                                    .end = now_ns,
                                    .deviceId = (uint32_t)gpu};
    activity_add_record(&record, sizeof record, now_ns ? (int64_t)now_ns : INT64_MAX);
}

void standin_peer_copy(int bytes)
{
    int64_t now_ns = clock_real_ns();
    CUpti_ActivityMemcpyPtoP4 record = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                        .bytes = (uint64_t)bytes,
                                        .start = (uint64_t)now_ns,
                                        .end = (uint64_t)now_ns + 100};
    activity_add_record(&record, sizeof record, now_ns);
}

int standin_traces_peer_copies(void)
{
    return is_kind_enabled[CUPTI_ACTIVITY_KIND_MEMCPY2];
}

void activity_copy(int gpu, int64_t bytes)
{
    int64_t now_ns = clock_real_ns();
    CUpti_ActivityMemcpy5 record = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                    .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                    .correlationId = activity_next_correlation(),
                                    .bytes = (uint64_t)bytes,
                                    .start = (uint64_t)now_ns,
                                    .end = (uint64_t)now_ns + 100,
                                    .deviceId = (uint32_t)gpu};
    activity_add_record(&record, sizeof record, now_ns);
}
