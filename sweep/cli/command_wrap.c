/* `riffle replay`, `scan` and `cc`, which become the command that they wrap, so its output and status are its
 * own. */
#include "interposer/compile/cc/compiler.h"
#include "interposer/compile/cc/race_build.h"
#include "sweep/cli/commands.h"
#include "sweep/execute/environment.h"
#include "sweep/execute/process.h"
#include "sweep/execute/ranks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int32_t command_replay(int32_t count, char **arguments)
{
    char **command = arguments + (count > 2 && strcmp(arguments[2], "--") == 0 ? 3 : 2);
    if (count < 3 || strcmp(arguments[1], "--") == 0 || !command[0])
        fail("usage: riffle replay TOKEN -- PROGRAM [ARG...]");
    riffle_token token;
    const char *problem = riffle_token_parse(&token, arguments[1], strlen(arguments[1]));
    if (problem)
        fail("'%s' is not a token: %s", arguments[1], problem);
    if (token.config == RIFFLE_CONFIG_REPEAT)
        fail("a plain rerun has no schedule to replay; just run the program");

    string_list environment = environment_make(&token, 1, (run_surroundings){0});
    environment_fix_addresses();
    command = ranks_fill_in(command, token.ranks).items;
    execvpe(command[0], command, environment.items);
    process_fail_to_start(command[0], errno);
}

static char *scanner_for(const char *purpose)
{
    char *path = installed_optional("bin/riffle-scan");
    if (!path)
        fail("%s needs libclang, which this riffle was built without; install it (`make deps`) and build again",
             purpose);
    return path;
}

int32_t command_scan(int32_t count, char **arguments)
{
    (void)count;
    arguments[0] = scanner_for("scan");
    execv(arguments[0], arguments);
    process_fail_to_start(arguments[0], errno);
}

/* A marked program links to nothing of riffle's, so a build needs only the header, and dlsym to find the
 * runtime. Floating-point flags are never touched. */
static void add_for_marks(string_list *command, bool links)
{
    LIST_ADD(*command, format_text("-isystem"));
    LIST_ADD(*command, installed_path("include"));
    if (links)
        LIST_ADD(*command, format_text("-ldl"));
}

int32_t command_cc(int32_t count, char **arguments)
{
    static const char usage[] = "usage: riffle cc [--races] [--loops] [--no-ptx] COMPILER [ARG...]";
    (void)count;
    bool adds_twins = true, finds_races = false, finds_loops = false;
    for (arguments++; *arguments && **arguments == '-'; arguments++) {
        if (strcmp(*arguments, "--no-ptx") == 0)
            adds_twins = false;
        else if (strcmp(*arguments, "--races") == 0)
            finds_races = true;
        else if (strcmp(*arguments, "--loops") == 0)
            finds_loops = true;
        else
            fail("unknown option '%s'; %s", *arguments, usage);
    }
    if (!*arguments)
        fail("no compiler; %s", usage);

    string_list command = {0};
    if (finds_loops) {
        LIST_ADD(command, scanner_for("--loops"));
        LIST_ADD(command, format_text("--compile"));
    }
    for (char **word = arguments; *word; word++)
        LIST_ADD(command, *word);
    /* A bare `gcc -v` must not turn into a link. */
    riffle_compiler_job job = riffle_compiler_read(arguments);
    if (job.has_input && finds_races)
        race_build_add_flags(&command, *arguments, job);
    if (job.has_input)
        add_for_marks(&command, job.links);
    LIST_ADD(command, NULL);
    execvpe(*command.items, command.items,
            adds_twins || finds_loops ? environment_for_build(adds_twins).items : environ);
    process_fail_to_start(*command.items, errno);
}
