/* Names places in a binary, from its debug information or else its symbols. */
#ifndef RIFFLE_SYMBOLS_SYMBOLS_H
#define RIFFLE_SYMBOLS_SYMBOLS_H

#include "sweep/model/index_table.h"
#include "sweep/model/site.h"
#include "sweep/model/value_type.h"

#include <pthread.h>

/* Where watched blocks come from: see allocations.h. */
typedef struct {
    char *name;
    value_type type;
    source_place place; /* the first in the name, with no file where there is none. It is the cache's */
} allocation;

/* The binaries that have been opened, and the addresses found in them. All zeros is the empty cache. Several
 * threads may use one at once. */
typedef struct {
    pthread_mutex_t lock;
    LIST(struct open_binary) binaries;
    MAP(allocation) allocations;
} symbol_cache;

/* Where no function is known, that of `caller` stands in, if it takes the place's address: an outlined function
 * may have no name of its own. Failing that, the binary and the address do. The caller frees both results. */
source_place symbols_find(symbol_cache *cache, const riffle_place *place, uint64_t caller);

/* The binary and the offset, as in libsum.so+0x1140; or NULL. The caller frees it. */
char *symbols_address(const riffle_place *place);

/* The variable that holds that address, with any offset in it; or NULL. The caller frees it. */
char *symbols_find_variable(symbol_cache *cache, const riffle_place *place);

/* The code that a compiler has outlined for OpenMP, such as regions and tasks, where it has a line. Its
 * function may be NULL. */
source_place_list symbols_list_outlined(symbol_cache *cache, const char *path);

/* `name` is what the run recorded of the site. */
named_site symbols_find_site(symbol_cache *cache, const riffle_site *site, const char *name);

void symbols_free(symbol_cache *cache);

#endif
