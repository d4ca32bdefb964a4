/* Launches whose module CUPTI names, graphs captured from them, and green contexts. The order of the callbacks is that
 * of CUPTI 13.0 on an H100. */
#include <cupti.h>

#include "base/clock.h"
#include "base/hash.h"
#include "standin.h"

enum { HANDLES_IN_MODULE = 4096 };
enum { MODULE_LIMIT = 64, NODE_LIMIT = 64, GREEN_CONTEXT_ID = 9, CAPTURED_GRAPH = 1, RUNNING_GRAPH = 2 };

static CUpti_ModuleResourceData modules[MODULE_LIMIT];
static uint32_t module_count, context_id;
static struct node {
    const char *name;
    int blocks;
    uint64_t captured_id, running_id;
} nodes[NODE_LIMIT];
static uint32_t node_count;
static int named_launch_count;

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *nodeId)
{
    *nodeId = *(const uint64_t *)node;
    return CUPTI_SUCCESS;
}

/* The bytes must last. Gives the module's number. */
int standin_load(const char *cubin, int size)
{
    uint32_t number = module_count++;
    modules[number] = (CUpti_ModuleResourceData){.moduleId = 100 + number, .cubinSize = (size_t)size, .pCubin = cubin};
    activity_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, &modules[number]);
    return (int)number;
}

void modules_attach(void)
{
    if (module_count)
        pc_note_cubin(modules[module_count - 1].pCubin, modules[module_count - 1].cubinSize, true);
}

static void record(const char *name, int blocks, uint32_t call, uint64_t node)
{
    uint64_t now_ns = (uint64_t)clock_real_ns();
    CUpti_ActivityKernel9 kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .name = name,
                                    .start = now_ns - 100,
                                    .end = now_ns,
                                    .contextId = context_id,
                                    .correlationId = call,
                                    .graphNodeId = node,
                                    .graphId = (uint32_t)(node >> 32),
                                    .gridX = blocks};
    kernel.gridY = kernel.gridZ = kernel.blockX = kernel.blockY = kernel.blockZ = 1;
    activity_add_record(&kernel, sizeof kernel, (int64_t)now_ns);
}

void standin_launch_from(int module, const char *name, int blocks, int is_captured)
{
    static char handles[MODULE_LIMIT][HANDLES_IN_MODULE];
    char *handle = &handles[module][hash_bytes(name, strlen(name)) % HANDLES_IN_MODULE];
    CUpti_CallbackData call = {.callbackSite = CUPTI_API_ENTER,
                               .symbolName = name,
                               .functionParams = &(cuLaunchKernel_params){.f = (CUfunction)handle},
                               .correlationId = activity_next_correlation()};
    activity_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &call);
    if (is_captured) {
        struct node *node = &nodes[node_count++];
        *node = (struct node){name, blocks, (uint64_t)CAPTURED_GRAPH << 32 | node_count,
                              (uint64_t)RUNNING_GRAPH << 32 | node_count};
        activity_resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
                          &(CUpti_GraphData){.node = (CUgraphNode)&node->captured_id});
    } else {
        activity_resource(CUPTI_CBID_RESOURCE_MODULE_PROFILED, &modules[module]);
        named_launch_count += standin_names_modules();
        record(name, blocks, call.correlationId, 0);
    }
    call.callbackSite = CUPTI_API_EXIT;
    activity_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &call);
}

/* The launches at which CUPTI was asked to name the module. */
int standin_count_named_launches(void)
{
    return named_launch_count;
}

void standin_run_captured(void)
{
    uint32_t call = activity_next_correlation();
    for (struct node *node = nodes; node < nodes + node_count; node++) {
        activity_resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                          &(CUpti_GraphData){.node = (CUgraphNode)&node->running_id,
                                             .originalNode = (CUgraphNode)&node->captured_id});
        record(node->name, node->blocks, call, node->running_id);
    }
}

/* Later launches from modules run in it. */
void standin_enter_green_context(int sm_count)
{
    CUpti_ActivityContext2 context = {.kind = CUPTI_ACTIVITY_KIND_CONTEXT,
                                      .contextId = context_id = GREEN_CONTEXT_ID,
                                      .isGreenContext = 1,
                                      .numMultiprocessors = (uint16_t)sm_count};
    activity_add_context(&context);
}
