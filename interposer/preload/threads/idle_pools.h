/* A library such as OpenBLAS starts its threads as it is loaded, whether or not the program has work for them.
 * They count as work only once another thread waits for them, in any way but to join them at the end. Every
 * other thread counts from its start. The run records RIFFLE_SAW_THREAD_WORK, and no schedule depends on it. */
#ifndef RIFFLE_THREADS_IDLE_POOLS_H
#define RIFFLE_THREADS_IDLE_POOLS_H

#include <stdbool.h>

/* Returns whether the thread that `caller` starts is one of those. */
bool riffle_idle_pools_meet_thread(const void *caller);

/* In the new thread, with that answer. */
extern _Thread_local bool riffle_is_in_idle_pool;

/* The calling thread spins, or waits for what only another thread of the process can do. */
void riffle_idle_pools_note_wait(void);

/* The same for a yield that the program asks for, which it then makes. */
void riffle_idle_pools_yield(void);

#endif
