#include <math.h>
#include <string.h>

#include "render/text/summary.h"
#include "render/text/table.h"
#include "render/views/comparison_out.h"
#include "render/views/run_out.h"

enum { INDENT = 3 };

struct number_text comparison_change_text(double percent)
{
    struct number_text text = {"-"};
    if (percent >= 200)
        snprintf(text.text, sizeof text.text, "x%.40s", number_significant(1 + percent / 100, 3).text);
    else if (!isnan(percent))
        snprintf(text.text, sizeof text.text, "%+.1f %%", percent);
    return text;
}

static const char *cause_text(const struct cause *cause, struct arena *arena)
{
    const char *unit = cause->after->output->definition->unit;
    const struct finding *finding = cause->finding;
    const char *fault = !finding ? ""
                                 : arena_printf(arena, "%s%s%s: ", finding->id, finding->line ? " at " : "",
                                                finding->line ? finding->line : "");
    return arena_printf(arena, "%s%s (%s) %s%s -> %s%s", fault, cause->after->output->definition->name,
                        cause->after->output->key, cause->before->estimate ? "~" : "",
                        number_with_unit(cause->before->plain, unit).text, cause->after->estimate ? "~" : "",
                        number_with_unit(cause->after->plain, unit).text);
}

static void print_totals(const struct comparison_view *view, const struct text_style *style, FILE *out)
{
    const struct comparison *comparison = view->comparison;
    const struct diagnosis *runs[] = {comparison->before, comparison->after};
    struct table table = {0};
    for (int i = 0; i < 4; i++)
        table_column(&table, "", i == 1 ? ALIGN_ELASTIC : i == 3 ? ALIGN_RIGHT : ALIGN_LEFT);
    for (size_t s = 0; s < 2; s++) {
        table_cell(&table, s ? "New" : "Baseline");
        table_style(&table, STYLE_BOLD);
        table_cell(&table, "%s", view->paths[s]);
        table_cell(&table, "%s", analysis_first_model(&runs[s]->analysis)->device->name);
        table_cell(&table, "%s", styled_time(style, s ? comparison->total.after_ns : comparison->total.before_ns).text);
    }
    table_print(&table, out);
    summary_print_filter(&comparison->after->analysis.selection, out);
    if (comparison->step.is_known)
        step_change_print_text(&comparison->step, style, out);
    if (comparison->is_per_step)
        terminal_paragraph(
            out, 0, STYLE_PLAIN,
            arena_printf(
                &table.arena, "Kernel time in all: %s, but for %s steps against %s. In a steady step: %s -> %s.",
                comparison_change_text(comparison->total.percent).text,
                number_grouped(runs[1]->run->step_count, 0).text, number_grouped(runs[0]->run->step_count, 0).text,
                styled_time(style, step_kernels_ns(runs[0]->run)).text,
                styled_time(style, step_kernels_ns(runs[1]->run)).text));
    else if (!isnan(comparison->total.percent))
        fprintf(out, "Kernel time in all: %s, %s the noise.\n", comparison_change_text(comparison->total.percent).text,
                comparison->total.is_significant ? "beyond" : "within");
    if (comparison->is_per_step && !runs[1]->analysis.request.filter.steps)
        terminal_paragraph(out, 0, STYLE_DIM, "The tables include start-up; --steps steady leaves it out.");
    if (comparison->has_overlap)
        fprintf(out, "Kernels overlap, and their times include waiting for each other. Counted once: %s -> %s.\n",
                styled_time(style, comparison->once_ns[0]).text, styled_time(style, comparison->once_ns[1]).text);
    table_free(&table);
}

static const struct kernel_pair *next_with(const struct comparison *comparison, const struct kernel_pair *pair,
                                           unsigned statuses)
{
    while (pair < comparison->pairs + comparison->pair_count && !(statuses >> pair_status(pair) & 1))
        pair++;
    return pair < comparison->pairs + comparison->pair_count ? pair : NULL;
}

static void add_pair_row(struct table *table, const struct kernel_pair *pair, const struct text_style *style)
{
    enum pair_status status = pair_status(pair);
    size_t counts[] = {pair->groups[0] ? pair->groups[0]->dispatch_count : 0,
                       pair->groups[1] ? pair->groups[1]->dispatch_count : 0};
    table_cell(table, "%zu", pair->group->rank);
    table_cell(table, "%s", styled_name(style, pair->group, &table->arena));
    table_cell(table, "%s", styled_time(style, pair->launch.before_ns).text);
    table_cell(table, "%s", styled_time(style, pair->launch.after_ns).text);
    table_cell(table, "%s", comparison_change_text(pair->launch.percent).text);
    table_style(table, status == PAIR_SLOWER ? STYLE_RED : status == PAIR_FASTER ? STYLE_GREEN : STYLE_PLAIN);
    table_cell(table, "%s",
               !counts[0] || !counts[1]       ? "-"
               : isnan(pair->launch.noise_ns) ? "unknown"
                                              : styled_time(style, pair->launch.noise_ns).text);
    if (counts[0] == counts[1])
        table_cell(table, "%zu", counts[0]);
    else
        table_cell(table, "%zu -> %zu", counts[0], counts[1]);
    table_cell(table, "%s%s", pair->effect_ns > 0 ? "+" : "", styled_time(style, pair->effect_ns).text);
}

static bool print_pairs(const struct comparison *comparison, const char *title, unsigned statuses, size_t listed,
                        const struct text_style *style, FILE *out)
{
    const char *const numbers[] = {"Baseline", "New",      "Change",
                                   "Noise",    "Launches", comparison->is_per_step ? "In a step" : "In all"};
    struct table table = {0};
    size_t count = 0;
    if (!next_with(comparison, comparison->pairs, statuses))
        return false;
    table_column(&table, "#", ALIGN_RIGHT);
    table_column(&table, title, ALIGN_ELASTIC);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_column(&table, numbers[i], ALIGN_RIGHT);
    for (const struct kernel_pair *pair = comparison->pairs; (pair = next_with(comparison, pair, statuses)); pair++)
        if (count++ < listed)
            add_pair_row(&table, pair, style);
    fputc('\n', out);
    table_print(&table, out);
    if (count > listed)
        fprintf(out, "%zu more: --max-stat-num lists them.\n", count - listed);
    return true;
}

static void print_overlap(const struct kernel_pair *pair, const struct text_style *style, struct arena *arena,
                          FILE *out)
{
    double own_ns[2];
    if (pair_own_times(pair, own_ns))
        terminal_paragraph(
            out, INDENT, STYLE_PLAIN,
            arena_printf(arena,
                         "It overlaps other kernels; with that time counted once, a launch took %s and now takes %s.",
                         styled_time(style, own_ns[0]).text, styled_time(style, own_ns[1]).text));
}

static void print_causes(const struct kernel_pair *pair, const struct text_style *style, FILE *out)
{
    struct arena arena = {0};
    enum bound before = pair->before->verdict.bound, after = pair->after->verdict.bound;
    fputc('\n', out);
    terminal_paragraph(out, 0, STYLE_BOLD,
                       arena_printf(&arena, "%zu  %.90s is %s", pair->group->rank,
                                    styled_name(style, pair->group, &arena), pair_status_names[pair_status(pair)]));
    print_overlap(pair, style, &arena, out);
    for (size_t i = 0; i < pair->cause_count; i++)
        terminal_paragraph(out, INDENT, STYLE_PLAIN, cause_text(&pair->causes[i], &arena));
    if (pair->cause_count == 0)
        terminal_paragraph(out, INDENT, STYLE_PLAIN, "No metric that both runs have accounts for it.");
    if (before != after && before != BOUND_UNKNOWN && after != BOUND_UNKNOWN)
        terminal_paragraph(
            out, INDENT, STYLE_PLAIN,
            arena_printf(&arena, "It was %s-bound and is now %s-bound.", bound_names[before], bound_names[after]));
    arena_free(&arena);
}

static void add_metric_row(struct table *table, const struct result *before, const struct result *after,
                           const struct text_style *style)
{
    const struct result *sides[] = {before, after};
    const struct output *output = (after ? after : before)->output;
    table_cell(table, "%s", output->key);
    table_cell(table, "%s", output->definition->name);
    for (size_t s = 0; s < 2; s++)
        table_cell(table, "%s", sides[s] ? styled_result(style, sides[s]).text : "none");
    table_cell(table, "%s", styled_unit(style, output->unit));
    table_cell(
        table, "%s",
        comparison_change_text(before && after ? comparison_percent(before->overall, after->overall) : NAN).text);
}

/* The metrics of -b. An id means different keys on different architectures, so each side's choice is listed. */
static void print_metrics(const struct kernel_pair *pair, const struct text_style *style, FILE *out)
{
    static const char *const titles[] = {"Key", "Name", "Baseline", "New", "Unit", "Change"};
    static const enum alignment alignments[] = {ALIGN_LEFT,  ALIGN_ELASTIC, ALIGN_RIGHT,
                                                ALIGN_RIGHT, ALIGN_LEFT,    ALIGN_RIGHT};
    struct table table = {.indent = INDENT};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_column(&table, titles[i], alignments[i]);
    for (const char **key = pair_shown_keys(pair, &table.arena); *key; key++)
        add_metric_row(&table, kernel_result(pair->before->results, *key), kernel_result(pair->after->results, *key),
                       style);
    fputc('\n', out);
    terminal_paragraph(
        out, 0, STYLE_BOLD,
        arena_printf(&table.arena, "%zu  %.90s", pair->group->rank, styled_name(style, pair->group, &table.arena)));
    table_print(&table, out);
}

static void print_groups(const struct comparison_view *view, size_t listed, const struct text_style *style, FILE *out)
{
    static const char *const numbers[] = {"Baseline", "New", "Change", "Difference", "Launches"};
    const struct group_changes *groups = view->groups;
    struct table table = {0};
    table_column(&table, view->comparison->is_per_step ? "Own time in a step" : "Own time in all", ALIGN_ELASTIC);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_column(&table, numbers[i], ALIGN_RIGHT);
    for (size_t i = 0; i < groups->changes.count && i < listed; i++) {
        const struct group_change *change = &groups->changes.items[i];
        struct number_text before = number_grouped(change->dispatches[0], 0),
                           after = number_grouped(change->dispatches[1], 0);
        bool is_same = strcmp(before.text, after.text) == 0;
        table_cell(&table, "%s", change->name);
        table_cell(&table, "%s", styled_time(style, change->time_ns[0]).text);
        table_cell(&table, "%s", styled_time(style, change->time_ns[1]).text);
        table_cell(&table, "%s", comparison_change_text(change->percent).text);
        table_cell(&table, "%s%s", change->change_ns > 0 ? "+" : "", styled_time(style, change->change_ns).text);
        table_cell(&table, "%s%s%s", before.text, is_same ? "" : " -> ", is_same ? "" : after.text);
    }
    fputc('\n', out);
    table_print(&table, out);
    if (groups->changes.count > listed)
        fprintf(out, "%zu more: --max-stat-num lists them.\n", groups->changes.count - listed);
    terminal_paragraph(
        out, 0, STYLE_DIM,
        groups->lacks_callers
            ? "One of the recordings does not say which code made any launch."
            : "These changes may be noise. Without --by, diff tests each kernel's change, and gives its causes.");
}

static void print_outcomes(const struct comparison_view *view, FILE *out)
{
    for (const struct rule_outcome *outcome = view->outcomes; outcome < view->outcomes + view->outcome_count;
         outcome++) {
        fputc('\n', out);
        terminal_write(out, outcome->failed ? STYLE_RED : STYLE_GREEN, outcome->failed ? "Failed: " : "Passed: ");
        terminal_paragraph(out, 0, STYLE_PLAIN, outcome->rule->text);
        for (const char *const *remark = outcome->remarks; *remark; remark++)
            terminal_paragraph(out, INDENT, STYLE_PLAIN, *remark);
    }
}

static const unsigned changed = 1U << PAIR_SLOWER | 1U << PAIR_FASTER;

static int print_kernels(struct comparison *comparison, size_t listed, const struct text_style *style, FILE *out,
                         struct error *err)
{
    if (!print_pairs(comparison, "Changed, for each launch", changed, listed, style, out))
        fputs("\nNo kernel changed beyond the noise.\n", out);
    const struct kernel_pair *pair = comparison->pairs;
    for (size_t count = 0; count < listed && (pair = next_with(comparison, pair, changed)); count++) {
        if (comparison_load(comparison, pair, err) < 0)
            return -1;
        print_causes(pair++, style, out);
    }
    print_pairs(comparison, "Appeared", 1U << PAIR_APPEARED, listed, style, out);
    print_pairs(comparison, "Vanished", 1U << PAIR_VANISHED, listed, style, out);
    print_pairs(comparison, "Within the noise", 1U << PAIR_UNCHANGED, listed, style, out);
    print_pairs(comparison, "Without a time", 1U << PAIR_UNTIMED, listed, style, out);
    return 0;
}

int comparison_print_text(const struct comparison_view *view, size_t listed, const struct text_style *style, FILE *out,
                          struct error *err)
{
    struct comparison *comparison = view->comparison;
    const char *const *blocks = comparison->after->analysis.request.blocks;
    unsigned matched = changed | 1U << PAIR_UNCHANGED | 1U << PAIR_UNTIMED;
    print_totals(view, style, out);
    if (view->groups->by != BY_KERNEL)
        print_groups(view, listed, style, out);
    else if (print_kernels(comparison, listed, style, out, err) < 0)
        return -1;
    const struct kernel_pair *pair = comparison->pairs;
    for (size_t count = 0; blocks && *blocks && count < listed && (pair = next_with(comparison, pair, matched));
         count++) {
        if (comparison_load(comparison, pair, err) < 0)
            return -1;
        print_metrics(pair++, style, out);
    }
    print_outcomes(view, out);
    return 0;
}
