/* `riffle fixture COUNT WORD... TEST...`, which a suite puts before a test: it runs the COUNT words, and then
 * becomes the test. So each run finds in its own view of the files what the fixture leaves there. `riffle
 * predecessor` is the same, but goes on however the first command ends.
 *
 * That command keeps the baseline's order, and prints nothing. It is swept as a test of its own. */
#include "common/command/failure.h"
#include "interposer/abi/runtime.h"
#include "interposer/abi/view_format.h"
#include "sweep/cli/commands.h"
#include "sweep/cli/options.h"
#include "sweep/execute/runtime_options.h"
#include "sweep/execute/variables.h"
#include "sweep/suite/expectation.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static string_list held_environment(void)
{
    string_list variables = variables_copy();
    const char *schedule = getenv(RIFFLE_SCHEDULE_VARIABLE), *carried = getenv(RIFFLE_CARRIED_VARIABLE);
    riffle_token token;
    if (schedule && !riffle_token_parse(&token, schedule, strcspn(schedule, ",")) &&
        token.config != RIFFLE_CONFIG_REPEAT) {
        char baseline[RIFFLE_TOKEN_SIZE];
        riffle_token_format(baseline, &(riffle_token){.config = RIFFLE_CONFIG_BASELINE,
                                                      .team = RIFFLE_BASELINE_TEAM,
                                                      .holds_counter = token.holds_counter,
                                                      .may_overlap = token.may_overlap});
        variables_set(&variables, RIFFLE_SCHEDULE_VARIABLE, copy_text(baseline));
        runtime_options_set_team(&variables, RIFFLE_BASELINE_TEAM);
        runtime_options_set_cores(&variables, RIFFLE_BASELINE_TEAM);
    }
    variables_set(&variables, RIFFLE_FIXTURE_VARIABLE, copy_text("1"));
    if (carried)
        variables_set(&variables, RIFFLE_CARRIED_VARIABLE, format_text("%s," RIFFLE_FIXTURE_VARIABLE, carried));
    LIST_ADD(variables, NULL);
    return variables;
}

static bool runs_well(char **command)
{
    string_list variables = held_environment();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int32_t status = -1;
    if (posix_spawnp(&child, *command, &actions, NULL, command, variables.items) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    string_list_free(&variables);
    return status == 0;
}

int32_t command_fixture(int32_t count, char **arguments)
{
    if (count < 4)
        fail("`riffle %s` is for the commands of `riffle suite`", *arguments);
    char **first = arguments + 2,
         **test = first + options_integer(*arguments, arguments[1], 1, (uint64_t)count - 3);
    char *program = *test;
    *test = NULL;
    if (!runs_well(first) && strcmp(*arguments, "fixture") == 0) {
        SCOPED char *line = shell_line(first);
        fail_with_status(EXIT_FIXTURE_FAILS, "its fixture fails: %s", line);
    }
    *test = program;
    execvp(program, test);
    fail_to_start(program, errno);
}
