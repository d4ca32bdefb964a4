#include "render/text/summary.h"

#include <math.h>
#include <string.h>

#include "base/symbol.h"
#include "base/text.h"
#include "render/text/table.h"
#include "render/views/run_out.h"

enum {
    RANGES_LISTED = 5,
    VERDICT_INDENT = 3,
    SOURCE_INDENT = 9,
    MOSTLY_PERCENT = 90,
    CALLER_LIMIT = 32,
    NAME_LIMIT = 96
};

static void describe_devices(struct text *text, const struct analysis *analysis)
{
    const struct selection *selection = &analysis->selection;
    for (uint32_t model = 0; model < selection->ranking.models.count; model++) {
        const struct device *device = analysis->models[model].device;
        size_t count = 0;
        if (!device)
            continue;
        for (size_t i = 0; i < analysis->recording->devices.count; i++)
            count +=
                selection->ranking.model_of[i] == model && (!selection->scope.text || selection->device_is_selected[i]);
        text_printf(text, "%s", text->length ? ", " : "");
        if (count > 1)
            text_printf(text, "%zu x ", count);
        text_printf(text, "%s", *device->name ? device->name : count > 1 ? "unnamed GPU" : "An unnamed GPU");
        if (*device->arch)
            text_printf(text, " (%s)", device->arch);
    }
}

static void describe_copies(struct text *text, const struct overview *overview, const struct text_style *style)
{
    static const char *const phrases[] = {"to the GPU",   "to the host",   "within the GPU",
                                          "between GPUs", "set by memset", "otherwise"};
    const char *lead = " Copies: ";
    for (size_t kind = 0; kind < COUNT_OF(overview->copies); kind++) {
        const struct copy_total *total = &overview->copies[kind];
        if (!total->count)
            continue;
        text_printf(text, "%s%s %s in %s", lead,
                    total->bytes > 0 ? number_prefixed(total->bytes, "B").text : "an unknown amount", phrases[kind],
                    styled_time(style, total->total_ns).text);
        lead = ", ";
    }
    text_printf(text, "%s", *lead == ',' ? "." : "");
}

static void describe_idle_time(struct text *text, const struct diagnosis *diagnosis, const struct text_style *style)
{
    const struct overview *overview = &diagnosis->overview;
    const struct scope *scope = &diagnosis->analysis.selection.scope;
    if (!(overview->span_ns > 0))
        return;
    bool is_scattered = scope->chooses_kernels || scope->chooses_ranges; /* the work fills no stretch of time */
    text_printf(text, "Idle for %s %s%s", styled_time(style, overview->idle_ns).text,
                is_scattered ? "right before these launches" : "of ",
                is_scattered ? "" : styled_time(style, overview->span_ns).text);
    if (overview->timed_devices > 1)
        text_printf(text, ", summed over %zu GPUs", overview->timed_devices);
    text_printf(text, "; the longest gap is %s.", styled_time(style, overview->longest_gap_ns).text);
    if (overview->untimed_devices)
        text_printf(text, " That leaves out %zu GPU%s whose kernels a profiler serialised.", overview->untimed_devices,
                    text_plural(overview->untimed_devices));
}

void summary_print_filter(const struct selection *selection, FILE *out)
{
    size_t launches = selection->ranking.dispatch_count;
    if (!selection->scope.text)
        return;
    char *text = memory_printf("Filtered by %s; the recording has %s launch%s.", selection->scope.text,
                               number_grouped((double)launches, 0).text, launches == 1 ? "" : "es");
    terminal_paragraph(out, 0, STYLE_YELLOW, text);
    free(text);
}

void summary_print_run(const struct diagnosis *diagnosis, const struct text_style *style, FILE *out)
{
    const struct analysis *analysis = &diagnosis->analysis;
    const struct selection *selection = &analysis->selection;
    const struct overview *overview = &diagnosis->overview;
    size_t launches = selection->dispatch_count, kernels = selection->kernel_count;
    struct text text = {0};
    describe_devices(&text, analysis);
    text_printf(&text, ": %s launch%s of %s kernel%s", number_grouped((double)launches, 0).text,
                launches == 1 ? "" : "es", number_grouped((double)kernels, 0).text, text_plural(kernels));
    if (selection->total_ns > 0)
        text_printf(&text, ", %s", styled_time(style, selection->total_ns).text);
    if (overview_has_overlap(overview, selection))
        text_printf(&text, " (%s with overlap counted once)",
                    styled_time(style, selection->total_ns - overview->overlap_ns).text);
    text_printf(&text, "%s", recording_partial(analysis->recording) ? " (partial)" : "");
    terminal_paragraph(out, 0, STYLE_BOLD, text.bytes);
    text.length = 0;
    summary_print_filter(selection, out);
    describe_idle_time(&text, diagnosis, style);
    describe_copies(&text, overview, style);
    if (text.length)
        terminal_paragraph(out, 0, STYLE_PLAIN, text.bytes);
    fputc('\n', out);
    free(text.bytes);
    if (diagnosis->run)
        run_print_text(diagnosis->run, style, out);
}

static enum style bound_style(enum bound bound)
{
    static const enum style styles[] = {
        [BOUND_MATRIX] = STYLE_GREEN,   [BOUND_VECTOR] = STYLE_GREEN, [BOUND_DRAM] = STYLE_BLUE,
        [BOUND_CACHE] = STYLE_CYAN,     [BOUND_SHARED] = STYLE_CYAN,  [BOUND_LATENCY] = STYLE_YELLOW,
        [BOUND_LAUNCH] = STYLE_MAGENTA, [BOUND_UNKNOWN] = STYLE_DIM};
    return styles[bound];
}

/* A line is shown without its folders, to leave room for the kernel's name. Returns whether it marked the cell. */
static bool add_caller(struct table *table, const struct main_caller *caller, enum caller_aspect aspect)
{
    const char *name = caller->names[aspect], *folder_end = name && aspect == ASPECT_LINE ? strrchr(name, '/') : NULL;
    bool is_partly = name && caller->shares[aspect] < MOSTLY_PERCENT;
    name = folder_end ? folder_end + 1 : name ? name : "-";
    table_cell(table, "%s%s", symbol_abridge(&table->arena, name, CALLER_LIMIT), is_partly ? " +" : "");
    return is_partly;
}

static void print_kernels(const struct diagnosis *diagnosis, size_t listed, const struct text_style *style, FILE *out)
{
    static const char *const numbers[] = {"Time", "Share", "Launches", "Each", "Of peak"};
    bool has_imbalances = diagnosis->overview.worker_count > 1;
    size_t unlisted = diagnosis->analysis.selection.groups.count - listed;
    struct table table = {0};
    bool has_estimates = false, has_classes = false, has_other_callers = false;
    table_column(&table, "#", ALIGN_RIGHT);
    table_column(&table, "Kernel", style->name_detail == 5 ? ALIGN_LEFT : ALIGN_ELASTIC);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_column(&table, numbers[i], ALIGN_RIGHT);
    table_column(&table, "Bound", ALIGN_LEFT);
    if (has_imbalances)
        table_column(&table, "Imbalance", ALIGN_RIGHT);
    bool has_operators = false, has_lines = false;
    for (size_t i = 0; i < listed; i++) {
        has_operators |= diagnosis->kernels[i].caller.names[ASPECT_OPERATOR] != NULL;
        has_lines |= diagnosis->kernels[i].caller.names[ASPECT_LINE] != NULL;
    }
    if (has_operators)
        table_column(&table, "Operator", ALIGN_LEFT);
    if (has_lines)
        table_column(&table, "Line", ALIGN_LEFT);
    for (size_t i = 0; i < listed; i++) {
        const struct kernel_diagnosis *kernel = &diagnosis->kernels[i];
        const struct group *group = kernel->results->group;
        has_classes |= kernel->judged != kernel->results;
        has_estimates |= kernel->verdict.estimate != NULL;
        table_cell(&table, "%zu", group->rank);
        table_cell(&table, "%s", styled_name(style, group, &table.arena));
        table_cell(&table, "%s", styled_time(style, group->total_ns).text);
        table_cell(&table, "%s", styled_percent(style, kernel->time_share).text);
        table_cell(&table, "%s", number_grouped((double)group->dispatch_count, 0).text);
        table_cell(&table, "%s%s", kernel->judged != kernel->results ? "*" : "",
                   styled_time(style, kernel_value(kernel->judged, "time")).text);
        table_cell(&table, "%s%s", kernel->verdict.estimate ? "~" : "",
                   styled_percent(style, kernel->verdict.share).text);
        table_cell(&table, "%s", bound_names[kernel->verdict.bound]);
        table_style(&table, bound_style(kernel->verdict.bound));
        if (has_imbalances)
            table_cell(&table, "%s", styled_percent(style, kernel->imbalance->excess).text);
        if (has_operators)
            has_other_callers |= add_caller(&table, &kernel->caller, ASPECT_OPERATOR);
        if (has_lines)
            has_other_callers |= add_caller(&table, &kernel->caller, ASPECT_LINE);
    }
    table_print(&table, out);
    struct text notes = {0};
    if (unlisted)
        text_printf(&notes, "%zu more kernel%s: --max-stat-num lists them. ", unlisted, text_plural(unlisted));
    if (overview_has_overlap(&diagnosis->overview, &diagnosis->analysis.selection))
        text_printf(&notes, "Time and Each include waiting beside other kernels; Share counts that time once. ");
    if (has_other_callers)
        text_printf(&notes,
                    "+ marks a caller that launched under %d %% of the kernel's time; --by operator, module or line "
                    "lists the others. ",
                    MOSTLY_PERCENT);
    if (has_estimates)
        text_printf(&notes, "~ marks an estimate. ");
    if (has_classes)
        text_printf(&notes, "* marks a kernel whose launches differ widely; Each, Of peak and Bound are for the "
                            "group with the most time.");
    if (notes.length)
        terminal_paragraph(out, 0, STYLE_DIM, notes.bytes);
    free(notes.bytes);
}

static void print_imbalance(const struct overview *overview, const struct text_style *style, FILE *out)
{
    const struct imbalance *imbalance = &overview->imbalance;
    struct arena arena = {0};
    if (overview->worker_count < 2 || isnan(imbalance->excess))
        return;
    fputc('\n', out);
    terminal_paragraph(
        out, 0, STYLE_PLAIN,
        arena_printf(&arena, "Kernel time of %zu %s runs from %s to %s. The slowest, %s, is %s above the mean.",
                     overview->worker_count, imbalance->slowest->rank == UNKNOWN ? "processes" : "ranks",
                     styled_time(style, imbalance->least_ns).text, styled_time(style, imbalance->most_ns).text,
                     styled_worker(imbalance->slowest, &arena), styled_percent(style, imbalance->excess).text));
    arena_free(&arena);
}

static void add_range(struct table *table, const struct range_total *range, const struct text_style *style)
{
    table_cell(table, "%s", range->name);
    table_cell(table, "%s", styled_time(style, range->total_ns).text);
    table_cell(table, "%s", styled_time(style, range->inclusive_ns).text);
    table_cell(table, "%s", number_grouped((double)range->dispatches, 0).text);
}

/* Libraries mark their own small routines, which would only crowd the screen. */
static void print_ranges(const struct range_tree *tree, double least_ns, const struct text_style *style, FILE *out)
{
    static const char *const numbers[] = {"Own time", "Inclusive", "Launches"};
    size_t count = 0;
    struct range_total *ranges = range_tree_by_own_time(tree, &count), rest = tree->rest;
    struct table table = {0};
    table_column(&table, "Range", ALIGN_ELASTIC);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_column(&table, numbers[i], ALIGN_RIGHT);
    for (size_t i = 0; i < count; i++) {
        if (i < RANGES_LISTED && !(ranges[i].total_ns < least_ns)) {
            add_range(&table, &ranges[i], style);
        } else {
            rest.name = "(the rest; --by range lists it)";
            rest.inclusive_ns = rest.total_ns += ranges[i].total_ns;
            rest.dispatches += ranges[i].dispatches;
        }
    }
    if (table.cells.count) {
        if (rest.dispatches)
            add_range(&table, &rest, style);
        fputc('\n', out);
        table_print(&table, out);
    }
    table_free(&table);
    free(ranges);
}

void summary_print(const struct diagnosis *diagnosis, size_t listed, const struct text_style *style, FILE *out)
{
    print_kernels(diagnosis, listed, style, out);
    print_imbalance(&diagnosis->overview, style, out);
    print_ranges(&diagnosis->overview.ranges, diagnosis->analysis.selection.total_ns / 100, style, out);
}

static void print_source(const struct code_place *place, FILE *out)
{
    if (!place || !place->source)
        return;
    char *line = memory_printf("%*lld | %.200s\n", SOURCE_INDENT, (long long)place->line,
                               place->source + strspn(place->source, " \t"));
    terminal_write(out, STYLE_CYAN, line);
    free(line);
}

void summary_print_verdict(const struct kernel_diagnosis *kernel, bool with_gap, const struct text_style *style,
                           FILE *out)
{
    const struct verdict *verdict = &kernel->verdict;
    struct arena arena = {0};
    fputc('\n', out);
    const char *name = styled_name(style, kernel->results->group, &arena);
    terminal_write(out, STYLE_BOLD,
                   arena_printf(&arena, "%zu  %s: ", kernel->results->group->rank,
                                style->name_detail == 5 ? name : symbol_abridge(&arena, name, NAME_LIMIT)));
    terminal_write(out, bound_style(verdict->bound),
                   verdict->bound == BOUND_UNKNOWN ? "bound unknown"
                                                   : arena_printf(&arena, "%s-bound", bound_names[verdict->bound]));
    fputc('\n', out);
    terminal_paragraph(out, VERDICT_INDENT, STYLE_PLAIN,
                       arena_printf(&arena, "%s %s", verdict->evidence, verdict->next_step));
    print_source(verdict->place, out);
    for (size_t i = 0; i < kernel->advice.count; i++)
        print_source(kernel->advice.findings[i].place, out);
    if (verdict->gap && with_gap)
        terminal_paragraph(out, VERDICT_INDENT, STYLE_PLAIN, verdict->gap);
    if (verdict->estimate)
        terminal_paragraph(out, VERDICT_INDENT, STYLE_DIM, arena_printf(&arena, "An estimate: %s.", verdict->estimate));
    arena_free(&arena);
}

void summary_print_devices(const struct analysis *analysis, FILE *out)
{
    for (size_t model = 0; model < analysis->selection.ranking.models.count; model++) {
        const struct device *device =
            &analysis->recording->devices.items[analysis->selection.ranking.models.items[model]];
        struct table table = {0};
        table_column(&table, *device->name ? device->name : "An unnamed GPU", ALIGN_LEFT);
        table_column(&table, "Value", ALIGN_RIGHT);
        table_column(&table, "From", ALIGN_ELASTIC);
        for (size_t i = 0; i < device->constant_count; i++) {
            table_cell(&table, "%s", device->constants[i].name);
            table_cell(&table, "%s", number_significant(device->constants[i].value, 5).text);
            table_cell(&table, "%s", device->constants[i].origin);
        }
        fputc('\n', out);
        table_print(&table, out);
    }
}
