/* What diff prints. */
#pragma once

#include "diagnose/gate.h"
#include "diagnose/group_change.h"
#include "render/data/json_out.h"
#include "render/text/style.h"

struct comparison_view {
    struct comparison *comparison;
    const char *paths[2]; /* of the baseline and the new run */
    const struct rule_outcome *outcomes;
    size_t outcome_count;
    const struct group_changes *groups;
};

int comparison_print_text(const struct comparison_view *view, size_t listed, const struct text_style *style, FILE *out,
                          struct error *err);
int comparison_print_json(const struct comparison_view *view, FILE *out, struct error *err);
int comparison_print_csv(const struct comparison_view *view, FILE *out, struct error *err);

/* "+12.3 %", or "x4.10" for a large rise; "-" for NaN. */
struct number_text comparison_change_text(double percent);
