#include "diagnose/timeline_sketch.h"

#include <math.h>
#include <string.h>

/* These keep a page to a few megabytes whatever the run. The GPUs share a track's readings. */
enum { READING_LIMIT = 6000, STEPS_SHOWN = 2000 };
enum { TYPICAL_PERCENT = 5 }; /* how far a typical step may be from the median */

struct sketcher {
    struct timeline_sketch *sketch;
    struct bar idle; /* it grows while the cause stays the same */
    int64_t longest_part_ns;
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static struct sketch_gpu *find_gpu(struct timeline_sketch *sketch, uint32_t device)
{
    for (size_t i = 0; i < sketch->gpu_count; i++)
        if (sketch->gpus[i].device == device)
            return &sketch->gpus[i];
    return NULL;
}

/* Shares out the part of the bar that lies after `from_ns`. */
static void add_to_bins(const struct timeline_sketch *sketch, struct sketch_gpu *gpu, const struct bar *bar,
                        int64_t from_ns)
{
    int64_t to_ns = earlier(bar->start_ns + bar->duration_ns, sketch->end_ns) - sketch->start_ns;
    for (int64_t at_ns = later(from_ns - sketch->start_ns, 0), ns = 0; at_ns < to_ns; at_ns += ns) {
        struct sketch_bin *bin = &gpu->bins[at_ns / sketch->bin_ns];
        ns = earlier(to_ns - at_ns, sketch->bin_ns - at_ns % sketch->bin_ns);
        if (bar->subject.kind != BAR_IDLE)
            bin->busy_ns += ns;
        else if ((bin->idle_ns[bar->subject.name] += ns) > bin->idle_ns[bin->main_cause])
            bin->main_cause = bar->subject.name;
        if (bar->subject.kind == BAR_LAUNCH && ns > bin->longest_ns) {
            bin->longest_ns = ns;
            bin->longest_group = bar->subject.name;
        }
    }
}

static void add_slice(void *context, const struct slice *slice, struct gpu_work work)
{
    struct timeline_sketch *sketch = context;
    struct sketch_gpu *gpu = find_gpu(sketch, slice->device);
    const struct dispatch *launch = work.dispatch;
    const struct copy *copy = work.copy;
    struct bar bar = {slice->start_ns,
                      slice->duration_ns,
                      copy ? copy->bytes : launch->id,
                      copy ? copy->correlation : launch->correlation,
                      copy ? (struct bar_subject){BAR_COPY, copy->kind, 0, slice->stream}
                           : (struct bar_subject){BAR_LAUNCH, slice->group, launch->shape, slice->stream},
                      slice->device,
                      slice->process,
                      .caller = copy ? copy->caller : launch->caller,
                      .range = copy ? copy->range : launch->range};
    timeline_bars_add(&sketch->bars, &bar);
    add_to_bins(sketch, gpu, &bar, later(bar.start_ns, gpu->busy_until_ns));
    gpu->busy_until_ns = later(gpu->busy_until_ns, bar.start_ns + bar.duration_ns);
}

static void end_idle_bar(struct sketcher *sketcher)
{
    struct sketch_gpu *gpu = find_gpu(sketcher->sketch, sketcher->idle.owner);
    if (!gpu || !sketcher->idle.duration_ns)
        return;
    timeline_bars_add(&sketcher->sketch->bars, &sketcher->idle);
    add_to_bins(sketcher->sketch, gpu, &sketcher->idle, sketcher->idle.start_ns);
}

/* Neighbouring parts of one cause become one bar, with the caller of the longest. */
static void add_idle_part(void *context, const struct idle_part *part)
{
    struct sketcher *sketcher = context;
    struct bar *idle = &sketcher->idle;
    if (!idle->duration_ns || idle->owner != part->device || idle->subject.name != part->cause ||
        idle->start_ns + idle->duration_ns != part->start_ns) {
        end_idle_bar(sketcher);
        *idle = (struct bar){part->start_ns, .subject = {BAR_IDLE, .name = part->cause}, .owner = part->device};
        sketcher->longest_part_ns = 0;
    }
    idle->duration_ns += part->duration_ns;
    if (part->duration_ns > sketcher->longest_part_ns) {
        sketcher->longest_part_ns = part->duration_ns;
        idle->caller = part->caller;
    }
}

/* Fills the bins, and takes bars from that time on for as long as there is room. */
static int gather(const struct diagnosis *diagnosis, const struct timeline *timeline, int64_t from_ns,
                  struct timeline_sketch *sketch, struct error *err)
{
    timeline_bars_free(&sketch->bars);
    sketch->bars = (struct timeline_bars){.from_ns = from_ns, .to_ns = sketch->end_ns + 1};
    for (struct sketch_gpu *gpu = sketch->gpus; gpu < sketch->gpus + sketch->gpu_count; gpu++) {
        memset(gpu->bins, 0, SKETCH_BINS * sizeof *gpu->bins);
        gpu->busy_until_ns = 0;
    }
    struct sketcher sketcher = {.sketch = sketch};
    if (timeline_each_slice(timeline, add_slice, sketch, err) < 0 ||
        (diagnosis->run && run_watch_idle_time(&diagnosis->analysis.selection, diagnosis->run,
                                               (struct idle_watcher){add_idle_part, &sketcher}, err) < 0))
        return -1;
    end_idle_bar(&sketcher);
    if (timeline_bars_add_host(&sketch->bars, diagnosis->analysis.recording, err) < 0)
        return -1;
    timeline_bars_cut(&sketch->bars);
    sketch->is_partial = from_ns > sketch->start_ns || sketch->bars.to_ns <= sketch->end_ns;
    return 0;
}

static bool has_bars(const struct timeline_sketch *sketch, const struct timed_step *step)
{
    return step->start_ns >= sketch->bars.from_ns && step->end_ns <= sketch->bars.to_ns;
}

/* A window that is not the whole time ends with a step, if it holds one. */
static void choose_steps(const struct steps *steps, struct timeline_sketch *sketch)
{
    const struct timed_step *all = steps->cuts.steps.items;
    size_t first = 0, end = steps->cuts.steps.count;
    int64_t last_end_ns = sketch->bars.to_ns;
    for (size_t i = steps->steady_from; i < steps->steady_to; i++)
        if (has_bars(sketch, &all[i]))
            last_end_ns = all[i].end_ns;
    if (sketch->bars.to_ns <= sketch->end_ns)
        sketch->bars.to_ns = last_end_ns;
    while (first < end && (all[first].end_ns <= sketch->start_ns || first + STEPS_SHOWN / 2 < steps->steady_from))
        first++;
    while (end > first && (all[end - 1].start_ns >= sketch->end_ns || end > first + STEPS_SHOWN))
        end--;
    sketch->first_step = first;
    sketch->end_step = end;
}

/* The number of the GPU's tracks that have readings for at least half of the step. */
static size_t tracks_covering(const struct sketch_gpu *gpu, const struct timed_step *step)
{
    size_t count = 0;
    for (size_t i = 0; gpu && i < gpu->tracks.count; i++) {
        const struct sketch_track *track = &gpu->tracks.items[i];
        int64_t sampled_ns = 0;
        for (size_t j = 0; j < track->readings.count && track->readings.items[j].start_ns < step->end_ns; j++) {
            const struct sketch_reading *reading = &track->readings.items[j];
            sampled_ns += later(earlier(reading->start_ns + reading->duration_ns, step->end_ns) -
                                    later(reading->start_ns, step->start_ns) - reading->unsampled_ns,
                                0);
        }
        count += 2 * sampled_ns >= step->end_ns - step->start_ns;
    }
    return count;
}

/* Counters take turns with PC sampling, so the step that is nearest to the median may have no readings. Of those that
 * are about as long, one with readings shows more. */
static void choose_typical_step(const struct steps *steps, struct timeline_sketch *sketch)
{
    const struct sketch_gpu *gpu = find_gpu(sketch, steps->examined.device);
    size_t most_tracks = 0;
    double least_off_ns = INFINITY;
    sketch->typical_step = sketch->end_step;
    for (size_t i = sketch->first_step; i < sketch->end_step; i++) {
        const struct timed_step *step = &steps->cuts.steps.items[i];
        if (i < steps->steady_from || i >= steps->steady_to || !has_bars(sketch, step))
            continue;
        double off_ns = fabs(step_duration(step) - steps->median_ns);
        size_t tracks = 100 * off_ns <= TYPICAL_PERCENT * steps->median_ns ? tracks_covering(gpu, step) : 0;
        if (tracks > most_tracks || (tracks == most_tracks && off_ns < least_off_ns)) {
            sketch->typical_step = i;
            most_tracks = tracks;
            least_off_ns = off_ns;
        }
    }
}

static int make_bars(const struct diagnosis *diagnosis, const struct timeline *timeline, struct timeline_sketch *sketch,
                     struct error *err)
{
    const struct steps *steps = diagnosis->run && diagnosis->run->has_steps ? diagnosis->run->steps : NULL;
    int64_t steady_ns = later(steps ? steps->cuts.steps.items[steps->steady_from].start_ns : 0, sketch->start_ns);
    bool may_fit = timeline->slice_count <= BAR_LIMIT && steady_ns > sketch->start_ns;
    if (may_fit && gather(diagnosis, timeline, sketch->start_ns, sketch, err) < 0)
        return -1;
    if ((!may_fit || sketch->is_partial) && gather(diagnosis, timeline, steady_ns, sketch, err) < 0)
        return -1;
    if (steps)
        choose_steps(steps, sketch);
    timeline_bars_finish(&sketch->bars);
    return 0;
}

/* Too many points become means over equal stretches, which are shorter in the bars' window. A mean ends at a hole in
 * the samples, unless there are too many holes as well. */
static void thin_track(const struct timeline_sketch *sketch, const struct timeline_track *track,
                       struct sketch_track *out)
{
    const struct timeline_point *points = track->points.items;
    size_t count = track->points.count, limit = READING_LIMIT / sketch->gpu_count, holes = 0;
    for (size_t i = 1; i < count; i++)
        holes += points[i].start_ns > points[i - 1].start_ns + points[i - 1].duration_ns;
    out->metric = track->metric;
    for (size_t first = 0, end = 0; first < count; first = end) {
        int64_t start_ns = points[first].start_ns, end_ns = start_ns, unsampled_ns = 0;
        bool in_window = start_ns >= sketch->bars.from_ns && start_ns < sketch->bars.to_ns;
        int64_t span_ns = in_window ? sketch->bars.to_ns - sketch->bars.from_ns : sketch->end_ns - sketch->start_ns;
        int64_t stretch_ns = count > limit ? span_ns / READING_LIMIT * (int64_t)sketch->gpu_count + 1 : 0;
        double sum = 0, weight = 0;
        do {
            sum += points[end].value * fmax((double)points[end].duration_ns, 1);
            weight += fmax((double)points[end].duration_ns, 1);
            unsampled_ns += later(points[end].start_ns - end_ns, 0);
            end_ns = later(end_ns, points[end].start_ns + points[end].duration_ns);
            end++;
        } while (end < count && points[end].start_ns - start_ns < stretch_ns &&
                 (holes > limit || points[end].start_ns <= end_ns));
        *ARRAY_PUSH(out->readings) = (struct sketch_reading){start_ns, end_ns - start_ns, unsampled_ns, sum / weight};
    }
}

static int add_tracks(const struct timeline *timeline, struct timeline_sketch *sketch, struct error *err)
{
    int status = 0;
    for (struct sketch_gpu *gpu = sketch->gpus; status == 0 && gpu < sketch->gpus + sketch->gpu_count; gpu++) {
        timeline_tracks tracks = {0};
        status = timeline_add_tracks(timeline, gpu->device, &tracks, err);
        for (size_t i = 0; i < tracks.count; i++)
            thin_track(sketch, &tracks.items[i], ARRAY_PUSH(gpu->tracks));
        timeline_free_tracks(&tracks);
    }
    return status;
}

/* The busiest GPUs go first, since the steps and the causes of idle time are theirs. */
static void choose_gpus(const struct diagnosis *diagnosis, bool *is_shown, struct timeline_sketch *sketch)
{
    const struct selection *selection = &diagnosis->analysis.selection;
    size_t devices = diagnosis->analysis.recording->devices.count, shown = 0, wanted = 0;
    size_t ranked = diagnosis->run ? diagnosis->run->steps->gpus.count : 0;
    for (size_t i = 0; i < ranked + devices; i++) {
        size_t device = i < ranked ? diagnosis->run->steps->gpus.items[i].device : i - ranked;
        if (!selection->device_is_selected[device] || !diagnosis->overview.has_timeline[device])
            continue;
        wanted += i >= ranked;
        if (shown < SKETCH_GPUS && !is_shown[device]) {
            is_shown[device] = true;
            shown++;
        }
    }
    for (uint32_t device = 0; device < devices; device++)
        if (is_shown[device])
            sketch->gpus[sketch->gpu_count++] =
                (struct sketch_gpu){device, .bins = memory_alloc(SKETCH_BINS, sizeof(struct sketch_bin))};
    sketch->gpus_left_out = wanted - shown;
}

int timeline_sketch_make(const struct diagnosis *diagnosis, struct timeline_sketch *out, struct error *err)
{
    const struct scope *scope = &diagnosis->analysis.selection.scope;
    bool *is_shown = memory_alloc(diagnosis->analysis.recording->devices.count, sizeof *is_shown);
    struct timeline timeline = {0};
    *out = (struct timeline_sketch){0};
    choose_gpus(diagnosis, is_shown, out);
    int status = out->gpu_count ? timeline_make(&diagnosis->analysis, is_shown, &timeline, err) : 0;
    if (status == 0 && timeline.slice_count) {
        /* A window may begin in a gap, as a step does. */
        if (diagnosis->run && scope->from_ns >= 0)
            timeline.start_ns = earlier(timeline.start_ns, scope->from_ns);
        out->start_ns = timeline.start_ns;
        out->end_ns = timeline.end_ns;
        out->bin_ns = (out->end_ns - out->start_ns) / SKETCH_BINS + 1;
        if (make_bars(diagnosis, &timeline, out, err) < 0 || add_tracks(&timeline, out, err) < 0)
            status = -1;
        else if (diagnosis->run && out->end_step)
            choose_typical_step(diagnosis->run->steps, out);
    }
    timeline_free(&timeline);
    free(is_shown);
    return status;
}

void timeline_sketch_free(struct timeline_sketch *sketch)
{
    for (struct sketch_gpu *gpu = sketch->gpus; gpu < sketch->gpus + sketch->gpu_count; gpu++) {
        for (size_t i = 0; i < gpu->tracks.count; i++)
            free(gpu->tracks.items[i].readings.items);
        free(gpu->tracks.items);
        free(gpu->bins);
    }
    timeline_bars_free(&sketch->bars);
}
