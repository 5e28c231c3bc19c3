/* gcc's task reductions. It merges the threads' copies itself, and then unregisters them. */
#ifndef RIFFLE_GCC_REDUCTIONS_H
#define RIFFLE_GCC_REDUCTIONS_H

#include "interposer/preload/openmp/worksharing.h"

/* gcc's description of a construct's reductions. Each thread gets one zeroed block with all its copies. */
typedef struct {
    uintptr_t count, block_size;
    union {
        uintptr_t alignment; /* on entry */
        char *blocks;
    };
    uintptr_t unused[3];
    char *blocks_end;
    struct {
        char *original;
        uintptr_t offset, unused;
    } items[];
} riffle_gomp_reductions;

/* For the innermost task group. */
void GOMP_taskgroup_reduction_register(riffle_gomp_reductions *list);

/* What OpenMP 5 adds to the start of a loop or sections. Either may be NULL; on entry *scratch is a size.
 * Called in the core. */
void riffle_gomp_begin_worksharing(riffle_member *self, riffle_loop_plan plan, riffle_gomp_reductions *list,
                                   void **scratch);

#endif
