/* The GPU's half of a tracked sum. Both calls do nothing in a program or on a machine without a GPU. */
#ifndef RIFFLE_GPU_GPU_SUMS_H
#define RIFFLE_GPU_GPU_SUMS_H

#include "interposer/preload/base/kept_terms.h"

#include <stdbool.h>

void riffle_gpu_sums_begin(riffle_acc *acc, const char *name, const riffle_kept_terms *kept);

/* Waits for the GPU and merges its half into the host's. True if it had any term. */
bool riffle_gpu_sums_end(riffle_exact *on_host, riffle_kept_terms *kept, const riffle_acc *acc);

#endif
