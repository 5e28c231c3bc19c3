/* A stand-in for the CUDA driver, whose device is the host. A kernel is a function of three words. */
#ifndef RIFFLE_TESTS_STAND_IN_H
#define RIFFLE_TESTS_STAND_IN_H

#include "interposer/preload/cuda/driver.h"
#include "interposer/preload/cuda/levers/driver_memory.h"

typedef struct {
    char name[32]; /* first, so that cuModuleGetFunction finds the kernel by it */
    void (*run)(void *first, void *second, void *third, uint32_t blocks);
} stand_in_kernel;

uint32_t cuDeviceGetAttribute(int32_t *value, uint32_t attribute, int32_t device);
uint32_t cuMemAlloc_v2(void *address, size_t size);
uint32_t cuMemAllocHost_v2(void *address, size_t size);
uint32_t cuMemFree_v2(void *address);
uint32_t cuStreamCreate(void **stream, uint32_t flags);
uint32_t cuStreamSynchronize(void *stream);
uint32_t cuCtxSynchronize(void);
uint32_t cuEventRecord(void **event, void *stream);
uint32_t cuStreamWaitEvent(void *stream, void **event, uint32_t flags);
uint32_t cuMemcpy(void *target, const void *source, size_t size);
uint32_t cuMemcpyHtoD_v2(void *target, const void *source, size_t size);
uint32_t cuMemcpyDtoH_v2(void *target, const void *source, size_t size);
uint32_t cuMemcpyDtoHAsync_v2(void *target, const void *source, size_t size, void *stream);
uint32_t cuMemcpy3D_v2(const driver_copy_3d *box);
uint32_t cuLaunchKernel(const stand_in_kernel *kernel, uint32_t gx, uint32_t gy, uint32_t gz, uint32_t bx,
                        uint32_t by, uint32_t bz, uint32_t shared, void *stream, void **arguments,
                        void **extra);

uint32_t cuModuleLoadData(void **module, const void *image);
uint32_t cuModuleGetFunction(const stand_in_kernel **kernel, void *module, const char *name);
uint32_t cuModuleGetGlobal_v2(void *address, size_t *size, void *module, const char *name);

/* As PyTorch's allocator reports a block that it gives out. The device is its type and its index, a byte each.
 */
void stand_in_report_block(void *block, int64_t size, size_t allocated, size_t reserved,
                           uint16_t device) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");

/* The module's one variable, which kernels reach with no argument. */
#define STAND_IN_IMAGE ".version 8.0\n.target sm_90\n.address_size 64\n.global .u32 counter;\n"
uint32_t *stand_in_counter(void);

/* Whether riffle has started a crowd since a kernel last asked. */
bool stand_in_take_crowd(void);

#define LAUNCH(module, function, blocks, stream, first, second, third)                        \
    do {                                                                                      \
        static const stand_in_kernel kernel = {#function, function}, *found;                  \
        void *words[] = {first, second, third}, *arguments[] = {words, words + 1, words + 2}; \
        cuModuleGetFunction(&found, module, kernel.name);                                     \
        cuLaunchKernel(found, blocks, 1, 1, 32, 1, 1, 0, stream, arguments, NULL);            \
    } while (0)

#endif
