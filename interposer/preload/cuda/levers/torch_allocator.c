/* PyTorch keeps the memory that it frees, and gives it out again with no call of the driver. But its allocator
 * tells its profiler of each block, by a call from one of its libraries to another, for which riffle stands in.
 */
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/cuda/driver.h"
#include "interposer/preload/cuda/levers/fresh_memory.h"

/* c10::reportMemoryUsageToProfiler, c10::cuda::getCurrentCUDAStream and c10::cuda::CUDAStream::stream. */
#define REPORT "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define CURRENT_STREAM "_ZN3c104cuda20getCurrentCUDAStreamEa"
#define STREAM_HANDLE "_ZNK3c104cuda10CUDAStream6streamEv"

enum { TORCH_CUDA = 1 };

typedef struct {
    int8_t type, index;
} torch_device;

typedef struct {
    torch_device device;
    int64_t id;
} torch_stream;

RIFFLE_EXPORT void riffle_torch_report(void *block, int64_t size, size_t allocated, size_t reserved,
                                       torch_device device) __asm__(REPORT);

static bool is_torchs(const riffle_binary *binary, const void *name)
{
    void *function = riffle_binary_function(binary, name);
    return function && function != (void *)riffle_torch_report;
}

/* Python loads these libraries where dlsym does not look. */
static void *find(void *_Atomic *function, const char *name)
{
    riffle_binary library;
    if (!*function && riffle_binary_find(&library, is_torchs, name))
        *function = riffle_binary_function(&library, name);
    return *function;
}

static void fill(void *block, size_t size, int8_t device)
{
    static void *_Atomic found[2];
    torch_stream (*current_stream)(int8_t) = find(&found[0], CURRENT_STREAM);
    void *(*handle_of)(const torch_stream *) = find(&found[1], STREAM_HANDLE);
    if (!current_stream || !handle_of)
        return;
    torch_stream current = current_stream(device);
    riffle_fresh_refill((uintptr_t)block, size, handle_of(&current));
}

void riffle_torch_report(void *block, int64_t size, size_t allocated, size_t reserved, torch_device device)
{
    static void *_Atomic found;
    if (size > 0 && device.type == TORCH_CUDA && riffle_driver_is_usable() && riffle_fresh_is_varied())
        fill(block, (size_t)size, device.index);
    __typeof__(riffle_torch_report) *real = find(&found, REPORT);
    if (real)
        real(block, size, allocated, reserved, device);
}
