#include "collect/nvidia/backend.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "collect/code_files.h"
#include "collect/nvidia/exact/briefing.h"
#include "collect/nvidia/exact/collector.h"
#include "collect/nvidia/exact/dry_run.h"
#include "collect/nvidia/protocol/turns.h"
#include "collect/nvidia/sample/sampling.h"
#include "collect/nvidia/session/follow.h"
#include "collect/nvidia/session/intake.h"
#include "collect/nvidia/session/target.h"
#include "collect/nvidia/session/turns.h"
#include "collect/program.h"
#include "collect/rank.h"
#include "gpu/cuda.h"
#include "metric/views.h"
#include "peak/roofs.h"
#include "recording/reader.h"

#define DEVICES_FILE "devices.rafter"

static const struct collector *const collectors[] = {
    [MODE_DEFAULT] = &collector_sample,
    [MODE_SAMPLE] = &collector_sample,
    [MODE_EXACT] = &collector_exact,
    [MODE_TRACE] = &collector_trace,
};

int backend_find_injected(char **path, struct error *err)
{
    if (!RAFTER_HAS_CUPTI)
        return error_set(err, "this rafter was built without CUDA's headers, so it cannot profile NVIDIA GPUs. Build "
                              "again with CUDA_HOME set to a CUDA toolkit, 12.6 or later, or in a Python environment "
                              "that has PyTorch for CUDA");
    return process_find_companion("librafter-inject.so", path, err);
}

static bool wants_only_pcs(const struct collect_request *request)
{
    bool is_only = request->blocks && *request->blocks;
    for (const char *const *block = request->blocks; is_only && *block; block++)
        is_only = view_find(*block) == VIEW_PC_SAMPLES;
    return is_only;
}

static const struct collector *choose_collector(const struct collect_request *request)
{
    if (wants_only_pcs(request))
        return &collector_trace;
    return collectors[briefing_has_choices(request) && !request->mode ? MODE_EXACT : request->mode];
}

/* The value of TURNS_PC_SETTING, which is empty for no PC samples. */
static const char *way_of_sampling_pcs(const struct collect_request *request, const struct collector *collector)
{
    if (wants_only_pcs(request))
        return TURNS_PC_THROUGHOUT;
    bool takes_turns = collector != &collector_trace && turns_are_wanted(request, collector == &collector_exact);
    return takes_turns ? TURNS_PC_IN_TURNS : "";
}

/* PC sampling needs the GPU's counters, so where rafter could not have them it is not tried either. */
static void plan_turns(struct session *session)
{
    const char *way = way_of_sampling_pcs(session->collection->request, session->collector);
    session->samples_pcs = *way;
    session->parts |= *way ? PART_TURNS : 0;
    *ARRAY_PUSH(session->settings) = arena_printf(&session->arena, TURNS_PC_SETTING "=%s", way);
}

static int start_collector(struct session *session, struct error *err)
{
    const struct collect_request *request = session->collection->request;
    const struct collector *collector = choose_collector(request);
    struct collect_request others = *request;
    if (wants_only_pcs(request))
        others.blocks = NULL;
    if (briefing_has_choices(&others) && collector != &collector_exact)
        log_warning("-k, -x, -d, -b and --replay choose what exact mode counts; this mode records every kernel");
    if (collector == &collector_exact && request->window.ends_with_enough)
        return error_usage(err, "--until-enough does not go with exact mode; give --duration");
    if (collector->start(session, &session->state, err) < 0) {
        if (err->is_usage)
            return -1;
        collect_warn(session->collection,
                     "%s. Going on in trace mode, which gives times, launch shapes and theoretical "
                     "occupancy",
                     err->text);
        collector = &collector_trace;
        if (collector->start(session, &session->state, err) < 0)
            return -1;
    }
    session->collector = collector;
    recording_set_property(session->collection->recording, "mode", collector->mode);
    session->parts |= request->omits_stacks ? 0 : PART_CALLERS | PART_GRAPH_CALLERS;
    session->parts |= collector == &collector_exact ? 0 : PART_CALLS; /* exact mode holds calls up */
    plan_turns(session);
    return 0;
}

static int describe_gpus(const struct cuda *cuda, struct session *session, struct error *err)
{
    int64_t number = 0;
    for (const char *const *wanted = session->collection->request->devices; wanted && *wanted; wanted++)
        if (!text_to_integer(*wanted, &number) || number < 0 || number >= cuda->device_count)
            return error_usage(err, "--device %s: the GPUs here are numbered from 0 to %d", *wanted,
                               cuda->device_count - 1);
    for (int ordinal = 0; ordinal < cuda->device_count; ordinal++) {
        struct device device;
        if (cuda_describe(cuda, ordinal, &session->arena, &device, err) < 0)
            return -1;
        session_add_gpu(session, &device);
    }
    session->visible_gpu_count = session->gpus.count;
    return 0;
}

static int keep_devices(const struct session *session, const char *path, struct error *err)
{
    struct recording *devices = recording_new();
    for (size_t i = 0; i < session->gpus.count; i++)
        recording_add_device(devices, &session->gpus.items[i].device);
    int status = recording_save(devices, path, false, err);
    recording_free(devices);
    return status;
}

static int make_folder(struct session *session, struct error *err)
{
    const char *kept = getenv("RAFTER_KEEP_STREAMS");
    char *made = NULL;
    session->keeps_streams = kept != NULL;
    if (kept ? mkdir(kept, 0700) < 0 && error_system(err, "cannot make %s", kept) < 0
             : file_make_scratch_folder(&made, err) < 0)
        return -1;
    char *whole = realpath(kept ? kept : made, NULL); /* the program may change its directory */
    int status = whole ? 0 : error_system(err, "cannot find the run's folder");
    session->folder = whole ? arena_strdup(&session->arena, whole) : NULL;
    session->scratch = kept ? NULL : session->folder;
    free(whole);
    free(made);
    if (status < 0 || !kept)
        return status;
    return keep_devices(session, arena_printf(&session->arena, "%s/" DEVICES_FILE, session->folder), err);
}

/* Root may attach to any user's process. That gets a descriptor of a folder which is open to all, and which nobody else
 * can reach. */
static int open_folder_to_others(struct session *session, struct error *err)
{
    session->folder = arena_printf(&session->arena, "%s/shared", session->folder);
    return mkdir(session->folder, 0) < 0 || chmod(session->folder, S_ISVTX | 0733) < 0
               ? error_system(err, "cannot make %s", session->folder)
               : 0;
}

static int find_cupti(const struct cuda *cuda, const struct collect_request *request, struct cupti_copy *out,
                      struct error *err)
{
    struct arena arena = {0};
    int driver_version = 0;
    const char *theirs = request->window.pid ? target_cupti((pid_t)request->window.pid, &arena) : NULL;
    if (theirs)
        setenv(STREAM_CUPTI_SETTING, theirs, 0);
    arena_free(&arena);
    cuda->cuDriverGetVersion(&driver_version);
    return cupti_find(driver_version, request->command ? request->command[0] : NULL, out, err);
}

/* What makes a program load the collector. */
static int add_injection(const struct cuda *cuda, const struct collect_request *request, struct cupti_copy *cupti,
                         struct names *settings, struct error *err)
{
    char *library = NULL;
    if (backend_find_injected(&library, err) < 0)
        return -1;
    names_add(settings, arena_printf(&settings->arena, "CUDA_INJECTION64_PATH=%s", library));
    names_add(settings, arena_printf(&settings->arena, "NVTX_INJECTION64_PATH=%s", library));
    free(library);
    if (find_cupti(cuda, request, cupti, err) < 0)
        return -1;
    names_add(settings, arena_printf(&settings->arena, STREAM_CUPTI_SETTING "=%s", cupti->path));
    bool samples_pcs = *way_of_sampling_pcs(request, choose_collector(request));
    if (request->window.keeps_graphs)
        names_add(settings, samples_pcs ? CONTROL_KEEP_GRAPHS_SETTING "=" CONTROL_KEEP_GRAPHS_LINES
                                        : CONTROL_KEEP_GRAPHS_SETTING "=1");
    return 0;
}

static int prepare_wait(void *cuda, const struct collect_request *request, struct names *settings, struct error *err)
{
    return add_injection(cuda, request, &(struct cupti_copy){0}, settings, err);
}

static int prepare_injection(const struct cuda *cuda, struct session *session, struct error *err)
{
    const struct collect_request *request = session->collection->request;
    struct names settings = {0};
    int status = add_injection(cuda, request, &session->cupti, &settings, err);
    for (size_t i = 0; i < settings.count; i++)
        *ARRAY_PUSH(session->settings) = arena_strdup(&session->arena, settings.items[i]);
    names_free(&settings);
    if (status < 0 || make_folder(session, err) < 0)
        return -1;
    if (request->window.pid && geteuid() == 0 && !session->keeps_streams)
        return open_folder_to_others(session, err);
    *ARRAY_PUSH(session->settings) = arena_printf(&session->arena, CONTROL_FOLDER_SETTING "=%s", session->folder);
    return 0;
}

/* After the program, so that only the GPUs that it used are measured. */
static void measure_missing_roofs(struct session *session)
{
    struct recording *recording = session->collection->recording;
    struct error err;
    for (size_t i = 0; i < session->visible_gpu_count && !program_interruption(); i++) {
        int64_t index = session->gpus.items[i].index;
        if (index != UNKNOWN &&
            roofs_attach(&recording->arena, &recording->devices.items[index], ROOFS_MEASURE_IF_NEEDED, &err) < 0)
            collect_warn(session->collection, "GPU %zu has no measured roofs: %s", i, err.text);
    }
}

/* Measuring them would take the GPU from the program. */
static void mention_missing_roofs(struct session *session)
{
    for (size_t i = 0; i < session->visible_gpu_count; i++)
        if (session->gpus.items[i].index != UNKNOWN &&
            roofs_attach(&session->arena, &session->gpus.items[i].device, ROOFS_CACHED_ONLY, &(struct error){0}) < 0)
            log_info(
                "GPU %zu has no measured peaks; run 'rafter peak' once while it is free, and later windows have them",
                i);
}

static int record_roofs(struct session *session, struct error *err)
{
    for (uint32_t i = 0; i < session->gpus.count; i++) {
        struct gpu *gpu = &session->gpus.items[i];
        if (!gpu->is_wanted)
            continue;
        if (roofs_attach(&session->arena, &gpu->device, ROOFS_MEASURE_ANEW, err) < 0)
            return -1;
        session_device_index(session, i);
    }
    return 0;
}

static int record_program(const struct cuda *cuda, struct session *session, struct error *err)
{
    bool wants_roofs = session->collection->request->roofs == COLLECT_ROOFS;
    struct error ignored;
    for (size_t i = 0; wants_roofs && i < session->gpus.count; i++) /* so that a run that is cut short has them too */
        roofs_attach(&session->arena, &session->gpus.items[i].device, ROOFS_CACHED_ONLY, &ignored);
    session->parts = PART_TRACE | PART_NVTX | PART_BUILDS | (code_files_wanted() ? PART_CODE : 0);
    if (session->gpus.count > 1 || rank_is_one_of_several()) /* a rank that sees one GPU can map the others' memory */
        session->parts |= PART_PEER_COPIES;
    if (prepare_injection(cuda, session, err) < 0 || follow_program(session, start_collector, err) < 0)
        return -1;
    if (wants_roofs && (session->collection->program_goes_on || session->collection->request->window.pid))
        mention_missing_roofs(session);
    else if (wants_roofs)
        measure_missing_roofs(session);
    return 0;
}

static int run_live(void *state, struct collection *collection, struct error *err)
{
    struct session session = {.collection = collection};
    if (collection->request->window.pid && target_check((pid_t)collection->request->window.pid, err) < 0)
        return -1;
    int status = describe_gpus(state, &session, err);
    if (status == 0)
        status = collection->request->roofs == COLLECT_ONLY_ROOFS ? record_roofs(&session, err)
                                                                  : record_program(state, &session, err);
    char *scratch = session.scratch ? memory_strdup(session.scratch) : NULL;
    session_free(&session);
    if (scratch)
        file_remove_tree(scratch);
    free(scratch);
    return status;
}

static int open_live(void **state, struct error *err)
{
    static struct cuda cuda;
    const char *library = getenv("CUDA_INJECTION64_PATH");
    if (library && strstr(library, "librafter-inject.so")) /* a container may have set it for all its processes */
        unsetenv("CUDA_INJECTION64_PATH");
    *state = &cuda;
    return cuda_open(&cuda, err);
}

static int run_replay(void *folder, struct collection *collection, struct error *err)
{
    struct session session = {.collection = collection, .folder = folder, .keeps_streams = true, .is_replay = true};
    struct recording *devices = NULL;
    int status = recording_open(arena_printf(&session.arena, "%s/" DEVICES_FILE, session.folder), 0, &devices, err);
    for (size_t i = 0; status == 0 && i < devices->devices.count; i++)
        session_add_gpu(&session, &devices->devices.items[i]);
    if (status == 0 && (start_collector(&session, err) < 0 || intake_finish(&session, err) < 0))
        status = -1;
    recording_free(devices);
    session_free(&session);
    return status;
}

static int open_replay(void **folder, struct error *err)
{
    return (*folder = getenv("RAFTER_REPLAY")) ? 0 : error_set(err, "%s", ""); /* its absence is not worth a word */
}

const struct backend backend_nvidia = {.name = "NVIDIA",
                                       .vendor = "nvidia",
                                       .open = open_live,
                                       .run = run_live,
                                       .plan = exact_dry_run,
                                       .prepare_wait = prepare_wait};
const struct backend backend_replay = {.name = "replay", .open = open_replay, .run = run_replay};
