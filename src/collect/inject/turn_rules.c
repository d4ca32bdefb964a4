#include "collect/inject/turn_rules.h"

static const int64_t basic_ns = 200 * MS, turn_ns = 400 * MS, longest_turn_ns = 5000 * MS;
/* A longer time between two launches may have been spent on the CPU, so only this much of it counts. */
static const int64_t longest_gap_ns = 50 * MS;
/* Each turn holds the program up for 0.2 s, and 0.3 s more if a new kernel follows, so the rest between two doubles. */
static const int64_t first_rest_ns = 250 * MS, longest_rest_ns = 32000 * MS;

enum {
    FIRST_HOLD = 8,      /* launches in a row */
    LOOP_END_FACTOR = 4, /* a loop that is held at its 8th launch has its turn until the 32nd */
    LOOP_TURN_LIMIT = 8, /* they follow each other with no rest */
};
static const uint64_t had_turn = 1, never_held = UINT64_MAX; /* in the map of kernels */

static int64_t shorter(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

enum launch_kind turn_rules_note_launch(struct turn_rules *rules, uint64_t kernel, int64_t now_ns)
{
    uint64_t known = map_get(&rules->kernels, kernel);
    enum launch_kind kind = !known ? KERNEL_IS_NEW : known == had_turn ? KERNEL_HAD_TURN : KERNEL_LACKS_TURN;
    if (now_ns > rules->latest_ns) { /* launches read a clock that lags a little */
        rules->busy_ns += shorter(now_ns - rules->latest_ns, longest_gap_ns);
        rules->latest_ns = now_ns;
    }
    rules->run_length = kernel == rules->latest ? rules->run_length + 1 : 1;
    rules->is_run_marked &= kernel == rules->latest;
    rules->latest = kernel;
    rules->has_prompter_run |= rules->is_in_turn && kernel == rules->prompter;
    if (kind == KERNEL_IS_NEW) {
        rules->busy_ns = 0;
        map_put(&rules->kernels, kernel, FIRST_HOLD);
    } else if (kind == KERNEL_LACKS_TURN && rules->is_in_turn && !rules->test_ns && !rules->loop_end) {
        map_put(&rules->kernels, kernel, had_turn);
    }
    return kind;
}

void turn_rules_note_recall(struct turn_rules *rules, int64_t now_ns)
{
    rules->busy_ns = 0;
    rules->latest_ns = now_ns;
}

bool turn_rules_have_rested(const struct turn_rules *rules, int64_t now_ns)
{
    return now_ns >= rules->rested_ns;
}

bool turn_rules_want_turn(const struct turn_rules *rules, int64_t now_ns)
{
    return rules->busy_ns >= (rules->test_ns ? rules->test_ns : basic_ns) && turn_rules_have_rested(rules, now_ns);
}

void turn_rules_ask(struct turn_rules *rules)
{
    rules->prompter = rules->latest;
}

void turn_rules_begin(struct turn_rules *rules, int64_t now_ns)
{
    rules->is_in_turn = true;
    rules->has_prompter_run = false;
    rules->began_ns = rules->latest_ns = now_ns;
    rules->busy_ns = 0;
    if (!rules->test_ns && !rules->loop_end) /* even if it never comes back, or it would ask for ever */
        map_put(&rules->kernels, rules->prompter, had_turn);
}

bool turn_rules_is_over(const struct turn_rules *rules, int64_t now_ns)
{
    if (now_ns - rules->began_ns >= longest_turn_ns)
        return true;
    if (rules->loop_end)
        return rules->latest != rules->prompter || rules->run_length >= rules->loop_end;
    return rules->test_ns ? rules->busy_ns >= rules->test_ns : rules->busy_ns >= turn_ns && rules->has_prompter_run;
}

void turn_rules_end(struct turn_rules *rules, int64_t now_ns)
{
    rules->is_in_turn = false;
    if (rules->loop_end) {
        rules->loop_end = 0;
        return;
    }
    rules->rest_ns = rules->rest_ns ? shorter(2 * rules->rest_ns, longest_rest_ns) : first_rest_ns;
    rules->rested_ns = now_ns + (rules->test_ns ? 0 : rules->rest_ns);
}

enum loop_step turn_rules_follow_loop(struct turn_rules *rules)
{
    if (rules->run_length < FIRST_HOLD / 2 || rules->loop_turn_count >= LOOP_TURN_LIMIT)
        return LOOP_GO_ON;
    uint64_t hold = map_get(&rules->kernels, rules->latest);
    if (rules->run_length == hold / 2) {
        rules->is_run_marked = true;
        return LOOP_MARK;
    }
    if (rules->run_length != hold || !rules->is_run_marked)
        return LOOP_GO_ON;
    /* It stays doubled, so a short run in every step of a model is held only in the first. */
    map_put(&rules->kernels, rules->latest, 2 * hold);
    return LOOP_HOLD;
}

void turn_rules_ask_for_loop(struct turn_rules *rules)
{
    turn_rules_ask(rules);
    map_put(&rules->kernels, rules->latest, never_held);
    rules->loop_end = LOOP_END_FACTOR * rules->run_length;
    rules->loop_turn_count++;
}

void turn_rules_give_up_loops(struct turn_rules *rules)
{
    rules->loop_end = 0;
    rules->loop_turn_count = LOOP_TURN_LIMIT;
}
