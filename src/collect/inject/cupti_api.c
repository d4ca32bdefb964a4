#include "collect/inject/cupti_api.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/library.h"
#include "collect/inject/output.h"

enum { OLDEST_CUPTI_API = 19 }; /* CUDA 12.0 */

#define SYMBOL(name) LIBRARY_SYMBOL(struct inject_cupti, name)
static const struct library_symbol symbols[] = {
    SYMBOL(cuptiGetVersion),
    SYMBOL(cuptiGetResultString),
    SYMBOL(cuptiGetTimestamp),
    SYMBOL(cuptiGetDeviceId),
    SYMBOL(cuptiGetStreamIdEx),
    SYMBOL(cuptiGetGraphNodeId),
    SYMBOL(cuptiGetCallbackName),
    SYMBOL(cuptiSubscribe),
    SYMBOL(cuptiUnsubscribe),
    SYMBOL(cuptiFinalize),
    SYMBOL(cuptiActivityEnableAndDump),
    SYMBOL(cuptiEnableCallback),
    SYMBOL(cuptiActivityEnable),
    SYMBOL(cuptiActivityDisable),
    SYMBOL(cuptiActivityEnableContext),
    SYMBOL(cuptiActivityDisableContext),
    SYMBOL(cuptiActivityRegisterCallbacks),
    SYMBOL(cuptiActivityGetNextRecord),
    SYMBOL(cuptiActivityGetNumDroppedRecords),
    SYMBOL(cuptiActivityFlushAll),
    {0},
};

struct inject_cupti inject_cupti;

bool inject_check(CUptiResult result, const char *action)
{
    const char *text = "unknown error";
    if (result == CUPTI_SUCCESS)
        return true;
    inject_cupti.cuptiGetResultString(result, &text);
    output_warn("%s: %s (from %s)", action, text, inject_cupti.path);
    return false;
}

static _Atomic clockid_t cuptis_clock = CLOCK_REALTIME;

/* By cupti_activity.h it is the real-time clock, but under WSL the raw monotonic one. */
void inject_find_clock(void)
{
    uint64_t now_ns = 0;
    if (inject_cupti.cuptiGetTimestamp(&now_ns) == CUPTI_SUCCESS && now_ns && now_ns < (uint64_t)clock_real_ns() / 2)
        cuptis_clock = CLOCK_MONOTONIC_RAW;
}

int64_t inject_now_ns(void)
{
    return clock_read_ns(atomic_load_explicit(&cuptis_clock, memory_order_relaxed));
}

uint64_t inject_node_id(CUgraphNode node)
{
    uint64_t id = 0;
    return node && inject_cupti.cuptiGetGraphNodeId(node, &id) == CUPTI_SUCCESS ? id : 0;
}

/* Two copies of CUPTI in one process would fight over the driver, so one that the program brought comes first. */
bool inject_load_cupti(void)
{
    static const char *const brought[] = {"libcupti.so.13", "libcupti.so.12"};
    if (inject_cupti.version >= OLDEST_CUPTI_API)
        return true;
    /* Never a path that an attach names: root of any container that shares the network can attach. */
    const char *files[] = {getenv(STREAM_CUPTI_SETTING), NULL};
    for (size_t i = 0; i < sizeof brought / sizeof brought[0]; i++)
        if (dlopen(brought[i], RTLD_LAZY | RTLD_NOLOAD))
            files[0] = brought[i];
    struct error err = {.text = STREAM_CUPTI_SETTING " is not set in its environment"};
    uint32_t version = 0;
    if (library_load(files, symbols, &inject_cupti, &inject_cupti.path, &err) < 0)
        output_warn("cannot load CUPTI into the program: %s", err.text);
    else if (inject_cupti.cuptiGetVersion(&version) != CUPTI_SUCCESS || version < OLDEST_CUPTI_API)
        output_warn("%s is older than CUDA 12.0, and cannot be used", inject_cupti.path);
    inject_cupti.version = version;
    return version >= OLDEST_CUPTI_API;
}
