/* `riffle replay`, `scan` and `cc`, which become the command that they wrap, so its output and status are its
 * own. */
#include "common/command/failure.h"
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

/* Where `env` ends, and the command that it starts begins. NULL where that is not plain. */
static char **past_env(char **words)
{
    if (strcmp(basename(*words), "env") != 0)
        return NULL;
    for (words++; *words && (**words == '-' || strchr(*words, '=')); words++) {
        if (starts_with(*words, "-S") || starts_with(*words, "--split"))
            return NULL;
        bool has_value = strcmp(*words, "-u") == 0 || strcmp(*words, "--unset") == 0 ||
                         strcmp(*words, "-C") == 0 || strcmp(*words, "--chdir") == 0;
        words += has_value && words[1];
    }
    return *words ? words : NULL;
}

/* `env` may clear the environment or change the folder, so it goes first, and starts `riffle cc` again. */
static void defer_to_env(char **own_words, char **launcher)
{
    char **rest = past_env(launcher), *self = installed_path("bin/riffle");
    if (rest && !strchr(self, '=')) {
        string_list command = {0};
        for (char **word = launcher; word < rest; word++)
            LIST_ADD(command, *word);
        LIST_ADD(command, self);
        for (char **word = own_words; word < launcher; word++)
            LIST_ADD(command, *word);
        do
            LIST_ADD(command, *rest);
        while (*rest++);
        execvp(*command.items, command.items);
        process_fail_to_start(*command.items, errno);
    }
    free(self);
}

/* What riffle does inside the compiler shows in no argument. ccache must be told that it matters, and sccache,
 * whose server would run the compiler, is left out. Returns the command. */
static char **get_past_caches(char **command, bool adds_twins, bool finds_loops)
{
    bool has_twins = adds_twins && strstr(basename(command[riffle_compiler_find(command)]), "nvcc");
    if (!has_twins && !finds_loops)
        return command;
    const char *others = getenv("CCACHE_EXTRAFILES");
    char *self = installed_path("bin/riffle"), *files = format_text("%s:%s", self, others ? others : "");
    setenv("CCACHE_EXTRAFILES", files, true);
    free(files);
    free(self);
    return command[1] && strcmp(basename(*command), "sccache") == 0 ? command + 1 : command;
}

int32_t command_cc(int32_t count, char **arguments)
{
    static const char usage[] = "usage: riffle cc [--races] [--loops] [--no-ptx] COMPILER [ARG...]";
    (void)count;
    char **own_words = arguments;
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
    defer_to_env(own_words, arguments);
    arguments = get_past_caches(arguments, adds_twins, finds_loops);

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
        race_build_add_flags(&command, arguments, job);
    if (job.has_input)
        add_for_marks(&command, job.links);
    LIST_ADD(command, NULL);
    execvpe(need(*command.items), command.items,
            adds_twins || finds_loops ? environment_for_build(adds_twins).items : environ);
    process_fail_to_start(*command.items, errno);
}
