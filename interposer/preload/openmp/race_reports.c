#include "interposer/preload/openmp/race_reports.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <string.h>

#define OPTIONAL __attribute__((weak, visibility("default")))

OPTIONAL int __tsan_get_report_data(void *report, const char **description, int *count, int *stacks,
                                    int *accesses, int *locations, int *mutexes, int *threads,
                                    int *unique_threads, void **sleep_trace, size_t trace_size);
OPTIONAL int __tsan_get_report_mop(void *report, size_t index, int *thread, void **address, int *size,
                                   int *writes, int *is_atomic, void **trace, size_t trace_size);

enum { ENOUGH_REPORTS = 48, COUNTED_SITES = 1024, REMEMBERED_PAIRS = 1024, FRAMES = 2 };

typedef struct {
    uint64_t site;
    uint32_t reports;
} report_count;

static struct {
    uint64_t epoch;
    report_count counts[COUNTED_SITES];
    uint64_t pairs[REMEMBERED_PAIRS];
} seen;

static void forget_earlier_runs(void)
{
    if (seen.epoch != riffle_run_epoch())
        memset(&seen, 0, sizeof seen);
    seen.epoch = riffle_run_epoch();
}

static uint64_t outermost_site(const riffle_team *team)
{
    uint64_t site = 0;
    for (; team->parent; team = team->parent->team)
        site = team->size > 1 ? team->region.id : site;
    return site;
}

static uint32_t *reports_of(const riffle_team *team)
{
    forget_earlier_runs();
    uint64_t site = outermost_site(team);
    if (seen.counts[site % COUNTED_SITES].site != site)
        seen.counts[site % COUNTED_SITES] = (report_count){site, 0};
    return &seen.counts[site % COUNTED_SITES].reports;
}

bool riffle_race_reports_has_enough(const riffle_team *team)
{
    return *reports_of(team) >= ENOUGH_REPORTS;
}

void riffle_race_reports_note_watched(const riffle_team *team)
{
    riffle_record_saw(RIFFLE_SAW_RACE_HOOKS);
    riffle_record_write(RIFFLE_CHUNK_WATCHED, 0, "", &team->region.id, sizeof team->region.id);
}

/* False for an access that is not the program's: the detector cannot see how a runtime orders its own. An
 * access by memcpy or the like is its caller's, and one too long ago has no frames. */
static bool read_access(riffle_access *access, void *report, size_t index)
{
    void *frames[FRAMES] = {0}, *address;
    int thread, size, writes, is_atomic;
    __tsan_get_report_mop(report, index, &thread, &address, &size, &writes, &is_atomic, frames, FRAMES);
    void *code = frames[0] && riffle_is_infrastructure(frames[0]) ? frames[1] : frames[0];
    *access =
        (riffle_access){.size = (uint32_t)size, .writes = (uint32_t)writes, .is_atomic = (uint32_t)is_atomic};
    /* A frame is the address after a call, which may belong to the next line. */
    if (code)
        access->place = riffle_place_of((char *)code - 1);
    return !code || !(riffle_is_infrastructure(code) || strstr(access->place.path, "/libgfortran."));
}

void riffle_race_reports_record(void *report, const riffle_team *team)
{
    const char *description;
    int unused, accesses;
    void *sleep_trace;
    __tsan_get_report_data(report, &description, &unused, &unused, &accesses, &unused, &unused, &unused,
                           &unused, &sleep_trace, 1);
    riffle_race race = {.site = team->region.id, .outermost_site = outermost_site(team)};
    if (accesses < 2 || strncmp(description, "data-race", strlen("data-race")) != 0 || !team->parent ||
        !read_access(&race.accesses[0], report, 1) || !read_access(&race.accesses[1], report, 0))
        return;
    ++*reports_of(team);
    uint64_t pair = riffle_mix(race.site, race.accesses[0].place.address) ^
                    riffle_mix(~race.site, race.accesses[1].place.address);
    if (seen.pairs[pair % REMEMBERED_PAIRS] != pair)
        riffle_record_write(RIFFLE_CHUNK_RACE, 0, "", &race, sizeof race);
    seen.pairs[pair % REMEMBERED_PAIRS] = pair;
}
