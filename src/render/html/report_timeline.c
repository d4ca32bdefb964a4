#include "render/html/report_timeline.h"

#include <math.h>
#include <string.h>

#include "base/symbol.h"
#include "render/data/json_out.h"
#include "render/html/report_column.h"
#include "render/text/style.h"

enum { TEXT_LIMIT = 200 }; /* in bytes */

struct writer {
    const struct diagnosis *diagnosis;
    const struct recording *recording;
    const struct timeline_sketch *sketch;
    struct report_pool *pool;
    int64_t origin_ns; /* the first launch, from which --from and --to count too */
    struct names subject_keys, caller_keys, link_keys;
    json_t *subjects, *callers;
    struct arena arena;
};

static int pooled(struct writer *writer, const char *text)
{
    return report_pool_string(writer->pool, symbol_abridge(&writer->arena, text, TEXT_LIMIT));
}

static const char *launch_text(struct writer *writer, const struct shape *shape)
{
    const int64_t *const extents[] = {shape->grid, shape->block};
    struct text text = {0};
    for (size_t i = 0; i < COUNT_OF(extents); i++) {
        const int64_t *extent = extents[i];
        if (extent[0] != UNKNOWN)
            text_printf(&text, "%s%s %lld x %lld x %lld", text.length ? ", " : "", i ? "block" : "grid",
                        (long long)extent[0], (long long)extent[1], (long long)extent[2]);
    }
    return text_finish(&text, &writer->arena);
}

/* [kind, name, detail, stream, a kernel's rank]; name and detail are pool indices. The detail of a call is the cause of
 * idle time that it would be. */
static json_t *subject_json(struct writer *writer, const struct bar_subject *subject)
{
    static const char *const kinds[BAR_KIND_COUNT] = {"launch",   "copy", "idle",   "range",
                                                      "operator", "call", "sample", "pause"};
    static const char *const call_kinds[HOST_KIND_COUNT] = {"launch",  "copy",  "sync", "allocation",
                                                            "compile", "input", "host", ""};
    const struct recording *recording = writer->recording;
    const char *name = "", *detail = "";
    json_int_t rank = -1;
    if (subject->kind == BAR_LAUNCH) {
        const struct group *group = &writer->diagnosis->analysis.selection.groups.items[subject->name];
        if (subject->name >= writer->diagnosis->kernel_count) /* the page has the names of the kernels that it lists */
            name = styled_name(&(struct text_style){0}, group, &writer->arena);
        detail = subject->detail == NAME_ABSENT ? "" : launch_text(writer, recording_shape(recording, subject->detail));
        rank = (json_int_t)group->rank;
    } else if (subject->kind == BAR_COPY) {
        name = copy_kind_titles[subject->name];
    } else if (subject->kind == BAR_IDLE) {
        name = run_cause_names[subject->name];
    } else if (subject->kind == BAR_RANGE) {
        const char *path = recording->ranges.items[subject->name], *slash = strrchr(path, '/');
        name = slash ? slash + 1 : path;
        detail = slash ? path : "";
    } else if (subject->kind == BAR_PAUSE) {
        name = recording->pauses.items[subject->name].reason;
    } else {
        name = recording->labels.items[subject->name];
        detail = call_kinds[subject->detail];
    }
    return json_pack("[s,i,i,I,I]", kinds[subject->kind], pooled(writer, name), pooled(writer, detail),
                     (json_int_t)subject->stream, rank);
}

static int64_t subject_index(struct writer *writer, const struct bar_subject *subject)
{
    uint32_t index = names_add_bytes(&writer->subject_keys, subject, sizeof *subject);
    if (index == json_array_size(writer->subjects))
        json_array_append_new(writer->subjects, subject_json(writer, subject));
    return index;
}

/* A caller is [operator, inputs, module, line, function, whether autograd called]. Caller 0 has nothing. */
static int64_t caller_index(struct writer *writer, uint32_t row)
{
    uint32_t index = names_add_bytes(&writer->caller_keys, &row, sizeof row);
    if (index < json_array_size(writer->callers))
        return index;
    const struct caller_index *callers = &writer->diagnosis->analysis.selection.ranking.callers;
    const struct caller *caller = recording_caller(writer->recording, row);
    const char *const *labels = writer->recording->labels.items;
    uint32_t line = callers->name_of[ASPECT_LINE][row];
    const char *function = caller_index_line(callers, writer->recording, line).function;
    json_array_append_new(writer->callers,
                          json_pack("[i,i,i,i,i,i]", pooled(writer, labels[caller->operator_name]),
                                    pooled(writer, labels[caller->inputs]), pooled(writer, labels[caller->module]),
                                    pooled(writer, callers->names[ASPECT_LINE].items[line]),
                                    pooled(writer, function ? function : ""), (caller->flags & CALLER_BACKWARD) != 0));
    return index;
}

/* A call and the work that it started have the same link; 0 is none. */
static int64_t link_of(struct writer *writer, const struct bar *bar)
{
    const int64_t key[] = {bar->process, bar->correlation};
    return bar->correlation && writer->recording->threads.count
               ? names_add_bytes(&writer->link_keys, key, sizeof key) + 1
               : 0;
}

static json_t *bars_json(struct writer *writer, const struct bar_lane *lane)
{
    struct column columns[] = {{.name = "start"}, {.name = "duration"}, {.name = "subject"}, {.name = "caller"},
                               {.name = "link"},  {.name = "number"},   {.name = "range"}};
    const struct bar *bars = writer->sketch->bars.all.items + lane->first;
    for (const struct bar *bar = bars; bar < bars + lane->count; bar++)
        columns_add_row(
            columns,
            (const int64_t[]){bar->start_ns - writer->origin_ns, bar->duration_ns, subject_index(writer, &bar->subject),
                              caller_index(writer, bar->caller), link_of(writer, bar), bar->number,
                              bar->range ? pooled(writer, writer->recording->ranges.items[bar->range]) + 1 : 0},
            COUNT_OF(columns));
    return columns_json(columns, COUNT_OF(columns), lane->count);
}

static json_t *add_lane(json_t *lanes, const char *kind, const char *title, json_t *lane)
{
    json_object_update_new(lane, json_pack("{s:s,s:o}", "kind", kind, "title", json_out_text(title)));
    json_array_append_new(lanes, lane);
    return lane;
}

static json_t *add_group(json_t *groups, const char *title)
{
    json_t *lanes = json_array();
    json_array_append_new(groups, json_pack("{s:o,s:o}", "title", json_out_text(title), "lanes", lanes));
    return lanes;
}

static const char *worker_suffix(struct writer *writer, uint32_t process)
{
    const struct recording *recording = writer->recording;
    return recording->processes.count > 1
               ? arena_printf(&writer->arena, " of %s",
                              styled_worker(&recording->processes.items[process], &writer->arena))
               : "";
}

static const char *gpu_title(struct writer *writer, const struct sketch_gpu *gpu)
{
    const struct device *devices = writer->recording->devices.items, *device = &devices[gpu->device];
    bool names_host = false;
    for (size_t i = 0; i < writer->sketch->gpu_count; i++)
        names_host |= *device->host && strcmp(devices[writer->sketch->gpus[i].device].host, device->host) != 0;
    return arena_printf(&writer->arena, "GPU %d%s%s", device->ordinal, names_host ? " on " : "",
                        names_host ? device->host : "");
}

/* `subject` is that of the longest kernel and `cause` that of the most idle time, each plus 1. */
static json_t *bins_json(struct writer *writer, const struct sketch_gpu *gpu)
{
    const struct timeline_sketch *sketch = writer->sketch;
    struct column columns[] = {{.name = "start"},   {.name = "duration"}, {.name = "busy"},
                               {.name = "subject"}, {.name = "cause"},    {.name = "idle"}};
    size_t count = 0;
    for (int64_t at_ns = sketch->start_ns; at_ns < sketch->end_ns; at_ns += sketch->bin_ns) {
        const struct sketch_bin *bin = &gpu->bins[count++];
        struct bar_subject kernel = {BAR_LAUNCH, bin->longest_group, .detail = NAME_ABSENT},
                           cause = {BAR_IDLE, .name = bin->main_cause};
        int64_t left_ns = sketch->end_ns - at_ns, idle_ns = bin->idle_ns[bin->main_cause];
        columns_add_row(columns,
                        (const int64_t[]){at_ns - writer->origin_ns,
                                          left_ns < sketch->bin_ns ? left_ns : sketch->bin_ns, bin->busy_ns,
                                          bin->longest_ns ? subject_index(writer, &kernel) + 1 : 0,
                                          idle_ns ? subject_index(writer, &cause) + 1 : 0, idle_ns},
                        COUNT_OF(columns));
    }
    return columns_json(columns, COUNT_OF(columns), count);
}

static void add_steps(struct writer *writer, json_t *lanes)
{
    const struct timeline_sketch *sketch = writer->sketch;
    const struct steps *steps = writer->diagnosis->run->steps;
    struct column columns[] = {{.name = "start"}, {.name = "duration"}, {.name = "launches"}};
    for (size_t i = sketch->first_step; i < sketch->end_step; i++) {
        const struct timed_step *step = &steps->cuts.steps.items[i];
        columns_add_row(columns,
                        (const int64_t[]){step->start_ns - writer->origin_ns, step->end_ns - step->start_ns,
                                          (int64_t)step->launches},
                        COUNT_OF(columns));
    }
    json_object_update_new(add_lane(lanes, "step", "Steps",
                                    columns_json(columns, COUNT_OF(columns), sketch->end_step - sketch->first_step)),
                           json_pack("{s:I,s:I,s:I,s:I,s:b,s:b}", "total", (json_int_t)steps->cuts.steps.count, "first",
                                     (json_int_t)sketch->first_step, "typical", (json_int_t)sketch->typical_step,
                                     "steady", (json_int_t)steps->steady_from, "numbered", steps->is_numbered, "chosen",
                                     steps->is_chosen));
}

static void add_gpu(struct writer *writer, const struct sketch_gpu *gpu, json_t *groups)
{
    const struct timeline_sketch *sketch = writer->sketch;
    const char *name = writer->recording->devices.items[gpu->device].name;
    const struct names *places = &writer->diagnosis->analysis.selection.ranking.places;
    size_t users = 0;
    for (size_t i = 0; i < places->count; i++)
        users += ((const struct place *)(const void *)places->items[i])->device == gpu->device;
    bool is_shared = users > 1;
    json_t *lanes =
        add_group(groups, arena_printf(&writer->arena, "%s%s%s", gpu_title(writer, gpu), *name ? ": " : "", name));
    if (sketch->end_step > sketch->first_step && writer->diagnosis->run->steps->examined.device == gpu->device)
        add_steps(writer, lanes);
    if (sketch->is_partial)
        add_lane(lanes, "summary", "Busy and idle", bins_json(writer, gpu));
    for (size_t i = 0; i < sketch->bars.lanes.count; i++) {
        const struct bar_lane *lane = &sketch->bars.lanes.items[i];
        const struct bar *bar = &sketch->bars.all.items[lane->first];
        if (lane->kind > BAR_IDLE || bar->owner != gpu->device)
            continue;
        const char *title = lane->kind == BAR_IDLE ? "Idle, by cause"
                            : lane->has_minor_streams
                                ? "Other streams"
                                : arena_printf(&writer->arena, "Stream %u%s", bar->subject.stream,
                                               is_shared ? worker_suffix(writer, bar->process) : "");
        add_lane(lanes, lane->kind == BAR_IDLE ? "idle" : "stream", title, bars_json(writer, lane));
    }
}

static void add_threads(struct writer *writer, json_t *groups)
{
    static const char *const titles[BAR_KIND_COUNT] = {[BAR_RANGE] = "Ranges",
                                                       [BAR_OPERATOR] = "Operators",
                                                       [BAR_CALL] = "Calls",
                                                       [BAR_SAMPLE] = "Stack samples",
                                                       [BAR_PAUSE] = "Profiler's pauses"};
    const struct timeline_bars *bars = &writer->sketch->bars;
    const struct host_thread *last = NULL;
    json_t *lanes = NULL;
    for (size_t i = 0; i < bars->lanes.count; i++) {
        const struct bar_lane *lane = &bars->lanes.items[i];
        if (lane->kind < BAR_RANGE)
            continue;
        const struct host_thread *thread = &writer->recording->threads.items[bars->all.items[lane->first].owner];
        if (thread != last)
            lanes = add_group(groups, arena_printf(&writer->arena, "Host thread %lld%s%s%s", (long long)thread->tid,
                                                   worker_suffix(writer, thread->process), *thread->name ? ": " : "",
                                                   symbol_abridge(&writer->arena, thread->name, TEXT_LIMIT)));
        last = thread;
        add_lane(lanes, "host", titles[lane->kind], bars_json(writer, lane));
    }
}

static void add_track(struct writer *writer, const struct sketch_track *track, json_t *lanes)
{
    struct column columns[] = {{.name = "start"}, {.name = "duration"}, {.name = "tenths"}, {.name = "unsampled"}};
    double most = 0;
    for (size_t i = 0; i < track->readings.count; i++) {
        const struct sketch_reading *reading = &track->readings.items[i];
        columns_add_row(columns,
                        (const int64_t[]){reading->start_ns - writer->origin_ns, reading->duration_ns,
                                          llround(10 * fmax(fmin(reading->value, 1e14), -1e14)), reading->unsampled_ns},
                        COUNT_OF(columns));
        most = fmax(most, reading->value);
    }
    json_object_update_new(
        add_lane(lanes, "track", track->metric->name, columns_json(columns, COUNT_OF(columns), track->readings.count)),
        json_pack("{s:s,s:o,s:f}", "key", track->metric->key, "unit", json_out_text(track->metric->unit), "most",
                  strcmp(track->metric->unit, "%") == 0 ? 100 : most));
}

json_t *report_timeline(const struct diagnosis *diagnosis, const struct timeline_sketch *sketch,
                        struct report_pool *pool)
{
    if (sketch->start_ns == sketch->end_ns)
        return json_null();
    struct writer writer = {diagnosis,
                            diagnosis->analysis.recording,
                            sketch,
                            pool,
                            diagnosis->analysis.selection.ranking.first_start_ns,
                            .subjects = json_array(),
                            .callers = json_array()};
    json_t *groups = json_array();
    caller_index(&writer, 0);
    for (size_t i = 0; i < sketch->gpu_count; i++)
        add_gpu(&writer, &sketch->gpus[i], groups);
    add_threads(&writer, groups);
    for (const struct sketch_gpu *gpu = sketch->gpus; gpu < sketch->gpus + sketch->gpu_count; gpu++) {
        json_t *lanes = NULL;
        if (gpu->tracks.count)
            lanes = add_group(groups, arena_printf(&writer.arena, "%s as a whole: averages over time, not one kernel's",
                                                   gpu_title(&writer, gpu)));
        for (size_t i = 0; i < gpu->tracks.count; i++)
            add_track(&writer, &gpu->tracks.items[i], lanes);
    }
    json_t *timeline =
        json_pack("{s:[I,I],s:o,s:o,s:o,s:I,s:I}", "span", (json_int_t)(sketch->start_ns - writer.origin_ns),
                  (json_int_t)(sketch->end_ns - writer.origin_ns), "groups", groups, "subjects", writer.subjects,
                  "callers", writer.callers, "omittedGpus", (json_int_t)sketch->gpus_left_out, "omittedThreads",
                  (json_int_t)sketch->bars.threads_left_out);
    if (sketch->is_partial)
        json_object_set_new(timeline, "kept",
                            json_pack("[I,I]", (json_int_t)(sketch->bars.from_ns - writer.origin_ns),
                                      (json_int_t)(sketch->bars.to_ns - writer.origin_ns)));
    names_free(&writer.subject_keys);
    names_free(&writer.caller_keys);
    names_free(&writer.link_keys);
    arena_free(&writer.arena);
    return timeline;
}
