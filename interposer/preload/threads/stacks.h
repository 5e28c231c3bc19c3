/* riffle's thread-locals, frames and signals take room on the program's stacks, so each stack gets that much
 * more. */
#ifndef RIFFLE_THREADS_STACKS_H
#define RIFFLE_THREADS_STACKS_H

#include <pthread.h>
#include <stdint.h>

/* libc's pthread_create, with that room added. A stack in the program's own memory stays as it is. The thread
 * also inherits the signals that only seem blocked. */
int32_t riffle_stacks_start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                                   void *argument);

#endif
