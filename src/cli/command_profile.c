#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/args.h"
#include "cli/metrics.h"
#include "cli/output.h"
#include "cli/peer_options.h"
#include "cli/recorder.h"
#include "collect/rank.h"
#include "collect/run.h"
#include "render/views/collect_plan_out.h"

static const struct option_spec options_place_and_plan[] = {
    {"wait", 0, NULL,
     "record nothing, but let 'rafter attach' record windows later; with no program, print the environment for that",
     false},
    {"keep-graphs", 0, NULL,
     "NVIDIA: follow CUDA graphs before a window too, so that it has their operators, code and source lines (with "
     "--wait, add --lines for the lines)",
     false},
    {"roof-only", 0, NULL, "collect only what the roofline needs; with no program, measure the GPU's peaks anew",
     false},
    {"name", 'n', "NAME", "write NAME.rafter, as an alternative to -o", false},
    {"path", 'p', "FOLDER", "write the recording into this folder, which is made if need be", false},
    {"dry-run", 0, NULL, "print the passes and their counters, and run nothing", false},
    {"arch", 0, "ARCH", "with --dry-run: plan for this architecture or AMD model, with no GPU", false},
    {"list-metrics", 0, "ARCH", "do what 'rafter metrics ARCH' does", false},
    {0},
};

/* Every rank is given the same command line, and so must choose a file of its own. */
static const char *path_for_rank(struct arena *arena, const char *path, int64_t rank)
{
    size_t stem = strlen(path) - (text_ends_with(path, ".rafter") ? strlen(".rafter") : 0);
    return arena_printf(arena, "%.*s.rank%lld.rafter", (int)stem, path, (long long)rank);
}

static int place_output(const struct args *args, struct arena *arena, struct collect_request *request,
                        struct error *err)
{
    const char *name = args_value(args, "name"), *folder = args_value(args, "path");
    if ((name || folder) && args_has(args, "output"))
        return error_usage(err, "-o gives the whole path, so it does not go with -n or -p");
    if ((name && (!*name || strchr(name, '/'))) || (folder && !*folder))
        return error_usage(err, "-n takes a name without a slash, and -p a folder");
    if (args->output_is_standard && rank_is_one_of_several())
        return error_usage(err, "-o - would mix the recordings of all ranks; name a file, to which each adds .rankN");
    if (name)
        request->output = arena_printf(arena, "%s.rafter", name);
    if (folder)
        request->output = arena_printf(arena, "%s/%s", folder, request->output);
    if (rank_is_one_of_several())
        request->output = path_for_rank(arena, request->output, rank_from_environment());
    if (output_check_inputs(args, request->output, err) < 0)
        return -1;
    return folder ? file_make_folders(folder, err) : 0;
}

static int show_plan(const struct args *args, struct collect_request *request, struct error *err)
{
    struct collect_plan plan = {0};
    request->arch = args_value(args, "arch");
    ARGS_IGNORE(args, "with --dry-run", "output", "name", "path", "force", "no-roof", "no-source", "no-stacks",
                "pc-sampling-interval", RECORDER_WINDOW_OPTIONS);
    if (request->arch)
        ARGS_IGNORE(args, "with --arch", "device", "rocprofiler-sdk-library-path");
    char *program = args->operands.count ? process_find(args->operands.items[0]) : NULL;
    if (args->operands.count && !program)
        log_warning("%s is taken as the program, and there is none of that name; end a list of words with --",
                    args->operands.items[0]);
    free(program);
    int status = collect_make_plan(request, &plan, err);
    if (status == 0)
        collect_plan_print(&plan, args_format(args), stdout);
    collect_plan_free(&plan);
    return status;
}

static int read_roof_options(const struct args *args, struct collect_request *request, struct error *err)
{
    if (!args_has(args, "roof-only"))
        return args->operands.count || args_has(args, "dry-run")
                   ? 0
                   : error_usage(err, "name the program to run, after --");
    if (request->roofs == COLLECT_NO_ROOFS || args_has(args, "block"))
        return error_usage(err, "--roof-only does not go with --no-roof or -b");
    static const char *const roofline[] = {"roofline", NULL};
    if (args->operands.count || args_has(args, "dry-run"))
        request->blocks = roofline;
    else
        request->roofs = COLLECT_ONLY_ROOFS;
    if (request->roofs == COLLECT_ONLY_ROOFS)
        ARGS_IGNORE(args, "without a program", "mode", "kernel", "exclude", "dispatch", "replay", "metrics-file",
                    "pc-sampling-method", "pc-sampling-interval", "rocprofiler-sdk-library-path", "thread-trace",
                    "no-source", "no-stacks", "lines", "no-lines", RECORDER_WINDOW_OPTIONS);
    return 0;
}

/* What to record is chosen by each attach. */
static int run_asleep(const struct args *args, struct error *err)
{
    struct collect_request request = {.command = args->operands.items,
                                      .window.keeps_graphs = args_has(args, "keep-graphs")};
    /* Only on request, since a program that stands by for PC sampling can have no window in exact mode. */
    request.lines = request.window.keeps_graphs && args_has(args, "lines") ? LINES_YES : LINES_NO;
    for (const struct option_spec *const *group = args->command->options; *group; group++)
        for (const struct option_spec *option = *group; option->name; option++)
            if (args_peek(args, option->name) && strcmp(option->name, "wait") != 0 &&
                strcmp(option->name, "keep-graphs") != 0 &&
                (strcmp(option->name, "lines") != 0 || request.lines == LINES_NO))
                return error_usage(
                    err, "--wait records nothing, so it does not go with --%s; 'rafter attach' says what to record",
                    option->name);
    return collect_wait(&request, err);
}

static int run(const struct args *args, struct error *err)
{
    struct collect_request request;
    if (args_has(args, "list-metrics") && args->operands.count)
        log_warning("%s is not run with --list-metrics", args->operands.items[0]);
    if (args_has(args, "list-metrics"))
        return metrics_list(args, args_value(args, "list-metrics"), err);
    if (args_has(args, "wait"))
        return run_asleep(args, err);
    if (recorder_read_options(args, &request, err) < 0)
        return -1;
    request.command = args->operands.items;
    if (read_roof_options(args, &request, err) < 0)
        return -1;
    if (args_has(args, "dry-run"))
        return show_plan(args, &request, err);
    request.window.keeps_graphs = window_is_wanted(&request.window) && args_has(args, "keep-graphs");
    if (args_has(args, "arch") || args_has(args, "format"))
        return error_usage(err, "--arch and --format go with --dry-run");
    struct arena arena = {0};
    int status = place_output(args, &arena, &request, err) < 0 ? -1 : recorder_run(args, &request, err);
    arena_free(&arena);
    return status;
}

const struct command command_profile = {
    .name = "profile",
    .order = 10,
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "Run a program and record its GPU kernels",
    .details = "Runs the program once, unmodified, and follows its child processes. Every launch is traced with the "
               "code that made it, and counters and source lines are sampled over time without replaying or "
               "serialising anything. The "
               "program's output and "
               "exit status pass through. On AMD, counters are exact instead, and the program runs once for each pass.",
    .options =
        (const struct option_spec *const[]){options_recorder, options_window, options_place_and_plan, options_amd,
                                            options_ids, options_peer_profile, options_format, options_force, NULL},
    .most_operands = SIZE_MAX,
    .runs_program = true,
    .takes_views = true,
    .output = &output_recording,
    .run = run,
};
