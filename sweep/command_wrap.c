/* `riffle replay` and `riffle cc`, which become the command that they wrap, so its output and status are its
 * own. */
#include "interposer/compiler.h"
#include "sweep/commands.h"
#include "sweep/environment.h"
#include "sweep/process.h"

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
    execvpe(command[0], command, environment.items);
    process_fail_to_start(command[0], errno);
}

int32_t command_cc(int32_t count, char **arguments)
{
    bool adds_twins = count < 2 || strcmp(arguments[1], "--no-ptx") != 0;
    count -= !adds_twins;
    arguments += !adds_twins;
    if (count < 2)
        fail("no compiler; usage: riffle cc COMPILER [ARG...]");
    if (arguments[1][0] == '-')
        fail("unknown option '%s'; usage: riffle cc COMPILER [ARG...]", arguments[1]);
    const char **extended = need(calloc((size_t)count + RIFFLE_COMPILER_MOST_ADDED, sizeof *extended));
    riffle_compiler_extend(extended, arguments + 1, installed_path("include"));
    execvpe(extended[0], (char *const *)extended, adds_twins ? environment_for_build().items : environ);
    process_fail_to_start(extended[0], errno);
}
