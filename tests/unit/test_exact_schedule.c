#include "base/memory.h"
#include "collect/nvidia/exact/keys.h"
#include "collect/nvidia/exact/schedule.h"
#include "support/support.h"

enum { GROUP_COUNT = 5, ALL_GROUPS = (1 << GROUP_COUNT) - 1, WINDOW_NS = 200000000, LAUNCH_NS = 100000 };

/* Carries out every decision, as the injected library does. */
struct run {
    struct schedule schedule;
    struct key_history history;
    int64_t now_ns;
    size_t windows, measured, replayed;
};

static struct run *begin(enum replay_policy policy)
{
    struct run *run = memory_alloc(1, sizeof *run);
    schedule_start(&run->schedule, policy, ALL_GROUPS, 0);
    return run;
}

/* Gives the groups that were measured. */
static unsigned launch(struct run *run, uint64_t kernel, uint64_t argument)
{
    uint64_t shape = keys_mix(0, &kernel, sizeof kernel);
    struct exact_keys keys = keys_make(&run->history, shape, argument);
    int64_t start_ns = run->now_ns += LAUNCH_NS;
    int wanted = schedule_launch(&run->schedule, shape, keys, false, start_ns);
    if (wanted != MEASURE_NOTHING) {
        if (wanted != run->schedule.window) {
            schedule_note_window(&run->schedule, wanted);
            run->windows++;
            run->now_ns += WINDOW_NS;
        }
        schedule_note_measured(&run->schedule, keys);
        schedule_note_cost(&run->schedule, start_ns, run->now_ns);
        ++*(wanted == MEASURE_BY_REPLAY ? &run->replayed : &run->measured);
    }
    if (schedule_window_is_over(&run->schedule, run->now_ns))
        schedule_note_window(&run->schedule, MEASURE_NOTHING);
    return wanted == MEASURE_NOTHING ? 0 : wanted == MEASURE_BY_REPLAY ? ALL_GROUPS : 1U << wanted;
}

static void any_loop_gets_each_group_of_each_work_once(void **state)
{
    (void)state;
    uint64_t seed = 11;
    for (int round = 0; round < 40; round++) {
        enum { KERNELS = 9, SIZES = 5 };
        struct run *run = begin(round % 2 ? REPLAY_AUTO : REPLAY_NEVER);
        unsigned loop[700], got[KERNELS * SIZES] = {0};
        size_t length = 1 + support_random(&seed) % COUNT_OF(loop);
        for (size_t i = 0; i < length; i++)
            loop[i] = (unsigned)(support_random(&seed) % COUNT_OF(got));
        for (size_t i = 0; i < (GROUP_COUNT + 5) * (length + 512); i++) {
            unsigned work = loop[i % length], groups = launch(run, work % KERNELS, work / KERNELS);
            assert_int_equal(got[work] & groups, 0);
            got[work] |= groups;
        }
        for (size_t i = 0; i < length; i++)
            assert_int_equal(got[loop[i]], ALL_GROUPS);
        assert_true(run->windows <= 3 * GROUP_COUNT);
        assert_true(round % 2 || run->replayed == 0);
        free(run);
    }
}

static void each_kernel_of_a_benchmark_is_replayed_once(void **state)
{
    (void)state;
    struct run *run = begin(REPLAY_AUTO);
    for (uint64_t kernel = 0; kernel < 20; kernel++) {
        unsigned got = 0;
        for (int i = 0; i < 50; i++)
            got |= launch(run, kernel, 0);
        assert_int_equal(got, ALL_GROUPS);
    }
    assert_int_equal(run->replayed, 20);
    assert_int_equal(run->measured, 0);
    free(run);
}

static void each_size_of_a_sweep_is_replayed_once(void **state)
{
    (void)state;
    struct run *run = begin(REPLAY_AUTO);
    for (uint64_t size = 0; size < 200; size++) {
        unsigned got = 0;
        for (int i = 0; i < 10; i++)
            got |= launch(run, 0, size);
        assert_int_equal(got, ALL_GROUPS);
    }
    assert_int_equal(run->replayed, 200);
    free(run);
}

/* As PyTorch's relu does: its unset bytes hold what the profiler left on the heap or the stack. */
static void arguments_that_measuring_changes_are_not_chased(void **state)
{
    (void)state;
    for (uint64_t length = 1; length < 40; length += 2) {
        struct run *run = begin(REPLAY_AUTO);
        for (uint64_t i = 0; i < 10000 * length; i++)
            launch(run, i % length, i % length ? 0 : run->measured + run->replayed);
        assert_true(run->windows + run->replayed <= length + 4 * GROUP_COUNT);
        free(run);
    }
}

/* As a learning rate is, which every layer's update takes. */
static void an_argument_that_is_new_in_each_lap_starves_nothing(void **state)
{
    (void)state;
    enum { UPDATES = 12, LENGTH = 600 };
    for (uint64_t first = 0; first < LENGTH; first += UPDATES * 5) {
        struct run *run = begin(REPLAY_AUTO);
        unsigned got[LENGTH] = {0};
        for (uint64_t i = first; i < 300 * LENGTH; i++) {
            uint64_t kernel = i % LENGTH < UPDATES ? 0 : 1 + i % LENGTH % 97;
            got[kernel] |= launch(run, kernel, kernel ? 0 : i / LENGTH);
        }
        for (size_t kernel = 0; kernel <= 97; kernel++)
            assert_int_equal(got[kernel], ALL_GROUPS);
        assert_in_range(run->windows, GROUP_COUNT, 4 * GROUP_COUNT);
        free(run);
    }
}

static void work_that_never_settles_is_not_slowed_for_ever(void **state)
{
    (void)state;
    struct run *run = begin(REPLAY_AUTO);
    for (uint64_t i = 0; i < 4000000; i++)
        launch(run, i % 8, i / 256);
    assert_true(run->windows > 100);
    assert_true(run->schedule.spent_ns < INT64_C(121000000000) + run->now_ns / 5);
    free(run);
}

static void addresses_are_not_part_of_the_work(void **state)
{
    (void)state;
    const uint64_t first[] = {0x7f3a12000000, 4096}, moved[] = {0x7e0000000200, 4096},
                   larger[] = {0x7f3a12000000, 8192};
    assert_true(keys_mix_arguments(0, first, sizeof first) == keys_mix_arguments(0, moved, sizeof moved));
    assert_true(keys_mix_arguments(0, first, sizeof first) != keys_mix_arguments(0, larger, sizeof larger));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_loop_gets_each_group_of_each_work_once),
        cmocka_unit_test(each_kernel_of_a_benchmark_is_replayed_once),
        cmocka_unit_test(each_size_of_a_sweep_is_replayed_once),
        cmocka_unit_test(arguments_that_measuring_changes_are_not_chased),
        cmocka_unit_test(an_argument_that_is_new_in_each_lap_starves_nothing),
        cmocka_unit_test(work_that_never_settles_is_not_slowed_for_ever),
        cmocka_unit_test(addresses_are_not_part_of_the_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
