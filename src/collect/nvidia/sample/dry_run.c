#include "collect/nvidia/sample/dry_run.h"

#include "collect/nvidia/exact/chip.h"
#include "collect/nvidia/sample/sample_plan.h"
#include "collect/nvidia/session/turns.h"
#include "metric/needs.h"

static bool is_planned(const void *context, const char *counter)
{
    const struct sample_plan *plan = context;
    bool is_found = text_starts_with(counter, "nvml__") || names_find(&plan->constants, counter) != NAME_ABSENT;
    for (size_t i = 0; i < plan->sets.count; i++)
        is_found |= names_find(&plan->sets.items[i], counter) != NAME_ABSENT;
    return is_found;
}

static int sort_metrics(const struct needs_query *query, struct collect_plan *summary, struct error *err)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < query->catalog->definitions.count; i++) {
        const struct definition *definition = &query->catalog->definitions.items[i];
        struct names needed = {0};
        struct text missing = {0};
        if (!definition->is_metric || definition->removed)
            continue;
        status = needs_of_definition(query, definition, &needed, &missing, err);
        if (missing.length)
            collect_plan_leave_out(summary, definition->key, missing.bytes);
        summary->metric_count += !missing.length;
        names_free(&needed);
        free(missing.bytes);
    }
    return status;
}

int sample_dry_run(const struct collect_request *request, const struct device *device, const char *cupti_path,
                   const char *chip_name, struct collect_plan *summary, struct error *err)
{
    struct pass_counter chip;
    struct sample_plan plan = {0};
    struct catalog catalog = {0};
    if (chip_open_for_sampling(cupti_path, chip_name, &chip, err) < 0)
        return -1;
    struct sample_wishes wishes = {device->arch, request->metrics_files, turns_are_wanted(request, false)};
    int status = sample_plan_make(&wishes, &chip, &plan, err);
    if (status < 0 && !err->is_usage)
        error_prefix(err, "%s does not know how to sample the %s", cupti_path, chip_name);
    if (status == 0 && (status = catalog_load(&catalog, "nvidia", device->arch, request->metrics_files, err)) == 0)
        status = sort_metrics(&(struct needs_query){&catalog, device, is_planned, &plan}, summary, err);
    for (size_t set = 0; set < plan.sets.count; set++) {
        struct names *pass = ARRAY_PUSH(summary->passes);
        for (size_t i = 0; i < plan.sets.items[set].count; i++)
            names_add(pass, plan.sets.items[set].items[i]);
    }
    summary->note = arena_printf(&summary->arena,
                                 "In the default mode the program runs once. The first pass is sampled most of the "
                                 "time, and any others take short turns. Checked against %s for %s.",
                                 cupti_path, chip_name);
    summary->device = device->name;
    summary->arch = device->arch;
    catalog_free(&catalog);
    sample_plan_free(&plan);
    free(chip.context);
    return status;
}
