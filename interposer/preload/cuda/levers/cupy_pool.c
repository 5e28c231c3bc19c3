#include "interposer/preload/cuda/levers/cupy_pool.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/cuda/levers/fresh_memory.h"
#include "interposer/preload/cuda/levers/python_frames.h"

#include <execinfo.h>
#include <stdio.h>
#include <string.h>

/* CuPy's own way to watch its pool. A hook lasts as long as its thread. */
#define HOOK_FORMAT                                                                            \
    "import ctypes, cupy\n"                                                                    \
    "refill = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_size_t, ctypes.c_void_p)(%p)\n" \
    "class Hook(cupy.cuda.MemoryHook):\n"                                                      \
    "    name = 'riffle'\n"                                                                    \
    "    def malloc_postprocess(self, mem_ptr, mem_size, **others):\n"                         \
    "        if mem_ptr:\n"                                                                    \
    "            refill(mem_ptr, mem_size, cupy.cuda.get_current_stream().ptr)\n"              \
    "Hook().__enter__()\n"

/* Another library may allocate under a lock that the holder of Python's waits for. */
static bool is_called_by_cupy(void)
{
    enum { DEPTH = 16 };
    void *calls[DEPTH];
    for (int32_t i = backtrace(calls, DEPTH); i-- > 0;)
        if (strstr(riffle_place_of(calls[i]).path, "/cupy/cuda/memory."))
            return true;
    return false;
}

void riffle_cupy_pool_follow(void)
{
    static _Thread_local bool is_followed;
    if (is_followed || !riffle_fresh_is_varied() || !is_called_by_cupy())
        return;
    is_followed = true;
    char source[sizeof HOOK_FORMAT + 2 * sizeof(void *)];
    snprintf(source, sizeof source, HOOK_FORMAT, (void *)riffle_fresh_refill);
    riffle_python_run(source);
}
