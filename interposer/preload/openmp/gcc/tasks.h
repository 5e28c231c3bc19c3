/* gcc's lists of dependences, which may be NULL. */
#ifndef RIFFLE_GCC_TASKS_H
#define RIFFLE_GCC_TASKS_H

#include "interposer/preload/openmp/tasks.h"

void riffle_gomp_add_dependences(riffle_task *task, void *const *list);

/* A task that has only those. It enters the core itself. */
void riffle_gomp_submit_empty(void *const *dependences, bool may_defer);

#endif
