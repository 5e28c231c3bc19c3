/* Under `riffle blame`, makes a kernel's float atomics exact, and records what they met. A rounding unit is the
 * top 16 bits of the power of two that interposer/ptx/exact_add.ptx rounds by. Hold riffle_gpu_lock throughout.
 */
#ifndef RIFFLE_CUDA_EXACT_ATOMICS_H
#define RIFFLE_CUDA_EXACT_ATOMICS_H

#include "interposer/preload/cuda/kernels.h"

/* Gives the launch a tally and its rounding units, if the selection asks for that. */
void riffle_exact_atomics_prepare(riffle_twin_mapping *mapping, riffle_context *context, riffle_kernel *kernel,
                                  uint64_t earlier_launches);

/* Brings the launch's tally to the host behind it, with no wait. A launch that never gets here, as one in a
 * graph, counts as inexact. Needs no lock. */
void riffle_exact_atomics_follow(const riffle_twin_mapping *mapping, void *stream);

/* Makes no CUDA call. */
void riffle_exact_atomics_collect(void);

#endif
