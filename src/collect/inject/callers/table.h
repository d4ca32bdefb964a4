/* A hash table that the program's threads read without a lock. Keys are well-mixed hashes, and stand for what was
 * hashed: among half a million, two are equal once in 100 million runs. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TABLE_LIMIT = 1 << 19, TABLE_ORDERED_BITS = 44 /* the other 20 can number every slot */ };

struct table_slots {
    struct table_slots *outgrown; /* never freed, since a reader may be in them */
    size_t mask;
    struct table_item {
        _Atomic uint64_t key, value;
    } items[];
};

/* All zeros is empty. */
struct table {
    struct table_slots *_Atomic slots;
    atomic_size_t count;
};

static inline struct table_item *table_find(struct table_slots *slots, uint64_t key)
{
    for (size_t at = key >> 32; slots; at++) {
        struct table_item *item = &slots->items[at & slots->mask];
        uint64_t found = atomic_load_explicit(&item->key, memory_order_acquire);
        if (found == (key | 1))
            return item;
        if (!found)
            break;
    }
    return NULL;
}

/* 0 for a key that was never put. */
static inline uint64_t table_get(struct table *table, uint64_t key)
{
    struct table_item *item = table_find(atomic_load_explicit(&table->slots, memory_order_acquire), key);
    return item ? atomic_load_explicit(&item->value, memory_order_acquire) : 0;
}

/* The same, for a table whose values fit in TABLE_ORDERED_BITS. A loop looks its keys up in the same order each time,
 * but too seldom for them to stay in the cache. So a value's other bits note which key came next, and that is fetched
 * ahead. table_get does not remove those bits. Each thread has its own `latest`, which starts as NULL. */
static inline uint64_t table_get_in_order(struct table *table, uint64_t key, struct table_item **latest)
{
    const uint64_t value_mask = (UINT64_C(1) << TABLE_ORDERED_BITS) - 1;
    struct table_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    struct table_item *item = table_find(slots, key);
    if (!item)
        return 0;
    if (*latest && *latest != item) {
        uint64_t before = atomic_load_explicit(&(*latest)->value, memory_order_relaxed);
        uint64_t after = (before & value_mask) | key >> 32 << TABLE_ORDERED_BITS;
        if (after != before)
            atomic_compare_exchange_strong(&(*latest)->value, &before, after);
    }
    *latest = item;
    uint64_t value = atomic_load_explicit(&item->value, memory_order_acquire);
    __builtin_prefetch(&slots->items[value >> TABLE_ORDERED_BITS & slots->mask]);
    return value & value_mask;
}

/* False past TABLE_LIMIT keys, or without memory. */
bool table_put(struct table *table, uint64_t key, uint64_t value);
/* In a forked child. */
void table_reset_lock(void);

static inline bool table_is_full(struct table *table)
{
    return table->count >= TABLE_LIMIT;
}
