#include "sweep/cli/allocation.h"

#include "common/base/text.h"

#include <gmp.h>
#include <jansson.h>
#include <stdlib.h>

static void *allocate(size_t size)
{
    return need(malloc(size));
}

static void *reallocate(void *memory, size_t old_size, size_t size)
{
    (void)old_size;
    return need(realloc(memory, size));
}

void allocation_check_libraries(void)
{
    mp_set_memory_functions(allocate, reallocate, NULL);
    json_set_alloc_funcs(allocate, free);
}
