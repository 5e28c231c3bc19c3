/* A marked program links to nothing of riffle's, so a build needs only the header, and dlsym to find the
 * runtime. Floating-point flags are never touched. */
#include "interposer/compiler.h"

#include <stdbool.h>
#include <string.h>

static bool stops_before_linking(const char *argument)
{
    static const char *const flags[] = {
        "-c",     "-S",        "-E",         "-M",         "-MM",           "-dc",
        "-dw",    "-ptx",      "-cubin",     "-cuda",      "-fatbin",       "-lib",
        "-dlink", "--compile", "--device-c", "--device-w", "--device-link", "--preprocess",
        "--ptx",  "--cubin",   "--fatbin",   "--lib",      "-fsyntax-only"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (strcmp(argument, flags[i]) == 0)
            return true;
    return false;
}

void riffle_compiler_extend(const char **extended, char *const *given, const char *include_directory)
{
    bool has_input = false, links = true;
    for (*extended++ = *given++; *given; given++) {
        has_input |= (*given)[0] != '-' || (*given)[1] == '\0';
        links &= !stops_before_linking(*given);
        *extended++ = *given;
    }
    /* A bare `gcc -v` must not turn into a link. */
    if (has_input) {
        *extended++ = "-isystem";
        *extended++ = include_directory;
        if (links)
            *extended++ = "-ldl";
    }
    *extended = NULL;
}
