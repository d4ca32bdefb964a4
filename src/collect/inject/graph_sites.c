#include "collect/inject/graph_sites.h"

#include <pthread.h>

#include "base/hash.h"
#include "collect/inject/launch_calls.h"
#include "collect/inject/map.h"

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name

enum { LINGER_TICKS = 50 };       /* after a capture's latest node, until callers are no longer looked for */
enum { EMPTY = 1, REPLACED = 2 }; /* in the place of a digest; a map takes no 0 */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map marks; /* by CUPTI's id of a node */
/* Hashes of the callers of all nodes, by the handles of graphs and of executable ones. An update pairs the nodes of two
 * graphs, and CUPTI before 13.4 does not document how. So the first graph's callers hold only if the second has the
 * same. */
static struct map digests, executable_digests;
static atomic_bool has_replaced;
static struct launch_notes launches_replaced;

static pthread_mutex_t lingering = PTHREAD_MUTEX_INITIALIZER;
static atomic_int ticks_left;

/* The driver then makes nodes too, and says afterwards whose clones they are. */
static _Thread_local bool is_cloning;

enum role { LAUNCHES = 1, CAPTURES, CLONES, INSTANTIATES, UPDATES };

static const uint8_t roles[] = {
    [ID(cuGraphLaunch)] = LAUNCHES,
    [ID(cuGraphLaunch_ptsz)] = LAUNCHES,
    [ID(cuStreamBeginCapture_v2)] = CAPTURES,
    [ID(cuStreamBeginCapture_v2_ptsz)] = CAPTURES,
    [ID(cuStreamBeginCaptureToGraph)] = CAPTURES,
    [ID(cuStreamBeginCaptureToGraph_ptsz)] = CAPTURES,
    [ID(cuGraphClone)] = CLONES,
    [ID(cuGraphInstantiate)] = INSTANTIATES,
    [ID(cuGraphInstantiate_v2)] = INSTANTIATES,
    [ID(cuGraphInstantiateWithFlags)] = INSTANTIATES,
    [ID(cuGraphInstantiateWithParams)] = INSTANTIATES,
    [ID(cuGraphInstantiateWithParams_ptsz)] = INSTANTIATES,
    [ID(cuGraphExecUpdate)] = UPDATES,
    [ID(cuGraphExecUpdate_v2)] = UPDATES,
};

static uint64_t look_up(const struct map *map, uint64_t key)
{
    pthread_mutex_lock(&lock);
    uint64_t value = map_get(map, key);
    pthread_mutex_unlock(&lock);
    return value;
}

static void add_node(const CUpti_GraphData *data, uint64_t mark)
{
    uint64_t id = inject_node_id(data->node), graph = (uintptr_t)data->graph;
    pthread_mutex_lock(&lock);
    if (id)
        map_put(&marks, id, mark);
    if (graph)
        map_put(&digests, graph, hash_mix(map_get(&digests, graph), (uint32_t)mark) | UINT64_C(1) << 63);
    pthread_mutex_unlock(&lock);
}

/* The callback comes inside the call that adds the node, on its thread. */
static uint64_t mark_now(void)
{
    struct caller_mark mark = call_sites_current();
    if (!mark.caller) {
        mark = callers_enter(true);
        callers_leave(inject_now_ns());
    }
    if (ticks_left)
        ticks_left = LINGER_TICKS;
    return (uint64_t)mark.operator_call << 32 | mark.caller;
}

static void on_resource(CUpti_CallbackId id, const CUpti_GraphData *data)
{
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && !is_cloning) {
        add_node(data, mark_now());
    } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
        add_node(data, look_up(&marks, inject_node_id(data->originalNode)));
    } else if (id == CUPTI_CBID_RESOURCE_GRAPH_CREATED) { /* the handle may have been another graph's */
        pthread_mutex_lock(&lock);
        map_put(&digests, (uintptr_t)data->graph, EMPTY);
        pthread_mutex_unlock(&lock);
    }
}

/* The parameters of all versions of these calls begin alike. */
static void note_success(enum role role, const void *parameters)
{
    const cuGraphInstantiateWithFlags_params *made = parameters;
    const cuGraphExecUpdate_v2_params *update = parameters;
    pthread_mutex_lock(&lock);
    if (role == INSTANTIATES) {
        uint64_t digest = map_get(&digests, (uintptr_t)made->hGraph);
        map_put(&executable_digests, (uintptr_t)*made->phGraphExec, digest ? digest : EMPTY);
    } else if (role == UPDATES) {
        uint64_t digest = map_get(&digests, (uintptr_t)update->hGraph);
        if (digest <= EMPTY || digest != map_get(&executable_digests, (uintptr_t)update->hGraphExec)) {
            map_put(&executable_digests, (uintptr_t)update->hGraphExec, REPLACED);
            has_replaced = true;
        }
    }
    pthread_mutex_unlock(&lock);
}

static void on_call(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    enum role role = id < sizeof roles ? roles[id] : 0;
    bool enters = call->callbackSite == CUPTI_API_ENTER;
    if (role == CAPTURES && enters) {
        pthread_mutex_lock(&lingering);
        ticks_left = LINGER_TICKS;
        call_sites_keep_finding(true);
        pthread_mutex_unlock(&lingering);
    } else if (role > CAPTURES) {
        is_cloning = enters;
        if (!enters && *(const CUresult *)call->functionReturnValue == CUDA_SUCCESS)
            note_success(role, call->functionParams);
    } else if (role == LAUNCHES && enters && has_replaced) {
        CUgraphExec graph = ((const cuGraphLaunch_params *)call->functionParams)->hGraph;
        launch_notes_put(&launches_replaced, call->correlationId,
                         look_up(&executable_digests, (uintptr_t)graph) == REPLACED);
    }
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const CUpti_ResourceData *resource = data;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_call(id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && resource && resource->resourceDescriptor)
        on_resource(id, resource->resourceDescriptor);
}

struct caller_mark graph_sites_of_work(uint32_t correlation, uint64_t node)
{
    if (!call_sites_are_streamed())
        return (struct caller_mark){0};
    uint64_t mark = node && !launch_notes_get(&launches_replaced, correlation) ? look_up(&marks, node) : 0;
    return mark ? (struct caller_mark){.caller = (uint32_t)mark, .operator_call = (uint32_t)(mark >> 32)}
                : call_sites_of(correlation);
}

/* What was known before a stop no longer holds: updates were missed, and CUPTI may give its ids out again. */
static bool start(void)
{
    static const CUpti_CallbackId events[] = {CUPTI_CBID_RESOURCE_GRAPH_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
                                              CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED};
    pthread_mutex_lock(&lock);
    map_clear(&marks);
    map_clear(&digests);
    map_clear(&executable_digests);
    pthread_mutex_unlock(&lock);
    launch_notes_clear(&launches_replaced);
    for (CUpti_CallbackId id = 0; id < sizeof roles; id++)
        if (roles[id] && !inject_enable_callback(CUPTI_CB_DOMAIN_DRIVER_API, id))
            return false;
    for (size_t i = 0; i < sizeof events / sizeof events[0]; i++)
        if (!inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, events[i]))
            return false;
    return true;
}

static void count_down(int ticks)
{
    pthread_mutex_lock(&lingering);
    if (ticks_left && atomic_fetch_sub(&ticks_left, ticks) <= ticks) {
        ticks_left = 0;
        call_sites_keep_finding(false);
    }
    pthread_mutex_unlock(&lingering);
}

static void tick(void)
{
    count_down(1);
}

static void stop(void)
{
    count_down(LINGER_TICKS);
}

const struct inject_part inject_graph_sites = {
    .id = PART_GRAPH_CALLERS, .start = start, .callback = on_callback, .tick = tick, .stop = stop};
