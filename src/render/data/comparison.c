#include <math.h>

#include "render/data/analysis_json.h"
#include "render/data/csv_out.h"
#include "render/views/comparison_out.h"
#include "render/views/run_out.h"

static json_t *change_json(const struct time_change *change)
{
    return json_pack("{s:o,s:o,s:o,s:o,s:b}", "baseline_ns", json_out_number(change->before_ns), "new_ns",
                     json_out_number(change->after_ns), "change", json_out_number(change->percent), "noise_ns",
                     json_out_number(change->noise_ns), "significant", change->is_significant);
}

static json_t *metric_json(const struct result *before, const struct result *after)
{
    return json_pack("{s:o*,s:o*,s:o}", "baseline", before ? analysis_json_result(before) : NULL, "new",
                     after ? analysis_json_result(after) : NULL, "change",
                     json_out_number(before && after ? comparison_percent(before->overall, after->overall) : NAN));
}

static json_t *side_json(const struct diagnosis *diagnosis, const struct kernel_diagnosis *kernel)
{
    return kernel ? analysis_json_kernel(diagnosis, kernel) : NULL;
}

static json_t *pair_json(const struct comparison *comparison, const struct kernel_pair *pair)
{
    struct arena arena = {0};
    json_t *causes = json_array(), *metrics = json_object();
    for (const struct cause *cause = pair->causes; cause < pair->causes + pair->cause_count; cause++) {
        json_t *object = json_pack("{s:s,s:o,s:o,s:o}", "key", cause->after->output->key, "baseline",
                                   json_out_number(cause->before->plain), "new", json_out_number(cause->after->plain),
                                   "unit", json_out_text(cause->after->output->definition->unit));
        json_out_set_text(object, "estimate",
                          cause->after->estimate ? cause->after->estimate : cause->before->estimate);
        json_out_set_text(object, "finding", cause->finding ? cause->finding->id : NULL);
        analysis_json_set_place(object, cause->finding ? cause->finding->place : NULL, pair->group);
        json_array_append_new(causes, object);
    }
    for (const char **key = pair_shown_keys(pair, &arena); *key; key++)
        json_object_set_new(
            metrics, *key,
            metric_json(kernel_result(pair->before->results, *key), kernel_result(pair->after->results, *key)));
    arena_free(&arena);
    return json_pack("{s:o,s:s,s:o*,s:o*,s:o,s:o,s:o,s:o}", "name", json_out_text(pair->group->name), "status",
                     pair_status_names[pair_status(pair)], "baseline", side_json(comparison->before, pair->before),
                     "new", side_json(comparison->after, pair->after), "time", change_json(&pair->launch),
                     "total_change_ns", json_out_number(pair->total_change_ns), "causes", causes, "metrics", metrics);
}

static json_t *groups_json(const struct group_changes *groups)
{
    json_t *array = json_array();
    for (size_t i = 0; i < groups->changes.count; i++) {
        const struct group_change *change = &groups->changes.items[i];
        json_array_append_new(array,
                              json_pack("{s:o,s:o,s:o,s:o,s:o,s:o}", "name", json_out_text(change->name), "baseline_ns",
                                        json_out_number(change->time_ns[0]), "new_ns",
                                        json_out_number(change->time_ns[1]), "change", json_out_number(change->percent),
                                        "baseline_dispatches", json_out_number(change->dispatches[0]), "new_dispatches",
                                        json_out_number(change->dispatches[1])));
    }
    return array;
}

static void print_run(const char *member, const char *path, const struct diagnosis *diagnosis, FILE *out)
{
    fprintf(out, ",\n \"%s\": ", member);
    json_out_after("{\"path\": ", json_out_text(path), out);
    if (diagnosis->analysis.selection.scope.text)
        json_out_after(", \"filter\": ", json_out_text(diagnosis->analysis.selection.scope.text), out);
    fputs(", \"devices\": ", out);
    analysis_json_print_devices(diagnosis->analysis.recording, out);
    json_out_after(", \"warnings\": ", analysis_json_warnings(&diagnosis->analysis), out);
    fputc('}', out);
}

int comparison_print_json(const struct comparison_view *view, FILE *out, struct error *err)
{
    struct comparison *comparison = view->comparison;
    json_t *rules = json_array();
    for (const struct rule_outcome *outcome = view->outcomes; outcome < view->outcomes + view->outcome_count;
         outcome++) {
        json_t *remarks = json_array();
        for (const char *const *remark = outcome->remarks; *remark; remark++)
            json_array_append_new(remarks, json_out_text(*remark));
        json_array_append_new(rules, json_pack("{s:o,s:b,s:o}", "rule", json_out_text(outcome->rule->text), "failed",
                                               outcome->failed, "remarks", remarks));
    }
    fprintf(out, "{\"schema\": %d", JSON_SCHEMA);
    if (comparison->step.is_known)
        json_out_after(",\n \"step\": ", step_change_json(&comparison->step), out);
    json_out_after(",\n \"total\": ", change_json(&comparison->total), out);
    if (view->groups->by != BY_KERNEL) {
        json_out_after(",\n \"groups_per_step\": ", json_boolean(comparison->is_per_step), out);
        json_out_after(",\n \"groups\": ", groups_json(view->groups), out);
    }
    json_out_after(",\n \"rules\": ", rules, out);
    fputs(",\n \"kernels\": [", out);
    for (size_t i = 0; i < comparison->pair_count; i++) {
        if (comparison_load(comparison, &comparison->pairs[i], err) < 0)
            return -1;
        json_out_after(i ? ",\n  " : "\n  ", pair_json(comparison, &comparison->pairs[i]), out);
    }
    fputc(']', out);
    print_run("baseline", view->paths[0], comparison->before, out);
    print_run("new", view->paths[1], comparison->after, out);
    fputs("}\n", out);
    return 0;
}

static void print_csv_values(const double values[3], FILE *out)
{
    for (size_t i = 0; i < 3; i++)
        csv_out_field(out, isnan(values[i]) ? "" : number_exact(values[i]).text, false);
}

static void print_csv_group(const struct group_change *change, bool is_per_step, FILE *out)
{
    csv_out_field(out, change->name, false);
    csv_out_field(out, "group", false);
    csv_out_field(out, is_per_step ? "step_ns" : "total_ns", false);
    print_csv_values((const double[]){change->time_ns[0], change->time_ns[1], change->percent}, out);
    fputs("ns,0\n", out);
}

static void print_csv_row(const struct kernel_pair *pair, const char *key, FILE *out)
{
    const struct result *before = pair->before ? kernel_result(pair->before->results, key) : NULL;
    const struct result *after = pair->after ? kernel_result(pair->after->results, key) : NULL;

    double values[] = {before ? before->overall : NAN, after ? after->overall : NAN, NAN};
    bool is_cause = false;
    if (!before && !after)
        return;
    values[2] = comparison_percent(values[0], values[1]);
    for (size_t i = 0; i < pair->cause_count; i++)
        is_cause |= pair->causes[i].after == after;
    csv_out_field(out, pair->group->name, false);
    csv_out_field(out, pair_status_names[pair_status(pair)], false);
    csv_out_field(out, key, false);
    print_csv_values(values, out);
    csv_out_field(out, (after ? after : before)->output->unit, false);
    csv_out_field(out, is_cause ? "1" : "0", true);
}

int comparison_print_csv(const struct comparison_view *view, FILE *out, struct error *err)
{
    fputs("kernel,status,key,baseline,new,change,unit,cause\n", out);
    for (size_t i = 0; i < view->groups->changes.count; i++)
        print_csv_group(&view->groups->changes.items[i], view->comparison->is_per_step, out);
    for (const struct kernel_pair *pair = view->comparison->pairs;
         pair < view->comparison->pairs + view->comparison->pair_count; pair++) {
        struct arena arena = {0};
        if (comparison_load(view->comparison, pair, err) < 0)
            return -1;
        const char **keys = pair_shown_keys(pair, &arena);
        if (!*keys)
            print_csv_row(pair, "time", out);
        for (; *keys; keys++)
            print_csv_row(pair, *keys, out);
        arena_free(&arena);
    }
    return 0;
}
