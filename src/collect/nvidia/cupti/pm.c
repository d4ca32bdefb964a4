#include "collect/nvidia/cupti/pm.h"

#include <string.h>

#include "base/library.h"
#include "base/memory.h"

/* A sample takes about 14 kB of it on an idle H200, and more under load. */
enum { HARDWARE_BUFFER_BYTES = 96 << 20 };

#define SYMBOL(name) LIBRARY_SYMBOL(struct pm_api, name)
static const struct library_symbol symbols[] = {
    SYMBOL(cuptiProfilerInitialize),
    SYMBOL(cuptiDeviceGetChipName),
    SYMBOL(cuptiPmSamplingGetCounterAvailability),
    SYMBOL(cuptiPmSamplingEnable),
    SYMBOL(cuptiPmSamplingDisable),
    SYMBOL(cuptiPmSamplingSetConfig),
    SYMBOL(cuptiPmSamplingStart),
    SYMBOL(cuptiPmSamplingStop),
    SYMBOL(cuptiPmSamplingDecodeData),
    SYMBOL(cuptiPmSamplingGetCounterDataSize),
    SYMBOL(cuptiPmSamplingCounterDataImageInitialize),
    SYMBOL(cuptiPmSamplingGetCounterDataInfo),
    SYMBOL(cuptiPmSamplingCounterDataGetSampleInfo),
    {0},
};

static int check_access(struct pm *pm, CUptiResult result, struct error *err)
{
    const char *name = "unknown error";
    if (result == CUPTI_SUCCESS)
        return 0;
    pm->host.cuptiGetResultString(result, &name);
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
        result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
        return error_set(err,
                         "the counters of GPU %zu are forbidden to this user (%s). Run as root (in a container, "
                         "with --cap-add SYS_ADMIN), or have the nvidia module loaded with "
                         "NVreg_RestrictProfilingToAdminUsers=0",
                         pm->device, name);
    if ((pm->is_busy = result == CUPTI_ERROR_HARDWARE_BUSY))
        return error_set(err,
                         "the counters of GPU %zu are busy (%s): another profiler or rank, or DCGM, holds them. "
                         "Wait for it, or run `dcgmi profile --pause`",
                         pm->device, name);
    return error_set(err,
                     "sampling the counters of GPU %zu is unsupported (%s). It needs Turing or later, a CUPTI that "
                     "is as new as the GPU but no newer than the driver, and a GPU that is not partitioned, "
                     "virtual, sandboxed or in confidential mode",
                     pm->device, name);
}

int pm_open(struct pm *pm, const char *cupti_path, size_t device, struct error *err)
{
    const char *const files[] = {cupti_path, NULL};
    *pm = (struct pm){.device = device, .target.type = CUPTI_PROFILER_TYPE_PM_SAMPLING};
    if (cupti_host_load(cupti_path, &pm->host, err) < 0 || library_load(files, symbols, &pm->api, NULL, err) < 0)
        return -1;
    CUpti_Device_GetChipName_Params chip = CUPTI_PARAMS(CUpti_Device_GetChipName_Params, .deviceIndex = device);
    CUpti_PmSampling_GetCounterAvailability_Params available =
        CUPTI_PARAMS(CUpti_PmSampling_GetCounterAvailability_Params, .deviceIndex = device);
    if (check_access(pm, pm->api.cuptiProfilerInitialize(&CUPTI_PARAMS(CUpti_Profiler_Initialize_Params)), err) < 0 ||
        check_access(pm, pm->api.cuptiDeviceGetChipName(&chip), err) < 0 ||
        check_access(pm, pm->api.cuptiPmSamplingGetCounterAvailability(&available), err) < 0)
        return -1;
    pm->target.chip = chip.pChipName;
    pm->target.availability = available.pCounterAvailabilityImage =
        memory_alloc(available.counterAvailabilityImageSize, 1);
    return check_access(pm, pm->api.cuptiPmSamplingGetCounterAvailability(&available), err);
}

void pm_release(struct pm *pm)
{
    if (pm->object)
        pm->api.cuptiPmSamplingDisable(&CUPTI_PARAMS(CUpti_PmSampling_Disable_Params, .pPmSamplingObject = pm->object));
    pm->object = NULL;
}

/* CUPTI 12.8 added a field to the structure, for which 0 is right. Each release takes only its own size. */
static CUptiResult set_config(const struct pm *pm, CUpti_PmSampling_TriggerMode trigger, int64_t interval)
{
    union {
        uint8_t bytes[64];
        CUpti_PmSampling_SetConfig_Params params;
    } config = {.bytes = {0}};
    config.params.structSize = pm->host.version >= CUPTI_12_8 ? 64 : 60;
    config.params.pPmSamplingObject = pm->object;
    config.params.pConfig = pm->config->image;
    config.params.configSize = pm->config->image_size;
    config.params.hardwareBufferSize = HARDWARE_BUFFER_BYTES;
    config.params.samplingInterval = (uint64_t)interval;
    config.params.triggerMode = trigger;
    return pm->api.cuptiPmSamplingSetConfig(&config.params);
}

int pm_configure(struct pm *pm, const struct cupti_config *config, int64_t interval_ns, struct error *err)
{
    CUpti_PmSampling_Enable_Params enable = CUPTI_PARAMS(CUpti_PmSampling_Enable_Params, .deviceIndex = pm->device);
    pm_release(pm);
    if (config != pm->config) { /* an image is made for one set of counters */
        free(pm->image);
        free(pm->empty_image);
        pm->image = pm->empty_image = NULL;
    }
    pm->config = config;
    pm->is_busy = false;
    if (check_access(pm, pm->api.cuptiPmSamplingEnable(&enable), err) < 0)
        return -1;
    pm->object = enable.pPmSamplingObject;
    CUptiResult result = set_config(pm, CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL, interval_ns);
    /* Turing and the A100 count the interval only in cycles of a clock of a little over 1 GHz. */
    if (result != CUPTI_SUCCESS && result != CUPTI_ERROR_HARDWARE_BUSY)
        result = set_config(pm, CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL, interval_ns + interval_ns / 2);
    CUpti_PmSampling_GetCounterDataSize_Params size =
        CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataSize_Params, .pPmSamplingObject = pm->object,
                     .pMetricNames = (const char **)pm->config->counters, .numMetrics = pm->config->count,
                     .maxSamples = PM_IMAGE_SAMPLES);
    if (check_access(pm, result, err) < 0 ||
        check_access(pm, pm->api.cuptiPmSamplingGetCounterDataSize(&size), err) < 0)
        return -1;
    pm->image_size = size.counterDataSize;
    return 0;
}

void pm_close(struct pm *pm)
{
    pm_release(pm);
    free((void *)pm->target.availability);
    free(pm->image);
    free(pm->empty_image);
}

int pm_start(struct pm *pm, struct error *err)
{
    pm->is_image_kept = false;
    return check_access(
        pm, pm->api.cuptiPmSamplingStart(&CUPTI_PARAMS(CUpti_PmSampling_Start_Params, .pPmSamplingObject = pm->object)),
        err);
}

int pm_stop(struct pm *pm, struct error *err)
{
    return cupti_check(
        &pm->host,
        pm->api.cuptiPmSamplingStop(&CUPTI_PARAMS(CUpti_PmSampling_Stop_Params, .pPmSamplingObject = pm->object)),
        "cannot stop sampling", err);
}

/* Copying an empty image is several times faster than having CUPTI make one. */
static int clear_image(struct pm *pm, struct error *err)
{
    if (!pm->image) {
        pm->image = memory_alloc(pm->image_size, 1);
        pm->empty_image = memory_alloc(pm->image_size, 1);
        CUptiResult result = pm->api.cuptiPmSamplingCounterDataImageInitialize(
            &CUPTI_PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params, .pPmSamplingObject = pm->object,
                          .counterDataSize = pm->image_size, .pCounterData = pm->empty_image));
        if (cupti_check(&pm->host, result, "cannot prepare for samples", err) < 0)
            return -1;
    }
    memcpy(pm->image, pm->empty_image, pm->image_size);
    return 0;
}

int pm_decode(struct pm *pm, struct pm_batch *batch, struct error *err)
{
    static const char action[] = "cannot decode the samples";
    batch->first = pm->is_image_kept ? pm->decoded_count : 0;
    if (!pm->is_image_kept && clear_image(pm, err) < 0)
        return -1;
    CUpti_PmSampling_DecodeData_Params decode =
        CUPTI_PARAMS(CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = pm->object,
                     .pCounterDataImage = pm->image, .counterDataImageSize = pm->image_size);
    CUpti_PmSampling_GetCounterDataInfo_Params info =
        CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params, .pCounterDataImage = pm->image,
                     .counterDataImageSize = pm->image_size);
    CUptiResult result = pm->api.cuptiPmSamplingDecodeData(&decode);
    if ((!decode.overflow && cupti_check(&pm->host, result, action, err) < 0) ||
        cupti_check(&pm->host, pm->api.cuptiPmSamplingGetCounterDataInfo(&info), action, err) < 0)
        return -1;
    batch->end = pm->decoded_count = info.numCompletedSamples;
    /* Emptying the image takes as long as decoding a hundred samples, and loses the one that the GPU is writing. So it
     * waits until the image is a third full, and then until no sample is open or it is half full. */
    bool is_open = info.numPopulatedSamples > info.numCompletedSamples;
    pm->is_image_kept = batch->end < PM_IMAGE_SAMPLES / (is_open ? 2 : 3);
    batch->is_cut = is_open && !pm->is_image_kept;
    batch->has_failed =
        decode.overflow || decode.decodeStopReason == CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
    return 0;
}

int pm_read(const struct pm *pm, size_t index, int64_t *start_ns, int64_t *end_ns, double *values, struct error *err)
{
    CUpti_PmSampling_CounterData_GetSampleInfo_Params info =
        CUPTI_PARAMS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, .pPmSamplingObject = pm->object,
                     .pCounterDataImage = pm->image, .counterDataImageSize = pm->image_size, .sampleIndex = index);
    if (cupti_check(&pm->host, pm->api.cuptiPmSamplingCounterDataGetSampleInfo(&info), "cannot time a sample", err) < 0)
        return -1;
    *start_ns = (int64_t)info.startTimestamp;
    *end_ns = (int64_t)info.endTimestamp;
    return cupti_config_evaluate(pm->config, pm->image, pm->image_size, index, values, err);
}
