/* The calls that led somewhere, as a run tells them to the command: innermost first, a line of text for each,
 * and Python's after the native ones. A line is "NUMBER FUNCTION PATH" with tabs between. A native call has an
 * address, as the binary at that path gives it, and no function. One of Python's has its line. */
#ifndef RIFFLE_ABI_STACK_FORMAT_H
#define RIFFLE_ABI_STACK_FORMAT_H

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#define RIFFLE_FRAME_FORMAT "%" PRIu64 "\t%.200s\t%.1023s\n"

enum { RIFFLE_LONGEST_FRAME = 1280 };

/* Whether that file of Python's is part of an installed package, which its standard library is not. */
static inline bool riffle_python_is_in_package(const char *path)
{
    return strstr(path, "site-packages/") || strstr(path, "dist-packages/");
}

/* Whether it is not the user's own. */
static inline bool riffle_python_is_installed(const char *path)
{
    return riffle_python_is_in_package(path) || strstr(path, "lib/python3") || strstr(path, "lib64/python3") ||
           strstr(path, "<frozen") || strstr(path, "torchinductor_");
}

#endif
