/* Ends a command with one line that names the cause. */
#ifndef RIFFLE_COMMAND_FAILURE_H
#define RIFFLE_COMMAND_FAILURE_H

#include "common/base/problem.h"

/* Prints one line, and exits with EXIT_ERROR. */
PRINTF_LIKE(1) _Noreturn void fail(const char *format, ...);
PRINTF_LIKE(2) _Noreturn void fail_with_status(int32_t status, const char *format, ...);

/* Exits with that status, or fails where standard output could not be written. */
_Noreturn void exit_after_output(int32_t status);

#endif
