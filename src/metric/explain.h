/* A metric as a tree: each formula, the same with values put in, down to counters and constants. */
#pragma once

#include "metric/analysis.h"
#include "metric/coverage.h"

enum explanation_kind { EXPLAIN_FORMULA, EXPLAIN_COUNTER, EXPLAIN_CONSTANT, EXPLAIN_FIELD };

/* Strings that do not apply are "", except `missing` and `estimate`, which are NULL. */
struct explanation {
    enum explanation_kind kind;
    const char *name, *unit;
    const char *about; /* for a constant, its origin */
    const char *formula, *with_values;
    double value; /* NaN when there is none */
    const char *missing, *estimate;
    bool is_repeat; /* it is worked out earlier in the tree, and has no children here */
    const struct explanation *children;
    size_t child_count;
};

struct explained {
    const struct kernel_results *kernel;
    const struct result *result;
    struct explanation value;
    const struct explanation *peak;    /* or NULL */
    const struct explanation *of_peak; /* likewise */
    /* Where samples covered only some launches: the classes that they stand for, with the most time first. */
    const struct covered_class *classes;
    size_t class_count;
    bool has_each; /* some step is worked out per dispatch, so its means need not multiply out */
};

/* The analysis must be `explainable`. The trees live in `arena` and borrow from the analysis. */
int explain_result(struct analysis *analysis, const struct kernel_results *kernel, const struct result *result,
                   struct arena *arena, struct explained *out, struct error *err);
