/* Adds a kernel's terms to their tracked sums. */
#ifndef RIFFLE_HEADER_TERMS_CUH
#define RIFFLE_HEADER_TERMS_CUH

#include "interposer/abi/typed_sums.h"
#include "interposer/include/device.cuh"

static __device__ inline uint32_t riffle_gpu_place_of_warp(void)
{
    uint32_t multiprocessor, warp;
    asm("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    asm("mov.u32 %0, %%warpid;" : "=r"(warp));
    return multiprocessor + warp;
}

/* One atomic adds the value and counts it. Whoever carries out of either field makes up for it in the planes.
 */
static __device__ inline void riffle_gpu_add_normal_float(riffle_acc acc, uint64_t slot, uint32_t bits)
{
    const uint64_t one_term = UINT64_C(1) << RIFFLE_JOINT_VALUE_BITS;
    uint32_t position = (bits >> 23 & 0xFF) - 1 + RIFFLE_EXACT_FLOAT_POSITION;
    uint32_t joint = (bits >> 31) * RIFFLE_JOINT_DIGITS + position / 32 - RIFFLE_JOINT_FIRST_DIGIT;
    uint64_t value = (uint64_t)((bits & 0x7FFFFF) | 0x800000) << position % 32;
    riffle_exact *sums = &acc.gpu->sums;
    uint64_t *cell = riffle_exact_plane(sums, acc.slots, RIFFLE_PLANE_COUNT + joint) + slot;
    uint32_t *is_busy = sums->formats & RIFFLE_HAS_COPIES ? &riffle_gpu_copies_of(&acc)->is_busy[joint] : NULL;
    if (is_busy && *is_busy)
        cell = riffle_gpu_copy_of(&acc, joint, riffle_gpu_place_of_warp() % RIFFLE_COPIES) + slot;
    uint64_t before = atomicAdd((unsigned long long *)cell, one_term + value);
    riffle_exact_raise(&acc.gpu->joint_used[joint]);
    uint32_t carry = (uint32_t)((before % one_term + value) / one_term);
    int64_t terms =
        (before + one_term + value < before ? INT64_C(1) << (64 - RIFFLE_JOINT_VALUE_BITS) : 0) - carry;
    if (terms == 0)
        return;
    /* Only now are there enough terms to be worth merging the copies. */
    if (is_busy && terms > 0)
        riffle_exact_raise(is_busy);
    riffle_exact_bump(sums, acc.slots, slot, riffle_joint_digit(joint) + 1,
                      carry << (RIFFLE_JOINT_VALUE_BITS - 32), 0);
    atomicAdd((unsigned long long *)riffle_exact_plane(sums, acc.slots, RIFFLE_PLANE_TERMS) + slot,
              (unsigned long long)terms);
    riffle_exact_raise(&sums->plane_used[RIFFLE_PLANE_TERMS]);
}

static __device__ inline uint64_t riffle_gpu_keep_term(riffle_gpu_kept *kept, uint64_t bits, uint32_t is_float)
{
    if (kept->stands_in)
        bits = is_float ? __float_as_uint((float)RIFFLE_STAND_IN)
                        : (uint64_t)__double_as_longlong(RIFFLE_STAND_IN);
    uint64_t place = atomicAdd((unsigned long long *)&kept->count, 1);
    if (place < kept->room)
        ((double *)(kept + 1))[place] =
            is_float ? __uint_as_float((uint32_t)bits) : __longlong_as_double((int64_t)bits);
    return bits;
}

static __device__ inline bool riffle_gpu_is_open(const riffle_acc &acc)
{
    if (riffle_schedule.state && riffle_schedule.device != acc.device) {
        RIFFLE_GPU_NOTE(has_foreign_term);
        return false;
    }
    if (acc.gpu->id == acc.id)
        return true;
    if (riffle_schedule.state)
        RIFFLE_GPU_NOTE(has_stale_term);
    return false;
}

static __device__ inline void riffle_gpu_add_term(riffle_acc acc, int64_t slot, uint64_t bits,
                                                  uint32_t is_float)
{
    if (is_float && (uint64_t)slot < acc.slots && ((uint32_t)bits >> 23 & 0xFF) - 1 < 0xFE)
        riffle_gpu_add_normal_float(acc, (uint64_t)slot, (uint32_t)bits);
    else
        riffle_exact_add(&acc.gpu->sums, acc.slots, slot, bits, is_float);
}

/* Returns the bits that the program is to add: the term's own, but in one probe of --worst-order. Inlined
 * into an unrolled loop, it would take so many registers that a large block could not start. */
static __device__ __noinline__ uint64_t riffle_gpu_note_term(riffle_acc acc, int64_t slot, uint64_t bits,
                                                             uint32_t is_float)
{
    __builtin_assume(__isGlobal(acc.gpu));
    if (!riffle_gpu_is_open(acc))
        return bits;
    if (acc.kept && (uint64_t)slot == acc.kept->slot)
        bits = riffle_gpu_keep_term(acc.kept, bits, is_float);
    riffle_gpu_add_term(acc, slot, bits, is_float);
    return bits;
}

static __device__ __noinline__ void riffle_gpu_note_typed(riffle_acc acc, int64_t slot, uint64_t bits,
                                                          uint64_t imaginary, uint32_t type, uint32_t is_total)
{
    if (!riffle_gpu_is_open(acc))
        return;
    riffle_exact_note_type(&acc.gpu->sums, type, is_total);
    uint32_t format = riffle_type_format(type);
    for (uint32_t part = 0; part <= type / RIFFLE_TYPE_COMPLEX; part++, bits = imaginary) {
        if (!(acc.gpu = riffle_gpu_part(&acc, part)))
            return;
        /* As a term, a slot that is out of range is remembered. */
        if (is_total && (uint64_t)slot < acc.slots)
            riffle_exact_note_total(&acc.gpu->sums, acc.slots, (uint64_t)slot, 0, bits);
        else
            riffle_gpu_add_term(acc, slot, riffle_widen_bits(bits, format), format != RIFFLE_BINARY64);
    }
}

#endif
