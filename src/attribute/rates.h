/* The arithmetic of attribution: fits the rate at which each class of work gains each counter, and divides samples. */
#pragma once

#include <stdbool.h>

#include "attribute/samples.h"

/* The class of the time in which nothing traced ran. */
enum { CLASS_IDLE = 0 };

/* What all samples so far say about one class. Short samples weigh more in these sums. */
struct evidence {
    double time_ns;
    double own_time_ns; /* the same, discounted by the share that other shapes had of each sample */
    double counts[SAMPLE_WIDTH_LIMIT];
};

struct work_class {
    uint32_t shape; /* classes of one shape do not blur each other */
    struct evidence evidence;
    double rates[SAMPLE_WIDTH_LIMIT]; /* per ns */
    size_t launches, fine_launches;
    double lone_ns; /* the duration of a launch whose samples covered no other work, or 0 */
    float lone_rates[SAMPLE_WIDTH_LIMIT];
};

/* The time that one launch or copy, or idleness, had in one sample. */
struct piece {
    uint32_t class_index;
    size_t owner; /* for the caller */
    double time_ns;
};

struct cut_sample {
    const struct sample *sample;
    size_t first_piece, piece_count;
    double busy_ns; /* in which any work ran */
    double work_ns; /* summed over the work, so larger when it overlaps */
};

/* Samples cut into pieces. All zeros is empty. */
struct cuts {
    ARRAY(struct cut_sample) samples;
    ARRAY(struct piece) pieces;
};

/* Fits the rates to the classes' evidence and these samples, which then join the evidence. */
void rates_learn(struct work_class *classes, const struct sample_layout *layout, const struct cuts *cuts);
/* A piece's share of counter c is its class's rates[c] x its time x factors[c]. */
void rates_factors(const struct work_class *classes, const struct sample_layout *layout, const struct cuts *cuts,
                   const struct cut_sample *cut, double *factors);
/* Whether other kernels took so much of the class's samples that its rates are only estimates. */
bool rates_are_blurred(const struct work_class *class);
