/* Finds steps when no range marks them. If a kernel runs once in each step, the same kernels lie between each of its
 * launches and the next. We call that stretch a round. A kernel that runs once in each layer has equal rounds too, so
 * the longest round is taken for the step. A wait for the GPU starts rounds as a kernel does, since a step of equal
 * layers may have nothing else that happens only once. */
#include "query/step_cuts.h"

/* A loop needs three equal rounds, which hold a third of all launches. */
enum { LEAST_ROUNDS = 3, LEAST_SHARE_DIVISOR = 3 };
/* It needs a tenth of the kernels' time, or the loop that initialises a model's weights could pass for the main one. */
enum { LEAST_TIME_DIVISOR = 10 };
/* At most a fifth of all launches may come after it, or an autotuner's loop could. */
enum { MOST_AFTER_DIVISOR = 5 };

/* A library picks a kernel by the alignment of its data, which for a growing tensor repeats within this many steps. */
enum { MOST_VARIANTS = 8 };

/* One kernel's rounds. Several launches of it in a row start only one round. */
struct rounds {
    uint64_t sum_at_start, last_sum; /* of the kernels' hashes, which does not depend on their order */
    size_t start, last_length;
    int64_t correlation; /* of that start */
    bool last_repeated;
    size_t starts;
    size_t equal_rounds, equal_launches, first_equal; /* of the rounds that equal a neighbour */
    double ns_at_start, last_ns, equal_ns;            /* of kernel time */
    size_t launches;
    size_t parts, last_part; /* how many stretches between waits it ran in, and the last one's number plus 1 */
};

struct search {
    const struct stretch *stretch;
    struct rounds *by_kernel; /* and after the kernels', the waits' */
    uint32_t wait, previous, chosen;
    size_t part, votes; /* the number of launches between two waits that has the majority, if any has */
    struct cursor calls;
    int64_t wait_end_ns; /* of the wait that no launch has followed yet, or 0 */
    uint64_t sum;
    double kernel_ns;
    size_t launches, length;
    int64_t busy_until_ns, cut_correlation;
    struct step_cuts *out;
};

/* Unlike a linear hash, this gives different sets of kernels different sums. */
static uint64_t scramble(uint64_t value)
{
    for (int round = 0; round < 2; round++) {
        value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
        value ^= value >> 31;
    }
    return value;
}

/* The layers inside one launch of a graph are no steps. */
static bool starts_round(const struct search *search, const struct placed_work *work, int64_t last_correlation)
{
    return work->kernel != search->previous && (!work->correlation || work->correlation != last_correlation);
}

/* 1 if a wait of the process has ended since the launch before this one started; else 0, or -1. */
static int follows_wait(struct search *search, const struct placed_work *work, struct error *err)
{
    struct host_call call;
    int status = 0;
    while ((status = cursor_next(&search->calls, work->start_ns, &call, err)) > 0)
        if (call.kind == HOST_SYNC &&
            search->stretch->recording->threads.items[call.thread].process == search->stretch->process)
            search->wait_end_ns = call.start_ns + call.duration_ns;
    if (status < 0 || !search->wait_end_ns || search->wait_end_ns > work->start_ns)
        return status;
    search->wait_end_ns = 0;
    return 1;
}

static void start_round(const struct search *search, struct rounds *rounds, const struct placed_work *work)
{
    uint64_t sum = search->sum - rounds->sum_at_start;
    size_t length = rounds->starts ? search->launches - rounds->start : 0;
    bool repeats = length && length == rounds->last_length &&
                   (sum == rounds->last_sum || rounds == &search->by_kernel[search->wait]);
    size_t added = !repeats ? 0 : rounds->last_repeated ? 1 : 2;
    double round_ns = search->kernel_ns - rounds->ns_at_start;
    double added_ns = (added ? round_ns : 0) + (added == 2 ? rounds->last_ns : 0);
    if (!rounds->equal_rounds)
        rounds->first_equal = search->launches;
    rounds->equal_rounds += added;
    rounds->equal_launches += added * length;
    rounds->equal_ns += added_ns;
    rounds->last_sum = sum;
    rounds->last_length = length;
    rounds->last_ns = round_ns;
    rounds->last_repeated = repeats;
    rounds->sum_at_start = search->sum;
    rounds->ns_at_start = search->kernel_ns;
    rounds->start = search->launches;
    rounds->correlation = work->correlation;
    rounds->starts++;
}

static int measure_rounds(void *context, const struct placed_work *work, struct error *err)
{
    struct search *search = context;
    if (work->kernel == NAME_ABSENT || work->process != search->stretch->process ||
        work->start_ns < search->stretch->from_ns)
        return 0;
    int has_waited = follows_wait(search, work, err);
    if (has_waited < 0)
        return -1;
    if (has_waited) {
        struct rounds *waits = &search->by_kernel[search->wait];
        start_round(search, waits, work);
        search->part = search->votes ? search->part : waits->last_length;
        search->votes = search->part == waits->last_length ? search->votes + 1 : search->votes - 1;
    }
    if (starts_round(search, work, search->by_kernel[work->kernel].correlation))
        start_round(search, &search->by_kernel[work->kernel], work);
    search->previous = work->kernel;
    search->sum += scramble(work->kernel);
    search->launches++;
    struct rounds *kernel = &search->by_kernel[work->kernel];
    size_t part = search->by_kernel[search->wait].starts + 1;
    kernel->launches++;
    kernel->parts += kernel->last_part != part;
    kernel->last_part = part;
    search->kernel_ns += (double)(work->end_ns - work->start_ns);
    return 0;
}

static size_t round_length(const struct rounds *rounds)
{
    return (rounds->equal_launches + rounds->equal_rounds / 2) / rounds->equal_rounds;
}

/* The launches of the kernels that run in nine tenths of the equally long stretches between waits. */
static size_t count_regular_launches(const struct search *search)
{
    const struct rounds *waits = &search->by_kernel[search->wait];
    size_t regular = 0;
    for (const struct rounds *kernel = search->by_kernel; kernel < waits; kernel++)
        regular += 10 * kernel->parts >= 9 * waits->equal_rounds ? kernel->launches : 0;
    return regular;
}

/* Whether the longest round is only a few steps that differ in some kernels: waits cut it into equal parts, and nine
 * tenths of the launches are of kernels that run in every part. */
static bool is_several_steps(const struct search *search, const struct rounds *longest)
{
    const struct rounds *waits = &search->by_kernel[search->wait];
    if (10 * waits->equal_launches < 9 * longest->equal_launches || waits->starts > STEP_LIMIT)
        return false;
    size_t part = search->part;
    return part < search->length && search->length <= MOST_VARIANTS * part && search->length % part == 0 &&
           10 * count_regular_launches(search) >= 9 * search->launches;
}

/* Among kernels with rounds of one length, the first to run is nearest to the start of the step. A kernel goes
 * before a wait, since it also starts the first step. */
static void choose_kernel(struct search *search)
{
    const struct rounds *best = NULL;
    for (uint32_t kernel = 0; kernel <= search->wait; kernel++) {
        const struct rounds *rounds = &search->by_kernel[kernel];
        if (rounds->equal_rounds < LEAST_ROUNDS || rounds->starts > STEP_LIMIT ||
            LEAST_SHARE_DIVISOR * rounds->equal_launches < search->launches ||
            LEAST_TIME_DIVISOR * rounds->equal_ns < search->kernel_ns)
            continue;
        if (!best || round_length(rounds) > search->length ||
            (round_length(rounds) == search->length && kernel != search->wait &&
             rounds->first_equal < best->first_equal)) {
            best = rounds;
            search->chosen = kernel;
            search->length = round_length(rounds);
        }
    }
    if (best && is_several_steps(search, best)) {
        best = &search->by_kernel[search->chosen = search->wait];
        search->length = search->part;
    }
    /* Benchmarks of different kernels, each launched as often and then waited for, are no steps. Half of their
     * launches may be of one kernel that clears the cache. */
    if (best && search->chosen == search->wait && 3 * count_regular_launches(search) < 2 * best->equal_launches)
        search->chosen = NAME_ABSENT;
    if (best && search->launches > best->start + search->length + search->launches / MOST_AFTER_DIVISOR)
        search->chosen = NAME_ABSENT;
}

static int cut_rounds(void *context, const struct placed_work *work, struct error *err)
{
    struct search *search = context;
    struct step_cuts *out = search->out;
    if (work->process != search->stretch->process)
        return 0;
    if (work->kernel != NAME_ABSENT && work->start_ns >= search->stretch->from_ns) {
        struct timed_step *last = out->steps.count ? &out->steps.items[out->steps.count - 1] : NULL;
        int starts = search->chosen == search->wait
                         ? follows_wait(search, work, err)
                         : work->kernel == search->chosen && starts_round(search, work, search->cut_correlation);
        if (starts < 0)
            return -1;
        if (starts) {
            search->cut_correlation = work->correlation;
            int64_t cut_ns = search->busy_until_ns && search->busy_until_ns < work->start_ns ? search->busy_until_ns
                                                                                             : work->start_ns;
            if (last)
                last->end_ns = cut_ns;
            else
                out->lacks_first_wait = !search->busy_until_ns;
            *(last = ARRAY_PUSH(out->steps)) = (struct timed_step){cut_ns, cut_ns, 0};
        }
        if (last && ++last->launches <= search->length && work->end_ns > last->end_ns)
            last->end_ns = work->end_ns; /* stands only for the final step, which no next one ends */
        search->previous = work->kernel;
    }
    search->busy_until_ns = work->end_ns > search->busy_until_ns ? work->end_ns : search->busy_until_ns;
    return 0;
}

static int visit_all(struct search *search, int (*visit)(void *, const struct placed_work *, struct error *),
                     struct error *err)
{
    search->calls = cursor_open(search->stretch, TABLE_HOST_CALLS);
    search->previous = NAME_ABSENT;
    search->wait_end_ns = 0;
    int status = stretch_each_work(search->stretch, visit, search, err);
    cursor_close(&search->calls);
    return status;
}

int step_cuts_by_launches(const struct stretch *stretch, struct step_cuts *out, struct error *err)
{
    size_t kernel_count = stretch->recording->kernels.count;
    struct search search = {stretch, memory_alloc(kernel_count + 1, sizeof(struct rounds)), (uint32_t)kernel_count,
                            .chosen = NAME_ABSENT, .out = out};
    *out = (struct step_cuts){0};
    int status = visit_all(&search, measure_rounds, err);
    choose_kernel(&search);
    free(search.by_kernel);
    out->is_by_waits = search.chosen == search.wait;
    if (status == 0 && search.chosen != NAME_ABSENT)
        status = visit_all(&search, cut_rounds, err);
    struct timed_step *final = out->steps.count ? &out->steps.items[out->steps.count - 1] : NULL;
    if (final && final->launches > search.length)
        final->launches = search.length;
    else if (final && 2 * final->launches < search.length)
        out->steps.count--;
    return status;
}
