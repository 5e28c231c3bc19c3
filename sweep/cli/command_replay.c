/* `riffle replay`, which becomes the command that it wraps, so that the output and the status are its own. */
#include "common/command/failure.h"
#include "common/command/installed.h"
#include "sweep/cli/commands.h"
#include "sweep/execute/environment.h"
#include "sweep/execute/placeholders.h"
#include "sweep/search/origins.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void take_build(void *builds, given_option option)
{
    string_list_add_copy(builds, option.value);
}

enum { BUILD_KEY = 'b' };

static const struct argp_option replay_options[] = {
    {"build", BUILD_KEY, "FILE=ID",
     .doc = "Warn unless FILE's build id, or else its digest, starts with ID; may be repeated"},
    {0},
};

const command_syntax replay_syntax = {
    .name = "replay",
    .operands = "TOKEN -- PROGRAM [ARG...]",
    .purpose = "one run under that schedule",
    .description =
        "Runs PROGRAM once under the schedule that a summary's token names. Its output and exit status "
        "pass through, and it writes its files in place.\v"
        "Examples:\n"
        "  riffle replay r2-loop-f8-f6e8104fa1e036bf5c -- ./solver mesh.dat\n"
        "  riffle replay r2-loop-f8-f6e8104fa1e036bf5c -- gdb --args ./solver mesh.dat",
    .options = replay_options,
    .take = take_build,
};

/* Made only once a kernel is compiled. NULL for a user with no home. */
static char *users_cache(void)
{
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    return caches && *caches == '/' ? format_text("%s/riffle/gpu", caches)
           : home && *home == '/'   ? format_text("%s/.cache/riffle/gpu", home)
                                    : NULL;
}

/* Says so, where it is not. */
static bool is_same_build(const char *stated)
{
    const char *sign = strrchr(stated, '=');
    if (!sign || sign == stated || !sign[1] || sign[1 + strspn(sign + 1, "0123456789abcdef")])
        fail("--build takes FILE=ID, with the ID in hex as a summary prints it, not '%s'", stated);
    SCOPED char *path = format_text("%.*s", (int32_t)(sign - stated), stated), *id = provenance_identify(path),
                *shown = printable(path, strlen(path));
    if (id && starts_with(id, sign + 1))
        return true;
    SCOPED char *how = id ? format_text("is another build (%.*s, and not %s)", SHORT_ID_LENGTH, id, sign + 1)
                          : copy_text("cannot be read from here, so this may be another build");
    fprintf(stderr, "riffle: '%s' %s. A token names a schedule of one build, so a clean run proves nothing\n",
            shown, how);
    return false;
}

/* Returns in a child. The warning is repeated after a clean run, whose output may have buried it. */
static void stay_to_warn(void)
{
    pid_t child = fork();
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (child <= 0)
        return;
    /* The terminal sends them to the child too, which may be a debugger. */
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    int status = 0;
    waitpid(child, &status, 0);
    if (status == 0)
        fputs("riffle: that was another build, so an exit status of 0 proves nothing. To prove a repair, sweep "
              "again; "
              "with --accept, that gives the confidence that each finding is gone\n",
              stderr);
    exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

/* The preload tells a launcher, as it starts it, which variables the other nodes need. */
static char **behind_preload(char **command)
{
    if (!text_matches(NULL, command[0], "(^|/)(srun|mpirun|mpiexec|[op]rterun)[^/=]*$"))
        return command;
    string_list longer = {0};
    string_list_add_copy(&longer, "env");
    for (; *command; command++)
        LIST_ADD(longer, *command);
    LIST_ADD(longer, NULL);
    return longer.items;
}

int32_t command_replay(int32_t count, char **arguments)
{
    string_list builds = {0};
    char **command = command_line_read(&replay_syntax, &builds, count, arguments);
    const char *spelt = *command && strcmp(command[-1], "--") != 0 ? *command++ : NULL;
    /* Options may follow the token too. */
    if (spelt && *command && **command == '-') {
        command[-1] = *arguments;
        command =
            command_line_read(&replay_syntax, &builds, (int32_t)(arguments + count - command) + 1, command - 1);
    }
    if (!spelt || !*command)
        command_line_refuse(&replay_syntax, spelt ? "no program to run" : "no token");
    riffle_token token;
    const char *mistake = riffle_token_parse(&token, spelt, strlen(spelt));
    if (mistake)
        fail("'%s' is not a token: %s", spelt, mistake);
    if (token.config == RIFFLE_CONFIG_REPEAT)
        fail("a plain rerun has no schedule to replay; just run the program");
    bool is_same = true;
    FOR_EACH(stated, builds)
        is_same &= is_same_build(*stated);
    if (!is_same)
        stay_to_warn();

    string_list environment = environment_make(&token, 1,
                                               (run_surroundings){.library = installed_path(AMPLIFY_LIBRARY),
                                                                  .cuda_cache = users_cache(),
                                                                  .team = token.team});
    environment_fix_addresses();
    command = behind_preload(placeholders_fill_in(command, token.ranks, token.team).items);
    execvpe(command[0], command, environment.items);
    fail_to_start(command[0], errno);
}
