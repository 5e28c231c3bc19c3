/* MPI's entry points. Each has both names, since Open MPI's Fortran bindings call PMPI_ directly. On x86-64
 * every argument of these is an integer or a pointer, and passing on more of them than there are does no harm.
 */
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/clock/clock.h"
#include "interposer/preload/mpi/services.h"

#include <dlfcn.h>
#include <pthread.h>

#define PARAMETERS                                                                                          \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, \
        uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

typedef int any_call(PARAMETERS);

#define NAME_OF(name) "PMPI_" #name,
static const char *const names[] = {RIFFLE_MPI_CALLS(NAME_OF)};

static pthread_once_t connecting = PTHREAD_ONCE_INIT;
static void *library = RTLD_NEXT, *calls[RIFFLE_MPI_CALL_COUNT];
static riffle_mpi_examiner *examine;
static _Thread_local bool is_inside;

/* A library of stubs for serial builds has no profiling names. */
static void *find_real(const char *profiling_name)
{
    void *found = dlsym(library, profiling_name);
    return found ? found : dlsym(library, profiling_name + 1);
}

static riffle_mpi_connect_call *load_backend(void)
{
    char path[PATH_MAX];
    void *backend = riffle_binary_path_beside_own(path, RIFFLE_MPI_LIBRARY) ? dlopen(path, RTLD_NOW) : NULL;
    return backend ? (riffle_mpi_connect_call *)dlsym(backend, RIFFLE_MPI_SYMBOL) : NULL;
}

static void connect_backend(void)
{
    /* An interpreter may have loaded MPI privately. */
    const char *path = riffle_binary_named("libmpi.");
    if (!path)
        path = riffle_binary_named("libmpich.");
    void *loaded = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) : NULL;
    library = loaded ? loaded : library;
    for (size_t i = 0; i < RIFFLE_MPI_CALL_COUNT; i++)
        riffle_mpi_own_services.real[i] = find_real(names[i]);
    riffle_mpi_connect_call *connect = load_backend();
    riffle_run_token();
    examine = connect ? connect(calls, &riffle_mpi_own_services) : NULL;
    if (!examine && dlsym(library, "PMPI_Comm_size"))
        riffle_record_say(
            RIFFLE_CHUNK_GAP,
            "MPI's own orders, since riffle was not built for this MPI; build it with MPICC=your mpicc");
}

static any_call *require_real(void *real, const char *profiling_name)
{
    if (!real)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "the program calls %s, but has loaded no MPI that has it",
                           profiling_name + 1);
    return (any_call *)real;
}

static int pass_on(riffle_mpi_call call, const void *caller, PARAMETERS)
{
    pthread_once(&connecting, connect_backend);
    any_call *real = require_real(riffle_mpi_own_services.real[call], names[call]);
    if (is_inside || !calls[call])
        return real(ARGUMENTS);
    is_inside = true;
    riffle_mpi_caller = caller;
    int32_t status = ((any_call *)calls[call])(ARGUMENTS);
    is_inside = false;
    return status;
}

typedef struct {
    const char *profiling_name, *order;
    riffle_mpi_unvaried call;
    void *_Atomic real;
} unvaried_entry;

static int leave_to_library(unvaried_entry *entry, const void *caller, PARAMETERS)
{
    pthread_once(&connecting, connect_backend);
    if (!entry->real)
        entry->real = find_real(entry->profiling_name);
    const char *remedy = examine && !is_inside ? examine(&entry->call, (uintptr_t[]){ARGUMENTS}) : NULL;
    if (remedy) {
        riffle_mpi_caller = caller;
        riffle_mpi_own_services.leave_open(entry->order, remedy);
    }
    return require_real(entry->real, entry->profiling_name)(ARGUMENTS);
}

#define ENTRY(name)                                                                \
    RIFFLE_EXPORT int MPI_##name(PARAMETERS)                                       \
    {                                                                              \
        return pass_on(RIFFLE_MPI_##name, __builtin_return_address(0), ARGUMENTS); \
    }                                                                              \
    RIFFLE_ALIAS(PMPI_##name, MPI_##name)

#define UNVARIED_ENTRY(name, openness, ...)                                              \
    RIFFLE_EXPORT int name(PARAMETERS)                                                   \
    {                                                                                    \
        static unvaried_entry entry = {"P" #name,                                        \
                                       "the order that " #name " leaves to the library", \
                                       {RIFFLE_MPI_##openness, {__VA_ARGS__}},           \
                                       NULL};                                            \
        return leave_to_library(&entry, __builtin_return_address(0), ARGUMENTS);         \
    }                                                                                    \
    RIFFLE_ALIAS(P##name, name)

RIFFLE_MPI_CALLS(ENTRY)
RIFFLE_MPI_UNVARIED_CALLS(UNVARIED_ENTRY)

RIFFLE_EXPORT double MPI_Wtime(void)
{
    if (riffle_clock_is_held())
        return (double)riffle_clock_read(RIFFLE_CLOCK_MONOTONIC) / RIFFLE_BILLION;
    pthread_once(&connecting, connect_backend);
    return ((double (*)(void))find_real("PMPI_Wtime"))();
}
RIFFLE_ALIAS(PMPI_Wtime, MPI_Wtime)
