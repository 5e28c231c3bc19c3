#include "sweep/store/description.h"

#include "common/base/version.h"
#include "common/command/failure.h"
#include "sweep/store/json_values.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

const char *const description_free_keys[] = {"budget", "allow_gaps", "allow_races", "self_checking", NULL};

static char *read_processor_name(void)
{
    char line[256], *name = NULL;
    FILE *processors = fopen("/proc/cpuinfo", "re");
    while (processors && !name && fgets(line, sizeof line, processors)) {
        const char *colon = strstr(line, ": ");
        if (colon && starts_with(line, "model name"))
            name = printable(colon + 2, strcspn(colon + 2, "\n"));
    }
    if (processors)
        fclose(processors);
    return name;
}

static json_t *describe_patterns(const string_list *patterns, const char *option)
{
    json_t *array = json_strings(patterns);
    if (json_array_size(array) != patterns->count)
        fail("%s takes UTF-8 text; match other bytes with '.'", option);
    return array;
}

json_t *description_make(const sweep_options *options)
{
    json_t *configs = json_array(), *outputs = json_array(), *teams = json_array(), *ranks = json_array();
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        if (options->configs[config])
            json_array_append_new(configs, json_string(riffle_config_name(config)));
    for (size_t i = 0; i < options->outputs.count; i++) {
        const char *path = options->outputs.items[i].path;
        json_array_append_new(outputs, json_text(printable(path, strlen(path))));
    }
    for (size_t i = 0; i < options->teams.count; i++)
        json_array_append_new(teams, json_integer(options->teams.items[i]));

    FOR_EACH(count, options->ranks)
        json_array_append_new(ranks, json_integer(*count));

    char started[32];
    struct tm parts;
    strftime(started, sizeof started, "%Y-%m-%d %H:%M UTC", gmtime_r(&(time_t){time(NULL)}, &parts));
    return need(json_pack(
        "{ss ss so so si so ss so so so so so so so so so sb sb sb}", "version", RIFFLE_VERSION, "started",
        started, "processor", json_text(read_processor_name()), "command",
        json_text(shell_line(options->command)), "runs", (int)options->runs, "configurations", configs,
        "policy", riffle_policy_name(options->policy), "seed",
        json_text(format_text("%" PRIu64, options->seed)), "threads", teams, "outputs", outputs, "ignore",
        describe_patterns(&options->ignore, "--ignore"), "match", describe_patterns(&options->match, "--match"),
        "tolerance", options->tolerance < 0 ? json_null() : json_real(options->tolerance), "ranks", ranks,
        "abs_tolerance", options->absolute_tolerance < 0 ? json_null() : json_real(options->absolute_tolerance),
        "budget", options->budget > 0 ? json_real(options->budget) : json_null(), "allow_gaps",
        options->allows_gaps, "allow_races", options->allows_races, "self_checking",
        options->is_self_checking));
}

static string_list read_strings(const json_t *stored, const char *key)
{
    string_list list = {0};
    const json_t *array = json_object_get(stored, key);
    for (size_t i = 0; i < json_array_size(array) && json_is_string(json_array_get(array, i)); i++)
        string_list_add_copy(&list, json_string_value(json_array_get(array, i)));
    if (!json_is_array(array) || list.count != json_array_size(array))
        fail("sweep.json is damaged: \"%s\" is not a list of strings", key);
    return list;
}

sweep_description description_read(json_t *stored)
{
    const json_t *tolerance = json_object_get(stored, "tolerance"),
                 *absolute = json_object_get(stored, "abs_tolerance");
    sweep_description description = {
        .stored = stored,
        .format = (uint32_t)json_integer_value(json_object_get(stored, "riffle_sweep")),
        .command = json_string_value(json_object_get(stored, "command")),
        .runs = (uint32_t)json_integer_value(json_object_get(stored, "runs")),
        .ignore = read_strings(stored, "ignore"),
        .match = read_strings(stored, "match"),
        .outputs = read_strings(stored, "outputs"),
        .tolerance = json_is_number(tolerance) ? json_number_value(tolerance) : -1,
        .absolute_tolerance = json_is_number(absolute) ? json_number_value(absolute) : -1,
        .has_budget = json_is_number(json_object_get(stored, "budget")),
        .allows_gaps = json_is_true(json_object_get(stored, "allow_gaps")),
        .allows_races = json_is_true(json_object_get(stored, "allow_races")),
        .is_self_checking = json_is_true(json_object_get(stored, "self_checking")),
    };
    if (!description.command || description.runs == 0)
        fail("sweep.json is damaged: it lacks \"command\" or \"runs\"");
    string_list configs = read_strings(stored, "configurations");
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        for (size_t i = 0; i < configs.count; i++)
            description.configs[config] |= strcmp(configs.items[i], riffle_config_name(config)) == 0;
    string_list_free(&configs);
    return description;
}

void description_free(sweep_description *description)
{
    string_list_free(&description->ignore);
    string_list_free(&description->match);
    string_list_free(&description->outputs);
    json_decref(description->stored);
}
