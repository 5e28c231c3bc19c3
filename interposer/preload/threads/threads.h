/* What the front ends ask of the stand-ins for threads. */
#ifndef RIFFLE_THREADS_THREADS_H
#define RIFFLE_THREADS_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Interrupts a thread of a team, so that the core can see whether it is spinning. */
bool riffle_sampling_interrupt(pid_t thread);

/* pthread_cond_wait, for a thread that does not hold the baton. */
int32_t riffle_unscheduled_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);

/* The process is exiting. */
void riffle_unscheduled_expect_end(void);

#endif
