#include "interposer/preload/openmp/tasks.h"

#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Past this many waiting tasks a thread runs some before it creates more, which bounds memory and searches. */
enum { MOST_WAITING = 128, RUNS_AT_ONCE_ONE_IN = 4 };

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *binary);
extern void *__dso_handle;
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct {
    const void *address;
    riffle_dependence_kind kind;
} dependence;

struct riffle_task {
    riffle_region_body *body, *site;
    void *data;
    riffle_task *parent, *suspended; /* the second is what its thread was running before */
    riffle_task_group *group, *suspended_group;
    riffle_omp_settings settings; /* while it runs, these two hold the suspended task's */
    uint32_t id;
    uint32_t references; /* itself until it ends, and each child that still exists */
    uint32_t unfinished_children, unfinished_predecessors;
    uint32_t running_rivals; /* siblings that exclude it */
    uint32_t family;         /* tells its children's dependences from those of other tasks' */
    bool is_final, is_deferred, is_asynchronous, is_exclusive, is_running, is_kept;
    atomic_bool awaits_event;
    riffle_task *next_detached;
    dependence *dependences;
    uint32_t dependence_count;
    riffle_task *first_dependent, *next_dependent; /* its unfinished children with dependences, oldest first */
};

static riffle_task *current_task(riffle_member *self)
{
    if (!self->task) {
        self->task = riffle_record_need(calloc(1, sizeof *self->task));
        self->task->references = 1;
        self->task->family = self->id;
    }
    return self->task;
}

void riffle_task_release(riffle_task *task)
{
    while (task && --task->references == 0) {
        riffle_task *parent = task->parent;
        free(task->dependences);
        free(task);
        task = parent;
    }
}

/* The word before the data points back to the task. */
void *riffle_task_create(riffle_member *self, riffle_region_body *body, size_t size, size_t alignment,
                         bool is_final)
{
    alignment = alignment < sizeof(max_align_t) ? sizeof(max_align_t) : alignment;
    riffle_task *parent = current_task(self);
    /* MemorySanitizer sees none of riffle's stores, but it sees calloc's. */
    riffle_task *task = riffle_record_need(calloc(1, sizeof *task + sizeof(void *) + alignment + size));
    char *data = (char *)(task + 1) + sizeof(void *);
    data += (alignment - (uintptr_t)data % alignment) % alignment;
    ((riffle_task **)data)[-1] = task;
    *task = (riffle_task){.body = body,
                          .site = body,
                          .data = data,
                          .parent = parent,
                          .settings = self->settings,
                          .id = riffle_team_new_id(),
                          .references = 1,
                          .is_final = is_final || parent->is_final};
    task->family = task->id;
    parent->references++;
    return data;
}

static void do_nothing(void *data)
{
    (void)data;
}

riffle_task *riffle_task_create_empty(riffle_member *self)
{
    return riffle_task_of(riffle_task_create(self, do_nothing, 0, 0, false));
}

riffle_task *riffle_task_of(void *data)
{
    return ((riffle_task **)data)[-1];
}

bool riffle_task_is_final(const riffle_task *task)
{
    return task && task->is_final;
}

bool riffle_task_is_explicit(const riffle_task *task)
{
    return task && task->parent;
}

void riffle_task_name(riffle_task *task, riffle_region_body *site)
{
    task->site = site;
}

void riffle_task_make_asynchronous(riffle_task *task)
{
    task->is_asynchronous = true;
}

void riffle_task_keep(riffle_task *task)
{
    task->is_kept = true;
}

bool riffle_tasks_are_cancelled(const riffle_member *self)
{
    if (!self->settings.may_cancel)
        return false;
    for (const riffle_task_group *group = self->group; group; group = group->outer)
        if (group->is_cancelled)
            return true;
    return self->team->is_cancelled;
}

/* Under an r1 token they run, up to their first cancellation point. */
bool riffle_tasks_are_discarded(const riffle_member *self)
{
    return riffle_tasks_are_cancelled(self) && !riffle_run_token()->is_r1;
}

void riffle_task_detach(riffle_task *task)
{
    task->awaits_event = task->is_kept = true;
}

/* A thread of the task's own team completes it, since the caller may not share their baton. */
void riffle_task_fulfil(riffle_task *task)
{
    riffle_detector_release(&task->awaits_event);
    task->awaits_event = false;
}

#define EACH_DEPENDENCE(each, task)                                                                           \
    for (const dependence *each = (task)->dependences; each < (task)->dependences + (task)->dependence_count; \
         each++)

/* Every task with a dependence first reads the address NULL, which omp_all_memory then writes. */
void riffle_task_add_dependence(riffle_task *task, const void *address, riffle_dependence_kind kind)
{
    /* An r1 token runs these in the order in which they were created. */
    if (kind > RIFFLE_DEPEND_OUT && (riffle_run_token()->is_r1 || !address))
        kind = RIFFLE_DEPEND_OUT;
    task->dependences =
        riffle_record_need(reallocarray(task->dependences, task->dependence_count + 2, sizeof(dependence)));
    if (task->dependence_count == 0)
        task->dependences[task->dependence_count++] = (dependence){NULL, RIFFLE_DEPEND_IN};
    task->dependences[task->dependence_count++] = (dependence){address, kind};
    task->is_exclusive |= kind == RIFFLE_DEPEND_EXCLUSIVE;
}

static bool are_ordered(riffle_dependence_kind a, riffle_dependence_kind b)
{
    return a != b || a == RIFFLE_DEPEND_OUT;
}

static bool are_exclusive(riffle_dependence_kind a, riffle_dependence_kind b)
{
    return a == b && a == RIFFLE_DEPEND_EXCLUSIVE;
}

static bool meet(const riffle_task *a, const riffle_task *b,
                 bool (*in_such_a_way)(riffle_dependence_kind, riffle_dependence_kind))
{
    EACH_DEPENDENCE(x, a)
    EACH_DEPENDENCE(y, b)
    if (x->address == y->address && in_such_a_way(x->kind, y->kind))
        return true;
    return false;
}

/* For the race detector. Dependences order only siblings. */
static const void *point_of(const riffle_task *task, const void *address, riffle_dependence_kind kind)
{
    return riffle_switches_point(riffle_mix(riffle_mix(0, task->parent->family), (uintptr_t)address) + kind);
}

static void acquire_for_start(const riffle_task *task)
{
    riffle_detector_acquire(task);
    EACH_DEPENDENCE(on, task)
    for (riffle_dependence_kind kind = 0; kind < RIFFLE_DEPEND_KINDS; kind++)
        if (are_ordered(kind, on->kind) || are_exclusive(kind, on->kind))
            riffle_detector_acquire(point_of(task, on->address, kind));
}

static void release_at_end(const riffle_team *team, const riffle_task *task)
{
    riffle_detector_acquire(&task->awaits_event);
    EACH_DEPENDENCE(on, task)
    riffle_detector_release(point_of(task, on->address, on->kind));
    if (task->group)
        riffle_detector_release(task->group);
    riffle_detector_release(&task->parent->unfinished_children);
    riffle_detector_release(&team->barrier_points[team->barriers_passed % 2]);
}

static void make_ready(riffle_team *team, riffle_task *task)
{
    if (team->ready_count == team->ready_capacity) {
        team->ready_capacity = 2 * team->ready_capacity + 16;
        team->ready_tasks =
            riffle_record_need(reallocarray(team->ready_tasks, team->ready_capacity, sizeof(riffle_task *)));
    }
    team->ready_tasks[team->ready_count++] = task;
}

static void enlist(riffle_member *self, riffle_task *task)
{
    self->team->may_get_tasks = true;
    self->team->unfinished_tasks++;
    riffle_detector_release(task);
    task->parent->unfinished_children++;
    task->group = self->group;
    if (task->group)
        task->group->unfinished++;
    if (task->dependence_count == 0)
        return;
    riffle_task **link = &task->parent->first_dependent;
    for (; *link; link = &(*link)->next_dependent) {
        task->unfinished_predecessors += meet(*link, task, are_ordered);
        task->running_rivals += (*link)->is_running && meet(*link, task, are_exclusive);
    }
    *link = task;
    self->team->has_exclusive_tasks |= task->is_exclusive;
}

static void set_running(riffle_task *task, bool is_running)
{
    task->is_running = is_running;
    if (!task->is_exclusive)
        return;
    for (riffle_task *other = task->parent->first_dependent; other; other = other->next_dependent)
        if (other != task && meet(task, other, are_exclusive))
            other->running_rivals += is_running ? 1 : UINT32_MAX;
}

static void release_successors(riffle_team *team, riffle_task *task)
{
    riffle_task **link = &task->parent->first_dependent;
    while (*link && *link != task)
        link = &(*link)->next_dependent;
    *link = task->next_dependent;
    for (riffle_task *later = task->next_dependent; later; later = later->next_dependent)
        if (meet(task, later, are_ordered) && --later->unfinished_predecessors == 0 && later->is_deferred)
            make_ready(team, later);
}

static void swap_identity(riffle_member *self, riffle_task *task)
{
    riffle_omp_settings settings = self->settings;
    uint32_t id = self->id;
    self->settings = task->settings;
    self->id = task->id;
    task->settings = settings;
    task->id = id;
}

static void start(riffle_member *self, riffle_task *task)
{
    task->suspended = self->task;
    task->suspended_group = self->group;
    self->task = task;
    self->group = task->group;
    swap_identity(self, task);
    set_running(task, true);
    if (riffle_detector_is_present())
        acquire_for_start(task);
}

static void complete(riffle_team *team, riffle_task *task)
{
    if (riffle_detector_is_present())
        release_at_end(team, task);
    set_running(task, false);
    if (task->dependence_count > 0)
        release_successors(team, task);
    if (task->group)
        task->group->unfinished--;
    task->parent->unfinished_children--;
    team->unfinished_tasks--;
    riffle_task_release(task);
}

void riffle_task_end_inline(riffle_member *self, riffle_task *task)
{
    swap_identity(self, task);
    self->task = task->suspended;
    self->group = task->suspended_group;
    if (!task->awaits_event) {
        complete(self->team, task);
        return;
    }
    riffle_detector_release(&task->awaits_event);
    task->next_detached = self->team->detached_tasks;
    self->team->detached_tasks = task;
}

/* The link to a detached task whose event has come, or to NULL. */
static riffle_task **find_fulfilled(riffle_team *team)
{
    riffle_task **link = &team->detached_tasks;
    while (*link && (*link)->awaits_event)
        link = &(*link)->next_detached;
    return link;
}

static bool complete_one_fulfilled(riffle_team *team)
{
    riffle_task **link = find_fulfilled(team), *task = *link;
    if (task) {
        *link = task->next_detached;
        complete(team, task);
    }
    return task;
}

static void run_body(riffle_member *self, riffle_task *task)
{
    if (task->is_kept || !riffle_tasks_are_discarded(self)) {
        riffle_core_leave();
        task->body(task->data);
        riffle_core_enter();
    }
    riffle_task_end_inline(self, task);
}

/* One of `choices`: the first in the identity order, the last in reverse, and otherwise any. */
static uint32_t choose(riffle_team *team, uint32_t choices)
{
    riffle_policy policy = team->region.policy;
    if (!riffle_policy_is_random(policy))
        return policy == RIFFLE_POLICY_REVERSE ? choices - 1 : 0;
    return riffle_draw_below(riffle_run_token()->seed, riffle_mix(~team->region.stream, team->task_draws++), 0,
                             choices);
}

/* A thread that has suspended a tied task may start only that task's descendants. */
static bool is_eligible(const riffle_task *task, const riffle_task *within)
{
    if (task->running_rivals > 0)
        return false;
    while (within && task && task != within)
        task = task->parent;
    return task;
}

static uint32_t count_eligible(const riffle_team *team, const riffle_task *within)
{
    if (!within && !team->has_exclusive_tasks)
        return team->ready_count;
    uint32_t count = 0;
    for (uint32_t i = 0; i < team->ready_count; i++)
        count += is_eligible(team->ready_tasks[i], within);
    return count;
}

static bool run_one(riffle_member *self, const riffle_task *within)
{
    riffle_team *team = self->team;
    if (complete_one_fulfilled(team))
        return true;
    uint32_t eligible = count_eligible(team, within), place = 0;
    if (eligible == 0)
        return false;
    for (uint32_t skipped = choose(team, eligible);
         !is_eligible(team->ready_tasks[place], within) || skipped-- > 0;)
        place++;
    riffle_task *task = team->ready_tasks[place];
    memmove(team->ready_tasks + place, team->ready_tasks + place + 1,
            (--team->ready_count - place) * sizeof(riffle_task *));
    start(self, task);
    /* So that one thread does not take every task, and tasks do not always end in the order that they began. */
    riffle_core_offer();
    riffle_team_note_win(self, RIFFLE_WIN_TASK);
    run_body(self, task);
    return true;
}

typedef struct {
    bool (*holds)(const void *);
    const void *argument;
    riffle_team *team;
    const riffle_task *within;
} task_wait;

static bool holds_or_has_work(const void *argument)
{
    const task_wait *wait = argument;
    return wait->holds(wait->argument) || count_eligible(wait->team, wait->within) > 0 ||
           *find_fulfilled(wait->team);
}

void riffle_tasks_run_until(riffle_member *self, bool (*holds)(const void *), const void *argument,
                            const riffle_task *within, const char *what)
{
    while (!holds(argument))
        if (!run_one(self, within))
            riffle_core_wait_until(holds_or_has_work, &(task_wait){holds, argument, self->team, within}, what);
}

static bool is_zero(const void *count)
{
    return *(const uint32_t *)count == 0;
}

static bool has_nothing_pending(const void *argument)
{
    const riffle_team *team = argument;
    return team->ready_count == 0 && !team->detached_tasks;
}

void riffle_tasks_finish_alone(riffle_member *self)
{
    riffle_tasks_run_until(self, has_nothing_pending, self->team, NULL, "for a detached task's event");
}

/* Outside every region, no barrier need come. */
static void run_tasks_left_at_exit(void *unused)
{
    (void)unused;
    RIFFLE_IN_CORE;
    while (!self->team->parent && run_one(self, NULL))
        continue;
}

static bool may_start(const void *argument)
{
    const riffle_task *task = argument;
    return task->unfinished_predecessors == 0 && task->running_rivals == 0;
}

static void start_when_free(riffle_member *self, riffle_task *task)
{
    riffle_tasks_run_until(self, may_start, task, self->task, "for a task's dependences");
    start(self, task);
}

void riffle_task_begin_inline(riffle_member *self, riffle_task *task)
{
    enlist(self, task);
    start_when_free(self, task);
}

/* Whether a team of one runs such a task at once, as real runtimes do, with no choice made. */
static bool runs_at_once_alone(riffle_team *team, const riffle_task *task)
{
    if (riffle_run_token()->is_r1 || task->body == do_nothing)
        return !task->is_asynchronous;
    riffle_record_saw(RIFFLE_SAW_LONE_TASK);
    if (!team->parent && task->site)
        team->region = riffle_region_visit(task->site, NULL);
    return !task->is_asynchronous && !riffle_policy_is_random(team->region.policy);
}

void riffle_task_submit(riffle_member *self, riffle_task *task, bool may_defer)
{
    static _Thread_local bool will_run_tasks_at_exit;
    riffle_team *team = self->team;
    may_defer &= !task->parent->is_final;
    enlist(self, task);
    bool runs_at_once = may_defer && team->size == 1 && runs_at_once_alone(team, task) && may_start(task);
    /* A task that its creator runs at once could wait forever for what the creator does next. OpenMP allows
     * that, but only the amplified orders try it. */
    if (task->dependence_count == 0 && task->body != do_nothing && riffle_policy_is_random(team->region.policy))
        runs_at_once |= choose(team, RUNS_AT_ONCE_ONE_IN) == 0;
    if (!may_defer || runs_at_once) {
        start_when_free(self, task);
        run_body(self, task);
        return;
    }
    if (!team->parent && !will_run_tasks_at_exit)
        will_run_tasks_at_exit = __cxa_thread_atexit_impl(run_tasks_left_at_exit, NULL, &__dso_handle) == 0;
    task->is_deferred = true;
    if (task->unfinished_predecessors == 0)
        make_ready(team, task);
    riffle_core_offer();
    while ((team->ready_count > MOST_WAITING || self->task->unfinished_children > MOST_WAITING + team->size) &&
           run_one(self, self->task))
        continue;
}

/* These two are entry points of both compilers, as those in constructs.c are. */
RIFFLE_EXPORT int32_t GOMP_taskwait(void)
{
    RIFFLE_IN_CORE;
    riffle_task *task = current_task(self);
    riffle_tasks_run_until(self, is_zero, &task->unfinished_children, task, "at a taskwait");
    riffle_detector_acquire(&task->unfinished_children);
    return 0;
}
RIFFLE_ALIAS(__kmpc_omp_taskwait, GOMP_taskwait)

RIFFLE_EXPORT int32_t GOMP_taskyield(void)
{
    RIFFLE_IN_CORE;
    if (!run_one(self, current_task(self)))
        riffle_core_yield();
    return 0;
}
RIFFLE_ALIAS(__kmpc_omp_taskyield, GOMP_taskyield)

void riffle_task_group_begin(riffle_member *self)
{
    riffle_task_group *group = riffle_record_need(calloc(1, sizeof *group));
    group->outer = self->group;
    self->group = group;
}

void *riffle_task_group_end(riffle_member *self)
{
    riffle_task_group *group = self->group;
    riffle_tasks_run_until(self, is_zero, &group->unfinished, current_task(self), "at the end of a taskgroup");
    riffle_detector_acquire(group);
    void *reductions = group->reductions;
    self->group = group->outer;
    free(group);
    return reductions;
}

riffle_task_split riffle_task_loop_split(const riffle_member *self, uint64_t trips, uint64_t grain,
                                         uint64_t tasks, bool is_strict)
{
    if (grain && is_strict && trips > 0)
        return (riffle_task_split){(trips - 1) / grain + 1, grain, 0};
    if (grain)
        tasks = trips / grain ? trips / grain : 1;
    else if (tasks == 0)
        tasks = self->team->size;
    if (tasks > trips)
        tasks = trips;
    return tasks ? (riffle_task_split){tasks, trips / tasks, trips % tasks} : (riffle_task_split){0, 0, 0};
}
