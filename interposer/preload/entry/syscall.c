/* libc's syscall(), offered to each held source in turn. */
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/clock/waits.h"

#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

/* Reading six arguments is harmless where fewer were passed. */
RIFFLE_EXPORT long syscall(long number, ...)
{
    void *words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(arguments, void *);
    va_end(arguments);
    long result;
    if (riffle_waits_serve_syscall(&result, number, words, __builtin_return_address(0)))
        return result;
    return RIFFLE_REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
