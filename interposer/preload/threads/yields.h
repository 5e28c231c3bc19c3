/* For a front end that polls its library in a loop, and rests in a way of its own. */
#ifndef RIFFLE_THREADS_YIELDS_H
#define RIFFLE_THREADS_YIELDS_H

#include <stdbool.h>

/* While it is set, sched_yield does nothing. On a busy machine each would cost a whole time slice. */
extern _Thread_local bool riffle_yields_are_skipped;

#endif
