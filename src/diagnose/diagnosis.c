#include "diagnose/diagnosis.h"

#include <math.h>

#include "base/parallel.h"
#include "diagnose/launch_notes.h"
#include "diagnose/sanity.h"

static const char *const needed_keys[] = {
    "time",        "cycles",       "clock",       "instructions",     "flops",
    "ops",         "gap",          "launch",      "occupancy",        "throughput",
    "power",       "units.busy",   "matrix.busy", "vector.busy",      "issue.busy",
    "shared.busy", "dram.read",    "dram.write",  "dram.bytes",       "dram.rate",
    "l2.hit",      "l2.bytes",     "l2.rate",     "l1.hit",           "l1.bytes",
    "l1.rate",     "shared.bytes", "shared.rate", "l1.coalescing",    "shared.conflicts",
    "spill.bytes", "lanes.active", "advice",      "mix.matrix",       "matrix.ops_per_instruction",
    "verdict",     "of_peak",      "cost",        "shared.unaligned", "lanes.enabled",
};

static const char *const *all_keys(struct arena *arena, const char *const *asked)
{
    size_t count = 0;
    while (asked && asked[count])
        count++;
    const char **keys = arena_alloc(arena, count + COUNT_OF(needed_keys) + 1, sizeof *keys);
    for (size_t i = 0; i < count + COUNT_OF(needed_keys); i++)
        keys[i] = i < count ? asked[i] : needed_keys[i - count];
    return keys;
}

static double overlap_of(const struct diagnosis *diagnosis, const struct group *group)
{
    const struct selection *selection = &diagnosis->analysis.selection;
    if (selection->by != BY_KERNEL)
        return 0;
    if (group->kernel != NOT_SELECTED)
        return diagnosis->overview.overlap_by_rank[group->rank];
    double overlap_ns = 0;
    for (size_t rank = 0; rank < selection->ranking.kernels.count; rank++)
        overlap_ns += selection->ranking.kernels.items[rank].model == group->model
                          ? diagnosis->overview.overlap_by_rank[rank]
                          : 0;
    return overlap_ns;
}

double diagnosis_time_share(const struct diagnosis *diagnosis, uint32_t group)
{
    const struct group *launches = &diagnosis->analysis.selection.groups.items[group];
    double whole_ns = diagnosis->overview.whole_ns;
    return whole_ns > 0 ? 100 * (launches->total_ns - overlap_of(diagnosis, launches)) / whole_ns : NAN;
}

static void judge(struct kernel_diagnosis *kernel, const struct kernel_results *judged, struct arena *arena)
{
    kernel->judged = judged;
    double part = judged == kernel->results ? 1 : judged->group->total_ns / kernel->results->group->total_ns;
    struct kernel_setting setting = {part * kernel->time_share,
                                     kernel->overlap_ns > kernel->results->group->total_ns / 2};
    kernel->verdict = verdict_make(judged, setting, &kernel->advice, arena);
}

static struct kernel_diagnosis diagnose_kernel(struct diagnosis *diagnosis, const struct kernel_results *results)
{
    struct analysis *analysis = &diagnosis->analysis;
    struct arena *arena = &analysis->results_arena;
    const struct group *all = &analysis->selection.groups.items[results->index];
    double part = results->group == all ? 1 : results->group->total_ns / all->total_ns;
    struct kernel_diagnosis kernel = {.results = results,
                                      .time_share = part * diagnosis_time_share(diagnosis, results->index),
                                      .overlap_ns = part * overlap_of(diagnosis, all)};
    judge(&kernel, results, arena);
    if (results->main_class) {
        struct kernel_diagnosis main = kernel;
        judge(&main, results->main_class, arena);
        kernel = main.verdict.key || !kernel.verdict.key ? main : kernel;
    }
    kernel.verdict.evidence =
        arena_printf(arena, "%s%s", launch_notes(analysis, results, kernel.judged, kernel.overlap_ns, arena),
                     kernel.verdict.evidence);
    return kernel;
}

static int diagnose_kernels(struct diagnosis *diagnosis, struct error *err)
{
    struct analysis *analysis = &diagnosis->analysis;
    struct imbalance *imbalances = NULL;
    struct main_caller *callers = NULL;
    sanity_check(analysis, &diagnosis->minor_warnings);
    if (overview_imbalances(&diagnosis->overview, analysis, &analysis->results_arena, &imbalances, err) < 0 ||
        main_callers_find(analysis, &analysis->results_arena, &callers, err) < 0)
        return -1;
    diagnosis->kernel_count = analysis->kernel_count;
    diagnosis->kernels = arena_alloc(&analysis->results_arena, analysis->kernel_count, sizeof *diagnosis->kernels);
    for (size_t i = 0; i < analysis->kernel_count; i++) {
        diagnosis->kernels[i] = diagnose_kernel(diagnosis, &analysis->kernels[i]);
        diagnosis->kernels[i].imbalance = imbalances ? &imbalances[i] : NULL;
        diagnosis->kernels[i].caller = callers[i];
    }
    return 0;
}

static int prepare(const struct recording *recording, const struct analysis_request *request, struct diagnosis *out,
                   struct error *err)
{
    *out = (struct diagnosis){0};
    struct analysis_request widened = *request;
    widened.keys = all_keys(&out->arena, request->keys);
    if (analysis_select(recording, &widened, &out->analysis, err) < 0)
        return -1;
    return overview_make(&out->analysis.selection, &out->arena, &out->overview, err);
}

/* The kernels, or the run. Each has arenas of its own, and neither reads what the other writes. */
static int diagnose_part(void *context, size_t part, size_t worker, struct error *err)
{
    struct diagnosis *diagnosis = context;
    (void)worker;
    if (part == 0)
        return analysis_start(&diagnosis->analysis, err) < 0 ? -1 : diagnose_kernels(diagnosis, err);
    return diagnosis_judge_run(diagnosis, !diagnosis->analysis.request.overall_only, err);
}

int diagnosis_run(const struct recording *recording, const struct analysis_request *request, struct diagnosis *out,
                  struct error *err)
{
    return prepare(recording, request, out, err) < 0 ? -1
                                                     : parallel_for(1 + request->judges_run, diagnose_part, out, err);
}

int diagnosis_evaluate(struct diagnosis *diagnosis, const uint32_t *groups, size_t count, struct error *err)
{
    diagnosis->kernel_count = 0;
    return analysis_evaluate(&diagnosis->analysis, groups, count, err) < 0 ? -1 : diagnose_kernels(diagnosis, err);
}

int diagnosis_next_kernels(struct diagnosis *diagnosis, struct error *err)
{
    size_t next = diagnosis->kernel_count ? diagnosis->kernels[diagnosis->kernel_count - 1].results->index + 1 : 0;
    if (next >= diagnosis->analysis.selection.groups.count)
        return 0;
    diagnosis->kernel_count = 0;
    return analysis_evaluate_from(&diagnosis->analysis, next, err) < 0 || diagnose_kernels(diagnosis, err) < 0 ? -1 : 1;
}

int diagnosis_judge_run(struct diagnosis *diagnosis, bool reads_all, struct error *err)
{
    return run_diagnose(&diagnosis->analysis.selection, &diagnosis->overview, reads_all, &diagnosis->arena,
                        &diagnosis->run, err);
}

int diagnosis_rank_samples(struct diagnosis *diagnosis, enum instruction_order order, struct error *err)
{
    const struct recording *recording = diagnosis->analysis.recording;
    const struct selection *selection = &diagnosis->analysis.selection;
    bool *selected = arena_alloc(&diagnosis->arena, recording->kernels.count, sizeof *selected);
    for (size_t rank = 0; rank < selection->ranking.kernels.count; rank++)
        selected[selection->ranking.kernels.items[rank].kernel] |= selection->kernel_is_selected[rank];
    size_t launches = 0;
    for (size_t rank = 0; rank < selection->ranking.kernels.count; rank++) {
        const struct group *kernel = &selection->ranking.kernels.items[rank];
        launches += selected[kernel->kernel] ? kernel->dispatch_count : 0;
    }
    if (recording->pc_samples.count && launches > selection->dispatch_count)
        analysis_warn(
            &diagnosis->analysis,
            "PC samples belong to a kernel and not to a launch, so these cover all launches of the selected kernels");
    bool filtered = selection->dispatch_count < selection->ranking.dispatch_count;
    return hot_instructions_rank(recording, filtered ? selected : NULL, order, &diagnosis->hot, err);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    hot_instructions_free(&diagnosis->hot);
    analysis_free(&diagnosis->analysis);
    names_free(&diagnosis->minor_warnings);
    arena_free(&diagnosis->arena);
}

static bool look_up(const void *kernel, struct chart_value *value)
{
    const struct result *result = kernel_result(kernel, value->key);
    if (!result)
        return false;
    value->value = result->overall;
    value->unit = result->output->unit;
    value->missing = result->missing;
    value->estimate = result->estimate;
    value->is_impossible = result->suspect != NULL;
    return true;
}

int diagnosis_memory_chart(struct diagnosis *diagnosis, const struct kernel_results *kernel, struct memory_chart *out,
                           struct error *err)
{
    return memory_chart_build(&diagnosis->arena, kernel->model->vendor ? kernel->model->vendor : "", look_up, kernel,
                              out, err);
}
