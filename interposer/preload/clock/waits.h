/* Sleeps and timed waits, which take real time and then move the held clock on by as much. */
#ifndef RIFFLE_CLOCK_WAITS_H
#define RIFFLE_CLOCK_WAITS_H

#include <stdbool.h>

/* For the stand-in of syscall(). False, with nothing done, unless the call reads the clock or waits for it. */
bool riffle_waits_serve_syscall(long *result, long number, void *const words[6], const void *caller);

/* Called before a sleep. Only the library that holds the serial core defines it. */
__attribute__((weak)) bool riffle_waits_let_others_run(void);

/* The same holds for this one, which comes before a new thread or process. */
__attribute__((weak)) void riffle_affinity_restore(void);

#endif
