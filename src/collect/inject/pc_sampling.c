#include "collect/inject/pc_sampling.h"

#include <cupti_pcsampling.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/library.h"
#include "collect/inject/output.h"
#include "collect/nvidia/cupti_release.h"

enum {
    /* Each SM gives a sample every 2^16 cycles, which makes 4 million a second on an H100. At 2^14, CUPTI's thread fell
     * behind on programs with many kernels. */
    PERIOD_LOG2 = 16,
    /* Starting takes 0.6 ms for each MB, so CUPTI's own 512 MB would cost 0.3 s. This holds a whole turn. */
    HARDWARE_BUFFER_BYTES = 48 << 20,
    SCRATCH_BUFFER_BYTES = 8 << 20, /* about 40,000 instructions; GPT-2's kernels show 12,000 */
    WORKER_SLEEP_MS = 5,            /* CUPTI's thread empties that buffer this often, and stopping waits for it */
    BATCH_INSTRUCTIONS = 4096,
    REASON_LIMIT = 128,
};

#define STALL_PREFIX "smsp__pcsamp_warps_issue_stalled_"

static struct api {
    __typeof__(cuptiRegisterComputeCrcCallback) *cuptiRegisterComputeCrcCallback;
    __typeof__(cuptiGetCubinCrc) *cuptiGetCubinCrc;
    __typeof__(cuptiPCSamplingEnable) *cuptiPCSamplingEnable;
    __typeof__(cuptiPCSamplingDisable) *cuptiPCSamplingDisable;
    __typeof__(cuptiPCSamplingGetNumStallReasons) *cuptiPCSamplingGetNumStallReasons;
    __typeof__(cuptiPCSamplingGetStallReasons) *cuptiPCSamplingGetStallReasons;
    __typeof__(cuptiPCSamplingSetConfigurationAttribute) *cuptiPCSamplingSetConfigurationAttribute;
    __typeof__(cuptiPCSamplingStart) *cuptiPCSamplingStart;
    __typeof__(cuptiPCSamplingStop) *cuptiPCSamplingStop;
    __typeof__(cuptiPCSamplingGetData) *cuptiPCSamplingGetData;
} api;
static atomic_bool is_loaded;

struct batch {
    CUpti_PCSamplingData data;
    CUpti_PCSamplingPCData instructions[BATCH_INSTRUCTIONS];
    CUpti_PCSamplingStallReason *stalls;
};

struct pc_sampling {
    CUcontext context;
    size_t reason_count;
    uint32_t reason_indices[REASON_LIMIT];
    uint32_t reason_names[REASON_LIMIT]; /* strings of the stream */
    struct batch configured, fetched;    /* CUPTI's thread fills the first, so samples are read into the second */
    bool is_broken;
};

#define CALL(name, ...)                                                                                                \
    api.cuptiPCSampling##name(&(CUpti_PCSampling##name##Params){                                                       \
        .size = CUpti_PCSampling##name##ParamsSize, .ctx = self->context, __VA_ARGS__})

/* So that a sample names its cubin as that cubin's file is named. */
static void identify_cubin(const void *cubin, size_t size, uint64_t *identity)
{
    *identity = hash_of_file(cubin, size);
}

bool pc_sampling_name_earlier_cubin(const void *cubin, size_t size, uint64_t *name)
{
    CUpti_GetCubinCrcParams params = {.size = CUpti_GetCubinCrcParamsSize, .cubinSize = size, .cubin = cubin};
    bool is_named = is_loaded && api.cuptiGetCubinCrc(&params) == CUPTI_SUCCESS;
    *name = params.cubinCrc;
    return is_named;
}

const char *pc_sampling_load_api(void)
{
#define SYMBOL(name) LIBRARY_SYMBOL(struct api, name)
    static const struct library_symbol symbols[] = {
        SYMBOL(cuptiRegisterComputeCrcCallback),
        SYMBOL(cuptiGetCubinCrc),
        SYMBOL(cuptiPCSamplingEnable),
        SYMBOL(cuptiPCSamplingDisable),
        SYMBOL(cuptiPCSamplingGetNumStallReasons),
        SYMBOL(cuptiPCSamplingGetStallReasons),
        SYMBOL(cuptiPCSamplingSetConfigurationAttribute),
        SYMBOL(cuptiPCSamplingStart),
        SYMBOL(cuptiPCSamplingStop),
        SYMBOL(cuptiPCSamplingGetData),
        {0},
    };
    static struct error err;
    const char *const files[] = {inject_cupti.path, NULL};
    if (inject_cupti.version < CUPTI_12_8)
        (void)error_set(&err, "they need CUPTI from CUDA 12.8 Update 1 or later, and %s is from CUDA %s",
                        inject_cupti.path, cupti_release(inject_cupti.version).text);
    else if (!is_loaded && library_load(files, symbols, &api, NULL, &err) < 0)
        return err.text;
    else if (api.cuptiRegisterComputeCrcCallback(identify_cubin) != CUPTI_SUCCESS)
        (void)error_set(&err, "%s refuses to name the sampled code", inject_cupti.path);
    is_loaded = !*err.text;
    return is_loaded ? NULL : err.text;
}

/* Each sample has one of these reasons. CUPTI's other names count some of the same samples again. */
static CUptiResult find_reasons(struct pc_sampling *self)
{
    char texts[REASON_LIMIT][CUPTI_STALL_REASON_STRING_SIZE] = {0}, *names[REASON_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < REASON_LIMIT; i++)
        names[i] = texts[i];
    CUptiResult result = CALL(GetNumStallReasons, .numStallReasons = &count);
    if (result == CUPTI_SUCCESS && (count == 0 || count > REASON_LIMIT))
        result = CUPTI_ERROR_NOT_SUPPORTED;
    if (result == CUPTI_SUCCESS)
        result = CALL(GetStallReasons, .numStallReasons = count, .stallReasonIndex = self->reason_indices,
                      .stallReasons = names);
    for (size_t i = 0; result == CUPTI_SUCCESS && i < count; i++) {
        if (strncmp(names[i], STALL_PREFIX, strlen(STALL_PREFIX)) != 0 || strstr(names[i], "_not_issued"))
            continue;
        self->reason_indices[self->reason_count] = self->reason_indices[i];
        self->reason_names[self->reason_count++] = output_string(names[i] + strlen(STALL_PREFIX));
    }
    return result;
}

static bool make_batch(struct batch *batch)
{
    batch->data = (CUpti_PCSamplingData){
        .size = sizeof batch->data, .collectNumPcs = BATCH_INSTRUCTIONS, .pPcData = batch->instructions};
    batch->stalls = calloc((size_t)BATCH_INSTRUCTIONS * REASON_LIMIT, sizeof *batch->stalls);
    for (size_t i = 0; batch->stalls && i < BATCH_INSTRUCTIONS; i++)
        batch->instructions[i] = (CUpti_PCSamplingPCData){.size = sizeof batch->instructions[i],
                                                          .stallReason = batch->stalls + i * REASON_LIMIT};
    return batch->stalls;
}

static CUptiResult configure(struct pc_sampling *self)
{
#define SETTING(type, member, ...)                                                                                     \
    {                                                                                                                  \
        .attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##type, .attributeData.member = { __VA_ARGS__ }     \
    }
    CUpti_PCSamplingConfigurationInfo settings[] = {
        SETTING(SAMPLING_PERIOD, samplingPeriodData, PERIOD_LOG2),
        SETTING(STALL_REASON, stallReasonData, self->reason_count, self->reason_indices),
        SETTING(HARDWARE_BUFFER_SIZE, hardwareBufferSizeData, HARDWARE_BUFFER_BYTES),
        SETTING(SCRATCH_BUFFER_SIZE, scratchBufferSizeData, SCRATCH_BUFFER_BYTES),
        SETTING(WORKER_THREAD_PERIODIC_SLEEP_SPAN, workerThreadPeriodicSleepSpanData, WORKER_SLEEP_MS),
        SETTING(COLLECTION_MODE, collectionModeData, CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS),
        SETTING(SAMPLING_DATA_BUFFER, samplingDataBufferData, &self->configured.data),
        SETTING(ENABLE_START_STOP_CONTROL, enableStartStopControlData, 1),
    };
    return api.cuptiPCSamplingSetConfigurationAttribute(
        &(CUpti_PCSamplingConfigurationInfoParams){.size = CUpti_PCSamplingConfigurationInfoParamsSize,
                                                   .ctx = self->context,
                                                   .numAttributes = sizeof settings / sizeof settings[0],
                                                   .pPCSamplingConfigurationInfo = settings});
}

static void release(struct pc_sampling *self)
{
    if (self) {
        free(self->configured.stalls);
        free(self->fetched.stalls);
    }
    free(self);
}

static bool check_start(CUptiResult result)
{
    return inject_check(result, "source lines are left out, since PC sampling does not start (`rafter doctor` checks "
                                "that the counters are allowed and free)");
}

struct pc_sampling *pc_sampling_open(CUcontext context)
{
    struct pc_sampling *self = calloc(1, sizeof *self);
    CUptiResult result = CUPTI_ERROR_OUT_OF_MEMORY;
    if (self && make_batch(&self->configured) && make_batch(&self->fetched)) {
        self->context = context;
        result = CALL(Enable, .pPriv = NULL);
    }
    if (check_start(result))
        return self;
    release(self);
    return NULL;
}

void pc_sampling_close(struct pc_sampling *self)
{
    if (self)
        CALL(Disable, .pPriv = NULL);
    release(self);
}

bool pc_sampling_start(struct pc_sampling *self)
{
    self->is_broken = false;
    self->reason_count = self->configured.data.totalNumPcs = 0;
    return check_start(find_reasons(self)) && check_start(configure(self)) && check_start(CALL(Start, .pPriv = NULL));
}

static void write_instruction(const struct pc_sampling *self, const CUpti_PCSamplingPCData *instruction,
                              uint32_t function)
{
    struct stream_pc_samples place = {instruction->cubinCrc, function, (uint32_t)instruction->pcOffset};
    struct stream_stall stalls[REASON_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < instruction->stallReasonCount && i < REASON_LIMIT; i++) {
        size_t reason = 0;
        while (reason < self->reason_count &&
               self->reason_indices[reason] != instruction->stallReason[i].pcSamplingStallReasonIndex)
            reason++;
        if (reason < self->reason_count && instruction->stallReason[i].samples)
            stalls[count++] = (struct stream_stall){self->reason_names[reason], instruction->stallReason[i].samples};
    }
    if (count)
        output_record(STREAM_PC_SAMPLES, &place, sizeof place, stalls, count * sizeof *stalls);
}

bool pc_sampling_collect(struct pc_sampling *self)
{
    const CUpti_PCSamplingData *data = &self->fetched.data;
    const char *name = NULL; /* CUPTI shares one copy among all its records, so it is never freed */
    uint32_t function = 0;
    while (!self->is_broken) {
        CUptiResult result = CALL(GetData, .pcSamplingData = &self->fetched.data);
        self->is_broken = !inject_check(result, result == CUPTI_ERROR_OUT_OF_MEMORY
                                                    ? "some PC samples were lost, most likely because the processor "
                                                      "was too busy to fetch them"
                                                    : "some PC samples were lost");
        for (size_t i = 0; !self->is_broken && i < data->totalNumPcs; i++) {
            if (data->pPcData[i].functionName != name)
                function = (name = data->pPcData[i].functionName) ? output_string(name) : 0;
            if (function)
                write_instruction(self, &data->pPcData[i], function);
        }
        if (data->totalNumPcs < BATCH_INSTRUCTIONS && !data->remainingNumPcs)
            break;
    }
    return !self->is_broken;
}

/* Only disabling frees the counters. */
void pc_sampling_stop(struct pc_sampling *self)
{
    CALL(Stop, .pPriv = NULL); /* it fails only where the next two say why */
    pc_sampling_collect(self);
    inject_check(CALL(Disable, .pPriv = NULL), "cannot end PC sampling, so later launches may have no counters");
    CALL(Enable, .pPriv = NULL); /* the next start says if this failed */
}
