/* MPI's entry points, and what the runtime does for libriffle-mpi. Each call has both names, since Open MPI's
 * Fortran bindings call PMPI_ directly. On x86-64 every argument is an integer or a pointer, and passing on too
 * many does no harm. */
#include "interposer/abi/view_format.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/heap_watcher.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/own_lock.h"
#include "interposer/preload/base/python_stack.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/clock/clock.h"
#include "interposer/preload/inspection/inspection.h"
#include "interposer/preload/mpi/bridge.h"
#include "interposer/preload/threads/whereabouts.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARAMETERS                                                                                          \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, \
        uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

enum { DEEPEST_BINDING = 16, RECORDED_GAPS = 251 };

typedef int any_call(PARAMETERS);

#define NAME_OF(name) "PMPI_" #name,
static const char *const names[] = {RIFFLE_MPI_CALLS(NAME_OF)};

static pthread_once_t connecting = PTHREAD_ONCE_INIT;
static void *library = RTLD_NEXT, *calls[RIFFLE_MPI_CALL_COUNT];
static riffle_mpi_examiner *examine;
static riffle_mpi_services services;
static _Thread_local bool is_inside, may_inspect, is_inspected;
static _Thread_local const void *current_caller; /* of the call that this thread is in */

/* The launcher would mix the ranks' lines as they come. */
static void keep_apart(int stream, const char *view, const char *folder, uint32_t rank)
{
    struct stat output;
    char path[PATH_MAX];
    if (fstat(stream, &output) != 0 ||
        !(S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode) || isatty(stream)))
        return;
    snprintf(path, sizeof path, "%s%s", view, folder);
    mkdir(path, 0777);
    snprintf(path, sizeof path, "%s%s/%" PRIu32, view, folder, rank);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file >= 0) {
        dup2(file, stream);
        close(file);
    }
}

static void started(uint32_t rank, uint32_t ranks)
{
    const char *view = getenv(RIFFLE_VIEW_VARIABLE);
    riffle_record_join_ranks(rank, ranks);
    if (riffle_heap_watcher)
        riffle_heap_watcher->take_rank(rank);
    if (view && rank > 0) {
        keep_apart(STDOUT_FILENO, view, RIFFLE_VIEW_RANKS, rank);
        keep_apart(STDERR_FILENO, view, RIFFLE_VIEW_RANK_ERRORS, rank);
    }
}

/* MPI's files and collectives are made of its other calls. Fortran and C++ bindings call for the program. */
static bool is_mpis_own_call(void)
{
    Dl_info caller, library;
    return dladdr(current_caller, &caller) && dladdr(services.real[RIFFLE_MPI_Init], &library) &&
           (caller.dli_fbase == library.dli_fbase || strstr(basename(caller.dli_fname), "mca_"));
}

static void leave_open(const char *order, const char *remedy)
{
    static const char *_Atomic recorded[RECORDED_GAPS];
    const char *_Atomic *slot = &recorded[(uintptr_t)order % RECORDED_GAPS];
    if (*slot == order || riffle_run_token()->config == RIFFLE_CONFIG_REPEAT || is_mpis_own_call())
        return;
    *slot = order;
    riffle_record_say(RIFFLE_CHUNK_GAP, "%s; %s", order, remedy);
}

/* Fortran's bindings lie between the program and here. */
static const char *find_caller(void)
{
    void *frames[DEEPEST_BINDING];
    int32_t count = riffle_is_infrastructure(current_caller) ? backtrace(frames, DEEPEST_BINDING) : 0;
    for (int32_t i = 0; i < count; i++)
        if (!riffle_is_infrastructure(frames[i]))
            return frames[i];
    return current_caller;
}

static void record_site(const riffle_site *site)
{
    /* Too large for a thread's stack. */
    static riffle_own_lock using_entry;
    static struct {
        riffle_site site;
        riffle_whereabouts stack;
    } entry;
    riffle_own_lock_take(&using_entry);
    entry.site = *site;
    entry.stack.length = 0;
    riffle_whereabouts_add_own(&entry.stack);
    riffle_record_write(RIFFLE_CHUNK_SITE, 0, "", &entry, sizeof *site + entry.stack.length);
    riffle_own_lock_release(&using_entry);
}

static riffle_treatment meet(riffle_site_kind kind)
{
    riffle_record_saw(RIFFLE_SAW_MPI_CHOICE);
    if (!riffle_selection_get())
        return RIFFLE_AMPLIFY;
    riffle_site site = {.kind = kind, .place = riffle_place_of(find_caller() - 1)};
    site.id = riffle_selection_name(kind, site.place.path, (uint32_t)site.place.address, "");
    /* All of a Python program's calls come from one place in its binding. */
    uint64_t user = riffle_python_stack_hash_user();
    site.body = user ? site.id : 0;
    site.id ^= user;
    if (riffle_sites_visit(site.id) == 0)
        record_site(&site);
    if (may_inspect && riffle_inspection_wants(site.id)) {
        is_inspected = true;
        riffle_inspection_begin_visit(RIFFLE_VISIT_CALL, find_caller());
    }
    return riffle_selection_treatment(site.id);
}

/* A library of stubs for serial builds has no profiling names. */
static void *find_real(const char *profiling_name)
{
    void *found = dlsym(library, profiling_name);
    return found ? found : dlsym(library, profiling_name + 1);
}

static void connect_backend(void)
{
    /* An interpreter may have loaded MPI privately. */
    const char *path = riffle_binary_named("libmpi.");
    if (!path)
        path = riffle_binary_named("libmpich.");
    void *loaded = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) : NULL;
    library = loaded ? loaded : library;
    services = (riffle_mpi_services){{0},  riffle_run_token,      riffle_run_policy,  started, leave_open,
                                     meet, riffle_rounding_begin, riffle_rounding_end};
    for (size_t i = 0; i < RIFFLE_MPI_CALL_COUNT; i++)
        services.real[i] = find_real(names[i]);
    char own_path[PATH_MAX];
    void *backend =
        riffle_binary_path_beside_own(own_path, RIFFLE_MPI_LIBRARY) ? dlopen(own_path, RTLD_NOW) : NULL;
    riffle_mpi_connect_call *connect = backend ? dlsym(backend, RIFFLE_MPI_SYMBOL) : NULL;
    riffle_run_token();
    examine = connect ? connect(calls, &services) : NULL;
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
    any_call *real = require_real(services.real[call], names[call]);
    if (is_inside || !calls[call])
        return real(ARGUMENTS);
    is_inside = true;
    current_caller = caller;
    /* What these have done by their return is a matter of time. */
    may_inspect = call != RIFFLE_MPI_Irecv && call != RIFFLE_MPI_Iprobe && call != RIFFLE_MPI_Improbe;
    int32_t status = ((any_call *)calls[call])(ARGUMENTS);
    if (is_inspected)
        riffle_inspection_end_visit();
    is_inspected = false;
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
        current_caller = caller;
        leave_open(entry->order, remedy);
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
