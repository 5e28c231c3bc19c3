/* The heap blocks that a run leaves under --watch heap: see interposer/abi/heap_format.h. */
#ifndef RIFFLE_EXECUTE_HEAP_H
#define RIFFLE_EXECUTE_HEAP_H

#include "sweep/execute/intake.h"
#include "sweep/symbols/symbols.h"

/* Adds an output for each line that allocates, with its blocks joined in the order of their allocation. */
void heap_collect(file_intake *intake, symbol_cache *symbols, const char *view);

#endif
