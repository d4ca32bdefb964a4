#include "collect/inject/launch_calls.h"

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name

static const CUpti_CallbackId ids[] = {
    ID(cuLaunchKernel),        ID(cuLaunchKernel_ptsz),       ID(cuLaunchKernelEx),
    ID(cuLaunchKernelEx_ptsz), ID(cuLaunchCooperativeKernel), ID(cuLaunchCooperativeKernel_ptsz),
    ID(cuGraphLaunch),         ID(cuGraphLaunch_ptsz),
};

bool launch_calls_follow(void)
{
    bool is_well = true;
    for (size_t i = 0; is_well && i < sizeof ids / sizeof ids[0]; i++)
        is_well = inject_enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, ids[i]);
    return is_well;
}

bool launch_calls_include(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    for (size_t i = 0; domain == CUPTI_CB_DOMAIN_DRIVER_API && i < sizeof ids / sizeof ids[0]; i++)
        if (id == ids[i])
            return true;
    return false;
}

bool launch_calls_launch_graph(CUpti_CallbackId id)
{
    return id == ID(cuGraphLaunch) || id == ID(cuGraphLaunch_ptsz);
}

const void *launch_calls_kernel(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    if (id == ID(cuLaunchKernel) || id == ID(cuLaunchKernel_ptsz))
        return ((const cuLaunchKernel_params *)call->functionParams)->f;
    if (id == ID(cuLaunchKernelEx) || id == ID(cuLaunchKernelEx_ptsz))
        return ((const cuLaunchKernelEx_params *)call->functionParams)->f;
    if (id == ID(cuLaunchCooperativeKernel) || id == ID(cuLaunchCooperativeKernel_ptsz))
        return ((const cuLaunchCooperativeKernel_params *)call->functionParams)->f;
    return NULL;
}
