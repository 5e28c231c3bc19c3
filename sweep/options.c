#include "sweep/options.h"

#include "sweep/text.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>

/* 0.95^59 < 0.05: enough to see with 95% confidence what 5% of schedules show. */
enum { DEFAULT_RUNS = 59, MOST_RUNS = 1000000, MOST_JOBS = 1024 };

static const char help[] =
    "usage: riffle run [options] -- PROGRAM [ARG...]\n"
    "Reruns PROGRAM under many schedules, and says whether its results change.\n"
    "\n"
    "  --runs N              runs per configuration (59)\n"
    "  --config LIST         from repeat,geometry,schedule,loop, or 1 to 4 (all)\n"
    "  --policy P            fisher-yates (default), sattolo or reverse\n"
    "  --seed S              the sweep's seed (1)\n"
    "  --threads LIST        team sizes for geometry, such as 1,2,4 or 1-64 (1-256)\n"
    "  --output FILE[:TYPE]  the type of a result file: text, f32, f64, i32, i64, bytes\n"
    "  --ignore REGEX        leave out the lines that match\n"
    "  --match REGEX         compare only the lines that match\n"
    "  --tolerance REL       relative drift up to this passes\n"
    "  --worst-order         also search for the worst order of each tracked sum\n"
    "  --budget SECONDS      start no run after this long\n"
    "  --timeout SECONDS     the limit for one run (scaled from the first runs)\n"
    "  --jobs N              runs side by side (one a core)\n"
    "  --dir DIR             where the sweep is stored (riffle-out)\n"
    "  --json                print the summary as JSON\n"
    "\n"
    "Exit status: 0 reproducible or within tolerance; 1 drifts, diverges or fails;\n"
    "2 error; 3 untested.\n"
    "\n"
    "Example: riffle run --ignore elapsed --tolerance 1e-6 -- ./solver mesh.dat\n";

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

static void add_teams(sweep_options *options, char *range)
{
    char *dash = range[0] ? strchr(range + 1, '-') : NULL;
    if (dash)
        *dash = '\0';
    uint64_t first = options_integer("--threads", range, 1, RIFFLE_MAX_TEAM);
    uint64_t last = dash ? options_integer("--threads", dash + 1, first, RIFFLE_MAX_TEAM) : first;
    for (uint64_t team = first; team <= last; team++)
        LIST_ADD(options->teams, (uint32_t)team);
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
        LIST_ADD(options->ignore, format_text("%s", value));
        break;
    case 'm':
        LIST_ADD(options->match, format_text("%s", value));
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
    case 'J':
        options->json = true;
        break;
    default:
        fputs(help, stdout);
        exit(0);
    }
}

static uint32_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
}

sweep_options options_parse(int32_t count, char **arguments)
{
    sweep_options options = {.runs = DEFAULT_RUNS,
                             .jobs = usable_cores(),
                             .policy = RIFFLE_POLICY_FISHER_YATES,
                             .seed = 1,
                             .tolerance = -1,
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
            fail("unknown option '%s'; see 'riffle run --help'", word);
        apply(&options, letter, optarg);
    }
    options.command = arguments + optind;
    if (!options.command[0])
        fail("no program to run; usage: riffle run [options] -- PROGRAM [ARG...]");
    if (!options.directory[0])
        fail("--dir needs a name");
    if (!memchr(options.configs, true, sizeof options.configs))
        add_each(&options, "1,2,3,4", add_config);
    /* A bad pattern should cost no run. */
    line_filter filter = line_filter_make(&options.ignore, &options.match);
    line_filter_free(&filter);
    return options;
}
