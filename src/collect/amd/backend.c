#include "collect/amd/backend.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "code/keep.h"
#include "code/samples.h"
#include "collect/amd/sharing.h"
#include "collect/amd/slots.h"
#include "collect/amd/window.h"
#include "collect/code_files.h"
#include "collect/job.h"
#include "collect/program.h"
#include "collect/rank.h"
#include "gpu/amd_device.h"
#include "peak/roofs.h"

enum { PROGRAM_LIMIT_BYTES = 1 << 30 };

static int open_gpus(void **state, struct error *err)
{
    static struct topology topology;
    *state = &topology;
    return topology.gpus.count ? 0 : topology_read(&topology, err);
}

/* The recording's own devices repeat the warnings. */
static int describe(struct arena *arena, const struct amd_specs *specs, struct device *device, struct error *err)
{
    struct names warnings = {0};
    int status = amd_device_describe(specs, &(struct amd_evidence){0}, arena, &warnings, NULL, device, err);
    names_free(&warnings);
    return status;
}

static int choose_device(struct session *session, struct error *err)
{
    const struct topology *topology = session->topology;
    for (const char *const *word = session->request->devices; word && *word; word++) {
        int64_t number = 0;
        if (!text_to_integer(*word, &number) || number < 0 || (size_t)number >= topology->gpus.count)
            return error_usage(err, "--device %s: this machine's AMD GPUs are numbered 0 to %zu", *word,
                               topology->gpus.count - 1);
    }
    const struct amd_specs *first = NULL;
    for (size_t i = 0; i < topology->gpus.count; i++) {
        const struct amd_specs *specs = &topology->gpus.items[i].specs;
        if (!collect_wants_device(session->request, (int)i))
            continue;
        first = first ? first : specs;
        bool alike = strcmp(first->of[SPEC_ARCH].word, specs->of[SPEC_ARCH].word) == 0 &&
                     first->of[SPEC_XCDS].number == specs->of[SPEC_XCDS].number;
        if (!alike && session->request->mode != MODE_TRACE && session->request->roofs != COLLECT_ONLY_ROOFS)
            return error_usage(err, "GPU %zu (%s) has other counters than the first (%s); choose with --device", i,
                               specs->of[SPEC_ARCH].word, first->of[SPEC_ARCH].word);
    }
    return describe(&session->arena, first, &session->device, err);
}

/* All of this is known before the program starts. */
static int refuse_what_rocm_lacks(struct session *session, struct error *err)
{
    const struct rocprof *rocprof = &session->rocprof;
    const char *method = session->request->pc_sampling_method;
    bool has_filter = rocprof->include_regex || rocprof->exclude_regex || rocprof->iterations;
    if (has_filter && session->request->mode != MODE_TRACE &&
        release_require(rocprof->release, ROCM_6_3, "choosing launches with -k, -x or -d", err) < 0)
        return -1;
    if (session->request->traces_threads &&
        (release_require(rocprof->release, ROCM_7_0, "a thread trace", err) < 0 ||
         (rocprof->rocm && rocprof_find_decoder(&session->arena, &session->rocprof, err) < 0)))
        return -1;
    if (method && release_require(rocprof->release, ROCM_6_4, "PC sampling", err) < 0)
        return -1;
    if (method && strcmp(method, "stochastic") == 0)
        return release_require(rocprof->release, ROCM_7_0, "stochastic PC sampling, unlike host_trap,", err);
    return 0;
}

/* Turns are for ROCm 7.0, and take every pass's definitions at once. */
static int fit_into_one_run(struct session *session, struct error *err)
{
    struct collect_plan *plan = &session->plan;
    if (release_require(session->rocprof.release, ROCM_7_0, "making several passes in one run", err) < 0) {
        session->is_one_run = false;
        if (session->request->replay != REPLAY_NEVER)
            return 0;
        return error_wrap(err, "these metrics take %zu passes (-b can choose fewer)", plan->passes.count);
    }
    struct names counters = collect_plan_counters(plan);
    session->offer.lacks_room = !rocprof_can_define(&counters, &session->device, &session->offer);
    names_free(&counters);
    if (!session->offer.lacks_room)
        return 0;
    collect_plan_drop_passes(plan);
    plan->left_out.count = 0;
    return slots_make_plan(session->request, &session->device, &session->offer, plan, err);
}

static bool chooses_metrics_or_launches(const struct collect_request *request, const struct rocprof *rocprof)
{
    return rocprof_is_given_blocks(request) || rocprof->include_regex || rocprof->exclude_regex || rocprof->iterations;
}

static int make_plan(struct session *session, struct error *err)
{
    session->windowed = *session->request;
    const struct collect_request *request = session->request = &session->windowed;
    const struct rocprof *rocprof = &session->rocprof;
    struct collect_plan *plan = &session->plan;
    plan->device = arena_strdup(&plan->arena, session->device.name);
    plan->arch = arena_strdup(&plan->arena, session->device.arch);
    const char *extra = session_extra_run(request);
    plan->note = extra ? arena_printf(&plan->arena, "The program runs once, for %s.", extra)
                       : "The program runs once, and its kernels are only traced.";
    if (window_check(rocprof, &session->windowed, err) < 0 ||
        rocprof_set_filters(request, &session->arena, &session->rocprof, err) < 0 ||
        refuse_what_rocm_lacks(session, err) < 0)
        return -1;
    if (request->mode == MODE_TRACE)
        return 0;
    if (rocprof->rocm && offer_read(rocprof->rocm, rocprof->release, plan->arch, &session->offer, err) < 0)
        return error_wrap(err, "cannot tell which counters ROCm offers");
    if (slots_make_plan(request, &session->device, &session->offer, plan, err) < 0)
        return -1;
    /* MPI lets a rank start only once in a job. */
    session->is_one_run =
        request->replay == REPLAY_NEVER || (request->replay == REPLAY_AUTO && rank_is_one_of_several());
    if (session->is_one_run && plan->passes.count > 1 && fit_into_one_run(session, err) < 0)
        return -1;
    if (session->is_one_run && extra && plan->passes.count) {
        log_warning("%s takes the program's only run, so no counters are collected", extra);
        collect_plan_drop_passes(plan);
    }
    /* Whoever names metrics or kernels is past asking why the GPU waits. */
    session->has_timeline_run = plan->passes.count && !session->is_one_run && !extra &&
                                !chooses_metrics_or_launches(request, rocprof) && !rank_is_one_of_several();
    if (plan->passes.count)
        plan->note =
            arena_printf(&plan->arena, "The program runs %sonce%s%s%s. %s",
                         session->has_timeline_run ? "once without counters, for its timeline, and then " : "",
                         session->is_one_run ? ", and the passes take turns over its launches" : " for each pass",
                         extra ? ", and once more for " : "", extra ? extra : "",
                         session->rocprof.rocm ? "The installed ROCm offers these counters."
                                               : "The counters were not checked against an installed ROCm.");
    return 0;
}

static void close_session(struct session *session)
{
    if (session->lock >= 0)
        close(session->lock);
    collect_plan_free(&session->plan);
    offer_free(&session->offer);
    arena_free(&session->arena);
}

static int plan_only(void *state, const struct collect_request *request, struct collect_plan *plan, struct error *err)
{
    struct collect_request whole_run = *request; /* a dry run takes no window */
    whole_run.window = (struct window_request){0};
    struct session session = {.request = &whole_run, .topology = state, .rocprof.release = ROCM_7_0, .lock = -1};
    struct amd_specs specs;
    int status = 0;
    if (state)
        status = choose_device(&session, err) < 0 ? -1 : rocprof_find(request, &session.arena, &session.rocprof, err);
    else if ((status = amd_device_typical(request->arch, &specs, err)) == 0)
        status = describe(&session.arena, &specs, &session.device, err);
    if (status == 0 && (status = make_plan(&session, err)) == 0) {
        *plan = session.plan;
        session.plan = (struct collect_plan){0};
    }
    close_session(&session);
    return status;
}

/* One line for each cause. */
static void warn_of_lacks(const struct collect_plan *plan)
{
    const struct left_out_metric *metrics = plan->left_out.items;
    for (size_t i = 0; i < plan->left_out.count; i++) {
        size_t earlier = 0, count = 0;
        for (size_t j = 0; j < plan->left_out.count; j++) {
            earlier += j < i && metrics[j].lack == metrics[i].lack;
            count += metrics[j].lack == metrics[i].lack;
        }
        if (metrics[i].lack && !earlier)
            log_warning("%zu of the metrics cannot be collected here, such as %s: %s; --dry-run lists them", count,
                        metrics[i].key, metrics[i].reason);
    }
}

static void announce(const struct session *session, struct collection *collection)
{
    const struct collect_request *request = session->request;
    const struct collect_plan *plan = &session->plan;
    if (request->mode == MODE_SAMPLE || request->mode == MODE_DEFAULT)
        log_info("AMD GPUs have no sample mode, so counters are collected exactly, %s",
                 session->is_one_run ? "in one run" : "with one run for each pass");
    if (request->mode == MODE_TRACE && !request->traces_threads &&
        (chooses_metrics_or_launches(request, &session->rocprof) || request->replay != REPLAY_AUTO))
        log_warning("-k, -x, -d, -b and --replay choose what is counted; --mode trace records every kernel");
    if (request->mode != MODE_TRACE && !request->pc_sampling_method && !plan->passes.count && plan->left_out.count)
        collect_warn(collection, "no counters are collected on this %s, only times: %s: %s", plan->arch,
                     plan->left_out.items[0].key, plan->left_out.items[0].reason);
    if (plan->passes.count > 1 && !session->is_one_run && rank_from_environment() >= 0)
        log_warning("each rank will start the program %zu times, which MPI does not allow within one job; give "
                    "--replay never (ROCm 7.0 or later), choose blocks that fit one pass, or put the launcher after --",
                    plan->passes.count);
    if (request->pc_sampling_method)
        log_warning("AMD calls PC sampling a beta feature that can freeze the hardware until it is powered off and on. "
                    "rafter accepts that notice for you, with rocprofv3's --pc-sampling-beta-enabled");
    if (plan->passes.count)
        warn_of_lacks(plan);
    if (request->mode != collection->request->mode && !session_extra_run(request))
        log_info("a window on AMD is traced without counters, which would run its kernels one at a time");
    if (request->window.pid && !request->omits_stacks)
        log_info("an attached process gives no stacks, operators or modules on AMD; profile with --delay does");
    else if (request->window.duration_ns && !request->window.pid)
        log_info("rocprofv3 hands over the window only when the program ends");
}

static int complete_devices(const struct session *session, struct collection *collection, struct error *err)
{
    struct recording *recording = collection->recording;
    enum collect_roofs roofs = session->request->roofs;
    bool must_not_measure = program_interruption() || session->request->window.pid; /* whose GPU is still at work */
    const char *host = process_host_name(&recording->arena);
    for (size_t i = 0; i < recording->processes.count; i++) {
        recording->processes.items[i].host = host;
        recording->processes.items[i].rank = rank_from_environment();
        job_mark_process(recording, &recording->processes.items[i]);
    }
    for (size_t i = 0; i < recording->devices.count; i++) {
        struct device *device = &recording->devices.items[i];
        device->host = host;
        if (device->ordinal >= 0 && (size_t)device->ordinal < session->topology->gpus.count)
            device->uuid = arena_printf(&recording->arena, "GPU-%016llx",
                                        (unsigned long long)session->topology->gpus.items[device->ordinal].unique_id);
        enum roofs_policy policy = roofs == COLLECT_ONLY_ROOFS ? ROOFS_MEASURE_ANEW : ROOFS_MEASURE_IF_NEEDED;
        if (roofs == COLLECT_NO_ROOFS ||
            roofs_attach(&recording->arena, device, must_not_measure ? ROOFS_CACHED_ONLY : policy, err) == 0)
            continue;
        if (roofs == COLLECT_ONLY_ROOFS)
            return -1;
        collect_warn(collection, "%s", err->text);
    }
    return 0;
}

static int measure_roofs(struct session *session, struct collection *collection, struct error *err)
{
    for (size_t i = 0; i < session->topology->gpus.count; i++) {
        struct device device;
        if (!collect_wants_device(session->request, (int)i))
            continue;
        if (describe(&session->arena, &session->topology->gpus.items[i].specs, &device, err) < 0)
            return -1;
        device.ordinal = (int)i;
        recording_add_device(collection->recording, &device);
    }
    return complete_devices(session, collection, err);
}

/* Most programs, such as an interpreter, hold no GPU code, so failing is ordinary. */
static void keep_program_code(const struct collect_request *request, struct recording *recording)
{
    struct text bytes = {0};
    struct error ignored;
    char *path = process_find(request->command[0]);
    if (path && file_read(path, PROGRAM_LIMIT_BYTES, &bytes, &ignored) == 0)
        (void)code_keep(recording, basename(path), bytes.bytes, bytes.length, &ignored);
    free(bytes.bytes);
    free(path);
}

static int profile(struct session *session, struct collection *collection, struct error *err)
{
    const struct collect_request *request = session->request;
    struct recording *recording = collection->recording;
    char *program = request->command ? process_find(request->command[0]) : NULL;
    bool found = program || !request->command;
    free(program);
    if (!found)
        return error_set(err, "cannot run %s: no such program", request->command[0]);
    if (rocprof_find(request, &session->arena, &session->rocprof, err) < 0 || make_plan(session, err) < 0)
        return -1;
    announce(session, collection);
    if (session->plan.passes.count && !sharing_claim(session, collection))
        collect_plan_drop_passes(&session->plan);

    /* HIP can only dump into the program's own folder, so that is for the user to ask for. */
    struct code_files dumps = {.folder = ".", .prefix = "_code_object"};
    code_files_ignore_present(&dumps);
    if (session_run_passes(session, collection, err) < 0)
        return -1;

    collection->dispatch_count = recording->dispatches.count;
    recording_set_property(recording, "mode", recording->counters.count ? "exact" : "trace");
    if (code_files_wanted() && request->command)
        keep_program_code(request, recording);
    if (code_files_wanted() && getenv("GPU_DUMP_CODE_OBJECT"))
        code_files_attach(collection, &dumps);
    size_t shown = recording->warnings.count;
    code_link_samples(recording);
    for (; shown < recording->warnings.count; shown++)
        log_warning("%s", recording->warnings.items[shown]);
    return complete_devices(session, collection, err);
}

static int run(void *state, struct collection *collection, struct error *err)
{
    struct session session = {.request = collection->request, .topology = state, .lock = -1};
    int status = choose_device(&session, err);
    if (status == 0)
        status = (session.request->roofs == COLLECT_ONLY_ROOFS ? measure_roofs : profile)(&session, collection, err);
    close_session(&session);
    return status;
}

const struct backend backend_amd = {.name = "AMD",
                                    .vendor = "amd",
                                    .open = open_gpus,
                                    .run = run,
                                    .plan = plan_only,
                                    .prepare_wait = window_prepare_wait};
