/* Checked sums are kept as spares. That saves an allocation a trial, and a late term meets a cleared id instead
 * of freed memory. */

#include "interposer/abi/typed_sums.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/gpu/gpu.h"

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

static void begin_keeping(riffle_acc *acc, const riffle_gpu_backend *backend, riffle_gpu_kept wish)
{
    const char *action = "keep a sum's terms on the GPU";
    void *memory;
    riffle_gpu_require(backend, backend->allocate(&memory, sizeof wish + wish.room * sizeof(double)), action);
    riffle_gpu_require(backend, backend->copy(memory, &wish, sizeof wish), action);
    acc->kept = memory;
}

/* Of one joint plane. */
static uint64_t size_of_copies(const riffle_acc *acc)
{
    return RIFFLE_COPIES * riffle_gpu_copy_cells(acc->slots) * sizeof(uint64_t);
}

void riffle_gpu_sums_begin(riffle_acc *acc, const char *name, const riffle_kept_terms *kept)
{
    riffle_gpu_lock();
    const riffle_gpu_backend *backend = riffle_gpu_backend_if_present();
    if (backend) {
        riffle_gpu *gpu = riffle_gpu_prepare(backend, true);
        uint64_t size = (acc->slots <= RIFFLE_GPU_COMPLEX_SLOTS ? 2 : 1) * riffle_gpu_part_size(acc->slots);
        bool has_copies = acc->slots <= RIFFLE_MOST_COPIED_SLOTS;
        if (has_copies)
            size += sizeof(riffle_gpu_copies) + RIFFLE_JOINT_PLANES * size_of_copies(acc);
        char action[256];
        snprintf(action, sizeof action, "make sum \"%.128s\" on the GPU (%" PRIu64 " MiB)", name,
                 (size >> 20) + 1);
        void *memory = take_spare(gpu, acc->slots);
        if (!memory)
            riffle_gpu_require(backend, backend->allocate(&memory, size), action);
        acc->gpu = memory;
        acc->device = gpu->schedule.device;
        riffle_gpu_require(backend, backend->zero(memory, size), action);
        riffle_gpu_sums header = {.id = acc->id, .sums.formats = has_copies ? RIFFLE_HAS_COPIES : 0};
        riffle_gpu_require(backend, backend->copy(acc->gpu, &header, sizeof header), action);
        riffle_gpu_kept wish = riffle_kept_terms_of_kernels(kept);
        if (wish.room > 0)
            begin_keeping(acc, backend, wish);
    }
    riffle_gpu_unlock();
}

static void add_bits_of(riffle_exact *on_host, uint64_t slots, uint32_t plane, const uint64_t *cells,
                        uint32_t lowest, uint32_t count)
{
    uint64_t *merged = riffle_exact_plane(on_host, slots, plane);
    for (uint64_t slot = 0; slot < slots; slot++)
        merged[slot] += cells[slot] >> lowest & UINT64_MAX >> (64 - count);
    on_host->plane_used[plane] = true;
}

static void add_joint_plane(riffle_exact *on_host, uint64_t slots, uint32_t joint, const uint64_t *cells)
{
    add_bits_of(on_host, slots, riffle_joint_digit(joint), cells, 0, 32);
    add_bits_of(on_host, slots, riffle_joint_digit(joint) + 1, cells, 32, RIFFLE_JOINT_VALUE_BITS - 32);
    add_bits_of(on_host, slots, RIFFLE_PLANE_TERMS, cells, RIFFLE_JOINT_VALUE_BITS,
                64 - RIFFLE_JOINT_VALUE_BITS);
    on_host->has_float_terms = true;
}

static void merge_copies(riffle_exact *on_host, const riffle_gpu_backend *backend, const riffle_acc *acc)
{
    const char *action = "read a sum from the GPU";
    riffle_gpu_copies copies;
    riffle_gpu_require(backend, backend->copy(&copies, riffle_gpu_copies_of(acc), sizeof copies), action);
    for (uint32_t joint = 0; joint < RIFFLE_JOINT_PLANES; joint++) {
        if (!copies.is_busy[joint])
            continue;
        uint64_t *cells = riffle_record_need(malloc(size_of_copies(acc)));
        riffle_gpu_require(
            backend, backend->copy(cells, riffle_gpu_copy_of(acc, joint, 0), size_of_copies(acc)), action);
        for (uint32_t copy = 0; copy < RIFFLE_COPIES; copy++)
            add_joint_plane(on_host, acc->slots, joint, cells + copy * riffle_gpu_copy_cells(acc->slots));
        free(cells);
    }
}

static bool merge(riffle_exact *on_host, const riffle_gpu_backend *backend, const riffle_acc *acc,
                  riffle_gpu_sums *part, uint32_t *formats)
{
    const char *action = "read a sum from the GPU";
    riffle_gpu_sums header;
    riffle_gpu_require(backend, backend->copy(&header, part, sizeof header), action);
    *formats |= header.sums.formats & ~(uint32_t)RIFFLE_HAS_COPIES;
    /* A plane becomes busy only by overflowing its count. */
    if (header.sums.formats & RIFFLE_HAS_COPIES && header.sums.plane_used[RIFFLE_PLANE_TERMS])
        merge_copies(on_host, backend, acc);
    on_host->has_float_terms |= header.sums.has_float_terms;
    if (header.sums.has_bad_slot) {
        on_host->has_bad_slot = true;
        on_host->bad_slot = header.sums.bad_slot;
    }
    bool has_terms = false;
    uint64_t *cells = riffle_record_need(calloc(acc->slots + 1, sizeof *cells));
    for (uint32_t plane = 0; plane < RIFFLE_PLANE_COUNT + RIFFLE_JOINT_PLANES; plane++) {
        bool is_joint = plane >= RIFFLE_PLANE_COUNT;
        if (!(is_joint ? header.joint_used[plane - RIFFLE_PLANE_COUNT] : header.sums.plane_used[plane]))
            continue;
        const uint64_t *on_gpu = riffle_exact_plane(&part->sums, acc->slots, plane);
        riffle_gpu_require(backend, backend->copy(cells, on_gpu, acc->slots * sizeof *cells), action);
        if (is_joint)
            add_joint_plane(on_host, acc->slots, plane - RIFFLE_PLANE_COUNT, cells);
        else
            add_bits_of(on_host, acc->slots, plane, cells, 0, 64);
        has_terms = true;
    }
    uint32_t total_planes = *formats >> RIFFLE_TOTAL_FORMATS_SHIFT ? RIFFLE_GPU_TOTAL_PLANES : 0;
    for (uint32_t plane = RIFFLE_PLANE_TOTALS; plane < RIFFLE_PLANE_TOTALS + total_planes; plane++) {
        const uint64_t *on_gpu = riffle_exact_plane(&part->sums, acc->slots, plane);
        riffle_gpu_require(backend, backend->copy(cells, on_gpu, acc->slots * sizeof *cells), action);
        for (uint64_t slot = 0; slot < acc->slots; slot++)
            riffle_exact_plane(on_host, acc->slots, plane)[slot] |= cells[slot];
    }
    free(cells);
    return has_terms;
}

static void end_keeping(riffle_kept_terms *kept, const riffle_gpu_backend *backend, const riffle_acc *acc)
{
    const char *action = "read a sum's terms from the GPU";
    riffle_gpu_kept header;
    riffle_gpu_require(backend, backend->copy(&header, acc->kept, sizeof header), action);
    uint64_t count = header.count < header.room ? header.count : header.room;
    uint64_t *terms = riffle_record_need(calloc(count + 1, sizeof *terms));
    riffle_gpu_require(backend, backend->copy(terms, acc->kept + 1, count * sizeof *terms), action);
    for (uint64_t i = 0; i < count; i++)
        riffle_kept_terms_add(kept, header.slot, terms[i], false);
    free(terms);
    backend->release(acc->kept);
}

bool riffle_gpu_sums_end(riffle_exact *const on_host[2], riffle_kept_terms *kept, const riffle_acc *acc)
{
    if (!acc->gpu)
        return false;
    riffle_gpu_lock();
    riffle_gpu_settle();
    const riffle_gpu_backend *backend = riffle_gpu_backend_if_present();
    if (!backend || backend->locate(acc->gpu) != RIFFLE_MEMORY_DEVICE)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE, "a sum was lost from the GPU; end it before cudaDeviceReset");
    uint32_t formats = 0;
    bool has_terms = merge(on_host[0], backend, acc, acc->gpu, &formats);
    on_host[0]->formats |= formats;
    if ((formats | formats >> RIFFLE_TOTAL_FORMATS_SHIFT) & RIFFLE_IN_PARTS) {
        if (!riffle_gpu_part(acc, true))
            riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                               "a complex sum on the GPU has %" PRIu64 " slots, and at most %d can be tracked; "
                               "track its real and imaginary parts as two sums",
                               acc->slots, RIFFLE_GPU_COMPLEX_SLOTS);
        merge(on_host[1], backend, acc, riffle_gpu_part(acc, true), &formats);
    }
    if (acc->kept)
        end_keeping(kept, backend, acc);
    keep_as_spare(riffle_gpu_prepare(backend, true), backend, acc);
    riffle_gpu_unlock();
    return has_terms;
}
