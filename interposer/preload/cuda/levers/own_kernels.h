/* The kernels of own_kernels.ptx, and what they are given. Hold riffle_gpu_lock, in relaxed capture mode. */
#ifndef RIFFLE_LEVERS_OWN_KERNELS_H
#define RIFFLE_LEVERS_OWN_KERNELS_H

#include "interposer/preload/cuda/context.h"

/* In the host's memory, mapped. */
typedef struct {
    volatile uint64_t released; /* the serial of the last gate that need wait no longer */
    int64_t clock_offset;
} riffle_gate_words;

typedef struct {
    uint64_t memory, copy;
    uint32_t size;
    uint32_t width; /* of a word: 4, or 1 where the piece is not aligned */
} riffle_piece;

enum { RIFFLE_COMPARE_RESTORES = 1, RIFFLE_COMPARE_DIGESTS = 2 };

/* Of the words that have changed. Both are sums, so their order does not matter. */
typedef struct {
    uint64_t placed; /* with their addresses */
    uint64_t values; /* without */
} riffle_changes;

typedef struct {
    uint64_t context_id;
    void *stream;                 /* riffle's own */
    void *gate, *crowd, *compare; /* NULL where the driver refuses them */
    void *events[2];              /* around a launch that is timed */
    void *lasting_work;           /* an event: see lasting_work.h */
    riffle_gate_words *words;
    uint64_t mapped_words;
} riffle_own_kernels;

/* The current context's; NULL where there is none. Every configuration loads them, so that a program which
 * prints its free memory prints the same. */
const riffle_own_kernels *riffle_own_kernels_find(void);

/* For about that long, other work disturbs the kernels that start from now on. Nothing waits for it. */
void riffle_own_kernels_crowd(const riffle_own_kernels *own, int64_t nanoseconds);

/* In relaxed mode, riffle's own calls are legal even while the program captures a graph. These two also take
 * and give back riffle_gpu_lock. */
uint32_t riffle_own_work_begin(void);
void riffle_own_work_end(uint32_t programs_mode);

#endif
