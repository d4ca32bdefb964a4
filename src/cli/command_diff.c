#include "base/log.h"
#include "cli/compared.h"
#include "cli/diff.h"
#include "cli/peer_options.h"
#include "metric/views.h"
#include "render/views/comparison_out.h"

enum { KERNELS_LISTED = 5, GROUPS_LISTED = 20 };

static const struct option_spec options[] = {
    {.name = "fail-if",
     .value = "RULE",
     .help = "exit with 3 when the rule holds: 'time > +5%', 'step > +5%', 'l2.hit < -10', 'matrix.busy < 80'; may be "
             "repeated"},
    {.name = "match",
     .value = "RANK:RANK",
     .help = "pair a kernel of the baseline with one of the new run, whatever their names; may be repeated"},
    {"block", 'b', "BLOCK", "also compare these metrics: keys, key prefixes, rocprof-compute ids, or all", true},
    {.name = "by",
     .value = "kernel|shape|operator|module|line|range",
     .help = "compare the time of launch configurations (shape), of the code that launched it, or of NVTX ranges "
             "(default: kernel)"},
    {.name = "max-stat-num",
     .value = "N",
     .help = "how many kernels to show in each list (default: 5), or groups (20)"},
    {0},
};

struct session {
    const char *const *blocks;
    struct compared runs;
    struct group_changes groups;
    struct rule *rules;
    struct arena arena;
};

static int load(const struct args *args, const char *const *paths, struct session *session, struct error *err)
{
    struct word_list texts = args_list(args, "fail-if");
    const char **keys = arena_alloc(&session->arena, texts.count + 1, sizeof *keys);
    session->rules = arena_alloc(&session->arena, texts.count, sizeof *session->rules);
    for (size_t i = 0; i < texts.count; i++) {
        if (gate_parse(&session->arena, texts.items[i], &session->rules[i], err) < 0)
            return -1;
        keys[i] = session->rules[i].key;
    }
    /* An id means another key on another architecture, so each side may be asked for the other's metrics. */
    struct analysis_request wishes = {.blocks = session->blocks,
                                      .keys = keys,
                                      .all_single = *session->blocks != NULL,
                                      .overall_only = !*session->blocks};
    return compared_load(args, paths[0], (const char *const[]){paths[1], NULL}, 0, &wishes, &session->runs, err);
}

static int compare(const struct args *args, const char *const *paths, struct session *session, struct error *err)
{
    struct text_style style;
    enum grouping by = inputs_grouping(args);
    int64_t listed = by == BY_KERNEL ? KERNELS_LISTED : GROUPS_LISTED;
    if (inputs_text_style(args, &style, err) < 0 ||
        args_integer(args, "max-stat-num", 1, INT32_MAX, &listed, err) < 0 || load(args, paths, session, err) < 0 ||
        group_changes_make(&session->runs.comparison, by, &session->groups, err) < 0)
        return -1;
    size_t count = args_list(args, "fail-if").count;
    struct rule_outcome *outcomes = arena_alloc(&session->arena, count, sizeof *outcomes);
    struct comparison_view view = {&session->runs.comparison, {paths[0], paths[1]}, outcomes, count, &session->groups};
    int status = STATUS_OK;
    for (size_t i = 0; i < count; i++) {
        if (gate_check(&session->runs.comparison, &session->rules[i], &outcomes[i], err) < 0)
            return -1;
        if (outcomes[i].failed)
            status = STATUS_CHECK_FAILED;
        for (const char *const *remark = outcomes[i].remarks;
             outcomes[i].failed && args_format(args) == FORMAT_CSV && *remark; remark++)
            log_info("failed '%s': %s", session->rules[i].text, *remark);
    }
    int printed = args_format(args) == FORMAT_JSON  ? comparison_print_json(&view, stdout, err)
                  : args_format(args) == FORMAT_CSV ? comparison_print_csv(&view, stdout, err)
                                                    : comparison_print_text(&view, (size_t)listed, &style, stdout, err);
    input_log_warnings(&session->runs.after);
    return printed < 0 ? -1 : status;
}

/* Scripts for rocprof-compute ask for its first two panels as a matter of course, so those are only a warning. */
static int check_views(const char *const *words, struct error *err)
{
    for (; *words; words++) {
        enum view view = view_find(*words);
        if (view == VIEW_KERNELS || view == VIEW_SYSTEM)
            log_warning("-b %s has no effect when runs are compared", *words);
        else if (view_is_alone(*words) && view != VIEW_WARNINGS)
            return views_refuse(view, err);
    }
    return 0;
}

int diff_run(const struct args *args, const char *baseline, const char *path, struct error *err)
{
    if (check_views(args_list(args, "block").items, err) < 0)
        return -1;
    struct session session = {0};
    session.blocks = views_leave_out(args_list(args, "block").items, &session.arena);
    int status = compare(args, (const char *const[]){baseline, path}, &session, err);
    group_changes_free(&session.groups);
    compared_close(&session.runs);
    arena_free(&session.arena);
    return status;
}

static int run(const struct args *args, struct error *err)
{
    return diff_run(args, args->operands.items[0], args->operands.items[1], err);
}

const struct command command_diff = {
    .name = "diff",
    .order = 70,
    .operands = "BASELINE PATH",
    .summary = "Say what changed between two runs beyond the noise, and which metrics account for it",
    .options = (const struct option_spec *const[]){options, options_selection, options_evaluation, options_ids,
                                                   options_normalization, options_text_style, options_format, NULL},
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
