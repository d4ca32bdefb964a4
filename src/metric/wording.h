/* The words of verdicts and findings: text with formulas in braces (docs/rules.md). */
#pragma once

#include "base/document.h"
#include "metric/formula.h"

/* Literal text, then the value of a formula or nothing. */
struct wording_piece {
    const char *text;
    const struct formula *formula; /* or NULL */
    const char *format;            /* what stands after the colon, or NULL */
};

struct wording_choice {
    const struct formula *when; /* or NULL */
    const struct wording_piece *pieces;
    size_t piece_count;
};

/* The first choice is used whose condition holds and whose formulas all have a value. */
struct wording {
    const struct wording_choice *choices;
    size_t count;
    const struct node *source;
};

/* What is known about a kernel besides its metrics. Words name these as this.NAME. */
enum fact {
    FACT_IS_COLLECTIVE,
    FACT_IS_LIBRARY,
    FACT_IS_POOL,
    FACT_IS_MOSTLY_SHORT,
    FACT_RUN_HAS_COUNTERS,
    FACT_WAS_MISSED,
    FACT_IS_FILTERED,
    FACT_HAD_COMPANY,
    FACT_IS_BLURRED,
    FACT_TIME_SHARE,
    FACT_OF_PEAK,
    FACT_LOAD,
    FACT_RELIEF,
    FACT_IMPOSSIBLE_KEY,
    FACT_IMPOSSIBLE_WHY,
    FACT_WORK_RATE,
    FACT_WORK_ROOF,
    FACT_WORK_KIND,
    FACT_WORK_IS_ESTIMATE,
    FACT_HAS_GAP,
    FACT_GAP_IS_BUSY,
    FACT_GAP_IS_PARTIAL,
    FACT_GAP_ESTIMATE,
    FACT_GAIN,
    FACT_LINE,
    FACT_INSTRUCTION,
    FACT_OFFSET,
    FACT_PLACE_SHARE,
    FACT_STALL,
    FACT_STALL_SHARE,
    FACT_COUNT,
};

/* FACT_COUNT for any other name. */
enum fact wording_fact(const char *name);

/* The node is a text, or a list of texts and of maps with `when` and `text`. The result lives in the arena. */
int wording_read(struct arena *arena, const struct node *node, const struct wording **out, struct error *err);
/* A formula about a kernel as a whole, which may name metrics, terms, facts and constants, but no counter or field. */
int wording_read_formula(struct arena *arena, const struct node *node, const struct formula **out, struct error *err);

/* Calls `visit` for each name in the formula, or in all formulas of the words, until it fails. Both accept NULL. */
typedef int wording_visitor(void *context, const char *name);
int wording_visit_formula(const struct formula *formula, wording_visitor *visit, void *context);
int wording_visit(const struct wording *wording, wording_visitor *visit, void *context);
