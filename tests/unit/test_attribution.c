/* Attribution on made-up timelines, whose true counts are known. */
#include "support/support.h"

#include <math.h>

#include "attribute/attribution.h"

enum { CLOCK, ACTIVE, BYTES, WIDTH };
enum { US = 1000, MS = 1000000 };

static const int64_t origin_ns = 1800000000000000000;
static const double cycles_per_ns = 1.5;

struct launch {
    int64_t start_ns, end_ns;
    double bytes_per_ns;
    bool is_returned, is_sampled;
    double counts[WIDTH];
    uint32_t flags, set;
};

struct scene {
    struct attribution *attribution;
    ARRAY(struct launch) launches;
    size_t returned;
    double sampled_bytes;
    uint32_t set; /* of the next samples. Set N counts N + 1 times the bytes */
};

static void take(void *context, const struct dispatch *dispatch, uint32_t set, const double *counts)
{
    struct scene *scene = context;
    struct launch *launch = &scene->launches.items[dispatch->id];
    assert_false(launch->is_returned);
    launch->is_returned = true;
    launch->is_sampled = counts != NULL;
    launch->flags = dispatch->flags;
    launch->set = set;
    for (size_t c = 0; counts && c < WIDTH; c++)
        launch->counts[c] = counts[c];
    scene->returned++;
}

static int set_up(void **state)
{
    struct scene *scene = *state = memory_alloc(1, sizeof *scene);
    scene->attribution = attribution_new(take, scene);
    attribution_set_layout(scene->attribution, 0, &(struct sample_layout){WIDTH, CLOCK, ACTIVE});
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    attribution_free(scene->attribution);
    free(scene->launches.items);
    free(scene);
    return 0;
}

/* Times count from the origin. Returns the end. */
static int64_t launch(struct scene *scene, uint32_t shape, int64_t start_ns, int64_t duration_ns, double bytes_per_ns)
{
    attribution_add_launch(scene->attribution, &(struct dispatch){.id = (int64_t)scene->launches.count,
                                                                  .start_ns = origin_ns + start_ns,
                                                                  .duration_ns = (double)duration_ns,
                                                                  .shape = shape});
    *ARRAY_PUSH(scene->launches) =
        (struct launch){.start_ns = start_ns, .end_ns = start_ns + duration_ns, .bytes_per_ns = bytes_per_ns};
    return start_ns + duration_ns;
}

/* The launches must have been made in order of their start. */
static void sample(struct scene *scene, int64_t from_ns, int64_t until_ns, int64_t interval_ns)
{
    size_t first = 0;
    for (int64_t at = from_ns; at < until_ns; at += interval_ns) {
        double bytes = 0, busy_ns = 0;
        while (first < scene->launches.count && scene->launches.items[first].end_ns <= at)
            first++;
        for (size_t i = first; i < scene->launches.count && scene->launches.items[i].start_ns < at + interval_ns; i++) {
            const struct launch *one = &scene->launches.items[i];
            double ns = fmax(0, fmin((double)one->end_ns, (double)(at + interval_ns)) -
                                    fmax((double)one->start_ns, (double)at));
            bytes += ns * one->bytes_per_ns;
            busy_ns = fmin((double)interval_ns, busy_ns + ns);
        }
        scene->sampled_bytes += bytes;
        attribution_add_sample(scene->attribution,
                               &(struct sample){origin_ns + at,
                                                origin_ns + at + interval_ns,
                                                {(float)(cycles_per_ns * (double)interval_ns),
                                                 (float)(cycles_per_ns * busy_ns), (float)(bytes * (scene->set + 1))},
                                                scene->set});
    }
}

static double true_bytes(const struct launch *one)
{
    return one->bytes_per_ns * (double)(one->end_ns - one->start_ns);
}

static void repeat_three(struct scene *scene, int64_t until_ns)
{
    for (int64_t at = 0; at < until_ns;) {
        at = launch(scene, 0, at + 1300, 110 * US, 100);
        at = launch(scene, 1, at + 1300, 25 * US, 4000);
        at = launch(scene, 2, at + 1300, 61 * US, 1000);
    }
}

static void one_burst_sharpens_the_launches_before_it(void **state)
{
    struct scene *scene = *state;
    repeat_three(scene, 1400LL * MS);
    sample(scene, 0, 1000LL * MS, 1000 * US);
    attribution_settle(scene->attribution, origin_ns + 900LL * MS);
    assert_true(attribution_wants_fine_samples(scene->attribution));
    sample(scene, 1100LL * MS, 1109LL * MS, 10 * US);
    attribution_settle(scene->attribution, origin_ns + 1300LL * MS);
    assert_false(attribution_wants_fine_samples(scene->attribution));

    attribution_settle(scene->attribution, INT64_MAX);
    assert_int_equal(scene->returned, scene->launches.count);
    for (size_t i = 0; i < scene->launches.count; i++) {
        const struct launch *one = &scene->launches.items[i];
        if (one->end_ns < 1000LL * MS) {
            assert_close(one->counts[BYTES], true_bytes(one), 0.02);
            assert_int_equal(one->flags, 0);
        } else if (one->start_ns > 1109LL * MS) {
            assert_false(one->is_sampled);
        }
    }
}

static void without_a_burst_they_are_blurred(void **state)
{
    struct scene *scene = *state;
    repeat_three(scene, 50 * MS);
    sample(scene, 0, 51 * MS, 320 * US);
    attribution_settle(scene->attribution, INT64_MAX);
    for (size_t i = 0; i < scene->launches.count; i++)
        assert_int_equal(scene->launches.items[i].flags, DISPATCH_BLURRED);
    assert_false(attribution_wants_fine_samples(scene->attribution)); /* the kernels are all new */
}

static void nothing_is_lost_or_invented(void **state)
{
    struct scene *scene = *state;
    uint64_t seed = 7;
    int64_t at = 0;
    while (at < 6000LL * MS) {
        at = launch(scene, (uint32_t)(support_random(&seed) % 40), at, 1 + (int64_t)(support_random(&seed) % (3 * MS)),
                    4000 * support_uniform(&seed));
    }
    sample(scene, 0, at, 320 * US);
    attribution_settle(scene->attribution, origin_ns + at);
    assert_in_range(scene->returned, scene->launches.count / 5, scene->launches.count / 2); /* 4 s of 6 are held */
    attribution_settle(scene->attribution, INT64_MAX);
    double bytes = 0;
    for (size_t i = 0; i < scene->launches.count; i++) {
        assert_true(scene->launches.items[i].counts[BYTES] >= 0);
        bytes += scene->launches.items[i].counts[BYTES];
    }
    assert_close(bytes, scene->sampled_bytes, 1e-4);
}

static void concurrent_kernels_share_counts_but_not_the_clock(void **state)
{
    struct scene *scene = *state;
    launch(scene, 0, 0, 20 * MS, 1000);
    launch(scene, 1, 10 * MS, 20 * MS, 3000);
    launch(scene, 2, 30 * MS - 1, 20 * MS, 500);
    sample(scene, 0, 50 * MS, 320 * US);
    attribution_settle(scene->attribution, INT64_MAX);
    for (size_t i = 0; i < 3; i++) {
        const struct launch *one = &scene->launches.items[i];
        assert_close(one->counts[CLOCK], cycles_per_ns * 20 * MS, 0.001);
        assert_close(one->counts[BYTES], true_bytes(one), 0.01);
        assert_int_equal(one->flags & DISPATCH_OVERLAPPED, i < 2 ? DISPATCH_OVERLAPPED : 0);
    }
}

static void a_pause_within_a_launch_is_made_up_for_and_marked(void **state)
{
    struct scene *scene = *state;
    launch(scene, 0, 0, 1000LL * MS, 1000);
    launch(scene, 0, 1000LL * MS, 1000LL * MS, 1000);
    sample(scene, 0, 400LL * MS, MS);
    sample(scene, 600LL * MS, 1200LL * MS, MS);
    attribution_settle(scene->attribution, INT64_MAX);
    assert_close(scene->launches.items[0].counts[BYTES], 1e12, 1e-6);
    assert_int_equal(scene->launches.items[0].flags, DISPATCH_BLURRED);
    assert_false(scene->launches.items[1].is_sampled);
}

/* The neighbour moves most of its bytes in its second half, which a division by its mean rate cannot know. */
static void a_launch_that_ran_alone_stands_for_its_twin_among_others(void **state)
{
    struct scene *scene = *state;
    launch(scene, 0, 100000, 300000, 100);
    int64_t at_ns = launch(scene, 0, 10LL * MS + 150000, 300000, 100);
    at_ns = launch(scene, 1, at_ns, 350000, 1000);
    launch(scene, 1, at_ns, 350000, 4000);
    launch(scene, 2, 20LL * MS, 100LL * MS, 10);
    at_ns = launch(scene, 2, 200LL * MS, 100LL * MS, 20);
    launch(scene, 1, at_ns, 350000, 1000);
    sample(scene, 0, 320LL * MS, 320000);
    attribution_settle(scene->attribution, INT64_MAX);
    const struct launch *launches = scene->launches.items;
    assert_close(launches[0].counts[BYTES], true_bytes(&launches[0]), 1e-3);
    assert_close(launches[1].counts[BYTES], true_bytes(&launches[1]), 1e-3);
    assert_int_equal(launches[1].flags, DISPATCH_BLURRED);
    assert_close(launches[5].counts[BYTES], true_bytes(&launches[5]), 0.02); /* only its last sample is mixed */
}

static void a_stalled_process_holds_nothing_up_for_long(void **state)
{
    struct scene *scene = *state;
    for (int64_t second = 0; second < 60; second++)
        launch(scene, 0, second * 1000 * MS, MS, 1);
    attribution_settle(scene->attribution, origin_ns);
    assert_in_range(scene->returned, 20, 30);
    launch(scene, 1, 5 * MS, MS, 1);
    attribution_settle(scene->attribution, INT64_MAX);
    assert_int_equal(scene->returned, 61);
}

static void a_launch_of_many_minutes_keeps_its_count(void **state)
{
    struct scene *scene = *state;
    int64_t end_ns = launch(scene, 0, 0, 500000LL * MS, 1000);
    sample(scene, 0, end_ns, MS);
    attribution_settle(scene->attribution, INT64_MAX);
    assert_close(scene->launches.items[0].counts[BYTES], 5e14, 1e-6);
}

static void endless_new_shapes_keep_their_counts(void **state)
{
    struct scene *scene = *state;
    for (uint32_t shape = 0; shape < 56000; shape++)
        launch(scene, shape, (int64_t)shape * MS, MS, 1 + shape % 7);
    sample(scene, 0, 56000LL * MS, MS);
    attribution_settle(scene->attribution, INT64_MAX);
    for (size_t i = 0; i < scene->launches.count; i++)
        assert_close(scene->launches.items[i].counts[BYTES], true_bytes(&scene->launches.items[i]), 1e-6);
}

static void sets_that_take_turns_keep_their_own_rates(void **state)
{
    struct scene *scene = *state;
    size_t sampled[3] = {0};
    repeat_three(scene, 400LL * MS);
    for (int64_t turn = 0; turn < 6; turn++) {
        scene->set = (uint32_t)(turn % 3);
        attribution_set_layout(scene->attribution, scene->set, &(struct sample_layout){WIDTH, CLOCK, ACTIVE});
        sample(scene, turn * 60 * MS, (turn * 60 + 30) * MS, 10LL * US);
    }
    attribution_settle(scene->attribution, INT64_MAX);
    for (const struct launch *one = scene->launches.items; one < scene->launches.items + scene->launches.count; one++) {
        if (!one->is_sampled)
            continue;
        assert_int_equal(one->set, one->end_ns / (60LL * MS) % 3);
        assert_close(one->counts[BYTES], (one->set + 1) * true_bytes(one), 0.02);
        sampled[one->set]++;
    }
    for (size_t set = 0; set < COUNT_OF(sampled); set++) /* 60 ms of laps of 200 us, with three launches each */
        assert_in_range(sampled[set], 895, 905);
}

/* It shows in the samples, but was not traced. */
static int64_t run_untraced(struct scene *scene, int64_t start_ns, int64_t duration_ns)
{
    *ARRAY_PUSH(scene->launches) =
        (struct launch){.start_ns = start_ns, .end_ns = start_ns + duration_ns, .bytes_per_ns = 4000};
    return start_ns + duration_ns;
}

static void check_window(struct scene *scene, bool has_stranger)
{
    attribution_expect_window(scene->attribution);
    int64_t at = run_untraced(scene, 0, 300 * MS + 100 * US);
    for (int i = 0; i < 1000; i++)
        at = i == 500 && has_stranger ? run_untraced(scene, at, 50LL * MS) : launch(scene, 0, at, 4LL * MS, 100);
    sample(scene, 0, run_untraced(scene, at, 300LL * MS), 320LL * US);
    attribution_settle(scene->attribution, INT64_MAX);
    assert_int_equal(attribution_saw_stranger(scene->attribution), has_stranger);
    for (size_t i = 1; i <= 1000; i += 999) {
        assert_close(scene->launches.items[i].counts[BYTES], true_bytes(&scene->launches.items[i]), 0.01);
        assert_int_equal(scene->launches.items[i].flags, 0);
    }
}

static void work_around_a_window_is_left_out(void **state)
{
    check_window(*state, false);
}

static void a_stranger_inside_a_window_is_seen(void **state)
{
    check_window(*state, true);
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE(one_burst_sharpens_the_launches_before_it),
        SCENE(sets_that_take_turns_keep_their_own_rates),
        SCENE(work_around_a_window_is_left_out),
        SCENE(a_stranger_inside_a_window_is_seen),
        SCENE(without_a_burst_they_are_blurred),
        SCENE(nothing_is_lost_or_invented),
        SCENE(concurrent_kernels_share_counts_but_not_the_clock),
        SCENE(a_pause_within_a_launch_is_made_up_for_and_marked),
        SCENE(a_launch_that_ran_alone_stands_for_its_twin_among_others),
        SCENE(a_stalled_process_holds_nothing_up_for_long),
        SCENE(a_launch_of_many_minutes_keeps_its_count),
        SCENE(endless_new_shapes_keep_their_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
