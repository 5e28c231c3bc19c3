/* The functions that start a program. They serve under `riffle replay` too, which has no view but must keep the
 * preload. */
#ifndef RIFFLE_FILES_STARTING_H
#define RIFFLE_FILES_STARTING_H

#include "interposer/preload/base/real.h"

/* Call before each start. */
void riffle_starting_prepare(void);

/* glibc declares it from 2.34. */
RIFFLE_EXPORT int execveat(int at, const char *path, char *const words[], char *const variables[], int flags);

#endif
