/* Works out metrics for the kernels of one recording. */
#pragma once

#include "metric/results.h"

/* Free also after a failure. */
int analysis_run(const struct recording *recording, const struct analysis_request *request, struct analysis *out,
                 struct error *err);
/* Its two halves. The first makes the selection, which the second only reads. */
int analysis_select(const struct recording *recording, const struct analysis_request *request, struct analysis *out,
                    struct error *err);
int analysis_start(struct analysis *analysis, struct error *err);
/* Evaluates these groups of the selection in place of the earlier ones, whose results are then gone. */
int analysis_evaluate(struct analysis *analysis, const uint32_t *groups, size_t count, struct error *err);
/* The same for the groups from `first` on, as many as are taken at once. */
int analysis_evaluate_from(struct analysis *analysis, size_t first, struct error *err);
void analysis_free(struct analysis *analysis);
