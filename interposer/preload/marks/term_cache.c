#include "interposer/preload/marks/term_cache.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Emptying a cache costs as much as about this many atomic terms. */
enum { REPEATS_WORTH_A_CACHE = 16 };

typedef struct term_cache {
    riffle_exact *_Atomic owner; /* NULL while empty */
    uint64_t slots, slot;
    pthread_mutex_t changing; /* its thread may move on while another checks the sum that it held */
    struct term_cache *next;
    riffle_exact held;
    uint64_t cells[RIFFLE_PLANE_COUNT]; /* the planes of `held`, of one slot */
} term_cache;

/* Never freed, since a thread may end before its terms are checked. */
static term_cache *_Atomic caches;
static _Thread_local term_cache *own;
static _Thread_local uint64_t last_slot, repeats;

static void empty_cache(term_cache *cache)
{
    riffle_exact *sums = cache->owner;
    for (uint32_t plane = 0; sums && plane < RIFFLE_PLANE_COUNT; plane++) {
        if (cache->cells[plane] == 0)
            continue;
        __atomic_fetch_add(riffle_exact_plane(sums, cache->slots, plane) + cache->slot, cache->cells[plane],
                           __ATOMIC_RELAXED);
        riffle_exact_raise(&sums->plane_used[plane]);
        cache->cells[plane] = 0;
    }
    cache->owner = NULL;
}

__attribute__((noinline)) static void adopt(riffle_exact *sums, uint64_t slots, uint64_t slot)
{
    if (!own) {
        own = riffle_record_need(calloc(1, sizeof *own));
        pthread_mutex_init(&own->changing, NULL);
        for (own->next = caches; !atomic_compare_exchange_weak(&caches, &own->next, own);)
            continue;
    }
    pthread_mutex_lock(&own->changing);
    empty_cache(own);
    own->slots = slots;
    own->slot = slot;
    own->owner = sums;
    pthread_mutex_unlock(&own->changing);
}

__attribute__((flatten)) void riffle_term_cache_add(riffle_exact *sums, uint64_t slots, uint64_t slot,
                                                    uint64_t bits, uint32_t is_float)
{
    term_cache *cache = own;
    if (cache && cache->slot == slot && cache->owner == sums && (!is_float || sums->has_float_terms)) {
        if (is_float)
            riffle_exact_add_as(&cache->held, 1, 0, bits, true, true);
        else
            riffle_exact_add_as(&cache->held, 1, 0, bits, false, true);
        return;
    }
    riffle_directions_sample();
    riffle_exact_add(sums, slots, (int64_t)slot, bits, is_float);
    repeats = slot == last_slot ? repeats + 1 : 0;
    last_slot = slot;
    if (repeats == REPEATS_WORTH_A_CACHE) {
        adopt(sums, slots, slot);
        repeats = 0;
    }
}

void riffle_term_cache_flush(const riffle_exact *sums)
{
    for (term_cache *cache = caches; cache; cache = cache->next) {
        pthread_mutex_lock(&cache->changing);
        if (cache->owner == sums)
            empty_cache(cache);
        pthread_mutex_unlock(&cache->changing);
    }
}
