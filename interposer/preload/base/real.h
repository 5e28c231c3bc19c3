/* For the functions that stand in for libc's. */
#ifndef RIFFLE_BASE_REAL_H
#define RIFFLE_BASE_REAL_H

#include <stdbool.h>

void *riffle_real_find(void *_Atomic *cache, const char *name);

typedef struct {
    void *_Atomic function;
    const char *name;
} riffle_real;

/* libc's own function of that name. The linker gathers these, so that all can be found at the start. */
#define RIFFLE_REAL(function_name)                                                                         \
    __extension__({                                                                                        \
        static riffle_real real_cache __attribute__((section("riffle_reals"))) = {.name = #function_name}; \
        (__typeof__(function_name) *)riffle_real_find(&real_cache.function, #function_name);               \
    })

/* dlsym cannot find itself that way. */
typedef void *riffle_lookup(void *library, const char *name);
riffle_lookup *riffle_real_dlsym(void);

/* Whether this code belongs to riffle, a GPU driver, an OpenMP or MPI runtime, an allocator or a debugger. They
 * get the real clock and the real files: what they do with them is never a result. */
bool riffle_is_infrastructure(const void *code);

#endif
