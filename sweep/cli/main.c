#include "common/base/text.h"
#include "common/base/version.h"
#include "common/command/failure.h"
#include "sweep/cli/commands.h"
#include "sweep/cli/manuals.h"
#include "sweep/execute/view.h"

#include <gmp.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const command_syntax *syntax;
    int32_t (*start)(int32_t count, char **arguments);
} commands[] = {
    {&run_syntax, command_sweep},       {&blame_syntax, command_sweep},   {&suite_syntax, command_suite},
    {&replay_syntax, command_replay},   {&report_syntax, command_report}, {&diff_syntax, command_diff},
    {&compare_syntax, command_compare}, {&cc_syntax, command_cc},         {&scan_syntax, command_scan},
    {&entropy_syntax, command_entropy},
};

static int32_t print_help(void)
{
    puts("riffle reruns a CUDA, OpenMP or MPI program under many legal schedules.\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const command_syntax *each = commands[i].syntax;
        printf("  riffle %-7s %-26s %s\n", each->name, each->operands, each->purpose);
    }
    puts("\nExample: riffle run -- ./solver mesh.dat\n"
         "'riffle COMMAND --help' has a command's options and examples.");
    return EXIT_SUCCESS;
}

/* For the build: the generated part of the man page, or else of the completion. */
static int32_t describe(bool is_for_man)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (is_for_man)
            manuals_print_man_section(commands[i].syntax, i > 0 ? commands[i - 1].syntax : NULL);
        else
            manuals_print_options(commands[i].syntax);
    }
    if (!is_for_man)
        manuals_print_values();
    return EXIT_SUCCESS;
}

/* `arguments` starts at the command's name. */
static int32_t start(int32_t count, char **arguments)
{
    const char *name = *arguments;
    if (!name)
        fail("no command; see 'riffle --help'");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].syntax->name) == 0)
            return commands[i].start(count, arguments);
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        return print_help();
    if (strcmp(name, "--version") == 0)
        return puts("riffle " RIFFLE_VERSION) < 0;

    /* The rest are for riffle itself to call. */
    if (strcmp(name, "cc-step") == 0)
        return command_cc_step(count, arguments);
    if (strcmp(name, "fixture") == 0 || strcmp(name, "predecessor") == 0)
        return command_fixture(count, arguments);
    if (strcmp(name, "task") == 0)
        return command_task(count, arguments);
    if (strcmp(name, "describe") == 0 && count == 2)
        return describe(strcmp(arguments[1], "riffle.1") == 0);
    if (strcmp(name, "release") == 0 && count == 2)
        return view_release(arguments[1]), EXIT_SUCCESS;
    fail("unknown %s '%s'; see 'riffle --help'", name[0] == '-' ? "option" : "command", name);
}

static void *allocate(size_t size)
{
    return need(malloc(size));
}

static void *reallocate(void *memory, size_t old_size, size_t size)
{
    (void)old_size;
    return need(realloc(memory, size));
}

int main(int count, char **arguments)
{
    /* Left to themselves, GMP aborts when memory runs out, and jansson leaves values out. */
    mp_set_memory_functions(allocate, reallocate, NULL);
    json_set_alloc_funcs(allocate, free);
    /* Where a launcher left this ignored, no child's status could be read. */
    signal(SIGCHLD, SIG_DFL);
    exit_after_output(start(count - 1, arguments + 1));
}
