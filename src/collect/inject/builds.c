#include "collect/inject/builds.h"

#include <pthread.h>
#include <string.h>

#include "base/hash.h"
#include "collect/inject/cubin.h"
#include "collect/inject/kept_code.h"
#include "collect/inject/launch_calls.h"
#include "collect/inject/map.h"
#include "collect/inject/output.h"

#define LEARNT (UINT64_C(1) << 32) /* beside a build in by_handle, since the build may be unknown for good */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map modules_seen; /* by CUPTI's id */
static struct map by_module;    /* builds, by module and name */
static struct map by_name;      /* the only build that has the name, or SEVERAL_BUILDS */
static struct map by_handle;    /* by a kernel's handle and context */
static struct map by_node;      /* by CUPTI's id of a graph's node */
static struct map parents;      /* names whose module launches kernels itself, until the user has been told */
static struct launch_notes by_launch;

/* The call that launches a kernel, while this thread is in one. */
static _Thread_local struct launch {
    uint64_t handle; /* its key in by_handle; 0 for a graph */
    uint64_t name;   /* a hash; 0 once the handle is known */
    uint32_t correlation, build;
    bool is_learning; /* CUPTI has been asked to name the module */
} current;

static uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static uint64_t pair(uint64_t first, uint64_t second)
{
    return hash_mix(hash_mix(0, first), second);
}

struct module {
    uint32_t id;
    bool launches_kernels;
};

static void add_function(const struct cubin_function *function, void *context)
{
    const struct module *module = context;
    uint64_t name = hash_text(function->name);
    uint32_t build = hash_of_build(function->code, function->code_size);
    pthread_mutex_lock(&lock);
    uint64_t earlier = map_get(&by_name, name);
    map_put(&by_name, name, !earlier || earlier == build ? build : SEVERAL_BUILDS);
    map_put(&by_module, pair(module->id, name), build);
    map_put(&parents, name, module->launches_kernels);
    pthread_mutex_unlock(&lock);
}

static void add_module(const CUpti_ModuleResourceData *data)
{
    if (!data->pCubin)
        return;
    struct module module = {data->moduleId, cubin_launches_kernels(data->pCubin, data->cubinSize)};
    cubin_visit_functions(data->pCubin, data->cubinSize, add_function, &module);
    pthread_mutex_lock(&lock);
    map_put(&modules_seen, module.id, true);
    pthread_mutex_unlock(&lock);
}

static uint64_t look_up(const struct map *map, uint64_t key)
{
    pthread_mutex_lock(&lock);
    uint64_t value = map_get(map, key);
    pthread_mutex_unlock(&lock);
    return value;
}

static void remember(struct map *map, uint64_t key, uint64_t value)
{
    pthread_mutex_lock(&lock);
    map_put(map, key, value);
    pthread_mutex_unlock(&lock);
}

static void set_learning(bool is_learning)
{
    if (is_learning != current.is_learning)
        inject_want_event(&inject_builds, CUPTI_CBID_RESOURCE_MODULE_PROFILED, is_learning);
    current.is_learning = is_learning;
}

static void enter_launch(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    const void *kernel = launch_calls_kernel(id, call);
    const char *name = call->symbolName ? call->symbolName : "";
    /* The name's length is a cheap second guard against a handle that was given to another kernel. */
    uint64_t handle = pair(pair((uintptr_t)kernel, (uintptr_t)call->context), strlen(name)) | 1;
    current = (struct launch){kernel ? handle : 0, 0, call->correlationId, 0, current.is_learning};
    if (!current.handle)
        return;
    uint64_t known = look_up(&by_handle, current.handle);
    current.build = (uint32_t)known;
    current.name = known ? 0 : hash_text(name);
    launch_notes_put(&by_launch, current.correlation, current.build);
    set_learning(!known && !parts_are_late()); /* a window has that event throughout */
}

static void leave_launch(void)
{
    current.handle = 0;
    set_learning(false);
}

/* Only a handle's first launch has anything to learn, but another thread's may have asked for this event. */
static void use_module(const CUpti_ModuleResourceData *module)
{
    if (current.handle && !current.name)
        return;
    if (!look_up(&modules_seen, module->moduleId)) /* it was loaded while this part was stopped */
        add_module(module);
    if (!current.handle)
        return;
    current.build = (uint32_t)look_up(&by_module, pair(module->moduleId, current.name));
    launch_notes_put(&by_launch, current.correlation, current.build);
    remember(&by_handle, current.handle, current.build | LEARNT);
    current.name = current.build ? 0 : current.name; /* a launch may name several modules */
}

/* The driver may give the handles of its kernels to others. */
static void forget_handles(void)
{
    pthread_mutex_lock(&lock);
    map_clear(&by_handle);
    pthread_mutex_unlock(&lock);
}

/* The nodes that run are clones of those that were captured. */
static void on_resource(CUpti_CallbackId id, const void *descriptor)
{
    const CUpti_GraphData *graph = descriptor;
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
        add_module(descriptor);
    else if (id == CUPTI_CBID_RESOURCE_MODULE_PROFILED)
        use_module(descriptor);
    else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
        forget_handles();
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && current.handle)
        remember(&by_node, inject_node_id(graph->node), current.build);
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
        remember(&by_node, inject_node_id(graph->node), look_up(&by_node, inject_node_id(graph->originalNode)));
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const CUpti_ResourceData *resource = data;
    const CUpti_CallbackData *call = data;
    if (!data) /* some events have none */
        return;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && resource->resourceDescriptor)
        on_resource(id, resource->resourceDescriptor);
    else if (launch_calls_include(domain, id) && call->callbackSite == CUPTI_API_ENTER)
        enter_launch(id, call);
    else if (launch_calls_include(domain, id))
        leave_launch();
}

uint32_t builds_of_launch(uint64_t of_name, uint32_t correlation, uint64_t node)
{
    uint32_t noted = node ? 0 : launch_notes_get(&by_launch, correlation);
    return noted ? noted : (uint32_t)(of_name == SEVERAL_BUILDS ? look_up(&by_node, node) : of_name);
}

uint64_t builds_of_name(const char *name)
{
    uint64_t key = hash_text(name);
    pthread_mutex_lock(&lock);
    uint64_t build = map_get(&by_name, key);
    bool is_parent = map_get(&parents, key);
    if (is_parent)
        map_clear(&parents);
    pthread_mutex_unlock(&lock);
    if (is_parent)
        output_warn("the program's GPU code launches kernels itself (dynamic parallelism, or graphs launched on the "
                    "GPU), and CUPTI does not trace those. They are missing from the tables, their time shows as "
                    "idle, and their work may be counted with the kernels around them");
    return build;
}

/* Modules may have come and gone since an earlier window, and CUPTI may give their ids out again. */
static void begin_anew(void)
{
    struct map *const maps[] = {&modules_seen, &by_module, &by_name, &by_node, &parents};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < sizeof maps / sizeof maps[0]; i++)
        map_clear(maps[i]);
    pthread_mutex_unlock(&lock);
    launch_notes_clear(&by_launch);
    kept_code_visit(add_module);
}

static bool start(void)
{
    static const CUpti_CallbackId ids[] = {CUPTI_CBID_RESOURCE_MODULE_LOADED,
                                           CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                                           CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED};
    begin_anew();
    bool is_well = launch_calls_follow();
    for (size_t i = 0; is_well && i < sizeof ids / sizeof ids[0]; i++)
        is_well = inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, ids[i]);
    /* A window learns of earlier modules from the launches of graphs too. */
    return is_well &&
           (!parts_are_late() || inject_enable_callback(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_PROFILED));
}

const struct inject_part inject_builds = {
    .id = PART_BUILDS, .start = start, .callback = on_callback, .stop = forget_handles};
