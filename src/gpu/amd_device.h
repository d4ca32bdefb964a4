/* Turns what a source says about an AMD GPU into a device, checked against data/devices/amd.yaml and the counters. */
#pragma once

#include "base/names.h"
#include "gpu/amd_specs.h"
#include "gpu/device.h"

/* The name of a GPU whose source gives none. */
#define AMD_DEVICE_UNNAMED "AMD GPU"

/* What the counters show of the GPU. 0 where they show nothing. */
struct amd_evidence {
    double channel_columns;   /* one more than the highest L2 channel recorded */
    double cycles_per_second; /* the least GRBM_GUI_ACTIVE over time among the dispatches */
    bool has_long_dispatch;   /* one for which that is near the clock times the XCDs */
};

/* Each contradiction is added to `warnings`, and corrected where the evidence is clear. Several corrections are also
 * summed up in one warning, and then added to `minor`, unless that is NULL. Fails only for a forced model or
 * architecture that is unknown. */
int amd_device_describe(const struct amd_specs *specs, const struct amd_evidence *evidence, struct arena *arena,
                        struct names *warnings, struct names *minor, struct device *out, struct error *err);

/* The model of that name, or the last one of that architecture in the table. */
int amd_device_typical(const char *arch_or_model, struct amd_specs *out, struct error *err);
/* The device table's name for the GPU that HIP calls `name` and that has this many CUs; "" when it lacks it. */
NEVER_NULL const char *amd_device_model(struct arena *arena, const char *name, double cus);
