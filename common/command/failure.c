#include "common/command/failure.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fail_with_status(int32_t status, const char *format, ...)
{
    char message[4096];
    FORMAT_INTO(message, format);
    for (char *line_break = message; (line_break = strpbrk(line_break, "\r\n"));)
        *line_break = ' ';
    fprintf(stderr, "riffle: %s\n", message);
    _exit(status);
}

void fail(const char *format, ...)
{
    char message[4096];
    FORMAT_INTO(message, format);
    fail_with_status(EXIT_ERROR, "%s", message);
}

void exit_after_output(int32_t status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write to standard output: %s", strerror(errno));
    exit(status);
}
