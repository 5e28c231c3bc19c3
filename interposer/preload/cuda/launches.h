/* The parts that put a kernel's twin in its place for one launch. */
#ifndef RIFFLE_CUDA_LAUNCHES_H
#define RIFFLE_CUDA_LAUNCHES_H

#include "interposer/abi/record_format.h"
#include "interposer/abi/twin_format.h"
#include "interposer/preload/cuda/driver.h"
#include "scheduler/order.h"

/* mapping.c. Works out a twin's extra parameter for one launch. Makes no CUDA call. */

/* Up to this many blocks take one uniform order. A larger grid is shuffled as groups, and within them, which
 * keeps the blocks that run together close in memory. */
enum { RIFFLE_MOST_UNGROUPED_BITS = 12, RIFFLE_GROUP_BITS = 10, RIFFLE_MOST_LOGGED = 4096 };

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
} riffle_twin_plan;

/* Returns what such launches amplify, as riffle_amplified bits, whatever `allowed` says. */
uint32_t riffle_mapping_fill(riffle_twin_mapping *mapping, const riffle_twin_plan *plan);

/* context.c. What riffle keeps in each CUDA context: the permutation tables, and logs that kernels write. Hold
 * riffle_gpu_lock throughout. */

enum { RIFFLE_LOGGED_KERNELS = 64, RIFFLE_SITE_SIZE = 200 };

/* In the host's memory, so that it outlives a fault or a reset. */
typedef struct {
    uint32_t last_started; /* a launch's name */
    uint32_t arrivals[RIFFLE_LOGGED_KERNELS][RIFFLE_MOST_LOGGED];
} riffle_context_logs;

typedef struct riffle_context riffle_context;

struct riffle_context {
    riffle_context *next;
    uint64_t id, epoch;
    void *stream; /* riffle's own */
    uint32_t multiprocessors;
    uint64_t tables, counters, mapped_logs; /* addresses on the GPU */
    void *shuffle_kernels[2];
    riffle_context_logs *logs;
    uint32_t logs_used, logs_recorded;
    struct {
        char site[RIFFLE_SITE_SIZE];
        uint32_t length;
    } logged[RIFFLE_LOGGED_KERNELS];
};

/* The current context, with this run's tables in it; or NULL. */
riffle_context *riffle_context_prepare(void);

/* Has this launch log the order of its blocks, if they have one and there is room. */
void riffle_context_add_log(riffle_context *context, riffle_twin_mapping *mapping, const char *kernel);

/* Has this launch say that it started. `kernel` must last as long as the process. */
void riffle_context_name_launch(const riffle_context *context, riffle_twin_mapping *mapping,
                                const char *kernel);

/* Records what kernels have logged in this run. Makes no CUDA call. */
void riffle_context_collect(void);

/* kernels.c. Finds a kernel's twin, or why it has none. Hold riffle_gpu_lock throughout. */

typedef struct {
    size_t offset, size;
} riffle_parameter;

typedef struct {
    void *handle; /* as the program gives it: a function, or a kernel of no one context */
    uint64_t context_id, unloads;
    void *function, *twin; /* the second is NULL where there is none */
    char *name;            /* for people */
    uint64_t site;         /* a hash of its name */
    uint32_t traits;
    bool is_known; /* `riffle cc` has seen it */
    riffle_parameter *parameters;
    uint32_t parameter_count;
    uint16_t last_units[2]; /* see exact_atomics.c */
    uint64_t epoch;
    uint32_t reported; /* what this run's record has of it */
} riffle_kernel;

/* NULL for a handle that the driver does not know. */
riffle_kernel *riffle_kernels_find(const riffle_context *context, void *handle);

/* Why nothing was varied in a kernel that has no twin, and the remedy. */
const char *riffle_kernel_obstacle(const riffle_kernel *kernel);

/* riffle_site_trait bits. */
uint32_t riffle_kernel_site_traits(const riffle_kernel *kernel);

/* Safe without the lock. */
void riffle_kernels_forget(void);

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
