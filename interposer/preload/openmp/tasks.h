/* Explicit tasks. Which thread runs which ready task, and whether a new one runs at once, are seeded choices;
 * dependences and the rule for tied tasks are kept. Called in the core. */
#ifndef RIFFLE_OPENMP_TASKS_H
#define RIFFLE_OPENMP_TASKS_H

#include "interposer/preload/openmp/team.h"

struct riffle_task_group {
    riffle_task_group *outer;
    uint32_t unfinished;
    bool is_cancelled;
    bool is_of_worksharing; /* for its reductions only, so a cancellation passes through it */
    void *reductions;       /* the compiler's front end owns it */
};

/* A task that runs body(data), with `size` bytes of data that the caller fills in before submitting it. */
void *riffle_task_create(riffle_member *self, riffle_region_body *body, size_t size, size_t alignment,
                         bool is_final);
riffle_task *riffle_task_of(void *data);

/* Siblings that name one address are ordered unless both have the same kind, and that is not OUT. Two that are
 * EXCLUSIVE (mutexinoutset) run in either order, but not at once. */
typedef enum {
    RIFFLE_DEPEND_IN,
    RIFFLE_DEPEND_OUT,
    RIFFLE_DEPEND_EXCLUSIVE,
    RIFFLE_DEPEND_SET,
    RIFFLE_DEPEND_KINDS
} riffle_dependence_kind;

/* The address NULL stands for omp_all_memory. */
void riffle_task_add_dependence(riffle_task *task, const void *address, riffle_dependence_kind kind);

/* The task does not complete before riffle_task_fulfil, which any thread may call, outside the core too. */
void riffle_task_detach(riffle_task *task);
void riffle_task_fulfil(riffle_task *task);

/* Whether the caller's region, or one of its task groups, has been cancelled. */
bool riffle_tasks_are_cancelled(const riffle_member *self);

/* Whether its tasks that have not begun are then discarded, except those that riffle_task_keep has marked. */
bool riffle_tasks_are_discarded(const riffle_member *self);
void riffle_task_keep(riffle_task *task);

/* In the baseline a team of one runs its tasks at once, except for such a one: a target region with nowait. */
void riffle_task_make_asynchronous(riffle_task *task);

/* The program's own function, where that is not the task's body. A task outside every region is a site. */
void riffle_task_name(riffle_task *task, riffle_region_body *site);

/* The body of a task that may not be deferred has ended when this returns. */
void riffle_task_submit(riffle_member *self, riffle_task *task, bool may_defer);

/* The same for a task whose body the caller runs itself, between these two. */
void riffle_task_begin_inline(riffle_member *self, riffle_task *task);
void riffle_task_end_inline(riffle_member *self, riffle_task *task);

/* A task with no body, for its dependences alone. */
riffle_task *riffle_task_create_empty(riffle_member *self);

/* For a task that was never submitted, or an implicit one that has ended. Takes NULL too. */
void riffle_task_release(riffle_task *task);

/* NULL stands for an implicit task. */
bool riffle_task_is_final(const riffle_task *task);
bool riffle_task_is_explicit(const riffle_task *task);

/* Runs ready tasks until the condition holds: any task, or where `within` is set, only its descendants. */
void riffle_tasks_run_until(riffle_member *self, bool (*holds)(const void *), const void *argument,
                            const riffle_task *within, const char *what);

/* Waits for the tasks that a team of one has deferred or detached. */
void riffle_tasks_finish_alone(riffle_member *self);

void riffle_task_group_begin(riffle_member *self);

/* Waits for the group's tasks, and returns its reductions. */
void *riffle_task_group_end(riffle_member *self);

/* How a taskloop splits its iterations: `tasks` of `share` iterations, and one more in the first `extra`. */
typedef struct {
    uint64_t tasks, share, extra;
} riffle_task_split;

/* Either of `grain` and `tasks` may be 0, for not given. Under a strict grain the last task has what is left.
 */
riffle_task_split riffle_task_loop_split(const riffle_member *self, uint64_t trips, uint64_t grain,
                                         uint64_t tasks, bool is_strict);

#endif
