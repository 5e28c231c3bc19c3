/* Every way in which a program gets memory that its kernels can reach, and gives it back. */
#include "interposer/preload/base/record.h"
#include "interposer/preload/cuda/hooks.h"
#include "interposer/preload/cuda/levers/cupy_pool.h"
#include "interposer/preload/cuda/levers/driver_memory.h"
#include "interposer/preload/cuda/levers/fresh_memory.h"
#include "interposer/preload/cuda/levers/own_kernels.h"
#include "interposer/preload/cuda/levers/regions.h"
#include "interposer/preload/cuda/levers/snapshot_room.h"
#include "interposer/preload/cuda/levers/streams.h"
#include "interposer/preload/cuda/levers/watched_copies.h"
#include "interposer/preload/gpu/gpu.h"

#include <search.h>
#include <stdlib.h>

static void *unmapped_handles; /* of physical memory that has never been mapped */

static void add_region(uint64_t address, size_t size, bool is_closed)
{
    riffle_region region = {address, size, .is_riffles = riffle_gpu_is_locked_here(), .is_closed = is_closed};
    riffle_gpu_lock();
    riffle_regions_add(region);
    riffle_gpu_unlock();
    if (riffle_copies_are_watched())
        riffle_copies_note_memory(address, size);
}

static void add_fresh_region(uint64_t address, size_t size)
{
    add_region(address, size, false);
    if (riffle_gpu_is_locked_here())
        return;
    riffle_fresh_fill(address, size);
    riffle_cupy_pool_follow();
}

static uint32_t allocate(riffle_hooked real, uint64_t *address, size_t size)
{
    riffle_room_make_way();
    uint32_t status = RIFFLE_CALL_DRIVER(real, (uint64_t *, size_t), address, size);
    if (status == 0 && size > 0 && riffle_driver_is_usable())
        add_fresh_region(*address, size);
    return status;
}

/* A large block has pages of its own, which start as zeros, and writing them would move them to the GPU. Here
 * and below, a form with fewer parameters takes no harm from more. */
static uint32_t allocate_for_host(riffle_hooked real, uint64_t *address, size_t size, uint32_t flags)
{
    enum { LARGE = 2 << 20 };
    uint32_t status = RIFFLE_CALL_DRIVER(real, (uint64_t *, size_t, uint32_t), address, size, flags);
    if (status != 0 || size == 0 || !riffle_driver_is_usable())
        return status;
    if (size < LARGE || riffle_fresh_is_varied())
        add_fresh_region(*address, size);
    else
        add_region(*address, size, false);
    return status;
}

static uint32_t allocate_rows(riffle_hooked real, uint64_t *address, size_t *pitch, size_t width, size_t height,
                              uint32_t element)
{
    riffle_room_make_way();
    uint32_t status = RIFFLE_CALL_DRIVER(real, (uint64_t *, size_t *, size_t, size_t, uint32_t), address, pitch,
                                         width, height, element);
    if (status == 0 && riffle_driver_is_usable())
        add_fresh_region(*address, *pitch * height);
    return status;
}

/* What a graph allocates exists only while the graph says so. */
static uint32_t allocate_in_stream(riffle_hooked real, uint64_t *address, size_t size, void *third,
                                   void *stream)
{
    riffle_room_make_way();
    uint32_t status =
        RIFFLE_CALL_DRIVER(real, (uint64_t *, size_t, void *, void *), address, size, third, stream);
    uint32_t capture = 0;
    stream = riffle_hooked_stream(real, stream);
    if (status != 0 || size == 0 || !riffle_driver_is_usable())
        return status;
    if (riffle_driver.cuStreamIsCapturing(stream, &capture) != 0 || capture != 0) {
        riffle_regions_note_obstacle("a graph allocates memory");
        return status;
    }
    add_region(*address, size, false);
    riffle_fresh_fill_in_stream(*address, size, stream);
    return status;
}

/* A program may take all that is free, so riffle takes its own room first. */
static uint32_t measure(riffle_hooked real, size_t *free_bytes, size_t *total)
{
    riffle_room_make_way();
    if (riffle_driver_is_usable()) {
        uint32_t mode = riffle_own_work_begin();
        riffle_own_kernels_find();
        riffle_own_work_end(mode);
    }
    return RIFFLE_CALL_DRIVER(real, (size_t *, size_t *), free_bytes, total);
}

static uint32_t pin(riffle_hooked real, uint64_t address, size_t size, uint32_t flags)
{
    uint32_t status = RIFFLE_CALL_DRIVER(real, (uint64_t, size_t, uint32_t), address, size, flags);
    if (status != 0 || !riffle_driver_is_usable())
        return status;
    if (flags & DRIVER_REGISTER_DEVICE_MEMORY)
        riffle_regions_note_obstacle("the program maps another device's memory");
    else
        add_region(address, size, false);
    return status;
}

/* A kernel of another module can then be given its address. */
static uint32_t find_variable(riffle_hooked real, uint64_t *address, size_t *size, void *module,
                              const char *name)
{
    size_t found = 0;
    uint32_t status =
        RIFFLE_CALL_DRIVER(real, (uint64_t *, size_t *, void *, const char *), address, &found, module, name);
    if (status == 0 && size)
        *size = found;
    if (status == 0 && address && found > 0 && riffle_driver_is_usable())
        add_region(*address, found, false);
    return status;
}

static uint32_t release(riffle_hooked real, uint64_t address, size_t size, uint64_t second, bool waits)
{
    if (waits)
        riffle_streams_note_wait();
    if (riffle_driver_is_usable()) {
        riffle_gpu_lock();
        riffle_regions_remove(address, size);
        riffle_gpu_unlock();
    }
    return RIFFLE_CALL_DRIVER(real, (uint64_t, uint64_t), address, second);
}

static int compare_handles(const void *first, const void *second)
{
    return ((uintptr_t)first > (uintptr_t)second) - ((uintptr_t)first < (uintptr_t)second);
}

static uint32_t create(riffle_hooked real, void **handle, size_t size, const void *properties, uint64_t flags)
{
    riffle_room_make_way();
    uint32_t status =
        RIFFLE_CALL_DRIVER(real, (void **, size_t, const void *, uint64_t), handle, size, properties, flags);
    if (status == 0 && riffle_driver_is_usable()) {
        riffle_gpu_lock();
        riffle_record_need(tsearch(*handle, &unmapped_handles, compare_handles));
        riffle_gpu_unlock();
    }
    return status;
}

static uint32_t map(riffle_hooked real, uint64_t address, size_t size, size_t offset, void *handle,
                    uint64_t flags)
{
    uint32_t status = RIFFLE_CALL_DRIVER(real, (uint64_t, size_t, size_t, void *, uint64_t), address, size,
                                         offset, handle, flags);
    if (status != 0 || !riffle_driver_is_usable())
        return status;
    riffle_gpu_lock();
    bool is_fresh = tdelete(handle, &unmapped_handles, compare_handles);
    riffle_gpu_unlock();
    if (is_fresh)
        add_region(address, size, true);
    else
        riffle_regions_note_obstacle("the program maps memory twice, or shares it with another process");
    return status;
}

static void open_region(riffle_region *region, void *unused)
{
    (void)unused;
    if (region->is_closed)
        riffle_fresh_fill(region->address, region->size);
    region->is_closed = false;
}

static uint32_t grant_access(riffle_hooked real, uint64_t address, size_t size, const driver_access *grants,
                             size_t count)
{
    uint32_t status = RIFFLE_CALL_DRIVER(real, (uint64_t, size_t, const driver_access *, size_t), address, size,
                                         grants, count);
    int32_t device;
    if (status != 0 || !riffle_driver_is_usable() || riffle_driver.cuCtxGetDevice(&device) != 0)
        return status;
    riffle_gpu_lock();
    for (const driver_access *grant = grants; grant < grants + count; grant++) {
        bool is_here = grant->location_type == DRIVER_LOCATION_DEVICE && grant->location == device;
        if (is_here && grant->flags == DRIVER_ACCESS_WRITE)
            riffle_regions_visit(address, size, open_region, NULL);
        else if (is_here && grant->flags == 0)
            riffle_regions_remove(address, size);
        else if (!is_here && grant->location_type == DRIVER_LOCATION_DEVICE)
            riffle_regions_note_obstacle("kernels can reach another GPU");
    }
    riffle_gpu_unlock();
    return status;
}

RIFFLE_HOOK(cuMemGetInfo_v2, 3020, measure, (size_t * free_bytes, size_t *total), (free_bytes, total))
RIFFLE_HOOK(cuMemAlloc_v2, 3020, allocate, (uint64_t * address, size_t size), (address, size))
RIFFLE_HOOK(cuMemAllocManaged, 6000, allocate_for_host, (uint64_t * address, size_t size, uint32_t flags),
            (address, size, flags))
RIFFLE_HOOK(cuMemAllocHost_v2, 3020, allocate_for_host, (uint64_t * address, size_t size), (address, size, 0))
RIFFLE_HOOK(cuMemHostAlloc, 2020, allocate_for_host, (uint64_t * address, size_t size, uint32_t flags),
            (address, size, flags))
RIFFLE_HOOK(cuMemAllocPitch_v2, 3020, allocate_rows,
            (uint64_t * address, size_t *pitch, size_t width, size_t height, uint32_t element),
            (address, pitch, width, height, element))
RIFFLE_STREAM_HOOK(cuMemAllocAsync, _ptsz, 11020, allocate_in_stream,
                   (uint64_t * address, size_t size, void *stream), (address, size, stream, stream))
RIFFLE_STREAM_HOOK(cuMemAllocFromPoolAsync, _ptsz, 11020, allocate_in_stream,
                   (uint64_t * address, size_t size, void *pool, void *stream), (address, size, pool, stream))
RIFFLE_HOOK(cuMemHostRegister_v2, 6050, pin, (uint64_t address, size_t size, uint32_t flags),
            (address, size, flags))
RIFFLE_HOOK(cuMemCreate, 10020, create, (void **handle, size_t size, const void *properties, uint64_t flags),
            (handle, size, properties, flags))
RIFFLE_HOOK(cuMemMap, 10020, map, (uint64_t address, size_t size, size_t offset, void *handle, uint64_t flags),
            (address, size, offset, handle, flags))
RIFFLE_HOOK(cuMemSetAccess, 10020, grant_access,
            (uint64_t address, size_t size, const driver_access *grants, size_t count),
            (address, size, grants, count))
RIFFLE_HOOK(cuModuleGetGlobal_v2, 3020, find_variable,
            (uint64_t * address, size_t *size, void *module, const char *name), (address, size, module, name))
RIFFLE_HOOK(cuLibraryGetGlobal, 12000, find_variable,
            (uint64_t * address, size_t *size, void *module, const char *name), (address, size, module, name))
RIFFLE_HOOK(cuLibraryGetManaged, 12000, find_variable,
            (uint64_t * address, size_t *size, void *module, const char *name), (address, size, module, name))

RIFFLE_HOOK(cuMemFree_v2, 3020, release, (uint64_t address), (address, 1, 0, true))
RIFFLE_HOOK(cuMemFreeHost, 2000, release, (uint64_t address), (address, 1, 0, true))
RIFFLE_HOOK(cuMemHostUnregister, 4000, release, (uint64_t address), (address, 1, 0, true))
RIFFLE_HOOK(cuMemUnmap, 10020, release, (uint64_t address, size_t size), (address, size, size, false))
RIFFLE_STREAM_HOOK(cuMemFreeAsync, _ptsz, 11020, release, (uint64_t address, uint64_t stream),
                   (address, 1, stream, false))
