/* When the passes take turns within one run, a launch has the counters of only one. */
#pragma once

#include "collect/plan.h"
#include "recording/recording.h"

/* Of the launches that have any counters. */
struct lending_gaps {
    size_t launches;   /* that still lack a pass */
    double time_share; /* of those, from 0 to 1 */
};

/* Gives each such launch the other passes' counters, from the launches of its shape, process and GPU that are nearest
 * to it in duration, and flags it. The recording must hold its counters. */
struct lending_gaps lending_complete(struct recording *recording, const struct collect_plan *plan);
