/* MPI's entry points. Each call has two names. The program's own profiling layer, if it has one, lies between
 * them: the MPI_ name leads to the layer, which comes back by the PMPI_ name, as Open MPI's Fortran bindings
 * do. On x86-64, passing on too many arguments does no harm. */
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/clock/clock.h"
#include "interposer/preload/mpi/services.h"
#include "interposer/preload/threads/yields.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#define PARAMETERS                                                                                          \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, \
        uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m
#define WORDS ((uintptr_t[RIFFLE_MPI_MOST_ARGUMENTS]){a, b, c, d, e, f, g, h, i, j, k, l, m})

#define NUMBER(name, ...) NUMBER_OF_##name,
enum { RIFFLE_MPI_CALLS(NUMBER) CALL_COUNT };

#define ROW(name, role, form, is_large, signature) \
    {#name, signature, RIFFLE_MPI_##role, RIFFLE_MPI_##form, is_large},
static const riffle_mpi_row rows[] = {RIFFLE_MPI_CALLS(ROW)};

enum { CACHED_PAGES = 251, PAGE_BITS = 12 };

/* Every MPI of a family has the same handles, and exports this symbol. */
static const struct {
    const char *symbol, *name, *backend;
} families[] = {{"ompi_mpi_comm_world", "Open MPI", "libriffle-openmpi.so.1"},
                {"MPIR_Dup_fn", "MPICH", "libriffle-mpich.so.1"}};

static pthread_once_t connecting = PTHREAD_ONCE_INIT;
static void *library = RTLD_NEXT, *reals[CALL_COUNT], *layers[CALL_COUNT];
static const void *library_base;
static riffle_binary backend_binary;
static riffle_mpi_handler *backend;
static riffle_mpi_services services;
static _Thread_local const void *layers_caller;

static int32_t call_with(void *function, const uintptr_t *w)
{
    return ((int (*)(PARAMETERS))function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10],
                                           w[11], w[12]);
}

static int32_t call_library(const riffle_mpi_row *row, const uintptr_t *words)
{
    if (!reals[row - rows])
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "the program calls %s, but has loaded no MPI that has it",
                           row->name);
    return call_with(reals[row - rows], words);
}

static const void *base_of(const void *code)
{
    Dl_info found;
    return code && dladdr(code, &found) ? found.dli_fbase : NULL;
}

/* A library of stubs for serial builds has no profiling names. */
static void *find_real(const char *name)
{
    char profiling_name[64];
    snprintf(profiling_name, sizeof profiling_name, "P%s", name);
    return dlsym(library, profiling_name) ?: dlsym(library, name);
}

static void load_backend(void)
{
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        if (!dlsym(library, families[i].symbol))
            continue;
        char path[PATH_MAX];
        void *loaded = riffle_binary_path_beside_own(path, families[i].backend) ? dlopen(path, RTLD_NOW) : NULL;
        riffle_mpi_connect_call *connect = loaded ? dlsym(loaded, RIFFLE_MPI_SYMBOL) : NULL;
        if (connect)
            riffle_binary_find(&backend_binary, riffle_binary_holds, (void *)connect);
        backend = connect ? connect(&services) : NULL;
        if (!backend)
            riffle_record_say(RIFFLE_CHUNK_GAP,
                              "MPI's own orders, since this riffle has no back end for the program's %s; build "
                              "it with MPICC=the program's mpicc",
                              families[i].name);
        return;
    }
    if (dlsym(library, "PMPI_Comm_size"))
        riffle_record_say(RIFFLE_CHUNK_GAP, "MPI's own orders, since riffle has no back end for the program's "
                                            "MPI; use Open MPI, MPICH or one that derives from them");
}

static void connect_backend(void)
{
    riffle_run_token();
    /* An interpreter may have loaded MPI privately. */
    const char *path = riffle_binary_named("libmpi.") ?: riffle_binary_named("libmpich.");
    library = (path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) : NULL) ?: library;
    library_base = base_of(find_real("MPI_Init"));
    for (size_t i = 0; i < CALL_COUNT; i++) {
        reals[i] = find_real(rows[i].name);
        void *next = dlsym(RTLD_NEXT, rows[i].name);
        layers[i] = next != reals[i] && base_of(next) != library_base ? next : NULL;
    }
    services = riffle_mpi_services_make(call_library);
    load_backend();
}

/* MPI's files and collectives are made of its other calls, and so is the back end. Fortran and C++ bindings
 * call for the program. */
static bool is_mpis_own(const void *caller)
{
    /* A page's number, and then the answer as one more bit. */
    static _Atomic uintptr_t cache[CACHED_PAGES];
    if (!riffle_is_infrastructure(caller))
        return false;
    uintptr_t page = (uintptr_t)caller >> PAGE_BITS, known = cache[page % CACHED_PAGES];
    if (known >> 1 != page) {
        Dl_info found;
        bool is_own = dladdr(caller, &found) &&
                      (found.dli_fbase == library_base || riffle_binary_holds(&backend_binary, caller) ||
                       strstr(basename(found.dli_fname), "mca_"));
        cache[page % CACHED_PAGES] = known = page << 1 | is_own;
    }
    return known & 1;
}

static bool is_backends_poll(const riffle_mpi_row *row, const void *caller)
{
    return backend && row->form != RIFFLE_MPI_BLOCKING && strchr(row->signature, 'l') &&
           riffle_binary_holds(&backend_binary, caller);
}

static int32_t enter_below_layer(const riffle_mpi_row *row, const uintptr_t *words, const void *caller)
{
    pthread_once(&connecting, connect_backend);
    if (backend && !is_mpis_own(caller))
        return riffle_mpi_serve(backend, row, words, layers_caller ?: caller);
    bool was_skipping = riffle_yields_are_skipped;
    riffle_yields_are_skipped = is_backends_poll(row, caller);
    int32_t status = call_library(row, words);
    riffle_yields_are_skipped = was_skipping;
    return status;
}

static int32_t enter(const riffle_mpi_row *row, const uintptr_t *words, const void *caller)
{
    pthread_once(&connecting, connect_backend);
    if (!layers[row - rows])
        return enter_below_layer(row, words, caller);
    const void *outer = layers_caller;
    layers_caller = outer ?: caller;
    int32_t status = call_with(layers[row - rows], words);
    layers_caller = outer;
    return status;
}

#define ENTRIES(name, ...)                                                                     \
    RIFFLE_EXPORT int name(PARAMETERS)                                                         \
    {                                                                                          \
        return enter(&rows[NUMBER_OF_##name], WORDS, __builtin_return_address(0));             \
    }                                                                                          \
    RIFFLE_EXPORT int P##name(PARAMETERS)                                                      \
    {                                                                                          \
        return enter_below_layer(&rows[NUMBER_OF_##name], WORDS, __builtin_return_address(0)); \
    }

RIFFLE_MPI_CALLS(ENTRIES)

RIFFLE_EXPORT double MPI_Wtime(void)
{
    if (riffle_clock_is_held())
        return (double)riffle_clock_read(RIFFLE_CLOCK_MONOTONIC) / RIFFLE_BILLION;
    pthread_once(&connecting, connect_backend);
    return ((double (*)(void))find_real("MPI_Wtime"))();
}
RIFFLE_ALIAS(PMPI_Wtime, MPI_Wtime)
