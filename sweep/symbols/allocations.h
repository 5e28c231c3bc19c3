/* Names a heap block by the user's line that allocated it, and finds the type of its values. */
#ifndef RIFFLE_SYMBOLS_ALLOCATIONS_H
#define RIFFLE_SYMBOLS_ALLOCATIONS_H

#include "sweep/symbols/symbols.h"

/* `calls` has the innermost first. The name, which the caller frees, is "FILE:LINE", with " from FILE:LINE"
 * where that line is in a function that returns a pointer. The type is TYPE_BINARY unless one numeric type is
 * known. */
allocation allocation_find(symbol_cache *cache, const riffle_place *calls, size_t count);

#endif
