#include "interposer/preload/cuda/levers/own_kernels.h"

#include "common/base/embed.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/gpu/gpu.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

RIFFLE_EMBED(riffle_own_kernels_ptx, "interposer/preload/cuda/levers/own_kernels.ptx");

static riffle_own_kernels *load(const riffle_context *context)
{
    riffle_own_kernels *own = riffle_record_need(malloc(sizeof *own));
    void *module,
        *words = mmap(NULL, sizeof *own->words, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *own = (riffle_own_kernels){context->id, context->stream, .words = words};
    if (words == MAP_FAILED ||
        riffle_driver.cuMemHostRegister_v2(words, sizeof *own->words, DRIVER_REGISTER_MAPPED) != 0 ||
        riffle_driver.cuMemHostGetDevicePointer_v2(&own->mapped_words, words, 0) != 0 ||
        riffle_driver.cuModuleLoadData(&module, riffle_own_kernels_ptx) != 0 ||
        riffle_driver.cuModuleGetFunction(&own->gate, module, "riffle_gate") != 0 ||
        riffle_driver.cuEventCreate(&own->events[0], 0) != 0 ||
        riffle_driver.cuEventCreate(&own->events[1], 0) != 0 ||
        riffle_driver.cuEventCreate(&own->lasting_work, DRIVER_EVENT_UNTIMED) != 0 ||
        riffle_driver.cuModuleGetFunction(&own->crowd, module, "riffle_crowd") != 0 ||
        riffle_driver.cuModuleGetFunction(&own->compare, module, "riffle_compare") != 0)
        own->gate = own->crowd = own->compare = NULL;
    else /* so that kernels which need shared memory can run beside it */
        riffle_driver.cuFuncSetAttribute(own->crowd, DRIVER_SHARED_CARVEOUT, 100);
    return own;
}

const riffle_own_kernels *riffle_own_kernels_find(void)
{
    static void *loaded;
    const riffle_context *context = riffle_context_prepare();
    if (!context)
        return NULL;
    riffle_own_kernels **found = riffle_record_need(tsearch(&context->id, &loaded, riffle_compare_site_ids));
    if (*found == (const void *)&context->id)
        *found = load(context);
    return *found;
}

/* A kernel that needs a whole multiprocessor waits for the crowd, so that must not last long. */
void riffle_own_kernels_crowd(const riffle_own_kernels *own, int64_t nanoseconds)
{
    enum { THREADS = 256, LONGEST = 2000000 };
    const riffle_context *context = riffle_context_prepare();
    if (!context)
        return;
    uint64_t memory = context->tables;
    uint32_t length = nanoseconds < LONGEST ? (uint32_t)nanoseconds : LONGEST;
    driver_config config = {.shape = {{context->multiprocessors, 1, 1}, {THREADS, 1, 1}, 0},
                            .stream = own->stream};
    riffle_driver.cuLaunchKernelEx(&config, own->crowd, (void *[]){&memory, &length}, NULL);
}

uint32_t riffle_own_work_begin(void)
{
    uint32_t mode = DRIVER_CAPTURE_RELAXED;
    riffle_gpu_lock();
    riffle_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

void riffle_own_work_end(uint32_t programs_mode)
{
    riffle_driver.cuThreadExchangeStreamCaptureMode(&programs_mode);
    riffle_gpu_unlock();
}
