/* A set of indices that grows as needed. All zeros is the empty set. */
#ifndef RIFFLE_MODEL_BIT_SET_H
#define RIFFLE_MODEL_BIT_SET_H

#include "common/base/text.h"

typedef LIST(uint64_t) bit_set;

static inline void bit_set_add(bit_set *bits, uint64_t index)
{
    while (bits->count <= index / 64)
        LIST_ADD(*bits, 0);
    bits->items[index / 64] |= UINT64_C(1) << index % 64;
}

static inline void bit_set_add_range(bit_set *bits, uint64_t first, uint64_t end)
{
    while (first < end) {
        bool fills_word = first % 64 == 0 && end - first >= 64;
        bit_set_add(bits, first);
        bits->items[first / 64] |= fills_word ? UINT64_MAX : 0;
        first += fills_word ? 64 : 1;
    }
}

static inline void bit_set_remove(bit_set *bits, uint64_t index)
{
    if (index / 64 < bits->count)
        bits->items[index / 64] &= ~(UINT64_C(1) << index % 64);
}

static inline void bit_set_add_all(bit_set *bits, const bit_set *more)
{
    while (bits->count < more->count)
        LIST_ADD(*bits, 0);
    for (size_t word = 0; word < more->count; word++)
        bits->items[word] |= more->items[word];
}

static inline bit_set bit_set_copy(const bit_set *bits)
{
    bit_set copy = {0};
    bit_set_add_all(&copy, bits);
    return copy;
}

static inline bool bit_set_has(const bit_set *bits, uint64_t index)
{
    return index / 64 < bits->count && bits->items[index / 64] >> index % 64 & 1;
}

static inline uint64_t bit_set_size(const bit_set *bits)
{
    uint64_t size = 0;
    for (size_t word = 0; word < bits->count; word++)
        size += (uint64_t)__builtin_popcountll(bits->items[word]);
    return size;
}

#endif
