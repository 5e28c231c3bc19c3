/* Puts a kernel's twin in its place for one launch. */
#ifndef RIFFLE_CUDA_LAUNCHES_H
#define RIFFLE_CUDA_LAUNCHES_H

#include "interposer/preload/cuda/driver.h"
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

/* After a launch that was prepared. Records what was amplified, or that the driver took only the kernel. */
void riffle_twin_finish(riffle_twin_launch *launch, bool was_taken);

/* exact_atomics.c */

/* Gives the launch a tally and its rounding units, if the selection asks for that. */
void riffle_exact_atomics_prepare(riffle_twin_mapping *mapping, riffle_context *context, riffle_kernel *kernel,
                                  uint64_t earlier_launches);

/* Brings the launch's tally to the host behind it, with no wait. A launch that never gets here, as one in a
 * graph, counts as inexact. Needs no lock. */
void riffle_exact_atomics_follow(const riffle_twin_mapping *mapping, void *stream);

/* Makes no CUDA call. */
void riffle_exact_atomics_collect(void);

/* hooks.c, and what it calls in launches.c and graphs.c */
/* The driver's own function, in the form that the caller asked for. */
typedef struct {
    void *function;
    bool has_stream_per_thread;
} riffle_hooked;

/* dlsym, for a name of the driver's. */
void *riffle_hooks_find_in_driver(void *library, const char *name);

uint32_t riffle_hook_launch(riffle_hooked real, void *function, driver_shape shape, void *stream,
                            void **arguments, void **extra);
uint32_t riffle_hook_launch_ex(riffle_hooked real, const driver_config *config, void *function,
                               void **arguments, void **extra);

/* Every form of instantiating and updating takes a graph second, and at most five words. */
uint32_t riffle_hook_take_graph(riffle_hooked real, void *first, void *graph, void *third, void *fourth,
                                void *fifth);
uint32_t riffle_hook_set_node(riffle_hooked real, void *runnable, void *node, const driver_node *given);

#endif
