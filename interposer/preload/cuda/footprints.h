/* For `riffle blame`: digests of what a launch is given and of what it leaves. Where the first is the same in
 * two runs and the second is not, the kernel itself made the difference. */
#ifndef RIFFLE_CUDA_FOOTPRINTS_H
#define RIFFLE_CUDA_FOOTPRINTS_H

#include "interposer/abi/record_format.h"
#include "interposer/preload/cuda/launches.h"

/* Both wait for all work in the context. The first is false unless the selection asks for footprints, and the
 * kernel's instructions let it depend on nothing but its arguments and the allocations that they point into. */
bool riffle_footprint_begin(riffle_footprint *footprint, const riffle_twin_launch *launch);
void riffle_footprint_end(riffle_footprint *footprint, const riffle_twin_launch *launch);

#endif
