/* How many runs this machine can take side by side. */
#ifndef RIFFLE_EXECUTE_CAPACITY_H
#define RIFFLE_EXECUTE_CAPACITY_H

#include "common/base/text.h"

/* The least that the affinity mask, the cgroups and a Slurm allocation allow. */
uint32_t capacity_cores(void);

/* The threads for a plain run: the size in OMP_NUM_THREADS, or else the cores, up to the baseline's team. */
uint32_t capacity_plain_team(void);

/* How many runs of that size fit in the memory that is free, on the machine and in its cgroups. At least 1. */
uint32_t capacity_in_memory(uint64_t bytes_each);

/* For each visible GPU, a CUDA_VISIBLE_DEVICES that has it first, so that a program still counts as many. Empty
 * unless all are of one model. */
string_list capacity_gpus(void);

#endif
