#include "interposer/preload/memory/callers.h"

#include "common/base/list.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/infrastructure.h"

#include <dlfcn.h>
#include <execinfo.h>

enum { CACHED_CALLERS = 61, MOST_OWN_FRAMES = 8 };

typedef enum { CALLER_PROGRAM, CALLER_NEW, CALLER_RUNTIME } caller_kind;

static caller_kind look_up(const void *caller)
{
    static const char *const runtimes[] = {"libc.so",     "libc-",       "ld-",          "libdl",
                                           "libpthread",  "libgcc_s",    "libstdc++",    "libc++",
                                           "libgfortran", "libquadmath", "libcudart.so", "libunwind"};
    Dl_info binary;
    if (riffle_is_infrastructure(caller))
        return CALLER_RUNTIME;
    if (!dladdr(caller, &binary))
        return CALLER_PROGRAM;
    if (binary.dli_sname &&
        (riffle_starts_with(binary.dli_sname, "_Znw") || riffle_starts_with(binary.dli_sname, "_Zna")))
        return CALLER_NEW;
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (riffle_starts_with(basename(binary.dli_fname), runtimes[i]) && strstr(binary.dli_fname, ".so"))
            return CALLER_RUNTIME;
    return CALLER_PROGRAM;
}

/* dladdr is too slow to call every time. */
static caller_kind kind_of(const void *caller)
{
    static _Thread_local struct {
        const void *caller;
        caller_kind kind;
    } cache[CACHED_CALLERS];
    __typeof__(*cache) *known = &cache[(uintptr_t)caller % CACHED_CALLERS];
    if (known->caller != caller)
        *known = (__typeof__(*cache)){caller, look_up(caller)};
    return known->kind;
}

bool heap_caller_is_runtime(const void *caller)
{
    return kind_of(caller) == CALLER_RUNTIME;
}

uint32_t heap_callers_list(void *calls[RIFFLE_HEAP_DEEPEST_STACK], const void *caller)
{
    void *frames[MOST_OWN_FRAMES + RIFFLE_HEAP_DEEPEST_STACK];
    int32_t count = backtrace(frames, COUNT_OF(frames)), at = 0;
    while (at < count && frames[at] != caller)
        at++;
    while (at < count && kind_of(frames[at]) == CALLER_NEW)
        at++;
    uint32_t depth = 0;
    if (at < count && kind_of(frames[at]) == CALLER_PROGRAM)
        while (at < count && depth < RIFFLE_HEAP_DEEPEST_STACK)
            calls[depth++] = frames[at++];
    return depth;
}
