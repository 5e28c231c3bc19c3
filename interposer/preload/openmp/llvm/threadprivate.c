/* threadprivate variables that the runtime keeps, as under -fnoopenmp-use-tls. The first thread has the
 * originals.
 */
#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/team.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No type of the processor's needs more. */
enum { ALIGNMENT = 64 };

typedef struct variable {
    struct variable *next;
    void *original, *copy;
    void *(*construct)(void *copy);
} variable;

/* In the first list, `copy` is the value that each thread starts with. */
static variable *known;
static pthread_mutex_t knowing = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local variable *own;

static variable *find_or_add(variable **list, void *original)
{
    while (*list && (*list)->original != original)
        list = &(*list)->next;
    if (!*list) {
        *list = riffle_record_need(calloc(1, sizeof **list));
        (*list)->original = original;
    }
    return *list;
}

static void *copy_of(const void *value, size_t size)
{
    return memcpy(riffle_record_need(aligned_alloc(ALIGNMENT, (size / ALIGNMENT + 1) * ALIGNMENT)), value,
                  size);
}

/* The threads of teams last as long as the process, so no copy is destroyed. */
RIFFLE_EXPORT void __kmpc_threadprivate_register(const void *location, void *original,
                                                 void *(*construct)(void *))
{
    RIFFLE_IN_CORE;
    (void)location;
    pthread_mutex_lock(&knowing);
    find_or_add(&known, original)->construct = construct;
    pthread_mutex_unlock(&knowing);
}

/* Returns its constructor, if that must run. */
static void *(*make_own(variable *made, size_t size))(void *)
{
    pthread_mutex_lock(&knowing);
    variable *shared = find_or_add(&known, made->original);
    if (!shared->copy)
        shared->copy = copy_of(made->original, size);
    pthread_mutex_unlock(&knowing);
    bool is_first_thread = gettid() == getpid();
    made->copy = is_first_thread ? made->original : copy_of(shared->copy, size);
    return is_first_thread ? NULL : shared->construct;
}

RIFFLE_EXPORT void *__kmpc_threadprivate(RIFFLE_KMPC_CALLER, void *original, size_t size)
{
    RIFFLE_IN_CORE;
    variable *found = find_or_add(&own, original);
    void *(*construct)(void *) = found->copy ? NULL : make_own(found, size);
    if (construct) {
        riffle_core_leave();
        construct(found->copy);
        riffle_core_enter();
    }
    return found->copy;
}
RIFFLE_ALIAS(__kmpc_threadprivate_cached, __kmpc_threadprivate)
