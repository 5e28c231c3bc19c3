/* Puts a kernel's twin in its place for one launch. */
#ifndef RIFFLE_CUDA_LAUNCHES_H
#define RIFFLE_CUDA_LAUNCHES_H

#include "interposer/preload/cuda/kernels.h"

typedef struct {
    /* As the program gives them: */
    void *handle;
    driver_shape shape;
    void **arguments, **extra;
    bool is_clustered;
    /* Set by riffle_twin_prepare: */
    riffle_kernel *kernel;
    riffle_twin_mapping mapping;
    uint32_t amplified;
    void **twin_arguments; /* they point into this structure too, so it must not move */
} riffle_twin_launch;

static inline bool riffle_is_cluster(driver_value size)
{
    return size.words[0] > 1 || size.words[1] > 1 || size.words[2] > 1;
}

/* False where the kernel must be launched as it is. */
bool riffle_twin_prepare(riffle_twin_launch *launch);

/* After a launch that was prepared. Records what was amplified, or that the driver took only the kernel itself.
 */
void riffle_twin_finish(riffle_twin_launch *launch, bool was_taken);

#endif
