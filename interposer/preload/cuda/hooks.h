/* Stands between a program and the CUDA driver. The CUDA runtime is usually linked statically, so it cannot be
 * preloaded away; but it finds the driver's functions through dlsym and cuGetProcAddress, and so gets riffle's.
 */
#ifndef RIFFLE_CUDA_HOOKS_H
#define RIFFLE_CUDA_HOOKS_H

#include "interposer/preload/cuda/driver.h"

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
