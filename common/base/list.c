#include "common/base/list.h"

#include "common/base/problem.h"

#include <stdlib.h>
#include <unistd.h>

void *need(void *memory)
{
    if (memory)
        return memory;
    fputs("riffle: out of memory\n", stderr);
    _exit(EXIT_ERROR);
}

void free_scoped(void *variable)
{
    free(*(void **)variable);
}

/* The capacity is the count rounded up to a power of two, so it need not be kept. */
void *list_make_room(void *items, size_t count, size_t item_size)
{
    return need(count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, item_size));
}
