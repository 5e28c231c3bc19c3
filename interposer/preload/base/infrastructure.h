/* Tells the program's own code from what only serves it: riffle, a GPU driver, an OpenMP or MPI runtime, an
 * allocator, a sanitizer or a debugger. Those get the real clock: what they do with it is never a result. */
#ifndef RIFFLE_BASE_INFRASTRUCTURE_H
#define RIFFLE_BASE_INFRASTRUCTURE_H

#include <stdbool.h>

/* Allocates nothing, and is quick for a page of code that this thread has lately asked about. */
bool riffle_is_infrastructure(const void *code);

/* A debugger, a profiler or a launcher, all of whose code is infrastructure. */
bool riffle_is_tool_process(void);

#endif
