#include "interposer/preload/openmp/team.h"

#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/lanes.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/stacks.h"
#include "interposer/preload/inspection/inspection.h"
#include "interposer/preload/openmp/tasks.h"
#include "interposer/preload/openmp/worksharing.h"
#include "interposer/preload/threads/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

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
        alone.size = 1;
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

uint32_t riffle_member_default_team(const riffle_member *member)
{
    if (member->settings.team_size)
        return member->settings.team_size;
    uint32_t size = riffle_team_largest_default(), room = RIFFLE_MAX_TEAM;
    if (member->team->active_level >= member->settings.max_active_levels)
        return size;
    /* Nested teams multiply, and no machine would start 256 threads in each of 256. */
    for (const riffle_member *outer = member; outer; outer = outer->team->parent)
        room /= outer->team->size;
    room = room < 2 ? 2 : room;
    return size < room ? size : room;
}

static bool varies_queries(void)
{
    return riffle_selection_get() && riffle_selection_get()->varies_team_queries;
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
    riffle_record_saw(requested || self->settings.team_size ? RIFFLE_SAW_FIXED_TEAM : RIFFLE_SAW_FREE_TEAM);
    uint32_t size = requested ? requested : riffle_member_default_team(self);
    /* A program may ask for the number that it was told, which is then not its own choice. */
    bool was_told = riffle_record_has_seen(RIFFLE_SAW_TEAM_QUERY) ||
                    (riffle_selection_get() && riffle_selection_get()->is_team_in_command);
    bool is_default =
        size == riffle_team_largest_default() && (!(requested || self->settings.team_size) || was_told);
    if (is_default) {
        bool is_varied =
            varies_queries() ? riffle_run_token()->team < held_team() : region->treatment == RIFFLE_AMPLIFY;
        size = is_varied ? riffle_run_token()->team : held_team();
        riffle_address_space_check(size);
    }
    uint32_t busy = helpers_in_use, limit = self->settings.thread_limit;
    uint32_t available = busy < limit ? limit - busy : 1;
    return size < available ? size : available;
}

static bool has_team_ended(const void *argument)
{
    const riffle_team *team = argument;
    return team->members_ended == team->size && team->unfinished_tasks == 0;
}

static void run_member(void *argument, uint32_t number)
{
    riffle_team *team = argument;
    const riffle_parallel *parallel = team->parallel;
    riffle_member *outer = innermost,
                  member = {.team = team,
                            .number = number,
                            .id = riffle_team_new_id(),
                            .settings = riffle_settings_inherit(team->parent->settings, team->level)};
    innermost = &member;
    riffle_lane outer_lane = riffle_lane_set(riffle_lane_of_member(team->parents_lane, number));
    uint64_t outer_region = riffle_stack_region;
    riffle_stack_region = team->region.id;
    riffle_arrivals_add(team->region.threads, number);
    riffle_detector_acquire(&team->fork_point);
    riffle_switches_forget_fences();
    uint32_t rounding = riffle_rounding_begin(team->region.treatment, team->region.stream + number);
    if (parallel->loop)
        riffle_worksharing_begin(&member, parallel->loop);
    riffle_core_leave();
    parallel->body(parallel->data);
    riffle_core_enter();
    team->members_ended++;
    if (team->may_get_tasks)
        riffle_tasks_run_until(&member, has_team_ended, team, NULL, "at the end of a parallel region");
    riffle_task_release(member.task);
    riffle_rounding_end(rounding);
    riffle_detector_release(&team->join_point);
    riffle_stack_region = outer_region;
    riffle_lane_set(outer_lane);
    innermost = outer;
}

/* Not inlined, so that the team lies below an inspection's gap in the stack. */
__attribute__((noinline)) static void run_team(riffle_member *self, const riffle_parallel *parallel,
                                               const riffle_region *region, bool is_inspected)
{
    uint32_t size = choose_size(self, parallel->requested_size, region);
    riffle_team team = {.parallel = parallel,
                        .parent = self,
                        .parents_lane = riffle_lane_get(),
                        .size = size,
                        .level = self->team->level + 1,
                        .active_level = self->team->active_level + (size > 1),
                        .region = *region,
                        .is_inspected = is_inspected};
    riffle_record_team(size);
    helpers_in_use += size - 1;
    riffle_switches_begin(&team);
    if (is_inspected)
        riffle_inspection_begin_visit(RIFFLE_VISIT_REGION, (void *)parallel->site);
    riffle_detector_release(&team.fork_point);
    riffle_core_fork(run_member, &team, riffle_team_shuffle(&team), size, riffle_settings_stack_size);
    riffle_detector_acquire(&team.join_point);
    if (is_inspected)
        riffle_inspection_end_visit();
    riffle_switches_end(&team);
    helpers_in_use -= size - 1;
    riffle_region_end(&team.region);
    /* Cancellation may have kept some member from finishing these. */
    for (riffle_worksharing *work; (work = team.first_worksharing); free(work))
        team.first_worksharing = work->next;
    free(team.ready_tasks);
}

void riffle_team_run(riffle_member *self, const riffle_parallel *parallel)
{
    riffle_region region = riffle_region_begin(parallel->site, self->forks_from);
    self->forks_from = NULL;
    bool is_inspected = riffle_inspection_wants_region(region.site, self->team->active_level > 0);
    char gap[is_inspected ? RIFFLE_INSPECTION_STACK_GAP : 1];
    __asm__ volatile("" : : "r"(gap) : "memory");
    run_team(self, parallel, &region, is_inspected);
}

typedef struct {
    riffle_member member;
    riffle_team team;
} serial_team;

void riffle_team_begin_serial(riffle_member *self)
{
    serial_team *serial = riffle_record_need(malloc(sizeof *serial));
    *serial = (serial_team){
        {.team = &serial->team,
         .id = riffle_team_new_id(),
         .settings = riffle_settings_inherit(self->settings, self->team->level + 1)},
        {.parent = self, .size = 1, .level = self->team->level + 1, .active_level = self->team->active_level}};
    innermost = &serial->member;
}

void riffle_team_end_serial(riffle_member *self)
{
    riffle_task_release(self->task);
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
    team->is_worksharing_cancelled = false;
    team->barriers_passed++;
    riffle_core_reorder(riffle_team_shuffle(team));
    return false;
}

bool riffle_team_take_single(riffle_member *self)
{
    self->team->may_get_tasks = true;
    riffle_core_offer();
    if (self->singles_met++ != self->team->singles_taken)
        return false;
    self->team->singles_taken++;
    return true;
}
