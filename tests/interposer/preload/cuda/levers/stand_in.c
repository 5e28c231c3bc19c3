/* Work runs as soon as it is given, unless riffle has held its stream back: then it waits until something
 * waits for it. Fresh memory differs from process to process. */
#include "tests/interposer/preload/cuda/levers/stand_in.h"

#include "interposer/preload/cuda/levers/own_kernels.h"
#include "scheduler/philox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BLOCKS = 4096, MOST_STREAMS = 16, MOST_WAITING = 256, OUT_OF_MEMORY = 2, MULTIPROCESSORS = 100 };

typedef struct {
    void (*run)(void *first, void *second, void *third, uint32_t blocks);
    void *words[3];
    uint32_t blocks;
} work;

typedef struct {
    bool is_held;
    uint32_t count;
    work waiting[MOST_WAITING];
} queue;

static struct {
    char *start;
    size_t size;
    uint32_t memory;
} blocks[MOST_BLOCKS];
static uint32_t block_count, stream_count = 1;
static size_t bytes_on_device;
static queue streams[MOST_STREAMS];

static queue *queue_of(void *stream)
{
    return (uintptr_t)stream > DRIVER_PER_THREAD_STREAM ? stream : streams;
}

static uint32_t drain(queue *stream)
{
    for (work *next = stream->waiting; next < stream->waiting + stream->count; next++)
        next->run(next->words[0], next->words[1], next->words[2], next->blocks);
    *stream = (queue){0};
    return 0;
}

static uint32_t give(void *stream, work given)
{
    queue *to = queue_of(stream);
    to->waiting[to->count++] = given;
    return to->is_held && to->count < MOST_WAITING ? 0 : drain(to);
}

uint32_t cuStreamSynchronize(void *stream)
{
    return drain(queue_of(stream));
}

uint32_t cuCtxSynchronize(void)
{
    for (uint32_t i = 0; i < stream_count; i++)
        drain(&streams[i]);
    return 0;
}

uint32_t cuStreamCreate(void **stream, uint32_t flags)
{
    *stream = &streams[stream_count++];
    return 0;
}

uint32_t cuStreamGetId(void *stream, uint64_t *id)
{
    *id = (uint64_t)(queue_of(stream) - streams);
    return 0;
}

uint32_t cuEventCreate(void **event, uint32_t flags)
{
    return !(*event = malloc(sizeof(void *)));
}

uint32_t cuEventRecord(void **event, void *stream)
{
    *event = stream;
    return 0;
}

uint32_t cuStreamWaitEvent(void *stream, void **event, uint32_t flags)
{
    return drain(queue_of(*event));
}

static size_t capacity(void)
{
    const char *megabytes = getenv("STAND_IN_MEGABYTES");
    return megabytes ? strtoull(megabytes, NULL, 10) << 20 : SIZE_MAX / 2;
}

uint32_t cuMemGetInfo_v2(size_t *free_bytes, size_t *total)
{
    *total = capacity();
    *free_bytes = capacity() - bytes_on_device;
    return 0;
}

static uint32_t allocate(void *address, size_t size, uint32_t memory)
{
    if (memory == DRIVER_ON_DEVICE && bytes_on_device + size > capacity())
        return OUT_OF_MEMORY;
    bytes_on_device += memory == DRIVER_ON_DEVICE ? size : 0;
    size_t shift = (size_t)getpid() % 256 * 16, spoiled = size < 4096 ? size : 4096;
    char *mapped = mmap(NULL, size + shift, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    blocks[block_count].start = *(char **)address = mapped + shift;
    for (size_t i = 0; i < spoiled; i++)
        mapped[shift + i] = (char)getpid();
    blocks[block_count].size = size;
    blocks[block_count++].memory = memory;
    return 0;
}

uint32_t cuMemAlloc_v2(void *address, size_t size)
{
    return allocate(address, size, DRIVER_ON_DEVICE);
}

uint32_t cuMemAllocHost_v2(void *address, size_t size)
{
    return allocate(address, size, DRIVER_ON_HOST);
}

uint32_t cuMemFree_v2(void *address)
{
    for (uint32_t i = 0; i < block_count; i++)
        if (blocks[i].start == address) {
            bytes_on_device -= blocks[i].size;
            blocks[i].size = 0;
        }
    return 0;
}

uint32_t cuPointerGetAttributes(uint32_t count, const uint32_t *attributes, void **values, const char *address)
{
    uint32_t found = 0;
    while (found < block_count && (size_t)(address - blocks[found].start) >= blocks[found].size)
        found++;
    for (uint32_t i = 0; i < count; i++) {
        if (attributes[i] == DRIVER_POINTER_BUFFER)
            *(uint64_t *)values[i] = found < block_count ? found + 1 : 0;
        else if (attributes[i] == DRIVER_POINTER_ON_DEVICE)
            *(const char **)values[i] = address;
        else
            *(uint32_t *)values[i] = attributes[i] == DRIVER_POINTER_MEMORY ? blocks[found].memory : 0;
    }
    return 0;
}

static void copy(void *target, void *source, void *size, uint32_t unused)
{
    memcpy(target, source, (size_t)size);
}

uint32_t cuMemcpyDtoHAsync_v2(void *target, const void *source, size_t size, void *stream)
{
    return give(stream, (work){copy, {target, (void *)source, (char *)NULL + size}});
}

uint32_t cuMemcpy(void *target, const void *source, size_t size)
{
    drain(streams);
    memcpy(target, source, size);
    return 0;
}

__typeof__(cuMemcpy) cuMemcpyHtoD_v2 __attribute__((alias("cuMemcpy"))),
    cuMemcpyDtoH_v2 __attribute__((alias("cuMemcpy")));
__typeof__(cuMemcpyDtoHAsync_v2) cuMemcpyHtoDAsync_v2 __attribute__((alias("cuMemcpyDtoHAsync_v2"))),
    cuMemcpyAsync __attribute__((alias("cuMemcpyDtoHAsync_v2")));

static char *row_of(const driver_box *box, size_t layer, size_t row)
{
    char *base =
        (char *)NULL + (box->location.memory == DRIVER_ON_HOST ? box->location.host : box->location.device);
    return base + ((box->z + layer) * box->height + box->y + row) * box->pitch + box->x;
}

uint32_t cuMemcpy3D_v2(const driver_copy_3d *box)
{
    for (size_t layer = 0; layer < box->depth; layer++)
        for (size_t row = 0; row < box->height; row++)
            memcpy(row_of(&box->target, layer, row), row_of(&box->source, layer, row), box->width);
    return 0;
}

uint32_t cuMemsetD8Async(void *address, uint8_t byte, size_t size, void *stream)
{
    memset(address, byte, size);
    return 0;
}

static void call_host(void *function, void *argument, void *unused, uint32_t blocks)
{
    ((void (*)(void *))function)(argument);
}

uint32_t cuLaunchHostFunc(void *stream, void *function, void *argument)
{
    return give(stream, (work){call_host, {function, argument}});
}

uint32_t cuLaunchKernel(const stand_in_kernel *kernel, uint32_t gx, uint32_t gy, uint32_t gz, uint32_t bx,
                        uint32_t by, uint32_t bz, uint32_t shared, void *stream, void **arguments, void **extra)
{
    void *const *const *words = (void *const *const *)arguments;
    return give(stream, (work){kernel->run, {*words[0], *words[1], *words[2]}, gx});
}

/* As riffle_compare does. */
static void compare(void *pieces, void *digests, void *flags, uint32_t count)
{
    bool restores = (uintptr_t)flags & RIFFLE_COMPARE_RESTORES;
    riffle_changes unused = {0};
    for (uint32_t i = 0; i < count; i++) {
        const riffle_piece *piece = (const riffle_piece *)pieces + i;
        riffle_changes *changes =
            (uintptr_t)flags & RIFFLE_COMPARE_DIGESTS ? (riffle_changes *)digests + i : &unused;
        uint8_t *memory = (uint8_t *)piece->memory, *saved = (uint8_t *)piece->copy;
        for (uint32_t at = 0, live = 0; at < piece->size; at += piece->width) {
            if (memcmp(memory + at, saved + at, piece->width) == 0)
                continue;
            memcpy(&live, memory + at, piece->width);
            changes->values += live ? riffle_mix(0, live) : 0;
            changes->placed += riffle_mix(piece->memory + at, live);
            memcpy((restores ? memory : saved) + at, (restores ? saved : memory) + at, piece->width);
        }
    }
}

static const stand_in_kernel own_gate = {"riffle_gate", NULL}, own_crowd = {"riffle_crowd", NULL},
                             own_compare = {"riffle_compare", compare};

static bool is_crowded;

bool stand_in_take_crowd(void)
{
    bool was_crowded = is_crowded;
    is_crowded = false;
    return was_crowded;
}

uint32_t cuLaunchKernelEx(const driver_config *config, const stand_in_kernel *kernel, void ***arguments)
{
    queue_of(config->stream)->is_held |= kernel == &own_gate;
    is_crowded |= kernel == &own_crowd;
    if (kernel == &own_gate || kernel == &own_crowd)
        return 0;
    return give(config->stream,
                (work){kernel->run, {*arguments[0], *arguments[1], *arguments[2]}, config->shape.grid[0]});
}

static char the_module;

uint32_t cuModuleLoadData(void **module, const void *image)
{
    *module = &the_module;
    return 0;
}

uint32_t cuFuncGetModule(void **module, void *kernel)
{
    *module = &the_module;
    return 0;
}

uint32_t cuModuleGetFunction(const stand_in_kernel **kernel, void *module, const char *name)
{
    *kernel = strcmp(name, own_gate.name) == 0      ? &own_gate
              : strcmp(name, own_crowd.name) == 0   ? &own_crowd
              : strcmp(name, own_compare.name) == 0 ? &own_compare
                                                    : (const void *)name;
    return strchr(name, '$') ? DRIVER_NOT_FOUND : 0;
}

uint32_t *stand_in_counter(void)
{
    static uint32_t *counter;
    if (!counter && allocate(&counter, sizeof *counter, DRIVER_ON_DEVICE) == 0 && counter)
        *counter = 0;
    return counter;
}

uint32_t cuModuleGetGlobal_v2(void *address, size_t *size, void *module, const char *name)
{
    if (strcmp(name, "counter") != 0)
        return DRIVER_NOT_FOUND;
    *(uint32_t **)address = stand_in_counter();
    *size = sizeof(uint32_t);
    return 0;
}

uint32_t cuFuncGetName(const char **name, const stand_in_kernel *kernel)
{
    *name = kernel->name;
    return 0;
}

uint32_t cuDeviceGetAttribute(int32_t *value, uint32_t attribute, int32_t device)
{
    *value = attribute == DRIVER_MULTIPROCESSORS ? MULTIPROCESSORS : 0;
    return 0;
}

uint32_t cuMemHostGetDevicePointer_v2(void **on_device, void *on_host, uint32_t flags)
{
    *on_device = on_host;
    return 0;
}

uint32_t cuCtxGetCurrent(void **context)
{
    *context = streams;
    return 0;
}

uint32_t cuCtxGetId(void *context, uint64_t *id)
{
    *id = 1;
    return 0;
}

void stand_in_report_block(void *block, int64_t size, size_t allocated, size_t reserved, uint16_t device)
{
    printf("profiled %d\n", (int32_t)size);
}

void *current_stream(void) __asm__("_ZN3c104cuda20getCurrentCUDAStreamEa");
void *current_stream(void)
{
    return NULL;
}

void *stream_handle(void) __asm__("_ZNK3c104cuda10CUDAStream6streamEv")
    __attribute__((alias("_ZN3c104cuda20getCurrentCUDAStreamEa")));

static uint32_t succeed(void)
{
    return 0;
}

#define SUCCEEDS(name) uint32_t name(void) __attribute__((alias("succeed")));
SUCCEEDS(cuCtxGetDevice)
SUCCEEDS(cuEventElapsedTime)
SUCCEEDS(cuMemHostRegister_v2)
SUCCEEDS(cuMemsetD32Async)
SUCCEEDS(cuStreamIsCapturing)
SUCCEEDS(cuThreadExchangeStreamCaptureMode)
