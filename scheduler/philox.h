/* Stateless draws from Philox4x32-10 (Salmon et al., SC 2011), which gives cuRAND's bits.
 * cuRAND's header is optional, and its names clash with Random123's, so riffle.h cannot include it.
 * A draw is named by (seed, stream, index), so any thread can make any draw, in any order. */
#ifndef RIFFLE_SCHEDULER_PHILOX_H
#define RIFFLE_SCHEDULER_PHILOX_H

#include "scheduler/inline.h"

#include <stdint.h>

typedef struct {
    uint32_t word[4];
} riffle_philox_block;

RIFFLE_INLINE riffle_philox_block riffle_philox(riffle_philox_block counter, uint64_t key)
{
    uint32_t key_low = (uint32_t)key, key_high = (uint32_t)(key >> 32);
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t first = UINT64_C(0xD2511F53) * counter.word[0];
        uint64_t second = UINT64_C(0xCD9E8D57) * counter.word[2];
        riffle_philox_block next = {{(uint32_t)(second >> 32) ^ counter.word[1] ^ key_low, (uint32_t)second,
                                     (uint32_t)(first >> 32) ^ counter.word[3] ^ key_high, (uint32_t)first}};
        counter = next;
        key_low += UINT32_C(0x9E3779B9);
        key_high += UINT32_C(0xBB67AE85);
    }
    return counter;
}

/* Exactly uniform over 0 … bound-1, for bound >= 1, by multiplication and rejection (Lemire, TOMACS 2019). */
RIFFLE_INLINE uint32_t riffle_draw_below(uint64_t seed, uint64_t stream, uint32_t index, uint32_t bound)
{
    for (uint32_t attempt = 0;; attempt++) {
        riffle_philox_block counter = {{index, attempt, (uint32_t)stream, (uint32_t)(stream >> 32)}};
        uint64_t scaled = (uint64_t)riffle_philox(counter, seed).word[0] * bound;
        uint32_t fraction = (uint32_t)scaled;
        if (fraction >= bound || fraction >= (0U - bound) % bound)
            return (uint32_t)(scaled >> 32);
    }
}

/* Derives the name of a sub-stream. For a fixed parent, different children never collide. */
RIFFLE_INLINE uint64_t riffle_mix(uint64_t parent, uint64_t child)
{
    uint64_t bits = parent + (child + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

RIFFLE_INLINE uint64_t riffle_mix_text(uint64_t parent, const char *text)
{
    for (; *text; text++)
        parent = riffle_mix(parent, (uint8_t)*text);
    return parent;
}

#endif
