/* The functions behind the macros for loops, sums, results and trials. */
#ifndef RIFFLE_HEADER_MARKS_H
#define RIFFLE_HEADER_MARKS_H

#include "interposer/abi/typed_sums.h"

/* A loop runs in stretches, and `at` counts up to `length` in each. riffle_loop_goes_on moves to the next, and
 * is false after the last, or where a break has left one unfinished. */
#ifdef __CUDA_ARCH__

typedef struct {
    uint64_t begin, step, trips, planned;
    riffle_stretch stretch;
    int32_t at, length;
    uint32_t line, is_permuted;
} riffle_loop;

/* Apart from the loop, which then stays in registers. */
#define RIFFLE_WITH_ROOM(room)                                                                   \
    for (uint32_t room[RIFFLE_WALKED_STRETCH] RIFFLE_IN_FOURS, room##_is_due = 1; room##_is_due; \
         room##_is_due = 0)
#define RIFFLE_LOOP_GOES_ON(loop, room) riffle_loop_goes_on(loop, room)

RIFFLE_INLINE riffle_loop riffle_loop_begin(uint64_t begin, uint64_t end, int64_t step, uint32_t is_signed,
                                            uint32_t line, const char *file, const char *function)
{
    uint64_t trips = riffle_loop_trips(begin, end, step, is_signed);
    const uint32_t *ready = riffle_gpu_find_ready(trips, line);
    bool is_permuted = ready || riffle_gpu_meet_loop(trips, riffle_loop_place{file, function, line, false});
    return {begin, (uint64_t)step, trips, 0, {ready, (int32_t)trips, 0, 0}, 0, 0, line, is_permuted};
}

RIFFLE_INLINE uint32_t riffle_loop_goes_on(riffle_loop *loop, uint32_t *room)
{
    if (loop->at < loop->length || loop->planned == loop->trips)
        return 0;
    uint64_t left = loop->trips - loop->planned;
    if (loop->planned > 0 || !loop->stretch.entries)
        loop->stretch = loop->is_permuted ? riffle_gpu_note_stretch(loop->trips, left, loop->line, room)
                                          : riffle_gpu_count_from(loop->planned, left);
    loop->at = 0;
    loop->length = loop->stretch.length;
    loop->planned += (uint32_t)loop->length;
    return 1;
}

RIFFLE_INLINE uint64_t riffle_loop_index(const riffle_loop *loop)
{
    return loop->begin + loop->step * riffle_gpu_stretch_at(&loop->stretch, loop->at);
}

#else

/* One stretch holds all the trips. */
typedef struct {
    riffle_order order;
    uint64_t begin, step, at, length;
} riffle_loop;

#define RIFFLE_WITH_ROOM(room)
#define RIFFLE_LOOP_GOES_ON(loop, room) riffle_loop_goes_on(loop)

RIFFLE_INLINE riffle_loop riffle_loop_begin(uint64_t begin, uint64_t end, int64_t step, uint32_t is_signed,
                                            uint32_t line, const char *file, const char *function)
{
    uint64_t trips = riffle_loop_trips(begin, end, step, is_signed);
    riffle_loop loop = {{NULL, trips, 0, 0, RIFFLE_POLICY_IDENTITY}, begin, (uint64_t)step, 0, 0};
    const riffle_runtime *runtime = riffle_runtime_find();
    if (runtime && trips > 1)
        loop.order = runtime->loop_order(trips, line, file, function);
    return loop;
}

RIFFLE_INLINE uint32_t riffle_loop_goes_on(riffle_loop *loop)
{
    if (loop->length < loop->order.n) {
        loop->length = loop->order.n;
        return 1;
    }
    const riffle_runtime *runtime = riffle_runtime_find();
    if (runtime && *runtime->wants_loop_ends && loop->order.n > 1)
        runtime->loop_end();
    return 0;
}

RIFFLE_INLINE uint64_t riffle_loop_index(const riffle_loop *loop)
{
    return loop->begin + loop->step * riffle_order_at(&loop->order, loop->at);
}

#endif

static inline riffle_acc riffle_acc_begin(const char *name, int64_t slots, const char *file, uint32_t line)
{
    riffle_acc acc = {riffle_runtime_find(), NULL, NULL, NULL, 0, 0, 0};
    if (acc.runtime)
        acc.runtime->acc_begin(&acc, name, slots, file, line);
    return acc;
}

RIFFLE_INLINE uint64_t riffle_acc_add_bits(riffle_acc acc, int64_t slot, uint64_t bits, uint32_t is_float)
{
#ifdef __CUDA_ARCH__
    return acc.gpu ? riffle_gpu_note_term(acc, slot, bits, is_float) : bits;
#else
    if (acc.runtime)
        acc.runtime->acc_add(acc.host, acc.id, slot, bits, is_float);
    return bits;
#endif
}

RIFFLE_INLINE float riffle_acc_add_float(riffle_acc acc, int64_t slot, float term)
{
    uint32_t bits;
    memcpy(&bits, &term, sizeof bits);
    bits = (uint32_t)riffle_acc_add_bits(acc, slot, bits, 1);
    memcpy(&term, &bits, sizeof term);
    return term;
}

RIFFLE_INLINE double riffle_acc_add_double(riffle_acc acc, int64_t slot, double term)
{
    uint64_t bits;
    memcpy(&bits, &term, sizeof bits);
    bits = riffle_acc_add_bits(acc, slot, bits, 0);
    memcpy(&term, &bits, sizeof term);
    return term;
}

/* For totals, and for terms that are neither floats nor doubles. */
RIFFLE_INLINE void riffle_acc_take(riffle_acc acc, int64_t slot, const void *value, size_t size, uint32_t type,
                                   uint32_t is_total)
{
#ifdef __CUDA_ARCH__
    uint64_t real = 0, imaginary = 0;
    size_t part = type & RIFFLE_TYPE_COMPLEX ? size / 2 : size;
    memcpy(&real, value, part);
    memcpy(&imaginary, (const char *)value + part, size - part);
    if (acc.gpu)
        riffle_gpu_note_typed(acc, slot, real, imaginary, type, is_total);
#else
    (void)size;
    const riffle_typed_runtime *runtime = riffle_typed_runtime_of(&acc);
    if (runtime)
        (is_total ? runtime->add_total : runtime->add_term)(&acc, slot, value, type);
#endif
}

static inline void riffle_acc_end(riffle_acc acc, const char *file, uint32_t line)
{
    const riffle_typed_runtime *runtime = riffle_typed_runtime_of(&acc);
    if (runtime)
        runtime->end(&acc, file, line);
}

static inline void riffle_acc_check(riffle_acc acc, const void *values, uint32_t type, const char *file,
                                    uint32_t line)
{
    if (acc.runtime)
        acc.runtime->acc_check(&acc, values, type, file, line);
}

static inline void riffle_result_add(const char *name, const void *values, uint32_t type, int64_t count,
                                     const char *file, uint32_t line)
{
    const riffle_runtime *runtime = riffle_runtime_find();
    if (runtime)
        runtime->result_add(name, values, type, count, file, line);
}

typedef struct {
    const riffle_runtime *runtime; /* NULL where the body just runs once */
    uint32_t pass;
} riffle_trials;

static inline riffle_trials riffle_trials_begin(void)
{
    const riffle_runtime *runtime = riffle_runtime_find();
    riffle_trials trials = {runtime && runtime->trials_begin() ? runtime : NULL, 0};
    return trials;
}

static inline uint32_t riffle_trials_next(riffle_trials *trials)
{
    uint32_t pass = trials->pass++;
    return trials->runtime ? trials->runtime->trials_next(pass) : pass == 0;
}

static inline void riffle_trials_end(const riffle_trials *trials)
{
    if (trials->runtime)
        trials->runtime->trials_end();
}

#endif
