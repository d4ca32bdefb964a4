#include "diagnose/timeline_bars.h"

/* A bar takes about 10 bytes of a page. Each distinct subject, caller and range also brings its text. */
enum { TEXT_LIMIT = 16000, STREAM_LIMIT = 6 };
enum { LOOK_BACK_NS = 1000000000 }; /* for the call that launched the window's first work */
enum { LANE_OF_MINOR_STREAMS = STREAM_LIMIT, LANE_OF_KINDS };

static bool is_on_host(const struct bar *bar)
{
    return bar->subject.kind >= BAR_RANGE;
}

static int order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* What encloses another comes before it. */
static int by_time(const void *left, const void *right)
{
    const struct bar *a = left, *b = right;
    return a->start_ns != b->start_ns ? order(a->start_ns, b->start_ns) : order(b->duration_ns, a->duration_ns);
}

static int lane_order(const struct bar *a, const struct bar *b)
{
    return is_on_host(a) != is_on_host(b) ? order(is_on_host(a), is_on_host(b))
           : a->owner != b->owner         ? order(a->owner, b->owner)
                                          : order(a->lane, b->lane);
}

static int by_lane(const void *left, const void *right)
{
    int lanes = lane_order(left, right);
    return lanes ? lanes : by_time(left, right);
}

/* The bars must be in the order of time. */
static void drop_late_bars(struct timeline_bars *bars)
{
    while (bars->all.count && bars->all.items[bars->all.count - 1].start_ns >= bars->to_ns)
        bars->all.count--;
}

void timeline_bars_cut(struct timeline_bars *bars)
{
    if (!bars->all.count)
        return;
    qsort(bars->all.items, bars->all.count, sizeof *bars->all.items, by_time);
    struct names subjects = {0}, callers = {0}, ranges = {0};
    for (size_t i = 0; i < bars->all.count && bars->all.items[i].start_ns < bars->to_ns; i++) {
        const struct bar *bar = &bars->all.items[i];
        names_add_bytes(&subjects, &bar->subject, sizeof bar->subject);
        names_add_bytes(&callers, &bar->caller, sizeof bar->caller);
        names_add_bytes(&ranges, &bar->range, sizeof bar->range);
        if (i == BAR_LIMIT || subjects.count + callers.count + ranges.count > TEXT_LIMIT)
            bars->to_ns = bar->start_ns;
    }
    names_free(&subjects);
    names_free(&callers);
    names_free(&ranges);
    drop_late_bars(bars);
}

static void add_from(struct timeline_bars *bars, int64_t from_ns, const struct bar *bar)
{
    if (bar->start_ns >= bars->to_ns || (bar->start_ns < from_ns && bar->start_ns + bar->duration_ns <= from_ns))
        return;
    *ARRAY_PUSH(bars->all) = *bar;
    if (bars->all.count > BAR_LIMIT + BAR_LIMIT / 8)
        timeline_bars_cut(bars);
}

void timeline_bars_add(struct timeline_bars *bars, const struct bar *bar)
{
    add_from(bars, bars->from_ns, bar);
}

static struct bar bar_of_call(const struct host_call *call)
{
    enum bar_kind kind = call->kind == HOST_OPERATOR               ? BAR_OPERATOR
                         : call->kind == HOST_CODE && !call->label ? BAR_SAMPLE
                                                                   : BAR_CALL;
    return (struct bar){call->start_ns,
                        call->duration_ns,
                        .correlation = call->kind <= HOST_COPY ? call->correlation : 0,
                        .subject = {kind, call->label, .detail = call->kind},
                        .owner = call->thread,
                        .caller = call->caller};
}

static int add_table(struct timeline_bars *bars, const struct stretch *stretch, enum table_id table, struct error *err)
{
    struct cursor cursor = cursor_open(stretch, table);
    union {
        struct host_call call;
        struct timed_range range;
    } row;
    int status = 0;
    while ((status = cursor_next(&cursor, bars->to_ns - 1, &row, err)) > 0) {
        struct bar bar = table == TABLE_HOST_CALLS
                             ? bar_of_call(&row.call)
                             : (struct bar){row.range.start_ns, row.range.duration_ns,
                                            .subject = {BAR_RANGE, .name = row.range.range}, .owner = row.range.thread};
        bar.process = stretch->recording->threads.items[bar.owner].process;
        if (bar.process == stretch->process)
            add_from(bars, stretch->from_ns, &bar);
    }
    cursor_close(&cursor);
    return status;
}

/* A pause belongs to a process, and is shown with its first thread. */
static void add_pauses(struct timeline_bars *bars, const struct stretch *stretch)
{
    const struct recording *recording = stretch->recording;
    uint32_t thread = 0;
    while (thread < recording->threads.count && recording->threads.items[thread].process != stretch->process)
        thread++;
    for (uint32_t i = 0; thread < recording->threads.count && i < recording->pauses.count; i++) {
        const struct pause *pause = &recording->pauses.items[i];
        if (pause->process == stretch->process)
            add_from(bars, stretch->from_ns,
                     &(struct bar){pause->start_ns, pause->duration_ns, .subject = {BAR_PAUSE, .name = i},
                                   .owner = thread, .process = pause->process});
    }
}

/* The host runs ahead of the GPU, so its part begins earlier: with the call that launched `work`. */
static int find_call(struct stretch *stretch, const struct bar *work, struct error *err)
{
    struct stretch earlier = *stretch;
    earlier.from_ns -= LOOK_BACK_NS;
    struct cursor cursor = cursor_open(&earlier, TABLE_HOST_CALLS);
    struct host_call call;
    int status = 0;
    while (work->correlation && (status = cursor_next(&cursor, stretch->from_ns, &call, err)) > 0)
        if (call.correlation == work->correlation && call.start_ns >= earlier.from_ns &&
            stretch->recording->threads.items[call.thread].process == stretch->process)
            stretch->from_ns = call.start_ns;
    cursor_close(&cursor);
    return status;
}

int timeline_bars_add_host(struct timeline_bars *bars, const struct recording *recording, struct error *err)
{
    ARRAY(struct bar) firsts = {0}; /* each process's first work */
    struct names processes = {0};
    timeline_bars_cut(bars);
    for (size_t i = 0; i < bars->all.count; i++) {
        const struct bar *bar = &bars->all.items[i];
        if (bar->subject.kind <= BAR_COPY &&
            names_add_bytes(&processes, &bar->process, sizeof bar->process) == firsts.count)
            *ARRAY_PUSH(firsts) = *bar;
    }
    int status = 0;
    for (size_t i = 0; status == 0 && i < firsts.count; i++) {
        struct stretch stretch = {recording, firsts.items[i].owner, firsts.items[i].process, bars->from_ns,
                                  bars->to_ns};
        if (find_call(&stretch, &firsts.items[i], err) < 0 || add_table(bars, &stretch, TABLE_HOST_CALLS, err) < 0 ||
            add_table(bars, &stretch, TABLE_TIMED_RANGES, err) < 0)
            status = -1;
        add_pauses(bars, &stretch);
    }
    free(firsts.items);
    names_free(&processes);
    return status;
}

/* A stream or a thread. The heaviest streams of each GPU get lanes of their own, and the heaviest threads are shown. */
struct source {
    uint32_t index;
    uint32_t device; /* NAME_ABSENT for a thread */
    double weight;   /* a stream's time, or the number of a thread's bars */
};

static int by_weight(const void *left, const void *right)
{
    const struct source *a = left, *b = right;
    return a->device != b->device   ? order(a->device, b->device)
           : a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                    : order(a->index, b->index);
}

/* Sets each bar's `lane` to the place of its stream on its GPU, or of its thread among all. Gives the threads. */
static size_t rank_sources(struct timeline_bars *bars)
{
    struct names keys = {0};
    struct source *sources = memory_alloc(bars->all.count, sizeof *sources);
    for (struct bar *bar = bars->all.items; bar < bars->all.items + bars->all.count; bar++) {
        if (bar->subject.kind == BAR_IDLE)
            continue;
        const uint32_t key[] = {is_on_host(bar), bar->owner, bar->process, bar->subject.stream};
        struct source *source = &sources[bar->lane = names_add_bytes(&keys, key, sizeof key)];
        *source = (struct source){bar->lane, is_on_host(bar) ? NAME_ABSENT : bar->owner,
                                  source->weight + (is_on_host(bar) ? 1 : (double)bar->duration_ns)};
    }
    qsort(sources, keys.count, sizeof *sources, by_weight);
    uint32_t *places = memory_alloc(keys.count + 1, sizeof *places);
    size_t threads = 0;
    for (size_t i = 0; i < keys.count; i++) {
        places[sources[i].index] =
            i && sources[i].device == sources[i - 1].device ? places[sources[i - 1].index] + 1 : 0;
        threads += sources[i].device == NAME_ABSENT;
    }
    for (size_t i = 0; i < bars->all.count; i++)
        bars->all.items[i].lane = places[bars->all.items[i].lane];
    free(places);
    free(sources);
    names_free(&keys);
    return threads;
}

void timeline_bars_finish(struct timeline_bars *bars)
{
    drop_late_bars(bars);
    if (!bars->all.count)
        return;
    size_t threads = rank_sources(bars), kept = 0;
    bars->threads_left_out = threads > THREAD_LIMIT ? threads - THREAD_LIMIT : 0;
    for (size_t i = 0; i < bars->all.count; i++) {
        struct bar bar = bars->all.items[i];
        if (is_on_host(&bar) && bar.lane >= THREAD_LIMIT)
            continue;
        bar.lane = bar.subject.kind > BAR_COPY ? LANE_OF_KINDS + bar.subject.kind
                   : bar.lane < STREAM_LIMIT   ? bar.lane
                                               : LANE_OF_MINOR_STREAMS;
        bars->all.items[kept++] = bar;
    }
    bars->all.count = kept;
    qsort(bars->all.items, bars->all.count, sizeof *bars->all.items, by_lane);
    for (size_t first = 0, end = 0; first < bars->all.count; first = end) {
        const struct bar *bar = &bars->all.items[first];
        while (end < bars->all.count && lane_order(bar, &bars->all.items[end]) == 0)
            end++;
        *ARRAY_PUSH(bars->lanes) = (struct bar_lane){bar->subject.kind == BAR_COPY ? BAR_LAUNCH : bar->subject.kind,
                                                     bar->lane == LANE_OF_MINOR_STREAMS, first, end - first};
    }
}

void timeline_bars_free(struct timeline_bars *bars)
{
    free(bars->all.items);
    free(bars->lanes.items);
}
