#include "metric/analysis.h"

#include <math.h>
#include <string.h>

#include "code/matrix_census.h"
#include "gpu/amd_device.h"
#include "gpu/architecture.h"
#include "metric/blocks.h"
#include "metric/outputs.h"
#include "metric/overall.h"
#include "metric/renumber.h"

/* Up to this many launches, reading them all is quick, and summaries would only hide the odd one with impossible
 * counts. */
enum { SHORT_RUN_LAUNCHES = 100000 };

static bool is_recorded(const void *context, const char *counter)
{
    const struct analysis *analysis = context;
    struct code_input input;
    if (names_find(&analysis->recording->counters, counter) != NAME_ABSENT)
        return true;
    bool has_samples = analysis->code.profiles.count, has_census = analysis->recording->matrix_instructions.count;
    return (has_samples || has_census) && code_input_parse(counter, &input) &&
           (has_samples || matrix_census_tells(&input));
}

/* A GPU that the tables do not know still has its vendor's counters. */
static const char *vendor_of(const struct recording *recording, const struct device *device)
{
    size_t count = 0, letters = strcspn(device->arch, "0123456789");
    const struct architecture *all = architectures_all(&count);
    for (size_t i = 0; letters && i < count; i++)
        if (strncmp(all[i].name, device->arch, letters) == 0)
            return all[i].vendor;
    return recording_property(recording, "vendor");
}

static unsigned absent_fields(const struct scan *scan)
{
    const struct ranking *ranking = &scan->selection->ranking;
    struct dispatch any = {.duration_ns = ranking->kernels.items[0].total_ns};
    unsigned absent = (1U << DISPATCH_FIELD_COUNT) - 1;
    for (any.shape = 0; any.shape < scan->recording->shapes.count; any.shape++)
        for (enum dispatch_field field = 0; ranking->shape_ran[any.shape] && field < DISPATCH_FIELD_COUNT; field++)
            absent &= ~((unsigned)!isnan(scan_field(scan, &any, field)) << field);
    for (size_t caller = 0; caller < scan->recording->callers.count; caller++)
        absent &= ~((unsigned)scan->work[caller].is_one_kernel << DISPATCH_USEFUL_FLOPS);
    return absent;
}

/* The formulas, and rocprof-compute's ids for them. */
static int load_tables(struct analysis *analysis, struct model *model, struct error *err)
{
    if (catalog_load(&model->catalog, model->vendor, model->device->arch, analysis->request.metric_files, err) < 0)
        return -1;
    if (analysis->request.verdicts_only && !analysis->request.ids_folder)
        return 0;
    if (alias_table_load(&analysis->arena, model->device, &model->aliases, err) < 0)
        return -1;
    return renumber_ids(&analysis->arena, model->device->arch, analysis->request.ids_folder, &model->aliases, err);
}

static int prepare_model(struct analysis *analysis, uint32_t index, bool *matched, struct error *err)
{
    const struct recording *recording = analysis->recording;
    struct model *model = &analysis->models[index];
    const struct device *device = &recording->devices.items[analysis->selection.ranking.models.items[index]];
    double useful_flops = analysis->request.useful_flops > 0 ? analysis->request.useful_flops : NAN;
    model->device = device;
    model->vendor = vendor_of(recording, device);
    /* Its reader has said so, and how to name the GPU. */
    bool is_unnamed = !*device->arch && strcmp(device->name, AMD_DEVICE_UNNAMED) == 0;
    if (!architecture_find(device->arch) && !is_unnamed)
        analysis_warn(analysis, "the architecture of %s%s%s is not known, so it has no peaks",
                      *device->name ? device->name : "the GPU", *device->arch ? ", " : "",
                      *device->arch ? arena_printf(&analysis->arena, "%s,", device->arch) : "");
    bool is_long = analysis->selection.ranking.dispatch_count > SHORT_RUN_LAUNCHES;
    model->scan = (struct scan){.recording = recording,
                                .selection = &analysis->selection,
                                .model = index,
                                .program = &model->program,
                                .code = &analysis->code,
                                .work = useful_work_of_callers(recording, &analysis->arena),
                                .useful_flops = useful_flops,
                                .units = device_value(device, "units"),
                                .detail = analysis->request.overall_only && is_long ? SUMMARIES_SUFFICE : EVERY_LAUNCH};
    model->program = (struct program){.catalog = &model->catalog,
                                      .device = device,
                                      .has_counter = is_recorded,
                                      .context = analysis,
                                      .absent_fields = absent_fields(&model->scan)};
    return load_tables(analysis, model, err) < 0 ? -1 : outputs_bind(analysis, model, matched, err);
}

static int prepare_models(struct analysis *analysis, struct error *err)
{
    const char *const *blocks = analysis->request.blocks;
    size_t block_count = 0;
    while (blocks && blocks[block_count])
        block_count++;
    bool *matched = arena_alloc(&analysis->arena, block_count, sizeof *matched);
    const struct group *groups = analysis->selection.groups.items;
    for (size_t i = 0; i < analysis->selection.groups.count; i++) {
        const struct group *group = &groups[i];
        if (!analysis->models[group->model].device && prepare_model(analysis, group->model, matched, err) < 0)
            return -1;
    }
    const struct model *first = analysis->selection.groups.count ? analysis_first_model(analysis) : NULL;
    for (size_t i = 0; first && i < block_count; i++)
        if (!matched[i])
            return blocks_refuse(&first->catalog, &first->aliases, first->device->arch, blocks[i], err);
    return 0;
}

static struct kernel_results make_results(struct analysis *analysis, const struct model *model, uint32_t tally)
{
    struct kernel_results kernel = {model->scan.tallies.items[tally].group, model, .tally = tally};
    double *values = memory_alloc(model->program.steps.count, sizeof *values);
    kernel.results = arena_alloc(&analysis->results_arena, model->outputs.count, sizeof *kernel.results);
    for (size_t i = 0; i < model->outputs.count; i++)
        kernel.results[i] = outputs_result(analysis, model, tally, &model->outputs.items[i], values);
    free(values);
    return kernel;
}

int analysis_evaluate(struct analysis *analysis, const uint32_t *groups, size_t count, struct error *err)
{
    struct arena *arena = &analysis->results_arena;
    arena_free(arena);
    analysis->kernel_count = 0;
    for (size_t i = 0; i < analysis->selection.ranking.models.count; i++)
        if (analysis->models[i].device && scan_run(&analysis->models[i].scan, groups, count, err) < 0)
            return -1;
    analysis->kernels = arena_alloc(arena, count, sizeof *analysis->kernels);
    for (size_t i = 0; i < count; i++) {
        const struct model *model = &analysis->models[analysis->selection.groups.items[groups[i]].model];
        uint32_t tally = model->scan.tally_of[groups[i]], main_class = model->scan.tallies.items[tally].main_class;
        bool is_split = main_class != NOT_SELECTED;
        struct kernel_results *kernel = &analysis->kernels[analysis->kernel_count++];
        *kernel = make_results(analysis, model, is_split && analysis->request.main_class_only ? main_class : tally);
        kernel->index = groups[i];
        if (is_split && !analysis->request.main_class_only) {
            kernel->main_class = arena_alloc(arena, 1, sizeof *kernel);
            *kernel->main_class = make_results(analysis, model, main_class);
            kernel->main_class->index = groups[i];
        }
    }
    return 0;
}

int analysis_evaluate_from(struct analysis *analysis, size_t first, struct error *err)
{
    size_t left = analysis->selection.groups.count - first, most = analysis->request.kernels_at_once;
    size_t count = left < most ? left : most;
    uint32_t *groups = memory_alloc(count, sizeof *groups);
    for (size_t i = 0; i < count; i++)
        groups[i] = (uint32_t)(first + i);
    int status = analysis_evaluate(analysis, groups, count, err);
    free(groups);
    return status;
}

int analysis_select(const struct recording *recording, const struct analysis_request *request, struct analysis *out,
                    struct error *err)
{
    *out = (struct analysis){.recording = recording, .request = *request};
    const char *partial = recording_property(recording, "partial");
    if (partial)
        analysis_warn(out, "the recording is partial: %s", partial);
    for (size_t i = 0; i < recording->warnings.count; i++)
        names_add(&out->warnings, recording->warnings.items[i]);
    out->request.kernels_at_once = request->kernels_at_once ? request->kernels_at_once : KERNELS_AT_ONCE;
    return selection_make(recording, &request->filter, &out->selection, err);
}

int analysis_start(struct analysis *analysis, struct error *err)
{
    analysis->models =
        arena_alloc(&analysis->arena, analysis->selection.ranking.models.count, sizeof *analysis->models);
    if (code_index_make(analysis->recording, &analysis->code, err) < 0 || prepare_models(analysis, err) < 0)
        return -1;
    return analysis_evaluate_from(analysis, 0, err);
}

int analysis_run(const struct recording *recording, const struct analysis_request *request, struct analysis *out,
                 struct error *err)
{
    return analysis_select(recording, request, out, err) < 0 ? -1 : analysis_start(out, err);
}

void analysis_free(struct analysis *analysis)
{
    for (size_t i = 0; analysis->models && i < analysis->selection.ranking.models.count; i++) {
        struct model *model = &analysis->models[i];
        scan_free(&model->scan);
        program_free(&model->program);
        catalog_free(&model->catalog);
        names_free(&model->keys);
        free(model->outputs.items);
    }
    code_index_free(&analysis->code);
    selection_free(&analysis->selection);
    names_free(&analysis->warnings);
    arena_free(&analysis->results_arena);
    arena_free(&analysis->arena);
}
