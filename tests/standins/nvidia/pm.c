/* PM sampling, with the real one's traps: one holder at a time, a first sample that is not valid, an image that must be
 * empty for each decode, and samples that do not fit it dropped without a word. */
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "standin.h"

static const double cycles_per_ns = 1.5, tensor_cores = 4;
/* Those of an H100 with 80 GB, as Nsight Compute gives them. */
static const double dram_cycles_per_ns = 2.619, dram_bytes_per_cycle = 1280, l2_slices = 80, l2_bytes_per_cycle = 96;

struct CUpti_PmSampling_Object {
    int gpu, lock;
    int64_t interval_ns, next_ns, stop_ns;
    bool is_first, is_cut;
};

struct image {
    int gpu;
    bool begins_cut, ends_cut;
    size_t count;
    struct {
        int64_t start_ns, end_ns;
    } spans[];
};

int standin_claim_counters(int gpu)
{
    int lock = standin_open("counters", gpu);
    if (flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    close(lock);
    return -1;
}

CUptiResult cuptiPmSamplingGetCounterAvailability(CUpti_PmSampling_GetCounterAvailability_Params *pParams)
{
    int lock = standin_claim_counters((int)pParams->deviceIndex);
    if (lock < 0)
        return CUPTI_ERROR_HARDWARE_BUSY;
    close(lock);
    pParams->counterAvailabilityImageSize = 1;
    return (CUptiResult)standin_setting("STANDIN_REFUSAL", CUPTI_SUCCESS);
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params *pParams)
{
    pParams->pPmSamplingObject = malloc(sizeof *pParams->pPmSamplingObject);
    *pParams->pPmSamplingObject = (CUpti_PmSampling_Object){.gpu = (int)pParams->deviceIndex, .lock = -1};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params *pParams)
{
    if (pParams->pPmSamplingObject->lock >= 0)
        close(pParams->pPmSamplingObject->lock);
    free(pParams->pPmSamplingObject);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params *pParams)
{
    CUpti_PmSampling_Object *object = pParams->pPmSamplingObject;
    if (pParams->structSize != (standin_cupti() < 26 ? 60 : 64))
        return CUPTI_ERROR_INVALID_PARAMETER;
    object->interval_ns = (int64_t)pParams->samplingInterval;
    return (object->lock = standin_claim_counters(object->gpu)) < 0 ? CUPTI_ERROR_HARDWARE_BUSY : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params *pParams)
{
    CUpti_PmSampling_Object *object = pParams->pPmSamplingObject;
    object->next_ns = clock_real_ns();
    object->stop_ns = 0;
    object->is_first = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params *pParams)
{
    pParams->pPmSamplingObject->stop_ns = clock_real_ns();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params *pParams)
{
    pParams->counterDataSize = sizeof(struct image) + pParams->maxSamples * sizeof((struct image *)0)->spans[0];
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(CUpti_PmSampling_CounterDataImage_Initialize_Params *pParams)
{
    *(struct image *)pParams->pCounterData = (struct image){.gpu = pParams->pPmSamplingObject->gpu};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params *pParams)
{
    CUpti_PmSampling_Object *object = pParams->pPmSamplingObject;
    struct image *image = (struct image *)pParams->pCounterDataImage;
    size_t room = (pParams->counterDataImageSize - sizeof *image) / sizeof image->spans[0];
    static int decodes;
    /* A decode adds to the image, and completes its open sample. An empty image gets only the rest of that one. */
    if (!image->count && !image->ends_cut)
        image->begins_cut = object->is_cut;
    if (++decodes == 3)
        usleep((useconds_t)standin_setting("STANDIN_STALL_MS", 0) * 1000);
    pParams->decodeStopReason = CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
    for (int64_t until_ns = object->stop_ns ? object->stop_ns : clock_real_ns();
         object->next_ns + object->interval_ns <= until_ns; object->next_ns += object->interval_ns) {
        if (image->count == room) {
            pParams->decodeStopReason = CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
            continue;
        }
        image->spans[image->count].start_ns = object->is_first ? 1 : object->next_ns;
        image->spans[image->count++].end_ns = object->next_ns + object->interval_ns;
        object->is_first = false;
    }
    image->ends_cut = object->is_cut = standin_setting("STANDIN_CUTS", 0) && !object->stop_ns;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params *pParams)
{
    const struct image *image = (const struct image *)pParams->pCounterDataImage;
    pParams->numCompletedSamples = image->count;
    pParams->numPopulatedSamples = image->count + image->ends_cut;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params *pParams)
{
    const struct image *image = (const struct image *)pParams->pCounterDataImage;
    pParams->startTimestamp = (uint64_t)image->spans[pParams->sampleIndex].start_ns;
    pParams->endTimestamp = (uint64_t)image->spans[pParams->sampleIndex].end_ns;
    return CUPTI_SUCCESS;
}

static size_t first_ending_after(const struct timeline *timeline, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = timeline->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (timeline->kernels[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams)
{
    const struct image *image = (const struct image *)pParams->pCounterDataImage;
    if (image->gpu == RANGE_IMAGE) {
        range_evaluate(image, pParams->rangeIndex, pParams->ppMetricNames, pParams->numMetrics, pParams->pMetricValues);
        return CUPTI_SUCCESS;
    }
    const struct timeline *timeline = standin_timeline(image->gpu);
    int64_t start_ns = image->spans[pParams->rangeIndex].start_ns, end_ns = image->spans[pParams->rangeIndex].end_ns;
    double busy_ns = 0, matrix_ns = 0, bytes = 0;
    for (size_t i = first_ending_after(timeline, start_ns); i < timeline->count; i++) {
        const struct standin_kernel *kernel = &timeline->kernels[i];
        if (kernel->start_ns >= end_ns || (image->begins_cut && pParams->rangeIndex == 0))
            break;
        double ns = (double)((kernel->end_ns < end_ns ? kernel->end_ns : end_ns) -
                             (kernel->start_ns > start_ns ? kernel->start_ns : start_ns));
        busy_ns += ns;
        matrix_ns += ns * kernel->matrix_share;
        bytes += ns * kernel->read_bytes_per_ns;
    }
    double ns = (double)(end_ns - start_ns);
    const struct {
        const char *part; /* the first that a name holds gives its value */
        double value;
    } values[] = {
        {".peak_sustained", tensor_cores},
        {"dram__cycles_elapsed", dram_cycles_per_ns * ns},
        {"lts__cycles_elapsed", l2_slices * cycles_per_ns * ns},
        {"cycles_elapsed", cycles_per_ns * ns},
        {"sm__cycles_active", cycles_per_ns * busy_ns},
        {"pipe_tensor", cycles_per_ns * tensor_cores * matrix_ns},
        {"bytes_read", bytes},
        {"dram__read_throughput", 100 * bytes / (dram_bytes_per_cycle * dram_cycles_per_ns * ns)},
        {"lts__t_sector_throughput", 100 * bytes / (l2_bytes_per_cycle * l2_slices * cycles_per_ns * ns)},
        {"bank_conflicts", bytes / 512},
        {"wavefronts", bytes / 128},
        {"mem_local", bytes / 128},
        {"nvlrx", bytes / 10},
        {"t_sectors", bytes / 32},
        {"hit_rate", 12.5},
        {"", 0},
    };
    for (size_t i = 0; i < pParams->numMetrics; i++) {
        size_t found = 0;
        while (!strstr(pParams->ppMetricNames[i], values[found].part))
            found++;
        pParams->pMetricValues[i] = values[found].value;
    }
    return CUPTI_SUCCESS;
}
