/* PC sampling, with the real one's traps. It shares the counters with PM sampling until it is disabled. It samples only
 * what is launched after its start, and a graph only if it was enabled at that graph's first launch. Stopping waits for
 * the GPU. Where the real one hangs or spoils a capture, this one aborts.
 *
 * Each microsecond of a kernel gives three samples that wait for memory at offset 16, and one that issues at 32. */
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "standin.h"

enum { KERNEL_LIMIT = 256, QUEUE_NS = 500000000, EVENT_LIMIT = 1024 };

static const char *const reasons[] = {"smsp__pcsamp_sample_count", "smsp__pcsamp_warps_issue_stalled_long_scoreboard",
                                      "smsp__pcsamp_warps_issue_stalled_long_scoreboard_not_issued",
                                      "smsp__pcsamp_warps_issue_stalled_selected"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sampled_kernel {
    const char *name;
    bool is_known;
    uint32_t unread_us;
} kernels[KERNEL_LIMIT];
static bool is_enabled, is_started;
static int counters = -1;
static atomic_int launching; /* threads that are in the driver to launch */
static CUpti_ComputeCrcCallbackFunc identify;
static _Atomic uint64_t last_cubin;
static struct CUevent_st {
    _Atomic int64_t end_ns;
} events[EVENT_LIMIT];
static atomic_size_t event_count;

static int64_t end_of_work_ns(int gpu)
{
    const struct timeline *timeline = standin_timeline(gpu);
    return timeline->count ? timeline->kernels[timeline->count - 1].end_ns : 0;
}

/* The real calls take long, and hang if another thread launches meanwhile. */
static void switch_alone(const char *action)
{
    for (int i = 0; i < 10; i++, usleep(100)) {
        if (launching || standin_is_capturing()) {
            fprintf(stderr, "PC sampling %s during a %s\n", action, launching ? "launch" : "capture");
            abort();
        }
    }
}

static void sample(const char *name, int duration_ns, bool is_graph)
{
    struct sampled_kernel *kernel = kernels;
    pthread_mutex_lock(&lock);
    while (kernel->name && kernel->name != name)
        kernel++;
    kernel->is_known |= !is_graph || (!kernel->name && is_enabled);
    kernel->name = name;
    kernel->unread_us += is_started && kernel->is_known ? (uint32_t)duration_ns / 1000 : 0;
    pthread_mutex_unlock(&lock);
}

/* A launch as the driver makes it: the callbacks come first, and the call blocks while the GPU's queue is full. */
void standin_run(const char *name, int duration_ns, int read_bytes_per_ns, int is_graph)
{
    static CUresult success;
    uint32_t id = is_graph ? CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch : CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel;
    cuGraphLaunch_params graph = {.hGraph = (CUgraphExec)name};
    cuLaunchKernel_params kernel = {.f = (CUfunction)name, .kernelParams = (void *[]){&(uint64_t){0}, &(int){0}}};
    CUpti_CallbackData call = {.callbackSite = CUPTI_API_ENTER,
                               .functionParams = is_graph ? (void *)&graph : &kernel,
                               .functionReturnValue = &success,
                               .symbolName = name,
                               .context = activity_context(0),
                               .correlationId = activity_next_correlation()};
    activity_call(id, &call);
    launching++;
    standin_wait(0, QUEUE_NS);
    struct standin_kernel times = standin_enqueue(0, duration_ns, read_bytes_per_ns, 0);
    activity_kernel(name, 0, 1320, &times, call.correlationId, (uint32_t)is_graph);
    sample(name, duration_ns, is_graph);
    launching--;
    call.callbackSite = CUPTI_API_EXIT;
    activity_call(id, &call);
}

bool pc_is_enabled(void)
{
    pthread_mutex_lock(&lock);
    bool is_it = is_enabled;
    pthread_mutex_unlock(&lock);
    return is_it;
}

void pc_note_launch(const char *name, int duration_ns)
{
    sample(name, duration_ns, false);
}

static uint32_t own_checksum(const char *cubin, size_t size)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = 31 * sum + (uint8_t)cubin[i];
    return sum;
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams *pParams)
{
    pParams->cubinCrc = own_checksum(pParams->cubin, pParams->cubinSize);
    return CUPTI_SUCCESS;
}

void pc_note_cubin(const char *cubin, size_t size, bool is_earlier)
{
    uint64_t identity = own_checksum(cubin, size);
    if (identify && !is_earlier)
        identify(cubin, size, &identity);
    last_cubin = identity;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    (void)Flags;
    *phEvent = &events[event_count++ % EVENT_LIMIT];
    return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent)
{
    if (standin_is_capturing())
        abort();
    hEvent->end_ns = end_of_work_ns(*(int *)hCtx);
    return CUDA_SUCCESS;
}

bool pc_event_is_due(const void *event)
{
    return clock_real_ns() >= ((const struct CUevent_st *)event)->end_ns;
}

CUptiResult cuptiRegisterComputeCrcCallback(CUpti_ComputeCrcCallbackFunc funcComputeCubinCrc)
{
    identify = funcComputeCubinCrc;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *pParams)
{
    (void)pParams;
    pthread_mutex_lock(&lock);
    is_enabled = true;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *pParams)
{
    *pParams->numStallReasons = sizeof reasons / sizeof reasons[0];
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *pParams)
{
    for (uint32_t i = 0; i < pParams->numStallReasons; i++) {
        pParams->stallReasonIndex[i] = i;
        snprintf(pParams->stallReasons[i], CUPTI_STALL_REASON_STRING_SIZE, "%s", reasons[i]);
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *pParams)
{
    return is_enabled && pParams->numAttributes ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiPCSamplingStart(CUpti_PCSamplingStartParams *pParams)
{
    switch_alone("started");
    if (standin_setting("STANDIN_PC_FAULT", 0) == 1)
        return CUPTI_ERROR_NOT_SUPPORTED;
    if ((counters = standin_claim_counters(*(int *)pParams->ctx)) < 0)
        return CUPTI_ERROR_HARDWARE_BUSY;
    pthread_mutex_lock(&lock);
    is_started = true;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingStop(CUpti_PCSamplingStopParams *pParams)
{
    switch_alone("stopped");
    standin_wait(*(int *)pParams->ctx, 0);
    pthread_mutex_lock(&lock);
    is_started = false;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams *pParams)
{
    (void)pParams;
    pthread_mutex_lock(&lock);
    if (counters >= 0)
        close(counters);
    counters = -1;
    is_enabled = is_started = false;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

static void add_instruction(CUpti_PCSamplingData *data, const char *name, uint64_t offset, uint32_t reason,
                            uint32_t count)
{
    CUpti_PCSamplingPCData *instruction = &data->pPcData[data->totalNumPcs++];
    instruction->cubinCrc = last_cubin;
    instruction->pcOffset = offset;
    instruction->functionName = (char *)name;
    instruction->stallReasonCount = 2;
    instruction->stallReason[0] = (CUpti_PCSamplingStallReason){reason, count};
    instruction->stallReason[1] = (CUpti_PCSamplingStallReason){2, count}; /* counts the same samples again */
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *pParams)
{
    CUpti_PCSamplingData *data = pParams->pcSamplingData;
    static atomic_int calls;
    switch_alone("was read");
    if (standin_setting("STANDIN_PC_FAULT", 0) == 2 && ++calls == 2)
        return CUPTI_ERROR_OUT_OF_MEMORY;
    pthread_mutex_lock(&lock);
    data->totalNumPcs = data->remainingNumPcs = 0;
    for (struct sampled_kernel *kernel = kernels; kernel->name; kernel->unread_us = 0, kernel++) {
        if (kernel->unread_us) {
            add_instruction(data, kernel->name, 16, 1, 3 * kernel->unread_us);
            add_instruction(data, kernel->name, 32, 3, kernel->unread_us);
        }
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}
