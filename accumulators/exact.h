/* Exact sums of float and double terms, in integer arithmetic, from any number of host or GPU threads.
 *
 * A sum is a fixed-point number whose unit is the smallest subnormal double. It is held in base 2^32, each
 * digit in a 64-bit cell, so that adding never carries and the order of the terms cannot matter. Positive and
 * negative terms go to separate digits: their difference is the sum, and their total is the sum of magnitudes.
 *
 * The cells of one digit, for all slots, form a plane. Real data touches few planes, and the others cost
 * neither resident memory on the host nor a transfer from the GPU.
 *
 * A slot holds up to RIFFLE_EXACT_CAPACITY terms. NaNs, infinities and negative zeros are counted apart. Terms
 * arrive as bits, so the caller's floating-point flags cannot change them. */
#ifndef RIFFLE_ACCUMULATORS_EXACT_H
#define RIFFLE_ACCUMULATORS_EXACT_H

#include "scheduler/inline.h"

#include <stdint.h>

#define RIFFLE_EXACT_CAPACITY (UINT64_C(1) << 32)

enum {
    RIFFLE_EXACT_UNIT_EXPONENT = -1074,
    RIFFLE_EXACT_FLOAT_POSITION = -149 - RIFFLE_EXACT_UNIT_EXPONENT, /* of a subnormal float's lowest bit */
    RIFFLE_EXACT_DIGITS = (1024 + 1074 + 31) / 32,

    RIFFLE_PLANE_POSITIVE = 0,
    RIFFLE_PLANE_NEGATIVE = RIFFLE_EXACT_DIGITS,
    RIFFLE_PLANE_TERMS = 2 * RIFFLE_EXACT_DIGITS,
    RIFFLE_PLANE_NANS,
    RIFFLE_PLANE_POSITIVE_INFINITIES,
    RIFFLE_PLANE_NEGATIVE_INFINITIES,
    RIFFLE_PLANE_NEGATIVE_ZEROS,
    RIFFLE_PLANE_COUNT
};

typedef enum {
    RIFFLE_BINARY16 = 1 << 0,
    RIFFLE_BFLOAT16 = 1 << 1,
    RIFFLE_BINARY32 = 1 << 2,
    RIFFLE_BINARY64 = 1 << 3,
    RIFFLE_EXTENDED = 1 << 4, /* x86's long double */
    RIFFLE_IN_PARTS = 1 << 5  /* beside one of those, for complex numbers */
} riffle_format;

/* Lies in zeroed memory of riffle_exact_size(slots) bytes, with the planes right behind it. */
typedef struct {
    uint32_t plane_used[RIFFLE_PLANE_COUNT];
    uint32_t has_float_terms;
    uint32_t has_bad_slot;
    uint32_t formats; /* of the terms that were not given as plain floats or doubles */
    int64_t bad_slot;
} riffle_exact;

RIFFLE_INLINE uint64_t riffle_exact_size(uint64_t slots)
{
    return sizeof(riffle_exact) + slots * RIFFLE_PLANE_COUNT * sizeof(uint64_t);
}

RIFFLE_INLINE uint64_t *riffle_exact_plane(riffle_exact *sums, uint64_t slots, uint32_t plane)
{
    return (uint64_t *)(void *)(sums + 1) + plane * slots;
}

/* Reads first, so that a flag which is already up costs no contended write. */
RIFFLE_INLINE void riffle_exact_raise(uint32_t *flag)
{
#ifdef __CUDA_ARCH__
    if (!*flag)
        *flag = 1;
#else
    if (!__atomic_load_n(flag, __ATOMIC_RELAXED))
        __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

RIFFLE_INLINE void riffle_exact_bump(riffle_exact *sums, uint64_t slots, uint64_t slot, uint32_t plane,
                                     uint32_t by, uint32_t is_private)
{
    if (is_private)
        riffle_exact_plane(sums, slots, plane)[slot] += by;
    if (is_private || by == 0)
        return;
    uint64_t *cell = riffle_exact_plane(sums, slots, plane) + slot;
#ifdef __CUDA_ARCH__
    atomicAdd((unsigned long long *)cell, (unsigned long long)by);
#else
    __atomic_fetch_add(cell, by, __ATOMIC_RELAXED);
#endif
    riffle_exact_raise(&sums->plane_used[plane]);
}

/* `is_private` where no other thread uses these sums: the cells are then added to plainly, and no flag is kept.
 */
RIFFLE_INLINE void riffle_exact_add_as(riffle_exact *sums, uint64_t slots, uint64_t at, uint64_t bits,
                                       uint32_t is_float, uint32_t is_private)
{
    uint32_t fraction_bits = is_float ? 23 : 52, top_exponent = is_float ? 0xFF : 0x7FF;
    uint32_t is_negative = (uint32_t)(bits >> (is_float ? 31 : 63)) & 1;
    uint32_t exponent = (uint32_t)(bits >> fraction_bits) & top_exponent;
    uint64_t significand = bits & ((UINT64_C(1) << fraction_bits) - 1);

    if (is_float && !is_private)
        riffle_exact_raise(&sums->has_float_terms);
    riffle_exact_bump(sums, slots, at, RIFFLE_PLANE_TERMS, 1, is_private);
    if (exponent == top_exponent) {
        uint32_t infinity = RIFFLE_PLANE_POSITIVE_INFINITIES + is_negative;
        riffle_exact_bump(sums, slots, at, significand ? (uint32_t)RIFFLE_PLANE_NANS : infinity, 1, is_private);
        return;
    }
    if (exponent == 0 && significand == 0) {
        riffle_exact_bump(sums, slots, at, RIFFLE_PLANE_NEGATIVE_ZEROS, is_negative, is_private);
        return;
    }

    uint32_t position = is_float ? (uint32_t)RIFFLE_EXACT_FLOAT_POSITION : 0;
    if (exponent != 0) {
        significand |= UINT64_C(1) << fraction_bits;
        position += exponent - 1;
    }
    uint32_t plane = is_negative * RIFFLE_PLANE_NEGATIVE + position / 32, shift = position % 32;
    uint64_t upper = significand >> (32 - shift);
    riffle_exact_bump(sums, slots, at, plane, (uint32_t)(significand << shift), is_private);
    riffle_exact_bump(sums, slots, at, plane + 1, (uint32_t)upper, is_private);
    if (!is_float)
        riffle_exact_bump(sums, slots, at, plane + 2, (uint32_t)(upper >> 32), is_private);
}

/* Adds the IEEE number with these bits; `is_float` says that they are binary32, in the low half. A slot out of
 * range adds nothing and is remembered in bad_slot. */
RIFFLE_INLINE void riffle_exact_add(riffle_exact *sums, uint64_t slots, int64_t slot, uint64_t bits,
                                    uint32_t is_float)
{
    if ((uint64_t)slot < slots) {
        riffle_exact_add_as(sums, slots, (uint64_t)slot, bits, is_float, 0);
        return;
    }
    sums->bad_slot = slot;
    riffle_exact_raise(&sums->has_bad_slot);
}

#endif
