#include "collect/nvidia/sample/sampling.h"

#include "attribute/attribution.h"
#include "attribute/switch_stalls.h"
#include "base/number.h"
#include "collect/nvidia/sample/sampler.h"
#include "collect/nvidia/sample/series.h"
#include "collect/nvidia/session/turns.h"

/* The sampler pauses for less than this around a burst. */
enum { LONGEST_PAUSE_NS = 1000000000 };

struct kernel_time {
    double total_ns;
    unsigned sets; /* a bit for each that sampled it */
};

struct sampled_gpu {
    struct session *session;
    uint32_t number;
    uint32_t origins; /* every count here, NVML's too, is a share of readings of the whole GPU */
    struct sampler *sampler;
    struct series series[SAMPLE_SET_LIMIT];
    uint32_t set; /* that samples now belong to, or STREAM_UNKNOWN */
    bool has_launches;
    bool has_rested;  /* for PC sampling, since the last sample */
    size_t set_count; /* that were planned */
    struct attribution *attribution;
    struct switch_stalls stalls;
    ARRAY(struct kernel_time) kernels;
    double blurred_ns;
    int64_t last_launch_ns, last_sample_ns;
};

struct sampling {
    struct session *session;
    bool samples;
    ARRAY(struct sampled_gpu *) gpus;
};

static void record_launch(void *context, const struct dispatch *dispatch, uint32_t set, const double *counts)
{
    struct sampled_gpu *gpu = context;
    struct recording *recording = gpu->session->collection->recording;
    struct dispatch fitted = *dispatch;
    fitted.origins = gpu->origins;
    struct stall stall = gpu->last_sample_ns ? switch_stalls_take(&gpu->stalls, &fitted) : (struct stall){0};
    if (stall.duration_ns)
        *ARRAY_PUSH(recording->pauses) =
            (struct pause){stall.start_ns, stall.duration_ns, dispatch->process, "switching counters"};
    size_t row = session_add_dispatch(gpu->session, gpu->number, &fitted);
    size_t kernel = (size_t)recording_shape(recording, dispatch->shape)->kernel;
    if (counts)
        series_store(&gpu->series[set], counts, recording, row);
    if (dispatch->start_ns > gpu->last_launch_ns)
        gpu->last_launch_ns = dispatch->start_ns;
    if ((dispatch->flags & (DISPATCH_BLURRED | DISPATCH_OVERLAPPED)) == DISPATCH_BLURRED) /* else repeats do not help */
        gpu->blurred_ns += dispatch->duration_ns;
    while (gpu->kernels.count <= kernel)
        ARRAY_PUSH(gpu->kernels);
    gpu->kernels.items[kernel].total_ns += dispatch->duration_ns;
    gpu->kernels.items[kernel].sets |= counts ? 1U << set : 0;
}

static struct sampled_gpu *find_gpu(struct sampling *self, uint32_t number)
{
    while (self->gpus.count <= number) {
        struct sampled_gpu *gpu = memory_alloc(1, sizeof *gpu);
        gpu->session = self->session;
        gpu->number = (uint32_t)self->gpus.count;
        gpu->origins = recording_add_origins(self->session->collection->recording, ORIGIN_FITTED, NULL, NULL, 0);
        gpu->attribution = attribution_new(record_launch, gpu);
        if (window_is_wanted(&self->session->collection->request->window))
            attribution_expect_window(gpu->attribution);
        *ARRAY_PUSH(self->gpus) = gpu;
    }
    return self->gpus.items[number];
}

static void stop(void *state)
{
    struct sampling *self = state;
    for (size_t i = 0; i < self->gpus.count; i++) {
        sampler_close(self->gpus.items[i]->sampler);
        self->gpus.items[i]->sampler = NULL;
    }
}

static void close_sampling(void *state)
{
    struct sampling *self = state;
    stop(self);
    for (size_t i = 0; i < self->gpus.count; i++) {
        attribution_free(self->gpus.items[i]->attribution);
        switch_stalls_free(&self->gpus.items[i]->stalls);
        free(self->gpus.items[i]->kernels.items);
        free(self->gpus.items[i]);
    }
    free(self->gpus.items);
    free(self);
}

static int claim(struct sampled_gpu *gpu, struct error *err)
{
    const struct session *session = gpu->session;
    const struct collect_request *request = session->collection->request;
    struct sample_wishes wishes = {session->gpus.items[gpu->number].device.arch, request->metrics_files,
                                   turns_are_wanted(request, false)};
    return sampler_open(session->cupti.path, gpu->number, &wishes, &gpu->sampler, err);
}

static int start_tracing(struct session *session, void **state, struct error *err)
{
    (void)err;
    struct sampling *self = memory_alloc(1, sizeof *self);
    self->session = session;
    *state = self;
    return 0;
}

/* Until a window begins, others such as DCGM may have the counters. All else is made ready now. */
static int prepare_lone_gpu(struct sampled_gpu *gpu, struct error *err)
{
    const struct window_request *window = &gpu->session->collection->request->window;
    int status = claim(gpu, err);
    if (!window->delay_ns && !window->range)
        return status;
    if (status == 0)
        sampler_release(gpu->sampler);
    else if (!err->is_usage && sampler_check(gpu->session->cupti.path, gpu->number, &(struct error){0}) > 0)
        return 0; /* they may be free by then */
    return status;
}

/* A lone GPU is claimed now. Of several, each is claimed when the program first uses it, so that ranks that share a
 * node get their own; here it is enough that one could be. */
static int check_counters(struct sampling *self, struct error *err)
{
    const struct session *session = self->session;
    size_t wanted = 0;
    int status = 0;
    for (size_t i = 0; i < session->visible_gpu_count; i++)
        wanted += session->gpus.items[i].is_wanted;
    for (uint32_t i = 0; i < session->visible_gpu_count; i++) {
        if (!session->gpus.items[i].is_wanted)
            continue;
        if (wanted == 1)
            return prepare_lone_gpu(find_gpu(self, i), err);
        if ((status = sampler_check(session->cupti.path, i, err)) >= 0)
            return 0;
    }
    return status;
}

static int start_sampling(struct session *session, void **state, struct error *err)
{
    start_tracing(session, state, err);
    struct sampling *self = *state;
    self->samples = true;
    if (check_counters(self, err) == 0)
        return 0;
    close_sampling(self);
    return -1;
}

static void use_gpu(void *state, uint32_t number)
{
    struct sampled_gpu *gpu = find_gpu(state, number);
    struct error err;
    if ((gpu->sampler || claim(gpu, &err) == 0) && sampler_start(gpu->sampler, gpu->session->folder, &err) == 0) {
        gpu->set_count = sampler_plan(gpu->sampler)->sets.count;
        return;
    }
    collect_warn(gpu->session->collection, "%s. That GPU is only traced", err.text);
    sampler_close(gpu->sampler);
    gpu->sampler = NULL;
}

static bool take_turn(void *state, uint32_t number, enum turn_step step)
{
    struct sampler *sampler = find_gpu(state, number)->sampler;
    if (sampler && step == TURN_LEND)
        return sampler_lend(sampler);
    if (sampler)
        (step == TURN_FURTHER_SETS ? sampler_want_further_sets : sampler_recall)(sampler);
    return true;
}

static int switch_set(struct sampled_gpu *gpu, const struct stream_record *record, struct error *err)
{
    uint32_t set = record->size < sizeof(struct stream_counters) ? SAMPLE_SET_LIMIT
                                                                 : ((const struct stream_counters *)record->body)->set;
    if (set != STREAM_UNKNOWN && (set >= SAMPLE_SET_LIMIT || (set > 0 && !gpu->series[0].layout.width)))
        return error_set(err, "a set of counters has no number, or comes before the basic one");
    gpu->set = set;
    if (gpu->last_sample_ns)
        switch_stalls_begin(&gpu->stalls, gpu->last_sample_ns);
    gpu->has_rested |= set == STREAM_UNKNOWN;
    if (set == STREAM_UNKNOWN || gpu->series[set].layout.width)
        return 0;
    int status = series_define(&gpu->series[set], gpu->session->collection->recording, record, err);
    attribution_set_layout(gpu->attribution, set, &gpu->series[set].layout);
    return status;
}

static int take_sample(struct sampled_gpu *gpu, const struct stream_record *record, struct error *err)
{
    if (gpu->set == STREAM_UNKNOWN)
        return error_set(err, "a sample comes while the counters rest");
    struct series *series = &gpu->series[gpu->set];
    struct sample sample;
    int status = series_read(series, record, &sample, err);
    if (status > 0 && sample.start_ns >= gpu->last_sample_ns) {
        sample.set = gpu->set;
        gpu->has_rested = false;
        gpu->last_sample_ns = sample.end_ns;
        switch_stalls_end(&gpu->stalls, sample.start_ns);
        attribution_add_sample(gpu->attribution, &sample);
        series_draw(series, &sample, gpu->session->collection->recording,
                    session_device_index(gpu->session, gpu->number));
    }
    return status < 0 ? -1 : 0;
}

static int take_record(void *state, struct source *source, const struct stream_record *record, struct error *err)
{
    (void)source;
    struct sampling *self = state;
    struct recording *recording = self->session->collection->recording;
    size_t place = record->type == STREAM_COUNTERS   ? offsetof(struct stream_counters, gpu)
                   : record->type == STREAM_CONSTANT ? offsetof(struct stream_constant, gpu)
                                                     : offsetof(struct stream_sample, gpu);
    if (record->type < STREAM_COUNTERS || record->type > STREAM_SAMPLE || record->size <= place)
        return error_set(err, "a record of type %u is unknown or cut short", record->type);
    uint32_t number = ((const uint32_t *)record->body)[place / sizeof number];
    if (number >= self->session->gpus.count)
        return error_set(err, "a sample is of an unknown GPU");
    if (!self->samples)
        return 0;

    struct sampled_gpu *gpu = find_gpu(self, number);
    if (record->type == STREAM_CONSTANT)
        return series_add_constant(&gpu->series[0], recording, record, err);
    return (record->type == STREAM_COUNTERS ? switch_set : take_sample)(gpu, record, err);
}

static void take_kernel(void *state, struct source *source, const struct stream_kernel *kernel, uint32_t gpu,
                        const struct dispatch *dispatch)
{
    (void)source, (void)kernel;
    struct sampled_gpu *sampled = find_gpu(state, gpu);
    sampled->has_launches = true;
    attribution_add_launch(sampled->attribution, dispatch);
}

static void take_copy(void *state, uint32_t gpu, const struct copy *copy)
{
    attribution_add_copy(find_gpu(state, gpu)->attribution, copy);
}

static void report_gaps(struct sampled_gpu *gpu)
{
    struct collection *collection = gpu->session->collection;
    const unsigned all_sets = (1U << gpu->set_count) - 1;
    double total_ns = 0, unsampled_ns = 0, shallow_ns = 0;
    for (const struct kernel_time *time = gpu->kernels.items; time < gpu->kernels.items + gpu->kernels.count; time++) {
        total_ns += time->total_ns;
        unsampled_ns += time->sets & 1 ? 0 : time->total_ns;
        shallow_ns += (time->sets & 1) && (~time->sets & all_sets) ? time->total_ns : 0;
    }
    int64_t tail_ns = gpu->last_sample_ns && !gpu->has_rested ? gpu->last_launch_ns - gpu->last_sample_ns : 0;
    int64_t lost_ns = tail_ns > LONGEST_PAUSE_NS ? tail_ns : 0, sampled_ns = 0;
    for (size_t set = 0; set < SAMPLE_SET_LIMIT; set++) {
        lost_ns += gpu->series[set].lost_ns;
        sampled_ns += gpu->series[set].sampled_ns;
    }
    if (lost_ns)
        collect_warn(collection,
                     "GPU %u: %s of samples were lost (%s were kept), most likely because the processor "
                     "was too busy to decode them. Launches in that time have no counters",
                     gpu->number, number_duration((double)lost_ns).text, number_duration((double)sampled_ns).text);
    if (gpu->blurred_ns > 0.25 * total_ns)
        collect_warn(collection,
                     "GPU %u: launches with %.0f %% of the time were too short to be told from their neighbours, so "
                     "their counters are rough. Let them repeat for two seconds or more, or use --mode exact",
                     gpu->number, 100 * gpu->blurred_ns / total_ns);
    if (unsampled_ns > 0.01 * total_ns)
        collect_warn(collection,
                     "GPU %u: kernels with %.0f %% of the time never ran during a sample, and have no "
                     "counters",
                     gpu->number, 100 * unsampled_ns / total_ns);
    gpu->session->lacks_further_sets |= shallow_ns > 0.05 * total_ns;
}

static void settle(void *state, int64_t horizon_ns)
{
    struct sampling *self = state;
    struct collection *collection = self->session->collection;
    for (size_t i = 0; i < self->gpus.count; i++) {
        struct sampled_gpu *gpu = self->gpus.items[i];
        attribution_settle(gpu->attribution, horizon_ns);
        if (gpu->sampler)
            sampler_want_fine(gpu->sampler, attribution_wants_fine_samples(gpu->attribution));
        if (attribution_saw_stranger(gpu->attribution))
            collect_warn(collection,
                         "GPU %zu did work that was not traced, most likely another process's: counters "
                         "near it are marked as estimates",
                         i);
        if (horizon_ns < INT64_MAX || !gpu->series[0].layout.width)
            continue;
        for (size_t set = 0; set < SAMPLE_SET_LIMIT; set++)
            series_draw(&gpu->series[set], NULL, collection->recording,
                        session_device_index(self->session, gpu->number));
        report_gaps(gpu);
    }
}

static const char *lacks(void *state)
{
    const struct sampling *self = state;
    for (size_t i = 0; i < self->gpus.count; i++) {
        const struct sampled_gpu *gpu = self->gpus.items[i];
        if (!gpu->set_count || !gpu->has_launches)
            continue;
        if (!gpu->series[0].sampled_ns || attribution_wants_fine_samples(gpu->attribution))
            return "counters";
        if (gpu->set_count > 1 && (!gpu->series[gpu->set_count - 1].sampled_ns || gpu->set != 0))
            return "more counters";
    }
    return NULL;
}

const struct collector collector_sample = {.mode = "sample",
                                           .start = start_sampling,
                                           .use_gpu = use_gpu,
                                           .take_turn = take_turn,
                                           .record = take_record,
                                           .kernel = take_kernel,
                                           .copy = take_copy,
                                           .settle = settle,
                                           .lacks = lacks,
                                           .stop = stop,
                                           .close = close_sampling};
const struct collector collector_trace = {.mode = "trace",
                                          .start = start_tracing,
                                          .record = take_record,
                                          .kernel = take_kernel,
                                          .settle = settle,
                                          .close = close_sampling};
