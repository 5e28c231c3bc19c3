/* Where a thread is, for a report. */
#ifndef RIFFLE_THREADS_WHEREABOUTS_H
#define RIFFLE_THREADS_WHEREABOUTS_H

#include "interposer/abi/record_format.h"
#include "interposer/abi/stack_format.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Calls, as stack_format.h says. */
typedef struct {
    char text[2 * RIFFLE_DEEPEST_STACK * RIFFLE_LONGEST_FRAME];
    size_t length;
} riffle_whereabouts;

/* Adds a native frame, which may be that of a variable. */
void riffle_whereabouts_add(riffle_whereabouts *where, const void *address);

/* Each adds the caller's own calls, even from a signal handler: the native ones, or Python's too. */
void riffle_whereabouts_add_native(riffle_whereabouts *where);
void riffle_whereabouts_add_own(riffle_whereabouts *where);

/* interruptions.c. Has that thread do so. False where it does not answer, and it may then write at any time. */
bool riffle_interruptions_ask(riffle_whereabouts *where, pid_t thread);

#endif
