#include <string.h>

#include "base/log.h"
#include "cli/diff.h"
#include "cli/inputs.h"
#include "cli/metrics.h"
#include "cli/output.h"
#include "cli/peer_options.h"
#include "metric/views.h"
#include "recording/reader.h"
#include "recording/writer.h"
#include "render/data/analysis_csv.h"
#include "render/data/analysis_json.h"
#include "render/text/memory_chart.h"
#include "render/text/sections.h"
#include "render/text/summary.h"
#include "render/text/terminal.h"
#include "render/views/breakdown_out.h"
#include "render/views/dispatch_list.h"
#include "render/views/hot_instructions_out.h"

enum { KERNELS_LISTED = 10, KERNELS_DISCUSSED = 3, GROUPS_LISTED = 20, INSTRUCTIONS_LISTED = 10 };

static const struct option_spec options[] = {
    {"block", 'b', "BLOCK", "show these metrics (dram, l2.hit), counters, rocprof-compute ids or views, or all", true},
    {"path", 'p', "PATH", "an input, as in rocprof-compute; further ones are compared with the first, as by diff",
     false},
    {"output", 'o', "FILE", "also save the input as a .rafter file", false},
    {.name = "by",
     .value = "kernel|shape|operator|module|line|range",
     .help = "add the time up by launch configuration (shape), by the code that launched it, or by NVTX range "
             "(default: kernel)"},
    {.name = "max-stat-num",
     .value = "N",
     .help = "how many kernels to list, and to give verdicts on (default: 10 and 3)"},
    {.name = "pc-sampling-sorting-type",
     .value = "count|offset",
     .help = "the order of sampled instructions (default: count)"},
    {.name = "pc-sampling-rows", .value = "N", .help = "how many sampled instructions to list; 0 for all"},
    {.name = "list-stats", .help = "list every kernel and launch"},
    {.name = "list-metrics", .value = "ARCH", .help = "do what 'rafter metrics ARCH' does"},
    {0},
};

/* -b all shows each view that the recording has the data for. */
static bool shows_view(const struct args *args, enum view view)
{
    const char *const *words = args_list(args, "block").items;
    return views_include(words, view) || blocks_name_all(words);
}

static int print_breakdown(const struct args *args, const struct diagnosis *diagnosis, const struct text_style *style,
                           struct error *err)
{
    int64_t listed = GROUPS_LISTED;
    struct breakdown breakdown = {0};
    int status = args_integer(args, "max-stat-num", 1, INT32_MAX, &listed, err);
    if (status == 0 &&
        (status = breakdown_make(diagnosis, inputs_grouping(args), (size_t)listed, &breakdown, err)) == 0) {
        summary_print_run(diagnosis, style, stdout);
        breakdown_print_text(&breakdown, (size_t)listed, style, stdout);
    }
    breakdown_free(&breakdown);
    return status;
}

/* How many kernels text lists. */
static int count_listed(const struct args *args, int64_t *most, struct error *err)
{
    *most = args_has(args, "list-stats") ? INT32_MAX : KERNELS_LISTED;
    return args_integer(args, "max-stat-num", 1, INT32_MAX, most, err);
}

static int print_text(const struct args *args, struct diagnosis *diagnosis, struct error *err)
{
    struct text_style style;
    bool chosen = args_has(args, "kernel") || args_has(args, "max-stat-num");
    int64_t most = 0;
    if (inputs_text_style(args, &style, err) < 0 || count_listed(args, &most, err) < 0)
        return -1;
    if (inputs_grouping(args) != BY_KERNEL)
        return print_breakdown(args, diagnosis, &style, err);
    size_t listed = diagnosis->kernel_count < (size_t)most ? diagnosis->kernel_count : (size_t)most;
    summary_print_run(diagnosis, &style, stdout);
    summary_print(diagnosis, listed, &style, stdout);
    if (shows_view(args, VIEW_SYSTEM))
        summary_print_devices(&diagnosis->analysis, stdout);
    if (args_has(args, "list-stats")) {
        putchar('\n');
        return dispatch_list_print(&diagnosis->analysis, FORMAT_TEXT, stdout, err);
    }
    bool any_judged = false;
    const char *hint = NULL;
    for (size_t i = 0; i < listed; i++)
        any_judged |= diagnosis->kernels[i].verdict.key != NULL;
    for (size_t i = 0, discussed = 0; i < listed && (chosen || discussed < KERNELS_DISCUSSED); i++) {
        const struct kernel_diagnosis *kernel = &diagnosis->kernels[i];
        if (!chosen && any_judged && !kernel->verdict.key) /* as after profile -k, which counts only some */
            continue;
        discussed++;
        hint = hint ? hint : kernel->verdict.hint;
        bool computes = kernel->verdict.bound == BOUND_MATRIX || kernel->verdict.bound == BOUND_VECTOR;
        struct memory_chart chart = {0};
        summary_print_verdict(kernel,
                              diagnosis->analysis.request.useful_flops > 0 || (computes && (chosen || listed == 1)),
                              &style, stdout);
        if (shows_view(args, VIEW_MEMORY) && diagnosis_memory_chart(diagnosis, kernel->results, &chart, err) < 0)
            return -1;
        if (chart.part_count) {
            putchar('\n');
            memory_chart_print(&chart, stdout);
        }
        sections_print(&diagnosis->analysis, kernel->results, &style, stdout);
    }
    if (hint && !diagnosis->analysis.recording->pc_samples.count) {
        putchar('\n');
        terminal_paragraph(stdout, 0, STYLE_DIM, hint);
    }
    return 0;
}

static int rank_samples(const struct args *args, struct input *input, struct error *err)
{
    const char *order = args_value(args, "pc-sampling-sorting-type");
    if (!input->recording->pc_samples.count)
        ARGS_IGNORE(args, "on a recording without PC samples", "pc-sampling-sorting-type", "pc-sampling-rows");
    if (views_include(args_list(args, "block").items, VIEW_PC_SAMPLES) && !input->recording->pc_samples.count)
        return error_set(err, "the recording has no PC samples; profile with -b pc to collect them");
    if (!order && !args_has(args, "pc-sampling-rows") && !shows_view(args, VIEW_PC_SAMPLES) &&
        !hot_instructions_come_unasked(input->recording))
        return 0;
    return diagnosis_rank_samples(&input->diagnosis,
                                  order && strcmp(order, "offset") == 0 ? ORDER_BY_OFFSET : ORDER_BY_COUNT, err);
}

static int print_text_and_samples(const struct args *args, struct diagnosis *diagnosis, struct error *err)
{
    if (diagnosis->kernel_count && print_text(args, diagnosis, err) < 0)
        return -1;
    if (!diagnosis->kernel_count && !diagnosis->hot.is_ranked)
        puts("There are no launches here, only time by instruction, which 'rafter annotate' shows.");
    if (!diagnosis->hot.is_ranked || args_has(args, "list-stats"))
        return 0;
    if (diagnosis->kernel_count)
        putchar('\n');
    bool all = shows_view(args, VIEW_PC_SAMPLES) || args_has(args, "pc-sampling-sorting-type");
    int64_t rows = all ? 0 : INSTRUCTIONS_LISTED;
    if (args_integer(args, "pc-sampling-rows", 0, INT32_MAX, &rows, err) < 0)
        return -1;
    hot_instructions_print(&diagnosis->hot, rows ? (size_t)rows : SIZE_MAX, stdout);
    return 0;
}

static int print_data(const struct args *args, struct input *input, enum format format, struct error *err)
{
    struct diagnosis *diagnosis = &input->diagnosis;
    struct breakdown breakdown;
    int status = breakdown_make(diagnosis, inputs_grouping(args), SIZE_MAX, &breakdown, err) < 0 ? -1 : 1;
    if (status > 0)
        (format == FORMAT_JSON ? analysis_json_begin : analysis_csv_begin)(diagnosis, &breakdown, stdout);
    breakdown_free(&breakdown);
    for (; status > 0; status = diagnosis_next_kernels(diagnosis, err))
        (format == FORMAT_JSON ? analysis_json_kernels : analysis_csv_kernels)(diagnosis, stdout);
    if (status == 0)
        (format == FORMAT_JSON ? analysis_json_end : analysis_csv_end)(diagnosis, stdout);
    input_log_warnings(input);
    return status;
}

static int analyze(const struct args *args, struct input *input, struct error *err)
{
    struct analysis_request request = {0};
    enum format format = args_format(args);
    if (inputs_request(args, &request, err) < 0)
        return -1;
    if (args_has(args, "list-stats"))
        ARGS_IGNORE(args, "with --list-stats", "pc-sampling-sorting-type", "normal-unit", "gemm", "useful-flops");
    if (args_has(args, "list-stats") && (format != FORMAT_TEXT || !shows_view(args, VIEW_SYSTEM)))
        ARGS_IGNORE(args, "with --list-stats", "block");
    request.blocks = views_leave_out(args_list(args, "block").items, &input->recording->arena);
    request.verdicts_only = format == FORMAT_TEXT && !*request.blocks;
    if (request.verdicts_only && !shows_view(args, VIEW_MEMORY))
        ARGS_IGNORE(args, "on the summary; -b chooses metrics to show", "normal-unit");
    request.all_single = shows_view(args, VIEW_MEMORY) || (format != FORMAT_TEXT && !*request.blocks);
    request.overall_only = request.verdicts_only || args_has(args, "list-stats");
    if (inputs_grouping(args) != BY_KERNEL && (args_has(args, "list-stats") || request.filter.combined))
        return error_usage(err, "--by cannot be used with --list-stats or --combined");
    if (inputs_grouping(args) != BY_KERNEL && format == FORMAT_TEXT)
        ARGS_IGNORE(args, "on the text of --by", "block", "main-group", "gemm", "useful-flops");
    int64_t listed = 0;
    if (format == FORMAT_TEXT && count_listed(args, &listed, err) < 0)
        return -1;
    request.kernels_at_once = listed > KERNELS_AT_ONCE ? (size_t)listed : 0;
    request.judges_run = !args_has(args, "list-stats");
    if (input_diagnose(input, &request, true, err) < 0 || rank_samples(args, input, err) < 0)
        return -1;
    input_log_warnings(input);
    if (format == FORMAT_TEXT)
        return print_text_and_samples(args, &input->diagnosis, err);
    return args_has(args, "list-stats") ? dispatch_list_print(&input->diagnosis.analysis, format, stdout, err)
                                        : print_data(args, input, format, err);
}

static int compare_with_first(const struct args *args, struct word_list paths, struct error *err)
{
    if (paths.count > 2 && args_format(args) != FORMAT_TEXT)
        return error_usage(err, "JSON and CSV compare two inputs at a time");
    int status = 0;
    for (size_t i = 1; status == 0 && i < paths.count; i++) {
        fputs(i > 1 ? "\n" : "", stdout);
        status = diff_run(args, paths.items[0], paths.items[i], err);
    }
    return status;
}

static int save(const struct args *args, const char *path, struct input *input, struct error *err)
{
    if (recording_save(input->recording, path, args_has(args, "force"), err) < 0)
        return -1;
    log_info("wrote %s", output_name(args, path));
    if (!input->recording->rows)
        return 0;
    /* The new file has summaries, where the ones that it was made from may not. */
    recording_free(input->recording);
    input->recording = NULL;
    return recording_open(path, 0, &input->recording, err);
}

static int run(const struct args *args, struct error *err)
{
    if (args_has(args, "list-metrics") && args->operands.count)
        log_warning("%s is not read with --list-metrics", args->operands.items[0]);
    if (args_has(args, "list-metrics"))
        return metrics_list(args, args_value(args, "list-metrics"), err);
    if (views_include(args_list(args, "block").items, VIEW_ROOFLINE))
        return views_refuse(VIEW_ROOFLINE, err);
    struct word_list paths = args_has(args, "path") ? args_list(args, "path") : args->operands;
    if (args_has(args, "path") && args->operands.count)
        return error_usage(err, "give the inputs with -p or without, not both ways");
    const char *output = args_value(args, "output");
    if (args_has(args, "path") && paths.count > 1) {
        if (output)
            return error_usage(err, "-o saves one input, and several -p compare inputs");
        return compare_with_first(args, paths, err);
    }
    struct input input;
    int status = input_open(args, paths.items, output ? PART_ALL : 0, &input, err);
    if (status == 0 && output)
        status = save(args, output, &input, err);
    if (status == 0)
        status = analyze(args, &input, err);
    input_close(&input);
    return status;
}

const struct command command_analyze = {
    .name = "analyze",
    .order = 20,
    .operands = "PATH...",
    .summary = "Say what limits the run, and each kernel",
    .details =
        "PATH is a .rafter file, a folder of them, a rocprof-compute workload, or the output of rocprof, rocprofv3, "
        "Nsight Compute, Nsight Systems or PyTorch's profiler. Several are merged, as the ranks of one job.",
    .options = (const struct option_spec *const[]){options, options_selection, options_main_group, options_evaluation,
                                                   options_ids, options_peer_analyze, options_normalization,
                                                   options_text_style, options_format, options_force, NULL},
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .operand_options = (const char *const[]){"path", "list-metrics", "list-blocks", NULL},
    .takes_views = true,
    .output = &output_recording,
    .run = run,
};
