#include "collect/inject/detach.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "collect/inject/launch_calls.h"
#include "collect/inject/marker.h"
#include "collect/inject/output.h"
#include "collect/inject/rivals.h"
#include "collect/nvidia/cupti_release.h"

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name

enum { CONTEXT_LIMIT = 64 };
enum { ID_OF_CTX_SYNCHRONIZE_V2 = 800 }; /* from CUDA 13 on */
/* The first try may hold the program up. Later ones come only where it has just waited for the GPU itself. */
enum { FIRST_PATIENCE_MS = 500, LATER_PATIENCE_MS = 1, REST_MS = 200 };
enum { FIRST_API_WITH_TRUE_GRAPH_CALLS = 130101 }; /* CUDA 13.1 Update 1, by its release notes */

static _Atomic(CUcontext) contexts[CONTEXT_LIMIT]; /* that have launched; NULL in a free place */
static atomic_bool is_running, is_expected, is_wanted, has_tried, has_too_many_contexts, doubts_graphs, has_met_graphs;
static atomic_uint launch_edges; /* entries and exits while it is wanted, on all threads */
static _Atomic int64_t rested_ns;
static _Thread_local bool is_launching_kernel;

static bool is_wait(CUpti_CallbackId id)
{
    return id == ID(cuCtxSynchronize) || id == ID_OF_CTX_SYNCHRONIZE_V2 || id == ID(cuStreamSynchronize) ||
           id == ID(cuStreamSynchronize_ptsz) || id == ID(cuEventSynchronize) || id == ID(cuMemcpyDtoH_v2) ||
           id == ID(cuMemcpyDtoH_v2_ptds);
}

static void note_context(CUcontext context)
{
    for (size_t i = 0; i < CONTEXT_LIMIT; i++)
        if (contexts[i] == context)
            return;
    for (size_t i = 0; i < CONTEXT_LIMIT; i++) {
        CUcontext present = NULL;
        if (atomic_compare_exchange_strong(&contexts[i], &present, context) || present == context)
            return;
    }
    has_too_many_contexts = true;
}

static void forget_context(CUcontext context)
{
    for (size_t i = 0; i < CONTEXT_LIMIT; i++)
        if (contexts[i] == context)
            contexts[i] = NULL;
}

/* A thread that has launched in another context meanwhile may have started a kernel that waits for this thread's next,
 * as collectives do. */
static bool wait_for_gpus(int most_ms)
{
    struct marker markers[CONTEXT_LIMIT] = {0};
    size_t count = 0;
    unsigned edges_before = launch_edges;
    int64_t until_ns = clock_monotonic_ns() + most_ms * INT64_C(1000000);
    bool are_idle = !has_too_many_contexts;
    for (size_t i = 0; are_idle && i < CONTEXT_LIMIT; i++) {
        CUcontext context = contexts[i];
        are_idle = !context || marker_place_in(&markers[count++], context);
    }
    for (size_t i = 0; i < count; i++) {
        are_idle = are_idle && marker_wait(&markers[i], (int)((until_ns - clock_monotonic_ns()) / 1000000) + 1);
        marker_destroy(&markers[i]);
    }
    return are_idle && (count <= 1 || launch_edges == edges_before);
}

static void try_detaching(bool has_waited)
{
    if ((has_tried && (!has_waited || clock_monotonic_ns() < rested_ns)) || markers_is_capturing() ||
        pthread_mutex_trylock(&parts_lock) != 0)
        return;
    if (is_wanted && !detach_obstacle() && !(parts_in_use() & ~(uint32_t)(PART_DEVICES | PART_WINDOW))) {
        if (wait_for_gpus(has_tried ? LATER_PATIENCE_MS : FIRST_PATIENCE_MS) && !markers_is_capturing())
            parts_detach();
        has_tried = true;
        rested_ns = clock_monotonic_ns() + REST_MS * INT64_C(1000000);
    }
    pthread_mutex_unlock(&parts_lock);
}

static void warn_of_obstacle(void)
{
    if (is_expected && detach_obstacle())
        output_warn("CUPTI will stay in the program after this window, and can slow one that is bound by its launches "
                    "by a fifth: %s",
                    detach_obstacle());
}

static void note_graph(void)
{
    if (!has_met_graphs && !atomic_exchange(&has_met_graphs, true))
        warn_of_obstacle();
}

static void warn_of_graphs(void)
{
    if (!doubts_graphs || !atomic_exchange(&doubts_graphs, false))
        return;
    output_warn(
        "the kernels of graphs that were captured before the window have the stack of the graph's launch, and may "
        "lack their code. Start the program with --keep-graphs for their own operators and code, and "
        "with --lines too for their PC samples");
    if (parts_detach_count() > 0 && inject_cupti.version < FIRST_API_WITH_TRUE_GRAPH_CALLS)
        output_warn("from the second window on, CUPTI before 13.1 Update 1 can tie a graph's kernels to the wrong "
                    "launching call, so their ranges and stacks may be wrong. Their times and counters hold");
}

static void on_call(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    bool is_launch = launch_calls_include(CUPTI_CB_DOMAIN_DRIVER_API, id),
         enters = call->callbackSite == CUPTI_API_ENTER;
    bool is_graph = launch_calls_launch_graph(id);
    markers_follow_captures(id, call);
    if (!is_launch && !is_wait(id))
        return;
    is_launching_kernel = is_launch && enters && !is_graph;
    if (enters && call->context)
        note_context(call->context);
    if (is_graph) {
        note_graph();
        warn_of_graphs();
    }
    if (is_wanted && is_launch)
        launch_edges++;
    if (is_wanted && !enters)
        try_detaching(!is_launch);
}

static void note_node(void)
{
    note_graph();
    if (is_launching_kernel)
        markers_note_capture();
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_call(id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        forget_context(((const CUpti_ResourceData *)data)->context);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED)
        note_node();
}

/* PyTorch avoids cuptiFinalize before 12.6. With 13.0, a graph that had been traced failed at its next launch after it,
 * and took the context down. No release is known to be safe from that. */
const char *detach_obstacle(void)
{
    const char *setting = getenv(CONTROL_DETACH_SETTING);
    return setting && strcmp(setting, "0") == 0 ? "the program has " CONTROL_DETACH_SETTING "=0"
           : inject_cupti.version < CUPTI_12_6  ? "before CUDA 12.6, detaching it can crash the program"
           : has_met_graphs                     ? "the program uses CUDA graphs, which fail once it is detached"
           : !markers_load_api()                ? "detaching it safely needs a driver for CUDA 12.5 or later"
           : rivals_have_come()                 ? "a profiler of the program's own uses it too"
                                                : NULL;
}

void detach_expect(void)
{
    is_expected = true;
    warn_of_obstacle();
}

void detach_want(bool wants)
{
    has_tried = false;
    is_wanted = wants;
    doubts_graphs = false;
}

void detach_doubt_graphs(void)
{
    doubts_graphs = true;
}

bool detach_follows_captures(void)
{
    return is_running;
}

static bool start(void)
{
    static const CUpti_CallbackId captures[] = {ID(cuStreamBeginCapture_v2),     ID(cuStreamBeginCapture_v2_ptsz),
                                                ID(cuStreamBeginCaptureToGraph), ID(cuStreamBeginCaptureToGraph_ptsz),
                                                ID(cuStreamEndCapture),          ID(cuStreamEndCapture_ptsz)};
    for (size_t i = 0; i < CONTEXT_LIMIT; i++)
        contexts[i] = NULL;
    has_too_many_contexts = false;
    markers_forget_captures();
    bool is_well = launch_calls_follow() &&
                   inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) &&
                   inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    for (size_t i = 0; is_well && i < sizeof captures / sizeof captures[0]; i++)
        is_well = inject_enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, captures[i]);
    for (CUpti_CallbackId id = 1; is_well && id <= ID_OF_CTX_SYNCHRONIZE_V2 - (inject_cupti.version < CUPTI_13_0); id++)
        is_well = !is_wait(id) || inject_enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, id);
    is_running = is_well;
    return is_well;
}

static void stop(void)
{
    is_running = is_wanted = false;
}

const struct inject_part inject_detach = {.id = PART_WINDOW, .start = start, .callback = on_callback, .stop = stop};
