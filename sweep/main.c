#include "common/support.h"
#include "common/version.h"
#include "sweep/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int32_t (*start)(int32_t count, char **arguments);
    const char *usage, *purpose;
} commands[] = {
    {"run", command_run, "[options] -- PROGRAM [ARG...]", "sweep, and give a verdict"},
    {"replay", command_replay, "TOKEN -- PROGRAM [ARG...]", "one run under that schedule"},
    {"blame", command_blame, "[options] -- PROGRAM [ARG...]", "which sites change the result, and why"},
    {"report", command_report, "DIR", "DIR/report.html, from a stored sweep"},
    {"cc", command_cc, "[--races] [--loops] COMPILER...", "compile and link for riffle"},
    {"scan", command_scan, "[options] FILE... [-- FLAG...]", "accumulators and mistakes in source"},
    {"entropy", command_entropy, "[options] [FILE]", "code an order of 0...n-1"},
};

static bool asks_for_help(const char *word)
{
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

static void print_usage(size_t command)
{
    printf("  riffle %-7s %-31s  %s\n", commands[command].name, commands[command].usage,
           commands[command].purpose);
}

static int32_t start(int32_t count, char **arguments)
{
    const char *name = arguments[1];
    if (!name)
        fail("no command; see 'riffle --help'");
    if (strcmp(name, "cc-step") == 0)
        return command_cc_step(count - 1, arguments + 1);
    if (strcmp(name, "--version") == 0)
        return puts("riffle " RIFFLE_VERSION) < 0;
    if (asks_for_help(name) || strcmp(name, "help") == 0) {
        puts("riffle reruns a CUDA or OpenMP program under many legal schedules.\n");
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            print_usage(i);
        return puts("\n'riffle COMMAND --help' lists a command's options.") < 0;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        if (!asks_for_help(arguments[2]) || strstr(commands[i].usage, "[options]"))
            return commands[i].start(count - 1, arguments + 1);
        print_usage(i);
        return 0;
    }
    fail("unknown %s '%s'; see 'riffle --help'", name[0] == '-' ? "option" : "command", name);
}

int main(int count, char **arguments)
{
    int32_t status = start(count, arguments);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write to standard output: %s", strerror(errno));
    return status;
}
