/* All that a marked program and riffle's runtime know of each other. Programs keep these layouts compiled in,
 * so a change needs a new table name, with the old table kept beside it. */
#ifndef RIFFLE_HEADER_RUNTIME_H
#define RIFFLE_HEADER_RUNTIME_H

#include "interposer/abi/value_types.h"
#include "scheduler/order.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define RIFFLE_RUNTIME_SYMBOL "riffle_runtime_1"
#define RIFFLE_SCHEDULE_VARIABLE "RIFFLE_SCHEDULE"

enum {
    RIFFLE_WARP = 32,
    RIFFLE_GPU_LAUNCH_SLOTS = 64,
    RIFFLE_GPU_ARRIVAL_WORDS = 1 << 18,
    RIFFLE_GPU_LOOP_SITES = 256,
    RIFFLE_LOOP_LINE_BITS = 32
};

/* On the GPU, normal floats go to joint planes, which follow the others: one for each sign and digit. A cell
 * holds a value in its low bits, which reach into the next digit, and above them a count of terms. */
enum {
    RIFFLE_JOINT_FIRST_DIGIT = RIFFLE_EXACT_FLOAT_POSITION / 32,
    RIFFLE_JOINT_DIGITS = (RIFFLE_EXACT_FLOAT_POSITION + 253) / 32 + 1 - RIFFLE_JOINT_FIRST_DIGIT,
    RIFFLE_JOINT_PLANES = 2 * RIFFLE_JOINT_DIGITS,
    RIFFLE_JOINT_VALUE_BITS = 56
};

/* The plane of a joint cell's lowest 32 bits. */
RIFFLE_INLINE uint32_t riffle_joint_digit(uint32_t joint)
{
    return joint / RIFFLE_JOINT_DIGITS * RIFFLE_PLANE_NEGATIVE + joint % RIFFLE_JOINT_DIGITS +
           RIFFLE_JOINT_FIRST_DIGIT;
}

typedef struct riffle_runtime riffle_runtime;

typedef struct {
    uint64_t id; /* zero once the accumulator has been checked */
    uint32_t joint_used[RIFFLE_JOINT_PLANES];
    riffle_exact sums;
} riffle_gpu_sums;

/* Equal terms give one running sum in every order, and another where they are added in groups. */
#define RIFFLE_STAND_IN 0.1

/* The terms of one slot follow it, as doubles. */
typedef struct {
    uint64_t slot, room, count;
    uint64_t stands_in; /* each is replaced by RIFFLE_STAND_IN */
} riffle_gpu_kept;

typedef struct {
    const riffle_runtime *runtime; /* NULL outside riffle */
    struct riffle_sums *host;
    riffle_gpu_sums *gpu;
    riffle_gpu_kept *kept; /* on the GPU, under --worst-order */
    uint64_t slots, id;
    int32_t device;
} riffle_acc;

/* Where to log first arrivals: a counter at `start`, then one word for every stride-th item. 0 logs nothing. */
typedef struct {
    uint32_t start, stride;
} riffle_gpu_log;

/* Indices stay in place, and threads start in an order drawn from the key. Older binaries only hold them. */
enum { RIFFLE_HELD_AND_SCATTERED = 2 };

/* What one launch adds to the run's schedule. The stream's previous launch has ended before this is written. */
typedef struct {
    uint64_t key;
    uint64_t shape;                /* riffle_shape_key, so that no other launch takes these words for its own */
    uint64_t start_ns;             /* the GPU's clock when the first thread arrived */
    uint32_t window_ns;            /* block starts are spread over this long */
    uint32_t moves_lanes, is_held; /* the second is 1, or RIFFLE_HELD_AND_SCATTERED */
    riffle_gpu_log blocks, warps;
} riffle_gpu_launch;

typedef struct {
    const char *file, *function;
    uint32_t line;
    uint32_t is_found; /* by `riffle cc --loops` */
} riffle_loop_place;

typedef struct {
    uint64_t id;
    uint32_t line, is_found;
    char file[384], function[112];
} riffle_gpu_loop_site;

/* What kernels have seen. One copy, in device memory, filters the writes to another, in host memory, which
 * stays readable after a fault or a device reset. */
typedef struct {
    uint64_t longest_loop; /* trips << RIFFLE_LOOP_LINE_BITS | line */
    uint32_t has_movable_indices, has_stale_term, has_foreign_term;
    riffle_gpu_loop_site loops[RIFFLE_GPU_LOOP_SITES];
    uint32_t arrivals[RIFFLE_GPU_ARRIVAL_WORDS];
} riffle_gpu_notes;

typedef struct {
    riffle_gpu_launch launches[RIFFLE_GPU_LAUNCH_SLOTS];
    uint64_t loop_ids[RIFFLE_GPU_LOOP_SITES], loop_answers[RIFFLE_GPU_LOOP_SITES];
    riffle_gpu_notes notes;
} riffle_gpu_state;

/* The run's schedule in constant memory: all zeros outside riffle, and unchanged while kernels run. */
typedef struct {
    riffle_gpu_state *state;
    riffle_gpu_notes *host_notes;
    const uint32_t *tables;
    uint64_t seed;
    riffle_policy index_policy, loop_policy;
    int32_t device;
    uint32_t listed_count, amplifies_listed, amplifies_others;
    const uint64_t *listed; /* the sites that `riffle blame` has chosen; NULL in any other run */
} riffle_gpu_schedule;

typedef struct {
    uint32_t grid[3], block[3];
    uint64_t shared;
} riffle_shape;

typedef struct {
    riffle_shape shape;
    const void *kernel; /* NULL where overloading or deduction hides it */
    void *stream;
    const char *name, *file;
    uint32_t line, accepts;
} riffle_launch;

typedef struct {
    uint64_t stream_id, most_shared;
    uint32_t most_threads, is_captured;
} riffle_launch_limits;

typedef enum { RIFFLE_MEMORY_HOST, RIFFLE_MEMORY_MAPPED, RIFFLE_MEMORY_DEVICE } riffle_memory;

/* CUDA as one source file sees it. The runtime makes every decision, and reaches the GPU through the program's
 * own CUDA runtime. A string is NULL or CUDA's error. Calls that write have finished when they return. */
typedef struct {
    const char *(*current_device)(int32_t *device);
    const char *(*wait)(void);
    const char *(*pending_error)(void);
    const char *(*allocate)(void **memory, uint64_t size);
    void (*release)(void *memory);
    const char *(*map)(void **on_device, void *on_host, uint64_t size);
    riffle_memory (*locate)(const void *memory);
    const char *(*zero)(void *memory, uint64_t size);
    const char *(*copy)(void *to, const void *from, uint64_t size);
    const char *(*fill_tables)(uint32_t *tables, uint32_t *scratch, riffle_policy policy, uint64_t seed);
    const char *(*publish)(const riffle_gpu_schedule *schedule);
    riffle_launch_limits (*inspect)(const riffle_launch *launch);
    uint32_t (*resident_blocks)(const void *kernel, uint32_t threads, uint64_t shared);
    const char *(*announce)(riffle_gpu_launch *slot, const riffle_gpu_launch *words, void *stream);
} riffle_gpu_backend;

/* A line of 0 stands for Fortran, which has none to give, and names its procedure in place of a file. */
struct riffle_runtime {
    riffle_order (*loop_order)(uint64_t trips, uint32_t line, const char *file, const char *function);
    void (*loop_end)(void);
    const uint32_t *wants_loop_ends;
    void (*acc_begin)(riffle_acc *acc, const char *name, int64_t slots, const char *file, uint32_t line);
    void (*acc_add)(struct riffle_sums *sums, uint64_t id, int64_t slot, uint64_t bits, uint32_t is_float);
    void (*acc_check)(const riffle_acc *acc, const void *values, uint32_t type, const char *file,
                      uint32_t line);
    void (*result_add)(const char *name, const void *values, uint32_t type, int64_t count, const char *file,
                       uint32_t line);
    uint32_t (*trials_begin)(void); /* false inside another RIFFLE_TRIALS */
    uint32_t (*trials_next)(uint32_t pass);
    void (*trials_end)(void);
    void (*backend_add)(const riffle_gpu_backend *backend);
    void (*backend_remove)(const riffle_gpu_backend *backend);
    void (*launch_begin)(riffle_launch *launch, const riffle_gpu_backend *backend);
    void (*launch_end)(const riffle_launch *launch, const riffle_gpu_backend *backend);
};

RIFFLE_INLINE uint64_t riffle_shape_key(const riffle_shape *shape)
{
    uint64_t grid = (uint64_t)shape->grid[0] << 32 | (uint64_t)shape->grid[1] << 16 | shape->grid[2];
    uint64_t block = (uint64_t)shape->block[0] << 22 | (uint64_t)shape->block[1] << 11 | shape->block[2];
    return riffle_mix(grid, block << 24 | shape->shared);
}

/* A macro cannot add an argument to a kernel, so a launch names its slot by the few bytes that it adds to its
 * dynamic shared memory: the size becomes odd, and its next six bits are the slot. */
RIFFLE_INLINE uint64_t riffle_shared_with_slot(uint64_t shared, uint32_t slot)
{
    return shared + ((2 * slot + 1 - shared) & (2 * RIFFLE_GPU_LAUNCH_SLOTS - 1));
}

RIFFLE_INLINE uint32_t riffle_slot_of_shared(uint64_t shared)
{
    return (uint32_t)(shared / 2 % RIFFLE_GPU_LAUNCH_SLOTS);
}

/* The bounds come widened to 64 bits, signed or not as the index is. A step of zero makes no trip. */
RIFFLE_INLINE uint64_t riffle_loop_trips(uint64_t begin, uint64_t end, int64_t step, uint32_t is_signed)
{
    uint64_t low = step > 0 ? begin : end, high = step > 0 ? end : begin;
    if (step == 0 || (is_signed ? (int64_t)low >= (int64_t)high : low >= high))
        return 0;
    return (high - low - 1) / (step > 0 ? (uint64_t)step : 0 - (uint64_t)step) + 1;
}

/* A loop's order depends on its line and trip count alone, and is the same on host and GPU. */
RIFFLE_INLINE uint64_t riffle_loop_key(uint64_t seed, uint64_t trips, uint32_t line)
{
    return riffle_mix(seed, trips << RIFFLE_LOOP_LINE_BITS | line);
}

RIFFLE_INLINE uint64_t riffle_loop_summary(uint64_t trips, uint32_t line)
{
    return (trips > UINT32_MAX ? UINT32_MAX : trips) << RIFFLE_LOOP_LINE_BITS | line;
}

/* NULL outside riffle. */
static inline const riffle_runtime *riffle_runtime_find(void)
{
    static const riffle_runtime *found;
    static uint32_t has_looked;
    if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
        /* A null handle is RTLD_DEFAULT, which strict C does not declare. */
        const void *table = getenv(RIFFLE_SCHEDULE_VARIABLE) ? dlsym(NULL, RIFFLE_RUNTIME_SYMBOL) : NULL;
        __atomic_store_n(&found, (const riffle_runtime *)table, __ATOMIC_RELAXED);
        __atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&found, __ATOMIC_RELAXED);
}

#endif
