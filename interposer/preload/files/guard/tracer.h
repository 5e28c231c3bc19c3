#ifndef RIFFLE_GUARD_TRACER_H
#define RIFFLE_GUARD_TRACER_H

#include "interposer/preload/files/view/call.h"

/* `follows` takes in the threads and processes that this one starts. Returns an exit status, once no thread is
 * left to trace. */
int32_t riffle_tracer_run(pid_t thread, bool follows);

#endif
