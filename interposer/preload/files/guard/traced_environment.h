/* Puts riffle's variables back into the environment of a traced thread's `exec`, as the stand-ins do for
 * others. */
#ifndef RIFFLE_GUARD_TRACED_ENVIRONMENT_H
#define RIFFLE_GUARD_TRACED_ENVIRONMENT_H

#include "interposer/preload/files/view/call.h"

/* A larger environment is left as it is. Its program is then traced in turn. */
enum { RIFFLE_TRACED_ENVIRONMENT_ROOM = 1 << 20 };

/* After the call's `before`. `room` is an address in the thread's memory. */
void riffle_traced_environment_restore(riffle_call *call, int64_t room);

#endif
