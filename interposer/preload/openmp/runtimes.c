#include "interposer/preload/openmp/runtimes.h"

#include "interposer/preload/base/record.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

struct riffle_binding {
    riffle_binary caller;
    void *function;
    riffle_binding *next;
};

bool riffle_runtimes_is_openmp_name(const char *name)
{
    static const char *const prefixes[] = {"GOMP_",     "omp_",    "ompc_", "ompx_",
                                           "llvm_omp_", "__kmpc_", "kmp_",  "kmpc_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (name[0] == prefixes[i][0] && strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static bool is_riffle(const riffle_binary *binary)
{
    return riffle_binary_holds(binary, (const void *)is_riffle);
}

static bool is_runtime(const riffle_binary *binary)
{
    return riffle_binary_function(binary, "omp_get_thread_num") && !is_riffle(binary) &&
           (riffle_binary_function(binary, "GOMP_barrier") || riffle_binary_function(binary, "__kmpc_barrier"));
}

static bool is_runtime_that_exports(const riffle_binary *binary, const void *name)
{
    return is_runtime(binary) && riffle_binary_function(binary, name);
}

static bool is_runtime_that_holds(const riffle_binary *binary, const void *address)
{
    return riffle_binary_holds(binary, address) && is_runtime(binary);
}

bool riffle_runtimes_export(const char *name)
{
    return riffle_binary_find(&(riffle_binary){0}, is_runtime_that_exports, name);
}

bool riffle_runtimes_hold(const void *address)
{
    return riffle_binary_find(&(riffle_binary){0}, is_runtime_that_holds, address);
}

bool riffle_runtimes_include_llvms(void)
{
    return riffle_runtimes_export("__kmpc_barrier");
}

void *riffle_runtimes_stand_in(const char *name)
{
    riffle_binary own;
    riffle_binary_find(&own, riffle_binary_holds, (const void *)is_riffle);
    return riffle_binary_function(&own, name);
}

/* A binary keeps the runtime that its other calls were bound to, even where another has since been opened with
 * RTLD_GLOBAL. */
static void *find_beside_other_calls(const riffle_binary *caller, const char *name)
{
    riffle_import import;
    riffle_binary runtime;
    for (size_t cursor = 0; riffle_binary_next_import(&import, &cursor, caller);)
        if (riffle_runtimes_is_openmp_name(import.name) &&
            riffle_binary_find(&runtime, is_runtime_that_holds, *import.slot) &&
            riffle_binary_function(&runtime, name))
            return riffle_binary_function(&runtime, name);
    return NULL;
}

static riffle_binding *bind(const char *name, const void *code)
{
    riffle_binding *binding = riffle_record_need(calloc(1, sizeof *binding));
    Dl_info info;
    /* It is never closed, so that no other library takes its addresses. */
    void *library = dladdr(code, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (riffle_binary_find(&binding->caller, riffle_binary_holds, code))
        binding->function = find_beside_other_calls(&binding->caller, name);
    else
        binding->caller = (riffle_binary){0};
    if (!binding->function)
        binding->function = dlsym(RTLD_NEXT, name);
    /* A library that was opened with RTLD_LOCAL brings a runtime that only its own handle can see. */
    if (!binding->function && library)
        binding->function = dlsym(library, name);
    riffle_binary runtime;
    if (!binding->function && riffle_binary_find(&runtime, is_runtime_that_exports, name))
        binding->function = riffle_binary_function(&runtime, name);
    if (!binding->function)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "could not find %s in the program's OpenMP runtime", name);
    dlerror();
    return binding;
}

void *riffle_runtimes_real(riffle_bindings *known, const char *name, const void *caller)
{
    riffle_binding *generated = NULL;
    for (riffle_binding *each = *known; each; each = each->next) {
        if (riffle_binary_holds(&each->caller, caller))
            return each->function;
        generated = each->caller.segments ? generated : each;
    }
    /* Code that was compiled at run time lies in no binary. */
    if (generated && !riffle_binary_find(&(riffle_binary){0}, riffle_binary_holds, caller))
        return generated->function;
    riffle_binding *added = bind(name, caller);
    added->next = *known;
    while (!atomic_compare_exchange_weak(known, &added->next, added))
        continue;
    return added->function;
}
