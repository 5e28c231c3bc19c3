/* OpenMP's allocators, all on the C heap. Of their traits only alignment can affect a correct program. */
#include "interposer/preload/base/real.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A handle is a small predefined number, or this plus an alignment. */
enum { FIRST_OWN_HANDLE = 4096, TRAIT_ALIGNMENT = 2 };

typedef struct {
    int32_t key;
    uintptr_t value;
} allocator_trait;

RIFFLE_EXPORT uintptr_t omp_init_allocator(uintptr_t space, int32_t count, const allocator_trait *traits)
{
    (void)space;
    uintptr_t alignment = 1;
    for (int32_t i = 0; i < count; i++)
        if (traits[i].key == TRAIT_ALIGNMENT && traits[i].value != UINTPTR_MAX)
            alignment = traits[i].value;
    return FIRST_OWN_HANDLE + alignment;
}

RIFFLE_EXPORT void *omp_aligned_alloc(size_t alignment, size_t size, uintptr_t allocator)
{
    if (allocator > FIRST_OWN_HANDLE + alignment)
        alignment = allocator - FIRST_OWN_HANDLE;
    return size ? memalign(alignment, size) : NULL;
}
RIFFLE_ALIAS(GOMP_alloc, omp_aligned_alloc)

RIFFLE_EXPORT void *omp_alloc(size_t size, uintptr_t allocator)
{
    return omp_aligned_alloc(1, size, allocator);
}

RIFFLE_EXPORT void *omp_aligned_calloc(size_t alignment, size_t count, size_t size, uintptr_t allocator)
{
    size_t total;
    void *memory =
        __builtin_mul_overflow(count, size, &total) ? NULL : omp_aligned_alloc(alignment, total, allocator);
    return memory ? memset(memory, 0, total) : NULL;
}

RIFFLE_EXPORT void *omp_calloc(size_t count, size_t size, uintptr_t allocator)
{
    return omp_aligned_calloc(1, count, size, allocator);
}

RIFFLE_EXPORT void omp_free(void *memory)
{
    free(memory);
}
RIFFLE_ALIAS(GOMP_free, omp_free)

RIFFLE_EXPORT void *omp_realloc(void *old, size_t size, uintptr_t allocator)
{
    void *memory = omp_alloc(size, allocator);
    size_t old_size = malloc_usable_size(old);
    if (memory && old)
        memcpy(memory, old, old_size < size ? old_size : size);
    if (memory || size == 0)
        free(old);
    return memory;
}

RIFFLE_EXPORT void *__kmpc_aligned_alloc(int32_t thread, size_t alignment, size_t size, uintptr_t allocator)
{
    (void)thread;
    return omp_aligned_alloc(alignment, size, allocator);
}

RIFFLE_EXPORT void *__kmpc_alloc(int32_t thread, size_t size, uintptr_t allocator)
{
    return __kmpc_aligned_alloc(thread, 1, size, allocator);
}

RIFFLE_EXPORT void __kmpc_free(int32_t thread, void *memory)
{
    (void)thread;
    free(memory);
}
