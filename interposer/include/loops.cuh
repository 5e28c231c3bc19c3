/* The order of a marked loop in a kernel. */
#ifndef RIFFLE_HEADER_LOOPS_CUH
#define RIFFLE_HEADER_LOOPS_CUH

#include "interposer/include/device.cuh"
#include "scheduler/kept_orders.h"

/* Writes to the host can cross, so whoever raises the maximum rewrites it until it stands. */
static __device__ __noinline__ void riffle_gpu_note_loop(uint64_t summary)
{
    volatile uint64_t *longest = &riffle_schedule.state->notes.longest_loop;
    if (*longest >= summary || atomicMax((unsigned long long *)longest, summary) >= summary)
        return;
#pragma unroll 1
    for (uint64_t written = 0; written != *longest; __threadfence_system())
        *(volatile uint64_t *)&riffle_schedule.host_notes->longest_loop = written = *longest;
}

static __device__ __forceinline__ void riffle_gpu_copy_text(char *to, const char *from, uint32_t size)
{
#pragma unroll 1
    for (uint32_t i = 0; i + 1 < size && from[i]; i++)
        to[i] = from[i];
}

/* The first thread to claim a place for the loop describes it to the host. */
static __device__ __forceinline__ void riffle_gpu_describe_loop(uint64_t id, riffle_loop_place place)
{
#pragma unroll 1
    for (uint32_t i = 0; i < RIFFLE_GPU_LOOP_SITES; i++) {
        unsigned long long *claim = (unsigned long long *)&riffle_schedule.state->loop_ids[i];
        uint64_t owner = *(volatile unsigned long long *)claim;
        owner = owner ? owner : atomicCAS(claim, 0, id);
        if (owner == 0) {
            riffle_gpu_loop_site *site = &riffle_schedule.host_notes->loops[i];
            riffle_gpu_copy_text(site->file, place.file, sizeof site->file);
            riffle_gpu_copy_text(site->function, place.function, sizeof site->function);
            site->line = place.line;
            site->is_found = place.is_found;
            site->id = id;
        }
        if (owner == 0 || owner == id)
            return;
    }
}

/* Under `riffle blame`: whether the loop is amplified. The answer is cached in the lowest bit of a key. */
static __device__ __noinline__ bool riffle_gpu_note_loop_site(const char *file, const char *function,
                                                              uint32_t line, uint32_t is_found)
{
    uint64_t key = riffle_mix((uintptr_t)file, line) << 1;
    uint64_t *cached = &riffle_schedule.state->loop_answers[key / 2 % RIFFLE_GPU_LOOP_SITES], answer = *cached;
    if ((answer & ~UINT64_C(1)) == key)
        return answer & 1;
    uint64_t id = riffle_mix_text(line, file);
    bool is_listed = false;
#pragma unroll 1
    for (uint32_t i = 0; i < riffle_schedule.listed_count; i++)
        is_listed |= riffle_schedule.listed[i] == id;
    riffle_gpu_describe_loop(id, riffle_loop_place{file, function, line, is_found});
    bool is_amplified = is_listed ? riffle_schedule.amplifies_listed : riffle_schedule.amplifies_others;
    *cached = key | is_amplified;
    return is_amplified;
}

/* Tells the host of the loop. False where it keeps its order in this run. */
static __device__ inline bool riffle_gpu_meet_loop(uint64_t trips, riffle_loop_place place)
{
    if (!riffle_schedule.state || trips < 2)
        return false;
    uint64_t summary = riffle_loop_summary(trips, place.line);
    if (riffle_schedule.state->notes.longest_loop < summary)
        riffle_gpu_note_loop(summary);
    bool is_amplified = !riffle_schedule.listed ||
                        riffle_gpu_note_loop_site(place.file, place.function, place.line, place.is_found);
    return is_amplified && riffle_schedule.loop_policy != RIFFLE_POLICY_IDENTITY;
}

static __device__ inline riffle_order riffle_gpu_loop_order(uint64_t trips, uint32_t line)
{
    return riffle_order_make(riffle_schedule.tables, riffle_schedule.loop_policy,
                             riffle_loop_key(riffle_schedule.seed, trips, line), trips);
}

enum { RIFFLE_COUNTED_STRETCH = 256, RIFFLE_WALKED_STRETCH = RIFFLE_WARP, RIFFLE_KEPT_STRETCH = 2048 };

#define RIFFLE_IN_FOURS __attribute__((aligned(16)))

/* From n, by steps of d. */
#define RIFFLE_COUNT_4(n, d) (n), (n) + (d), (n) + 2 * (d), (n) + 3 * (d)
#define RIFFLE_COUNT_16(n, d)                                                                 \
    RIFFLE_COUNT_4(n, d), RIFFLE_COUNT_4((n) + 4 * (d), d), RIFFLE_COUNT_4((n) + 8 * (d), d), \
        RIFFLE_COUNT_4((n) + 12 * (d), d)
#define RIFFLE_COUNT_64(n, d)                                                                      \
    RIFFLE_COUNT_16(n, d), RIFFLE_COUNT_16((n) + 16 * (d), d), RIFFLE_COUNT_16((n) + 32 * (d), d), \
        RIFFLE_COUNT_16((n) + 48 * (d), d)

static __device__ const uint32_t riffle_counting[RIFFLE_COUNTED_STRETCH] RIFFLE_IN_FOURS = {
    RIFFLE_COUNT_64(0, 1), RIFFLE_COUNT_64(64, 1), RIFFLE_COUNT_64(128, 1), RIFFLE_COUNT_64(192, 1)};
static __device__ const uint32_t riffle_counting_down[RIFFLE_COUNTED_STRETCH] RIFFLE_IN_FOURS = {
    RIFFLE_COUNT_64(255, -1), RIFFLE_COUNT_64(191, -1), RIFFLE_COUNT_64(127, -1), RIFFLE_COUNT_64(63, -1)};

/* Successive positions of an order. They are read with no branch, so the compiler can unroll them and load four
 * at once. Each further instruction here would cost a small body a tenth of its time. */
typedef struct {
    const uint32_t *entries;
    int32_t length;
    uint32_t offset, high_word;
} riffle_stretch;

static __device__ inline uint64_t riffle_gpu_stretch_at(const riffle_stretch *stretch, int32_t at)
{
    const uint32_t *entries = (const uint32_t *)__builtin_assume_aligned(stretch->entries, sizeof(uint4));
    return (uint64_t)stretch->high_word << 32 | (entries[at] + stretch->offset);
}

static __device__ inline riffle_stretch riffle_gpu_count_from(uint64_t index, uint64_t left)
{
    int32_t length = (int32_t)(left < RIFFLE_COUNTED_STRETCH ? left : (uint64_t)RIFFLE_COUNTED_STRETCH);
    return {riffle_counting, length, (uint32_t)index, (uint32_t)(index >> 32)};
}

/* The lanes that want the same stretch, and share the work on it. A lane that is alone has no mask. */
typedef struct {
    uint32_t mask, rank, count;
} riffle_lanes;

static __device__ inline riffle_lanes riffle_gpu_lanes_in_step(uint32_t n, uint32_t position, uint32_t line)
{
    uint32_t mask = __activemask(), lower;
    int32_t first = __ffs((int32_t)mask) - 1;
    bool agrees = (__shfl_sync(mask, position, first) == position) & (__shfl_sync(mask, n, first) == n) &
                  (__shfl_sync(mask, line, first) == line);
    if (!__all_sync(mask, agrees))
        return {0, 0, 1};
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lower));
    return {mask, (uint32_t)__popc(mask & lower), (uint32_t)__popc(mask)};
}

/* Where the order ends among the kept entries. 0 where there is no room, or another thread is still taking it.
 * A cached word may be out of date only if it is 0. */
static __device__ inline uint32_t riffle_gpu_keep_order(riffle_kept_orders *kept, uint32_t n, uint32_t line)
{
    const uint32_t tries = 4, size = (n + RIFFLE_WARP - 1) / RIFFLE_WARP * RIFFLE_WARP;
    if (n > RIFFLE_KEPT_ENTRIES)
        return 0;
    uint64_t name = riffle_loop_summary(n, line);
#pragma unroll 1
    for (uint32_t i = 0; i < tries; i++) {
        riffle_kept_order *order =
            &kept->orders[(n + (line * 0x9E3779B1U >> 16) + i * 2477) % RIFFLE_KEPT_ORDERS];
        uint64_t owner = order->name;
        uint32_t end = order->end;
        if (owner == name && end)
            return end;
        volatile riffle_kept_order *fresh = order;
        owner = owner ? owner : fresh->name;
        owner = owner ? owner : atomicCAS((unsigned long long *)&order->name, 0, name);
        if (owner == 0) {
            uint64_t start = atomicAdd((unsigned long long *)&kept->entries_taken, size);
            fresh->end = start + size <= RIFFLE_KEPT_ENTRIES ? (uint32_t)start + n : 0;
        }
        if (owner == 0 || owner == name)
            return fresh->end;
    }
    return 0;
}

/* As riffle_order_at, in one lookup, for an order that has a walked table. */
static __device__ inline uint32_t riffle_gpu_walked_at(const riffle_order *order, uint32_t position)
{
    uint32_t n = (uint32_t)order->n;
    const uint32_t *table = riffle_schedule.tables + riffle_walked_table(n);
    uint32_t walked = __ldg(table + riffle_reduce_once(position + (uint32_t)order->rotate_before, n));
    return riffle_reduce_once(walked + (uint32_t)order->rotate_after, n);
}

static __device__ inline riffle_kept_orders *riffle_gpu_kept_orders(void)
{
    riffle_kept_orders *kept = riffle_kept_orders_of(const_cast<uint32_t *>(riffle_schedule.tables));
    __builtin_assume(__isGlobal(kept));
    return kept;
}

/* Neighbouring lengths share a cache line, so lanes that differ find theirs in one load. */
static __device__ inline uint64_t *riffle_gpu_ready_slot(uint32_t n, uint32_t line)
{
    return &riffle_gpu_kept_orders()->ready[(n + (line * 0x9E3779B1U >> 16)) % RIFFLE_READY_ORDERS];
}

/* Never 0, since n is at least 2. */
static __device__ inline uint32_t riffle_gpu_ready_name(uint32_t n, uint32_t line)
{
    return line * RIFFLE_LONGEST_WALKED + n - 1;
}

static __device__ inline const uint32_t *riffle_gpu_entries_if_ready(uint64_t slot, uint32_t n, uint32_t line)
{
    return slot >> 32 == riffle_gpu_ready_name(n, line)
               ? riffle_gpu_kept_orders()->ready_entries + (uint32_t)slot
               : NULL;
}

/* The quick way into a loop, or NULL. Whoever made the order ready has told the host of the loop. Under blame,
 * another file's loop may have the same line, and must be met for itself. */
static __device__ inline const uint32_t *riffle_gpu_find_ready(uint64_t trips, uint32_t line)
{
    if (!riffle_policy_is_random(riffle_schedule.loop_policy) || riffle_schedule.listed || trips < 2 ||
        trips > RIFFLE_LONGEST_WALKED)
        return NULL;
    uint64_t slot = *riffle_gpu_ready_slot((uint32_t)trips, line);
    return riffle_gpu_kept_orders()->is_made == 1 ? riffle_gpu_entries_if_ready(slot, (uint32_t)trips, line)
                                                  : NULL;
}

/* Writes the order if its slot is free, and returns the slot. No thread waits for another. None reads an
 * order's cache lines before it is ready, so none can hold them out of date. */
static __device__ inline uint64_t riffle_gpu_make_ready(uint32_t n, uint32_t line, riffle_lanes lanes)
{
    /* Orders start in different banks of the cache, since lanes that differ read theirs side by side. */
    const uint64_t taken = 1, won = 2, skew = 4 * n % RIFFLE_WARP,
                   size = (skew + n + RIFFLE_WARP - 1) / RIFFLE_WARP * RIFFLE_WARP;
    riffle_kept_orders *kept = riffle_gpu_kept_orders();
    volatile uint64_t *slot = riffle_gpu_ready_slot(n, line);
    uint64_t found = lanes.rank == 0 ? *slot : taken;
    if (found == 0 && atomicCAS((unsigned long long *)slot, 0, taken) == 0) {
        uint64_t start = atomicAdd((unsigned long long *)&kept->ready_entries_taken, size);
        found = start + size <= RIFFLE_READY_ENTRIES ? start + skew + won : taken;
    }
    found = lanes.mask ? __shfl_sync(lanes.mask, found, __ffs((int32_t)lanes.mask) - 1) : found;
    if (found < won || found > UINT32_MAX)
        return found;
    uint64_t start = found - won, made = (uint64_t)riffle_gpu_ready_name(n, line) << 32 | start;
    riffle_order order = riffle_gpu_loop_order(n, line);
#pragma unroll 4
    for (uint32_t i = lanes.rank; i < n; i += lanes.count)
        kept->ready_entries[start + i] = riffle_gpu_walked_at(&order, i);
    __threadfence();
    if (lanes.mask)
        __syncwarp(lanes.mask);
    if (lanes.rank == 0)
        *slot = made;
    return made;
}

static __device__ inline bool riffle_gpu_are_written(const uint32_t *entries, uint32_t length,
                                                     riffle_lanes lanes)
{
    uint32_t lowest = UINT32_MAX;
#pragma unroll 2
    for (uint32_t i = 4 * lanes.rank; i < length; i += 4 * lanes.count) {
        uint4 four = *(const uint4 *)(entries + i);
        lowest = min(lowest, min(min(four.x, four.y), min(four.z, four.w)));
    }
    return __all_sync(lanes.mask, lowest != 0);
}

/* The stretch among the kept entries, or NULL. Whoever finds an entry missing writes the stretch, and all write
 * the same, so that no thread waits for another. */
static __device__ inline const uint32_t *riffle_gpu_kept_stretch(riffle_kept_orders *kept, uint32_t n,
                                                                 uint32_t position, uint32_t length,
                                                                 uint32_t line, riffle_lanes lanes)
{
    uint32_t end = lanes.rank == 0 ? riffle_gpu_keep_order(kept, n, line) : 0;
    end = __shfl_sync(lanes.mask, end, __ffs((int32_t)lanes.mask) - 1);
    if (end == 0)
        return NULL;
    uint32_t *entries = kept->entries + (end - n + position);
    if (riffle_gpu_are_written(entries, length, lanes))
        return entries;
    riffle_order order = riffle_gpu_loop_order(n, line);
#pragma unroll 1
    for (uint32_t i = lanes.rank; i < (length + 3) / 4 * 4; i += lanes.count)
        entries[i] = (uint32_t)riffle_order_at(&order, position + min(i, length - 1)) + 1;
    __syncwarp(lanes.mask);
    return entries;
}

/* In a whole warp, each lane walks to one entry. */
static __device__ inline void riffle_gpu_fill_room(uint32_t *room, const riffle_order *order, uint32_t position,
                                                   uint32_t length, riffle_lanes lanes)
{
    if (lanes.count == RIFFLE_WARP) {
        uint32_t own = (uint32_t)riffle_order_at(order, position + min(lanes.rank, length - 1));
#pragma unroll 8
        for (uint32_t i = 0; i < RIFFLE_WALKED_STRETCH; i++)
            room[i] = __shfl_sync(~0U, own, (int32_t)i);
        return;
    }
    if (order->n <= RIFFLE_LONGEST_WALKED) {
#pragma unroll 4
        for (uint32_t i = 0; i < length; i++)
            room[i] = riffle_gpu_walked_at(order, position + i);
        return;
    }
#pragma unroll 1
    for (uint32_t i = 0; i < length; i++)
        room[i] = (uint32_t)riffle_order_at(order, position + i);
}

/* Finds the order anew each time, which spares the loop's body the registers. `room` holds
 * RIFFLE_WALKED_STRETCH. The caller subtracts for `left`: where ptxas 13.0 learns across a call that n is a
 * constant, it gets the sign wrong in min(n - position, length). */
static __device__ __noinline__ riffle_stretch riffle_gpu_note_stretch(uint64_t trips, uint64_t trips_left,
                                                                      uint32_t line, uint32_t *room)
{
    if (trips > UINT32_MAX) {
        riffle_order order = riffle_gpu_loop_order(trips, line);
        return riffle_gpu_count_from(riffle_order_at(&order, trips - trips_left), 1);
    }
    uint32_t n = (uint32_t)trips, left = (uint32_t)trips_left, position = n - left;
    if (riffle_schedule.loop_policy == RIFFLE_POLICY_REVERSE)
        return {riffle_counting_down, (int32_t)min(left, RIFFLE_COUNTED_STRETCH), left - RIFFLE_COUNTED_STRETCH,
                0};
    riffle_kept_orders *kept = riffle_gpu_kept_orders();
    bool has_kept = kept->is_made == 1;
    riffle_lanes lanes = riffle_gpu_lanes_in_step(n, position, line);
    const uint32_t *ready = has_kept && n <= RIFFLE_LONGEST_WALKED
                                ? riffle_gpu_entries_if_ready(riffle_gpu_make_ready(n, line, lanes), n, line)
                                : NULL;
    if (ready)
        return {ready + position, (int32_t)left, 0, 0};
    /* Lanes that differ would write out so many long orders that few were used twice. */
    uint32_t length = min(left, RIFFLE_KEPT_STRETCH);
    const uint32_t *entries =
        has_kept && lanes.mask ? riffle_gpu_kept_stretch(kept, n, position, length, line, lanes) : NULL;
    if (entries)
        return {entries, (int32_t)length, UINT32_MAX, 0};
    riffle_order order = riffle_gpu_loop_order(n, line);
    length = min(left, RIFFLE_WALKED_STRETCH);
    riffle_gpu_fill_room(room, &order, position, length, lanes);
    return {room, (int32_t)length, 0, 0};
}

#endif
