#include "interposer/preload/mpi/services.h"

#include "common/base/text.h"
#include "interposer/abi/view_format.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/heap_watcher.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/own_lock.h"
#include "interposer/preload/base/python_stack.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/inspection/inspection.h"
#include "interposer/preload/threads/whereabouts.h"
#include "scheduler/serial/core.h"

#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_BINDING = 16, RECORDED_GAPS = 251 };

typedef struct {
    const void *caller;
    bool may_inspect, is_inspected;
} call_in_progress;

static _Thread_local call_in_progress current;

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

static void leave_open(const char *order, const char *name, const char *remedy)
{
    static _Atomic uint64_t recorded[RECORDED_GAPS];
    uint64_t key = riffle_mix((uintptr_t)order, (uintptr_t)name);
    if (riffle_run_token()->config != RIFFLE_CONFIG_REPEAT &&
        atomic_exchange(&recorded[key % RECORDED_GAPS], key) != key)
        riffle_record_say(RIFFLE_CHUNK_GAP, "%s %s; %s", order, name, remedy);
}

/* A replay has no record, and its user is watching. */
static void lose_replay(const char *why)
{
    static atomic_flag has_said = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_said))
        return;
    riffle_record_say(RIFFLE_CHUNK_NOTE, "an exact replay, since %s", why);
    if (!getenv(RIFFLE_RECORD_VARIABLE))
        dprintf(STDERR_FILENO, "riffle: this replay may differ from its token's run, since %s\n", why);
}

/* Fortran's bindings lie between the program and here. */
static const char *find_caller(void)
{
    void *frames[DEEPEST_BINDING];
    int32_t count = riffle_is_infrastructure(current.caller) ? backtrace(frames, DEEPEST_BINDING) : 0;
    for (int32_t i = 0; i < count; i++)
        if (!riffle_is_infrastructure(frames[i]))
            return frames[i];
    return current.caller;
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

static riffle_treatment meet(riffle_site_kind kind, uint32_t traits)
{
    riffle_record_saw(RIFFLE_SAW_MPI_CHOICE);
    if (!riffle_selection_get())
        return RIFFLE_AMPLIFY;
    riffle_site site = {.kind = kind, .traits = traits, .place = riffle_place_of(find_caller() - 1)};
    /* One wrapper may reduce with MPI's operations and with the program's, which are then two sites. */
    site.id = riffle_selection_name(kind, site.place.path, (uint32_t)site.place.address, "") ^ traits;
    /* All of a Python program's calls come from one place in its binding. */
    uint64_t user = riffle_python_stack_hash_user();
    site.body = user ? site.id : 0;
    site.id ^= user;
    if (riffle_sites_visit(site.id) == 0)
        record_site(&site);
    if (current.may_inspect && riffle_inspection_wants(site.id)) {
        current.is_inspected = true;
        riffle_inspection_begin_visit(RIFFLE_VISIT_CALL, find_caller());
    }
    return riffle_selection_treatment(site.id);
}

__attribute__((noreturn)) static void stop(riffle_chunk_kind kind, const char *format, ...)
{
    char message[RIFFLE_CHUNK_LONGEST_NAME + 1];
    FORMAT_INTO(message, format);
    riffle_record_stop(kind, "%s", message);
}

riffle_mpi_services riffle_mpi_services_make(riffle_mpi_handler *call_library)
{
    return (riffle_mpi_services){.call_library = call_library,
                                 .token = riffle_run_token,
                                 .policy = riffle_run_policy,
                                 .selection = riffle_selection_get,
                                 .started = started,
                                 .leave_open = leave_open,
                                 .lose_replay = lose_replay,
                                 .stop = stop,
                                 .meet = meet,
                                 .begin_rounding = riffle_rounding_begin,
                                 .end_rounding = riffle_rounding_end,
                                 .has_other_threads = riffle_core_has_company,
                                 .let_others_run = riffle_core_let_others_run};
}

int32_t riffle_mpi_serve(riffle_mpi_handler *backend, const riffle_mpi_row *row, const uintptr_t *words,
                         const void *caller)
{
    /* One of the program's callbacks may be calling. */
    call_in_progress outer = current;
    /* What the other forms have done by their return is a matter of time. */
    current = (call_in_progress){caller, .may_inspect = row->form == RIFFLE_MPI_BLOCKING};
    int32_t status = backend(row, words);
    if (current.is_inspected)
        riffle_inspection_end_visit();
    current = outer;
    return status;
}
