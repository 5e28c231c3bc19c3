#include "interposer/preload/cuda/levers/snapshots.h"

#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/kernels.h"
#include "interposer/preload/cuda/levers/driver_memory.h"
#include "interposer/preload/cuda/levers/lasting_work.h"
#include "interposer/preload/cuda/levers/regions.h"
#include "interposer/preload/cuda/levers/snapshot_room.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { WORD = 4, ALIGNMENT = 256, THREADS = 256 };

typedef struct {
    riffle_snapshot *snapshot;
    int32_t device;
    bool takes_riffles, spares_pinned;
    uint64_t size; /* of the copies so far */
} listing;

static _Atomic int32_t open_captures;

void riffle_snapshots_note_captures(int32_t change)
{
    open_captures += change;
}

static uint64_t aligned(uint64_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void add_piece(listing *list, uint64_t address, uint64_t size)
{
    riffle_snapshot *snapshot = list->snapshot;
    if ((snapshot->count & (snapshot->count - 1)) == 0)
        snapshot->pieces =
            riffle_record_need(reallocarray(snapshot->pieces, 2 * snapshot->count + 1, sizeof(riffle_piece)));
    snapshot->pieces[snapshot->count++] =
        (riffle_piece){address, list->size, (uint32_t)size, (address | size) % WORD ? 1 : WORD};
    list->size += aligned(size);
}

/* Not one that a reset or an unloading has taken away, nor another GPU's. */
static void add_region(riffle_region *region, void *context)
{
    listing *list = context;
    if (region->is_closed || region->is_riffles != list->takes_riffles)
        return;
    uint32_t attributes[] = {DRIVER_POINTER_MEMORY, DRIVER_POINTER_ON_DEVICE, DRIVER_POINTER_BUFFER,
                             DRIVER_POINTER_MANAGED, DRIVER_POINTER_DEVICE};
    uint32_t memory = 0, is_managed = 0;
    uint64_t address = 0, buffer = 0;
    int32_t device = 0;
    riffle_driver.cuPointerGetAttributes(
        5, attributes, (void *[]){&memory, &address, &buffer, &is_managed, &device}, region->address);
    if (!memory || !address || buffer != region->buffer ||
        (memory == DRIVER_ON_DEVICE && !is_managed && device != list->device) ||
        (memory == DRIVER_ON_HOST && !is_managed && list->spares_pinned && !region->is_riffles))
        return;
    for (uint64_t done = 0; done < region->size; done += RIFFLE_PIECE_SIZE)
        add_piece(list, address + done,
                  region->size - done < RIFFLE_PIECE_SIZE ? region->size - done : RIFFLE_PIECE_SIZE);
}

static uint64_t pieces_at(const riffle_snapshot *snapshot)
{
    return snapshot->room + aligned(RIFFLE_MOST_REPEATS * snapshot->count * sizeof *snapshot->changes);
}

static uint64_t changed_pieces_at(const riffle_snapshot *snapshot)
{
    return pieces_at(snapshot) + aligned(snapshot->count * sizeof *snapshot->pieces);
}

static bool start_comparing(const riffle_snapshot *snapshot, uint64_t pieces, size_t count, uint64_t digests,
                            uint64_t flags)
{
    driver_config config = {.shape = {{(uint32_t)count, 1, 1}, {THREADS, 1, 1}, 0}, .stream = snapshot->stream};
    return riffle_driver.cuLaunchKernelEx(&config, snapshot->kernels->compare,
                                          (void *[]){&pieces, &digests, &flags}, NULL) == 0;
}

/* Some systems let a kernel reach all of the host's memory. Only a parameter that is one word is looked at,
 * since the padding in a structure often holds an old pointer. */
static bool takes_pageable_memory(const riffle_driver_launch *launch, int32_t device)
{
    int32_t can_reach = 0;
    riffle_driver.cuDeviceGetAttribute(&can_reach, DRIVER_REACHES_PAGEABLE_MEMORY, device);
    size_t offset, size;
    for (size_t i = 0; can_reach && launch->arguments &&
                       riffle_driver.cuFuncGetParamInfo(launch->kernel->function, i, &offset, &size) == 0;
         i++) {
        uint64_t word = 0;
        uint32_t attribute = DRIVER_POINTER_MEMORY, memory = 0;
        memcpy(&word, launch->arguments[i], size == sizeof word ? size : 0);
        riffle_driver.cuPointerGetAttributes(1, &attribute, (void *[]){&memory}, word);
        /* The driver reserves its addresses with no access, and a small count may lie inside the program. */
        struct iovec here = {&(char){0}, 1}, there = {riffle_as_pointer(word), 1};
        if (!memory && word >> 32 && process_vm_readv(getpid(), &here, 1, &there, 1, 0) == 1)
            return true;
    }
    return false;
}

static const char *find_obstacle(const riffle_driver_launch *launch, int32_t device)
{
    const riffle_variable *variables;
    size_t count;
    if (launch->obstacle || open_captures > 0)
        return launch->obstacle ? launch->obstacle : "a graph is being captured meanwhile";
    if (!riffle_kernel_variables(launch->kernel, &variables, &count))
        return "its module uses the device's heap, or has variables that riffle cannot find";
    for (size_t i = 0; i < count; i++)
        riffle_regions_add((riffle_region){variables[i].address, .size = variables[i].size});
    return takes_pageable_memory(launch, device)
               ? "it is given the host's ordinary memory, which riffle does not save"
               : riffle_regions_obstacle();
}

static const char *save(riffle_snapshot *snapshot, const riffle_driver_launch *launch, bool spares_pinned)
{
    listing list = {.snapshot = snapshot, .spares_pinned = spares_pinned};
    if (!snapshot->kernels || !snapshot->kernels->compare || riffle_driver.cuCtxGetDevice(&list.device) != 0)
        return "the driver refuses riffle's own kernels";
    if (riffle_has_lasting_work())
        return "an earlier kernel may be waiting for it";
    const char *obstacle = find_obstacle(launch, list.device);
    if (obstacle)
        return obstacle;
    riffle_regions_visit(0, SIZE_MAX, add_region, &list);
    snapshot->result_count = snapshot->count;
    list.takes_riffles = true;
    riffle_regions_visit(0, SIZE_MAX, add_region, &list);
    if (snapshot->count == 0)
        return "it has no memory to write";
    snapshot->changes = riffle_record_need(calloc(snapshot->count, sizeof *snapshot->changes));

    size_t table_size = snapshot->count * sizeof *snapshot->pieces;
    uint64_t before_copies = changed_pieces_at(snapshot) + aligned(table_size);
    if (riffle_driver.cuCtxSynchronize() != 0)
        return "the GPU has faulted";
    if (!(snapshot->room = riffle_room_take(snapshot->kernels->context_id, before_copies + list.size)))
        return "the GPU has no room for a copy of the program's memory; try a smaller input";
    for (size_t i = 0; i < snapshot->count; i++)
        snapshot->pieces[i].copy += snapshot->room + before_copies;
    bool is_saved = riffle_driver.cuMemcpyHtoDAsync_v2(pieces_at(snapshot), snapshot->pieces, table_size,
                                                       snapshot->stream) == 0 &&
                    start_comparing(snapshot, pieces_at(snapshot), snapshot->count, 0, 0);
    return is_saved ? NULL : "the driver refuses its stream";
}

const char *riffle_snapshot_take(riffle_snapshot *snapshot, const riffle_driver_launch *launch,
                                 bool spares_pinned)
{
    *snapshot = (riffle_snapshot){.kernels = riffle_own_kernels_find(), .stream = launch->stream};
    const char *obstacle = save(snapshot, launch, spares_pinned);
    if (obstacle)
        riffle_snapshot_free(snapshot);
    return obstacle;
}

static bool sum_changes(riffle_snapshot *snapshot, riffle_changes *total, uint64_t flags)
{
    *total = (riffle_changes){0};
    size_t size = snapshot->count * sizeof *snapshot->changes;
    if (riffle_driver.cuMemsetD8Async(snapshot->room, 0, size, snapshot->stream) != 0 ||
        !start_comparing(snapshot, pieces_at(snapshot), snapshot->count, snapshot->room, flags) ||
        riffle_driver.cuMemcpyDtoHAsync_v2(snapshot->changes, snapshot->room, size, snapshot->stream) != 0 ||
        riffle_driver.cuStreamSynchronize(snapshot->stream) != 0)
        return false;
    for (size_t i = 0; i < snapshot->result_count; i++) {
        total->placed += snapshot->changes[i].placed;
        total->values += snapshot->changes[i].values;
    }
    return true;
}

bool riffle_snapshot_restore(riffle_snapshot *snapshot, riffle_changes *total)
{
    return sum_changes(snapshot, total, RIFFLE_COMPARE_RESTORES | RIFFLE_COMPARE_DIGESTS);
}

bool riffle_snapshot_digest(riffle_snapshot *snapshot, riffle_changes *total)
{
    return sum_changes(snapshot, total, RIFFLE_COMPARE_DIGESTS);
}

/* `digests` has one for each piece that was changed. Returns whether any of the program's own differs. */
static bool spread(riffle_changes *other, const riffle_snapshot *snapshot, const riffle_changes *digests)
{
    bool differs = false;
    for (size_t i = 0; i < snapshot->result_count; i++) {
        other[i] = snapshot->changes[i].placed ? *digests++ : snapshot->changes[i];
        differs |= other[i].placed != snapshot->changes[i].placed;
    }
    return differs;
}

bool riffle_snapshot_repeat(riffle_changes *other, const riffle_snapshot *snapshot,
                            const riffle_driver_launch *launch, uint32_t times, int64_t crowded_nanoseconds)
{
    riffle_piece *changed = riffle_record_need(calloc(snapshot->count, sizeof *changed));
    size_t count = 0;
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->changes[i].placed)
            changed[count++] = snapshot->pieces[i];
    size_t size = count * sizeof *other;
    riffle_changes *digests = riffle_record_need(calloc(times * count + 1, sizeof *digests));
    void *stream = snapshot->stream;
    uint64_t table = changed_pieces_at(snapshot);
    bool is_well = count == 0 ||
                   (riffle_driver.cuMemcpyHtoDAsync_v2(table, changed, count * sizeof *changed, stream) == 0 &&
                    riffle_driver.cuMemsetD8Async(snapshot->room, 0, times * size, stream) == 0);
    if (crowded_nanoseconds > 0)
        riffle_own_kernels_crowd(snapshot->kernels, crowded_nanoseconds);
    for (uint32_t done = 0; is_well && done < times; done++)
        is_well = launch->submit(launch, launch->handle, launch->arguments, launch->extra) == 0 &&
                  (count == 0 || start_comparing(snapshot, table, count, snapshot->room + done * size,
                                                 RIFFLE_COMPARE_RESTORES | RIFFLE_COMPARE_DIGESTS));
    is_well = is_well && (count == 0 || riffle_driver.cuMemcpyDtoHAsync_v2(digests, snapshot->room,
                                                                           times * size, stream) == 0);
    is_well &= riffle_driver.cuStreamSynchronize(stream) == 0;
    for (uint32_t done = 0; is_well && done < times && !spread(other, snapshot, digests + done * count);)
        done++;
    free(digests);
    free(changed);
    return is_well;
}

void riffle_snapshot_free(riffle_snapshot *snapshot)
{
    const riffle_selection *selection = riffle_selection_get();
    if (snapshot->room)
        riffle_room_give_back(selection && selection->most_repeats > 0);
    free(snapshot->pieces);
    free(snapshot->changes);
    *snapshot = (riffle_snapshot){0};
}
