/* When turns begin and end, from a context's launches alone. It calls no driver, and has no lock. */
#pragma once

#include <stdbool.h>

#include "collect/inject/map.h"

#define MS INT64_C(1000000) /* in nanoseconds */

/* All zeros has seen no launch. */
struct turn_rules {
    int64_t test_ns;    /* if set, every kernel always wants a turn, and this is the length of each turn and of the wait
                           before it */
    struct map kernels; /* for each, that it has had a turn, or else the run length at which it is next held */
    uint64_t latest, prompter;
    uint64_t run_length; /* of the latest kernel, launched with no other between */
    int64_t latest_ns;
    int64_t busy_ns; /* of launching, since the last new kernel or the turn's start */
    int64_t began_ns, rested_ns, rest_ns;
    bool is_in_turn, has_prompter_run;
    bool is_run_marked;
    uint32_t loop_turn_count;
    uint64_t loop_end; /* the run length that ends a loop's turn, from when it is asked for; otherwise 0 */
};

enum launch_kind { KERNEL_IS_NEW, KERNEL_LACKS_TURN, KERNEL_HAD_TURN };

/* `kernel` is the handle of a kernel or a graph. */
enum launch_kind turn_rules_note_launch(struct turn_rules *rules, uint64_t kernel, int64_t now_ns);
/* The basic counters are back, and their time begins anew. */
void turn_rules_note_recall(struct turn_rules *rules, int64_t now_ns);
bool turn_rules_have_rested(const struct turn_rules *rules, int64_t now_ns);
/* After a launch of a kernel that lacks its turn. */
bool turn_rules_want_turn(const struct turn_rules *rules, int64_t now_ns);
/* The turn is for the latest kernel, and lasts until that has been launched again. */
void turn_rules_ask(struct turn_rules *rules);
void turn_rules_begin(struct turn_rules *rules, int64_t now_ns);
bool turn_rules_is_over(const struct turn_rules *rules, int64_t now_ns);
/* Also for a turn that was asked for and never began, since bringing the counters back costs as much. */
void turn_rules_end(struct turn_rules *rules, int64_t now_ns);

/* PC sampling applies only to launches made after it starts, and a loop around one kernel makes all of its launches at
 * once. So the 8th, 16th, 32nd... launch in a row is held until the GPU has caught up. If the GPU needs LEAST_LOOP_MS
 * for the launches since the mark, which is the latter half, the loop gets a brief turn. That is besides its usual one.
 */
enum { LEAST_LOOP_MS = 3 };
enum loop_step { LOOP_GO_ON, LOOP_MARK, LOOP_HOLD /* which is also the next mark */ };

/* After a launch of a kernel that lacks its turn. */
enum loop_step turn_rules_follow_loop(struct turn_rules *rules);
void turn_rules_ask_for_loop(struct turn_rules *rules);
/* After a wait in vain. No launch is held again, and a turn that was asked for becomes a usual one. */
void turn_rules_give_up_loops(struct turn_rules *rules);
