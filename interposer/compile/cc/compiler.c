#include "interposer/compile/cc/compiler.h"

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

riffle_compiler_job riffle_compiler_read(char *const *command)
{
    riffle_compiler_job job = {.links = true};
    while (*++command) {
        job.has_input |= (*command)[0] != '-' || (*command)[1] == '\0';
        job.makes_library |= strcmp(*command, "-shared") == 0;
        job.links &= !stops_before_linking(*command);
    }
    return job;
}
