#include "attribute/switch_stalls.h"
#include "support/support.h"

enum { US = 1000, MS = 1000000, USUAL_NS = 20 * US, GAP_NS = 2 * US, STALL_NS = 2500 * US };

struct scene {
    struct switch_stalls stalls;
    int64_t now_ns;
    struct dispatch last;
};

static struct stall launch(struct scene *scene, uint32_t caller, int64_t gap_ns, int64_t duration_ns)
{
    scene->last = (struct dispatch){.start_ns = scene->now_ns + gap_ns, (double)duration_ns, .caller = caller};
    scene->now_ns += gap_ns + duration_ns;
    return switch_stalls_take(&scene->stalls, &scene->last);
}

/* Caller 1 is short and follows at once. Caller 2 always takes, and waits, as long as a stall does. */
static int set_up(void **state)
{
    struct scene *scene = *state = memory_alloc(1, sizeof *scene);
    scene->now_ns = 1800000000000000000;
    for (int i = 0; i < 8; i++) {
        launch(scene, 1, i ? GAP_NS : 100 * MS, USUAL_NS);
        launch(scene, 2, STALL_NS, STALL_NS);
    }
    return 0;
}

static int tear_down(void **state)
{
    switch_stalls_free(&((struct scene *)*state)->stalls);
    free(*state);
    return 0;
}

static void switch_for(struct scene *scene, int64_t length_ns)
{
    switch_stalls_begin(&scene->stalls, scene->now_ns);
    switch_stalls_end(&scene->stalls, scene->now_ns + length_ns);
}

static void a_switch_has_two_stalls_at_most(void **state)
{
    struct scene *scene = *state;
    switch_for(scene, 300 * MS);
    struct stall inside = launch(scene, 1, GAP_NS, USUAL_NS + STALL_NS);
    assert_int_equal(inside.duration_ns, STALL_NS);
    assert_int_equal(inside.start_ns + inside.duration_ns, scene->now_ns);
    assert_true(scene->last.duration_ns == USUAL_NS && scene->last.flags == DISPATCH_SHORTENED);
    assert_int_equal(launch(scene, 1, GAP_NS, USUAL_NS).duration_ns, 0);

    struct stall before = launch(scene, 1, GAP_NS + STALL_NS, USUAL_NS);
    assert_int_equal(before.duration_ns, STALL_NS);
    assert_int_equal(before.start_ns + before.duration_ns, scene->last.start_ns);
    assert_int_equal(scene->last.flags, 0);
    assert_int_equal(launch(scene, 1, GAP_NS, USUAL_NS + STALL_NS).duration_ns, 0);
    assert_true(scene->last.duration_ns == USUAL_NS + STALL_NS);
}

static void the_programs_own_times_stay(void **state)
{
    struct scene *scene = *state;
    assert_int_equal(launch(scene, 2, STALL_NS, 2 * STALL_NS).duration_ns, 0); /* no switch */
    switch_for(scene, 300 * MS);
    assert_int_equal(launch(scene, 2, STALL_NS, 2 * STALL_NS).duration_ns, 0); /* it was as long before */
    assert_int_equal(launch(scene, 3, STALL_NS, STALL_NS).duration_ns, 0);     /* nothing to compare with */
    assert_int_equal(launch(scene, 1, 20 * MS, 20 * MS).duration_ns, 0);       /* far too long */
}

static void a_turn_of_pc_sampling_stalls_only_at_its_ends(void **state)
{
    struct scene *scene = *state;
    switch_for(scene, 3000LL * MS);
    scene->now_ns += 1000 * MS;
    launch(scene, 3, 0, USUAL_NS);
    assert_int_equal(launch(scene, 2, STALL_NS, 2 * STALL_NS).duration_ns, 0);
    launch(scene, 3, 1800 * MS, USUAL_NS);
    assert_int_equal(launch(scene, 1, GAP_NS, USUAL_NS + STALL_NS).duration_ns, STALL_NS);
}

static void kernels_side_by_side_share_one_stall(void **state)
{
    struct scene *scene = *state;
    switch_for(scene, 300 * MS);
    for (int stream = 0; stream < 4; stream++) {
        struct stall stall = launch(scene, 1, stream ? -(USUAL_NS + STALL_NS) : GAP_NS, USUAL_NS + STALL_NS);
        assert_int_equal(stall.duration_ns, stream ? 0 : STALL_NS);
        assert_true(scene->last.duration_ns == USUAL_NS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_switch_has_two_stalls_at_most, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_programs_own_times_stay, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_turn_of_pc_sampling_stalls_only_at_its_ends, set_up, tear_down),
        cmocka_unit_test_setup_teardown(kernels_side_by_side_share_one_stall, set_up, tear_down)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
