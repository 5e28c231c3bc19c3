/* The parts that put a kernel's twin in its place for one launch. */
#ifndef RIFFLE_CUDA_TWINS_H
#define RIFFLE_CUDA_TWINS_H

#include "interposer/abi/record_format.h"
#include "interposer/preload/cuda/kernels.h"
#include "interposer/preload/cuda/launches.h"
#include "scheduler/order.h"

/* mapping.c. Works out a twin's extra parameter for one launch. Makes no CUDA call. */

/* Up to this many blocks take one uniform order. A larger grid is shuffled as groups, and within them, which
 * keeps the blocks that run together close in memory. */
enum { RIFFLE_MOST_UNGROUPED_BITS = 12, RIFFLE_GROUP_BITS = 10 };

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
    bool runs_later; /* in a graph, and so perhaps under the tables of another trial */
} riffle_twin_plan;

/* Returns what such launches amplify, as riffle_amplified bits, whatever `allowed` says. */
uint32_t riffle_mapping_fill(riffle_twin_mapping *mapping, const riffle_twin_plan *plan);

/* Comes last, once the mapping is complete. Reads the host's permutation tables. */
void riffle_shortcut_fill(riffle_twin_parameter *parameter, const riffle_twin_plan *plan);

/* twins.c */

typedef struct {
    const riffle_driver_launch *given;
    riffle_kernel *kernel;
    riffle_twin_parameter parameter;
    uint32_t amplified;
    void **twin_arguments; /* they point into this structure too, so it must not move */
} riffle_twin_launch;

/* Submits the kernel's twin or, where there is none or the driver refuses it, the kernel. So the program meets
 * only its own errors. */
uint32_t riffle_twin_submit(riffle_driver_launch *launch);

typedef struct {
    uint64_t tally; /* on the GPU; 0 leaves float atomics as they are */
    uint16_t rounding_units[2];
} riffle_exactness;

/* Submits the twin with nothing recorded, and as this run would amplify it under that key, whatever blame
 * holds. A key of 0 varies nothing. False where the twin will not do. Hold riffle_gpu_lock. */
bool riffle_twin_submit_aside(const riffle_driver_launch *launch, uint64_t key, riffle_exactness exactness);

/* exact_atomics.c */

/* Takes the rounding units from what a launch has met. */
void riffle_exactness_fit(riffle_exactness *exactness, const riffle_twin_tally *met);

/* Whether no sum outgrew them. */
bool riffle_exactness_held(const uint16_t rounding_units[2], const riffle_twin_tally *met);

/* Gives the launch a tally and its rounding units, if the selection asks for that. */
void riffle_exact_atomics_prepare(riffle_twin_mapping *mapping, riffle_context *context, riffle_kernel *kernel,
                                  uint64_t earlier_launches);

/* Brings the launch's tally to the host behind it, with no wait. A launch that never gets here, as one in a
 * graph, counts as inexact. Needs no lock. */
void riffle_exact_atomics_follow(const riffle_twin_mapping *mapping, void *stream);

/* Makes no CUDA call. */
void riffle_exact_atomics_collect(void);

#endif
