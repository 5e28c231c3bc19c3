/* Explicit tasks. Which thread runs which ready task, and whether a new one runs at once, are seeded choices;
 * dependences and the rule for tied tasks are kept. Called in the core. */
#ifndef RIFFLE_OPENMP_TASKS_H
#define RIFFLE_OPENMP_TASKS_H

#include "interposer/preload/openmp/team.h"

struct riffle_task_group {
    riffle_task_group *outer;
    uint32_t unfinished;
    bool is_cancelled;
    void *reductions; /* the compiler's front end owns it */
};

/* A task that runs body(data), with `size` bytes of data that the caller fills in before submitting it. */
void *riffle_task_create(riffle_member *self, riffle_region_body *body, size_t size, size_t alignment,
                         bool is_final);
riffle_task *riffle_task_of(void *data);

/* Mutually exclusive tasks count as writers, which runs them in the order created: one of the legal orders. */
void riffle_task_add_dependence(riffle_task *task, const void *address, bool writes);

/* A task that may not be deferred has ended when this returns. */
void riffle_task_submit(riffle_member *self, riffle_task *task, bool may_defer);

/* The same for a task whose body the caller runs itself, between these two. */
void riffle_task_begin_inline(riffle_member *self, riffle_task *task);
void riffle_task_end_inline(riffle_member *self, riffle_task *task);

/* For a task that was never submitted, or an implicit one that has ended. Takes NULL too. */
void riffle_task_release(riffle_task *task);

/* NULL stands for an implicit task. */
bool riffle_task_is_final(const riffle_task *task);

/* Runs ready tasks until the condition holds: any task, or where `within` is set, only its descendants. */
void riffle_tasks_run_until(riffle_member *self, bool (*holds)(const void *), const void *argument,
                            const riffle_task *within, const char *what);

void riffle_task_group_begin(riffle_member *self);

/* Waits for the group's tasks, and returns its reductions. */
void *riffle_task_group_end(riffle_member *self);

/* How a taskloop splits its iterations: `tasks` of `share` iterations, and one more in the first `extra`. */
typedef struct {
    uint64_t tasks, share, extra;
} riffle_task_split;

/* Either of `grain` and `tasks` may be 0, for not given. */
riffle_task_split riffle_task_loop_split(const riffle_member *self, uint64_t trips, uint64_t grain,
                                         uint64_t tasks);

#endif
