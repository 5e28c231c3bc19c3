/* The order of a marked loop in a kernel. */
#ifndef RIFFLE_HEADER_LOOPS_CUH
#define RIFFLE_HEADER_LOOPS_CUH

#include "interposer/header/device.cuh"

/* Writes to the host can cross, so whoever raises the maximum rewrites it until it stands. */
static __device__ __noinline__ void riffle_gpu_note_loop(uint64_t summary)
{
    volatile uint64_t *longest = &riffle_schedule.board->notes.longest_loop;
    if (*longest >= summary || atomicMax((unsigned long long *)longest, summary) >= summary)
        return;
    for (uint64_t written = 0; written != *longest; __threadfence_system())
        *(volatile uint64_t *)&riffle_schedule.host_notes->longest_loop = written = *longest;
}

static __device__ __forceinline__ void riffle_gpu_copy_text(char *to, const char *from, uint32_t size)
{
    for (uint32_t i = 0; i + 1 < size && from[i]; i++)
        to[i] = from[i];
}

/* The first thread to claim a place for the loop describes it to the host. */
static __device__ __forceinline__ void riffle_gpu_describe_loop(uint64_t id, riffle_loop_place place)
{
    for (uint32_t i = 0; i < RIFFLE_GPU_LOOP_SITES; i++) {
        unsigned long long *claim = (unsigned long long *)&riffle_schedule.board->loop_ids[i];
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
    uint64_t *cached = &riffle_schedule.board->loop_answers[key / 2 % RIFFLE_GPU_LOOP_SITES], answer = *cached;
    if ((answer & ~UINT64_C(1)) == key)
        return answer & 1;
    uint64_t id = riffle_mix_text(line, file);
    bool is_listed = false;
    for (uint32_t i = 0; i < riffle_schedule.listed_count; i++)
        is_listed |= riffle_schedule.listed[i] == id;
    riffle_gpu_describe_loop(id, riffle_loop_place{file, function, line, is_found});
    bool is_amplified = is_listed ? riffle_schedule.amplifies_listed : riffle_schedule.amplifies_others;
    *cached = key | is_amplified;
    return is_amplified;
}

static __device__ inline riffle_order riffle_gpu_loop_order(uint64_t trips, riffle_loop_place place)
{
    uint64_t summary = riffle_loop_summary(trips, place.line);
    if (riffle_schedule.board->notes.longest_loop < summary)
        riffle_gpu_note_loop(summary);
    bool is_amplified = !riffle_schedule.listed ||
                        riffle_gpu_note_loop_site(place.file, place.function, place.line, place.is_found);
    return riffle_order_make(riffle_schedule.ladder,
                             is_amplified ? riffle_schedule.loop_policy : RIFFLE_POLICY_IDENTITY,
                             riffle_loop_key(riffle_schedule.seed, trips, place.line), trips);
}

/* Successive positions of an order that are read with no branch, so that the compiler can unroll them. */
typedef struct {
    const uint32_t *entries; /* NULL where the indices just count up */
    uint64_t first;
    uint32_t length, rotation, n;
} riffle_stretch;

static __device__ inline riffle_stretch riffle_gpu_stretch_from(const riffle_order *order, uint64_t position)
{
    uint64_t left = order->n - position;
    uint32_t n = (uint32_t)order->n;
    if (order->policy == RIFFLE_POLICY_IDENTITY)
        return {NULL, position, (uint32_t)(left < INT32_MAX ? left : INT32_MAX), 0, 0};
    bool is_level = order->n <= RIFFLE_LADDER_TILE && (n & (n - 1)) == 0;
    if (order->policy == RIFFLE_POLICY_REVERSE || !(is_level || order->n <= RIFFLE_LONGEST_WALKED))
        return {NULL, riffle_order_at(order, position), 1, 0, 0};
    const uint32_t *table = is_level ? order->table : riffle_schedule.ladder + riffle_walked_table(n);
    uint32_t start = riffle_reduce_once((uint32_t)(position + order->rotate_before), n);
    return {table + start, 0, min((uint32_t)left, n - start), (uint32_t)order->rotate_after, n};
}

/* With no entries, the rotation changes nothing. */
static __device__ inline uint64_t riffle_gpu_stretch_at(const riffle_stretch *stretch, int32_t at)
{
    uint32_t entry = stretch->entries ? __ldg(&stretch->entries[at]) : (uint32_t)at;
    return stretch->first + min(entry + stretch->rotation, entry + (stretch->rotation - stretch->n));
}

#endif
