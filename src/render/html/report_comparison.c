#include "render/html/report_comparison.h"

#include <math.h>

#include "render/views/comparison_out.h"

static const struct text_style style = {.decimals = -1};

static json_t *signed_time(double ns)
{
    return json_sprintf("%s%s", ns > 0 ? "+" : "", styled_time(&style, ns).text);
}

static json_t *times_json(double before_ns, double after_ns)
{
    return json_pack("[s,s]", styled_time(&style, before_ns).text, styled_time(&style, after_ns).text);
}

/* "noise" is absent where there are too few launches or steps to tell it. */
static json_t *change_json(const struct time_change *change)
{
    json_t *object = json_pack("{s:o,s:s,s:o,s:b,s:b}", "times", times_json(change->before_ns, change->after_ns),
                               "change", comparison_change_text(change->percent).text, "difference",
                               signed_time(change->after_ns - change->before_ns), "significant", change->is_significant,
                               "slower", change->after_ns > change->before_ns);
    if (!isnan(change->noise_ns) && change->before_ns > 0 && change->after_ns > 0) {
        json_out_set_text(object, "noise", number_duration(change->noise_ns).text);
        json_out_set_text(object, "noiseShare",
                          styled_percent(&style, 100 * change->noise_ns / change->before_ns).text);
    }
    return object;
}

static const double smallest_part = 0.0005; /* of a step; less would be shown as 0.0 % */

static json_t *step_json(const struct step_change *step)
{
    json_t *object = change_json(&(struct time_change){step->before_ns, step->after_ns, step->percent, step->noise_ns,
                                                       step->is_significant}),
           *parts = json_array();
    for (const struct step_part *part = step->parts; part < step->parts + step->part_count; part++)
        if (fmax(part->before_ns / step->before_ns, part->after_ns / step->after_ns) >= smallest_part)
            json_array_append_new(parts, json_pack("{s:s,s:o,s:o}", "id", part->name, "times",
                                                   times_json(part->before_ns, part->after_ns), "difference",
                                                   signed_time(part->after_ns - part->before_ns)));
    json_object_update_new(object, json_pack("{s:o,s:b}", "parts", parts, "comparable", step->is_comparable));
    return object;
}

static json_t *value_json(const struct result *result)
{
    return json_sprintf("%s%s", result->estimate ? "~" : "",
                        number_with_unit(result->plain, result->output->definition->unit).text);
}

static json_t *cause_json(const struct cause *cause)
{
    const struct output *output = cause->after->output;
    json_t *object = json_pack("{s:o,s:o,s:[o*,o*]}", "key", json_out_text(output->key), "title",
                               json_out_text(*output->definition->name ? output->definition->name : output->key),
                               "values", value_json(cause->before), value_json(cause->after));
    json_out_set_text(object, "finding", cause->finding ? cause->finding->id : NULL);
    json_out_set_text(object, "line", cause->finding ? cause->finding->line : NULL);
    return object;
}

static json_int_t index_in(const struct diagnosis *diagnosis, const struct kernel_diagnosis *kernel)
{
    return kernel ? kernel - diagnosis->kernels : -1;
}

static json_t *pair_json(const struct comparison *comparison, const struct kernel_pair *pair)
{
    json_t *object = change_json(&pair->launch), *causes = json_array(), *launches = json_array();
    for (size_t i = 0; i < pair->cause_count; i++)
        json_array_append_new(causes, cause_json(&pair->causes[i]));
    for (size_t side = 0; side < 2; side++)
        json_array_append_new(launches,
                              json_integer(pair->groups[side] ? (json_int_t)pair->groups[side]->dispatch_count : 0));
    json_object_update_new(
        object, json_pack("{s:[I,I],s:s,s:o,s:o,s:o}", "kernels", index_in(comparison->before, pair->before),
                          index_in(comparison->after, pair->after), "status", pair_status_names[pair_status(pair)],
                          "launches", launches, "total", signed_time(pair->effect_ns), "causes", causes));
    double own_ns[2];
    if (pair->before && pair->after && pair->launch.is_significant && pair_own_times(pair, own_ns))
        json_object_set_new(object, "once", times_json(own_ns[0], own_ns[1]));
    return object;
}

json_t *report_comparison(const struct comparison *comparison)
{
    json_t *pairs = json_array();
    for (const struct kernel_pair *pair = comparison->pairs; pair < comparison->pairs + comparison->pair_count; pair++)
        if (pair->before || pair->after)
            json_array_append_new(pairs, pair_json(comparison, pair));
    json_t *step_counts = comparison->is_per_step ? json_pack("[f,f]", comparison->before->run->step_count,
                                                              comparison->after->run->step_count)
                                                  : NULL;
    return json_pack("{s:o*,s:o,s:o*,s:o*,s:o}", "stepCounts", step_counts, "total", change_json(&comparison->total),
                     "step", comparison->step.is_known ? step_json(&comparison->step) : NULL, "once",
                     comparison->has_overlap ? times_json(comparison->once_ns[0], comparison->once_ns[1]) : NULL,
                     "pairs", pairs);
}
