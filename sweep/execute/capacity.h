/* How many runs this machine can take side by side. */
#ifndef RIFFLE_EXECUTE_CAPACITY_H
#define RIFFLE_EXECUTE_CAPACITY_H

#include <stdint.h>

/* The least that the affinity mask, the cgroups and a Slurm allocation allow. */
uint32_t capacity_cores(void);

/* How many runs of that size fit in the memory that is free, on the machine and in its cgroups. At least 1. */
uint32_t capacity_in_memory(uint64_t bytes_each);

/* The visible GPUs, if all are of one model, and otherwise 1. */
uint32_t capacity_gpus(void);

/* CUDA_VISIBLE_DEVICES with that one first, so that a program still counts as many. After capacity_gpus; the
 * caller frees it. */
char *capacity_gpus_from(uint32_t first);

#endif
