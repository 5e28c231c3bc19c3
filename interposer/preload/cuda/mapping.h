/* Works out a twin's extra parameter for one launch. Makes no CUDA call. */
#ifndef RIFFLE_CUDA_MAPPING_H
#define RIFFLE_CUDA_MAPPING_H

#include "interposer/abi/record_format.h"
#include "interposer/abi/twin_format.h"
#include "interposer/preload/cuda/driver.h"
#include "scheduler/order.h"

/* Up to this many blocks take one uniform order. A larger grid is shuffled as groups, and within them, which
 * keeps the blocks that run together close in memory. */
enum { RIFFLE_MOST_UNGROUPED_BITS = 12, RIFFLE_GROUP_BITS = 10, RIFFLE_MOST_LOGGED = 4096 };

typedef struct {
    driver_shape shape;
    uint32_t traits;
    bool is_clustered;
    uint32_t resident_blocks;
    uint32_t allowed; /* riffle_amplified bits; 0 for the identity */
    riffle_policy policy;
    uint64_t key;
    uint64_t earlier_launches; /* of this kernel */
    uint64_t tables;           /* their address on the GPU */
    bool keeps_stores_in_place;
} riffle_twin_plan;

/* Returns what such launches amplify, as riffle_amplified bits, whatever `allowed` says. */
uint32_t riffle_mapping_fill(riffle_twin_mapping *mapping, const riffle_twin_plan *plan);

#endif
