/* Sleeps and timed waits, which take real time and then move the held clock on by as much. */
#ifndef RIFFLE_RUNTIME_WAITS_H
#define RIFFLE_RUNTIME_WAITS_H

#include <stdbool.h>

/* Called before a sleep. Only the library that holds the serial core defines it. */
__attribute__((weak)) bool riffle_waits_let_others_run(void);

#endif
