/* CUPTI's PM sampling of one GPU. It counts for the whole device, so it works from outside the program. */
#pragma once

#include <cupti_pmsampling.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "collect/nvidia/cupti/host.h"

/* A decode takes all that the GPU has buffered, and silently drops whatever does not fit the image. */
enum { PM_IMAGE_SAMPLES = 1000 };

struct pm_api {
    __typeof__(cuptiProfilerInitialize) *cuptiProfilerInitialize;
    __typeof__(cuptiDeviceGetChipName) *cuptiDeviceGetChipName;
    __typeof__(cuptiPmSamplingGetCounterAvailability) *cuptiPmSamplingGetCounterAvailability;
    __typeof__(cuptiPmSamplingEnable) *cuptiPmSamplingEnable;
    __typeof__(cuptiPmSamplingDisable) *cuptiPmSamplingDisable;
    __typeof__(cuptiPmSamplingSetConfig) *cuptiPmSamplingSetConfig;
    __typeof__(cuptiPmSamplingStart) *cuptiPmSamplingStart;
    __typeof__(cuptiPmSamplingStop) *cuptiPmSamplingStop;
    __typeof__(cuptiPmSamplingDecodeData) *cuptiPmSamplingDecodeData;
    __typeof__(cuptiPmSamplingGetCounterDataSize) *cuptiPmSamplingGetCounterDataSize;
    __typeof__(cuptiPmSamplingCounterDataImageInitialize) *cuptiPmSamplingCounterDataImageInitialize;
    __typeof__(cuptiPmSamplingGetCounterDataInfo) *cuptiPmSamplingGetCounterDataInfo;
    __typeof__(cuptiPmSamplingCounterDataGetSampleInfo) *cuptiPmSamplingCounterDataGetSampleInfo;
};

/* It must not move once open. */
struct pm {
    struct pm_api api;
    struct cupti_host_api host;
    struct cupti_target target;
    const struct cupti_config *config; /* of the last pm_configure */
    size_t device;
    CUpti_PmSampling_Object *object;
    uint8_t *image, *empty_image;
    size_t image_size, decoded_count;
    bool is_image_kept; /* the next decode adds to its samples */
    bool is_busy;       /* the last failure was that someone else holds the counters */
};

/* Errors from these two give the remedy. pm_close follows in any case. */
int pm_open(struct pm *pm, const char *cupti_path, size_t device, struct error *err);
/* Claims the counters, anew if it has them. Takes over 0.1 s, and discards what was not decoded. The
 * configuration is borrowed, and made for the target. */
int pm_configure(struct pm *pm, const struct cupti_config *config, int64_t interval_ns, struct error *err);
/* Gives the counters back until the next pm_configure. */
void pm_release(struct pm *pm);
void pm_close(struct pm *pm);

/* These take about a millisecond. The first sample after a start is not valid. */
int pm_start(struct pm *pm, struct error *err);
int pm_stop(struct pm *pm, struct error *err);

struct pm_batch {
    size_t first, end; /* the new samples, for pm_read */
    bool is_cut;       /* the GPU was still writing a sample; the next batch begins with only the rest of it */
    bool has_failed;   /* samples were dropped, and only pm_configure brings sampling back */
};

int pm_decode(struct pm *pm, struct pm_batch *batch, struct error *err);
int pm_read(const struct pm *pm, size_t index, int64_t *start_ns, int64_t *end_ns, double *values, struct error *err);
