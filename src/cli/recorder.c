#include "cli/recorder.h"

#include <string.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/output.h"
#include "collect/program.h"
#include "collect/run.h"
#include "metric/views.h"

const struct option_spec options_recorder[] = {
    {"output", 'o', "FILE", "where to write the recording (default: profile.rafter); a cluster's ranks add .rankN",
     false},
    {"mode", 0, "sample|exact|trace",
     "sample: sampled counters and lines (default); exact: exact ones (default with -k, -x, -d, -b); trace: times only",
     false},
    {"kernel", 'k', "PATTERN", "count only these kernels", true},
    {"exclude", 'x', "PATTERN", "do not count these kernels", true},
    {"dispatch", 'd', "RANGE", "count only these of each kernel's launches, from 0: 3, 2-5", true},
    {"block", 'b', "BLOCK",
     "collect only the counters of these sections, metrics or views, or all; pc samples source lines for the whole run",
     true},
    {"replay", 0, "auto|always|never",
     "when to replay a kernel (NVIDIA) or run the program again (AMD) for more counters (default: auto)", false},
    {"device", 0, "N", "record only this GPU; may be repeated", false},
    {"metrics-file", 0, "FILE", "also collect the counters of your own metrics; may be repeated", false},
    {"no-source", 0, NULL, "do not copy source files into the recording", false},
    {"no-stacks", 0, NULL, "leave out who launched each kernel: stacks, PyTorch's operators, shapes and modules",
     false},
    {"lines", 0, NULL, "NVIDIA: find the source lines inside kernels in exact mode too, as sample mode does", false},
    {"no-lines", 0, NULL, "NVIDIA: sample only the basic counters: no source lines, fewer findings, shorter pauses",
     false},
    {"no-roof", 0, NULL, "leave out the GPU's measured peaks", false},
    {0},
};

const struct option_spec options_window[] = {
    {"delay", 0, "SECONDS", "start to record after this time", false},
    {"duration", 0, "SECONDS", "record for this long; the program goes on", false},
    {"capture-range", 0, "PATTERN",
     "record the first NVTX range with such a name; api: from cudaProfilerStart to Stop, or on AMD from "
     "roctxProfilerResume to Pause",
     false},
    {"until-enough", 0, NULL, "NVIDIA: end the window once its kernels have repeated and have their counters", false},
    {0},
};

const struct option_spec options_amd[] = {
    {"pc-sampling-method", 0, "stochastic|host_trap", "AMD: sample program counters, in one more run", false},
    {"pc-sampling-interval", 0, "N",
     "AMD: cycles (stochastic; default 1048576) or us (host_trap; 1000) between samples", false},
    {"thread-trace", 0, NULL, "AMD: trace the instructions of each kernel's first launch, in one more run", false},
    {"rocprofiler-sdk-library-path", 0, "FILE", "AMD: load this librocprofiler-sdk.so, instead of running rocprofv3",
     false},
    {0},
};

static int read_amd_options(const struct args *args, struct collect_request *request, struct error *err)
{
    request->sdk_library_path = args_value(args, "rocprofiler-sdk-library-path");
    request->pc_sampling_method = args_value(args, "pc-sampling-method");
    request->names_pc_sampling_options = request->pc_sampling_method || args_has(args, "pc-sampling-interval");
    if (!request->pc_sampling_method && views_include(request->blocks, VIEW_PC_SAMPLES))
        request->pc_sampling_method = "stochastic";
    request->traces_threads = args_has(args, "thread-trace");
    if (request->traces_threads && request->pc_sampling_method)
        return error_usage(err, "give --thread-trace or PC sampling, not both");
    if (args_has(args, "pc-sampling-interval") && !request->pc_sampling_method)
        return error_usage(err, "--pc-sampling-interval needs --pc-sampling-method");
    return args_integer(args, "pc-sampling-interval", 1, INT32_MAX, &request->pc_sampling_interval, err);
}

static int read_seconds(const struct args *args, const char *name, double least, int64_t *out_ns, struct error *err)
{
    enum { MOST_SECONDS = 1000000000 };
    const char *text = args_value(args, name);
    double seconds = 0;
    if (text && (!text_to_double(text, &seconds) || seconds < least || seconds > MOST_SECONDS))
        return error_usage(err, "--%s takes a number of seconds from %g to %d, not '%s'", name, least, MOST_SECONDS,
                           text);
    *out_ns = (int64_t)(seconds * 1e9);
    return 0;
}

static int read_window(const struct args *args, struct window_request *window, struct error *err)
{
    window->range = args_value(args, "capture-range");
    window->ends_with_enough = args_has(args, "until-enough");
    if (window->range && !*window->range)
        return error_usage(err, "--capture-range takes " CAPTURE_RANGE_API ", or a pattern for the name of a range");
    if (read_seconds(args, "delay", 0, &window->delay_ns, err) < 0)
        return -1;
    return read_seconds(args, "duration", 0.001, &window->duration_ns, err);
}

int recorder_read_options(const struct args *args, struct collect_request *request, struct error *err)
{
    static const char *const modes[] = {[MODE_SAMPLE] = "sample", [MODE_EXACT] = "exact", [MODE_TRACE] = "trace"};
    const char *mode = args_value(args, "mode"), *output = args_value(args, "output");
    *request = (struct collect_request){.output = output ? output : "profile.rafter",
                                        .replace = args_has(args, "force"),
                                        .devices = args_list(args, "device").items,
                                        .metrics_files = args_list(args, "metrics-file").items,
                                        .kernels = args_list(args, "kernel").items,
                                        .excluded_kernels = args_list(args, "exclude").items,
                                        .dispatches = args_list(args, "dispatch").items,
                                        .blocks = args_list(args, "block").items};
    if (*request->blocks)
        request->ids_folder = args_value(args, "ids");
    request->omits_source = args_has(args, "no-source");
    request->omits_stacks = args_has(args, "no-stacks");
    request->lines = args_has(args, "no-lines") ? LINES_NO : args_has(args, "lines") ? LINES_YES : LINES_AS_USUAL;
    if (request->lines == LINES_NO && (args_has(args, "lines") || views_include(request->blocks, VIEW_PC_SAMPLES) ||
                                       args_has(args, "pc-sampling-method")))
        return error_usage(err, "--no-lines does not go with --lines, -b pc or --pc-sampling-method");
    const char *replay = args_value(args, "replay");
    if (replay && strcmp(replay, "auto") != 0)
        request->replay = strcmp(replay, "always") == 0 ? REPLAY_ALWAYS : REPLAY_NEVER;
    for (enum collect_mode i = MODE_SAMPLE; mode && i < COUNT_OF(modes); i++)
        if (strcmp(mode, modes[i]) == 0)
            request->mode = i;
    if (request->mode == MODE_TRACE)
        ARGS_IGNORE(args, "with --mode trace, which counts nothing", "metrics-file", "lines", "no-lines");
    if (args_has(args, "no-roof"))
        request->roofs = COLLECT_NO_ROOFS;
    return read_amd_options(args, request, err) < 0 ? -1 : read_window(args, &request->window, err);
}

static void report(const struct args *args, const struct collect_request *request, const struct collect_result *result)
{
    if (request->roofs == COLLECT_ONLY_ROOFS) {
        log_info("wrote the roofs to %s", output_name(args, request->output));
        return;
    }
    log_info("recorded %s launch%s of %zu kernel%s in %zu process%s%s%s%s",
             number_grouped((double)result->dispatch_count, 0).text, result->dispatch_count == 1 ? "" : "es",
             result->kernel_count, text_plural(result->kernel_count), result->process_count,
             result->process_count == 1 ? "" : "es", result->is_partial ? " (partial)" : "",
             args->output_is_standard ? "" : "; next: rafter analyze ",
             args->output_is_standard ? "" : request->output);
}

int recorder_run(const struct args *args, const struct collect_request *request, struct error *err)
{
    struct collect_result result;
    int status = collect_run(request, &result, err);
    if (status == 0)
        report(args, request, &result);
    else if (result.exit_status || result.program_goes_on) /* the program's own failure is the one to pass on */
        log_info("error: %s", err->text);
    else
        return -1;
    int exit_status = result.program_goes_on ? program_outlast() : result.exit_status;
    return exit_status || status == 0 ? exit_status : STATUS_FAILURE;
}
