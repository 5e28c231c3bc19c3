/* riffle varies nothing in OpenCL, so a kernel that runs there is a gap. */
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"

#include <dlfcn.h>

RIFFLE_EXPORT int32_t clEnqueueNDRangeKernel(void *queue, void *kernel, uint32_t dimensions,
                                             const size_t *offset, const size_t *global_size,
                                             const size_t *local_size, uint32_t awaited_count,
                                             const void *awaited, void *event)
{
    static __typeof__(clEnqueueNDRangeKernel) *_Atomic real;
    if (!real) {
        /* A library that an interpreter has loaded brings an OpenCL that only its own handle can see. */
        Dl_info caller;
        void *found = dlsym(RTLD_NEXT, __func__);
        if (!found && dladdr(__builtin_return_address(0), &caller))
            found = dlsym(dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD), __func__);
        if (!found || found == (void *)clEnqueueNDRangeKernel)
            riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "could not find %s in the program's OpenCL", __func__);
        riffle_record_say(RIFFLE_CHUNK_LASTING_GAP,
                          "the order inside OpenCL kernels; use the program's CUDA or OpenMP version");
        real = found;
    }
    return real(queue, kernel, dimensions, offset, global_size, local_size, awaited_count, awaited, event);
}
