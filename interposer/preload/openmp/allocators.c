/* OpenMP's allocators. Every memory space is the C heap, so of their traits only the alignment, the pool's size
 * and the fallback can affect a correct program. */
#include "interposer/preload/openmp/fortran.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A handle is 0 for the default, a small predefined number, or the address of an allocator. */
enum { DEFAULT_MEMORY = 1, FIRST_OWN_HANDLE = 4096 };

enum { ALIGNMENT = 2, POOL_SIZE = 4, FALLBACK = 5, FALLBACK_DATA = 6, LAST_TRAIT = 8 };
enum { TO_DEFAULT_MEMORY = 11, TO_NULL, TO_ABORT, TO_ALLOCATOR };

typedef struct {
    int32_t key;
    uintptr_t value;
} trait;

typedef struct {
    uintptr_t traits[LAST_TRAIT + 1];
    _Atomic size_t used;
    _Atomic size_t references; /* its handle, and each block in its pool */
} allocator;

/* Lies just before each block. */
typedef struct {
    void *start;
    size_t size;
    uintptr_t handle;
} block_header;

static allocator *own_allocator(uintptr_t handle)
{
    return handle >= FIRST_OWN_HANDLE ? (allocator *)handle : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

RIFFLE_EXPORT uintptr_t omp_init_allocator(uintptr_t space, int32_t count, const trait *traits)
{
    (void)space;
    allocator made = {.traits = {[ALIGNMENT] = 1, [POOL_SIZE] = SIZE_MAX, [FALLBACK] = TO_DEFAULT_MEMORY},
                      .references = 1};
    for (const trait *each = traits; each < traits + count; each++) {
        if (each->key < 1 || each->key > LAST_TRAIT)
            return 0;
        if (each->value != UINTPTR_MAX)
            made.traits[each->key] = each->value;
    }
    if (__builtin_popcountl(made.traits[ALIGNMENT]) != 1 || made.traits[FALLBACK] < TO_DEFAULT_MEMORY ||
        made.traits[FALLBACK] > TO_ALLOCATOR)
        return 0;
    allocator *kept = riffle_record_need(malloc(sizeof made));
    *kept = made;
    return (uintptr_t)kept;
}

RIFFLE_EXPORT void omp_destroy_allocator(uintptr_t handle)
{
    allocator *own = own_allocator(handle);
    if (own && --own->references == 0)
        free(own);
}

static uintptr_t read_fallback(const char **text)
{
    static const char *const names[] = {"default_mem_fb", "null_fb", "abort_fb"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (riffle_settings_skip(text, names[i]))
            return TO_DEFAULT_MEMORY + i;
    return UINTPTR_MAX;
}

static uintptr_t from_environment;

/* A predefined allocator, or a memory space with traits, as in omp_large_cap_mem_space:alignment=64. */
static void read_environment(void)
{
    static const char *const predefined[] = {"omp_default_", "omp_large_cap_", "omp_const_", "omp_high_bw_",
                                             "omp_low_lat_", "omp_cgroup_",    "omp_pteam_", "omp_thread_"};
    const char *text = riffle_settings_text("OMP_ALLOCATOR");
    from_environment = DEFAULT_MEMORY;
    for (size_t i = 0; i < sizeof predefined / sizeof *predefined; i++)
        if (riffle_settings_skip(&text, predefined[i]))
            from_environment = DEFAULT_MEMORY + i;
    if (!strchr(text, ':'))
        return;
    trait traits[] = {{ALIGNMENT, UINTPTR_MAX}, {POOL_SIZE, UINTPTR_MAX}, {FALLBACK, UINTPTR_MAX}};
    for (text = strchr(text, ':'); text; text = strchr(text, ',')) {
        text++;
        if (riffle_settings_skip(&text, "alignment="))
            traits[0].value = strtoull(text, NULL, 10);
        else if (riffle_settings_skip(&text, "pool_size="))
            traits[1].value = strtoull(text, NULL, 10);
        else if (riffle_settings_skip(&text, "fallback="))
            traits[2].value = read_fallback(&text);
    }
    uintptr_t made = omp_init_allocator(0, sizeof traits / sizeof *traits, traits);
    from_environment = made ? made : DEFAULT_MEMORY;
}

RIFFLE_IN_BOTH(uintptr_t, omp_get_default_allocator, void)
{
    static pthread_once_t reading = PTHREAD_ONCE_INIT;
    pthread_once(&reading, read_environment);
    uintptr_t chosen = riffle_member_self()->settings.allocator;
    return chosen ? chosen : from_environment;
}

RIFFLE_EXPORT void omp_set_default_allocator(uintptr_t handle)
{
    riffle_member_self()->settings.allocator = handle ? handle : DEFAULT_MEMORY;
}

static block_header *header_of(void *memory)
{
    return (block_header *)memory - 1;
}

/* A block's header counts too, as in both real runtimes, whose headers are larger. */
static size_t share_of_pool(size_t size)
{
    return size < SIZE_MAX - sizeof(block_header) ? size + sizeof(block_header) : SIZE_MAX;
}

static bool reserve(allocator *own, size_t size, size_t freed)
{
    size_t used = own->used;
    do {
        if (size > own->traits[POOL_SIZE] - (used - freed))
            return false;
    } while (!atomic_compare_exchange_weak(&own->used, &used, used + size));
    return true;
}

static void *take_from_heap(size_t alignment, size_t size, uintptr_t handle)
{
    size_t lead = (sizeof(block_header) + alignment - 1) / alignment * alignment, total;
    char *start = __builtin_add_overflow(lead, size, &total) ? NULL : memalign(alignment, total);
    if (!start)
        return NULL;
    *header_of(start + lead) = (block_header){start, size, handle};
    return start + lead;
}

_Noreturn static void abort_for_memory(size_t size)
{
    fprintf(stderr, "OpenMP: out of memory allocating %zu bytes\n", size);
    abort();
}

/* The pool has room for a block that this one replaces, if any. */
static void *allocate(size_t alignment, size_t size, uintptr_t handle, const block_header *replaced)
{
    if (size == 0)
        return NULL;
    alignment = alignment < _Alignof(max_align_t) ? _Alignof(max_align_t) : alignment;
    handle = handle ? handle : omp_get_default_allocator();
    for (allocator *own; (own = own_allocator(handle));) {
        alignment = alignment < own->traits[ALIGNMENT] ? own->traits[ALIGNMENT] : alignment;
        size_t freed = replaced && replaced->handle == handle ? share_of_pool(replaced->size) : 0;
        if (reserve(own, share_of_pool(size), freed)) {
            void *memory = take_from_heap(alignment, size, handle);
            if (memory) {
                own->references++;
                return memory;
            }
            own->used -= share_of_pool(size);
        }
        if (own->traits[FALLBACK] == TO_NULL)
            return NULL;
        if (own->traits[FALLBACK] == TO_ABORT)
            abort_for_memory(size);
        handle = own->traits[FALLBACK] == TO_ALLOCATOR ? own->traits[FALLBACK_DATA] : DEFAULT_MEMORY;
    }
    return take_from_heap(alignment, size, handle);
}

RIFFLE_EXPORT void *omp_aligned_alloc(size_t alignment, size_t size, uintptr_t handle)
{
    return allocate(alignment, size, handle, NULL);
}

RIFFLE_EXPORT void *omp_alloc(size_t size, uintptr_t handle)
{
    return allocate(1, size, handle, NULL);
}

RIFFLE_EXPORT void *omp_aligned_calloc(size_t alignment, size_t count, size_t size, uintptr_t handle)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    void *memory = allocate(alignment, total, handle, NULL);
    return memory ? memset(memory, 0, total) : NULL;
}

RIFFLE_EXPORT void *omp_calloc(size_t count, size_t size, uintptr_t handle)
{
    return omp_aligned_calloc(1, count, size, handle);
}

RIFFLE_EXPORT void omp_free(void *memory)
{
    if (!memory)
        return;
    block_header header = *header_of(memory);
    free(header.start);
    if (own_allocator(header.handle))
        own_allocator(header.handle)->used -= share_of_pool(header.size);
    omp_destroy_allocator(header.handle);
}
RIFFLE_ALIAS(GOMP_free, omp_free)

RIFFLE_EXPORT void *omp_realloc(void *old, size_t size, uintptr_t handle)
{
    const block_header *header = old ? header_of(old) : NULL;
    void *memory = allocate(1, size, handle || !old ? handle : header->handle, header);
    if (memory && old)
        memcpy(memory, old, header->size < size ? header->size : size);
    if (memory || size == 0)
        omp_free(old);
    return memory;
}

/* For an allocate clause, which has no way to fail. */
RIFFLE_EXPORT void *GOMP_alloc(size_t alignment, size_t size, uintptr_t handle)
{
    void *memory = allocate(alignment, size, handle, NULL);
    if (!memory && size > 0)
        abort_for_memory(size);
    return memory;
}

/* Fortran's forms. */

RIFFLE_EXPORT uintptr_t omp_init_allocator_(const uintptr_t *space, const int32_t *count, const trait *traits)
{
    return omp_init_allocator(*space, *count, traits);
}

RIFFLE_EXPORT uintptr_t omp_init_allocator_8_(const uintptr_t *space, const int64_t *count, const trait *traits)
{
    return omp_init_allocator(*space, riffle_narrow(*count), traits);
}

RIFFLE_EXPORT void omp_destroy_allocator_(const uintptr_t *handle)
{
    omp_destroy_allocator(*handle);
}

RIFFLE_EXPORT void omp_set_default_allocator_(const uintptr_t *handle)
{
    omp_set_default_allocator(*handle);
}

/* clang's forms, which start with the thread's number. */
#define FOR_CLANG(type, name, parameters, statement)                                            \
    RIFFLE_EXPORT type __kmpc_##name(__attribute__((unused)) int32_t thread, SPREAD parameters) \
    {                                                                                           \
        statement;                                                                              \
    }

FOR_CLANG(uintptr_t, init_allocator, (uintptr_t space, int32_t count, const trait *traits),
          return omp_init_allocator(space, count, traits))
FOR_CLANG(void, destroy_allocator, (uintptr_t handle), omp_destroy_allocator(handle))
FOR_CLANG(void, set_default_allocator, (uintptr_t handle), omp_set_default_allocator(handle))
FOR_CLANG(void *, alloc, (size_t size, uintptr_t handle), return omp_alloc(size, handle))
FOR_CLANG(void *, aligned_alloc, (size_t alignment, size_t size, uintptr_t handle),
          return omp_aligned_alloc(alignment, size, handle))
FOR_CLANG(void *, calloc, (size_t count, size_t size, uintptr_t handle), return omp_calloc(count, size, handle))
FOR_CLANG(void *, realloc, (void *old, size_t size, uintptr_t handle), return omp_realloc(old, size, handle))
FOR_CLANG(void, free, (void *memory), omp_free(memory))
RIFFLE_ALIAS(__kmpc_get_default_allocator, omp_get_default_allocator)
