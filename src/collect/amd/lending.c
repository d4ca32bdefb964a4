#include "collect/amd/lending.h"

#include <math.h>

/* A shape can serve several sizes of work, and only the duration tells them apart. */
static const double TIME_FACTOR = 1.1, TIME_MARGIN_NS = 1000;

struct turn {
    const struct dispatch *dispatch;
    size_t row, pass;
    bool is_short; /* of a pass */
};

/* The pass of which it has the most counters, since all share a few. The count of passes when it has none. */
static size_t pass_of(const struct recording *recording, size_t row, const struct collect_plan *plan,
                      uint32_t *const *counters)
{
    size_t best = plan->passes.count, most = 0;
    for (size_t pass = 0; pass < plan->passes.count; pass++) {
        size_t found = 0;
        for (size_t i = 0; i < plan->passes.items[pass].count; i++)
            found += isnan(recording_held_counter(recording, row, counters[pass][i])) ? 0 : 1;
        if (found > most) {
            best = pass;
            most = found;
        }
    }
    return best;
}

static int compare_kinds(const struct dispatch *a, const struct dispatch *b)
{
    const uint32_t left[] = {a->process, a->device, a->shape}, right[] = {b->process, b->device, b->shape};
    for (size_t i = 0; i < COUNT_OF(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static int compare_turns(const void *first, const void *second)
{
    const struct dispatch *a = ((const struct turn *)first)->dispatch, *b = ((const struct turn *)second)->dispatch;
    int by_kind = compare_kinds(a, b), by_time = (a->duration_ns > b->duration_ns) - (a->duration_ns < b->duration_ns);
    return by_kind ? by_kind : by_time ? by_time : (a > b) - (a < b);
}

/* Infinite when the lender is absent or unlike. */
static double distance_ns(const struct turn *borrower, const struct turn *lender)
{
    if (!lender || compare_kinds(borrower->dispatch, lender->dispatch) != 0)
        return INFINITY;
    double shorter = fmin(borrower->dispatch->duration_ns, lender->dispatch->duration_ns);
    double longer = fmax(borrower->dispatch->duration_ns, lender->dispatch->duration_ns);
    return longer <= shorter * TIME_FACTOR + TIME_MARGIN_NS ? longer - shorter : INFINITY;
}

/* The turns are sorted, so the nearest lender is the one before or the one after. */
static void lend_pass(struct recording *recording, struct turn *turns, size_t count, size_t pass,
                      const uint32_t *counters, size_t counter_count)
{
    const struct turn *before = NULL;
    size_t next = 0;
    for (size_t at = 0; at < count; at++) {
        struct turn *turn = &turns[at];
        if (turn->pass == pass) {
            before = turn;
            continue;
        }
        while (next < count && (next < at || turns[next].pass != pass))
            next++;
        const struct turn *after = next < count ? &turns[next] : NULL;
        const struct turn *lender = distance_ns(turn, before) <= distance_ns(turn, after) ? before : after;
        if (!lender || isinf(distance_ns(turn, lender))) {
            turn->is_short = true;
            continue;
        }
        recording->dispatches.items[turn->row].flags |= DISPATCH_BORROWED;
        for (size_t i = 0; i < counter_count; i++) {
            double value = recording_held_counter(recording, lender->row, counters[i]);
            if (!isnan(value) && isnan(recording_held_counter(recording, turn->row, counters[i])))
                recording_set_counter(recording, turn->row, counters[i], value);
        }
    }
}

static void count_absent(const struct turn *turns, size_t count, size_t pass, const struct names *names,
                         const uint32_t *counters, struct lending_gaps *gaps)
{
    bool had_turn = false;
    for (size_t i = 0; i < count && !had_turn; i++)
        had_turn = turns[i].pass == pass;
    for (size_t i = 0; had_turn && i < names->count; i++) {
        if (counters[i] == NAME_ABSENT) {
            gaps->absent_example = names->items[i];
            gaps->absent_count++;
        }
    }
}

struct lending_gaps lending_complete(struct recording *recording, const struct collect_plan *plan)
{
    struct arena arena = {0};
    uint32_t **counters = arena_alloc(&arena, plan->passes.count, sizeof *counters);
    for (size_t pass = 0; pass < plan->passes.count; pass++) {
        const struct names *names = &plan->passes.items[pass];
        counters[pass] = arena_alloc(&arena, names->count, sizeof **counters);
        for (size_t i = 0; i < names->count; i++)
            counters[pass][i] = names_find(&recording->counters, names->items[i]);
    }
    struct turn *turns = arena_alloc(&arena, recording->dispatches.count + 1, sizeof *turns);
    size_t count = 0;
    for (size_t row = 0; row < recording->dispatches.count; row++) {
        turns[count] =
            (struct turn){&recording->dispatches.items[row], row, .pass = pass_of(recording, row, plan, counters)};
        count += turns[count].pass < plan->passes.count && !isnan(turns[count].dispatch->duration_ns);
    }
    qsort(turns, count, sizeof *turns, compare_turns);
    struct lending_gaps gaps = {0};
    for (size_t pass = 0; pass < plan->passes.count; pass++) {
        lend_pass(recording, turns, count, pass, counters[pass], plan->passes.items[pass].count);
        count_absent(turns, count, pass, &plan->passes.items[pass], counters[pass], &gaps);
    }

    double total_ns = 0, short_ns = 0;
    for (const struct turn *turn = turns; turn < turns + count; turn++) {
        gaps.launches += turn->is_short;
        short_ns += turn->is_short ? turn->dispatch->duration_ns : 0;
        total_ns += turn->dispatch->duration_ns;
    }
    gaps.time_share = total_ns > 0 ? short_ns / total_ns : 0;
    arena_free(&arena);
    return gaps;
}
