/* Threads that riffle does not schedule. Each that runs is a gap, which is recorded before the thread can do
 * anything, so that it does not matter how the process ends. */
#ifndef RIFFLE_THREADS_UNSCHEDULED_H
#define RIFFLE_THREADS_UNSCHEDULED_H

#include <pthread.h>
#include <stdint.h>

/* pthread_cond_wait, for a thread that does not hold the baton. */
int32_t riffle_unscheduled_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);

/* The process is exiting. */
void riffle_unscheduled_expect_end(void);

#endif
