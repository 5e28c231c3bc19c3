/* Known answers for Philox4x32-10: counter, key (low word first) and result. The values are the ones published
 * with Random123, by D. E. Shaw Research. The host's and the GPU's tests both read them. */
#ifndef TESTS_PHILOX_VECTORS_H
#define TESTS_PHILOX_VECTORS_H

#include "scheduler/philox.h"

static const struct {
    riffle_philox_block counter;
    uint64_t key;
    riffle_philox_block result;
} philox_vectors[] = {
    {{{0, 0, 0, 0}}, 0, {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}}},
    {{{0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff}},
     0xffffffffffffffff,
     {{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}}},
    {{{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}},
     0x299f31d0a4093822,
     {{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}},
};

#endif
