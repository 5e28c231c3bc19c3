/* A league's teams are dealt out, in seeded order, to a few threads, each of which runs its share one by one.
 */
#include "interposer/preload/openmp/league.h"

#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/openmp/fortran.h"
#include "scheduler/tables.h"

/* Each of these teams has threads of its own, and a switch takes longer the more there are. */
enum { MOST_SIDE_BY_SIDE = 8 };

/* As on a GPU. Programs that are written for one ask for any number, and count on getting fewer. */
enum { MOST_THREADS_IN_TEAM = 1024 };

/* Each thread that runs teams has a copy. */
struct riffle_league {
    riffle_region_body *body;
    void *data;
    riffle_omp_settings settings; /* for each team */
    riffle_order order;           /* of the teams' numbers; empty in a target region until it meets its teams */
    uint64_t place, threads;
};

/* What the program has set, or 0. */
static _Atomic uint32_t chosen_size, chosen_thread_limit;

RIFFLE_GETTER(omp_get_max_teams, chosen_size ? chosen_size : riffle_settings_number("OMP_NUM_TEAMS", 0))
RIFFLE_GETTER(omp_get_teams_thread_limit,
              chosen_thread_limit ? chosen_thread_limit : riffle_settings_number("OMP_TEAMS_THREAD_LIMIT", 0))

RIFFLE_TAKES_INTEGER(void, , omp_set_num_teams, size)
{
    if (size >= 0)
        chosen_size = (uint32_t)size;
}

RIFFLE_TAKES_INTEGER(void, , omp_set_teams_thread_limit, limit)
{
    if (limit >= 0)
        chosen_thread_limit = (uint32_t)limit;
}

/* By default there are as many teams as a team has threads. */
static uint32_t choose_size(riffle_league_clauses clauses, const riffle_region *region)
{
    if (!clauses.most)
        clauses.most = (uint32_t)omp_get_max_teams();
    if (clauses.most && (!clauses.fewest || clauses.fewest >= clauses.most)) {
        riffle_record_saw(RIFFLE_SAW_FIXED_TEAM);
        return clauses.most;
    }
    riffle_record_saw(RIFFLE_SAW_FREE_TEAM);
    uint32_t size = riffle_team_default_for(region);
    return size < clauses.fewest ? clauses.fewest : clauses.most && size > clauses.most ? clauses.most : size;
}

static void limit_threads(riffle_omp_settings *settings, uint32_t limit)
{
    if (limit)
        settings->thread_limit = limit < INT32_MAX ? limit : INT32_MAX;
}

static void plan(riffle_league *league, const riffle_member *self, riffle_league_clauses clauses,
                 const riffle_region *region)
{
    uint32_t size = choose_size(clauses, region);
    league->settings = self->settings;
    league->settings.league_size = size;
    limit_threads(&league->settings,
                  clauses.thread_limit ? clauses.thread_limit : (uint32_t)omp_get_teams_thread_limit());
    if (size > 1 && league->settings.thread_limit > MOST_THREADS_IN_TEAM)
        league->settings.thread_limit = MOST_THREADS_IN_TEAM;
    uint64_t key = riffle_mix(riffle_run_token()->seed, region->stream);
    league->order = region->policy == RIFFLE_POLICY_IDENTITY
                        ? riffle_order_make(NULL, RIFFLE_POLICY_IDENTITY, 0, size)
                        : riffle_tables_order(key, size);
    league->place = 0;
    league->threads = 1;
}

static bool begin_next_team(riffle_league *league)
{
    if (league->place >= league->order.n)
        return false;
    league->settings.number_in_league = (uint32_t)riffle_order_at(&league->order, league->place);
    league->place += league->threads;
    riffle_team_begin_initial(riffle_member_self(), league->settings, league);
    return true;
}

static void run_body(const riffle_league *league)
{
    riffle_core_leave();
    league->body(league->data);
    riffle_core_enter();
}

static void run_share(void *argument)
{
    RIFFLE_IN_CORE;
    riffle_league league = *(const riffle_league *)argument;
    league.place = self->number;
    while (begin_next_team(&league)) {
        run_body(&league);
        /* A body that loops has ended its teams. */
        if (riffle_member_self() != self)
            riffle_team_end_serial(riffle_member_self());
    }
}

void riffle_league_run(riffle_member *self, riffle_region_body *site, riffle_region_body *body, void *data,
                       riffle_league_clauses clauses)
{
    riffle_region region = riffle_region_begin(site, self->forks_from);
    riffle_league league = {.body = body, .data = data};
    plan(&league, self, clauses, &region);
    league.threads = league.order.n < MOST_SIDE_BY_SIDE ? league.order.n : MOST_SIDE_BY_SIDE;
    riffle_team_run_unseen(self, &(riffle_parallel){site, run_share, &league, (uint32_t)league.threads, NULL},
                           &region);
}

static void run_target(void *argument)
{
    RIFFLE_IN_CORE;
    riffle_league *league = argument;
    riffle_team_begin_initial(self, league->settings, league);
    run_body(league);
    riffle_team_end_serial(riffle_member_self());
}

void riffle_league_run_target(riffle_member *self, riffle_region_body *body, void *data, uint32_t thread_limit)
{
    riffle_region region = riffle_region_begin(body, NULL);
    riffle_league league = {.body = body, .data = data, .settings = riffle_team_initial_settings()};
    limit_threads(&league.settings, thread_limit);
    riffle_team_run_unseen(self, &(riffle_parallel){body, run_target, &league, 1, NULL}, &region);
}

/* Such teams share their body's frame, so they run one by one. But a race detector needs them on threads of
 * their own. Then each thread calls the body afresh, as each block of a GPU would. */
bool riffle_league_step(riffle_member *self, riffle_league_clauses clauses, bool is_first)
{
    riffle_league *league = self->team->league;
    if (!is_first) {
        riffle_team_end_serial(self);
        return begin_next_team(league);
    }
    if (league->order.n > 0)
        return true;
    if (riffle_detector_is_present()) {
        riffle_league_run(self, league->body, league->body, league->data, clauses);
        return false;
    }
    plan(league, self, clauses, &self->team->region);
    return begin_next_team(league);
}
