#include "diagnose/sanity.h"

#include <math.h>
#include <string.h>

enum { KEYS_NAMED = 6 };

/* An impossible value gets a warning in text only if its kernel has this share of the selected time. In a smaller
 * kernel it is only marked. */
static const double MAJOR_SHARE = 0.05;

/* All kernels with the same problem share one warning. It names the first of them whose shown results are affected. */
struct fault {
    const struct kernel_results *first;
    const char *detail;
    size_t kernels;
    bool is_major;
};

static bool is_major_kernel(const struct analysis *analysis, const struct kernel_results *kernel)
{
    const char *const *chosen = analysis->request.filter.kernels;
    return (chosen && *chosen) || !(kernel->group->total_ns < MAJOR_SHARE * analysis->selection.total_ns);
}

/* When only some dispatches are impossible, that shows only in a table of -b, as its least or most. */
static bool is_seen(const struct result *result)
{
    return result->output->shown || result->is_overall_suspect;
}

static void note(struct fault *fault, const struct kernel_results *kernel, bool is_major, const char *detail)
{
    if (fault->kernels++ == 0 || (is_major && !fault->is_major))
        *fault = (struct fault){kernel, detail, fault->kernels, is_major};
}

static void add_warning(struct analysis *analysis, const char *text, bool is_major, struct names *minor)
{
    analysis_warn(analysis, "%s", text);
    if (!is_major)
        names_add(minor, text);
}

static void report(struct analysis *analysis, const struct fault *fault, struct names *minor, const char *cause)
{
    if (!fault->first)
        return;
    const struct group *group = fault->first->group;
    const char *who = group->kernel == NOT_SELECTED ? "the combined kernels"
                                                    : arena_printf(&analysis->results_arena, "kernel %zu", group->rank);
    const char *others =
        fault->kernels > 1 ? arena_printf(&analysis->results_arena, " (and %zu more)", fault->kernels - 1) : "";
    add_warning(analysis, arena_printf(&analysis->results_arena, "%s%s: %s. %s", who, others, fault->detail, cause),
                fault->is_major, minor);
}

static bool rests_on(const struct output *output, uint32_t step)
{
    for (size_t i = 0; i < output->value_steps.count; i++)
        if (output->value_steps.items[i] == step)
            return true;
    return false;
}

static void check_limits(struct analysis *analysis, struct kernel_results *kernel, struct fault *fault)
{
    struct text text = {0};
    size_t count = 0;
    bool is_any_seen = false;
    for (size_t i = 0; i < kernel->model->outputs.count; i++) {
        const struct result *result = &kernel->results[i];
        bool has_own_check =
            strcmp(result->output->key, "clock") == 0 || strcmp(result->output->key, "gap.useful") == 0;
        is_any_seen |= result->suspect && !has_own_check && is_seen(result);
        if (!result->suspect || has_own_check || count++ >= KEYS_NAMED)
            continue;
        if (count == 1)
            text_printf(&text, "%s cannot be right (%s)", result->output->key, result->suspect);
        else
            text_printf(&text, "%s %s", count == 2 ? ", nor can" : ",", result->output->key);
    }
    if (count > KEYS_NAMED)
        text_printf(&text, " and %zu more", count - KEYS_NAMED);
    if (count)
        note(fault, kernel, is_any_seen && is_major_kernel(analysis, kernel),
             text_finish(&text, &analysis->results_arena));
}

static void check_clock(struct analysis *analysis, struct kernel_results *kernel, struct fault *fault)
{
    const struct result *clock = kernel_result(kernel, "clock"), *cycles = kernel_result(kernel, "cycles");
    if (!clock || !clock->suspect || !cycles)
        return;
    note(fault, kernel, is_seen(clock) && is_major_kernel(analysis, kernel),
         arena_printf(&analysis->results_arena, "the clock cannot be right (%s)", clock->suspect));
    for (size_t i = 0;
         clock->overall > 1.1 * device_value(kernel->model->device, "clock_mhz") && i < kernel->model->outputs.count;
         i++)
        if (!kernel->results[i].suspect && !kernel->results[i].missing &&
            !catalog_key_within(kernel->results[i].output->key, "of_peak") && /* these are corrected for it */
            rests_on(kernel->results[i].output, cycles->output->value.step))
            kernel->results[i].suspect = "it uses a cycle count that also covers time outside the kernel";
}

static void check_useful(struct analysis *analysis, struct kernel_results *kernel, struct fault *fault,
                         struct fault *blurred)
{
    const struct result *useful = kernel_result(kernel, "gap.useful"), *share = kernel_result(kernel, "gap.share");
    if (!useful || !useful->suspect)
        return;
    bool is_given = analysis->request.useful_flops > 0;
    note(useful->is_blurred && !is_given ? blurred : fault, kernel, is_given || is_major_kernel(analysis, kernel),
         arena_printf(&analysis->results_arena, "gap.useful cannot be right (%s)", useful->suspect));
    if (share && !share->missing && useful->overall > 100)
        kernel->results[share - kernel->results].suspect = "it counts more work as useful than was executed";
}

static void doubt_zeros(struct kernel_results *kernel)
{
    for (struct result *result = kernel->results; result < kernel->results + kernel->model->outputs.count; result++)
        if (result->output->uses_counters && result->overall == 0 && !result->suspect)
            result->suspect = "the counters read 0 even for cycles";
}

/* A kernel that ran took cycles and executed instructions. */
static void check_zeros(struct analysis *analysis, struct kernel_results *kernel, struct fault *fault)
{
    static const char *const keys[] = {"cycles", "instructions"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct result *result = kernel_result(kernel, keys[i]);
        if (result && result->overall == 0 && !result->estimate) {
            kernel->results[result - kernel->results].suspect = "it is 0 for a kernel that ran";
            if (strcmp(keys[i], "cycles") == 0)
                doubt_zeros(kernel);
            note(fault, kernel, is_major_kernel(analysis, kernel),
                 arena_printf(&analysis->results_arena, "%s is 0 although the kernel ran", keys[i]));
            return;
        }
    }
}

static void make_missing(struct result *result, const char *why)
{
    *result = (struct result){NAN, NAN, NAN, NAN, result->peak, NAN, .missing = why, .output = result->output};
}

/* An operator's FLOPs go to its longest kernel. A helper that was held up once or twice has them by accident. */
static void drop_stray_useful_work(const struct analysis *analysis, struct kernel_results *kernel)
{
    const struct result *useful = kernel_result(kernel, "flops.useful"), *share = kernel_result(kernel, "gap.useful");
    if (!useful || !share || !share->suspect || analysis->request.useful_flops > 0 ||
        2 * useful->dispatches >= kernel->group->dispatch_count)
        return;
    for (struct result *result = kernel->results; result < kernel->results + kernel->model->outputs.count; result++)
        if (!result->missing && rests_on(result->output, useful->output->plain.step))
            make_missing(result, "another kernel does most of its operator's work");
}

/* A kernel of a few microseconds can be given its neighbour's counts. A rate above the hardware's shows that it was,
 * and then its other counts are no better. */
static void drop_neighbours_counts(struct kernel_results *kernel)
{
    static const char *const keys[] = {"dram.rate", "issue.busy"};
    bool is_misfitted = false;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct result *result = kernel_result(kernel, keys[i]);
        is_misfitted |= result && result->is_blurred && result->is_overall_suspect;
    }
    if (!is_misfitted || kernel->group->long_ns >= kernel->group->total_ns / 2)
        return;
    for (struct result *result = kernel->results; result < kernel->results + kernel->model->outputs.count; result++)
        if (result->output->uses_counters && !result->missing)
            make_missing(result, "the kernel is too short for samples to tell it from its neighbours");
}

struct faults {
    struct fault limits, clocks, zeros, durations, needs, blurred_needs;
};

static void check_kernel(struct analysis *analysis, struct kernel_results *kernel, struct faults *faults)
{
    drop_neighbours_counts(kernel);
    drop_stray_useful_work(analysis, kernel);
    check_limits(analysis, kernel, &faults->limits);
    check_clock(analysis, kernel, &faults->clocks);
    check_useful(analysis, kernel, &faults->needs, &faults->blurred_needs);
    check_zeros(analysis, kernel, &faults->zeros);
    const struct result *time = kernel_result(kernel, "time");
    if (time && time->overall <= 0) {
        kernel->results[time - kernel->results].suspect = "no kernel runs in no time";
        note(&faults->durations, kernel, true, "the recorded duration is 0, so there are no rates");
    }
}

/* Some releases record a channel's counter summed over the XCDs. */
static void check_channels(struct analysis *analysis, const struct model *model, struct names *minor)
{
    double channels = device_value(model->device, "l2_channels");
    double columns = device_value(model->device, "l2_channel_columns");
    if (!(columns < channels))
        return;
    bool is_shown = false;
    for (size_t i = 0; i < model->outputs.count; i++)
        is_shown |= model->outputs.items[i].shown && catalog_key_within(model->outputs.items[i].key, "channel");
    add_warning(analysis,
                arena_printf(&analysis->results_arena,
                             "the %g L2 channels are recorded as %g, each the sum of that channel on every XCD",
                             channels, columns),
                is_shown, minor);
}

void sanity_check(struct analysis *analysis, struct names *minor)
{
    struct faults faults = {0};
    for (struct kernel_results *kernel = analysis->kernels; kernel < analysis->kernels + analysis->kernel_count;
         kernel++) {
        check_kernel(analysis, kernel, &faults);
        if (kernel == analysis->kernels || kernel->model != kernel[-1].model)
            check_channels(analysis, kernel->model, minor);
        if (kernel->main_class) /* its results are marked, but its kernel is not warned of twice */
            check_kernel(analysis, kernel->main_class, &(struct faults){0});
    }
    report(analysis, &faults.durations, minor,
           "The timestamps were probably rounded, as a spreadsheet does when it saves a file.");
    report(analysis, &faults.clocks, minor,
           "The counters ran for longer than the kernel did, as they do around short kernels; shares of cycles then "
           "read too low.");
    report(analysis, &faults.zeros, minor,
           "The counters were probably off: a power-saving state, another profiler or an unsupported GPU can do that.");
    report(analysis, &faults.needs, minor,
           analysis->request.useful_flops > 0
               ? "--gemm or --useful-flops probably describes another kernel, which -k can choose; else some "
                 "operations were not counted."
               : "The kernel does only part of its operator's work, or some operations were not counted.");
    report(analysis, &faults.blurred_needs, minor,
           "The kernel is too short for samples to tell its FLOPs from its neighbours'; --mode exact counts them.");
    report(analysis, &faults.limits, minor,
           "Its counters probably come from passes or samples that disagree. If not, a device constant is wrong.");
}
