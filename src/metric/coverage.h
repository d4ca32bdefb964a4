/* Sampled counters take turns, so they cover only some launches, and not each size of launch in its true proportion.
 * Each covered launch therefore stands for the launches of its class that were not covered. A class is the launches of
 * one kernel in one band of durations. One with no covered launch joins the nearest that has some. */
#pragma once

#include "metric/scan.h"

/* Launches of about one duration, of which some have a formula's inputs. */
struct covered_class {
    size_t launches, covered;
    double total_ns;
};

struct coverage {
    double *weights; /* by the tally's cohorts: how many launches each of its own stands for; 0 if it lacks an input */
    ARRAY(struct covered_class) classes;
    double left_out; /* the share of the time in launches that no covered one is like */
};

/* `steps` are those of a formula. */
struct coverage coverage_find(const struct scan *scan, uint32_t tally, struct step_list steps);
void coverage_free(struct coverage *coverage);
