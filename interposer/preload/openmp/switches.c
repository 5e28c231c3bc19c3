/* Every instruction has a countdown of its own, which starts at zero and whose gaps double. So an update that
 * each thread makes once is as likely to be split as one in a hot loop, and a loop of n trips costs about log n
 * switches. Only the holder of the baton counts, which makes it all replay. */
#include "interposer/preload/openmp/switches.h"

#include "interposer/abi/race_hooks.h"
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/openmp/race_reports.h"

#include <stdatomic.h>
#include <string.h>

enum {
    STOPS_PER_DOUBLING = 2,
    MOST_DOUBLINGS = 20,
    /* Where nothing is amplified, a stop only looks for a spin-wait. */
    QUIET_GAP = 1 << 15,
    /* After these, the n-th visit to a region has switches with a chance of 1 in n / this. */
    VISITS_WITH_SWITCHES = 3,
    FEWEST_POLLS = 8,
    MOST_POLLS = 1024,
    REMEMBERED_READS = 16
};

static void stop(uint32_t slot);
static int32_t meet_atomic(const volatile void *address, int32_t order, riffle_atomic_kind kind);
static void hold(int32_t change);
static void take_report(void *report);

RIFFLE_EXPORT riffle_race_hooks riffle_races_board_1 = {
    .stop = stop, .atomic = meet_atomic, .fence = riffle_switches_fence, .hold = hold, .report = take_report};

static riffle_race_hooks *const hooks = &riffle_races_board_1;
static uint8_t stops[RIFFLE_RACES_SLOTS];
static _Atomic uint32_t outermost_teams;

static _Thread_local struct {
    int32_t holds;
    bool has_fenced;
    const volatile void *reads[REMEMBERED_READS]; /* its latest atomic reads since a fence */
    uint32_t read_count, polls;
} thread;

static void hold(int32_t change)
{
    thread.holds += change;
}

/* Each report costs the detector a search of its history, and a racy loop can make millions. */
static void take_report(void *report)
{
    const riffle_team *team = riffle_member_self()->team;
    riffle_race_reports_record(report, team);
    if (riffle_race_reports_has_enough(team))
        hooks->is_detecting = false;
}

static void stop(uint32_t slot)
{
    hooks->countdowns[slot] = QUIET_GAP;
    if (!riffle_core_may_switch() || thread.holds > 0)
        return;
    riffle_team *team = riffle_member_self()->team;
    if (!team->is_watched && team->parent) {
        team->is_watched = true;
        riffle_race_reports_note_watched(team);
    }
    if (!team->has_switches) {
        ucontext_t context = {0};
        getcontext(&context);
        riffle_core_yield_if_spinning(&context);
        return;
    }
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
    return team->size > 1 && team->active_level == 1;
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
        hooks->is_detecting = !riffle_race_reports_has_enough(team);
    }
}

void riffle_switches_end(const riffle_team *team)
{
    if (riffle_detector_is_present() && is_outermost(team) && --outermost_teams == 0)
        hooks->is_detecting = false;
}
