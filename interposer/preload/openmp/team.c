#include "interposer/preload/openmp/team.h"

#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/lanes.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/stacks.h"
#include "interposer/preload/base/usage.h"
#include "interposer/preload/inspection/inspection.h"
#include "interposer/preload/openmp/places.h"
#include "interposer/preload/openmp/tasks.h"
#include "interposer/preload/openmp/worksharing.h"
#include "interposer/preload/threads/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* By default the teams of a league have at most this many threads in all, or two each. */
enum { MOST_THREADS_IN_LEAGUE = 1024 };

/* The n-th win of a kind since a barrier, from 0, is held back with a chance of 1 in n + this. So a loop of n
 * chunks costs about log n switches. */
enum { FIRST_WIN_HELD_ONE_IN = 3 };

static pthread_once_t starting = PTHREAD_ONCE_INIT;
static riffle_omp_settings initial_settings;
static _Atomic uint32_t last_member_id, helpers_in_use;
static _Thread_local riffle_member *innermost;

/* Under blame's selection, the regions that are held keep the baseline's size. */
static uint32_t held_team(void)
{
    return riffle_selection_get() ? riffle_selection_get()->baseline_team : riffle_run_token()->team;
}

static void start(void)
{
    initial_settings = riffle_settings_from_environment();
    if (initial_settings.team_size)
        riffle_record_saw(RIFFLE_SAW_TEAM_IN_VARIABLE);
    /* Only then may a team be smaller than omp_get_max_threads says. */
    initial_settings.is_dynamic |= riffle_run_token()->team != held_team();
    riffle_threads_start();
}

uint32_t riffle_team_new_id(void)
{
    uint32_t id = ++last_member_id;
    return id ? id : ++last_member_id;
}

riffle_member *riffle_member_self(void)
{
    static _Thread_local riffle_team alone;
    static _Thread_local riffle_member initial;
    if (!innermost) {
        pthread_once(&starting, start);
        alone = (riffle_team){.size = 1, .helpers_in_use = &helpers_in_use};
        initial = (riffle_member){.team = &alone, .id = riffle_team_new_id(), .settings = initial_settings};
        innermost = &initial;
    }
    return innermost;
}

uint32_t riffle_team_largest_default(void)
{
    uint32_t team = riffle_run_token()->team;
    return team < held_team() ? held_team() : team;
}

riffle_omp_settings riffle_team_initial_settings(void)
{
    return initial_settings;
}

/* Nested teams multiply, and no machine would start 256 threads in each of 256. */
static uint32_t fit_default(const riffle_member *member, uint32_t size)
{
    if (member->team->active_level >= member->settings.max_active_levels)
        return size;
    uint32_t room = RIFFLE_MAX_TEAM, league = member->settings.league_size;
    for (const riffle_member *outer = member; outer; outer = outer->team->parent)
        room /= outer->team->size;
    if (league > 1 && room > MOST_THREADS_IN_LEAGUE / league)
        room = MOST_THREADS_IN_LEAGUE / league;
    room = room < 2 ? 2 : room;
    return size < room ? size : room;
}

uint32_t riffle_member_default_team(const riffle_member *member)
{
    return member->settings.team_size ? member->settings.team_size
                                      : fit_default(member, riffle_team_largest_default());
}

static bool varies_queries(void)
{
    return riffle_selection_get() && riffle_selection_get()->varies_team_queries;
}

uint32_t riffle_team_default_for(const riffle_region *region)
{
    bool is_varied =
        varies_queries() ? riffle_run_token()->team < held_team() : region->treatment == RIFFLE_AMPLIFY;
    return is_varied ? riffle_run_token()->team : held_team();
}

uint32_t riffle_team_tell_size(uint32_t size, const char *routine, const void *caller)
{
    riffle_record_saw(RIFFLE_SAW_TEAM_QUERY);
    if (!varies_queries() || size != riffle_team_largest_default() || riffle_member_self()->settings.team_size)
        return size;
    bool was_looking_away = riffle_detector_look_away(true);
    bool is_varied = riffle_stack_site(RIFFLE_SITE_TEAM, caller, routine) == RIFFLE_AMPLIFY;
    riffle_detector_look_away(was_looking_away);
    return is_varied ? riffle_run_token()->team : held_team();
}

riffle_member *riffle_team_enter(void)
{
    riffle_member *self = riffle_member_self();
    riffle_core_enter();
    return self;
}

void riffle_team_leave(riffle_member *const *self)
{
    (void)self;
    riffle_core_leave();
}

riffle_shuffle riffle_team_shuffle(riffle_team *team)
{
    return (riffle_shuffle){riffle_run_token()->seed, riffle_mix(team->region.stream, team->streams_used++),
                            team->region.policy};
}

static uint32_t choose_size(const riffle_member *self, uint32_t requested, const riffle_region *region)
{
    if (requested == 1 || self->team->active_level >= self->settings.max_active_levels)
        return 1;
    uint32_t size = requested ? requested : self->settings.team_size;
    riffle_record_saw(size ? RIFFLE_SAW_FIXED_TEAM : RIFFLE_SAW_FREE_TEAM);
    /* A program may ask for the number that it was told, which is then not its own choice. */
    bool was_told = riffle_record_has_seen(RIFFLE_SAW_TEAM_QUERY) ||
                    (riffle_selection_get() && riffle_selection_get()->is_team_in_command);
    if (!size || (size == riffle_team_largest_default() && was_told)) {
        size = size ? riffle_team_default_for(region) : fit_default(self, riffle_team_default_for(region));
        riffle_address_space_check(size);
    }
    uint32_t busy = *self->team->helpers_in_use, limit = self->settings.thread_limit;
    uint32_t available = busy < limit ? limit - busy : 1;
    return size < available ? size : available;
}

static bool has_team_ended(const void *argument)
{
    const riffle_team *team = argument;
    return team->members_ended == team->size && team->unfinished_tasks == 0;
}

/* A member, and what its thread had before. */
typedef struct {
    riffle_member member;
    riffle_member *outer;
    riffle_lane outer_lane;
    uint64_t outer_region;
    uint32_t rounding;
} membership;

static void begin_member(membership *own, riffle_team *team, uint32_t number)
{
    riffle_member *member = &own->member;
    *member = (riffle_member){
        .team = team, .number = number, .id = riffle_team_new_id(), .settings = team->parent->settings};
    if (team->level > team->parent->team->level) {
        member->settings = riffle_settings_inherit(member->settings, team->level);
        member->settings.placing = riffle_places_assign(team, number);
    }
    own->outer = innermost;
    innermost = member;
    own->outer_lane = riffle_lane_set(riffle_lane_of_member(team->parents_lane, number));
    own->outer_region = riffle_stack_region;
    riffle_stack_region = team->region.id;
    riffle_arrivals_add(team->region.threads, number);
    riffle_detector_acquire(&team->fork_point);
    riffle_switches_forget_fences();
    own->rounding = riffle_rounding_begin(team->region.treatment, team->region.stream + number);
    if (team->parallel->loop)
        riffle_worksharing_begin(member, team->parallel->loop);
}

static void end_member(membership *own)
{
    riffle_team *team = own->member.team;
    team->members_ended++;
    if (team->may_get_tasks)
        riffle_tasks_run_until(&own->member, has_team_ended, team, NULL, "at the end of a parallel region");
    riffle_task_release(own->member.task);
    riffle_rounding_end(own->rounding);
    riffle_detector_release(&team->join_point);
    riffle_stack_region = own->outer_region;
    riffle_lane_set(own->outer_lane);
    innermost = own->outer;
}

static void run_member(void *argument, uint32_t number)
{
    riffle_team *team = argument;
    membership own;
    begin_member(&own, team, number);
    riffle_core_leave();
    team->parallel->body(team->parallel->data);
    riffle_core_enter();
    end_member(&own);
}

/* The threads of a league count against no limit. */
static uint32_t counted_helpers(const riffle_team *team)
{
    return team->level > team->parent->team->level ? team->size - 1 : 0;
}

static void open_team(riffle_team *team, riffle_member *self, const riffle_parallel *parallel,
                      const riffle_region *region, bool is_seen)
{
    uint32_t size = is_seen ? choose_size(self, parallel->requested_size, region) : parallel->requested_size;
    *team = (riffle_team){.parallel = parallel,
                          .parent = self,
                          .parents_lane = riffle_lane_get(),
                          .size = size,
                          .level = self->team->level + is_seen,
                          .active_level = self->team->active_level + (is_seen && size > 1),
                          .depth = self->team->depth + (size > 1),
                          .helpers_in_use = self->team->helpers_in_use,
                          .binding = self->next_binding,
                          .region = *region};
    self->next_binding = 0;
    riffle_record_team(size);
    if (is_seen)
        riffle_usage_note_team((void *)region->body, region->caller, size);
    *team->helpers_in_use += counted_helpers(team);
    riffle_switches_begin(team);
}

static void close_team(riffle_team *team)
{
    riffle_switches_end(team);
    *team->helpers_in_use -= counted_helpers(team);
    riffle_region_end(&team->region);
    /* Cancellation may have kept some member from finishing these. */
    for (riffle_worksharing *work; (work = team->first_worksharing); free(work))
        team->first_worksharing = work->next;
    free(team->ready_tasks);
}

/* Not inlined, so that the team lies below an inspection's gap in the stack. */
__attribute__((noinline)) static void run_team(riffle_member *self, const riffle_parallel *parallel,
                                               const riffle_region *region, bool is_seen, bool is_inspected)
{
    riffle_team team;
    open_team(&team, self, parallel, region, is_seen);
    team.is_inspected = is_inspected;
    if (is_inspected)
        riffle_inspection_begin_visit(RIFFLE_VISIT_REGION, (void *)parallel->site);
    riffle_detector_release(&team.fork_point);
    riffle_core_fork(run_member, &team, riffle_team_shuffle(&team), team.size, riffle_settings_stack_size);
    riffle_detector_acquire(&team.join_point);
    if (is_inspected)
        riffle_inspection_end_visit();
    close_team(&team);
}

static void run_region(riffle_member *self, const riffle_parallel *parallel, const riffle_region *region,
                       bool is_seen)
{
    self->forks_from = NULL;
    bool is_inspected = riffle_inspection_wants_region(region->site, self->team->depth > 0);
    char gap[is_inspected ? RIFFLE_INSPECTION_STACK_GAP : 1];
    __asm__ volatile("" : : "r"(gap) : "memory");
    run_team(self, parallel, region, is_seen, is_inspected);
}

void riffle_team_run(riffle_member *self, const riffle_parallel *parallel)
{
    riffle_region region = riffle_region_begin(parallel->site, self->forks_from);
    run_region(self, parallel, &region, true);
}

void riffle_team_run_unseen(riffle_member *self, const riffle_parallel *parallel, const riffle_region *region)
{
    run_region(self, parallel, region, false);
}

/* It is not inspected, since its first member's frames lie among the program's. */
typedef struct {
    membership first;
    riffle_team team;
    riffle_parallel parallel;
    riffle_loop_plan loop;
    riffle_fork_job job;
} begun_team;

void riffle_team_begin(riffle_member *self, const riffle_parallel *parallel)
{
    begun_team *begun = riffle_record_need(malloc(sizeof *begun));
    riffle_team *team = &begun->team;
    *begun = (begun_team){.parallel = *parallel, .job = {.body = run_member, .argument = team}};
    if (parallel->loop)
        begun->parallel.loop = memcpy(&begun->loop, parallel->loop, sizeof begun->loop);
    riffle_region region = riffle_region_begin(parallel->site, NULL);
    open_team(team, self, &begun->parallel, &region, true);
    riffle_detector_release(&team->fork_point);
    riffle_core_begin_fork(&begun->job, riffle_team_shuffle(team), team->size, riffle_settings_stack_size);
    begin_member(&begun->first, team, 0);
}

void riffle_team_end(riffle_member *self)
{
    begun_team *begun = (begun_team *)self;
    end_member(&begun->first);
    riffle_core_end_fork(&begun->job);
    riffle_detector_acquire(&begun->team.join_point);
    close_team(&begun->team);
    free(begun);
}

typedef struct {
    riffle_member member;
    riffle_team team;
    _Atomic uint32_t helpers_in_use;
} serial_team;

static serial_team *begin_alone(riffle_member *self, riffle_omp_settings settings)
{
    serial_team *serial = riffle_record_need(malloc(sizeof *serial));
    *serial = (serial_team){.member = {.team = &serial->team, .id = riffle_team_new_id(), .settings = settings},
                            .team = {.parent = self, .size = 1, .depth = self->team->depth}};
    innermost = &serial->member;
    return serial;
}

void riffle_team_begin_serial(riffle_member *self)
{
    uint32_t level = self->team->level + 1;
    riffle_team *team = &begin_alone(self, riffle_settings_inherit(self->settings, level))->team;
    team->level = level;
    team->active_level = self->team->active_level;
    team->helpers_in_use = self->team->helpers_in_use;
    self->next_binding = 0;
}

void riffle_team_begin_initial(riffle_member *self, riffle_omp_settings settings, riffle_league *league)
{
    serial_team *serial = begin_alone(self, settings);
    riffle_team *team = &serial->team;
    team->helpers_in_use = &serial->helpers_in_use;
    team->league = league;
    /* It is a part of the enclosing region, with a stream of its own and no logs. */
    team->region = self->team->region;
    team->region.stream = riffle_mix(team->region.stream, settings.number_in_league);
    team->region.threads = team->region.chunks = NULL;
    team->has_switches = self->team->has_switches;
    team->is_watched = self->team->is_watched;
}

void riffle_team_end_serial(riffle_member *self)
{
    riffle_tasks_finish_alone(self);
    riffle_task_release(self->task);
    free(self->team->ready_tasks);
    innermost = (riffle_member *)self->team->parent;
    free((serial_team *)self);
}

typedef struct {
    const riffle_team *team;
    uint32_t passed;
} barrier;

static bool is_open(const void *argument)
{
    const barrier *met = argument;
    return met->team->barriers_passed != met->passed || met->team->is_cancelled ||
           (met->team->arrived == met->team->size && met->team->unfinished_tasks == 0);
}

bool riffle_team_barrier(riffle_member *self)
{
    riffle_team *team = self->team;
    if (team->size == 1) {
        riffle_tasks_finish_alone(self);
        if (team->is_inspected)
            riffle_inspection_pass_barrier();
        team->is_worksharing_cancelled = false;
        return team->is_cancelled;
    }
    barrier met = {team, team->barriers_passed};
    team->arrived++;
    riffle_detector_release(&team->barrier_points[met.passed % 2]);
    riffle_tasks_run_until(self, is_open, &met, NULL, "at a barrier");
    riffle_detector_acquire(&team->barrier_points[met.passed % 2]);
    riffle_switches_forget_fences();
    /* The first to find it open lets everyone through. */
    if (team->barriers_passed != met.passed || team->is_cancelled)
        return team->barriers_passed == met.passed;
    if (team->is_inspected)
        riffle_inspection_pass_barrier();
    team->arrived = 0;
    memset(team->wins, 0, sizeof team->wins);
    team->is_worksharing_cancelled = false;
    team->barriers_passed++;
    riffle_core_reorder(riffle_team_shuffle(team));
    return false;
}

void riffle_team_note_win(riffle_member *self, riffle_win win)
{
    riffle_team *team = self->team;
    if (team->size == 1 || !riffle_policy_is_random(team->region.policy) || riffle_run_token()->is_r1)
        return;
    uint64_t earlier = team->wins[win]++;
    uint64_t stream = riffle_mix(riffle_mix(team->region.stream, ~(uint64_t)win), team->barriers_passed);
    uint64_t draw = riffle_mix(riffle_mix(riffle_run_token()->seed, stream), earlier);
    if (draw % (earlier + FIRST_WIN_HELD_ONE_IN) == 0)
        riffle_core_hold_back();
}

bool riffle_team_take_single(riffle_member *self)
{
    self->team->may_get_tasks = true;
    riffle_core_offer();
    if (self->singles_met++ != self->team->singles_taken)
        return false;
    self->team->singles_taken++;
    riffle_team_note_win(self, RIFFLE_WIN_SINGLE);
    return true;
}
