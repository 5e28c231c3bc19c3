/* Threads that riffle does not schedule. Each that runs is a gap, which is recorded before the thread can do
 * anything, so that it does not matter how the process ends. */
#ifndef RIFFLE_THREADS_UNSCHEDULED_H
#define RIFFLE_THREADS_UNSCHEDULED_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* pthread_cond_wait, for a thread that does not hold the baton. */
int32_t riffle_unscheduled_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);

/* Whether riffle itself is starting a thread. A sanitizer may then add one of its own. Only the library that
 * holds the serial core defines this. */
__attribute__((weak)) bool riffle_unscheduled_is_riffles_call(void);

#endif
