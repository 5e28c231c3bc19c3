/* riffle_sum: a sum of doubles or floats that is exact, and so the same in every order. For host and GPU, in or
 * outside riffle. It is a fixed-point number in base 2^32 whose unit is the smallest subnormal double, held in
 * signed 64-bit cells so that carries are rare. All of the work is in integers, whatever the compiler's flags.
 *
 * Any number of terms fits. A NaN, or infinities of both signs, give NaN; an infinity gives itself; a total
 * beyond the type's range rounds to an infinity; an exact zero is +0. */
#ifndef RIFFLE_ACCUMULATORS_SUM_H
#define RIFFLE_ACCUMULATORS_SUM_H

#include "scheduler/inline.h"

#include <stdint.h>
#include <string.h>

enum {
    RIFFLE_SUM_DIGITS = 67,
    RIFFLE_SUM_POSITIVE_INFINITIES = RIFFLE_SUM_DIGITS, /* a NaN counts as one of each sign */
    RIFFLE_SUM_NEGATIVE_INFINITIES,
    RIFFLE_SUM_CELLS
};

/* All zeros is the empty sum. */
typedef struct {
    int64_t cells[RIFFLE_SUM_CELLS];
} riffle_sum;

RIFFLE_INLINE void riffle_sum_init(riffle_sum *sum)
{
    memset(sum, 0, sizeof *sum);
}

RIFFLE_INLINE int64_t riffle_sum_bump(int64_t *cell, int64_t by, uint32_t is_atomic)
{
    if (!is_atomic)
        return *cell += by;
#ifdef __CUDA_ARCH__
    return (int64_t)atomicAdd((unsigned long long *)cell, (unsigned long long)by) + by;
#else
    return __atomic_add_fetch(cell, by, __ATOMIC_RELAXED);
#endif
}

RIFFLE_INLINE int64_t riffle_sum_empty_cell(int64_t *cell)
{
#ifdef __CUDA_ARCH__
    return (int64_t)atomicExch((unsigned long long *)cell, 0);
#else
    return __atomic_exchange_n(cell, 0, __ATOMIC_RELAXED);
#endif
}

/* A digit is carried on once it passes 2^60, long before it could overflow. */
RIFFLE_INLINE void riffle_sum_add_to_cell(riffle_sum *sum, uint32_t index, int64_t by, uint32_t is_atomic)
{
    int64_t *cell = &sum->cells[index], now = is_atomic && by == 0 ? 0 : riffle_sum_bump(cell, by, is_atomic);
    if ((uint64_t)now + (UINT64_C(1) << 60) < UINT64_C(1) << 61 || index + 1 >= RIFFLE_SUM_DIGITS)
        return;
    int64_t held = riffle_sum_empty_cell(cell);
    riffle_sum_bump(cell, held & INT64_C(0xFFFFFFFF), is_atomic);
    riffle_sum_bump(cell + 1, held >> 32, is_atomic);
}

RIFFLE_INLINE void riffle_sum_add_as(riffle_sum *sum, double term, uint32_t is_atomic)
{
    uint64_t bits;
    memcpy(&bits, &term, sizeof bits);
    uint32_t exponent = (uint32_t)(bits >> 52) & 0x7FF;
    uint64_t significand = bits & ((UINT64_C(1) << 52) - 1);
    int64_t sign = bits >> 63 ? -1 : 1;
    if (exponent == 0x7FF) {
        riffle_sum_bump(&sum->cells[RIFFLE_SUM_POSITIVE_INFINITIES], significand || sign > 0, is_atomic);
        riffle_sum_bump(&sum->cells[RIFFLE_SUM_NEGATIVE_INFINITIES], significand || sign < 0, is_atomic);
        return;
    }
    significand |= (uint64_t)(exponent != 0) << 52;
    uint32_t position = exponent - (exponent != 0), shift = position % 32;
    uint64_t upper = significand >> (32 - shift);
    riffle_sum_add_to_cell(sum, position / 32, sign * (int64_t)(uint32_t)(significand << shift), is_atomic);
    riffle_sum_add_to_cell(sum, position / 32 + 1, sign * (int64_t)(uint32_t)upper, is_atomic);
    riffle_sum_add_to_cell(sum, position / 32 + 2, sign * (int64_t)(upper >> 32), is_atomic);
}

RIFFLE_INLINE void riffle_sum_add(riffle_sum *sum, double term)
{
    riffle_sum_add_as(sum, term, 0);
}

/* In place of `omp atomic` or atomicAdd: any number of threads may add at once. Round only after they all have.
 */
RIFFLE_INLINE void riffle_sum_add_atomic(riffle_sum *sum, double term)
{
    riffle_sum_add_as(sum, term, 1);
}

RIFFLE_INLINE void riffle_sum_merge(riffle_sum *sum, const riffle_sum *other)
{
    for (uint32_t i = 0; i < RIFFLE_SUM_CELLS; i++)
        riffle_sum_add_to_cell(sum, i, other->cells[i], 0);
}

RIFFLE_INLINE void riffle_sum_merge_atomic(riffle_sum *sum, const riffle_sum *other)
{
    for (uint32_t i = 0; i < RIFFLE_SUM_CELLS; i++)
        riffle_sum_add_to_cell(sum, i, other->cells[i], 1);
}

/* Writes sign × sum in 32-bit digits, and returns whether that is negative. */
RIFFLE_INLINE uint32_t riffle_sum_carry(uint32_t *digits, const riffle_sum *sum, int64_t sign)
{
    int64_t carry = 0;
    for (uint32_t i = 0; i < RIFFLE_SUM_DIGITS + 2; i++, carry >>= 32) {
        carry += i < RIFFLE_SUM_DIGITS ? sign * sum->cells[i] : 0;
        digits[i] = (uint32_t)carry;
    }
    return carry < 0;
}

/* The bits of the nearest IEEE number, ties to even. `lowest` is the place of its smallest subnormal. */
RIFFLE_INLINE uint64_t riffle_sum_round_bits(const riffle_sum *sum, uint32_t fraction_bits,
                                             uint32_t exponent_bits, uint32_t lowest)
{
    uint64_t infinity = ((UINT64_C(1) << exponent_bits) - 1) << fraction_bits,
             sign = UINT64_C(1) << (fraction_bits + exponent_bits);
    if (sum->cells[RIFFLE_SUM_POSITIVE_INFINITIES])
        return sum->cells[RIFFLE_SUM_NEGATIVE_INFINITIES] ? infinity | UINT64_C(1) << (fraction_bits - 1)
                                                          : infinity;
    if (sum->cells[RIFFLE_SUM_NEGATIVE_INFINITIES])
        return sign | infinity;
    uint32_t digits[RIFFLE_SUM_DIGITS + 2], top = 32 * (RIFFLE_SUM_DIGITS + 2) - 1;
    if (riffle_sum_carry(digits, sum, 1))
        riffle_sum_carry(digits, sum, -1);
    else
        sign = 0;
    while (top >= 32 && digits[top / 32] == 0)
        top -= 32;
    while (top > 0 && !(digits[top / 32] >> top % 32 & 1))
        top--;
    uint32_t last = top > lowest + fraction_bits ? top - fraction_bits : lowest;
    uint64_t kept = 0;
    for (uint32_t bit = top + 1; bit-- > last;)
        kept = kept << 1 | (digits[bit / 32] >> bit % 32 & 1);
    if (last > 0 && digits[(last - 1) / 32] >> (last - 1) % 32 & 1) {
        uint32_t rest = digits[(last - 1) / 32] & ((1U << (last - 1) % 32) - 1);
        for (uint32_t i = 0; i < (last - 1) / 32; i++)
            rest |= digits[i];
        kept += rest || kept & 1;
    }
    /* The leading bit, or a carry out of it, adds itself to the exponent. */
    uint64_t bits = ((uint64_t)(last - lowest) << fraction_bits) + kept;
    return sign | (bits < infinity ? bits : infinity);
}

RIFFLE_INLINE double riffle_sum_round(const riffle_sum *sum)
{
    uint64_t bits = riffle_sum_round_bits(sum, 52, 11, 0);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds once, where a cast of the above would round twice. */
RIFFLE_INLINE float riffle_sum_round_float(const riffle_sum *sum)
{
    uint32_t bits = (uint32_t)riffle_sum_round_bits(sum, 23, 8, 1074 - 149);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#if defined(_OPENMP) && !defined(__CUDA_ARCH__)
/* clang-format off */
#pragma omp declare reduction(+ : riffle_sum : riffle_sum_merge(&omp_out, &omp_in)) initializer(riffle_sum_init(&omp_priv))
/* clang-format on */
#endif

#endif
