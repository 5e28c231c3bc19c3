#include "interposer/preload/openmp/tasks.h"

#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"

#include <stdlib.h>
#include <string.h>

/* Past this many waiting tasks a thread runs some before it creates more, which bounds memory and searches. */
enum { MOST_WAITING = 128, RUNS_AT_ONCE_ONE_IN = 4 };

enum { DEPENDENCE_POINTS = 1 << 14 };

typedef struct {
    const void *address;
    bool writes;
} dependence;

struct riffle_task {
    riffle_region_body *body;
    void *data;
    riffle_task *parent, *suspended; /* the second is what its thread was running before */
    riffle_task_group *group, *suspended_group;
    riffle_omp_settings settings; /* while it runs, these two hold the suspended task's */
    uint32_t id;
    uint32_t references; /* itself until it ends, and each child that still exists */
    uint32_t unfinished_children, unfinished_predecessors;
    bool is_final, is_deferred;
    dependence *dependences;
    uint32_t dependence_count;
    riffle_task *first_dependent, *next_dependent; /* its unfinished children with dependences, oldest first */
};

static riffle_task *current_task(riffle_member *self)
{
    if (!self->task) {
        self->task = riffle_record_need(calloc(1, sizeof *self->task));
        self->task->references = 1;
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
                          .data = data,
                          .parent = parent,
                          .settings = self->settings,
                          .id = riffle_team_new_id(),
                          .references = 1,
                          .is_final = is_final || parent->is_final};
    parent->references++;
    return data;
}

riffle_task *riffle_task_of(void *data)
{
    return ((riffle_task **)data)[-1];
}

bool riffle_task_is_final(const riffle_task *task)
{
    return task && task->is_final;
}

void riffle_task_add_dependence(riffle_task *task, const void *address, bool writes)
{
    task->dependences =
        riffle_record_need(reallocarray(task->dependences, task->dependence_count + 1, sizeof(dependence)));
    task->dependences[task->dependence_count++] = (dependence){address, writes};
}

static bool conflict(const riffle_task *a, const riffle_task *b)
{
    for (const dependence *x = a->dependences; x < a->dependences + a->dependence_count; x++)
        for (const dependence *y = b->dependences; y < b->dependences + b->dependence_count; y++)
            if (x->address == y->address && (x->writes || y->writes))
                return true;
    return false;
}

/* For the race detector. A dependence may name any address at all, so it is hashed; a collision can only hide a
 * race. */
static const uint8_t *point_of(const dependence *on, bool of_writers)
{
    static uint8_t points[DEPENDENCE_POINTS][2];
    return &points[riffle_mix(0, (uintptr_t)on->address) % DEPENDENCE_POINTS][of_writers];
}

static void acquire_for_start(const riffle_task *task)
{
    riffle_detector_acquire(task);
    for (const dependence *on = task->dependences; on < task->dependences + task->dependence_count; on++) {
        riffle_detector_acquire(point_of(on, true));
        if (on->writes)
            riffle_detector_acquire(point_of(on, false));
    }
}

static void release_at_end(const riffle_team *team, const riffle_task *task)
{
    for (const dependence *on = task->dependences; on < task->dependences + task->dependence_count; on++)
        riffle_detector_release(point_of(on, on->writes));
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
    for (; *link; link = &(*link)->next_dependent)
        task->unfinished_predecessors += conflict(*link, task);
    *link = task;
}

static void release_successors(riffle_team *team, riffle_task *task)
{
    riffle_task **link = &task->parent->first_dependent;
    while (*link != task)
        link = &(*link)->next_dependent;
    *link = task->next_dependent;
    for (riffle_task *later = task->next_dependent; later; later = later->next_dependent)
        if (conflict(task, later) && --later->unfinished_predecessors == 0 && later->is_deferred)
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
    if (riffle_detector_is_present())
        acquire_for_start(task);
}

void riffle_task_end_inline(riffle_member *self, riffle_task *task)
{
    swap_identity(self, task);
    self->task = task->suspended;
    self->group = task->suspended_group;
    if (riffle_detector_is_present())
        release_at_end(self->team, task);
    if (task->dependence_count > 0)
        release_successors(self->team, task);
    if (task->group)
        task->group->unfinished--;
    task->parent->unfinished_children--;
    self->team->unfinished_tasks--;
    riffle_task_release(task);
}

static void run_body(riffle_member *self, riffle_task *task)
{
    riffle_core_leave();
    task->body(task->data);
    riffle_core_enter();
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
    while (within && task && task != within)
        task = task->parent;
    return task;
}

static uint32_t count_eligible(const riffle_team *team, const riffle_task *within)
{
    uint32_t count = within ? 0 : team->ready_count;
    for (uint32_t i = 0; within && i < team->ready_count; i++)
        count += is_eligible(team->ready_tasks[i], within);
    return count;
}

static bool run_one(riffle_member *self, const riffle_task *within)
{
    riffle_team *team = self->team;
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
    run_body(self, task);
    return true;
}

typedef struct {
    bool (*holds)(const void *);
    const void *argument;
    const riffle_team *team;
    const riffle_task *within;
} task_wait;

static bool holds_or_has_work(const void *argument)
{
    const task_wait *wait = argument;
    return wait->holds(wait->argument) || count_eligible(wait->team, wait->within) > 0;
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

void riffle_task_begin_inline(riffle_member *self, riffle_task *task)
{
    enlist(self, task);
    riffle_tasks_run_until(self, is_zero, &task->unfinished_predecessors, self->task,
                           "for a task's dependences");
    start(self, task);
}

void riffle_task_submit(riffle_member *self, riffle_task *task, bool may_defer)
{
    riffle_team *team = self->team;
    /* A task that its creator runs at once could wait forever for what the creator does next. OpenMP allows
     * that, but only the amplified orders try it. */
    bool runs_at_once = task->dependence_count == 0 && riffle_policy_is_random(team->region.policy) &&
                        choose(team, RUNS_AT_ONCE_ONE_IN) == 0;
    if (!may_defer || team->size == 1 || task->parent->is_final || runs_at_once) {
        riffle_task_begin_inline(self, task);
        run_body(self, task);
        return;
    }
    task->is_deferred = true;
    enlist(self, task);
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
                                         uint64_t tasks)
{
    if (grain)
        tasks = trips / grain ? trips / grain : 1;
    else if (tasks == 0)
        tasks = self->team->size;
    if (tasks > trips)
        tasks = trips;
    return tasks ? (riffle_task_split){tasks, trips / tasks, trips % tasks} : (riffle_task_split){0, 0, 0};
}
