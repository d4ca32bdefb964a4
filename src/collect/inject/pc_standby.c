#include "collect/inject/pc_standby.h"

#include <stdatomic.h>

#include "collect/inject/gate.h"
#include "collect/inject/launch_calls.h"

enum { DEVICE_LIMIT = 256, PATIENCE_MS = 400 };

static struct standby {
    _Atomic(CUcontext) context;
    struct pc_sampling *_Atomic sampling;
} by_device[DEVICE_LIMIT];

static struct standby *find(CUcontext context)
{
    for (size_t i = 0; context && i < DEVICE_LIMIT; i++)
        if (by_device[i].context == context)
            return &by_device[i];
    return NULL;
}

struct pc_sampling *pc_standby_of(CUcontext context)
{
    const struct standby *standby = find(context);
    return standby ? standby->sampling : NULL;
}

void pc_standby_give_up(CUcontext context)
{
    struct standby *standby = find(context);
    if (standby) {
        standby->sampling = NULL;
        standby->context = NULL;
    }
}

void pc_standby_keep_open(bool is_open)
{
    for (struct standby *standby = by_device; standby < by_device + DEVICE_LIMIT; standby++) {
        if (!standby->context || !standby->sampling == !is_open || !gate_close(PATIENCE_MS))
            continue;
        pc_sampling_close(atomic_exchange(&standby->sampling, is_open ? pc_sampling_open(standby->context) : NULL));
        gate_open();
    }
}

/* A new context has no launches yet that this could meet, so it needs no gate. NVIDIA's own sample opens it here too.
 */
static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    if (launch_calls_include(domain, id))
        (((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER ? gate_enter : gate_leave)();
    CUcontext context = domain == CUPTI_CB_DOMAIN_RESOURCE && data ? ((const CUpti_ResourceData *)data)->context : NULL;
    uint32_t device = 0;
    if (context && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        pc_sampling_close(pc_standby_of(context));
        pc_standby_give_up(context);
    } else if (context && id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED &&
               inject_cupti.cuptiGetDeviceId(context, &device) == CUPTI_SUCCESS && device < DEVICE_LIMIT &&
               atomic_compare_exchange_strong(&by_device[device].context, &(CUcontext){NULL}, context)) {
        by_device[device].sampling = pc_sampling_open(context);
    }
}

static bool start(void)
{
    return !pc_sampling_load_api() && launch_calls_follow() &&
           inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED) &&
           inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

const struct inject_part inject_pc_standby = {.id = PART_PC_STANDBY, .start = start, .callback = on_callback};
