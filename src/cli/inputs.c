#include "cli/inputs.h"

#include <ctype.h>

#include "base/log.h"
#include "gpu/nvidia_model.h"
#include "import/many.h"
#include "metric/views.h"

const struct option_spec options_selection[] = {
    {"kernel", 'k', "KERNEL",
     "only these kernels: a rank by total time, from 0, or a pattern (text, glob or regular expression)", true},
    {"exclude", 'x', "KERNEL", "leave out these kernels, by rank or pattern", true},
    {"dispatch", 'd', "RANGE", "only these launches, by number: 7, 3-5, 3:6 (6 left out) or '>5'", true},
    {"gpu-id", 0, "ID", "only launches on these GPUs", true},
    {"pid", 0, "PID", "only launches of these processes", true},
    {"range", 0, "PATTERN", "only launches inside these NVTX ranges", true},
    {"operator", 0, "PATTERN", "only what these operators launched: aten::mm", true},
    {"module", 0, "PATTERN", "only what these modules, and those inside them, launched: Attention", true},
    {"line", 0, "PATTERN", "only what these lines of your code launched: model.py:42", true},
    {.name = "from",
     .value = "TIME",
     .help = "only what starts this long after the first launch, or later: 0.2s, 150ms"},
    {.name = "to", .value = "TIME", .help = "only what starts before this time"},
    {.name = "steps", .value = "STEPS", .help = "only these steps of the program's main loop: steady, 7 or 3-9"},
    {.name = "combined", .help = "treat the selected kernels as one"},
    {0},
};

const struct option_spec options_main_group[] = {
    {.name = "main-group",
     .help = "if a kernel's launches differ widely in duration, keep only the group with the most time"},
    {0},
};

const struct option_spec options_evaluation[] = {
    {.name = "gemm",
     .value = "MxNxK",
     .help = "each launch is one GEMM of this size, so it needs 2 x M x N x K FLOPs; shows the padding"},
    {.name = "useful-flops", .value = "COUNT", .help = "each launch needs this many FLOPs; shows the padding"},
    {.name = "metrics-file", .value = "FILE", .help = "add the metrics in this YAML file; may be repeated"},
    {.name = "specs-correction",
     .value = "SPECS",
     .help = "override what the recording says of the GPU: name:value,name:value"},
    {0},
};

const struct option_spec options_normalization[] = {
    {.name = "normal-unit",
     .letter = 'n',
     .value = "per_kernel|per_wave|per_cycle|per_second",
     .help = "what counts are divided by (default: per_kernel)"},
    {0},
};

const struct option_spec options_text_style[] = {
    {.name = "time-unit",
     .letter = 't',
     .value = "s|ms|us|ns",
     .help = "the unit of times in text (default: whichever fits)"},
    {.name = "decimal", .value = "N", .help = "decimals in text (default: four significant digits)"},
    {.name = "kernel-verbose",
     .value = "LEVEL",
     .help = "how much of a kernel's name text shows, from 1 (the bare name) to 5 (all of it)"},
    {0},
};

static int parse_gemm(const char *text, double *flops, struct error *err)
{
    const char *at = text;
    *flops = 2;
    for (int i = 0; i < 3; i++) {
        char *end = NULL;
        long long size = isdigit((unsigned char)*at) ? strtoll(at, &end, 10) : 0;
        if (size < 1 || size > INT32_MAX || tolower((unsigned char)*end) != (i < 2 ? 'x' : '\0'))
            return error_usage(err, "--gemm takes three sizes such as 4096x4096x1024, not '%s'", text);
        *flops *= (double)size;
        at = end + 1;
    }
    return 0;
}

int inputs_request(const struct args *args, struct analysis_request *request, struct error *err)
{
    const char *gemm = args_value(args, "gemm"), *useful = args_value(args, "useful-flops");
    request->filter = (struct filter){
        .kernels = args_list(args, "kernel").items,
        .excluded = args_list(args, "exclude").items,
        .dispatches = args_list(args, "dispatch").items,
        .gpus = args_list(args, "gpu-id").items,
        .pids = args_list(args, "pid").items,
        .ranges = args_list(args, "range").items,
        .callers = {args_list(args, "operator").items, args_list(args, "module").items, args_list(args, "line").items},
        .from = args_value(args, "from"),
        .to = args_value(args, "to"),
        .steps = args_value(args, "steps"),
        .combined = args_has(args, "combined")};
    request->main_class_only = args_has(args, "main-group");
    request->metric_files = args_list(args, "metrics-file").items;
    request->ids_folder = args_value(args, "ids");
    request->normalization = args_value(args, "normal-unit");
    if (gemm && useful)
        return error_usage(err, "give --gemm or --useful-flops, not both");
    if (useful && (!text_to_double(useful, &request->useful_flops) || request->useful_flops <= 0))
        return error_usage(err, "--useful-flops takes a positive number such as 1.1e12, not '%s'", useful);
    return gemm ? parse_gemm(gemm, &request->useful_flops, err) : 0;
}

enum grouping inputs_grouping(const struct args *args)
{
    static const char *const words[] = {[BY_SHAPE] = "shape",
                                        [BY_RANGE] = "range",
                                        [BY_OPERATOR] = "operator",
                                        [BY_MODULE] = "module",
                                        [BY_LINE] = "line"};
    const char *word = args_value(args, "by");
    for (enum grouping by = BY_SHAPE; word && by < COUNT_OF(words); by++)
        if (strcmp(word, words[by]) == 0)
            return by;
    return BY_KERNEL;
}

int inputs_text_style(const struct args *args, struct text_style *style, struct error *err)
{
    int64_t decimals = -1, detail = 0;
    if (args_integer(args, "decimal", 0, 17, &decimals, err) < 0 ||
        args_integer(args, "kernel-verbose", 1, 5, &detail, err) < 0)
        return -1;
    *style = (struct text_style){(int)decimals, args_value(args, "time-unit"), (int)detail};
    return 0;
}

int input_open(const struct args *args, const char *const *paths, unsigned parts, struct input *input,
               struct error *err)
{
    struct import_options options = {.parts = parts, .specs_correction = args_value(args, "specs-correction")};
    const char *const *words = args_list(args, "block").items;
    *input = (struct input){.shows_minor_warnings = views_include(words, VIEW_WARNINGS) || blocks_name_all(words) ||
                                                    args_format(args) != FORMAT_TEXT};
    return import_many(paths, &options, &input->recording, err);
}

static bool is_withheld(const struct input *input, const char *warning)
{
    return !input->shows_minor_warnings && (names_find(&input->recording->minor_warnings, warning) != NAME_ABSENT ||
                                            names_find(&input->diagnosis.minor_warnings, warning) != NAME_ABSENT);
}

/* A warning that both runs have is printed only once, with the baseline's. */
static void log_new_warnings(struct input *input, const struct input *other)
{
    const struct names *warnings = &input->diagnosis.analysis.warnings;
    for (; input->warnings_logged < warnings->count; input->warnings_logged++) {
        const char *warning = warnings->items[input->warnings_logged];
        bool is_shared = other && names_find(&other->diagnosis.analysis.warnings, warning) != NAME_ABSENT &&
                         !is_withheld(other, warning);
        const char *role = is_shared ? "both runs" : input->role;
        if (is_withheld(input, warning))
            input->warnings_withheld++;
        else if (!is_shared || !input->baseline)
            log_warning("%s%s%s", role ? role : "", role ? ": " : "", warning);
    }
}

void input_log_warnings(struct input *input)
{
    struct input *baseline = input->baseline;
    bool had_withheld = input->warnings_withheld || (baseline && baseline->warnings_withheld);
    if (baseline)
        log_new_warnings(baseline, input);
    log_new_warnings(input, baseline);
    size_t withheld = input->warnings_withheld + (baseline ? baseline->warnings_withheld : 0);
    if (withheld && !had_withheld)
        log_info("%zu minor note%s on the input; analyze and diff list them with -b warnings", withheld,
                 text_plural(withheld));
}

int input_diagnose(struct input *input, const struct analysis_request *request, bool samples_suffice, struct error *err)
{
    /* This is done on loading and not on import, so that a saved recording gets later corrections to rafter's
     * tables. */
    for (size_t i = 0; i < input->recording->devices.count; i++)
        if (nvidia_model_apply(&input->recording->arena, &input->recording->devices.items[i], err) < 0)
            return -1;
    if (diagnosis_run(input->recording, request, &input->diagnosis, err) < 0)
        return -1;
    if (!input->role || input->baseline)
        input_log_warnings(input);
    bool has_something =
        input->diagnosis.kernel_count || (samples_suffice && input->diagnosis.analysis.code.profiles.count);
    return has_something ? 0 : error_set(err, "the recording holds no kernel launches");
}

int input_load(const struct args *args, const char *const *paths, unsigned parts, const struct analysis_request *wishes,
               struct input *input, struct error *err)
{
    struct analysis_request request = *wishes;
    *input = (struct input){0};
    if (inputs_request(args, &request, err) < 0 || input_open(args, paths, parts, input, err) < 0)
        return -1;
    return input_diagnose(input, &request, false, err);
}

void input_close(struct input *input)
{
    diagnosis_free(&input->diagnosis);
    recording_free(input->recording);
}
