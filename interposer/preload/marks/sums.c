/* Tracked sums and recorded results: the runtime behind RIFFLE_ACC, RIFFLE_TERM, RIFFLE_CHECK and
 * RIFFLE_RESULT. */
#include "interposer/preload/marks/marks.h"

#include "accumulators/packed.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/gpu/gpu.h"

#include <float.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

/* Far past any memory, and small enough that sizes cannot overflow. */
#define MOST_VALUES (INT64_C(1) << 40)

/* Reused but never freed, so that a term for a checked sum finds a changed id and not freed memory. */
struct riffle_sums {
    uint64_t id; /* 0 while unused */
    uint64_t slots, epoch;
    riffle_exact *exact;
    riffle_kept_terms *kept;
    char name[256], place[256];
    struct riffle_sums *next;
};

static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static struct riffle_sums *all_sums;
static uint64_t last_id;

static struct riffle_sums *claim_entry(void)
{
    pthread_mutex_lock(&listing);
    struct riffle_sums *sums = all_sums;
    while (sums && sums->id)
        sums = sums->next;
    if (!sums) {
        sums = riffle_record_need(calloc(1, sizeof *sums));
        sums->next = all_sums;
        all_sums = sums;
    }
    sums->id = ++last_id;
    pthread_mutex_unlock(&listing);
    return sums;
}

static void require_name_and_count(const char *macro, const char *name, int64_t count, const char *file,
                                   uint32_t line)
{
    if (!name || !name[0])
        riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s:%" PRIu32 ": %s needs a name", file, line, macro);
    if (count < 0 || count > MOST_VALUES)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s:%" PRIu32 ": %s \"%s\" has an impossible size, %" PRId64,
                           file, line, macro, name, count);
}

void riffle_sums_begin(riffle_acc *acc, const char *name, int64_t slots, const char *file, uint32_t line)
{
    uint64_t epoch = riffle_run_epoch();
    require_name_and_count("RIFFLE_ACC", name, slots, file, line);
    /* Only the planes that terms touch ever become resident. */
    void *exact = mmap(NULL, riffle_exact_size((uint64_t)slots), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (exact == MAP_FAILED)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "%s:%" PRIu32 ": no memory for the %" PRId64 " slots of sum \"%s\"", file, line,
                           slots, name);

    struct riffle_sums *sums = claim_entry();
    sums->slots = (uint64_t)slots;
    sums->epoch = epoch;
    sums->exact = exact;
    sums->kept = riffle_kept_terms_begin(name);
    snprintf(sums->name, sizeof sums->name, "%s", name);
    snprintf(sums->place, sizeof sums->place, "%s:%" PRIu32, file, line);
    acc->host = sums;
    acc->slots = sums->slots;
    acc->id = sums->id;
    riffle_gpu_sums_begin(acc, name, sums->kept);
}

static void require_slots_in_range(const struct riffle_sums *sums)
{
    if (sums->exact->has_bad_slot)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "%s: slot %" PRId64 " is out of range for sum \"%s\", which has %" PRIu64 " slot%s",
                           sums->place, sums->exact->bad_slot, sums->name, sums->slots,
                           sums->slots == 1 ? "" : "s");
}

/* Most terms go to the slot that the thread's last ones did. Each thread adds those up in private, without the
 * cost of atomic instructions, until it moves on or the sum is checked. */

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

/* As riffle_exact_add, for a slot in range. */
__attribute__((flatten)) static void add_through_cache(riffle_exact *sums, uint64_t slots, uint64_t slot,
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

/* Empties every thread's cache of these sums. No thread may be adding to them. */
static void flush_caches(const riffle_exact *sums)
{
    for (term_cache *cache = caches; cache; cache = cache->next) {
        pthread_mutex_lock(&cache->changing);
        if (cache->owner == sums)
            empty_cache(cache);
        pthread_mutex_unlock(&cache->changing);
    }
}

void riffle_sums_add(struct riffle_sums *sums, uint64_t id, int64_t slot, uint64_t bits, uint32_t is_float)
{
    if (sums->id != id)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "RIFFLE_TERM was given a sum that RIFFLE_CHECK had already ended");
    if ((uint64_t)slot < sums->slots) {
        if (sums->kept)
            riffle_kept_terms_add(sums->kept, (uint64_t)slot, bits, is_float);
        add_through_cache(sums->exact, sums->slots, (uint64_t)slot, bits, is_float);
        return;
    }
    /* At once, since the program's own store to that slot is about to corrupt memory. */
    riffle_exact_add(sums->exact, sums->slots, slot, bits, is_float);
    require_slots_in_range(sums);
}

static void record_values(riffle_chunk_kind kind, const char *name, const void *values, uint32_t type,
                          uint64_t count, const char *file, uint32_t line)
{
    if (!values && count > 0)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE, "%s:%" PRIu32 ": the values of \"%s\" are a null pointer", file,
                           line, name);
    size_t size = count * (type & RIFFLE_TYPE_SIZE_MASK);
    void *copy = riffle_record_need(malloc(size + 1));
    if (size > 0 && !riffle_gpu_fetch(copy, values, size, name))
        memcpy(copy, values, size);
    riffle_record_write(kind, type, name, copy, size);
    free(copy);
}

/* True in a program built with fast math. */
static bool host_flushes_subnormals(void)
{
    volatile float smallest_normal = FLT_MIN;
    volatile float half = smallest_normal / 2;
    return half == 0;
}

void riffle_sums_check(const riffle_acc *acc, const void *values, uint32_t type, const char *file,
                       uint32_t line)
{
    struct riffle_sums *sums = acc->host;
    if (sums->id != acc->id)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "%s:%" PRIu32
                           ": this sum was already checked; each RIFFLE_CHECK needs a RIFFLE_ACC of "
                           "its own, inside any RIFFLE_TRIALS",
                           file, line);
    if ((type & ~(uint32_t)RIFFLE_TYPE_SIZE_MASK) != RIFFLE_TYPE_FLOAT)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "%s:%" PRIu32
                           ": RIFFLE_CHECK takes floats or doubles; record integers with RIFFLE_RESULT",
                           file, line);

    flush_caches(sums->exact);
    /* CUDA's float atomicAdd flushes subnormals, whatever the flags. */
    bool has_gpu_terms = riffle_gpu_sums_end(sums->exact, sums->kept, acc);
    require_slots_in_range(sums);
    record_values(RIFFLE_CHUNK_CHECKED, sums->name, values, type, sums->slots, file, line);
    riffle_packed *packed = riffle_record_need(
        riffle_packed_make(sums->exact, sums->slots, has_gpu_terms || host_flushes_subnormals()));
    packed->may_round_directed = riffle_directions_sample();
    riffle_record_write(RIFFLE_CHUNK_SUMS, type, sums->name, packed, riffle_packed_size(packed));
    free(packed);
    riffle_kept_terms_end(sums->kept);

    munmap(sums->exact, riffle_exact_size(sums->slots));
    pthread_mutex_lock(&listing);
    sums->id = 0;
    pthread_mutex_unlock(&listing);
}

void riffle_sums_record_result(const char *name, const void *values, uint32_t type, int64_t count,
                               const char *file, uint32_t line)
{
    riffle_run_token();
    require_name_and_count("RIFFLE_RESULT", name, count, file, line);
    record_values(RIFFLE_CHUNK_RESULT, name, values, type, (uint64_t)count, file, line);
}

void riffle_sums_report_unchecked(uint64_t since_epoch)
{
    pthread_mutex_lock(&listing);
    const struct riffle_sums *sums = all_sums;
    while (sums && !(sums->id && sums->epoch >= since_epoch))
        sums = sums->next;
    if (sums)
        riffle_record_say(RIFFLE_CHUNK_UNCHECKED, "%s: sum \"%s\" was never checked; end it with RIFFLE_CHECK",
                          sums->place, sums->name);
    pthread_mutex_unlock(&listing);
}
