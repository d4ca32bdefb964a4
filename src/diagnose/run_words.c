#include "diagnose/run_words.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

struct words {
    struct names names;
    ARRAY(const char *) values; /* by name; NULL for none */
    struct arena *arena;
};

static void know(struct words *words, const char *name, const char *value)
{
    uint32_t index = names_add(&words->names, name);
    *(index < words->values.count ? &words->values.items[index] : ARRAY_PUSH(words->values)) = value;
}

static void know_time(struct words *words, const char *name, double ns, bool applies)
{
    know(words, name, applies && isfinite(ns) ? arena_strdup(words->arena, number_duration(ns).text) : NULL);
}

/* It is said only where it is the larger part. */
static void know_share(struct words *words, const char *name, double share)
{
    know(words, name, share > 0.5 ? arena_printf(words->arena, "%.0f %%", 100 * share) : NULL);
}

/* Appends the sentence, unless one of its names has no value. */
static bool say(const struct words *words, const char *sentence, struct text *out)
{
    struct text text = {0};
    const char *value = "";
    for (const char *open; value && (open = strchr(sentence, '{')); sentence = strchr(open, '}') + 1) {
        uint32_t index = names_find_bytes(&words->names, open + 1, strcspn(open + 1, "}"));
        value = index < words->values.count ? words->values.items[index] : NULL;
        text_printf(&text, "%.*s%s", (int)(open - sentence), sentence, value ? value : "");
    }
    if (value)
        text_printf(out, "%s%s%s", out->length ? " " : "", text_string(&text), sentence);
    free(text.bytes);
    return value != NULL;
}

static void say_all(const struct words *words, const struct node *sentences, struct text *out)
{
    for (const struct node *one = sentences->children; one < sentences->children + sentences->count; one++) {
        if (one->kind == NODE_SCALAR)
            say(words, one->text, out);
        for (size_t i = 0; i < one->count && !say(words, one->children[i].text, out);)
            i++;
    }
}

static const char *describe_finding(struct words *words, const struct run_loss *loss)
{
    const struct node *entry = run_table(run_cause_names[loss->cause]);
    struct text text = {0};
    know_time(words, "time", fmax(loss->idle_ns + loss->exposed_ns, loss->cause == CAUSE_SYNC ? loss->saved_ns : 0),
              true);
    know_time(words, "predicted", loss->predicted_ns, loss->predicted_ns >= 1);
    know(words, "gain", arena_strdup(words->arena, number_grouped(loss->gain, 1).text));
    char *place = loss->where.file ? user_line_text(&loss->where) : NULL;
    know(words, "place", place ? arena_strdup(words->arena, place) : loss->operator_name);
    free(place);
    say_all(words, node_get(entry, "evidence"), &text);
    say_all(words, run_table("gain"), &text);
    say_all(words, node_get(entry, "advice"), &text);
    return text_finish(&text, words->arena);
}

static void know_the_run(struct words *words, const struct run_diagnosis *run, const struct losses *judged,
                         double scale)
{
    const struct recording *recording = run->steps->examined.recording;
    const struct loss *of = judged->of;
    struct arena *arena = words->arena;
    double exposed_ns = scale * of[CAUSE_COMMUNICATION].exposed_ns, syncs = scale * judged->syncs;
    bool has_host = recording_count(recording, TABLE_HOST_CALLS) > 0;
    know(words, "unit", run->has_steps ? "a step" : "the run");
    know(words, "steady", run->has_steps && run->steps->steady_to > run->steps->steady_from + 1 ? "steady" : NULL);
    know(words, "waits", syncs >= 1.5 ? arena_printf(arena, "%.0f times", syncs) : syncs >= 0.95 ? "once" : NULL);
    know_time(words, "kernel_time", judged->kernel_ns / judged->launches, true);
    know_time(words, "compute_time", scale * judged->compute_ns, judged->compute_ns < of[CAUSE_COPY].exposed_ns);
    know_share(words, "in_graphs", judged->graph_ns / of[CAUSE_LAUNCH].saved_ns);
    know_share(words, "graphed", judged->graph_launches / judged->launches);
    know_time(words, "waiting", run->waiting_ns, true);
    know_time(words, "moving", exposed_ns - run->waiting_ns, true);
    if (run->slowest_gpu) {
        int ordinal = run->slowest_gpu->ordinal;
        know(words, "slowest", arena_printf(arena, "GPU %d", ordinal));
        know(words, "slowest_id", 2 * run->waiting_ns > exposed_ns ? arena_printf(arena, "%d", ordinal) : NULL);
    }
    know_time(words, "long_stretch", run_limit("long_stretch_ns"), true);
    know_time(words, "queued", scale * judged->queued_ns, 2 * scale * judged->queued_ns > run->idle_ns);
    know(words, "uncounted_tracer", run->profiler_host_ns > 0 ? NULL : "The vendor's tracer");
    know(words, "lacks_host", has_host ? NULL : "The recording");
    know_share(words, "short_gaps", has_host ? 0 : scale * judged->short_gaps_ns / run->idle_ns);
    know_share(words, "long_gaps", has_host ? 0 : 1 - scale * judged->short_gaps_ns / run->idle_ns);
}

void run_words_choose(struct run_diagnosis *run, const struct losses *judged, double scale, struct arena *arena)
{
    struct words words = {.arena = arena};
    know_the_run(&words, run, judged, scale);
    for (; run->finding_count < run->loss_count && run->losses[run->finding_count].gain >= run_limit("least_gain");
         run->finding_count++)
        run->losses[run->finding_count].text = describe_finding(&words, &run->losses[run->finding_count]);
    const struct loss *launch = &judged->of[CAUSE_LAUNCH];
    double unexplained_ns = scale * (judged->of[CAUSE_UNKNOWN].idle_ns + fmax(launch->idle_ns - launch->saved_ns, 0));
    double much_ns = (run->span_ns - run->profiler_ns) * run_limit("mostly_idle_share") / 100;
    bool is_unexplained = unexplained_ns >= much_ns && !(run->finding_count && run->losses->saved_ns > unexplained_ns);
    if (run->finding_count && !is_unexplained) {
        run->bound = run_cause_names[run->losses->cause];
        run->text = run->losses->text;
    } else {
        bool is_idle = run->idle_ns - run->profiler_ns >= much_ns;
        struct text text = {0};
        know_time(&words, "time", unexplained_ns, true);
        say_all(&words, run_table(is_unexplained ? "unknown" : is_idle ? "scattered" : "gpu"), &text);
        run->bound = is_idle ? "unknown" : "gpu";
        run->text = text_finish(&text, arena);
    }
    names_free(&words.names);
    free(words.values.items);
}
