/* `riffle scan` and `cc`, which become the command that they wrap, so its output and status are its
 * own. */
#include "common/command/failure.h"
#include "common/command/installed.h"
#include "interposer/compile/cc/compiler.h"
#include "sweep/cli/commands.h"
#include "sweep/execute/environment.h"
#include "sweep/execute/process.h"
#include "sweep/execute/variables.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fail_to_start(const char *program, int32_t error)
{
    problem found = {0};
    process_explain_start(program, error, &found);
    fail("%s", found.message);
}

static char *scanner_for(const char *purpose)
{
    char *path = installed_optional("bin/riffle-scan");
    if (!path)
        fail("%s needs libclang, which this riffle was built without; install it (`make deps`) and build again",
             purpose);
    return path;
}

typedef struct {
    bool json, sarif;
    char *database;
} scan_choices;

static void take_database(void *chosen, given_option option)
{
    ((scan_choices *)chosen)->database = option.value;
}

static const struct argp_option scan_options[] = {
    {"json", FIELD_KEY(scan_choices, json), .doc = "Print JSON"},
    {"sarif", FIELD_KEY(scan_choices, sarif), .doc = "Print SARIF 2.1.0"},
    {NULL, 'p', "DIR",
     .doc = "Take flags from DIR/compile_commands.json; with no FILE, scan all that it lists"},
    {0},
};

const command_syntax scan_syntax = {
    .name = "scan",
    .operands = "FILE... [-- FLAG...]",
    .purpose = "accumulators and mistakes in source",
    .description =
        "Lists the floating-point accumulators in C, C++ and CUDA source, says which of their loops can be "
        "reordered, and finds common mistakes.\v"
        "With no FLAG, compile_commands.json is looked for above each file, and in build/. The comment "
        "'riffle: ignore RULE' silences a finding on its line or the next, and 'riffle: reorderable' "
        "vouches for a loop.\n\n"
        "Exit status: 0 no finding; 1 findings; 2 a file could not be analysed.\n\n"
        "Example:\n"
        "  riffle scan src/*.c -- -Iinclude -DDOUBLE",
    .options = scan_options,
    .take = take_database,
    .mixes_operands = true,
    .unknown_advice = "compiler flags go after --; ",
};

int32_t command_scan(int32_t count, char **arguments)
{
    /* argp would take the compiler's flags for more files. */
    int32_t flags_at = 1;
    while (flags_at < count && strcmp(arguments[flags_at], "--") != 0)
        flags_at++;
    scan_choices chosen = {.database = ""};
    char **files = command_line_read(&scan_syntax, &chosen, flags_at, arguments);
    string_list command = {0};
    LIST_ADD(command, scanner_for("scan"));
    LIST_ADD(command, chosen.sarif ? "sarif" : "text");
    if (chosen.json)
        command.items[1] = "json";
    LIST_ADD(command, chosen.database);
    while (*files)
        LIST_ADD(command, *files++);
    for (int32_t i = flags_at; i < count; i++)
        LIST_ADD(command, i == flags_at ? "--" : arguments[i]);
    LIST_ADD(command, NULL);
    execv(*command.items, command.items);
    fail_to_start(*command.items, errno);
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
        fail_to_start(*command.items, errno);
    }
    free(self);
}

/* What riffle does inside the compiler shows in no argument. ccache must be told that it matters, and sccache,
 * whose server would run the compiler, is left out. Returns the command. */
static char **get_past_caches(char **command, bool adds_twins, bool rewrites)
{
    bool has_twins = adds_twins && strstr(basename(command[riffle_compiler_find(command)]), "nvcc");
    if (!has_twins && !rewrites)
        return command;
    const char *others = getenv("CCACHE_EXTRAFILES");
    char *self = installed_path("bin/riffle"), *files = format_text("%s:%s", self, others ? others : "");
    setenv("CCACHE_EXTRAFILES", files, true);
    free(files);
    free(self);
    return command[1] && strcmp(basename(*command), "sccache") == 0 ? command + 1 : command;
}

typedef struct {
    bool finds_races, finds_loops, keeps_kernels;
} build_choices;

static const struct argp_option cc_options[] = {
    {"races", FIELD_KEY(build_choices, finds_races),
     .doc = "Provoke and witness data races (gcc, clang, gfortran)"},
    {"loops", FIELD_KEY(build_choices, finds_loops),
     .doc = "Let riffle reorder the loops that carry sums (gcc, clang, nvcc)"},
    {"no-ptx", FIELD_KEY(build_choices, keeps_kernels), .doc = "Leave kernels as they are"},
    {0},
};

const command_syntax cc_syntax = {
    .name = "cc",
    .operands = "COMPILER [ARG...]",
    .purpose = "compile and link for riffle",
    .description =
        "Compiles and links as COMPILER does. It finds riffle.h, and lets riffle permute the blocks and "
        "warps of every CUDA kernel.\v"
        "Examples:\n"
        "  make NVCC='riffle cc nvcc'\n"
        "  riffle cc --races --loops gcc -O2 -g -fopenmp solver.c -o solver",
    .options = cc_options,
};

/* In it, nvcc's steps come back to `riffle cc-step`, which adds twins to kernels. */
static string_list environment_for_build(bool adds_twins)
{
    string_list variables = variables_copy();
    char *library = installed_path("lib/riffle/libriffle-build.so.1");
    variables_set(&variables, RIFFLE_BUILD_VARIABLE, adds_twins ? realpath("/proc/self/exe", NULL) : NULL);
    environment_preload(&variables, library);
    free(library);
    LIST_ADD(variables, NULL);
    return variables;
}

int32_t command_cc(int32_t count, char **arguments)
{
    build_choices wanted = {0};
    char **compiler_words = command_line_read(&cc_syntax, &wanted, count, arguments);
    bool adds_twins = !wanted.keeps_kernels;
    if (!*compiler_words)
        command_line_refuse(&cc_syntax, "no compiler");
    defer_to_env(arguments, compiler_words);
    SCOPED char *scanner = wanted.finds_loops ? scanner_for("--loops") : installed_optional("bin/riffle-scan");
    bool checks_simd = wanted.finds_races && scanner && race_build_has_simd(compiler_words);
    bool rewrites = wanted.finds_loops || checks_simd;
    compiler_words = get_past_caches(compiler_words, adds_twins, rewrites);

    string_list command = {0};
    if (rewrites) {
        LIST_ADD(command, scanner);
        LIST_ADD(command, format_text("--compile"));
        LIST_ADD(command, format_text("%s %s", wanted.finds_loops ? "loops" : "", checks_simd ? "simd" : ""));
    }
    for (char **word = compiler_words; *word; word++)
        LIST_ADD(command, *word);
    /* A bare `gcc -v` must not turn into a link. */
    riffle_compiler_job job = riffle_compiler_read(compiler_words);
    if (job.has_input && wanted.finds_races)
        race_build_add_flags(&command, compiler_words, job);
    if (job.has_input)
        fortran_build_add_module(&command, compiler_words, job);
    if (job.has_input)
        add_for_marks(&command, job.links);
    LIST_ADD(command, NULL);
    execvpe(need(*command.items), command.items,
            adds_twins || rewrites ? environment_for_build(adds_twins).items : environ);
    fail_to_start(*command.items, errno);
}
