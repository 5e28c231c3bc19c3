#include "interposer/preload/mpi/services.h"

#include "interposer/abi/view_format.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/sites.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_BINDING = 16, RECORDED_GAPS = 251 };

_Thread_local const void *riffle_mpi_caller;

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
    if (view && rank > 0) {
        keep_apart(STDOUT_FILENO, view, RIFFLE_VIEW_RANKS, rank);
        keep_apart(STDERR_FILENO, view, RIFFLE_VIEW_RANK_ERRORS, rank);
    }
}

/* MPI's files and collectives are made of its other calls. Its Fortran and C++ bindings call for the program.
 */
static bool is_mpis_own_call(void)
{
    Dl_info caller, library;
    return dladdr(riffle_mpi_caller, &caller) &&
           dladdr(riffle_mpi_own_services.real[RIFFLE_MPI_Init], &library) &&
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
    int32_t count = riffle_is_infrastructure(riffle_mpi_caller) ? backtrace(frames, DEEPEST_BINDING) : 0;
    for (int32_t i = 0; i < count; i++)
        if (!riffle_is_infrastructure(frames[i]))
            return frames[i];
    return riffle_mpi_caller;
}

static riffle_treatment meet(riffle_site_kind kind)
{
    riffle_record_saw(RIFFLE_SAW_MPI_CHOICE);
    if (!riffle_selection_get())
        return RIFFLE_AMPLIFY;
    riffle_site site = {.kind = kind, .place = riffle_place_of(find_caller() - 1)};
    site.id = riffle_selection_name(kind, site.place.path, (uint32_t)site.place.address, "");
    if (riffle_sites_visit(site.id) == 0)
        riffle_record_write(RIFFLE_CHUNK_SITE, 0, "", &site, sizeof site);
    return riffle_selection_treatment(site.id);
}

riffle_mpi_services riffle_mpi_own_services = {.token = riffle_run_token,
                                               .started = started,
                                               .leave_open = leave_open,
                                               .meet = meet,
                                               .begin_rounding = riffle_rounding_begin,
                                               .end_rounding = riffle_rounding_end};
