/* For `riffle blame`: digests of what a launch is given and of what it leaves. Where the first is the same in
 * two runs and the second is not, the kernel itself made the difference. */
#ifndef RIFFLE_CUDA_MEMORY_DIGESTS_H
#define RIFFLE_CUDA_MEMORY_DIGESTS_H

#include "interposer/abi/record_format.h"
#include "interposer/preload/cuda/launches.h"

/* Both wait for all work in the context. The first is false unless the selection asks for them, and the
 * kernel's instructions let it depend on nothing but its arguments and the allocations that they point into. */
bool riffle_memory_digest_begin(riffle_memory_digest *digest, const riffle_twin_launch *launch);
void riffle_memory_digest_end(riffle_memory_digest *digest, const riffle_twin_launch *launch);

#endif
