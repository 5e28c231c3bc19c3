/* Checked sums are kept as spares. That saves an allocation a trial, and a late term meets a cleared id instead
 * of freed memory. */
#include "interposer/runtime/gpu_sums.h"

#include "interposer/runtime/gpu.h"
#include "interposer/runtime/record.h"

#include <inttypes.h>
#include <stdio.h>

/* Larger sums are freed at once: the program may need the room. */
enum { LARGEST_SPARE_SLOTS = 1 << 16 };

static void *take_spare(riffle_gpu *gpu, uint64_t slots)
{
    for (uint32_t i = 0; i < RIFFLE_SPARE_SUMS; i++) {
        riffle_gpu_sums *memory = gpu->spares[i].memory;
        if (memory && gpu->spares[i].slots == slots) {
            gpu->spares[i].memory = NULL;
            return memory;
        }
    }
    return NULL;
}

static void keep_as_spare(riffle_gpu *gpu, const riffle_gpu_backend *backend, const riffle_acc *acc)
{
    if (acc->slots > LARGEST_SPARE_SLOTS || acc->device != gpu->schedule.device) {
        backend->release(acc->gpu);
        return;
    }
    riffle_gpu_require(backend, backend->zero(&acc->gpu->id, sizeof acc->id), "end a sum on the GPU");
    riffle_spare_sums *spare = &gpu->spares[gpu->next_spare++ % RIFFLE_SPARE_SUMS];
    if (spare->memory)
        backend->release(spare->memory);
    *spare = (riffle_spare_sums){acc->gpu, acc->slots};
}

void riffle_gpu_sums_begin(riffle_acc *acc, const char *name)
{
    riffle_gpu_lock();
    const riffle_gpu_backend *backend = riffle_gpu_backend_if_present();
    if (backend) {
        riffle_gpu *gpu = riffle_gpu_prepare(backend, true);
        uint64_t size = offsetof(riffle_gpu_sums, sums) + riffle_exact_size(acc->slots);
        char action[256];
        snprintf(action, sizeof action, "make sum \"%.128s\" on the GPU (%" PRIu64 " MiB)", name,
                 (size >> 20) + 1);
        void *memory = take_spare(gpu, acc->slots);
        if (!memory)
            riffle_gpu_require(backend, backend->allocate(&memory, size), action);
        acc->gpu = memory;
        acc->device = gpu->schedule.device;
        riffle_gpu_require(backend, backend->zero(memory, size), action);
        riffle_gpu_require(backend, backend->copy(&acc->gpu->id, &acc->id, sizeof acc->id), action);
    }
    riffle_gpu_unlock();
}

static bool merge(riffle_exact *on_host, const riffle_gpu_backend *backend, const riffle_acc *acc)
{
    const char *action = "read a sum from the GPU";
    riffle_exact header;
    riffle_gpu_require(backend, backend->copy(&header, &acc->gpu->sums, sizeof header), action);
    on_host->has_float_terms |= header.has_float_terms;
    if (header.has_bad_slot) {
        on_host->has_bad_slot = true;
        on_host->bad_slot = header.bad_slot;
    }
    uint64_t *cells = riffle_record_need(calloc(acc->slots + 1, sizeof *cells));
    for (uint32_t plane = 0; plane < RIFFLE_PLANE_COUNT; plane++) {
        if (!header.plane_used[plane])
            continue;
        const uint64_t *on_gpu = riffle_exact_plane(&acc->gpu->sums, acc->slots, plane);
        riffle_gpu_require(backend, backend->copy(cells, on_gpu, acc->slots * sizeof *cells), action);
        uint64_t *merged = riffle_exact_plane(on_host, acc->slots, plane);
        for (uint64_t slot = 0; slot < acc->slots; slot++)
            merged[slot] += cells[slot];
        on_host->plane_used[plane] = true;
    }
    free(cells);
    return header.plane_used[RIFFLE_PLANE_TERMS];
}

bool riffle_gpu_sums_end(riffle_exact *on_host, const riffle_acc *acc)
{
    if (!acc->gpu)
        return false;
    riffle_gpu_lock();
    riffle_gpu_settle();
    const riffle_gpu_backend *backend = riffle_gpu_backend_if_present();
    if (!backend || backend->locate(acc->gpu) != RIFFLE_MEMORY_DEVICE)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "a sum was lost from the GPU; call RIFFLE_CHECK before cudaDeviceReset");
    bool has_terms = merge(on_host, backend, acc);
    keep_as_spare(riffle_gpu_prepare(backend, true), backend, acc);
    riffle_gpu_unlock();
    return has_terms;
}
