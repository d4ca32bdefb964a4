#include "diagnose/step_change.h"

#include <math.h>

enum { STANDARD_ERRORS = 3 };

double step_kernels_ns(const struct run_diagnosis *run)
{
    double kernels_ns = run->span_ns;
    for (size_t i = 0; i < run->loss_count; i++)
        kernels_ns -= step_lost_ns(&run->losses[i]);
    return kernels_ns;
}

/* The profiler's pauses are not a part of the step here, so their slot in the array holds the kernels' time. */
static void split_step(const struct run_diagnosis *run, double parts_ns[RUN_CAUSE_COUNT])
{
    for (size_t i = 0; i < run->loss_count; i++)
        parts_ns[run->losses[i].cause] = step_lost_ns(&run->losses[i]);
    parts_ns[CAUSE_PROFILER] = step_kernels_ns(run);
}

static int by_falling_change(const void *left, const void *right)
{
    const struct step_part *a = left, *b = right;
    double a_ns = fabs(a->after_ns - a->before_ns), b_ns = fabs(b->after_ns - b->before_ns);
    return (a_ns < b_ns) - (a_ns > b_ns);
}

struct step_change step_change_make(const struct run_diagnosis *before, const struct run_diagnosis *after)
{
    if (!before || !after || !before->has_steps || !after->has_steps)
        return (struct step_change){0};
    const struct steps *old = before->steps, *new = after->steps;
    struct step_change change = {.is_known = true,
                                 .before_ns = old->mean_ns - before->profiler_ns,
                                 .after_ns = new->mean_ns - after->profiler_ns,
                                 .profiler_ns = fmax(before->profiler_ns, after->profiler_ns),
                                 .before_median_ns = old->median_ns,
                                 .after_median_ns = new->median_ns,
                                 .noise_ns = STANDARD_ERRORS *hypot(old->mean_error_ns, new->mean_error_ns)};
    change.percent = 100 * (change.after_ns / change.before_ns - 1);
    change.is_significant = !(fabs(change.after_ns - change.before_ns) <= change.noise_ns);
    /* Where no range marks the steps, one run's step may be a single layer, or ten of the other run's steps. */
    change.is_comparable =
        (old->cuts.range && new->cuts.range) ||
        fmax(old->launches, new->launches) < run_limit("other_loop_factor") * fmin(old->launches, new->launches);
    double before_ns[RUN_CAUSE_COUNT] = {0}, after_ns[RUN_CAUSE_COUNT] = {0};
    split_step(before, before_ns);
    split_step(after, after_ns);
    for (size_t cause = 0; cause < RUN_CAUSE_COUNT; cause++)
        if (before_ns[cause] > 0 || after_ns[cause] > 0)
            change.parts[change.part_count++] = (struct step_part){
                cause == CAUSE_PROFILER ? "kernels" : run_cause_names[cause], before_ns[cause], after_ns[cause]};
    qsort(change.parts, change.part_count, sizeof *change.parts, by_falling_change);
    return change;
}
