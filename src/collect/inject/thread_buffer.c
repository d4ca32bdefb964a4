#include "collect/inject/thread_buffer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { RING_BYTES = 64 << 10, LINE_BYTES = 64 };

/* These are never freed. One whose thread has ended goes to the next new thread. */
struct ring {
    struct ring *next;
    atomic_bool is_owned;
    atomic_size_t put, drained; /* bytes, ever */
    char bytes[RING_BYTES];
};

static struct ring *_Atomic rings;
static _Thread_local struct ring *own;
static pthread_key_t key; /* only for its destructor */
static bool has_key;

static void disown(void *ring)
{
    own = NULL;
    ((struct ring *)ring)->is_owned = false;
}

static void make_key(void)
{
    has_key = pthread_key_create(&key, disown) == 0;
}

static struct ring *take_ring(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    if (!has_key)
        return NULL;
    struct ring *ring = rings;
    while (ring && atomic_exchange(&ring->is_owned, true))
        ring = ring->next;
    if (!ring && (ring = calloc(1, sizeof *ring))) {
        ring->is_owned = true;
        for (ring->next = rings; !atomic_compare_exchange_weak(&rings, &ring->next, ring);)
            continue;
    }
    pthread_setspecific(key, ring);
    return ring;
}

static size_t before_wrap(size_t at, size_t size)
{
    size_t room = RING_BYTES - at % RING_BYTES;
    return size < room ? size : room;
}

static void copy_in(struct ring *ring, size_t at, const char *bytes, size_t size)
{
    size_t first = before_wrap(at, size);
    memcpy(ring->bytes + at % RING_BYTES, bytes, first);
    if (first < size)
        memcpy(ring->bytes, bytes + first, size - first);
}

bool thread_buffer_put(const void *head, size_t head_size, const void *body, size_t body_size)
{
    struct ring *ring = own ? own : (own = take_ring());
    if (!ring)
        return false;
    size_t at = atomic_load_explicit(&ring->put, memory_order_relaxed), end = at + head_size + body_size;
    if (end - atomic_load_explicit(&ring->drained, memory_order_acquire) > RING_BYTES)
        return false;
    copy_in(ring, at, head, head_size);
    copy_in(ring, at + head_size, body, body_size);
    atomic_store_explicit(&ring->put, end, memory_order_release);
    /* The ring goes round too slowly to stay in the cache. */
    __builtin_prefetch(ring->bytes + (end + LINE_BYTES) % RING_BYTES, 1);
    return true;
}

void thread_buffers_drain(void (*take)(const char *bytes, size_t size))
{
    for (struct ring *ring = rings; ring; ring = ring->next) {
        size_t at = ring->drained, size = ring->put - at, first = before_wrap(at, size);
        take(ring->bytes + at % RING_BYTES, first);
        take(ring->bytes, size - first);
        ring->drained = at + size;
    }
}
