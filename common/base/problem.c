#include "common/base/problem.h"

bool problem_set(problem *found, const char *format, ...)
{
    if (!found->status) {
        FORMAT_INTO(found->message, format);
        found->status = EXIT_ERROR;
    }
    return false;
}
