/* The rank that a cluster launcher gave this process. The injected library uses it too, so it needs only libc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* The first of these settings that holds a rank, or -1. The innermost launcher comes first: torchrun often runs under
 * srun. */
static inline int64_t rank_among(const char *const *settings)
{
    for (; *settings; settings++) {
        const char *text = getenv(*settings);
        char *end = NULL;
        long long rank = text ? strtoll(text, &end, 10) : -1;
        if (rank >= 0 && end != text && !*end)
            return rank;
    }
    return -1;
}

/* -1 outside a launcher. */
static inline int64_t rank_from_environment(void)
{
    return rank_among(
        (const char *const[]){"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID", NULL});
}

/* Whether a launcher started several ranks. A batch script has a Slurm rank too, but no step with several tasks. */
static inline bool rank_is_one_of_several(void)
{
    static const char *const settings[] = {"WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof settings / sizeof settings[0]; i++) {
        const char *text = getenv(settings[i]);
        if (text && strtoll(text, NULL, 10) > 1)
            return rank_from_environment() >= 0;
    }
    return false;
}

/* Among the ranks on this node; -1 when it is not one of several, or its launcher does not say. */
static inline int64_t rank_on_node(void)
{
    static const char *const settings[] = {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                           "SLURM_LOCALID", NULL};
    return rank_is_one_of_several() ? rank_among(settings) : -1;
}
