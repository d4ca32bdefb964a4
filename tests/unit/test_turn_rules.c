/* When the injected library takes turns, on a made-up clock. */
#include "collect/inject/map.c"        // NOLINT(bugprone-suspicious-include): the library is not linked into tests
#include "collect/inject/turn_rules.c" // NOLINT(bugprone-suspicious-include)

#include "support/support.h"

/* What an H100 takes to start and end PC sampling, and to bring the counters back. */
static const int64_t start_cost_ns = 100 * MS, end_cost_ns = 120 * MS, recall_cost_ns = 300 * MS;

/* A server that launches every millisecond, and something new in each period. A turn begins `lend_ms` after it is asked
 * for. Gives the time for which it was held up. */
static int64_t serve(int64_t length_ms, int64_t period_ms, int64_t lend_ms)
{
    struct turn_rules rules = {0};
    int64_t paused_ns = 0, asked_ms = -1;
    bool has_asked = false;
    for (int64_t ms = 0; ms < length_ms; ms++) {
        enum launch_kind kind = turn_rules_note_launch(&rules, (uint64_t)(ms / period_ms) + 1, ms * MS + paused_ns);
        bool is_over = rules.is_in_turn && turn_rules_is_over(&rules, ms * MS + paused_ns);
        if (asked_ms >= 0 && (kind == KERNEL_IS_NEW || is_over)) {
            paused_ns += rules.is_in_turn ? end_cost_ns : 0;
            turn_rules_end(&rules, ms * MS + paused_ns);
            asked_ms = -1;
        } else if (asked_ms >= 0 && ms == asked_ms + lend_ms) {
            paused_ns += start_cost_ns;
            turn_rules_begin(&rules, ms * MS + paused_ns);
        } else if (asked_ms < 0 && kind == KERNEL_LACKS_TURN && turn_rules_want_turn(&rules, ms * MS + paused_ns)) {
            turn_rules_ask(&rules);
            asked_ms = ms;
            has_asked = true;
        }
        if (kind == KERNEL_IS_NEW && has_asked) {
            paused_ns += recall_cost_ns;
            turn_rules_note_recall(&rules, ms * MS + paused_ns);
            has_asked = false;
        }
    }
    map_clear(&rules.kernels);
    return paused_ns;
}

static void ever_new_kernels_cost_a_bounded_share_of_the_time(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20; i++) {
        int64_t period_ms = 210 + (int64_t)(support_random(&seed) % (i % 2 ? 200 : 3000));
        int64_t lend_ms = 1 + (int64_t)(support_random(&seed) % 300);
        int64_t first_ns = serve(60000, period_ms, lend_ms);
        assert_in_range(first_ns, recall_cost_ns, 4700 * MS);
        assert_in_range(serve(380000, period_ms, lend_ms) - first_ns, recall_cost_ns, 320000 * MS / 50);
    }
}

/* Gives a bit for each run length at which the loop was held. */
static uint64_t launch_in_a_row(struct turn_rules *rules, uint64_t kernel, int count, bool is_long)
{
    uint64_t holds = 0;
    for (int i = 0; i < count; i++) {
        enum launch_kind kind = turn_rules_note_launch(rules, kernel, 0);
        if (rules->is_in_turn && turn_rules_is_over(rules, 0))
            turn_rules_end(rules, 0);
        if (rules->is_in_turn || kind != KERNEL_LACKS_TURN || turn_rules_follow_loop(rules) != LOOP_HOLD)
            continue;
        holds |= rules->run_length;
        if (is_long) {
            turn_rules_ask_for_loop(rules);
            turn_rules_begin(rules, 0);
        }
    }
    return holds;
}

static void a_run_in_every_step_is_held_only_in_the_first(void **state)
{
    (void)state;
    struct turn_rules rules = {0};
    for (int step = 0; step < 3; step++) {
        assert_int_equal(launch_in_a_row(&rules, 1, 7, false), 0);
        assert_int_equal(launch_in_a_row(&rules, 2, 40, false), step ? 0 : 8 | 16 | 32);
    }
    assert_int_equal(launch_in_a_row(&rules, 1, 1, false) | launch_in_a_row(&rules, 2, 200, false), 64 | 128);
    map_clear(&rules.kernels);
}

static void eight_loops_get_a_turn_and_do_not_delay_the_usual_one(void **state)
{
    (void)state;
    struct turn_rules rules = {0};
    for (uint64_t kernel = 1; kernel <= 20; kernel++)
        assert_int_equal(launch_in_a_row(&rules, kernel, 100, true), kernel <= 8 ? 8 : 0);
    for (int64_t ms = 1; ms <= 200; ms++)
        assert_int_equal(turn_rules_note_launch(&rules, 1, ms * MS), KERNEL_LACKS_TURN);
    assert_true(turn_rules_want_turn(&rules, 200 * MS));
    map_clear(&rules.kernels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ever_new_kernels_cost_a_bounded_share_of_the_time),
        cmocka_unit_test(a_run_in_every_step_is_held_only_in_the_first),
        cmocka_unit_test(eight_loops_get_a_turn_and_do_not_delay_the_usual_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
