/* Every instruction has a countdown of its own, which starts at zero and whose gaps double. So an update that
 * each thread makes once is as likely to be split as one in a hot loop, and a loop of n trips costs about log n
 * switches. Only the holder of the baton counts, which makes it all replay.
 *
 * In a team, half of the stops are switches. Among the program's own threads each is a step, for the strategy
 * to decide on, and the gaps stay at zero for longer. */
#include "interposer/preload/openmp/team.h"

#include "interposer/abi/race_hooks.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/threads/sites.h"

#include <stdatomic.h>

enum {
    STOPS_PER_DOUBLING = 2,
    MOST_DOUBLINGS = 20,
    STEPS_WITH_NO_GAP = 200,
    DOUBLINGS_BETWEEN_STEPS = 14,
    /* Where nothing is amplified, a stop only looks for a spin-wait. */
    QUIET_GAP = 1 << 15,
    /* After these, the n-th visit to a region has switches with a chance of 1 in n / this. */
    VISITS_WITH_SWITCHES = 3,
    FEWEST_POLLS = 8,
    MOST_POLLS = 1024,
    REMEMBERED_READS = 16
};

RIFFLE_EXPORT riffle_race_hooks riffle_races_board_1;
static riffle_race_hooks *const hooks = &riffle_races_board_1;
static uint8_t stops[RIFFLE_RACES_SLOTS];
static _Atomic uint32_t outermost_teams;
static riffle_run_counter thread_starts, thread_draws;

static _Thread_local struct {
    int32_t holds;
    bool has_fenced;
    const volatile void *reads[REMEMBERED_READS]; /* its latest atomic reads since a fence */
    uint32_t read_count, polls;
} thread;

#define OPTIONAL __attribute__((weak, visibility("default")))

OPTIONAL int __tsan_get_report_data(void *report, const char **description, int *count, int *stacks,
                                    int *accesses, int *locations, int *mutexes, int *threads,
                                    int *unique_threads, void **sleep_trace, size_t trace_size);
OPTIONAL int __tsan_get_report_mop(void *report, size_t index, int *thread, void **address, int *size,
                                   int *writes, int *is_atomic, void **trace, size_t trace_size);
OPTIONAL int __tsan_get_report_thread(void *report, size_t index, int *thread, uint64_t *id, int *is_running,
                                      const char **name, int *parent, void **trace, size_t trace_size);

/* An instruction that keeps racing is muted, so that it cannot use up its site's reports and hide another race.
 */
enum { REPORTS_OF_SLOT = 24, ENOUGH_REPORTS = 240 };

enum { COUNTED_SITES = 1024, REMEMBERED_PAIRS = 1024, FRAMES = 2 };

static struct {
    uint64_t epoch;
    uint64_t sites[COUNTED_SITES];
    uint32_t counts[COUNTED_SITES]; /* of reports, for each of those sites */
    uint64_t pairs[REMEMBERED_PAIRS];
    bool has_muted;
    struct {
        uint64_t site;
        uint32_t reports;
    } slots[RIFFLE_RACES_SLOTS];
} seen;

static uint64_t outermost_site(const riffle_team *team)
{
    uint64_t site = 0;
    for (; team->parent; team = team->parent->team)
        site = team->size > 1 ? team->region.id : site;
    return site;
}

static uint32_t *reports_of(uint64_t site)
{
    if (seen.epoch != riffle_run_epoch()) {
        memset(&seen, 0, sizeof seen);
        memset(hooks->is_muted, 0, sizeof hooks->is_muted);
    }
    seen.epoch = riffle_run_epoch();
    uint64_t place = site % COUNTED_SITES;
    if (seen.sites[place] != site)
        seen.counts[place] = 0;
    seen.sites[place] = site;
    return &seen.counts[place];
}

static void count_for_slot(uint64_t site, const riffle_access *access)
{
    uint64_t slot = (access->place.address + 1) % RIFFLE_RACES_SLOTS;
    seen.slots[slot].reports = seen.slots[slot].site == site ? seen.slots[slot].reports + 1 : 1;
    seen.slots[slot].site = site;
    hooks->is_muted[slot] = seen.slots[slot].reports >= REPORTS_OF_SLOT;
    seen.has_muted |= hooks->is_muted[slot];
}

/* Other code shares each slot, so it is muted only in the site that has reported it. */
static void mute_slots_of(uint64_t site)
{
    for (uint32_t slot = 0; seen.has_muted && slot < RIFFLE_RACES_SLOTS; slot++)
        hooks->is_muted[slot] = seen.slots[slot].site == site && seen.slots[slot].reports >= REPORTS_OF_SLOT;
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

static bool has_unwatched_thread(void *report, int32_t threads)
{
    for (int32_t i = 0; i < threads; i++) {
        int unused;
        uint64_t id;
        const char *name;
        void *trace;
        __tsan_get_report_thread(report, (size_t)i, &unused, &id, &unused, &name, &unused, &trace, 1);
        if (riffle_thread_is_unwatched((pid_t)id))
            return true;
    }
    return false;
}

bool riffle_switches_find_site(riffle_race *race)
{
    if (riffle_thread_sites_exist() && !riffle_core_may_switch()) {
        race->site = race->outermost_site = riffle_thread_site_id();
        return true;
    }
    const riffle_team *team = riffle_member_self()->team;
    race->site = team->region.id;
    race->outermost_site = outermost_site(team);
    return team->parent;
}

/* Called with the detector's locks held, so nothing allocates. Each report costs it a search of its history,
 * and a racy loop can make millions. */
static void take_report(void *report)
{
    const char *description;
    int unused, accesses, threads;
    void *sleep_trace;
    __tsan_get_report_data(report, &description, &unused, &unused, &accesses, &unused, &unused, &threads,
                           &unused, &sleep_trace, 1);
    riffle_race race = {0};
    if (accesses < 2 || strncmp(description, "data-race", strlen("data-race")) != 0 ||
        !riffle_switches_find_site(&race) || has_unwatched_thread(report, threads) ||
        !read_access(&race.accesses[0], report, 1) || !read_access(&race.accesses[1], report, 0))
        return;
    if (++*reports_of(race.outermost_site) >= ENOUGH_REPORTS)
        hooks->is_detecting = false;
    count_for_slot(race.outermost_site, &race.accesses[1]);
    uint64_t pair = riffle_mix(race.site, race.accesses[0].place.address) ^
                    riffle_mix(~race.site, race.accesses[1].place.address);
    if (seen.pairs[pair % REMEMBERED_PAIRS] != pair)
        riffle_record_write(RIFFLE_CHUNK_RACE, 0, "", &race, sizeof race);
    seen.pairs[pair % REMEMBERED_PAIRS] = pair;
}

static void hold(int32_t change)
{
    thread.holds += change;
}

static void look_for_spin(void)
{
    ucontext_t context = {0};
    getcontext(&context);
    riffle_core_yield_if_spinning(&context);
}

/* A step would hide a spin, so once there are gaps some stops are yields. */
static void stop_outside_team(uint32_t slot)
{
    riffle_record_saw(RIFFLE_SAW_RACE_HOOKS);
    bool is_varied = riffle_thread_site_is_varied() && riffle_run_varies(RIFFLE_SOURCE_SCHEDULE);
    const void *code = riffle_as_pointer(RIFFLE_RACES_SLOTS + slot); /* only its place in a page counts */
    if (stops[slot] < STEPS_WITH_NO_GAP) {
        stops[slot]++;
        hooks->countdowns[slot] = 0;
        is_varied ? riffle_core_step(code) : riffle_steps_count();
    } else if (is_varied) {
        uint32_t doublings = (stops[slot] - STEPS_WITH_NO_GAP) / STOPS_PER_DOUBLING;
        stops[slot] += doublings < DOUBLINGS_BETWEEN_STEPS;
        uint64_t draw = riffle_mix(riffle_run_token()->seed, riffle_run_count(&thread_draws));
        hooks->countdowns[slot] = (int32_t)(draw & ((UINT64_C(2) << doublings) - 1));
        draw >> 62 ? riffle_core_step(code) : riffle_core_let_others_run();
    } else {
        look_for_spin();
    }
}

/* A program that starts threads again and again gets new countdowns ever less often. */
static void expect_thread(uint64_t site)
{
    uint64_t earlier = riffle_run_count(&thread_starts);
    if ((earlier & (earlier - 1)) == 0) {
        memset(stops, 0, sizeof stops);
        memset(hooks->countdowns, 0, sizeof hooks->countdowns);
    }
    hooks->is_detecting |= *reports_of(site) < ENOUGH_REPORTS;
}

void (*const riffle_thread_start_hook)(uint64_t) = expect_thread;

static void stop(uint32_t slot)
{
    hooks->countdowns[slot] = QUIET_GAP;
    if (!riffle_core_has_company() || thread.holds > 0)
        return;
    if (!riffle_core_may_switch()) {
        stop_outside_team(slot);
        return;
    }
    riffle_team *team = riffle_member_self()->team;
    /* The region has the detector's hooks, so it means something if no report comes. */
    if (!team->is_watched && team->parent) {
        team->is_watched = true;
        riffle_record_saw(RIFFLE_SAW_RACE_HOOKS);
        riffle_record_write(RIFFLE_CHUNK_WATCHED, 0, "", &team->region.id, sizeof team->region.id);
    }
    if (!team->has_switches) {
        look_for_spin();
        return;
    }
    if (stops[slot] > STOPS_PER_DOUBLING * MOST_DOUBLINGS)
        stops[slot] = 0; /* a thread outside the team has counted there */
    uint32_t doublings = stops[slot] / STOPS_PER_DOUBLING;
    stops[slot] += doublings < MOST_DOUBLINGS;
    uint64_t draw = riffle_mix(riffle_mix(riffle_run_token()->seed, team->region.stream), ++team->access_draws);
    hooks->countdowns[slot] = (int32_t)(draw & ((UINT64_C(2) << doublings) - 1));
    if (draw >> 63)
        riffle_core_let_others_run();
}

/* ThreadSanitizer ignores fences. So a write after one is passed on as a release, and a fence acquires what was
 * read before it. */
static int32_t meet_atomic(const volatile void *address, int32_t order, riffle_atomic_kind kind)
{
    if (kind != RIFFLE_ATOMIC_WRITE) {
        bool is_repeated =
            thread.read_count > 0 && thread.reads[(thread.read_count - 1) % REMEMBERED_READS] == address;
        if (!is_repeated)
            thread.reads[thread.read_count++ % REMEMBERED_READS] = address;
    }
    thread.polls = kind == RIFFLE_ATOMIC_READ ? thread.polls + 1 : 0;
    /* At 8, 16, 32 … reads with no write between, so that a loop that only reads is not held up. */
    uint32_t polls = thread.polls;
    if (polls >= FEWEST_POLLS && ((polls & (polls - 1)) == 0 || polls % MOST_POLLS == 0) && thread.holds <= 0)
        riffle_core_let_others_run();
    if (kind == RIFFLE_ATOMIC_READ || !thread.has_fenced || order > __ATOMIC_ACQUIRE)
        return order;
    return order == __ATOMIC_RELAXED ? __ATOMIC_RELEASE : __ATOMIC_ACQ_REL;
}

RIFFLE_EXPORT riffle_race_hooks riffle_races_board_1 = {
    .stop = stop, .atomic = meet_atomic, .fence = riffle_switches_fence, .hold = hold, .report = take_report};

const void *riffle_switches_point(uint64_t key)
{
    static uint8_t points[1 << 16];
    return &points[key % sizeof points];
}

void riffle_switches_fence(void)
{
    thread.has_fenced = true;
    for (uint32_t i = 0; i < thread.read_count && i < REMEMBERED_READS; i++)
        riffle_detector_acquire(thread.reads[i]);
    thread.read_count = 0;
}

void riffle_switches_forget_fences(void)
{
    thread.has_fenced = false;
    thread.read_count = thread.polls = 0;
}

static bool is_outermost(const riffle_team *team)
{
    return team->size > 1 && team->depth == 1;
}

void riffle_switches_begin(riffle_team *team)
{
    if (!riffle_detector_is_present())
        return;
    const riffle_region *region = &team->region;
    team->has_switches =
        region->policy != RIFFLE_POLICY_IDENTITY &&
        riffle_mix(riffle_run_token()->seed, region->stream) % (region->visit + 1) < VISITS_WITH_SWITCHES;
    team->is_watched = region->visit > 0;
    if (team->has_switches || region->visit == 0) {
        memset(stops, 0, sizeof stops);
        memset(hooks->countdowns, 0, sizeof hooks->countdowns);
    } else if (is_outermost(team)) {
        for (uint32_t slot = 0; slot < RIFFLE_RACES_SLOTS; slot++)
            hooks->countdowns[slot] = QUIET_GAP;
    }
    /* What one thread does between regions can race with no team. */
    if (is_outermost(team)) {
        outermost_teams++;
        hooks->is_detecting = *reports_of(outermost_site(team)) < ENOUGH_REPORTS;
        mute_slots_of(outermost_site(team));
    }
}

void riffle_switches_end(const riffle_team *team)
{
    if (riffle_detector_is_present() && is_outermost(team) && --outermost_teams == 0 &&
        !riffle_thread_sites_exist())
        hooks->is_detecting = false;
}
