/* Puts the calling thread under a tracer, and takes it out again: see guard/tracer.c. Safe between vfork and
 * exec. */
#ifndef RIFFLE_START_TRACING_H
#define RIFFLE_START_TRACING_H

#include <stdbool.h>

/* False where the system forbids tracing, or a debugger is tracing already. */
bool riffle_tracing_begin(bool follows);
void riffle_tracing_end(void);

#endif
