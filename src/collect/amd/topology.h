/* The GPUs that the kernel driver shows to this process, read from sysfs without loading any ROCm library. */
#pragma once

#include <stdint.h>

#include "gpu/amd_specs.h"

struct topology_gpu {
    int64_t node;
    uint64_t unique_id; /* 0 when the driver gives none */
    uint64_t driver_id; /* likewise; unlike the other, it tells a GPU's partitions apart */
    struct amd_specs specs;
};

/* A GPU's index here is rocprofv3's number for it. Release with free(gpus.items). */
struct topology {
    ARRAY(struct topology_gpu) gpus;
};

/* Fails when there is no GPU. $RAFTER_SYSFS stands in for /sys. */
int topology_read(struct topology *out, struct error *err);
/* Sets, by GPU, those on which several processes have queues just now. */
void topology_find_shared(const struct topology *topology, bool *is_shared);
