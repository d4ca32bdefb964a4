#include <math.h>

#include "collect/amd/lending.h"
#include "support/support.h"

enum { PASSES = 3, LAUNCHES = 60, UNCOUNTED = PASSES };

static const char *const counter_names[PASSES] = {"A", "B", "C"};

/* By trying every launch. -1 when none is of its shape and within a tenth, and a microsecond, of its time. */
static int nearest(const struct dispatch *launches, const size_t *turns, int borrower, size_t pass)
{
    int best = -1;
    double own = launches[borrower].duration_ns;
    for (int i = 0; i < LAUNCHES; i++) {
        double other = launches[i].duration_ns;
        if (turns[i] == pass && launches[i].shape == launches[borrower].shape &&
            launches[i].process == launches[borrower].process && fmax(own, other) <= 1.1 * fmin(own, other) + 1000 &&
            (best < 0 || fabs(other - own) < fabs(launches[best].duration_ns - own)))
            best = i;
    }
    return best;
}

static void each_counter_comes_from_the_nearest_launch_that_has_it(void **state)
{
    (void)state;
    uint64_t seed = 3;
    struct collect_plan plan = {0};
    for (size_t pass = 0; pass < PASSES; pass++)
        names_add(ARRAY_PUSH(plan.passes), counter_names[pass]);
    for (int round = 0; round < 100; round++) {
        struct recording *recording = recording_new();
        size_t turns[LAUNCHES], short_count = 0;
        for (size_t pass = 0; pass < PASSES; pass++)
            names_add(&recording->counters, counter_names[pass]);
        for (size_t row = 0; row < LAUNCHES; row++) {
            struct dispatch *launch = ARRAY_PUSH(recording->dispatches);
            launch->duration_ns = 10000 + 20000 * support_uniform(&seed);
            launch->shape = (uint32_t)(support_random(&seed) % 2);
            launch->process = (uint32_t)(support_random(&seed) % 2);
            if ((turns[row] = support_random(&seed) % (PASSES + 1)) != UNCOUNTED)
                recording_set_counter(recording, row, (uint32_t)turns[row], (double)row);
        }
        struct lending_gaps gaps = lending_complete(recording, &plan);
        for (int row = 0; row < LAUNCHES; row++) {
            size_t found = 0;
            for (uint32_t pass = 0; pass < PASSES; pass++) {
                double value = 0;
                struct error err;
                assert_ok(recording_read_counters(recording, (size_t)row, 1, &pass, 1, &(double *){&value}, &err),
                          &err);
                int expected = turns[row] == UNCOUNTED ? -1 : nearest(recording->dispatches.items, turns, row, pass);
                assert_true(expected < 0 ? isnan(value) : value == expected);
                found += expected >= 0;
            }
            assert_int_equal(recording->dispatches.items[row].flags, found > 1 ? DISPATCH_BORROWED : 0);
            short_count += found > 0 && found < PASSES;
        }
        assert_int_equal(gaps.launches, short_count);
        recording_free(recording);
    }
    collect_plan_free(&plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_counter_comes_from_the_nearest_launch_that_has_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
