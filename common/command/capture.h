/* Runs a tool, such as addr2line or a compiler, for what it prints. */
#ifndef RIFFLE_COMMAND_CAPTURE_H
#define RIFFLE_COMMAND_CAPTURE_H

#include "common/base/text.h"

typedef struct {
    bool succeeded;
    char *output, *errors; /* the caller frees both; the second says why where the tool could not start */
} captured;

/* `command` ends with NULL. Safe from several threads. */
captured capture(const char *const *command);
void captured_free(captured *done);

/* The first line that a tool prints, or NULL where it fails. The caller frees it. */
char *capture_line(const char *const *command);

#endif
