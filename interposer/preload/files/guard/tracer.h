/* Gives the view to code that makes its own system calls: a static program, one in Go, and the dynamic loader.
 * It stops the thread at each call, with ptrace, and lets go once the preload says that it can take over. */
#ifndef RIFFLE_GUARD_TRACER_H
#define RIFFLE_GUARD_TRACER_H

#include <stdbool.h>
#include <sys/types.h>

/* `follows` takes in the threads and processes that this one starts. */
bool riffle_tracer_seize(pid_t thread, bool follows);
/* Returns once no thread is left to trace. */
void riffle_tracer_serve(void);

#endif
