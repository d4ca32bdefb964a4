#include "collect/nvidia/sample/sampler.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>

#include "attribute/samples.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "collect/nvidia/cupti/pm.h"
#include "collect/nvidia/protocol/stream_file.h"
#include "collect/worker.h"

/* Decoding and evaluating a sample takes 150 us, or up to 300 under load, which sets the first interval. Once bursts
 * have resolved the repeating kernels, the second does as well for half the processor time. */
enum {
    FIRST_INTERVAL_NS = 320000,
    LATER_INTERVAL_NS = 640000,
    LONGEST_INTERVAL_NS = 2560000,
    FINE_INTERVAL_NS = 10000,
    FURTHER_INTERVAL_NS =
        25000,             /* a further set has only its bursts, so each has to cover more of the program's loop */
    DECODE_PERIOD_MS = 35, /* whatever the interval: under load the GPU's buffer fills with time, not only samples */
    BURST_SAMPLES = PM_IMAGE_SAMPLES * 9 / 10,
    LEAST_BURSTS = 10,
    MOST_BURSTS = 14,
    FIRST_REST_MS = 1000, /* between rounds of bursts of the basic counters; it doubles each time */
    LONGEST_REST_MS = 32000,
    FURTHER_TURN_MS = 400, /* where the kernels are long enough for steady samples */
    POLL_MS = 2,
    HAND_OVER_MS = 2000,
};

/* What the rest of rafter wants of the thread. */
enum wish {
    WISH_BASIC,
    WISH_TO_BORROW,
    WISH_GRANTED, /* the thread's answer to the one before: it has given the counters up */
    WISH_FURTHER_SETS,
};

struct sampler {
    struct pm pm;
    struct worker worker;
    struct sample_plan plan;
    struct cupti_config configs[SAMPLE_SET_LIMIT];
    FILE *out;
    uint32_t gpu;
    _Atomic enum wish wish;
    atomic_bool is_recalled; /* until the thread samples the basic counters steadily */
    atomic_bool wants_fine, has_ended;
    bool is_stopping, is_started;
    int64_t interval_ns; /* of steady samples */
    int64_t rest_ms, rested_ms;
    bool skips_next, follows_pause, has_constants, has_short_kernels;
};

static size_t count_passes(void *context, const char *const *counters, size_t count)
{
    const struct pm *pm = context;
    return cupti_count_passes(&pm->host, &pm->target, counters, count);
}

static int schedule(struct sampler *self, const struct sample_wishes *wishes, struct error *err)
{
    struct pm *pm = &self->pm;
    if (sample_plan_make(wishes, &(struct pass_counter){count_passes, pm}, &self->plan, err) < 0)
        return err->is_usage ? -1
                             : error_wrap(err, "sampling is unsupported on GPU %u (%s) with CUPTI %s", self->gpu,
                                          pm->target.chip, cupti_release(pm->host.version).text);
    int status = 0;
    for (size_t i = 0; status == 0 && i < self->plan.sets.count; i++)
        status = cupti_config_make(&pm->host, &pm->target, self->plan.sets.items[i].items,
                                   self->plan.sets.items[i].count, &self->configs[i], err);
    return status;
}

int sampler_check(const char *cupti_path, uint32_t gpu, struct error *err)
{
    struct pm pm;
    int status = pm_open(&pm, cupti_path, gpu, err);
    pm_close(&pm);
    return pm.is_busy ? 1 : status;
}

int sampler_open(const char *cupti_path, uint32_t gpu, const struct sample_wishes *wishes, struct sampler **out,
                 struct error *err)
{
    struct sampler *self = memory_alloc(1, sizeof *self);
    self->gpu = gpu;
    self->interval_ns = FIRST_INTERVAL_NS;
    self->rest_ms = FIRST_REST_MS;
    if (pm_open(&self->pm, cupti_path, gpu, err) < 0 || schedule(self, wishes, err) < 0 ||
        pm_configure(&self->pm, &self->configs[0], self->interval_ns, err) < 0) {
        sampler_close(self);
        return -1;
    }
    *out = self;
    return 0;
}

const struct sample_plan *sampler_plan(const struct sampler *self)
{
    return &self->plan;
}

static void write_set(struct sampler *self, uint32_t set)
{
    struct text names = {0};
    text_append(&names, "", 0);
    for (size_t i = 0; set != STREAM_UNKNOWN && i < self->configs[set].count; i++)
        text_printf(&names, "%s\n", self->configs[set].counters[i]);
    stream_write(self->out, STREAM_COUNTERS, &(struct stream_counters){self->gpu, set}, sizeof(struct stream_counters),
                 names.bytes, names.length + 1);
    free(names.bytes);
}

static void write_constants(struct sampler *self, size_t index)
{
    struct cupti_config one = self->configs[0];
    struct error ignored;
    one.count = 1;
    for (size_t i = 0; i < self->plan.constants.count; i++) {
        struct stream_constant constant = {.gpu = self->gpu};
        one.counters = &self->plan.constants.items[i];
        if (cupti_config_evaluate(&one, self->pm.image, self->pm.image_size, index, &constant.value, &ignored) == 0)
            stream_write(self->out, STREAM_CONSTANT, &constant, sizeof constant, *one.counters,
                         strlen(*one.counters) + 1);
    }
    self->has_constants = true;
}

static int drain(struct sampler *self, bool *has_failed, struct error *err)
{
    struct pm_batch batch;
    struct stream_sample sample = {.gpu = self->gpu};
    if (pm_decode(&self->pm, &batch, err) < 0)
        return -1;
    for (size_t i = batch.first + self->skips_next; i < batch.end; i++) {
        double values[SAMPLE_WIDTH_LIMIT];
        float narrowed[SAMPLE_WIDTH_LIMIT];
        if (pm_read(&self->pm, i, &sample.start_ns, &sample.end_ns, values, err) < 0)
            return -1;
        if (!self->has_constants && self->pm.config == &self->configs[0])
            write_constants(self, i);
        for (size_t c = 0; c < self->pm.config->count; c++)
            narrowed[c] = (float)values[c];
        sample.follows_pause = self->follows_pause;
        self->follows_pause = false;
        stream_write(self->out, STREAM_SAMPLE, &sample, sizeof sample, narrowed,
                     self->pm.config->count * sizeof(float));
    }
    self->skips_next = batch.is_cut || (self->skips_next && batch.end == batch.first);
    self->follows_pause |= batch.is_cut;
    *has_failed = batch.has_failed;
    if (sample.end_ns > 0)
        stream_write_progress(self->out, sample.end_ns);
    return 0;
}

static int64_t clock_ms(void)
{
    return clock_monotonic_ns() / 1000000;
}

/* False when the run has ended. */
static bool sleep_for(struct sampler *self, int64_t ms)
{
    return !(self->is_stopping |= !worker_pause(&self->worker, ms > 0 ? (int)ms : 0));
}

static int begin(struct sampler *self, bool follows_pause, struct error *err)
{
    self->skips_next = self->is_started = true;
    self->follows_pause = follows_pause;
    return pm_start(&self->pm, err);
}

static int end(struct sampler *self, struct error *err)
{
    bool has_failed = false;
    self->is_started = false;
    return pm_stop(&self->pm, err) < 0 ? -1 : drain(self, &has_failed, err);
}

/* A process that ended while it sampled PCs may hold the counters a little longer. */
static int configure(struct sampler *self, uint32_t set, int64_t interval_ns, struct error *err)
{
    for (int64_t until_ms = clock_ms() + HAND_OVER_MS;
         pm_configure(&self->pm, &self->configs[set], interval_ns, err) < 0;)
        if (!self->pm.is_busy || clock_ms() > until_ms || !sleep_for(self, DECODE_PERIOD_MS))
            return -1;
    write_set(self, set);
    return 0;
}

/* A longer interval helps only if samples had piled up. */
static int restart(struct sampler *self, uint32_t set, int64_t piled_ms, struct error *err)
{
    if (piled_ms * 1000000 > PM_IMAGE_SAMPLES / 4 * self->interval_ns && self->interval_ns < LONGEST_INTERVAL_NS)
        self->interval_ns *= 2;
    return pm_stop(&self->pm, err) < 0 || configure(self, set, self->interval_ns, err) < 0 ? -1
                                                                                           : begin(self, false, err);
}

static bool are_bursts_due(const struct sampler *self)
{
    return self->wants_fine && clock_ms() >= self->rested_ms;
}

/* Whether the set's turn has to end early. Basic bursts yield only to a recall: they would have to begin anew. */
static bool must_yield(const struct sampler *self, uint32_t set)
{
    return self->is_stopping || self->is_recalled || (set && self->wish != WISH_FURTHER_SETS);
}

/* The basic set is sampled until something else is due, and a further one for its turn. */
static int sample_steadily(struct sampler *self, uint32_t set, struct error *err)
{
    if (!self->is_started && configure(self, set, self->interval_ns, err) < 0)
        return -1;
    if (set && must_yield(self, set)) /* configuring takes long, and the program may be waiting by now */
        return 0;
    if (!self->is_started && begin(self, true, err) < 0)
        return -1;
    for (int64_t began_ms = clock_ms(), decoded_ms = began_ms;;) {
        if (set == 0 && atomic_exchange(&self->is_recalled, false))
            self->rested_ms = self->has_short_kernels ? decoded_ms + FIRST_REST_MS : 0;
        if (!sleep_for(self, decoded_ms + DECODE_PERIOD_MS - clock_ms()))
            break;
        int64_t before_ms = decoded_ms;
        bool has_failed = false;
        decoded_ms = clock_ms();
        if (drain(self, &has_failed, err) < 0 || (has_failed && restart(self, set, clock_ms() - before_ms, err) < 0))
            return -1;
        if (set ? must_yield(self, set) || decoded_ms > began_ms + FURTHER_TURN_MS
                : self->wish != WISH_BASIC || are_bursts_due(self))
            break;
    }
    return end(self, err);
}

static int sample_in_bursts(struct sampler *self, uint32_t set, struct error *err)
{
    int64_t interval_ns = set ? FURTHER_INTERVAL_NS : FINE_INTERVAL_NS;
    if (configure(self, set, interval_ns, err) < 0)
        return -1;
    for (int burst = 0; burst < (set == 0 && self->wants_fine ? MOST_BURSTS : LEAST_BURSTS); burst++) {
        /* Uneven pauses keep the bursts from falling in step with the program's loop. */
        if (!sleep_for(self, burst * 7 % 19) || must_yield(self, set))
            break;
        if (begin(self, true, err) < 0)
            return -1;
        sleep_for(self, BURST_SAMPLES * interval_ns / 1000000);
        if (end(self, err) < 0)
            return -1;
    }
    return 0;
}

static int resolve_short_kernels(struct sampler *self, struct error *err)
{
    int status = sample_in_bursts(self, 0, err);
    self->has_short_kernels = true;
    self->rested_ms = clock_ms() + self->rest_ms;
    self->rest_ms = self->rest_ms < LONGEST_REST_MS ? 2 * self->rest_ms : self->rest_ms;
    if (self->interval_ns < LATER_INTERVAL_NS)
        self->interval_ns = LATER_INTERVAL_NS;
    return status;
}

static void lend(struct sampler *self)
{
    pm_release(&self->pm);
    write_set(self, STREAM_UNKNOWN);
    atomic_compare_exchange_strong(&self->wish, &(enum wish){WISH_TO_BORROW}, WISH_GRANTED);
    for (int polls = 0; self->wish == WISH_GRANTED && sleep_for(self, POLL_MS); polls++)
        if (polls % (DECODE_PERIOD_MS / POLL_MS) == 0)
            stream_write_progress(self->out, clock_real_ns());
}

static int take_turns(struct sampler *self, struct error *err)
{
    int status = sample_steadily(self, 0, err);
    for (uint32_t further = 1; status == 0 && !self->is_stopping;) {
        enum wish wish = self->wish;
        if (wish == WISH_TO_BORROW) {
            lend(self);
            further = 1;
        } else if (self->is_recalled || (wish == WISH_BASIC && !are_bursts_due(self))) {
            status = sample_steadily(self, 0, err);
            further = 1;
        } else if (are_bursts_due(self)) {
            status = resolve_short_kernels(self, err);
        } else if (further < self->plan.sets.count) {
            status = (self->has_short_kernels ? sample_in_bursts : sample_steadily)(self, further++, err);
        } else {
            atomic_compare_exchange_strong(&self->wish, &wish, WISH_BASIC);
        }
    }
    return status;
}

static void run(void *context)
{
    struct sampler *self = context;
    struct error err;
    if (take_turns(self, &err) < 0 && !(self->is_stopping && self->pm.is_busy)) {
        error_prefix(&err, "sampling stopped early, so later launches have no counters");
        stream_write_warning(self->out, err.text);
    }
    pm_release(&self->pm);
    self->has_ended = true;
    fclose(self->out);
    self->out = NULL;
}

static void append_list(struct text *text, const struct names *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        text_printf(text, "%s %s", i ? "," : ":", counters->items[i]);
}

static void explain_gaps(struct sampler *self)
{
    struct cupti_release release = cupti_release(self->pm.host.version);
    struct text basic = {0}, further = {0};
    text_printf(&basic, "these counters cannot be sampled on the %s with CUPTI %s, or not together with the others",
                self->pm.target.chip, release.text);
    append_list(&basic, &self->plan.left_out);
    if (self->plan.left_out.count)
        stream_write_warning(self->out, basic.bytes);
    /* With a newer CUPTI, a further counter is lacking only where the GPU has no such part. */
    append_list(&further, &self->plan.lacking);
    if (further.length && self->pm.host.version < CUPTI_12_9)
        log_info("CUPTI %s samples fewer counters than 12.9 and later, so these are left out%s", release.text,
                 further.bytes);
    free(basic.bytes);
    free(further.bytes);
}

void sampler_release(struct sampler *self)
{
    pm_release(&self->pm);
}

int sampler_start(struct sampler *self, const char *folder, struct error *err)
{
    if ((!self->pm.object && pm_configure(&self->pm, &self->configs[0], self->interval_ns, err) < 0) ||
        stream_create(folder, &self->out, err) < 0)
        return -1;
    write_set(self, 0);
    explain_gaps(self);
    stream_write_progress(self->out, clock_real_ns());
    return begin(self, true, err) < 0 ? -1 : worker_start(&self->worker, run, self, err);
}

bool sampler_lend(struct sampler *self)
{
    enum wish wish = self->wish;
    if (wish != WISH_GRANTED && wish != WISH_TO_BORROW)
        self->wish = WISH_TO_BORROW;
    return wish == WISH_GRANTED || self->has_ended;
}

void sampler_want_further_sets(struct sampler *self)
{
    self->wish = WISH_FURTHER_SETS;
}

void sampler_recall(struct sampler *self)
{
    self->wish = WISH_BASIC;
    self->is_recalled = true;
    for (int64_t until_ms = clock_ms() + HAND_OVER_MS; self->is_recalled && !self->has_ended && clock_ms() < until_ms;)
        poll(NULL, 0, POLL_MS);
}

void sampler_want_fine(struct sampler *self, bool is_wanted)
{
    self->wants_fine = is_wanted;
}

void sampler_close(struct sampler *self)
{
    if (!self)
        return;
    worker_stop(&self->worker);
    if (self->out)
        fclose(self->out);
    pm_close(&self->pm);
    for (size_t i = 0; i < SAMPLE_SET_LIMIT; i++)
        cupti_config_free(&self->configs[i]);
    sample_plan_free(&self->plan);
    free(self);
}
