#include "sweep/cli/options.h"

#include "common/command/failure.h"
#include "sweep/execute/ranks.h"
#include "sweep/formats/text.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* 0.95^59 < 0.05: enough to see with 95% confidence what 5% of schedules show. */
enum { DEFAULT_RUNS = 59, MOST_RUNS = 1000000, MOST_JOBS = 1024 };

#define DEFAULT_OUTPUT_GIB 4.0

static const char run_help[] = "usage: riffle run [options] -- PROGRAM [ARG...]\n"
                               "Reruns PROGRAM under many schedules, and says whether its results change.\n";
static const char run_examples[] = "Examples:\n"
                                   "  riffle run -- ./solver mesh.dat\n"
                                   "  riffle run --tolerance 1e-6 --fail-fast --junit riffle.xml -- ./solver\n"
                                   "  riffle run --slurm --sbatch=--time=60 -- mpirun -n {ranks} ./solver\n";
static const char blame_help[] =
    "usage: riffle blame [options] -- PROGRAM [ARG...]\n"
    "Names the regions, kernels, loops and MPI calls that change the result, and why.\n";
static const char blame_examples[] = "Example:\n"
                                     "  make CC='riffle cc --races gcc' && riffle blame -- ./solver mesh.dat\n";
static const char options_help[] =
    "  --runs N              runs per configuration (59)\n"
    "  --config LIST         from repeat,geometry,schedule,loop, or 1 to 4 (all)\n"
    "  --policy P            fisher-yates (default), sattolo or reverse\n"
    "  --seed S              the sweep's seed (1)\n"
    "  --threads LIST        team sizes for geometry, such as 1,2,4 or 1-64 (1-256)\n"
    "  --ranks LIST          values for {ranks} in the command, the usual one first\n"
    "  --output FILE[:TYPE]  the type of a result file: text, f32, f64, i32, i64, bytes\n"
    "  --ignore REGEX        leave out the lines that match\n"
    "  --match REGEX         compare only the lines that match\n"
    "  --tolerance REL       relative drift up to this passes\n"
    "  --abs-tolerance ABS   and so does a value that moves by up to this\n"
    "  --self-checking       the program checks itself, so its exit status is enough\n"
    "  --allow-gaps          pass even where some order was not varied\n"
    "  --allow-races         a witnessed race does not change the verdict\n"
    "  --worst-order         also search for the worst order of each tracked sum\n"
    "  --fail-fast           stop at the first finding\n"
    "  --budget SECONDS      start no run after this long\n"
    "  --timeout SECONDS     the limit for one run (scaled from the first runs)\n"
    "  --max-output GIB      the limit for what one run prints and writes (4)\n"
    "  --jobs N              runs side by side (as cores, memory and GPUs allow)\n"
    "  --dir DIR             where the sweep is stored (riffle-out)\n"
    "  --resume              keep the runs that an interrupted sweep has stored\n"
    "  --slurm               run as a Slurm job array, of --jobs tasks (16)\n"
    "  --sbatch OPTION       pass this on to sbatch; may be repeated\n"
    "  --junit FILE          also write the verdicts as JUnit XML\n"
    "  --json                print the summary as JSON\n"
    "\n"
    "Exit status: 0 reproducible or within tolerance; 1 drifts, diverges or fails;\n"
    "2 error; 3 untested.\n";

static const struct option known[] = {
    {"runs", required_argument, NULL, 'r'},
    {"config", required_argument, NULL, 'c'},
    {"policy", required_argument, NULL, 'p'},
    {"seed", required_argument, NULL, 's'},
    {"threads", required_argument, NULL, 't'},
    {"output", required_argument, NULL, 'o'},
    {"ignore", required_argument, NULL, 'i'},
    {"match", required_argument, NULL, 'm'},
    {"tolerance", required_argument, NULL, 'e'},
    {"budget", required_argument, NULL, 'b'},
    {"timeout", required_argument, NULL, 'l'},
    {"jobs", required_argument, NULL, 'j'},
    {"dir", required_argument, NULL, 'd'},
    {"worst-order", no_argument, NULL, 'w'},
    {"ranks", required_argument, NULL, 'R'},
    {"abs-tolerance", required_argument, NULL, 'a'},
    {"max-output", required_argument, NULL, 'M'},
    {"junit", required_argument, NULL, 'u'},
    {"sbatch", required_argument, NULL, 'B'},
    {"slurm", no_argument, NULL, 'S'},
    {"resume", no_argument, NULL, 'U'},
    {"fail-fast", no_argument, NULL, 'f'},
    {"self-checking", no_argument, NULL, 'C'},
    {"allow-gaps", no_argument, NULL, 'G'},
    {"allow-races", no_argument, NULL, 'A'},
    {"json", no_argument, NULL, 'J'},
    {"help", no_argument, NULL, 'h'},
    {NULL, 0, NULL, 0},
};

uint64_t options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((uint8_t)text[0]) || *end || errno || value < lowest || value > highest)
        fail("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, lowest, highest,
             text);
    return value;
}

static double read_real(const char *option, const char *text, bool may_be_zero)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value) || value < 0 || (value == 0 && !may_be_zero))
        fail("%s takes a number %s, not '%s'", option, may_be_zero ? "of 0 or more" : "above 0", text);
    return value;
}

static void add_config(sweep_options *options, char *word)
{
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++) {
        if (strcmp(word, riffle_config_name(config)) == 0 || (word[0] == '0' + (char)config && !word[1])) {
            options->configs[config] = true;
            return;
        }
    }
    fail("--config takes repeat, geometry, schedule or loop, or 1 to 4, not '%s'", word);
}

static void add_range(count_list *counts, char *range, const char *option, uint64_t highest)
{
    char *dash = range[0] ? strchr(range + 1, '-') : NULL;
    if (dash)
        *dash = '\0';
    uint64_t first = options_integer(option, range, 1, highest);
    uint64_t last = dash ? options_integer(option, dash + 1, first, highest) : first;
    for (uint64_t count = first; count <= last; count++)
        LIST_ADD(*counts, (uint32_t)count);
}

static void add_teams(sweep_options *options, char *range)
{
    add_range(&options->teams, range, "--threads", RIFFLE_MAX_TEAM);
}

static void add_ranks(sweep_options *options, char *range)
{
    add_range(&options->ranks, range, "--ranks", RIFFLE_MAX_RANKS);
}

static void add_each(sweep_options *options, const char *list, void (*add)(sweep_options *, char *))
{
    char *copy = format_text("%s", list), *rest = copy;
    while (rest)
        add(options, strsep(&rest, ","));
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

static void apply(sweep_options *options, int32_t letter, const char *value)
{
    switch (letter) {
    case 'r':
        options->runs = (uint32_t)options_integer("--runs", value, 1, MOST_RUNS);
        break;
    case 'c':
        add_each(options, value, add_config);
        break;
    case 'p':
        options->policy = read_policy(value);
        break;
    case 's':
        options->seed = options_integer("--seed", value, 0, UINT64_MAX);
        break;
    case 't':
        add_each(options, value, add_teams);
        break;
    case 'o':
        add_output(options, value);
        break;
    case 'i':
        string_list_add_copy(&options->ignore, value);
        break;
    case 'm':
        string_list_add_copy(&options->match, value);
        break;
    case 'e':
        options->tolerance = read_real("--tolerance", value, true);
        break;
    case 'b':
        options->budget = read_real("--budget", value, false);
        break;
    case 'l':
        options->timeout = read_real("--timeout", value, false);
        break;
    case 'j':
        options->jobs = (uint32_t)options_integer("--jobs", value, 1, MOST_JOBS);
        break;
    case 'd':
        options->directory = value;
        break;
    case 'w':
        options->seeks_worst_order = true;
        break;
    case 'R':
        add_each(options, value, add_ranks);
        break;
    case 'a':
        options->absolute_tolerance = read_real("--abs-tolerance", value, true);
        break;
    case 'M':
        options->most_output = (uint64_t)(fmin(read_real("--max-output", value, false), 1 << 30) * (1 << 30));
        break;
    case 'u':
        options->junit = value;
        break;
    case 'B':
        string_list_add_copy(&options->sbatch, value);
        break;
    default:
        options->uses_slurm |= letter == 'S';
        options->resumes |= letter == 'U';
        options->fails_fast |= letter == 'f';
        options->is_self_checking |= letter == 'C';
        options->allows_gaps |= letter == 'G';
        options->allows_races |= letter == 'A';
        options->json |= letter == 'J';
    }
}

static void settle_ranks(sweep_options *options)
{
    if (!ranks_are_open(options->command) && options->ranks.count > 0)
        fail("--ranks needs " RANKS_PLACEHOLDER " in the command, as in: mpirun -n " RANKS_PLACEHOLDER
             " ./app");
    if (ranks_are_open(options->command) && options->ranks.count == 0)
        add_each(options, "4,1,3,8,2,6,5,7", add_ranks);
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
    opterr = 0;
    for (;;) {
        const char *word = arguments[optind];
        int32_t letter = getopt_long(count, arguments, "+:h", known, NULL);
        if (letter == -1)
            break;
        if (letter == ':')
            fail("%s needs a value", word);
        if (letter == '?')
            fail("unknown option '%s'; see 'riffle %s --help'", word, *arguments);
        bool is_blame = strcmp(*arguments, "blame") == 0;
        if (letter == 'h')
            exit(printf("%s\n%s\n%s", is_blame ? blame_help : run_help, options_help,
                        is_blame ? blame_examples : run_examples) < 0);
        apply(&options, letter, optarg);
    }
    options.command = arguments + optind;
    if (!options.command[0])
        fail("no program to run; usage: riffle %s [options] -- PROGRAM [ARG...]", *arguments);
    if (options.sbatch.count > 0 && !options.uses_slurm)
        fail("--sbatch needs --slurm");
    settle_ranks(&options);
    if (!options.directory[0])
        fail("--dir needs a name");
    if (!memchr(options.configs, true, sizeof options.configs))
        add_each(&options, "1,2,3,4", add_config);
    /* A bad pattern should cost no run. */
    line_filter filter = line_filter_make(&options.ignore, &options.match);
    line_filter_free(&filter);
    return options;
}
