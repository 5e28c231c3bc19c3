/* For the functions that stand in for libc's. */
#ifndef RIFFLE_BASE_REAL_H
#define RIFFLE_BASE_REAL_H

#include <stdbool.h>

void *riffle_real_find(void *_Atomic *cache, const char *name);

/* libc's own function of that name. */
#define RIFFLE_REAL(name)                                         \
    __extension__({                                               \
        static void *_Atomic real_cache;                          \
        (__typeof__(name) *)riffle_real_find(&real_cache, #name); \
    })

/* dlsym cannot find itself that way. */
typedef void *riffle_lookup(void *library, const char *name);
riffle_lookup *riffle_real_dlsym(void);

/* Whether this code belongs to riffle, a GPU driver, an OpenMP or MPI runtime, an allocator or a debugger. They
 * get the real clock and the real files: what they do with them is never a result. */
bool riffle_is_infrastructure(const void *code);

#endif
