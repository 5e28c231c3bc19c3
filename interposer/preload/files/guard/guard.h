/* The parts of riffle-guard. */
#ifndef RIFFLE_GUARD_GUARD_H
#define RIFFLE_GUARD_GUARD_H

#include "interposer/preload/files/view/call.h"

/* After the filter, which sets no_new_privs. */
void riffle_landlock_confine(void);

/* `follows` takes in the threads and processes that this one starts. Returns an exit status, once no thread is
 * left to trace. */
int32_t riffle_tracer_run(pid_t thread, bool follows);

#endif
