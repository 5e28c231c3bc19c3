/* Runs a tool, such as gnuplot or a compiler, for what it prints. */
#ifndef RIFFLE_COMMAND_CAPTURE_H
#define RIFFLE_COMMAND_CAPTURE_H

#include "common/base/text.h"

typedef struct {
    bool succeeded, timed_out;
    int32_t start_error;   /* an errno, or 0 */
    char *output, *errors; /* the caller frees both; the second says why where the tool could not start */
} captured;

/* `command` ends with NULL. Safe from several threads. The second gives it `text` on standard input, and kills
 * it after `seconds`. */
captured capture(const char *const *command);
captured capture_fed(const char *const *command, char *const *environment, const char *text, size_t size,
                     double seconds);

/* Asks `goes_on` every few milliseconds, and kills the tool and its children once it says no. They are in a
 * process group of their own, so Ctrl-C does not reach them. */
captured capture_while(const char *const *command, char *const *environment, bool (*goes_on)(void *context),
                       void *context);

void captured_free(captured *done);
#define SCOPED_CAPTURE __attribute__((cleanup(captured_free))) captured

/* The first line that a tool prints, or NULL where it fails. The caller frees it. */
char *capture_line(const char *const *command);

#endif
