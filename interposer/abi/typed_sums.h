/* What RIFFLE_TOTAL, terms that are neither floats nor doubles, and Fortran add to runtime.h.
 *
 * An accumulator has two parts, real and imaginary, one behind the other. Each is a riffle_exact with its
 * planes, then the joint planes, and then the planes of the program's own totals. */
#ifndef RIFFLE_HEADER_TYPED_SUMS_H
#define RIFFLE_HEADER_TYPED_SUMS_H

#include "interposer/abi/runtime.h"

#define RIFFLE_TYPED_SYMBOL "riffle_typed_runtime_1"

/* Each word of a total has two cells, for the bits that were given as 1 and those given as 0. So threads need
 * no lock, an empty slot has neither, and two totals that differ leave a bit in both. */
enum {
    RIFFLE_PLANE_TOTALS = (int)RIFFLE_PLANE_COUNT + (int)RIFFLE_JOINT_PLANES,
    RIFFLE_TOTAL_PLANES = 4,
    RIFFLE_GPU_TOTAL_PLANES = 2,
    /* Nothing says beforehand that a sum is complex, so a GPU gives only the smaller ones a second part. */
    RIFFLE_GPU_COMPLEX_SLOTS = 1 << 18
};

/* In the real part's `formats`, the totals' lie above the terms'. */
enum { RIFFLE_TOTAL_FORMATS_SHIFT = 8 };

typedef struct {
    void (*add_term)(const riffle_acc *acc, int64_t slot, const void *term, uint32_t type);
    void (*add_total)(const riffle_acc *acc, int64_t slot, const void *total, uint32_t type);
    void (*end)(const riffle_acc *acc, const char *file, uint32_t line);
    /* These two are Fortran's. The second's site is where its caller was called. */
    void (*require_count)(const riffle_acc *acc, int64_t count);
    void (*fill_order)(int32_t *order, int64_t count); /* which holds 1 to count */
} riffle_typed_runtime;

RIFFLE_INLINE uint64_t riffle_gpu_part_size(uint64_t slots)
{
    return sizeof(riffle_gpu_sums) +
           slots * ((uint64_t)RIFFLE_PLANE_TOTALS + RIFFLE_GPU_TOTAL_PLANES) * sizeof(uint64_t);
}

/* NULL where there is none. */
RIFFLE_INLINE riffle_gpu_sums *riffle_gpu_part(const riffle_acc *acc, uint32_t is_imaginary)
{
    if (!is_imaginary)
        return acc->gpu;
    void *behind = (char *)acc->gpu + riffle_gpu_part_size(acc->slots);
    return acc->slots <= RIFFLE_GPU_COMPLEX_SLOTS ? (riffle_gpu_sums *)behind : NULL;
}

/* The GPU makes atomics on one cache line in turn. So a sum of few slots has copies of its joint planes behind
 * its two parts, over which a plane's terms are spread once it is busy. A bit in the real part's `formats` says
 * that the runtime has made them. */
enum { RIFFLE_HAS_COPIES = 1 << 30, RIFFLE_COPIES = 32, RIFFLE_MOST_COPIED_SLOTS = 1 << 12 };

/* For each joint plane, its copies follow this. */
typedef struct {
    uint32_t is_busy[RIFFLE_JOINT_PLANES];
} riffle_gpu_copies;

/* Whole cache lines, so that the copies of one slot lie in different ones. */
RIFFLE_INLINE uint64_t riffle_gpu_copy_cells(uint64_t slots)
{
    return (slots + 15) / 16 * 16;
}

RIFFLE_INLINE riffle_gpu_copies *riffle_gpu_copies_of(const riffle_acc *acc)
{
    return (riffle_gpu_copies *)(void *)((char *)acc->gpu + 2 * riffle_gpu_part_size(acc->slots));
}

RIFFLE_INLINE uint64_t *riffle_gpu_copy_of(const riffle_acc *acc, uint32_t joint, uint32_t copy)
{
    return (uint64_t *)(void *)(riffle_gpu_copies_of(acc) + 1) +
           (joint * RIFFLE_COPIES + copy) * riffle_gpu_copy_cells(acc->slots);
}

RIFFLE_INLINE void riffle_exact_note_type(riffle_exact *real, uint32_t type, uint32_t is_total)
{
    uint32_t formats = riffle_type_format(type) | (type & RIFFLE_TYPE_COMPLEX ? (uint32_t)RIFFLE_IN_PARTS : 0);
    formats <<= is_total ? (uint32_t)RIFFLE_TOTAL_FORMATS_SHIFT : 0;
#ifdef __CUDA_ARCH__
    if (~real->formats & formats)
        atomicOr(&real->formats, formats);
#else
    if (~__atomic_load_n(&real->formats, __ATOMIC_RELAXED) & formats)
        __atomic_fetch_or(&real->formats, formats, __ATOMIC_RELAXED);
#endif
}

RIFFLE_INLINE void riffle_exact_note_total(riffle_exact *part, uint64_t slots, uint64_t slot, uint32_t word,
                                           uint64_t bits)
{
    uint64_t *ones = riffle_exact_plane(part, slots, RIFFLE_PLANE_TOTALS + 2 * word) + slot;
#ifdef __CUDA_ARCH__
    atomicOr((unsigned long long *)ones, bits);
    atomicOr((unsigned long long *)ones + slots, ~bits);
#else
    __atomic_fetch_or(ones, bits, __ATOMIC_RELAXED);
    __atomic_fetch_or(ones + slots, ~bits, __ATOMIC_RELAXED);
#endif
}

/* NULL outside riffle. */
static inline const riffle_typed_runtime *riffle_typed_runtime_of(const riffle_acc *acc)
{
    static const riffle_typed_runtime *found;
    if (acc->runtime && !__atomic_load_n(&found, __ATOMIC_RELAXED))
        __atomic_store_n(&found, (const riffle_typed_runtime *)dlsym(NULL, RIFFLE_TYPED_SYMBOL),
                         __ATOMIC_RELAXED);
    return acc->runtime ? __atomic_load_n(&found, __ATOMIC_RELAXED) : NULL;
}

#endif
