#include "sweep/cli/options.h"

#include "common/command/failure.h"
#include "sweep/cli/commands.h"
#include "sweep/execute/placeholders.h"
#include "sweep/formats/text.h"

#include <math.h>
#include <stdlib.h>

/* 0.95^59 < 0.05: enough to see with 95% confidence what 5% of schedules show. */
enum { DEFAULT_RUNS = 59, MOST_JOBS = 1024 };

#define DEFAULT_OUTPUT_GIB 4.0

#define FIELD(name) FIELD_KEY(sweep_options, name)

static const struct argp_option table[] = {
    {.doc = "What to vary:"},
    {"runs", FIELD(runs), "N",
     .doc = "Runs per configuration (59, which sees with 95% confidence what 5% of schedules show). Without "
            "this or --config, run varies everything at once, and stops when it has its answer"},
    {"config", FIELD(configs), "LIST",
     .doc = "From repeat (plain reruns), geometry (team sizes, ranks and launch shapes), schedule (who runs "
            "when), loop (the order inside marked loops) and environment (addresses, fresh memory and random "
            "seeds), or 1 to 5 (all)"},
    {"policy", FIELD(policy), "NAME",
     .doc = "How orders are drawn: fisher-yates (default), sattolo or reverse"},
    {"strategy", FIELD(strategy), "NAME",
     .doc = "Who runs next under schedule: mixed (default), turns, ahead, random, pct, pos or sites"},
    {"seed", FIELD(seed), "N", .doc = "The sweep's seed (1, so that two sweeps agree)"},
    {"threads", FIELD(teams), "LIST",
     .doc = "Team sizes for geometry and {threads}, such as 1,2,4 or 1-64 (1-256)"},
    {"ranks", FIELD(ranks), "LIST", .doc = "Values for {ranks} in the command, the usual one first"},
    {"multiprocessors", FIELD(multiprocessors), "LIST",
     .doc =
         "The sizes of GPU that geometry reports to the program, up to the real one (those of smaller models)"},
    {"worst-order", FIELD(seeks_worst_order), .doc = "Also search for the worst order of each tracked sum"},
    {.doc = "What to compare:"},
    {"output", FIELD(outputs), "FILE[:TYPE]",
     .doc = "The type of a result file: text, f32, f64, i32, i64 or bytes"},
    {"watch", FIELD(watch), "LIST",
     .doc = "Also compare arrays that are never printed: from heap (the blocks that parallel code changes) and "
            "gpu (what is copied from the device)"},
    {"exclude", FIELD(exclude), "GLOB",
     .doc = "Leave out the files that match, or with FILE:MEMBER, such members"},
    {"decode", FIELD(decode), "GLOB=COMMAND",
     .doc = "Compare what COMMAND prints, given such a file as standard input"},
    {"ignore", FIELD(ignore), "REGEX", .doc = "Leave out the lines that match"},
    {"match", FIELD(match), "REGEX", .doc = "Compare only the lines that match"},
    {"self-checking", FIELD(is_self_checking),
     .doc = "The program checks its own results, so its exit status is enough to compare"},
    {.doc = "What passes:"},
    {"tolerances", FIELD(tolerances_file), "FILE",
     .doc = "A tolerance for each quantity; one that is not listed must be exact. Each sweep proposes such a "
            "file, "
            "as DIR/tolerances.json"},
    {"tolerance", FIELD(tolerance), "REL", .doc = "A value that drifts by up to this fraction passes"},
    {"abs-tolerance", FIELD(absolute_tolerance), "ABS",
     .doc = "A value that drifts by up to this amount passes"},
    {"accept", FIELD(accept_file), "FILE",
     .doc = "Known findings, which pass while they get no worse. Blame proposes such a file, as "
            "DIR/accepted.json"},
    {"allow-gaps", FIELD(allows_gaps),
     .doc = "Pass even where some order was not varied, such as that of a library's threads, or a result could "
            "not be read"},
    {"allow-races", FIELD(allows_races), .doc = "A witnessed race does not change the verdict"},
    {.doc = "How to run:"},
    {"fail-fast", FIELD(fails_fast), .doc = "Stop at the first finding"},
    {"budget", FIELD(budget), "SECONDS", .doc = "Start no run after this long"},
    {"timeout", FIELD(timeout), "SECONDS", .doc = "The limit for one run (from the first runs)"},
    {"max-output", FIELD(most_output), "GIB", .doc = "The limit for what one run prints and writes (4)"},
    {"jobs", FIELD(jobs), "N", .doc = "Runs side by side (as cores, memory and GPUs allow)"},
    {"resume", FIELD(resumes),
     .doc = "Keep the runs that an interrupted sweep has stored, unless its baseline now gives other results"},
    {"slurm", FIELD(uses_slurm), .doc = "Run as a Slurm job array, of --jobs tasks (16)"},
    {"sbatch", FIELD(sbatch), "OPTION", .doc = "Pass this on to sbatch; may be repeated"},
    {.doc = "What to write:"},
    {"dir", FIELD(directory), "DIR", .doc = "Where the sweep is stored (riffle-out)"},
    {"junit", FIELD(junit), "FILE", .doc = "Also write the verdicts as JUnit XML"},
    {"sarif", FIELD(sarif), "FILE", .doc = "Also write the findings as SARIF, to annotate a pull request"},
    {"json", FIELD(json), .doc = "Print only the summary, as JSON"},
    {0},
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
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_JOINT; config++)
        if (strcmp(word, riffle_config_name(config)) == 0 || (word[0] == '0' + (char)config && !word[1]))
            return config;
    fail("--config takes repeat, geometry, schedule, loop or environment, or 1 to 5, not '%s'", word);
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

static riffle_strategy_choice read_strategy(const char *name)
{
    for (riffle_strategy_choice strategy = 0; strategy < RIFFLE_STRATEGY_COUNT; strategy++)
        if (strcmp(name, riffle_strategy_name(strategy)) == 0)
            return strategy;
    fail("--strategy takes mixed, turns, ahead, random, pct, pos or sites, not '%s'", name);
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

static void add_watched(sweep_options *options, const char *list)
{
    SCOPED char *copy = copy_text(list);
    for (char *rest = copy; rest;) {
        const char *word = strsep(&rest, ",");
        if (strcmp(word, "heap") != 0 && strcmp(word, "gpu") != 0)
            fail("--watch takes heap or gpu, not '%s'", word);
        options->watch |= *word == 'h' ? WATCH_HEAP : WATCH_GPU;
    }
}

static void take_option(void *chosen, given_option option)
{
    sweep_options *options = chosen;
    switch (option.key) {
    case FIELD(runs):
        options->runs = (uint32_t)command_line_integer(option, 1, MOST_RUNS);
        break;
    case FIELD(configs):
        add_configs(options, option.value);
        break;
    case FIELD(strategy):
        options->strategy = read_strategy(option.value);
        break;
    case FIELD(policy):
        options->policy = read_policy(option.value);
        break;
    case FIELD(seed):
        options->seed = command_line_integer(option, 0, UINT64_MAX);
        break;
    case FIELD(teams):
        add_counts(&options->teams, option, RIFFLE_MAX_TEAM);
        break;
    case FIELD(multiprocessors):
        add_counts(&options->multiprocessors, option, MOST_MULTIPROCESSORS);
        break;
    case FIELD(ranks):
        add_counts(&options->ranks, option, RIFFLE_MAX_RANKS);
        break;
    case FIELD(outputs):
        add_output(options, option.value);
        break;
    case FIELD(watch):
        add_watched(options, option.value);
        break;
    case FIELD(tolerance):
        options->tolerance = read_real(option, true);
        break;
    case FIELD(absolute_tolerance):
        options->absolute_tolerance = read_real(option, true);
        break;
    case FIELD(budget):
        options->budget = read_real(option, false);
        break;
    case FIELD(timeout):
        options->timeout = read_real(option, false);
        break;
    case FIELD(most_output):
        options->most_output = (uint64_t)(fmin(read_real(option, false), 1 << 30) * (1 << 30));
        break;
    case FIELD(jobs):
        options->jobs = (uint32_t)command_line_integer(option, 1, MOST_JOBS);
        break;
    }
}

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
                   "  riffle run --tolerances tolerances.json --junit riffle.xml -- ./solver\n"
                   "  riffle run -- ./solver --threads {threads} mesh.dat\n"
                   "  riffle run --slurm --sbatch=--time=60 -- mpirun -n {ranks} ./solver",
    .options = table,
    .take = take_option,
};

const command_syntax blame_syntax = {
    .name = "blame",
    .operands = "-- PROGRAM [ARG...]",
    .purpose = "which sites change the result, and why",
    .description =
        "Names the regions, kernels, loops and MPI calls that change the result, each with its cause. Given a "
        "directory in place of the program, it goes on from the sweep that is stored there.\v"
        "The exit status is that of 'riffle run'.\n\n"
        "Examples:\n"
        "  riffle run -- ./solver mesh.dat; riffle blame riffle-out\n"
        "  make CC='riffle cc --races gcc' && riffle blame -- ./solver mesh.dat",
    .options = table,
    .take = take_option,
};

const command_syntax suite_syntax = {
    .name = "suite",
    .operands = "-- ctest|pytest [ARG...]",
    .purpose = "sweep each test of a project",
    .description =
        "Asks ctest or pytest for the tests that its arguments select, and sweeps each on its own, as with "
        "--self-checking. The tests share --jobs and --budget. A test with a finding is blamed too.\v"
        "Exit status:\n"
        "  0  every test that was swept passes\n"
        "  1  some test has a finding, or with --accept, a new one\n"
        "  2  wrong usage, or the tests cannot be listed\n"
        "  3  some test has a gap, or nothing was varied in any\n\n"
        "Examples:\n"
        "  riffle suite -- ctest --test-dir build -R solver\n"
        "  riffle suite --accept accepted.json --budget 900 --junit riffle.xml -- pytest tests",
    .options = table,
    .take = take_option,
};

static const struct argp_option report_table[] = {
    {"csv", FIELD_KEY(report_options, csv), "FILE",
     .doc = "Also write a table, with a row for each run and quantity"},
    {0},
};

const command_syntax report_syntax = {
    .name = "report",
    .operands = "DIR",
    .purpose = "DIR/report.html, from a stored sweep or suite",
    .description = "Prints the summary of a stored sweep, finished or not, and draws DIR/report.html again.\v"
                   "Example:\n"
                   "  riffle report --csv runs.csv riffle-out",
    .options = report_table,
    .mixes_operands = true,
};

static void settle_ranks(sweep_options *options)
{
    if (!placeholders_include(options->command, RANKS_PLACEHOLDER) && options->ranks.count > 0)
        fail("--ranks needs " RANKS_PLACEHOLDER " in the command, as in: mpirun -n " RANKS_PLACEHOLDER
             " ./app");
    if (placeholders_include(options->command, RANKS_PLACEHOLDER) && options->ranks.count == 0)
        add_counts(&options->ranks, (given_option){.value = "4,1,3,8,2,6,5,7"}, RIFFLE_MAX_RANKS);
}

static void check_globs(const sweep_options *options)
{
    if (string_list_has(&options->exclude, ""))
        fail("--exclude needs a pattern, such as '*.log'");
    FOR_EACH(rule, options->decode) {
        const char *sign = strchr(*rule, '=');
        if (!sign || sign == *rule || !sign[1 + strspn(sign + 1, " ")])
            fail("--decode takes GLOB=COMMAND, such as '*.b64=base64 -d', not '%s'", *rule);
    }
}

sweep_options options_parse(int32_t count, char **arguments)
{
    sweep_options options = {.most_output = (uint64_t)(DEFAULT_OUTPUT_GIB * (1 << 30)),
                             .policy = RIFFLE_POLICY_FISHER_YATES,
                             .seed = 1,
                             .tolerance = -1,
                             .absolute_tolerance = -1,
                             .directory = "riffle-out"};
    const command_syntax *syntax = strcmp(*arguments, blame_syntax.name) == 0   ? &blame_syntax
                                   : strcmp(*arguments, suite_syntax.name) == 0 ? &suite_syntax
                                                                                : &run_syntax;
    options.is_suite = options.is_self_checking = syntax == &suite_syntax;
    options.command = command_line_read(syntax, &options, count, arguments);
    if (!options.command[0])
        command_line_refuse(syntax, "no program to run");
    if (options.sbatch.count > 0 && !options.uses_slurm)
        fail("--sbatch needs --slurm");
    settle_ranks(&options);
    check_globs(&options);
    if (!options.directory[0])
        fail("--dir needs a name");
    bool has_configs = memchr(options.configs, true, sizeof options.configs);
    options.is_planned = options.runs == 0 && !has_configs;
    options.runs = options.runs ? options.runs : DEFAULT_RUNS;
    if (!has_configs)
        add_configs(&options, "1,2,3,4,5");
    /* Only the gate after the sweep can tell whether a finding is new. */
    options.fails_fast &= !options.accept_file || options.is_suite;
    /* A bad pattern should cost no run. */
    line_filter filter = line_filter_make(&options.ignore, &options.match);
    line_filter_free(&filter);
    return options;
}

report_options options_parse_report(int32_t count, char **arguments)
{
    report_options options = {0};
    char **operands = command_line_read(&report_syntax, &options, count, arguments);
    if (!operands[0] || operands[1])
        command_line_refuse(&report_syntax, "name one directory");
    options.directory = operands[0];
    return options;
}

uint64_t options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest)
{
    return command_line_integer((given_option){.name = option, .value = (char *)text}, lowest, highest);
}
