/* The choice of sampled counters, on made-up chips. tests/versions checks it against each real CUPTI. */
#include <string.h>

#include "support/support.h"

#include "collect/nvidia/sample/sample_plan.h"

struct made_up_chip {
    const char *lacking[4]; /* parts of names */
    size_t per_pass;
};

static size_t count_passes(void *context, const char *const *counters, size_t count)
{
    const struct made_up_chip *chip = context;
    for (size_t i = 0; i < count; i++)
        for (const char *const *lacking = chip->lacking; *lacking; lacking++)
            if (strstr(counters[i], *lacking))
                return 0;
    return (count + chip->per_pass - 1) / chip->per_pass;
}

static struct sample_plan plan_for(const char *arch, struct made_up_chip chip)
{
    struct sample_plan plan = {0};
    struct error err;
    assert_ok(sample_plan_make(&(struct sample_wishes){arch, NULL, true}, &(struct pass_counter){count_passes, &chip},
                               &plan, &err),
              &err);
    for (size_t i = 0; i < plan.sets.count; i++)
        assert_int_equal(count_passes(&chip, plan.sets.items[i].items, plan.sets.items[i].count), 1);
    return plan;
}

static bool holds(const struct names *names, const char *counter)
{
    return names_find(names, counter) != NAME_ABSENT;
}

static void counters_follow_the_architectures_formulas(void **state)
{
    (void)state;
    struct sample_plan hopper = plan_for("sm_90", (struct made_up_chip){.per_pass = 99});
    struct sample_plan blackwell = plan_for("sm_120", (struct made_up_chip){.per_pass = 99});
    assert_true(holds(&hopper.sets.items[0], "dram__bytes_read.sum"));
    assert_false(holds(&hopper.sets.items[0], "dram__cycles_elapsed.avg"));
    assert_false(holds(&blackwell.sets.items[0], "dram__bytes_read.sum"));
    assert_true(holds(&blackwell.sets.items[0], "dram__bytes_op_read.sum"));
    sample_plan_free(&hopper);
    sample_plan_free(&blackwell);
}

static void an_older_cupti_gets_the_shares_of_the_peak(void **state)
{
    (void)state;
    struct sample_plan plan = plan_for("sm_90", (struct made_up_chip){{"dram__bytes", "lts__t_sectors"}, 99});
    assert_true(holds(&plan.sets.items[0], "dram__write_throughput.avg.pct_of_peak_sustained_elapsed"));
    assert_true(holds(&plan.sets.items[0], "lts__cycles_elapsed.sum"));
    assert_int_equal(plan.left_out.count, 0);
    sample_plan_free(&plan);
}

static void what_is_lacking_or_does_not_fit_is_named(void **state)
{
    (void)state;
    struct sample_plan plan = plan_for("sm_90", (struct made_up_chip){{"dram__"}, 4});
    assert_int_equal(plan.sets.items[0].count, 4);
    assert_true(holds(&plan.left_out, "dram__bytes_read.sum"));
    assert_true(holds(&plan.left_out, "lts__t_sectors.sum"));
    sample_plan_free(&plan);
}

static void a_further_term_is_never_divided_and_always_has_the_clock(void **state)
{
    (void)state;
    struct sample_plan plan = plan_for("sm_90", (struct made_up_chip){{"nvl"}, 4});
    size_t with_conflicts = 0;
    assert_in_range(plan.sets.count, 4, 6);
    for (const struct names *set = plan.sets.items + 1; set < plan.sets.items + plan.sets.count; set++) {
        assert_string_equal(set->items[0], "gpc__cycles_elapsed.avg");
        assert_int_equal(holds(set, "pcie__read_bytes.sum"), holds(set, "pcie__write_bytes.sum"));
        if (holds(set, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"))
            with_conflicts += holds(set, "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum");
    }
    assert_int_equal(with_conflicts, 1);
    assert_true(holds(&plan.sets.items[1], "l1tex__t_sectors.sum"));
    assert_true(holds(&plan.lacking, "nvlrx__bytes.sum"));
    sample_plan_free(&plan);
}

static void the_lanes_take_a_turn_only_where_the_basic_set_lacks_them(void **state)
{
    (void)state;
    const char *lanes = "sm__thread_inst_executed_pred_on_realtime.sum";
    struct sample_plan hopper = plan_for("sm_90", (struct made_up_chip){.per_pass = 99});
    struct sample_plan ada = plan_for("sm_89", (struct made_up_chip){.per_pass = 99});
    assert_true(holds(&hopper.sets.items[0], lanes) && !holds(&hopper.sets.items[1], lanes));
    assert_true(!holds(&ada.sets.items[0], lanes) && holds(&ada.sets.items[1], lanes));
    sample_plan_free(&hopper);
    sample_plan_free(&ada);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_follow_the_architectures_formulas),
        cmocka_unit_test(an_older_cupti_gets_the_shares_of_the_peak),
        cmocka_unit_test(what_is_lacking_or_does_not_fit_is_named),
        cmocka_unit_test(a_further_term_is_never_divided_and_always_has_the_clock),
        cmocka_unit_test(the_lanes_take_a_turn_only_where_the_basic_set_lacks_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
