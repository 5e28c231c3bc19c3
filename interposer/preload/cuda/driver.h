/* As much of the CUDA driver's interface as riffle uses, so that it builds without the toolkit. Handles are
 * pointers, and a status of 0 is success. The tests' driver_layout.cu checks all this against cuda.h. */
#ifndef RIFFLE_CUDA_DRIVER_H
#define RIFFLE_CUDA_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DRIVER_REGISTERS = 4,
    DRIVER_PTX_VERSION = 5,
    DRIVER_BINARY_VERSION = 6,
    DRIVER_MOST_DYNAMIC_SHARED = 8,
    DRIVER_SHARED_CARVEOUT = 9,
    DRIVER_CLUSTER_WIDTH = 11,
    DRIVER_CLUSTER_HEIGHT = 12,
    DRIVER_CLUSTER_DEPTH = 13,
    DRIVER_LARGE_CLUSTERS = 14,
    DRIVER_MULTIPROCESSORS = 16,
    DRIVER_LAUNCH_COOPERATIVE = 2,
    DRIVER_LAUNCH_CLUSTER = 4,
    DRIVER_LAUNCH_UPDATABLE = 13,
    DRIVER_NOT_FOUND = 500,
    DRIVER_NOT_READY = 600,
    DRIVER_CAPTURE_INVALIDATED = 901,
    DRIVER_PTX_TOO_NEW = 222,
    DRIVER_EAGER = 1,
    DRIVER_JIT_ERROR_LOG = 5,
    DRIVER_JIT_ERROR_LOG_SIZE = 6,
    DRIVER_JIT_LINE_INFO = 13,
    DRIVER_NODE_KERNEL = 0,
    DRIVER_NODE_COPY = 1,
    DRIVER_NODE_MEMSET = 2,
    DRIVER_NODE_GRAPH = 4,
    DRIVER_NODE_EMPTY = 5,
    DRIVER_NODE_CONDITIONAL = 13,
    DRIVER_EXTRA_BUFFER = 1,
    DRIVER_CAPTURE_RELAXED = 2,
    DRIVER_STREAM_NON_BLOCKING = 1,
    DRIVER_EVENT_UNTIMED = 2,
    DRIVER_REGISTER_MAPPED = 2,
    DRIVER_PER_THREAD_FLAG = 2,
    DRIVER_PER_THREAD_STREAM = 2
};

typedef struct {
    uint32_t grid[3], block[3], shared;
} driver_shape;

typedef union {
    uint32_t words[16];
    void *aligned;
} driver_value;

typedef struct {
    uint32_t id;
    driver_value value;
} driver_attribute;

typedef struct {
    driver_shape shape;
    void *stream;
    const driver_attribute *attributes;
    uint32_t attribute_count;
} driver_config;

typedef struct {
    void *function;
    driver_shape shape;
    void **arguments, **extra;
    void *kernel, *context;
} driver_node;

typedef struct {
    uint32_t type, reserved[3];
    union {
        driver_node kernel;
        void *graph;
        struct {
            uint64_t handle;
            uint32_t type, count;
            void **bodies;
        } conditional;
        uint64_t words[30];
    };
} driver_any_node;

typedef struct {
    void *function;
    driver_shape shape;
    void *stream, **arguments;
} driver_device_launch;

/* clang-format off */
#define RIFFLE_DRIVER_CALLS(X) \
    X(cuCtxGetCurrent, void **) \
    X(cuCtxPushCurrent_v2, void *) \
    X(cuCtxPopCurrent_v2, void **) \
    X(cuCtxGetId, void *, uint64_t *) \
    X(cuCtxGetDevice, int32_t *) \
    X(cuCtxSynchronize, void) \
    X(cuDeviceGetAttribute, int32_t *, uint32_t, int32_t) \
    X(cuThreadExchangeStreamCaptureMode, uint32_t *) \
    X(cuStreamCreate, void **, uint32_t) \
    X(cuStreamSynchronize, void *) \
    X(cuStreamQuery, void *) \
    X(cuStreamGetCtx, void *, void **) \
    X(cuStreamIsCapturing, void *, uint32_t *) \
    X(cuStreamGetCaptureInfo_v3, void *, uint32_t *, uint64_t *, void **, void ***, void **, size_t *) \
    X(cuEventCreate, void **, uint32_t) \
    X(cuEventDestroy_v2, void *) \
    X(cuEventRecord, void *, void *) \
    X(cuEventQuery, void *) \
    X(cuStreamWaitEvent, void *, void *, uint32_t) \
    X(cuEventElapsedTime, float *, void *, void *) \
    X(cuMemAlloc_v2, uint64_t *, size_t) \
    X(cuMemHostRegister_v2, void *, size_t, uint32_t) \
    X(cuMemHostGetDevicePointer_v2, uint64_t *, void *, uint32_t) \
    X(cuMemGetAddressRange_v2, uint64_t *, size_t *, uint64_t) \
    X(cuMemcpyDtoH_v2, void *, uint64_t, size_t) \
    X(cuPointerGetAttributes, uint32_t, uint32_t *, void **, uint64_t) \
    X(cuStreamGetId, void *, uint64_t *) \
    X(cuMemFree_v2, uint64_t) \
    X(cuMemGetInfo_v2, size_t *, size_t *) \
    X(cuMemcpyAsync, uint64_t, uint64_t, size_t, void *) \
    X(cuModuleLoadData, void **, const void *) \
    X(cuLaunchHostFunc, void *, void (*)(void *), void *) \
    X(cuMemsetD8Async, uint64_t, uint8_t, size_t, void *) \
    X(cuMemsetD32Async, uint64_t, uint32_t, size_t, void *) \
    X(cuMemsetD2D8Async, uint64_t, size_t, uint8_t, size_t, size_t, void *) \
    X(cuMemsetD2D16Async, uint64_t, size_t, uint16_t, size_t, size_t, void *) \
    X(cuMemsetD2D32Async, uint64_t, size_t, uint32_t, size_t, size_t, void *) \
    X(cuMemcpy3DAsync_v2, const void *, void *) \
    X(cuMemcpyHtoDAsync_v2, uint64_t, const void *, size_t, void *) \
    X(cuMemcpyDtoHAsync_v2, void *, uint64_t, size_t, void *) \
    X(cuModuleLoad, void **, const char *) \
    X(cuModuleLoadDataEx, void **, const void *, uint32_t, uint32_t *, void **) \
    X(cuModuleUnload, void *) \
    X(cuModuleGetLoadingMode, uint32_t *) \
    X(cuLibraryGetKernelCount, uint32_t *, void *) \
    X(cuModuleGetFunction, void **, void *, const char *) \
    X(cuModuleGetGlobal_v2, uint64_t *, size_t *, void *, const char *) \
    X(cuKernelGetName, const char **, void *) \
    X(cuKernelGetFunction, void **, void *) \
    X(cuFuncGetName, const char **, void *) \
    X(cuFuncGetModule, void **, void *) \
    X(cuFuncGetParamInfo, void *, size_t, size_t *, size_t *) \
    X(cuFuncGetAttribute, int32_t *, uint32_t, void *) \
    X(cuFuncSetAttribute, void *, uint32_t, int32_t) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int32_t *, void *, int32_t, size_t) \
    X(cuLaunchKernelEx, const driver_config *, void *, void **, void **) \
    X(cuGraphGetNodes, void *, void **, size_t *) \
    X(cuGraphClone, void **, void *) \
    X(cuGraphDestroy, void *) \
    X(cuGraphNodeFindInClone, void **, void *, void *) \
    X(cuGraphGetEdges_v2, void *, void **, void **, uint64_t *, size_t *) \
    X(cuGraphMemcpyNodeGetParams, void *, void *) \
    X(cuGraphMemsetNodeGetParams, void *, void *) \
    X(cuGraphNodeGetType, void *, uint32_t *) \
    X(cuGraphChildGraphNodeGetGraph, void *, void **) \
    X(cuGraphKernelNodeGetParams_v2, void *, driver_node *) \
    X(cuGraphKernelNodeSetParams_v2, void *, const driver_node *) \
    X(cuGraphKernelNodeGetAttribute, void *, uint32_t, driver_value *)
/* clang-format on */

#define RIFFLE_DECLARE_CALL(name, ...) uint32_t (*name)(__VA_ARGS__);

typedef struct {
    RIFFLE_DRIVER_CALLS(RIFFLE_DECLARE_CALL)
} driver_calls;

/* Valid once riffle_driver_is_usable has said so. */
extern driver_calls riffle_driver;

/* False outside riffle, and for a driver older than CUDA 12.4. */
bool riffle_driver_is_usable(void);

#endif
