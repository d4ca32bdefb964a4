/* Decides when a context's kernels are worth a turn of PC sampling and of the further counters, and samples the PCs.
 *
 * The basic counters matter most, so nothing else gets a turn until the program has launched only known kernels for a
 * while. The launch of a kernel that has had no turn then asks for one. A new kernel ends it, and waits until the basic
 * counters are back. A loop around one kernel cannot wait that long, and gets a brief turn early (turn_rules.h). This
 * is decided here, and not by rafter, which learns of a launch up to seconds after it was made.
 */
#pragma once

#include "collect/inject/parts.h"

/* It has to come before exact mode's part, so that a thread passes the gate before it takes any of that one's locks. */
extern const struct inject_part inject_turns;

/* For a launching thread that needs the context's counters now: ends PC sampling there. */
void turns_make_way(CUcontext handle);
