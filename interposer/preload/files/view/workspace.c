#include "interposer/preload/files/view/entry.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { POOLED = 16 };

static _Alignas(16) char pool[POOLED][RIFFLE_WORKSPACE_SIZE];
static atomic_bool is_taken[POOLED];

void *riffle_workspace_take(void)
{
    for (uint32_t i = 0; i < POOLED; i++)
        if (!atomic_exchange(&is_taken[i], true))
            return pool[i];
    int64_t mapped = riffle_kernel_call(SYS_mmap, (int64_t[]){0, RIFFLE_WORKSPACE_SIZE, PROT_READ | PROT_WRITE,
                                                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0});
    return mapped < 0 ? NULL : riffle_as_pointer(mapped);
}

void riffle_workspace_release(void *workspace)
{
    uintptr_t index = ((uintptr_t)workspace - (uintptr_t)pool) / RIFFLE_WORKSPACE_SIZE;
    if (index < POOLED)
        is_taken[index] = false;
    else if (workspace)
        RIFFLE_KERNEL(munmap, workspace, RIFFLE_WORKSPACE_SIZE);
}
