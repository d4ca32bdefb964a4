#include "collect/amd/sharing.h"

#include <poll.h>
#include <string.h>
#include <sys/file.h>

#include "base/text.h"
#include "collect/counter_lock.h"
#include "collect/rank.h"

enum { POLL_MS = 10, POLLS_PER_LOOK = 20 };

/* Indices into the topology. */
struct choice {
    size_t *gpus, count;
};

/* The setting lists places in the choice before it, or GPU-<id in hex>. It ends at the first word that is neither. */
static struct choice narrow(struct session *session, struct choice before, const char *setting)
{
    if (!setting || !*setting)
        return before;
    struct choice after = {arena_alloc(&session->arena, before.count, sizeof *after.gpus), 0};
    char *rest = arena_strdup(&session->arena, setting);
    for (const char *word; after.count < before.count && (word = strsep(&rest, ","));) {
        int64_t place = UNKNOWN;
        for (size_t i = 0; text_starts_with(word, "GPU-") && i < before.count; i++)
            if (session->topology->gpus.items[before.gpus[i]].unique_id == strtoull(word + strlen("GPU-"), NULL, 16))
                place = (int64_t)i;
        if ((place == UNKNOWN && !text_to_integer(word, &place)) || place < 0 || (size_t)place >= before.count)
            break;
        after.gpus[after.count++] = before.gpus[place];
    }
    return after;
}

/* NULL when it cannot be told. Ranks that see several GPUs are taken to go round them, as most programs do. */
static const struct topology_gpu *expected_gpu(struct session *session)
{
    const struct topology *topology = session->topology;
    struct choice visible = {arena_alloc(&session->arena, topology->gpus.count, sizeof *visible.gpus), 0};
    for (; visible.count < topology->gpus.count; visible.count++)
        visible.gpus[visible.count] = visible.count;
    const char *for_hip = getenv("HIP_VISIBLE_DEVICES");
    visible = narrow(session, visible, getenv("ROCR_VISIBLE_DEVICES"));
    visible = narrow(session, visible, for_hip && *for_hip ? for_hip : getenv("CUDA_VISIBLE_DEVICES"));
    int64_t rank = visible.count == 1 ? 0 : rank_on_node();
    if (!visible.count || rank < 0)
        return NULL;
    size_t gpu = visible.gpus[(size_t)rank % visible.count];
    return collect_wants_device(session->request, (int)gpu) ? &topology->gpus.items[gpu] : NULL;
}

bool sharing_claim(struct session *session, struct collection *collection)
{
    const struct topology_gpu *gpu = expected_gpu(session);
    if (!gpu || !gpu->driver_id)
        return true;
    session->lock = counter_lock_open(arena_printf(&session->arena, "amd-%llu", (unsigned long long)gpu->driver_id));
    if (session->lock < 0 || flock(session->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    collect_warn(collection,
                 "another rank or run has the counters of GPU %td, so this one only traces. Give each a GPU of its "
                 "own with ROCR_VISIBLE_DEVICES",
                 gpu - session->topology->gpus.items);
    return false;
}

void sharing_watch(struct session *session, struct program *program)
{
    if (!session->is_shared)
        session->is_shared = arena_alloc(&session->arena, session->topology->gpus.count, sizeof *session->is_shared);
    for (unsigned polls = 0; !program_has_ended(program); polls++) {
        if (polls % POLLS_PER_LOOK == 0)
            topology_find_shared(session->topology, session->is_shared);
        poll(NULL, 0, POLL_MS);
    }
    topology_find_shared(session->topology, session->is_shared);
}

static bool is_shared(const struct session *session, const struct device *device)
{
    return session->is_shared && (size_t)device->ordinal < session->topology->gpus.count &&
           session->is_shared[device->ordinal];
}

void sharing_report(const struct session *session, struct collection *collection)
{
    struct recording *recording = collection->recording;
    for (size_t i = 0; i < recording->dispatches.count; i++)
        if (is_shared(session, &recording->devices.items[recording->dispatches.items[i].device]))
            recording->dispatches.items[i].flags |= DISPATCH_GPU_SHARED;
    for (size_t i = 0; i < recording->devices.count; i++)
        if (is_shared(session, &recording->devices.items[i]))
            collect_warn(collection,
                         "several processes used GPU %d at once, and its counters cannot tell their kernels apart",
                         recording->devices.items[i].ordinal);
}
