#include "sweep/cli/options.h"

#include "common/command/failure.h"
#include "sweep/cli/commands.h"
#include "sweep/execute/ranks.h"
#include "sweep/formats/text.h"

#include <math.h>
#include <stdlib.h>

/* 0.95^59 < 0.05: enough to see with 95% confidence what 5% of schedules show. */
enum { DEFAULT_RUNS = 59, MOST_JOBS = 1024 };

#define DEFAULT_OUTPUT_GIB 4.0

enum {
    OPTION_RUNS = FIRST_LONG_OPTION,
    OPTION_CONFIG,
    OPTION_POLICY,
    OPTION_SEED,
    OPTION_THREADS,
    OPTION_RANKS,
    OPTION_WORST_ORDER,
    OPTION_OUTPUT,
    OPTION_IGNORE,
    OPTION_MATCH,
    OPTION_SELF_CHECKING,
    OPTION_TOLERANCE,
    OPTION_ABS_TOLERANCE,
    OPTION_ALLOW_GAPS,
    OPTION_ALLOW_RACES,
    OPTION_FAIL_FAST,
    OPTION_BUDGET,
    OPTION_TIMEOUT,
    OPTION_MAX_OUTPUT,
    OPTION_JOBS,
    OPTION_RESUME,
    OPTION_SLURM,
    OPTION_SBATCH,
    OPTION_DIR,
    OPTION_JUNIT,
    OPTION_JSON
};

static const struct argp_option table[] = {
    {.doc = "What to vary:"},
    {"runs", OPTION_RUNS, "N", 0,
     "Runs per configuration (59, which sees with 95% confidence what 5% of schedules show)", 0},
    {"config", OPTION_CONFIG, "LIST", 0,
     "From repeat (plain reruns), geometry (team sizes, ranks and launch shapes), schedule (who runs when) and "
     "loop (the order inside marked loops), or 1 to 4 (all)",
     0},
    {"policy", OPTION_POLICY, "NAME", 0, "How orders are drawn: fisher-yates (default), sattolo or reverse", 0},
    {"seed", OPTION_SEED, "N", 0, "The sweep's seed (1, so that two sweeps agree)", 0},
    {"threads", OPTION_THREADS, "LIST", 0, "Team sizes for geometry, such as 1,2,4 or 1-64 (1-256)", 0},
    {"ranks", OPTION_RANKS, "LIST", 0, "Values for {ranks} in the command, the usual one first", 0},
    {"worst-order", OPTION_WORST_ORDER, NULL, 0, "Also search for the worst order of each tracked sum", 0},
    {.doc = "What to compare:"},
    {"output", OPTION_OUTPUT, "FILE[:TYPE]", 0, "The type of a result file: text, f32, f64, i32, i64 or bytes",
     0},
    {"ignore", OPTION_IGNORE, "REGEX", 0, "Leave out the lines that match", 0},
    {"match", OPTION_MATCH, "REGEX", 0, "Compare only the lines that match", 0},
    {"self-checking", OPTION_SELF_CHECKING, NULL, 0,
     "The program checks its own results, so its exit status is enough to compare", 0},
    {.doc = "What passes:"},
    {"tolerance", OPTION_TOLERANCE, "REL", 0, "A value that drifts by up to this fraction passes", 0},
    {"abs-tolerance", OPTION_ABS_TOLERANCE, "ABS", 0, "A value that drifts by up to this amount passes", 0},
    {"allow-gaps", OPTION_ALLOW_GAPS, NULL, 0,
     "Pass even where some order was not varied, such as that of a library's threads, or a result could not be "
     "read",
     0},
    {"allow-races", OPTION_ALLOW_RACES, NULL, 0, "A witnessed race does not change the verdict", 0},
    {.doc = "How to run:"},
    {"fail-fast", OPTION_FAIL_FAST, NULL, 0, "Stop at the first finding", 0},
    {"budget", OPTION_BUDGET, "SECONDS", 0, "Start no run after this long", 0},
    {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "The limit for one run (from the first runs)", 0},
    {"max-output", OPTION_MAX_OUTPUT, "GIB", 0, "The limit for what one run prints and writes (4)", 0},
    {"jobs", OPTION_JOBS, "N", 0, "Runs side by side (as cores, memory and GPUs allow)", 0},
    {"resume", OPTION_RESUME, NULL, 0,
     "Keep the runs that an interrupted sweep has stored, unless its baseline now gives other results", 0},
    {"slurm", OPTION_SLURM, NULL, 0, "Run as a Slurm job array, of --jobs tasks (16)", 0},
    {"sbatch", OPTION_SBATCH, "OPTION", 0, "Pass this on to sbatch; may be repeated", 0},
    {.doc = "What to write:"},
    {"dir", OPTION_DIR, "DIR", 0, "Where the sweep is stored (riffle-out)", 0},
    {"junit", OPTION_JUNIT, "FILE", 0, "Also write the verdicts as JUnit XML", 0},
    {"json", OPTION_JSON, NULL, 0, "Print only the summary, as JSON", 0},
    {0},
};

const command_syntax run_syntax = {
    .name = "run",
    .operands = "-- PROGRAM [ARG...]",
    .purpose = "sweep, and give a verdict",
    .description = "Reruns PROGRAM under many schedules, and says whether its results change.\v"
                   "Exit status:\n"
                   "  0  reproducible, or drifts within the tolerance\n"
                   "  1  drifts, diverges or fails, as with a race or a sum outside its bound\n"
                   "  2  wrong usage, a program that cannot start, or an error of riffle's own\n"
                   "  3  untested: nothing was varied or compared, the program fails when run\n"
                   "     plainly, or the sweep has a gap\n\n"
                   "Examples:\n"
                   "  riffle run -- ./solver mesh.dat\n"
                   "  riffle run --tolerance 1e-6 --fail-fast --junit riffle.xml -- ./solver\n"
                   "  riffle run --slurm --sbatch=--time=60 -- mpirun -n {ranks} ./solver",
    .options = table,
};

const command_syntax blame_syntax = {
    .name = "blame",
    .operands = "-- PROGRAM [ARG...]",
    .purpose = "which sites change the result, and why",
    .description =
        "Names the regions, kernels, loops and MPI calls that change the result, each with its cause.\v"
        "The exit status is that of 'riffle run'.\n\n"
        "Example:\n"
        "  make CC='riffle cc --races gcc' && riffle blame -- ./solver mesh.dat",
    .options = table,
};

const command_syntax report_syntax = {
    .name = "report",
    .operands = "DIR",
    .purpose = "DIR/report.html, from a stored sweep",
    .description = "Prints the summary of a stored sweep, finished or not, and draws DIR/report.html again.\v"
                   "Example:\n"
                   "  riffle report riffle-out",
};

static double read_real(given_option option, bool may_be_zero)
{
    char *end;
    double value = strtod(option.value, &end);
    if (end == option.value || *end || !isfinite(value) || value < 0 || (value == 0 && !may_be_zero))
        fail("--%s takes a number %s, not '%s'", option.name, may_be_zero ? "of 0 or more" : "above 0",
             option.value);
    return value;
}

static riffle_config read_config(const char *word)
{
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        if (strcmp(word, riffle_config_name(config)) == 0 || (word[0] == '0' + (char)config && !word[1]))
            return config;
    fail("--config takes repeat, geometry, schedule or loop, or 1 to 4, not '%s'", word);
}

static void add_configs(sweep_options *options, const char *list)
{
    char *copy = format_text("%s", list);
    for (char *rest = copy; rest;)
        options->configs[read_config(strsep(&rest, ","))] = true;
    free(copy);
}

/* From a list such as 1,2,8-16. */
static void add_counts(count_list *counts, given_option list, uint64_t highest)
{
    char *copy = format_text("%s", list.value);
    for (char *rest = copy; rest;) {
        given_option end = {.name = list.name, .value = strsep(&rest, ",")};
        char *dash = end.value[0] ? strchr(end.value + 1, '-') : NULL;
        if (dash)
            *dash = '\0';
        uint64_t first = command_line_integer(end, 1, highest);
        if (dash)
            end.value = dash + 1;
        for (uint64_t count = first, last = command_line_integer(end, first, highest); count <= last; count++)
            LIST_ADD(*counts, (uint32_t)count);
    }
    free(copy);
}

static riffle_policy read_policy(const char *name)
{
    for (riffle_policy policy = RIFFLE_POLICY_FISHER_YATES; policy <= RIFFLE_POLICY_REVERSE; policy++)
        if (strcmp(name, riffle_policy_name(policy)) == 0)
            return policy;
    fail("--policy takes fisher-yates, sattolo or reverse, not '%s'", name);
}

static void add_output(sweep_options *options, const char *text)
{
    output_file file = {format_text("%s", text), TYPE_UNSTATED};
    char *colon = strrchr(file.path, ':');
    if (colon && value_type_parse(&file.type, colon + 1))
        *colon = '\0';
    else if (colon && !strpbrk(colon, "./"))
        fail("--output takes the type text, f32, f64, i32, i64 or bytes, not '%s'", colon + 1);
    if (!file.path[0])
        fail("--output needs a file name");
    for (size_t i = 0; i < options->outputs.count; i++)
        if (strcmp(options->outputs.items[i].path, file.path) == 0)
            fail("--output names '%s' twice", file.path);
    LIST_ADD(options->outputs, file);
}

static void take_option(void *context, given_option option)
{
    sweep_options *options = context;
    switch (option.key) {
    case OPTION_RUNS:
        options->runs = (uint32_t)command_line_integer(option, 1, MOST_RUNS);
        break;
    case OPTION_CONFIG:
        add_configs(options, option.value);
        break;
    case OPTION_POLICY:
        options->policy = read_policy(option.value);
        break;
    case OPTION_SEED:
        options->seed = command_line_integer(option, 0, UINT64_MAX);
        break;
    case OPTION_THREADS:
        add_counts(&options->teams, option, RIFFLE_MAX_TEAM);
        break;
    case OPTION_RANKS:
        add_counts(&options->ranks, option, RIFFLE_MAX_RANKS);
        break;
    case OPTION_OUTPUT:
        add_output(options, option.value);
        break;
    case OPTION_IGNORE:
        string_list_add_copy(&options->ignore, option.value);
        break;
    case OPTION_MATCH:
        string_list_add_copy(&options->match, option.value);
        break;
    case OPTION_TOLERANCE:
        options->tolerance = read_real(option, true);
        break;
    case OPTION_ABS_TOLERANCE:
        options->absolute_tolerance = read_real(option, true);
        break;
    case OPTION_BUDGET:
        options->budget = read_real(option, false);
        break;
    case OPTION_TIMEOUT:
        options->timeout = read_real(option, false);
        break;
    case OPTION_MAX_OUTPUT:
        options->most_output = (uint64_t)(fmin(read_real(option, false), 1 << 30) * (1 << 30));
        break;
    case OPTION_JOBS:
        options->jobs = (uint32_t)command_line_integer(option, 1, MOST_JOBS);
        break;
    case OPTION_SBATCH:
        string_list_add_copy(&options->sbatch, option.value);
        break;
    case OPTION_DIR:
        options->directory = option.value;
        break;
    case OPTION_JUNIT:
        options->junit = option.value;
        break;
    default:
        options->seeks_worst_order |= option.key == OPTION_WORST_ORDER;
        options->is_self_checking |= option.key == OPTION_SELF_CHECKING;
        options->allows_gaps |= option.key == OPTION_ALLOW_GAPS;
        options->allows_races |= option.key == OPTION_ALLOW_RACES;
        options->fails_fast |= option.key == OPTION_FAIL_FAST;
        options->resumes |= option.key == OPTION_RESUME;
        options->uses_slurm |= option.key == OPTION_SLURM;
        options->json |= option.key == OPTION_JSON;
    }
}

static void settle_ranks(sweep_options *options)
{
    if (!ranks_are_open(options->command) && options->ranks.count > 0)
        fail("--ranks needs " RANKS_PLACEHOLDER " in the command, as in: mpirun -n " RANKS_PLACEHOLDER
             " ./app");
    if (ranks_are_open(options->command) && options->ranks.count == 0)
        add_counts(&options->ranks, (given_option){.value = "4,1,3,8,2,6,5,7"}, RIFFLE_MAX_RANKS);
}

sweep_options options_parse(int32_t count, char **arguments)
{
    sweep_options options = {.runs = DEFAULT_RUNS,
                             .most_output = (uint64_t)(DEFAULT_OUTPUT_GIB * (1 << 30)),
                             .policy = RIFFLE_POLICY_FISHER_YATES,
                             .seed = 1,
                             .tolerance = -1,
                             .absolute_tolerance = -1,
                             .directory = "riffle-out"};
    const command_syntax *syntax = strcmp(*arguments, blame_syntax.name) == 0 ? &blame_syntax : &run_syntax;
    options.command = command_line_read(syntax, count, arguments, take_option, &options);
    if (!options.command[0])
        command_line_refuse(syntax, "no program to run");
    if (options.sbatch.count > 0 && !options.uses_slurm)
        fail("--sbatch needs --slurm");
    settle_ranks(&options);
    if (!options.directory[0])
        fail("--dir needs a name");
    if (!memchr(options.configs, true, sizeof options.configs))
        add_configs(&options, "1,2,3,4");
    /* A bad pattern should cost no run. */
    line_filter filter = line_filter_make(&options.ignore, &options.match);
    line_filter_free(&filter);
    return options;
}

const char *options_parse_report(int32_t count, char **arguments)
{
    char **operands = command_line_read(&report_syntax, count, arguments, NULL, NULL);
    if (!operands[0] || operands[1])
        command_line_refuse(&report_syntax, "name one directory");
    return operands[0];
}

uint64_t options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest)
{
    return command_line_integer((given_option){.name = option, .value = (char *)text}, lowest, highest);
}
