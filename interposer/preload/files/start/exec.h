/* Starts a program as the run sees it, with riffle's variables, and under a tracer where the preload is not
 * enough. Each returns only for a failure, as a negated errno. Safe between vfork and exec. */
#ifndef RIFFLE_START_EXEC_H
#define RIFFLE_START_EXEC_H

#include <stdbool.h>
#include <stdint.h>

int64_t riffle_exec(const char *path, char *const *words, char *const *variables);
/* Looks a bare name up in PATH. `tries_shell` takes a file of no known format for a shell script. */
int64_t riffle_exec_searching(const char *name, char *const *words, char *const *variables, bool tries_shell);

#endif
