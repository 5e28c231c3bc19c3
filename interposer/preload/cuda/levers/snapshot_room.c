#include "interposer/preload/cuda/levers/snapshot_room.h"

#include "interposer/preload/cuda/levers/driver_memory.h"
#include "interposer/preload/cuda/levers/lasting_work.h"
#include "interposer/preload/cuda/levers/own_kernels.h"

/* A launch may have to load its kernel, or to enlarge its threads' stacks. */
#define LEFT_FREE (UINT64_C(256) << 20)

static struct {
    _Atomic uint64_t address;
    uint64_t size, context_id, buffer;
    bool leaves_plenty; /* for what the driver allocates unasked */
} room;

/* After a reset, the address may be the program's. */
static uint64_t buffer_at(uint64_t address)
{
    uint64_t buffer = 0;
    riffle_driver.cuPointerGetAttributes(1, (uint32_t[]){DRIVER_POINTER_BUFFER}, (void *[]){&buffer}, address);
    return buffer;
}

static void release(void)
{
    if (!room.address || riffle_has_lasting_work())
        return;
    if (buffer_at(room.address) == room.buffer)
        riffle_driver.cuMemFree_v2(room.address);
    room.address = 0;
}

uint64_t riffle_room_take(uint64_t context_id, uint64_t size)
{
    if (room.address && room.context_id == context_id && room.size >= size)
        return room.address;
    release();
    size_t free_bytes = 0, total_bytes = 0;
    uint64_t address;
    riffle_driver.cuMemGetInfo_v2(&free_bytes, &total_bytes);
    if (free_bytes < size + LEFT_FREE || riffle_driver.cuMemAlloc_v2(&address, size) != 0)
        return 0;
    room.size = size;
    room.context_id = context_id;
    room.buffer = buffer_at(address);
    room.leaves_plenty = free_bytes - size > total_bytes / 8;
    room.address = address;
    return address;
}

void riffle_room_give_back(bool expects_more)
{
    if (!expects_more || !room.leaves_plenty)
        release();
}

void riffle_room_make_way(void)
{
    if (!room.address)
        return;
    uint32_t mode = riffle_own_work_begin();
    release();
    riffle_own_work_end(mode);
}
