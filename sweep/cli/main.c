#include "common/base/text.h"
#include "common/base/version.h"
#include "common/command/failure.h"
#include "sweep/cli/allocation.h"
#include "sweep/cli/commands.h"
#include "sweep/execute/view.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int32_t (*start)(int32_t count, char **arguments);
    const char *usage, *purpose;
    const char *details; /* NULL for a command that prints its own help */
} commands[] = {
    {"run", command_sweep, "[options] -- PROGRAM [ARG...]", "sweep, and give a verdict", NULL},
    {"replay", command_replay, "TOKEN -- PROGRAM [ARG...]", "one run under that schedule",
     "Runs PROGRAM once under the schedule that a summary's token names. Its output\nand exit status pass "
     "through, and it writes its files in place.\n\nExamples:\n  riffle replay r1-loop-f8-f6e8104fa1e036bfe6 "
     "-- ./solver mesh.dat\n  riffle replay r1-loop-f8-f6e8104fa1e036bfe6 -- gdb --args ./solver mesh.dat"},
    {"blame", command_sweep, "[options] -- PROGRAM [ARG...]", "which sites change the result, and why", NULL},
    {"report", command_report, "DIR", "DIR/report.html, from a stored sweep",
     "Prints the summary of a stored sweep, finished or not, and draws its report again.\n\nExample:\n  riffle "
     "report riffle-out"},
    {"cc", command_cc, "[--races] [--loops] COMPILER...", "compile and link for riffle",
     "Compiles and links as COMPILER does. It finds riffle.h, and lets riffle permute\nthe blocks and warps of "
     "every CUDA kernel.\n\n  --races    provoke and witness data races (gcc, clang, gfortran)\n  --loops    "
     "let riffle reorder the loops that carry sums (gcc, clang, nvcc)\n  --no-ptx   leave kernels as they "
     "are\n\nExamples:\n  make NVCC='riffle cc nvcc'\n  riffle cc --races --loops gcc -O2 -g -fopenmp solver.c "
     "-o solver"},
    {"scan", command_scan, "[options] FILE... [-- FLAG...]", "accumulators and mistakes in source", NULL},
    {"entropy", command_entropy, "[options] [FILE]", "code an order of 0...n-1", NULL},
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
    if (strcmp(name, "task") == 0)
        return command_task(count - 1, arguments + 1);
    if (strcmp(name, "release") == 0 && count == 3)
        return view_release(arguments[2]), EXIT_SUCCESS;
    if (strcmp(name, "--version") == 0)
        return puts("riffle " RIFFLE_VERSION) < 0;
    if (asks_for_help(name) || strcmp(name, "help") == 0) {
        puts("riffle reruns a CUDA, OpenMP or MPI program under many legal schedules.\n");
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            print_usage(i);
        return puts("\nExample: riffle run -- ./solver mesh.dat\n'riffle COMMAND --help' has a command's "
                    "options and examples.") < 0;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        if (!asks_for_help(arguments[2]) || !commands[i].details)
            return commands[i].start(count - 1, arguments + 1);
        return printf("usage: riffle %s %s\n%s\n", name, commands[i].usage, commands[i].details) < 0;
    }
    fail("unknown %s '%s'; see 'riffle --help'", name[0] == '-' ? "option" : "command", name);
}

int main(int count, char **arguments)
{
    allocation_check_libraries();
    /* Where a launcher left this ignored, no child's status could be read. */
    signal(SIGCHLD, SIG_DFL);
    int32_t status = start(count, arguments);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write to standard output: %s", strerror(errno));
    return status;
}
