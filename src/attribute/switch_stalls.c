#include "attribute/switch_stalls.h"

#include <math.h>

enum {
    SHORTEST_STALL_NS = 1000000,
    LONGEST_STALL_NS = 5000000,
    /* A switch takes up to 0.3 s. A longer time without samples is a turn of PC sampling, with a switch at each end. */
    LONGEST_SWITCH_NS = 500000000,
    STALLS_IN_A_SWITCH = 2,
    WARM_UP_LAUNCHES = 2, /* whose gaps say nothing about later ones */
    LEAST_LAUNCHES = 4,
    KIND_LIMIT = 1 << 16, /* past it, all are forgotten and learned anew */
};

struct switch_window {
    int64_t from_ns, to_ns;
    int stalls;
    int64_t stalled_until_ns;
};

struct usual_launch {
    size_t count;
    double last_ns, longest_ns, longest_gap_ns;
};

void switch_stalls_begin(struct switch_stalls *self, int64_t last_sample_ns)
{
    if (!self->is_switching)
        *ARRAY_PUSH(self->windows) =
            (struct switch_window){last_sample_ns, .to_ns = last_sample_ns + LONGEST_SWITCH_NS};
    self->is_switching = true;
}

void switch_stalls_end(struct switch_stalls *self, int64_t sample_ns)
{
    if (!self->is_switching)
        return;
    self->is_switching = false;
    struct switch_window *last = &self->windows.items[self->windows.count - 1];
    if (sample_ns <= last->to_ns) {
        last->to_ns = sample_ns;
        return;
    }
    int64_t from_ns = sample_ns - LONGEST_SWITCH_NS > last->from_ns ? sample_ns - LONGEST_SWITCH_NS : last->from_ns;
    *ARRAY_PUSH(self->windows) = (struct switch_window){from_ns, .to_ns = sample_ns};
}

static struct usual_launch *usual_for(struct switch_stalls *self, const struct dispatch *launch)
{
    const uint32_t key[] = {launch->shape, launch->caller};
    if (self->usual.count == KIND_LIMIT) {
        names_free(&self->kinds);
        self->kinds = (struct names){0};
        self->usual.count = 0;
    }
    uint32_t index = names_add_bytes(&self->kinds, key, sizeof key);
    return index < self->usual.count ? &self->usual.items[index] : ARRAY_PUSH(self->usual);
}

static struct switch_window *window_around(struct switch_stalls *self, int64_t from_ns, int64_t to_ns)
{
    while (self->next_window < self->windows.count && self->windows.items[self->next_window].to_ns <= from_ns)
        self->next_window++;
    struct switch_window *window =
        self->next_window < self->windows.count ? &self->windows.items[self->next_window] : NULL;
    return window && window->from_ns < to_ns ? window : NULL;
}

static bool is_stall(double excess_ns)
{
    return excess_ns >= SHORTEST_STALL_NS && excess_ns <= LONGEST_STALL_NS;
}

static struct stall find_stall(struct switch_window *window, const struct usual_launch *usual, struct dispatch *launch,
                               double gap_ns)
{
    /* Kernels that run side by side all hold the same stall. */
    bool is_known = launch->start_ns < window->stalled_until_ns;
    struct stall stall = {0};
    if (!is_known && window->stalls == STALLS_IN_A_SWITCH)
        return stall;
    if (is_stall(launch->duration_ns - usual->longest_ns)) {
        stall =
            (struct stall){launch->start_ns + (int64_t)usual->last_ns, (int64_t)(launch->duration_ns - usual->last_ns)};
        launch->duration_ns = usual->last_ns;
        launch->flags |= DISPATCH_SHORTENED;
    } else if (is_stall(gap_ns - usual->longest_gap_ns)) {
        stall.duration_ns = (int64_t)(gap_ns - usual->longest_gap_ns);
        stall.start_ns = launch->start_ns - stall.duration_ns;
    }
    if (is_known || !stall.duration_ns)
        return (struct stall){0};
    window->stalls++;
    window->stalled_until_ns = stall.start_ns + stall.duration_ns;
    return stall;
}

struct stall switch_stalls_take(struct switch_stalls *self, struct dispatch *launch)
{
    struct usual_launch *usual = usual_for(self, launch);
    int64_t end_ns = launch->start_ns + (int64_t)launch->duration_ns;
    double gap_ns = self->busy_until_ns ? fmax((double)(launch->start_ns - self->busy_until_ns), 0) : 0;
    struct switch_window *window = window_around(self, launch->start_ns, end_ns);
    struct stall stall =
        window && usual->count >= LEAST_LAUNCHES ? find_stall(window, usual, launch, gap_ns) : (struct stall){0};
    self->busy_until_ns = end_ns > self->busy_until_ns ? end_ns : self->busy_until_ns;
    usual->last_ns = launch->duration_ns;
    usual->longest_ns = fmax(usual->longest_ns, launch->duration_ns);
    if (usual->count++ >= WARM_UP_LAUNCHES && !stall.duration_ns)
        usual->longest_gap_ns = fmax(usual->longest_gap_ns, gap_ns);
    return stall;
}

void switch_stalls_free(struct switch_stalls *self)
{
    free(self->windows.items);
    free(self->usual.items);
    names_free(&self->kinds);
}
