#include "code/blame.h"

#include <math.h>

#include "isa/classes.h"

/* One search looks at no more instructions than this, which bounds the time for any code. */
enum { SEARCH_LIMIT = 20000 };

/* One position of the search backwards from a stalled instruction to those that it waits for. */
struct way {
    size_t at;
    unsigned passed; /* operations that raise the counter, between here and the wait */
    unsigned room;   /* how many earlier ones can still be outstanding, by the waits that were passed */
};

struct suspect {
    size_t at;
    double weight;
};

struct blamer {
    const struct routine *routine;
    size_t state_count;
    double *blamed;
    size_t *first_jump, *next_jump; /* lists of the branches that go to each instruction, as their index + 1 */
    uint64_t *visited;              /* bits by way.passed */
    ARRAY(struct way) ways;
    ARRAY(struct suspect) suspects;
};

static void list_jumps(struct blamer *blamer)
{
    const struct isa_operation *operations = blamer->routine->operations;
    for (size_t i = 0; i < blamer->routine->count; i++) {
        if (operations[i].target == ISA_ABSENT)
            continue;
        blamer->next_jump[i] = blamer->first_jump[operations[i].target];
        blamer->first_jump[operations[i].target] = i + 1;
    }
}

static void enqueue(struct blamer *blamer, struct way way)
{
    if (blamer->visited[way.at] >> way.passed & 1 || blamer->ways.count == SEARCH_LIMIT)
        return;
    blamer->visited[way.at] |= (uint64_t)1 << way.passed;
    *ARRAY_PUSH(blamer->ways) = way;
}

static void enqueue_predecessors(struct blamer *blamer, struct way way)
{
    const struct isa_operation *operation = &blamer->routine->operations[way.at];
    if (operation->follows_gap)
        return;
    if (operation->follows_previous)
        enqueue(blamer, (struct way){way.at - 1, way.passed, way.room});
    for (size_t jump = blamer->first_jump[way.at]; jump; jump = blamer->next_jump[jump - 1])
        enqueue(blamer, (struct way){jump - 1, way.passed, way.room});
}

static void end_search(struct blamer *blamer)
{
    for (size_t i = 0; i < blamer->ways.count; i++)
        blamer->visited[blamer->ways.items[i].at] = 0;
    blamer->ways.count = 0;
}

/* A producer can have stalled the instruction only as often as both ran. Code with no samples may still have run. */
static void suspect(struct blamer *blamer, size_t cause, size_t stalled, double cost)
{
    static const double least_heat = 0.01;
    const struct isa_operation *operations = blamer->routine->operations;
    double heat = fmax(fmin(operations[cause].heat, operations[stalled].heat), least_heat);
    *ARRAY_PUSH(blamer->suspects) = (struct suspect){cause, cost * heat};
}

/* A wait that leaves N operations outstanding waits for all but the last N, unless an earlier wait already did. */
static void find_awaited(struct blamer *blamer, size_t stalled, unsigned counter)
{
    const struct isa_operation *operations = blamer->routine->operations;
    unsigned left = operations[stalled].leaves[counter];
    enqueue_predecessors(blamer, (struct way){stalled, 0, NO_WAIT});
    for (size_t i = 0; i < blamer->ways.count; i++) {
        struct way way = blamer->ways.items[i];
        const struct isa_operation *operation = &operations[way.at];
        if (operation->raises >> counter & 1) {
            if (way.passed == left)
                suspect(blamer, way.at, stalled, operation->transfers);
            way.passed += way.passed < left;
            way.room -= way.room != NO_WAIT;
        }
        way.room = operation->leaves[counter] < way.room ? operation->leaves[counter] : way.room;
        if (way.room)
            enqueue_predecessors(blamer, way);
    }
    end_search(blamer);
}

/* An instruction may wait for several results at once. The stall reason says which kind was late. */
static void narrow_suspects(struct blamer *blamer, const struct stall_state *state)
{
    size_t kept = 0;
    for (size_t i = 0; i < blamer->suspects.count; i++) {
        uint64_t classes = blamer->routine->operations[blamer->suspects.items[i].at].classes;
        if ((!state->among || classes & state->among) && !(classes & state->except))
            blamer->suspects.items[kept++] = blamer->suspects.items[i];
    }
    if (kept)
        blamer->suspects.count = kept;
}

static void find_earlier(struct blamer *blamer, size_t stalled, uint64_t among)
{
    enqueue_predecessors(blamer, (struct way){.at = stalled});
    /* A warp that has left the kernel is sampled on the instruction after its EXIT. */
    if (among && stalled && !blamer->routine->operations[stalled].follows_gap)
        enqueue(blamer, (struct way){.at = stalled - 1});
    for (size_t i = 0; i < blamer->ways.count; i++) {
        struct way way = blamer->ways.items[i];
        if (!among || blamer->routine->operations[way.at].classes & among)
            suspect(blamer, way.at, stalled, 1);
        else
            enqueue_predecessors(blamer, way);
    }
    end_search(blamer);
}

/* A warp that waits at a barrier is mostly sampled on the instruction after it. NVIDIA's barrier can also defer its
 * blocking, and then the warp stops a few instructions later. */
static size_t barrier_at(const struct routine *routine, size_t stalled, uint64_t barrier)
{
    enum { MOST_DEFERRED = 16 };
    const struct isa_operation *operations = routine->operations;
    bool is_at = (operations[stalled].classes & barrier) != 0, is_amd = routine->vendor == ISA_AMD;
    size_t reach = is_amd ? !is_at : is_at ? 1 : MOST_DEFERRED;
    for (size_t at = stalled; at && stalled - at < reach; at--) {
        if (!operations[at].follows_previous || operations[at].follows_gap)
            break;
        if (operations[at - 1].classes & barrier)
            return at - 1;
    }
    return is_at ? stalled : SIZE_MAX;
}

static double warps_in_block(const struct routine *routine)
{
    double threads = 1;
    for (size_t i = 0; i < COUNT_OF(routine->block); i++)
        threads *= routine->block[i] > 0 ? (double)routine->block[i] : NAN;
    return routine->wave_size > 0 ? ceil(threads / (double)routine->wave_size) : NAN;
}

/* The warps that the others wait for (the laggards) are between the last barrier and this one, probably near the end.
 * One such warp can stall at most all other warps of its block. So the suspects are the last stretch of that code that
 * has enough samples to explain the waiting, and the whole of any loop in it. `running` has the samples of warps that
 * were not waiting. */
static void find_laggards(struct blamer *blamer, size_t stalled, double waiting, const double *running)
{
    const struct routine *routine = blamer->routine;
    const uint64_t barrier = class_find("barrier");
    size_t end = barrier_at(routine, stalled, barrier);
    if (end == SIZE_MAX)
        return;
    enqueue_predecessors(blamer, (struct way){.at = end});
    for (size_t i = 0; i < blamer->ways.count; i++)
        if (!(routine->operations[blamer->ways.items[i].at].classes & barrier))
            enqueue_predecessors(blamer, blamer->ways.items[i]);
    double others = warps_in_block(routine) - 1, needed = others >= 1 ? waiting / others : INFINITY;
    size_t loop_start = end;
    for (size_t back = 1; back < routine->count && back < SEARCH_LIMIT; back++) {
        size_t at = (end + routine->count - back) % routine->count;
        const struct isa_operation *operation = &routine->operations[at];
        if (needed <= 0 && (at < loop_start || at > end))
            break;
        if (!blamer->visited[at] || operation->classes & barrier)
            continue;
        if (at < end && operation->target != ISA_ABSENT && (size_t)operation->target < loop_start)
            loop_start = (size_t)operation->target;
        *ARRAY_PUSH(blamer->suspects) = (struct suspect){at, running[at]};
        needed -= running[at];
    }
    end_search(blamer);
}

static void charge(struct blamer *blamer, size_t stalled, size_t state, double count)
{
    double total = 0;
    for (size_t i = 0; i < blamer->suspects.count; i++)
        total += blamer->suspects.items[i].weight;
    if (total <= 0)
        blamer->blamed[stalled * blamer->state_count + state] += count;
    for (size_t i = 0; total > 0 && i < blamer->suspects.count; i++)
        blamer->blamed[blamer->suspects.items[i].at * blamer->state_count + state] +=
            count * (blamer->suspects.items[i].weight / total);
    blamer->suspects.count = 0;
}

static void find_suspects(struct blamer *blamer, size_t stalled, const struct stall_state *state)
{
    const struct isa_operation *operation = &blamer->routine->operations[stalled];
    if (state->rule == BLAME_PREVIOUS || (state->rule == BLAME_EARLIER && !(operation->classes & state->among)))
        find_earlier(blamer, stalled, state->among);
    if (state->rule != BLAME_AWAITED)
        return;
    for (unsigned counter = 0; counter < WAIT_COUNTERS; counter++)
        if (operation->leaves[counter] != NO_WAIT)
            find_awaited(blamer, stalled, counter);
    narrow_suspects(blamer, state);
}

void blame_stalls(const struct routine *routine, const struct stall_state *states, size_t state_count,
                  const double *own, double *blamed)
{
    size_t count = routine->count;
    struct blamer blamer = {.routine = routine,
                            .state_count = state_count,
                            .blamed = blamed,
                            .first_jump = memory_alloc(count, sizeof(size_t)),
                            .next_jump = memory_alloc(count, sizeof(size_t)),
                            .visited = memory_alloc(count, sizeof(uint64_t))};
    list_jumps(&blamer);
    for (size_t at = 0; at < count; at++)
        for (size_t state = 0; state < state_count; state++)
            if (own[at * state_count + state] > 0 && states[state].rule != BLAME_LAGGARDS) {
                find_suspects(&blamer, at, &states[state]);
                charge(&blamer, at, state, own[at * state_count + state]);
            }
    double *running = memory_alloc(count, sizeof *running);
    for (size_t at = 0; at < count; at++)
        for (size_t state = 0; state < state_count; state++)
            running[at] += blamed[at * state_count + state];
    for (size_t at = 0; at < count; at++)
        for (size_t state = 0; state < state_count; state++)
            if (own[at * state_count + state] > 0 && states[state].rule == BLAME_LAGGARDS) {
                find_laggards(&blamer, at, own[at * state_count + state], running);
                charge(&blamer, at, state, own[at * state_count + state]);
            }
    free(running);
    free(blamer.first_jump);
    free(blamer.next_jump);
    free(blamer.visited);
    free(blamer.ways.items);
    free(blamer.suspects.items);
}
