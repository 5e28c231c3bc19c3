/* Why something could not be done. A function that can fail takes one as its last parameter, and returns false
 * or NULL once it has set it. Only a command's own code decides to exit. */
#ifndef RIFFLE_BASE_PROBLEM_H
#define RIFFLE_BASE_PROBLEM_H

#include "common/base/text.h"

enum { EXIT_FINDING = 1, EXIT_ERROR = 2, EXIT_UNTESTED = 3 };

/* All zeros is no problem. */
typedef struct {
    int32_t status; /* for the command to exit with */
    char message[1024];
} problem;

/* Keeps the first problem, with EXIT_ERROR. Returns false, for the caller to return. */
PRINTF_LIKE(2) bool problem_set(problem *found, const char *format, ...);

#endif
