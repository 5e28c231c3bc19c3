/* The parts of riffle-guard. */
#ifndef RIFFLE_GUARD_GUARD_H
#define RIFFLE_GUARD_GUARD_H

#include "interposer/preload/files/view/call.h"

/* landlock.c */

/* After the filter, which sets no_new_privs. */
void riffle_landlock_confine(void);

/* tracer.c */

/* `follows` takes in the threads and processes that this one starts. */
bool riffle_tracer_seize(pid_t thread, bool follows);
/* Returns once no thread is left to trace. */
void riffle_tracer_serve(void);

/* traced_environment.c */

/* A larger environment is left as it is. Its program is then traced in turn. */
enum { RIFFLE_TRACED_ENVIRONMENT_ROOM = 1 << 20 };

/* After the call's `before`. `room` is an address in the thread's memory. */
void riffle_traced_environment_restore(riffle_call *call, int64_t room);

#endif
