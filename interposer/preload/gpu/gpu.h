/* Keeps each GPU's copy of the schedule current, and collects what its kernels have logged. */
#ifndef RIFFLE_GPU_GPU_H
#define RIFFLE_GPU_GPU_H

#include "interposer/abi/record_format.h"
#include "interposer/abi/runtime.h"

#include <stdbool.h>

enum { RIFFLE_SPARE_SUMS = 8 };

typedef struct {
    char site[256];
    riffle_gpu_log blocks, warps;
    uint32_t block_count, warp_count;
    bool moves_lanes; /* so the second log is of threads */
} riffle_traced_launch;

typedef struct {
    riffle_gpu_sums *memory;
    uint64_t slots;
} riffle_spare_sums;

typedef struct {
    riffle_gpu_schedule schedule;
    riffle_gpu_notes *notes; /* the host's address of schedule.host_notes */
    uint32_t *tables;
    uint64_t epoch, backend_changes; /* as of the last publishing */
    uint64_t slot_streams[RIFFLE_GPU_LAUNCH_SLOTS];
    uint32_t slots_used;
    riffle_traced_launch traced[RIFFLE_TRACED_SITES];
    uint32_t traced_count, arrival_words_used;
    riffle_spare_sums spares[RIFFLE_SPARE_SUMS];
    uint32_t next_spare;
} riffle_gpu;

void riffle_gpu_add_backend(const riffle_gpu_backend *backend);
void riffle_gpu_remove_backend(const riffle_gpu_backend *backend);

/* One recursive lock covers all GPU state. Hold it for the next three calls, and while using what they return.
 */
void riffle_gpu_lock(void);
void riffle_gpu_unlock(void);

/* Any source file's backend, or NULL where the program has no marked CUDA code or the machine has no GPU. */
const riffle_gpu_backend *riffle_gpu_backend_if_present(void);

/* The current GPU, with this run's schedule on it. A stream that is being captured forbids waiting for it. */
riffle_gpu *riffle_gpu_prepare(const riffle_gpu_backend *backend, bool may_wait);

/* Ends the run where `error` is set: as a fault if a kernel has crashed, and otherwise as untested. */
void riffle_gpu_require(const riffle_gpu_backend *backend, const char *error, const char *action);

void riffle_gpu_prepare_if_present(void);

/* Whether the macros in kernels have this run's schedule. Hold the lock. */
bool riffle_gpu_has_schedule(void);

/* Whether this is a run that the macros must not permute: see sweep/search/confirm.h. */
bool riffle_gpu_keeps_indices(void);

/* Waits for the current GPU, if riffle has used one. */
void riffle_gpu_settle(void);

/* Waits for the GPU and copies the bytes if they lie on it. False for host memory, which the caller can now
 * read. */
bool riffle_gpu_fetch(void *copy, const void *values, uint64_t size, const char *name);

/* The log holds each item plus one, and is used up. One whose kernel is still running is left out. */
void riffle_gpu_record_log(uint32_t *items, uint32_t count, riffle_order_kind kind, const char *site);

/* Records what kernels have logged in this run. Makes no CUDA call. */
void riffle_gpu_collect(void);

#endif
