/* The order of a marked loop in a kernel. */
#ifndef RIFFLE_HEADER_LOOPS_CUH
#define RIFFLE_HEADER_LOOPS_CUH

#include "interposer/include/device.cuh"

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

enum { RIFFLE_COUNTED_STRETCH = 256, RIFFLE_WALKED_STRETCH = RIFFLE_WARP };

#define RIFFLE_COUNT_4(n) (n), (n) + 1, (n) + 2, (n) + 3
#define RIFFLE_COUNT_16(n) \
    RIFFLE_COUNT_4(n), RIFFLE_COUNT_4((n) + 4), RIFFLE_COUNT_4((n) + 8), RIFFLE_COUNT_4((n) + 12)
#define RIFFLE_COUNT_64(n) \
    RIFFLE_COUNT_16(n), RIFFLE_COUNT_16((n) + 16), RIFFLE_COUNT_16((n) + 32), RIFFLE_COUNT_16((n) + 48)

static __device__ const uint32_t riffle_counting[RIFFLE_COUNTED_STRETCH] = {
    RIFFLE_COUNT_64(0), RIFFLE_COUNT_64(64), RIFFLE_COUNT_64(128), RIFFLE_COUNT_64(192)};

/* Successive positions of an order. They are read with no branch, so the compiler can unroll them. */
typedef struct {
    const uint32_t *entries;
    int32_t length;
    uint32_t rotation, wrapped_rotation; /* an entry takes the one that gives the lower index */
    uint32_t high_word;
} riffle_stretch;

static __device__ inline uint64_t riffle_gpu_stretch_at(const riffle_stretch *stretch, int32_t at)
{
    uint32_t entry = stretch->entries[at];
    return (uint64_t)stretch->high_word << 32 |
           min(entry + stretch->rotation, entry + stretch->wrapped_rotation);
}

static __device__ inline riffle_stretch riffle_gpu_count_from(uint64_t index, uint64_t left)
{
    int32_t length = (int32_t)(left < RIFFLE_COUNTED_STRETCH ? left : (uint64_t)RIFFLE_COUNTED_STRETCH);
    return {riffle_counting, length, (uint32_t)index, (uint32_t)index, (uint32_t)(index >> 32)};
}

/* Where a whole warp wants the same stretch, each lane walks to one entry of it. */
static __device__ inline bool riffle_gpu_walk_together(uint32_t *room, const riffle_order *order,
                                                       uint32_t position, uint32_t line)
{
    uint32_t n = (uint32_t)order->n, lane;
    if (__activemask() != ~0U ||
        !__all_sync(~0U, (__shfl_sync(~0U, position, 0) == position) & (__shfl_sync(~0U, n, 0) == n) &
                             (__shfl_sync(~0U, line, 0) == line)))
        return false;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    uint32_t own = (uint32_t)riffle_order_at(order, position + min(lane, n - 1 - position));
#pragma unroll 8
    for (uint32_t i = 0; i < RIFFLE_WALKED_STRETCH; i++)
        room[i] = __shfl_sync(~0U, own, (int32_t)i);
    return true;
}

/* Makes the order anew each time, which spares the loop's body the registers. `room` holds
 * RIFFLE_WALKED_STRETCH. */
static __device__ __noinline__ riffle_stretch riffle_gpu_note_stretch(uint64_t trips, uint64_t position,
                                                                      uint32_t line, uint32_t *room)
{
    riffle_order order = riffle_gpu_loop_order(trips, line);
    if (trips > UINT32_MAX)
        return riffle_gpu_count_from(riffle_order_at(&order, position), 1);
    uint32_t n = (uint32_t)trips, left = n - (uint32_t)position, rotation = (uint32_t)order.rotate_after;
    bool is_in_table = order.policy != RIFFLE_POLICY_REVERSE && n <= RIFFLE_LARGEST_TABLE;
    if (is_in_table && (n <= RIFFLE_LONGEST_WALKED || (n & (n - 1)) == 0)) {
        const uint32_t *table = n & (n - 1) ? riffle_schedule.tables + riffle_walked_table(n) : order.table;
        uint32_t start = riffle_reduce_once((uint32_t)(position + order.rotate_before), n);
        /* To the table's end, and then the rest. Where n is a constant, ptxas 13.0 gets the sign wrong in
         * min(left, n - start). */
        return {table + start, (int32_t)(position == 0 ? n - start : left), rotation, rotation - n, 0};
    }
    uint32_t length = min(left, RIFFLE_WALKED_STRETCH);
    bool is_filled = riffle_gpu_walk_together(room, &order, (uint32_t)position, line);
#pragma unroll 1
    for (uint32_t i = 0; !is_filled && i < length; i++)
        room[i] = (uint32_t)riffle_order_at(&order, position + i);
    return {room, (int32_t)length, 0, 0, 0};
}

#endif
