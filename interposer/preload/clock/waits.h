/* Sleeps and timed waits, which take real time and then move the held clock on by as much. */
#ifndef RIFFLE_CLOCK_WAITS_H
#define RIFFLE_CLOCK_WAITS_H

#include <stdbool.h>

/* Called before a sleep. Only the library that holds the serial core defines it. */
__attribute__((weak)) bool riffle_waits_let_others_run(void);

/* The same holds for this one, which comes before a new thread or process. */
__attribute__((weak)) void riffle_affinity_restore(void);

#endif
