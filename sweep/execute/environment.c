#include "sweep/execute/environment.h"

#include "interposer/abi/runtime.h"
#include "interposer/abi/view_format.h"
#include "interposer/abi/watch_format.h"
#include "sweep/execute/runtime_options.h"
#include "sweep/execute/variables.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

void environment_preload(string_list *variables, const char *library)
{
    char *path = copy_text(library);
    /* LD_PRELOAD splits at spaces, and the search path does not. */
    if (strchr(path, ' ')) {
        variables_prepend(variables, "LD_PRELOAD", strrchr(path, '/') + 1);
        variables_prepend(variables, "LD_LIBRARY_PATH", dirname(path));
    } else {
        variables_prepend(variables, "LD_PRELOAD", path);
    }
    free(path);
    runtime_options_allow_preload(variables);
}

/* Lists what each exec in the run must put back. */
static void carry(string_list *variables)
{
    char *prefixes = NULL, *names = NULL;
    size_t size;
    FILE *text = need(open_memstream(&prefixes, &size));
    FOR_EACH(entry, *variables) {
        char *name = format_text("%.*s", (int32_t)strcspn(*entry, "="), *entry);
        const char *users = getenv(name);
        int64_t length = (int64_t)strlen(*entry) - (users && *users ? (int64_t)strlen(users) + 1 : 0);
        if ((starts_with(name, "LD_") || strstr(name, "SAN_OPTIONS")) && length > (int64_t)strlen(name) + 1)
            fprintf(text, "%.*s\n", (int32_t)length, *entry);
        free(name);
    }
    fclose(text);
    variables_set(variables, RIFFLE_PREFIXES_VARIABLE, need(prefixes));
    text = need(open_memstream(&names, &size));
    fputs(RIFFLE_CARRIED_VARIABLE, text);
    FOR_EACH(entry, *variables)
        if (starts_with(*entry, "RIFFLE_") && !starts_with(*entry, "RIFFLE_PADDING") &&
            !starts_with(*entry, RIFFLE_CARRIED_VARIABLE))
            fprintf(text, ",%.*s", (int32_t)strcspn(*entry, "="), *entry);
    fclose(text);
    variables_set(variables, RIFFLE_CARRIED_VARIABLE, need(names));
}

static size_t total_size(const string_list *variables)
{
    size_t size = 0;
    for (size_t i = 0; i < variables->count; i++)
        size += strlen(variables->items[i]) + 1;
    return size;
}

/* The environment lies above the stack. Where it always takes the same room, addresses on the stack agree
 * between runs. */
static void pad(string_list *variables, size_t given_count, size_t given_size)
{
    enum { MOST_ADDED = 38, ROOM = 4096 };
    while (variables->count + 1 < given_count + MOST_ADDED)
        LIST_ADD(*variables, format_text("RIFFLE_PADDING_%zu=", variables->count - given_count));
    size_t size = total_size(variables) + sizeof "RIFFLE_PADDING=";
    LIST_ADD(*variables, format_text("RIFFLE_PADDING=%*s",
                                     size < given_size + ROOM ? (int32_t)(given_size + ROOM - size) : 0, ""));
}

string_list environment_make(const riffle_token *tokens, size_t count, run_surroundings surroundings)
{
    string_list variables = variables_copy();

    size_t given_count = variables.count, given_size = total_size(&variables);

    char *list = need(calloc(count, RIFFLE_TOKEN_SIZE)), *end = list;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            *end++ = ',';
        riffle_token_format(end, &tokens[i]);
        end += strlen(end);
    }
    variables_set(&variables, RIFFLE_SCHEDULE_VARIABLE, list);
    variables_set(&variables, RIFFLE_RECORD_VARIABLE, copy_text(surroundings.record));
    variables_set(&variables, RIFFLE_VIEW_VARIABLE, copy_text(surroundings.view));
    variables_set(&variables, RIFFLE_SELECTION_VARIABLE, copy_text(surroundings.selection));
    variables_set(&variables, RIFFLE_KEEP_VARIABLE, copy_text(surroundings.kept_terms));
    variables_set(&variables, RIFFLE_CLOCK_VARIABLE,
                  surroundings.clock.step
                      ? format_text("%" PRId64 " %" PRId64, surroundings.clock.step, surroundings.clock.nudge)
                      : NULL);

    variables_set(&variables, RIFFLE_GUARD_VARIABLE, copy_text(surroundings.guard));
    if (surroundings.cuda_cache)
        runtime_options_share_gpu_cache(&variables, surroundings.cuda_cache);
    if (surroundings.copies_gpu_memory)
        runtime_options_spare_gpu_memory(&variables);

    if (surroundings.gpus)
        variables_set(&variables, "CUDA_VISIBLE_DEVICES", copy_text(surroundings.gpus));
    /* Open MPI would bind runs side by side to the same cores, and refuse more ranks than cores. */
    if (!getenv("OMPI_MCA_hwloc_base_binding_policy"))
        variables_set(&variables, "OMPI_MCA_hwloc_base_binding_policy", format_text("none"));
    if (tokens[0].ranks) {
        variables_set(&variables, "OMPI_MCA_rmaps_base_oversubscribe", format_text("1"));
        variables_set(&variables, "PRTE_MCA_rmaps_default_mapping_policy", format_text(":oversubscribe"));
    }

    variables_set(&variables, RIFFLE_HEAP_VARIABLE,
                  surroundings.watches_heap ? format_text("%" PRIu64, surroundings.most_watched_bytes) : NULL);
    variables_set(&variables, RIFFLE_COPIES_VARIABLE,
                  surroundings.watches_copies ? format_text("%" PRIu64, surroundings.most_watched_bytes)
                                              : NULL);
    variables_set(&variables, RIFFLE_LINEAGE_VARIABLE, copy_text(RIFFLE_FIRST_LINEAGE));
    environment_preload(&variables, surroundings.library);
    if (tokens[0].config != RIFFLE_CONFIG_REPEAT)
        runtime_options_set_team(&variables, surroundings.team);
    if (tokens[0].config != RIFFLE_CONFIG_REPEAT && !tokens[0].is_r1)
        runtime_options_set_cores(&variables, surroundings.team);
    carry(&variables);
    pad(&variables, given_count, given_size);
    LIST_ADD(variables, NULL);
    return variables;
}

string_list environment_guard(string_list *variables, const char *guard, char *const *command)
{
    string_list guarded = {0};
    string_list_add_copy(&guarded, guard);
    char **preload = variables->items;
    while (!starts_with(*preload, "LD_PRELOAD="))
        preload++;
    LIST_ADD(guarded, *preload);
    *preload = variables->items[--variables->count - 1];
    variables->items[variables->count - 1] = NULL;
    for (; *command; command++)
        string_list_add_copy(&guarded, *command);
    LIST_ADD(guarded, NULL);
    return guarded;
}

void environment_fix_addresses(void)
{
    int32_t persona = personality(0xFFFFFFFF);
    if (persona != -1)
        personality((uint32_t)persona | ADDR_NO_RANDOMIZE | ADDR_COMPAT_LAYOUT);
}
