#include "attribute/attribution.h"

#include <math.h>
#include <string.h>

#include "attribute/rates.h"
#include "attribute/same_work.h"

/* Launches wait hold_ns for their counts, so that later samples can improve the fit. A process that stops reporting
 * delays the others' launches by stall_ns at most. */
static const int64_t hold_ns = 4000000000, stall_ns = 30000000000;
/* A window's processes do not begin and end at quite the same time, so near its ends one may look like a stranger. */
static const int64_t window_edge_ns = 1000000000;
/* If samples cover less than this share of a launch, it gets no counts. Otherwise they are scaled to its whole time. */
static const double least_sampled_share = 0.5;
static const double whole_share = 0.95; /* of a launch's time, which is as good as all of it */

enum {
    /* The fit moves on in steps of this length, so that a replay gives what the run gave. */
    BATCH_NS = 200000000,
    /* Limits on memory. Past them launches are held less long, samples are merged, and classes are forgotten. */
    HELD_WORK_LIMIT = 200000,
    HELD_SAMPLE_LIMIT = 400000,
    CLASS_LIMIT = 50000,
    /* Bursts of short samples interrupt steady sampling. They are asked for when a batch has this many launches that
     * steady samples cannot resolve, of kernels that have repeated. */
    LEAST_BLURRED_LAUNCHES = 20,
    LEAST_REPEATS = 4,
    ENOUGH_FINE_LAUNCHES = 2,
};

/* Classes are keyed by shape, so copies and idle time get made-up ones. A copy's is COPY_SHAPE plus its kind. */
#define COPY_SHAPE 0xffffff00U
#define IDLE_SHAPE UINT32_MAX

/* A launch, or a copy with only the dispatch's start and shape set. */
struct work {
    struct dispatch dispatch;
    int64_t end_ns;
    uint32_t class_index;
    uint32_t set; /* that the counts are of */
    bool is_seen_finely;
    double sampled_ns, overlapped_ns;
    double mixed_ns; /* of sampled_ns, in samples that also cover other work */
    double *counts;  /* from the first sample that covers it */
};

/* The rates of one set of counters. A class has one index in all sets, and its launches are counted in the basic one.
 */
struct fit {
    struct sample_layout layout;
    ARRAY(struct work_class) classes;
};

struct attribution {
    attribution_sink sink;
    void *context;
    struct fit basic, further[SAMPLE_SET_LIMIT - 1];
    ARRAY(struct sample) samples;
    ARRAY(struct work) works;               /* the first `admitted` are in order, and have their class */
    size_t shared_samples, learned_samples; /* how many have passed each stage */
    size_t admitted;
    int64_t learned_ns, newest_ns;
    double most_cycles_per_ns; /* of any sample */
    struct names class_keys, shapes_seen;
    struct cuts cuts;
    bool wants_fine_samples, is_window;
    int64_t first_ns, last_ns; /* of the launches so far */
    int64_t stranger_ns;       /* the first time that one was seen, or 0 */
};

/* With every class that there is so far. */
static struct fit *fit_of(struct attribution *self, uint32_t set)
{
    struct fit *fit = set ? &self->further[set - 1] : &self->basic;
    for (size_t i = fit->classes.count; i < self->basic.classes.count; i++)
        ARRAY_PUSH(fit->classes)->shape = self->basic.classes.items[i].shape;
    return fit;
}

static uint32_t find_class(struct attribution *self, uint32_t shape, double duration_ns)
{
    /* One persistent kernel serves problems of all sizes under one shape. */
    struct {
        uint32_t shape;
        int band;
    } key = {shape, ilogb(duration_ns + 4000)};
    uint32_t index = names_add_bytes(&self->class_keys, &key, sizeof key);
    if (index == self->basic.classes.count)
        ARRAY_PUSH(self->basic.classes)->shape = shape;
    return index;
}

/* Keeps the classes of the work that is held. */
static void forget_classes(struct attribution *self)
{
    struct work_class *before[SAMPLE_SET_LIMIT] = {0};
    for (uint32_t set = SAMPLE_SET_LIMIT; set-- > 0;) {
        if (set && !self->further[set - 1].layout.width)
            continue;
        struct fit *fit = fit_of(self, set);
        before[set] = fit->classes.items;
        memset(&fit->classes, 0, sizeof fit->classes);
    }
    names_free(&self->class_keys);
    self->class_keys = (struct names){0};
    for (size_t i = 0; i <= self->admitted; i++) { /* idleness comes first */
        struct work *work = i ? &self->works.items[i - 1] : NULL;
        uint32_t index =
            work ? find_class(self, work->dispatch.shape, work->dispatch.duration_ns) : find_class(self, IDLE_SHAPE, 0);
        for (uint32_t set = 0; set < SAMPLE_SET_LIMIT; set++)
            if (before[set])
                fit_of(self, set)->classes.items[index] = before[set][work ? work->class_index : CLASS_IDLE];
        if (work)
            work->class_index = index;
    }
    for (uint32_t set = 0; set < SAMPLE_SET_LIMIT; set++)
        free(before[set]);
}

struct attribution *attribution_new(attribution_sink sink, void *context)
{
    struct attribution *self = memory_alloc(1, sizeof *self);
    self->sink = sink;
    self->context = context;
    find_class(self, IDLE_SHAPE, 0);
    return self;
}

void attribution_free(struct attribution *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->works.count; i++)
        free(self->works.items[i].counts);
    free(self->samples.items);
    free(self->works.items);
    free(self->basic.classes.items);
    for (size_t i = 0; i < COUNT_OF(self->further); i++)
        free(self->further[i].classes.items);
    free(self->cuts.samples.items);
    free(self->cuts.pieces.items);
    names_free(&self->class_keys);
    names_free(&self->shapes_seen);
    free(self);
}

void attribution_expect_window(struct attribution *self)
{
    self->is_window = true;
}

void attribution_set_layout(struct attribution *self, uint32_t set, const struct sample_layout *layout)
{
    fit_of(self, set)->layout = *layout;
}

/* Nothing is known of a launch until it ends, so a very long one makes samples pile up. */
static void merge_waiting_samples(struct attribution *self)
{
    struct sample *samples = self->samples.items;
    size_t kept = self->learned_samples;
    for (size_t i = kept; i < self->samples.count; i++, kept++) {
        samples[kept] = samples[i];
        if (i + 1 < self->samples.count && samples[i + 1].start_ns == samples[i].end_ns &&
            samples[i + 1].set == samples[i].set) {
            samples[kept].end_ns = samples[++i].end_ns;
            for (size_t c = 0; c < SAMPLE_WIDTH_LIMIT; c++)
                samples[kept].values[c] += samples[i].values[c];
        }
    }
    self->samples.count = kept;
}

void attribution_add_sample(struct attribution *self, const struct sample *sample)
{
    *ARRAY_PUSH(self->samples) = *sample;
    int clock = fit_of(self, sample->set)->layout.clock;
    if (clock >= 0)
        self->most_cycles_per_ns =
            fmax(self->most_cycles_per_ns, sample->values[clock] / (double)(sample->end_ns - sample->start_ns));
    if (self->samples.count % HELD_SAMPLE_LIMIT == 0)
        merge_waiting_samples(self);
}

void attribution_add_launch(struct attribution *self, const struct dispatch *dispatch)
{
    *ARRAY_PUSH(self->works) =
        (struct work){.dispatch = *dispatch, .end_ns = dispatch->start_ns + (int64_t)dispatch->duration_ns};
    if (dispatch->start_ns > self->newest_ns)
        self->newest_ns = dispatch->start_ns;
    if (dispatch->shape >= COPY_SHAPE)
        return;
    if (!self->first_ns || dispatch->start_ns < self->first_ns)
        self->first_ns = dispatch->start_ns;
    if (dispatch->start_ns + (int64_t)dispatch->duration_ns > self->last_ns)
        self->last_ns = dispatch->start_ns + (int64_t)dispatch->duration_ns;
}

void attribution_add_copy(struct attribution *self, const struct copy *copy)
{
    attribution_add_launch(self, &(struct dispatch){.start_ns = copy->start_ns,
                                                    .duration_ns = (double)copy->duration_ns,
                                                    .shape = COPY_SHAPE + copy->kind});
}

static int by_start(const void *left, const void *right)
{
    const struct work *a = left, *b = right;
    return (a->dispatch.start_ns > b->dispatch.start_ns) - (a->dispatch.start_ns < b->dispatch.start_ns);
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void cut_sample(struct attribution *self, const struct sample *sample, const size_t *running, size_t count)
{
    struct cuts *cuts = &self->cuts;
    struct cut_sample cut = {.sample = sample, .first_piece = cuts->pieces.count};
    int64_t covered_until_ns = sample->start_ns;
    for (size_t i = 0; i < count; i++) {
        const struct work *work = &self->works.items[running[i]];
        int64_t from_ns = -earlier(-work->dispatch.start_ns, -sample->start_ns);
        int64_t until_ns = earlier(work->end_ns, sample->end_ns);
        if (until_ns <= from_ns)
            continue;
        *ARRAY_PUSH(cuts->pieces) = (struct piece){work->class_index, running[i], (double)(until_ns - from_ns)};
        cut.work_ns += (double)(until_ns - from_ns);
        if (until_ns > covered_until_ns) {
            cut.busy_ns += (double)earlier(until_ns - from_ns, until_ns - covered_until_ns);
            covered_until_ns = until_ns;
        }
    }
    double idle_ns = (double)(sample->end_ns - sample->start_ns) - cut.busy_ns;
    if (idle_ns > 0)
        *ARRAY_PUSH(cuts->pieces) = (struct piece){CLASS_IDLE, 0, idle_ns};
    cut.piece_count = cuts->pieces.count - cut.first_piece;
    *ARRAY_PUSH(cuts->samples) = cut;
}

/* Fills self->cuts from the samples, from `*next_sample` on, that end by the time and are of one set, and moves that
 * index past them. Gives the set's fit, or NULL when there is no such sample. */
static struct fit *cut_samples(struct attribution *self, size_t *next_sample, int64_t until_ns)
{
    ARRAY(size_t) running = {0};
    size_t next = 0, first = *next_sample, s = first;
    self->cuts.samples.count = self->cuts.pieces.count = 0;
    for (; s < self->samples.count && self->samples.items[s].end_ns <= until_ns; s++) {
        const struct sample *sample = &self->samples.items[s];
        size_t kept = 0;
        if (sample->set != self->samples.items[first].set)
            break;
        for (size_t i = 0; i < running.count; i++)
            if (self->works.items[running.items[i]].end_ns > sample->start_ns)
                running.items[kept++] = running.items[i];
        running.count = kept;
        for (; next < self->admitted && self->works.items[next].dispatch.start_ns < sample->end_ns; next++)
            if (self->works.items[next].end_ns > sample->start_ns)
                *ARRAY_PUSH(running) = next;
        if (!self->is_window || (sample->start_ns >= self->first_ns && sample->end_ns <= self->last_ns))
            cut_sample(self, sample, running.items, running.count);
    }
    free(running.items);
    *next_sample = s;
    return s > first ? fit_of(self, self->samples.items[first].set) : NULL;
}

/* Gives their class to the works that start before the time, and notes how long each ran beside another. */
static void admit(struct attribution *self, int64_t until_ns)
{
    struct work *works = self->works.items, *longest = NULL;
    for (size_t i = 0; i < self->works.count && works[i].dispatch.start_ns < until_ns; i++) {
        struct work *work = &works[i];
        if (i == self->admitted) {
            work->class_index = find_class(self, work->dispatch.shape, work->dispatch.duration_ns);
            self->basic.classes.items[work->class_index].launches++;
            self->admitted++;
            if (longest && longest->end_ns > work->dispatch.start_ns) {
                double both_ns = (double)(earlier(longest->end_ns, work->end_ns) - work->dispatch.start_ns);
                work->overlapped_ns += both_ns;
                longest->overlapped_ns += both_ns;
            }
        }
        if (!longest || work->end_ns > longest->end_ns)
            longest = work;
    }
}

/* Notes the launches that fine samples covered. Gives the time for which SMs worked with nothing traced to run. */
static double survey_cuts(struct attribution *self, struct fit *fit)
{
    const struct sample_layout *layout = &fit->layout;
    double stray_ns = 0;
    for (size_t s = 0; s < self->cuts.samples.count; s++) {
        const struct cut_sample *cut = &self->cuts.samples.items[s];
        const float *values = cut->sample->values;
        int64_t length_ns = cut->sample->end_ns - cut->sample->start_ns;
        if (cut->busy_ns == 0 && layout->active >= 0 && layout->clock >= 0 && values[layout->clock] > 0)
            stray_ns += (double)length_ns * values[layout->active] / values[layout->clock];
        for (size_t i = 0; length_ns <= ATTRIBUTION_FINE_NS && i < cut->piece_count; i++) {
            const struct piece *piece = &self->cuts.pieces.items[cut->first_piece + i];
            if (piece->class_index != CLASS_IDLE && !self->works.items[piece->owner].is_seen_finely) {
                self->works.items[piece->owner].is_seen_finely = true;
                fit->classes.items[piece->class_index].fine_launches++;
            }
        }
    }
    return stray_ns;
}

/* Sampling pauses while its interval changes, so that is not asked for while new kernels still appear. */
static bool needs_fine_samples(struct attribution *self, size_t first)
{
    double total_ns = 0, new_ns = 0, blurred_ns = 0;
    size_t blurred = 0, shapes_before = self->shapes_seen.count;
    for (size_t i = first; i < self->admitted; i++) {
        const struct dispatch *dispatch = &self->works.items[i].dispatch;
        const struct work_class *class = &self->basic.classes.items[self->works.items[i].class_index];
        if (dispatch->shape >= COPY_SHAPE)
            continue;
        total_ns += dispatch->duration_ns;
        if (names_add_bytes(&self->shapes_seen, &dispatch->shape, sizeof dispatch->shape) >= shapes_before) {
            new_ns += dispatch->duration_ns;
        } else if (class->launches >= LEAST_REPEATS && class->fine_launches < ENOUGH_FINE_LAUNCHES &&
                   rates_are_blurred(class)) {
            blurred_ns += dispatch->duration_ns;
            blurred++;
        }
    }
    return blurred >= LEAST_BLURRED_LAUNCHES && blurred_ns > 0.005 * total_ns && new_ns < 0.02 * total_ns;
}

static void learn_batch(struct attribution *self, int64_t until_ns)
{
    size_t first = self->admitted;
    admit(self, until_ns);
    if (!self->basic.layout.width)
        return;
    double stray_ns = 0;
    for (struct fit *fit; (fit = cut_samples(self, &self->learned_samples, until_ns));) {
        rates_learn(fit->classes.items, &fit->layout, &self->cuts);
        stray_ns += survey_cuts(self, fit);
    }
    bool is_shared = stray_ns > 0.02 * BATCH_NS;
    for (size_t i = first; is_shared && i < self->admitted; i++)
        self->works.items[i].dispatch.flags |= DISPATCH_GPU_SHARED;
    if (is_shared && !self->stranger_ns && (!self->is_window || until_ns > self->first_ns + window_edge_ns))
        self->stranger_ns = until_ns;
    self->wants_fine_samples = needs_fine_samples(self, first);
}

/* A launch has the counters of one set. One that runs through several turns keeps the first that covers half of it. */
static bool takes_set(struct work *work, uint32_t set, size_t width)
{
    if (work->counts && work->set != set && work->sampled_ns < least_sampled_share * work->dispatch.duration_ns) {
        free(work->counts);
        work->counts = NULL;
    }
    if (!work->counts) {
        work->counts = memory_alloc(width, sizeof *work->counts);
        work->set = set;
        work->sampled_ns = work->mixed_ns = 0;
    }
    return work->set == set;
}

static void share_cuts(struct attribution *self, const struct fit *fit)
{
    double factors[SAMPLE_WIDTH_LIMIT];
    for (size_t s = 0; s < self->cuts.samples.count; s++) {
        const struct cut_sample *cut = &self->cuts.samples.items[s];
        rates_factors(fit->classes.items, &fit->layout, &self->cuts, cut, factors);
        for (size_t i = 0; i < cut->piece_count; i++) {
            const struct piece *piece = &self->cuts.pieces.items[cut->first_piece + i];
            struct work *work = piece->class_index == CLASS_IDLE ? NULL : &self->works.items[piece->owner];
            if (!work || !takes_set(work, cut->sample->set, fit->layout.width))
                continue;
            for (size_t c = 0; c < fit->layout.width; c++)
                work->counts[c] += fit->classes.items[piece->class_index].rates[c] * piece->time_ns * factors[c];
            work->sampled_ns += piece->time_ns;
            work->mixed_ns += piece->time_ns < cut->work_ns ? piece->time_ns : 0;
        }
    }
}

static void share_samples(struct attribution *self, int64_t until_ns)
{
    for (const struct fit *fit; (fit = cut_samples(self, &self->shared_samples, until_ns));)
        share_cuts(self, fit);
    size_t used = self->shared_samples;
    if (used > self->samples.count / 4) {
        self->samples.count -= used;
        self->learned_samples -= used;
        self->shared_samples = 0;
        memmove(self->samples.items, self->samples.items + used, self->samples.count * sizeof(struct sample));
    }
}

/* The error of dividing a sample evens out over many launches, but not over two or three. If one of those had its
 * samples to itself, as a warm-up often has, its rates are the better estimate for the others. Gives whether this
 * launch took them. */
static bool take_lone_rates(struct work_class *class, size_t width, struct work *work)
{
    double duration_ns = work->dispatch.duration_ns;
    bool is_alone = work->mixed_ns == 0 && work->sampled_ns >= whole_share * duration_ns;
    bool takes = work->mixed_ns > (1 - whole_share) * duration_ns && class->lone_ns > 0 &&
                 same_duration(class->lone_ns, duration_ns);
    for (size_t c = 0; c < width; c++) {
        if (is_alone)
            class->lone_rates[c] = (float)(work->counts[c] / work->sampled_ns);
        else if (takes)
            work->counts[c] = class->lone_rates[c] * work->sampled_ns;
    }
    class->lone_ns = is_alone ? duration_ns : class->lone_ns;
    return takes;
}

static void release(struct attribution *self, struct work *work)
{
    struct dispatch *dispatch = &work->dispatch;
    const struct fit *fit = fit_of(self, work->set);
    double share = work->sampled_ns / dispatch->duration_ns;
    bool repeats = self->basic.classes.items[work->class_index].launches >= LEAST_REPEATS;
    bool is_sampled = work->counts && share >= least_sampled_share;
    if (is_sampled && !repeats && take_lone_rates(&fit->classes.items[work->class_index], fit->layout.width, work))
        dispatch->flags |= DISPATCH_BLURRED;
    for (size_t c = 0; is_sampled && c < fit->layout.width; c++)
        work->counts[c] = round(work->counts[c] / share);
    /* A kernel that fills only a little of each sample gets an unreliable clock from the fit. */
    if (is_sampled && fit->layout.clock >= 0)
        work->counts[fit->layout.clock] =
            fmin(work->counts[fit->layout.clock], round(self->most_cycles_per_ns * dispatch->duration_ns));
    /* A busy GPU loses a sample now and then. Scaling counts up over such gaps evens out when launches repeat. */
    if (is_sampled && ((share < 0.9 && !repeats) || rates_are_blurred(&fit->classes.items[work->class_index])))
        dispatch->flags |= DISPATCH_BLURRED;
    if (is_sampled && work->overlapped_ns > 0.1 * dispatch->duration_ns)
        dispatch->flags |= DISPATCH_OVERLAPPED;
    if (dispatch->shape < COPY_SHAPE)
        self->sink(self->context, dispatch, work->set, is_sampled ? work->counts : NULL);
    free(work->counts);
}

static void release_until(struct attribution *self, int64_t until_ns)
{
    share_samples(self, until_ns);
    if (self->shared_samples < self->samples.count)
        until_ns = earlier(until_ns, self->samples.items[self->shared_samples].start_ns);
    size_t done = 0;
    while (done < self->admitted && self->works.items[done].end_ns <= until_ns)
        release(self, &self->works.items[done++]);
    if (done)
        memmove(self->works.items, self->works.items + done, (self->works.count - done) * sizeof(struct work));
    self->works.count -= done;
    self->admitted -= done;
    if (self->basic.classes.count > CLASS_LIMIT + self->admitted)
        forget_classes(self);
}

/* A launch that comes after its time was settled cannot have samples any more. */
static void sort_arrivals(struct attribution *self)
{
    struct work *arrivals = self->works.items + self->admitted;
    size_t count = self->works.count - self->admitted, late = 0;
    /* Most are in order already: those that wait since the last call, and all of a single stream's. */
    size_t ordered = 1;
    while (ordered < count && by_start(&arrivals[ordered - 1], &arrivals[ordered]) <= 0)
        ordered++;
    int64_t earliest_ns = INT64_MAX;
    for (size_t i = ordered; i < count; i++)
        earliest_ns = earlier(earliest_ns, arrivals[i].dispatch.start_ns);
    while (ordered > 0 && arrivals[ordered - 1].dispatch.start_ns > earliest_ns)
        ordered--;
    qsort(arrivals + ordered, count - ordered, sizeof *arrivals, by_start);
    while (late < count && arrivals[late].dispatch.start_ns < self->learned_ns)
        release(self, &arrivals[late++]);
    memmove(arrivals, arrivals + late, (count - late) * sizeof *arrivals);
    self->works.count -= late;
}

/* The end of the next batch that holds anything, or INT64_MAX. */
static int64_t next_batch_end(const struct attribution *self)
{
    int64_t next_ns = INT64_MAX;
    if (self->admitted < self->works.count)
        next_ns = self->works.items[self->admitted].dispatch.start_ns;
    if (self->learned_samples < self->samples.count)
        next_ns = earlier(next_ns, self->samples.items[self->learned_samples].end_ns - 1);
    return next_ns == INT64_MAX ? next_ns : (next_ns / BATCH_NS + 1) * BATCH_NS;
}

void attribution_settle(struct attribution *self, int64_t horizon_ns)
{
    if (self->admitted < self->works.count)
        sort_arrivals(self);
    if (self->works.count > HELD_WORK_LIMIT && self->newest_ns - hold_ns > horizon_ns)
        horizon_ns = self->newest_ns - hold_ns;
    else if (self->newest_ns - stall_ns > horizon_ns)
        horizon_ns = self->newest_ns - stall_ns;
    for (int64_t end_ns = 0; (end_ns = next_batch_end(self)) < horizon_ns;) {
        learn_batch(self, self->learned_ns = end_ns);
        bool holds = self->basic.layout.width && self->admitted < HELD_WORK_LIMIT;
        release_until(self, holds ? end_ns - hold_ns : end_ns);
    }
    if (next_batch_end(self) == INT64_MAX) /* the samples have stopped, and nothing more can be learned */
        release_until(self, self->basic.layout.width && horizon_ns < INT64_MAX ? horizon_ns - hold_ns : horizon_ns);
}

bool attribution_wants_fine_samples(const struct attribution *self)
{
    return self->wants_fine_samples;
}

bool attribution_saw_stranger(const struct attribution *self)
{
    return self->stranger_ns && (!self->is_window || self->stranger_ns < self->last_ns - window_edge_ns);
}
