#include "render/html/report_kernel.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/symbol.h"
#include "diagnose/work.h"
#include "render/text/style.h"
#include "render/views/explanation.h"

/* In bytes. Template arguments can make a name as long as the rest of the page. */
enum { NAME_LIMIT = 1000, SHORT_NAME_LIMIT = 200 };

static const struct text_style style = {.decimals = -1};

struct sheet {
    struct diagnosis *diagnosis;
    const struct kernel_diagnosis *kernel;
    struct report_pool *pool;
    enum report_depth depth;
    struct arena arena;
};

static const char *remarks_on(struct sheet *sheet, const struct kernel_results *kernel, const struct result *result)
{
    const char *basis = explanation_basis(kernel, result, &sheet->arena);
    return result->suspect ? arena_printf(&sheet->arena, "This cannot be right: %s. %s", result->suspect, basis)
                           : basis;
}

/* [shown text, value, state, tree, peak's tree or -1, remarks, title, share of peak, its tree or -1]; strings are pool
 * indices. */
static int describe_result(struct sheet *sheet, const struct kernel_results *kernel, const struct result *result,
                           json_t *metrics, struct error *err)
{
    struct report_pool *pool = sheet->pool;
    const struct output *output = result->output;
    struct explained explained = {.value = {EXPLAIN_FORMULA, output->key, output->unit, output->definition->about, "",
                                            "", NAN, .missing = result->missing}};
    if (!result->missing &&
        explain_result(&sheet->diagnosis->analysis, kernel, result, &sheet->arena, &explained, err) < 0)
        return -1;
    const char *state = result->missing ? "missing" : result->suspect ? "suspect" : result->estimate ? "estimate" : "";
    double share = result_share_of_peak(result);
    json_object_set_new(
        metrics, output->key,
        json_pack("[i,o,i,i,i,i,i,i,i]",
                  report_pool_string(pool, result->missing ? "missing"
                                                           : number_with_unit(result->overall, output->unit).text),
                  json_out_number(result->overall), report_pool_string(pool, state),
                  report_pool_tree(pool, &explained.value),
                  explained.peak ? report_pool_tree(pool, explained.peak) : -1,
                  report_pool_string(pool, remarks_on(sheet, kernel, result)),
                  report_pool_string(pool, output->definition->name),
                  report_pool_string(pool, isnan(share) ? "" : number_with_unit(share, "%").text),
                  explained.of_peak ? report_pool_tree(pool, explained.of_peak) : -1));
    arena_free(&sheet->arena);
    return 0;
}

static bool is_in_brief(const struct sheet *sheet, const struct work *work, const char *key)
{
    const struct kernel_diagnosis *kernel = sheet->kernel;
    static const char *const keys[] = {"time", "flops.rate", "dram.rate"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    for (size_t i = 0; sheet->depth != REPORT_BRIEF && i < kernel->advice.count; i++) {
        const struct finding *finding = &kernel->advice.findings[i];
        if (strcmp(key, finding->metric) == 0 ||
            (text_starts_with(key, "advice.") && strcmp(key + strlen("advice."), finding->id) == 0))
            return true;
    }
    return (sheet->depth == REPORT_ALL && text_starts_with(key, "gap.")) ||
           (work->is_integer && strcmp(key, work->key) == 0) ||
           (kernel->verdict.key && strcmp(key, kernel->verdict.key) == 0);
}

static int describe_results(struct sheet *sheet, const struct kernel_results *kernel, bool in_detail, json_t *metrics,
                            struct error *err)
{
    struct work work = work_dominant(sheet->kernel->judged);
    for (const struct result *result = kernel->results; result < kernel->results + kernel->model->outputs.count;
         result++)
        if ((in_detail ? result->output->definition->is_metric : is_in_brief(sheet, &work, result->output->key)) &&
            describe_result(sheet, kernel, result, metrics, err) < 0)
            return -1;
    return 0;
}

/* NULL unless the kernel's arithmetic is mostly on integers. */
static json_t *integer_rate(const struct kernel_results *kernel)
{
    struct work work = work_dominant(kernel);
    double rate = work.is_integer ? kernel_ratio(kernel, work.key, "time") : NAN;
    return isfinite(rate) ? json_pack("{s:s,s:f,s:s}", "shown", number_with_unit(rate, "GOP/s").text, "value", rate,
                                      "key", work.key)
                          : NULL;
}

/* A number of the table that is no metric: [shown text, value, tree]. */
static json_t *figure(struct sheet *sheet, const char *name, double value, const char *unit, const char *about,
                      const char *formula, const char *with_values)
{
    struct explanation node = {EXPLAIN_FORMULA, name,        unit,  about,
                               formula,         with_values, value, .missing = isnan(value) ? "it is not known" : NULL};
    struct number_text shown =
        isnan(value) || *unit == '%' ? styled_percent(&style, value) : number_with_unit(value, unit);
    return json_pack("[s,o,i]", shown.text, json_out_number(value), report_pool_tree(sheet->pool, &node));
}

static json_t *figures(struct sheet *sheet)
{
    const struct group *group = sheet->kernel->results->group;
    struct number_text total = number_significant(group->total_ns, 6),
                       overlap = number_significant(sheet->kernel->overlap_ns, 6),
                       all = number_significant(sheet->diagnosis->overview.whole_ns, 6);
    return json_pack("{s:o,s:o,s:o}", "total",
                     figure(sheet, "total time", group->total_ns, "ns",
                            "The sum of the durations of the kernel's launches.", "", ""),
                     "launches",
                     figure(sheet, "launches", (double)group->dispatch_count, "",
                            "The selected launches of the kernel, counted in the recording.", "", ""),
                     "share",
                     figure(sheet, "share of time", sheet->kernel->time_share, "%",
                            "Of the time of all kernels. Where kernels overlap, that time is counted once.",
                            "100 * (total time - overlap) / time of all kernels",
                            arena_printf(&sheet->arena, "100 * (%s - %s) / %s", total.text, overlap.text, all.text)));
}

static json_t *waterfall(const struct kernel_results *kernel)
{
    struct gap_step steps[GAP_STEP_LIMIT];
    size_t count = gap_steps(kernel, steps);
    json_t *bars = json_array();
    if (count)
        json_array_append_new(bars,
                              json_pack("{s:s,s:f,s:s}", "key", "flops.rate", "share", 100.0, "rate",
                                        number_with_unit(kernel_result(kernel, "flops.rate")->peak, "GFLOP/s").text));
    for (size_t i = 0; i < count; i++)
        json_array_append_new(bars, json_pack("{s:s,s:s,s:f,s:s}", "key", steps[i].factor->output->key, "factor",
                                              styled_percent(&style, steps[i].percent).text, "share", steps[i].share,
                                              "rate", number_with_unit(steps[i].rate, "GFLOP/s").text));
    return bars;
}

static json_t *chart_json(const struct memory_chart *chart)
{
    json_t *parts = json_array();
    for (const struct chart_part *part = chart->parts; part < chart->parts + chart->part_count; part++) {
        json_t *values = json_array();
        for (size_t i = 0; i < part->value_count; i++)
            json_array_append_new(
                values, json_pack("[s,s,i]", part->values[i].label, part->values[i].key, (int)part->values[i].flow));
        json_array_append_new(parts,
                              json_pack("{s:s?,s:i,s:i,s:i,s:o}", "title", part->title, "level", (int)part->level,
                                        "column", (int)part->column, "span", (int)part->span, "values", values));
    }
    return json_pack("{s:i,s:o}", "columns", (int)chart->column_count, "parts", parts);
}

static json_t *finding_json(struct sheet *sheet, const struct finding *finding)
{
    const struct code_place *place = finding->place;
    json_t *object = json_pack("{s:o,s:o,s:i,s:i,s:o}", "id", json_out_text(finding->id), "key",
                               json_out_text(finding->metric), "text", report_pool_string(sheet->pool, finding->text),
                               "worth", report_pool_string(sheet->pool, finding->worth), "gain",
                               json_out_text(number_significant(finding->gain, 3).text));
    if (place && place->file) {
        json_out_set_text(object, "file", place->file);
        json_out_set_number(object, "line", (double)place->line);
    }
    return object;
}

static json_t *verdict_json(struct sheet *sheet)
{
    const struct kernel_diagnosis *kernel = sheet->kernel;
    const struct verdict *verdict = &kernel->verdict;
    json_t *object =
        json_pack("{s:s,s:o,s:o,s:o,s:s}", "bound", bound_names[verdict->bound], "evidence",
                  json_out_text(verdict->evidence), "next", json_out_text(verdict->next_step), "share",
                  json_out_number(verdict->share), "shareText", styled_percent(&style, verdict->share).text);
    json_t *findings = json_array();
    for (size_t i = 0; i < kernel->advice.count; i++)
        json_array_append_new(findings, finding_json(sheet, &kernel->advice.findings[i]));
    json_object_set_new(object, "findings", findings);
    json_out_set_text(object, "key", verdict->key);
    json_out_set_text(object, "estimate", verdict->estimate);
    json_out_set_text(object, "gap", verdict->gap);
    return object;
}

int report_kernel(struct diagnosis *diagnosis, size_t index, enum report_depth depth, struct report_pool *pool,
                  json_t **out, struct error *err)
{
    struct sheet sheet = {diagnosis, &diagnosis->kernels[index], pool, depth, {0}};
    bool in_detail = depth == REPORT_ALL;
    const struct kernel_results *kernel = sheet.kernel->results, *judged = sheet.kernel->judged;
    struct memory_chart chart = {0};
    json_t *metrics = json_object();
    *out = json_pack(
        "{s:I,s:o,s:o,s:b,s:o,s:o,s:o}", "rank", (json_int_t)kernel->group->rank, "name",
        json_out_text(symbol_abridge(&sheet.arena, kernel->group->name, NAME_LIMIT)), "shortName",
        json_out_text(symbol_abridge(&sheet.arena, styled_name(&style, kernel->group, &sheet.arena), SHORT_NAME_LIMIT)),
        "detailed", in_detail, "figures", figures(&sheet), "verdict", verdict_json(&sheet), "metrics", metrics);
    int status = in_detail ? diagnosis_memory_chart(diagnosis, kernel, &chart, err) : 0;
    if (status == 0)
        status = describe_results(&sheet, kernel, in_detail, metrics, err);
    if (status == 0 && judged != kernel) {
        json_object_set_new(*out, "judged", json_object());
        status = describe_results(&sheet, judged, false, json_object_get(*out, "judged"), err);
    }
    json_object_update_new(*out, json_pack("{s:o*}", "integerRate", integer_rate(judged)));
    const struct main_caller *caller = &sheet.kernel->caller;
    if (caller->names[ASPECT_OPERATOR])
        json_object_set_new(
            *out, "operator",
            json_pack("[i,s]",
                      report_pool_string(
                          pool, symbol_abridge(&sheet.arena, caller->names[ASPECT_OPERATOR], SHORT_NAME_LIMIT)),
                      number_grouped(caller->shares[ASPECT_OPERATOR], 0).text));
    if (in_detail)
        json_object_update_new(*out,
                               json_pack("{s:o,s:o}", "waterfall", waterfall(judged), "chart", chart_json(&chart)));
    arena_free(&sheet.arena);
    return status;
}
