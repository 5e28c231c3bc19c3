/* The entry points that gcc's and clang's runtimes have in common but for the name. Each ignores clang's
 * arguments, and returns an int32_t where gcc expects a bool or nothing. Called from the program's own code. */
#ifndef RIFFLE_OPENMP_CONSTRUCTS_H
#define RIFFLE_OPENMP_CONSTRUCTS_H

#include <stdbool.h>
#include <stdint.h>

/* True where it ended because the region was cancelled. */
int32_t riffle_constructs_barrier(void);
void riffle_constructs_begin_task_group(void);

/* A cancellation point, which first cancels the construct if `activates`. Both compilers number a region 1, and
 * `task_group` is this one's number for that. True where the caller must leave the construct. */
bool riffle_constructs_cancel(uint32_t construct, uint32_t task_group, bool activates);

#endif
