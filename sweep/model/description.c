#include "sweep/model/description.h"

#include "common/base/version.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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

static void add_printable(string_list *list, const string_list *texts)
{
    FOR_EACH(text, *texts)
        LIST_ADD(*list, printable(*text, strlen(*text)));
}

sweep_description description_make(const sweep_options *options)
{
    char started[32];
    strftime(started, sizeof started, "%Y-%m-%d %H:%M UTC", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    sweep_description made = {.version = copy_text(RIFFLE_VERSION),
                              .started = copy_text(started),
                              .processor = read_processor_name(),
                              .command = shell_line(options->command),
                              .runs = options->runs,
                              .is_planned = options->is_planned,
                              .policy = options->policy,
                              .strategy = options->strategy,
                              .seed = options->seed,
                              .tolerance = options->tolerance,
                              .absolute_tolerance = options->absolute_tolerance,
                              .budget = options->budget,
                              .allows_gaps = options->allows_gaps,
                              .allows_races = options->allows_races,
                              .is_self_checking = options->is_self_checking};
    memcpy(made.configs, options->configs, sizeof made.configs);
    FOR_EACH(team, options->teams)
        LIST_ADD(made.teams, *team);
    FOR_EACH(count, options->multiprocessors)
        LIST_ADD(made.multiprocessors, *count);
    FOR_EACH(count, options->ranks)
        LIST_ADD(made.ranks, *count);
    FOR_EACH(output, options->outputs)
        LIST_ADD(made.outputs, printable(output->path, strlen(output->path)));
    string_list_add_copies(&made.ignore, &options->ignore);
    string_list_add_copies(&made.match, &options->match);
    add_printable(&made.exclude, &options->exclude);
    add_printable(&made.decode, &options->decode);
    if (options->watch & WATCH_HEAP)
        string_list_add_copy(&made.watch, "heap");
    if (options->watch & WATCH_GPU)
        string_list_add_copy(&made.watch, "gpu");
    if (options->tolerances_file)
        made.tolerances_file = printable(options->tolerances_file, strlen(options->tolerances_file));
    return made;
}

void description_free(sweep_description *description)
{
    free(description->version);
    free(description->started);
    free(description->processor);
    free(description->command);
    free(description->teams.items);
    free(description->ranks.items);
    free(description->multiprocessors.items);
    string_list_free(&description->outputs);
    string_list_free(&description->ignore);
    string_list_free(&description->match);
    string_list_free(&description->exclude);
    string_list_free(&description->decode);
    string_list_free(&description->watch);
    free(description->tolerances_file);
    tolerance_list_free(&description->stated);
}

bool description_measures(const sweep_description *description, const run *stored)
{
    if (stored->token.config == RIFFLE_CONFIG_BASELINE)
        return stored->index == BASELINE_ITSELF;
    return stored->token.config != RIFFLE_CONFIG_REPEAT || description->configs[RIFFLE_CONFIG_REPEAT];
}

bool description_has_tolerances(const sweep_description *description)
{
    return description->tolerances_file || tolerances_are_given(description_rules(description).otherwise);
}

static tolerances stated_tolerances(const void *context, const char *output, const char *name)
{
    const sweep_description *description = context;
    const tolerance_entry *entry = tolerance_list_find(&description->stated, output, name);
    return entry ? entry->allowed : description_rules(description).otherwise;
}

static value_type stated_type(const void *context, const char *output, const char *name)
{
    const tolerance_entry *entry =
        tolerance_list_find(&((const sweep_description *)context)->stated, output, name);
    return entry ? entry->type : TYPE_UNSTATED;
}

quantity_rules description_rules(const sweep_description *description)
{
    return (quantity_rules){.otherwise = {description->tolerance, description->absolute_tolerance},
                            .context = description,
                            .tolerances_of = stated_tolerances,
                            .type_of = stated_type};
}
