/* What the commands that read recordings have in common. */
#pragma once

#include "cli/args.h"
#include "diagnose/diagnosis.h"
#include "render/text/style.h"

extern const struct option_spec options_selection[]; /* -k -x -d --gpu-id --pid --range --from --to --combined */
extern const struct option_spec options_main_group[];
extern const struct option_spec options_evaluation[]; /* --gemm --useful-flops --metrics-file --specs-correction */
extern const struct option_spec options_normalization[];
extern const struct option_spec options_text_style[];

/* A recording with its diagnosis. All zeros is empty. */
struct input {
    struct recording *recording;
    struct diagnosis diagnosis;
    const char *role;       /* what its warnings start with where there are two runs, or NULL */
    struct input *baseline; /* of a new run, which logs the warnings of both */
    bool shows_minor_warnings;
    size_t warnings_logged, warnings_withheld;
};

/* Fills in what the groups above give, and leaves the rest alone. */
int inputs_request(const struct args *args, struct analysis_request *request, struct error *err);
int inputs_text_style(const struct args *args, struct text_style *style, struct error *err);
/* What --by asks for. */
enum grouping inputs_grouping(const struct args *args);

/* Opens the paths, which end at NULL, as one recording. Close also after a failure. */
int input_open(const struct args *args, const char *const *paths, unsigned parts, struct input *input,
               struct error *err);
/* Diagnoses the open recording and logs its warnings. One without dispatches is an error, unless it has PC samples and
 * those suffice. */
int input_diagnose(struct input *input, const struct analysis_request *request, bool samples_suffice,
                   struct error *err);
/* Those that have come up since, as further kernels were evaluated. */
void input_log_warnings(struct input *input);
/* All three in turn. `wishes` gives the members of the request that no option does. */
int input_load(const struct args *args, const char *const *paths, unsigned parts, const struct analysis_request *wishes,
               struct input *input, struct error *err);
void input_close(struct input *input);
