#include "common/command/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void stop(int32_t status, const char *format, va_list arguments)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    for (char *line_break = message; (line_break = strpbrk(line_break, "\r\n"));)
        *line_break = ' ';
    fprintf(stderr, "riffle: %s\n", message);
    _exit(status);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    stop(EXIT_ERROR, format, arguments);
    va_end(arguments);
}

void fail_with_status(int32_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    stop(status, format, arguments);
    va_end(arguments);
}

void exit_after_output(int32_t status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write to standard output: %s", strerror(errno));
    exit(status);
}
