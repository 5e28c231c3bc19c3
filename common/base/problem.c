#include "common/base/problem.h"

#include <stdarg.h>
#include <stdio.h>

bool problem_set(problem *found, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!found->status) {
        vsnprintf(found->message, sizeof found->message, format, arguments);
        found->status = EXIT_ERROR;
    }
    va_end(arguments);
    return false;
}
