#include "common/command/failure.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static LIST(__typeof__(void (*)(void))) clean_ups;

static void clean_up_all(void)
{
    while (clean_ups.count > 0)
        clean_ups.items[--clean_ups.count]();
}

void on_failure(void (*clean_up)(void))
{
    before_out_of_memory = clean_up_all;
    LIST_ADD(clean_ups, clean_up);
}

static _Noreturn void stop(int32_t status, const char *format, va_list arguments)
{
    /* Never released: a second thread that fails waits here for the first to exit. */
    static pthread_mutex_t stopping = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&stopping);
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    for (char *line_break = message; (line_break = strpbrk(line_break, "\r\n"));)
        *line_break = ' ';
    clean_up_all();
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
