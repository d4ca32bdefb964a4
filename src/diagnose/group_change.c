#include "diagnose/group_change.h"

#include <math.h>
#include <string.h>

static int add_run(const struct diagnosis *run, size_t side, double steps, struct group_changes *out, struct error *err)
{
    struct breakdown breakdown;
    int status = breakdown_make(run, out->by, 0, &breakdown, err);
    out->lacks_callers |= breakdown.lacks_callers;
    for (size_t i = 0; status == 0 && i < breakdown.count; i++) {
        const struct breakdown_row *row = &breakdown.rows[i];
        if (!row->dispatches && !(row->total_ns > 0))
            continue; /* it only encloses others */
        uint32_t index = names_add(&out->names, row->name);
        if (index == out->changes.count)
            ARRAY_PUSH(out->changes)->name = out->names.items[index];
        out->changes.items[index].time_ns[side] += row->total_ns / steps;
        out->changes.items[index].dispatches[side] += (double)row->dispatches / steps;
    }
    breakdown_free(&breakdown);
    return status;
}

static int by_falling_change(const void *left, const void *right)
{
    const struct group_change *a = left, *b = right;
    double a_ns = fmax(fabs(a->change_ns), 0), b_ns = fmax(fabs(b->change_ns), 0);
    return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns) : strcmp(a->name, b->name);
}

int group_changes_make(const struct comparison *comparison, enum grouping by, struct group_changes *out,
                       struct error *err)
{
    const struct diagnosis *runs[] = {comparison->before, comparison->after};
    *out = (struct group_changes){.by = by};
    for (size_t side = 0; by != BY_KERNEL && side < COUNT_OF(runs); side++)
        if (add_run(runs[side], side, comparison->is_per_step ? runs[side]->run->step_count : 1, out, err) < 0)
            return -1;
    for (size_t i = 0; i < out->changes.count; i++) {
        struct group_change *change = &out->changes.items[i];
        change->change_ns = change->time_ns[1] - change->time_ns[0];
        change->percent = comparison_percent(change->time_ns[0], change->time_ns[1]);
    }
    if (out->changes.count)
        qsort(out->changes.items, out->changes.count, sizeof *out->changes.items, by_falling_change);
    return 0;
}

void group_changes_free(struct group_changes *changes)
{
    free(changes->changes.items);
    names_free(&changes->names);
}
