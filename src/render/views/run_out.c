#include "render/views/run_out.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "render/data/csv_out.h"
#include "render/text/table.h"
#include "render/views/breakdown_out.h"

enum { FINDING_INDENT = 3, PARTS_NAMED = 3 };

static void flush(struct text *text, size_t indent, enum style style, FILE *out)
{
    if (text->length)
        terminal_paragraph(out, indent, style, text->bytes);
    free(text->bytes);
    *text = (struct text){0};
}

static size_t slow_steps_named(const struct run_diagnosis *run)
{
    return run->slow_count < SLOW_STEPS_NAMED ? run->slow_count : SLOW_STEPS_NAMED;
}

static bool names_the_profiler(const struct run_diagnosis *run)
{
    return run->profiler_ns > run->span_ns / 100;
}

static const char *headline(const struct run_diagnosis *run, const struct text_style *style, struct arena *arena)
{
    const struct steps *steps = run->steps;
    size_t count = steps->steady_to - steps->steady_from;
    struct text text = {0};
    if (run->has_steps)
        text_printf(&text, "%s %sstep%s of %s%s. ", number_grouped((double)count, 0).text,
                    count > 1 && !steps->is_chosen ? "steady " : "", text_plural(count),
                    styled_time(style, steps->mean_ns).text, count > 1 ? " on average" : "");
    text_printf(&text, "%s idle for %s (%s) of %s", run->gpu_count > 1 ? "A GPU is on average" : "The GPU is",
                styled_time(style, run->idle_ns).text, styled_percent(style, run->idle_share).text,
                !run->has_steps ? styled_time(style, run->span_ns).text
                : count > 1     ? "each"
                                : "it");
    if (names_the_profiler(run))
        text_printf(&text, "; the profiler caused %s of that", styled_time(style, run->profiler_ns).text);
    text_printf(&text, ".");
    return text_finish(&text, arena);
}

static void describe_steps(struct text *text, const struct run_diagnosis *run, const struct text_style *style)
{
    const struct steps *steps = run->steps;
    const struct timed_step *all = steps->cuts.steps.items;
    if (steps->cuts.range)
        text_printf(text, "The range %s marks the steps. ", steps->cuts.range);
    else if (steps->cuts.is_by_waits)
        text_printf(text, "No range marks the steps, so each is taken to end where the CPU waits for the GPU. ");
    else if (steps->is_chosen) /* the chosen steps may have more launches than the sequence */
        text_printf(text, "No range marks the steps, so a repeating sequence of launches is taken as one. ");
    else
        text_printf(text,
                    "No range marks the steps, so a repeating sequence of %s launches is taken as one; it may be only "
                    "a layer. ",
                    number_grouped(steps->launches, 0).text);
    if (run->start_up_ns > 0 && (steps->steady_from || run->start_up_ns > steps->mean_ns))
        text_printf(
            text, "The first %s, before step %zu, counts as start-up; --steps steady leaves it out of the tables too. ",
            styled_time(style, run->start_up_ns).text, steps->steady_from);
    if (!run->slow_count)
        return;
    text_printf(text, "The median is %s, and %zu %s slow:", styled_time(style, steps->median_ns).text, run->slow_count,
                run->slow_count > 1 ? "are" : "is");
    for (size_t i = 0; i < slow_steps_named(run); i++) {
        text_printf(text, "%s %s", i ? "," : "", styled_time(style, step_duration(&all[run->slowest[i]])).text);
        if (steps->is_numbered)
            text_printf(text, " (step %zu)", run->slowest[i]);
    }
    text_printf(text, "%s. ", run->slow_count > SLOW_STEPS_NAMED ? " and more" : "");
}

static const char *utilisation(const struct run_diagnosis *run, const struct text_style *style, struct arena *arena)
{
    const struct utilisation *use = &run->utilisation;
    struct text text = {0};
    if (!isnan(use->overall))
        text_printf(&text,
                    "Model FLOP utilisation %s = GPU busy %s x time in GEMMs, convolutions and attention %s x "
                    "their useful rate, %s of peak.%s",
                    styled_percent(style, use->overall).text, styled_percent(style, use->busy).text,
                    styled_percent(style, use->in_matrix_operators).text, styled_percent(style, use->of_peak).text,
                    names_the_profiler(run) ? " This leaves out the idle time that the profiler caused." : "");
    return text_finish(&text, arena);
}

struct run_sentences run_sentences(const struct run_diagnosis *run, const struct text_style *style, struct arena *arena)
{
    struct text text = {0};
    if (run->has_steps)
        describe_steps(&text, run, style);
    else if (strcmp(run->bound, "gpu") != 0)
        text_printf(&text, "No repeating step was found, so this includes any start-up; --from leaves that out. ");
    if (run->steps->is_part)
        text_printf(&text, "The run is long, so this rests on its middle%s. ",
                    run->has_steps ? "; --steps steady reads it all" : "; --from and --to choose another part");
    return (struct run_sentences){headline(run, style, arena), utilisation(run, style, arena),
                                  text_finish(&text, arena)};
}

void run_print_text(const struct run_diagnosis *run, const struct text_style *style, FILE *out)
{
    struct text text = {0};
    struct arena arena = {0};
    struct run_sentences sentences = run_sentences(run, style, &arena);
    terminal_paragraph(out, 0, STYLE_BOLD, sentences.headline);
    if (!run->finding_count || run->text != run->losses->text)
        terminal_paragraph(out, FINDING_INDENT, strcmp(run->bound, "gpu") == 0 ? STYLE_GREEN : STYLE_YELLOW, run->text);
    for (size_t i = 0; i < run->finding_count; i++) {
        text_printf(&text, "%s: %s", run_cause_names[run->losses[i].cause], run->losses[i].text);
        flush(&text, FINDING_INDENT, i ? STYLE_PLAIN : STYLE_YELLOW, out);
    }
    if (*sentences.utilisation)
        terminal_paragraph(out, FINDING_INDENT, STYLE_PLAIN, sentences.utilisation);
    text_printf(&text, "%s", sentences.basis);
    if (run->finding_count || *sentences.utilisation)
        text_printf(&text, "'rafter explain PATH run' shows the arithmetic.");
    while (text.length && text.bytes[text.length - 1] == ' ')
        text.bytes[--text.length] = '\0';
    flush(&text, FINDING_INDENT, STYLE_DIM, out);
    fputc('\n', out);
    arena_free(&arena);
}

void run_print_arithmetic(const struct run_diagnosis *run, const struct text_style *style, FILE *out)
{
    static const char *const numbers[] = {"GPU idle", "No kernel beside it", "Saved", "Would take", "Gain"};
    struct table table = {0};
    struct text text = {0};
    run_print_text(run, style, out);
    table_column(&table, "Cause", ALIGN_LEFT);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_column(&table, numbers[i], ALIGN_RIGHT);
    table_column(&table, "Largest part at", ALIGN_ELASTIC);
    for (const struct run_loss *loss = run->losses; loss < run->losses + run->loss_count; loss++) {
        bool is_mendable = loss->cause < CAUSE_PROFILER;
        table_cell(&table, "%s", run_cause_names[loss->cause]);
        table_cell(&table, "%s", styled_time(style, loss->idle_ns).text);
        table_cell(&table, "%s", styled_time(style, loss->exposed_ns > 0 ? loss->exposed_ns : NAN).text);
        table_cell(&table, "%s", styled_time(style, is_mendable ? loss->saved_ns : NAN).text);
        table_cell(&table, "%s", styled_time(style, is_mendable ? loss->predicted_ns : NAN).text);
        table_cell(&table, "%s", is_mendable ? number_grouped(loss->gain, 2).text : "-");
        char *place = loss->where.file ? user_line_text(&loss->where) : NULL;
        table_cell(&table, "%s", place ? place : is_mendable && loss->operator_name ? loss->operator_name : "-");
        free(place);
    }
    table_print(&table, out);
    struct number_text span = styled_time(style, run->span_ns), profiler = styled_time(style, run->profiler_ns);
    text_printf(
        &text,
        "Times are those of %s, as a mean over %zu GPU%s. Would take = %s - %s of the profiler's own - saved. "
        "Gain = (%s - %s) / would take; from %s on, it is a finding. Saved is the idle time that the host would "
        "have avoided had it not spent time on the cause, and the time of copies or collectives with no kernel "
        "beside them, as far as the host would have kept up. Savings overlap, so they do not add up.",
        run->has_steps ? "one step" : "the whole run", run->gpu_count, text_plural(run->gpu_count), span.text,
        profiler.text, span.text, profiler.text, number_exact(run_limit("least_gain")).text);
    if (run->profiler_host_ns > 0)
        text_printf(&text,
                    " The profiler's own is the idle time that rafter caused. The host spent %s on profiling, at "
                    "%s calls, including any pauses. That is the measured time in rafter's code, plus an estimate for "
                    "CUPTI: %s %% of each launch call, or of %s if the call took longer.",
                    styled_time(style, run->profiler_host_ns).text, number_grouped(run->profiled_calls, 0).text,
                    number_exact(run_limit("tracer_share")).text,
                    styled_time(style, run_limit("slowest_launch_ns")).text);
    if (!isnan(run->waiting_ns))
        text_printf(&text, " In collectives, a GPU waits %s for the others to arrive, mostly for GPU %d.",
                    styled_time(style, run->waiting_ns).text, run->slowest_gpu->ordinal);
    const struct utilisation *use = &run->utilisation;
    if (!isnan(use->overall))
        text_printf(&text,
                    " By their tensor shapes, the GEMMs, convolutions and attention need %s. They take %s, so their "
                    "useful rate is %s. The peak for their data types is %s.",
                    number_with_unit(use->useful_flops, "FLOP").text, styled_time(style, use->matrix_ns).text,
                    number_with_unit(use->rate, "GFLOP/s").text, number_with_unit(use->peak_rate, "GFLOP/s").text);
    fputc('\n', out);
    flush(&text, 0, STYLE_PLAIN, out);
}

static json_t *steps_json(const struct run_diagnosis *run)
{
    const struct steps *steps = run->steps;
    json_t *object = json_object(), *slow = json_array();
    json_out_set_number(object, "count", run->step_count);
    json_out_set_number(object, "steady_from", steps->is_numbered ? (double)steps->steady_from : NAN);
    json_out_set_number(object, "steady_count", (double)(steps->steady_to - steps->steady_from));
    json_out_set_number(object, "median_ns", steps->median_ns);
    json_out_set_number(object, "mean_ns", steps->mean_ns);
    json_out_set_number(object, "idle_ns", run->idle_ns);
    json_out_set_number(object, "launches", steps->launches);
    json_out_set_text(object, "range", steps->cuts.range);
    json_out_set_text(object, "estimate", steps->is_part ? "from the middle of the run" : NULL);
    json_out_set_number(object, "slow_count", (double)run->slow_count);
    for (size_t i = 0; i < slow_steps_named(run); i++) {
        json_t *step = json_object();
        json_out_set_number(step, "step", steps->is_numbered ? (double)run->slowest[i] : NAN);
        json_out_set_number(step, "total_ns", step_duration(&steps->cuts.steps.items[run->slowest[i]]));
        json_array_append_new(slow, step);
    }
    json_object_set_new(object, "slow", slow);
    return object;
}

static json_t *loss_json(const struct run_diagnosis *run, const struct run_loss *loss)
{
    json_t *object = json_pack("{s:s,s:o,s:o*}", "id", run_cause_names[loss->cause], "idle_ns",
                               json_out_number(loss->idle_ns), "where", breakdown_line_json(&loss->where));
    json_out_set_number(object, "exposed_ns", loss->exposed_ns > 0 ? loss->exposed_ns : NAN);
    json_out_set_number(object, "waiting_ns", loss->cause == CAUSE_COMMUNICATION ? run->waiting_ns : NAN);
    json_out_set_number(object, "predicted_ns", loss->cause < CAUSE_PROFILER ? loss->predicted_ns : NAN);
    json_out_set_number(object, "gain", loss->cause < CAUSE_PROFILER ? loss->gain : NAN);
    json_out_set_number(object, "host_ns",
                        loss->cause == CAUSE_PROFILER && run->profiler_host_ns > 0 ? run->profiler_host_ns : NAN);
    json_out_set_text(object, "text", loss->text);
    return object;
}

void run_set_json(json_t *object, const struct run_diagnosis *run)
{
    json_t *idle = json_array(), *losses = json_array(), *findings = json_array();
    const struct utilisation *use = &run->utilisation;
    if (run->has_steps)
        json_object_set_new(object, "steps", steps_json(run));
    for (const struct idle_total *total = run->idle; total < run->idle + run->idle_count; total++) {
        json_t *one = json_pack("{s:s,s:o,s:o*}", "id", run_cause_names[total->cause], "total_ns",
                                json_out_number(total->total_ns), "where", breakdown_line_json(&total->where));
        if (total->cause == CAUSE_UNKNOWN && run->unexamined_ns > 0)
            json_out_set_number(one, "unexamined_ns", run->unexamined_ns);
        json_array_append_new(idle, one);
    }
    for (size_t i = 0; i < run->loss_count; i++)
        json_array_append_new(i < run->finding_count ? findings : losses, loss_json(run, &run->losses[i]));
    json_object_set_new(object, "idle", idle);
    json_object_set_new(object, "verdict",
                        json_pack("{s:s,s:o,s:o,s:o,s:o}", "bound", run->bound, "text", json_out_text(run->text),
                                  "judged_ns", json_out_number(run->span_ns), "findings", findings, "other_losses",
                                  losses));
    if (isnan(use->useful_flops))
        return;
    json_t *factors = json_object();
    json_out_set_number(factors, "useful_flops", use->useful_flops);
    json_out_set_number(factors, "busy", use->busy);
    json_out_set_number(factors, "in_matrix_operators", use->in_matrix_operators);
    json_out_set_number(factors, "of_peak", use->of_peak);
    json_out_set_number(factors, "overall", use->overall);
    json_object_set_new(object, "utilisation", factors);
}

static void print_cell(const char *key, const char *name, const char *column, double value, const char *unit, FILE *out)
{
    struct number_text number = isnan(value) ? (struct number_text){""} : number_exact(value);
    const char *const fields[] = {"", key, "", name, column, number.text, unit};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        csv_out_field(out, fields[i], i + 1 == COUNT_OF(fields));
}

void run_print_csv(const struct run_diagnosis *run, FILE *out)
{
    fputs("kernel,key,id,name,column,value,unit\n", out);
    print_cell("run", run->bound, "bound", NAN, "", out);
    if (run->has_steps) {
        print_cell("run.steps", "", "count", run->step_count, "", out);
        print_cell("run.steps", "", "median_ns", run->steps->median_ns, "ns", out);
        print_cell("run.steps", "", "mean_ns", run->steps->mean_ns, "ns", out);
    }
    for (size_t i = 0; i < run->idle_count; i++)
        print_cell("run.idle", run_cause_names[run->idle[i].cause], "total_ns", run->idle[i].total_ns, "ns", out);
    for (size_t i = 0; i < run->finding_count; i++)
        print_cell("run.finding", run_cause_names[run->losses[i].cause], "gain", run->losses[i].gain, "x", out);
}

void step_change_print_text(const struct step_change *change, const struct text_style *style, FILE *out)
{
    struct text text = {0};
    text_printf(&text, "Step: %s -> %s (%+.1f %%)%s.", styled_time(style, change->before_ns).text,
                styled_time(style, change->after_ns).text, change->percent,
                isnan(change->noise_ns)  ? ", with too few steps to tell it from noise"
                : change->is_significant ? ", beyond the noise"
                                         : ", within the noise");
    if (change->profiler_ns > fmin(change->before_ns, change->after_ns) / 100)
        text_printf(&text, " This leaves out the idle time that the profiler caused.");
    flush(&text, 0, STYLE_BOLD, out);
    for (size_t i = 0; change->is_significant && i < change->part_count && i < PARTS_NAMED; i++) {
        const struct step_part *part = &change->parts[i];
        if (fabs(part->after_ns - part->before_ns) > fabs(change->after_ns - change->before_ns) / 20)
            text_printf(&text, "%s%s %s -> %s", text.length ? "; " : "Of that: ",
                        strcmp(part->name, "unknown") == 0 ? "idle for an unknown cause" : part->name,
                        styled_time(style, part->before_ns).text, styled_time(style, part->after_ns).text);
    }
    text_printf(&text, "%s", text.length ? "." : "");
    if (!change->is_comparable)
        text_printf(&text, "%sThe two steps differ widely in their launches, and may not be the same loop.",
                    text.length ? " " : "");
    flush(&text, 0, STYLE_PLAIN, out);
}

json_t *step_change_json(const struct step_change *change)
{
    json_t *parts = json_array();
    for (const struct step_part *part = change->parts; part < change->parts + change->part_count; part++)
        json_array_append_new(parts,
                              json_pack("{s:s,s:o,s:o}", "id", part->name, "baseline_ns",
                                        json_out_number(part->before_ns), "new_ns", json_out_number(part->after_ns)));
    return json_pack("{s:o,s:o,s:o,s:o,s:b,s:b,s:o}", "baseline_ns", json_out_number(change->before_ns), "new_ns",
                     json_out_number(change->after_ns), "change", json_out_number(change->percent), "noise_ns",
                     json_out_number(change->noise_ns), "significant", change->is_significant, "comparable",
                     change->is_comparable, "parts", parts);
}
