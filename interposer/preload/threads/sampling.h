/* Interrupts a thread of a team, so that the core can see whether it is spinning. */
#ifndef RIFFLE_THREADS_SAMPLING_H
#define RIFFLE_THREADS_SAMPLING_H

#include <stdbool.h>
#include <sys/types.h>

bool riffle_sampling_interrupt(pid_t thread);

#endif
