#include "sweep/execute/environment.h"

#include "interposer/abi/record_format.h"
#include "interposer/abi/runtime.h"
#include "interposer/compile/cc/compiler.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/personality.h>
#include <unistd.h>

enum { LARGEST_REMEMBERING_TEAM = 16 };

/* Takes `value`; NULL removes the variable. */
static void set(string_list *variables, const char *name, char *value)
{
    size_t length = strlen(name), kept = 0;
    for (size_t i = 0; i < variables->count; i++) {
        if (strncmp(variables->items[i], name, length) == 0 && variables->items[i][length] == '=')
            free(variables->items[i]);
        else
            variables->items[kept++] = variables->items[i];
    }
    variables->count = kept;
    if (value)
        LIST_ADD(*variables, format_text("%s=%s", name, value));
    free(value);
}

static char *copy_of(const char *text)
{
    return text ? format_text("%s", text) : NULL;
}

static void prepend(string_list *variables, const char *name, const char *value)
{
    const char *old = getenv(name);
    set(variables, name, old && *old ? format_text("%s:%s", value, old) : format_text("%s", value));
}

static void preload(string_list *variables, const char *library)
{
    char *path = installed_path(library);
    /* LD_PRELOAD splits at spaces, and the search path does not. */
    if (strchr(path, ' ')) {
        prepend(variables, "LD_PRELOAD", strrchr(path, '/') + 1);
        prepend(variables, "LD_LIBRARY_PATH", dirname(path));
    } else {
        prepend(variables, "LD_PRELOAD", path);
    }
    free(path);
    /* AddressSanitizer otherwise refuses to start behind a preloaded library. */
    prepend(variables, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

static string_list copy_environment(void)
{
    string_list variables = {0};
    for (char **variable = environ; *variable; variable++)
        string_list_add_copy(&variables, *variable);
    return variables;
}

string_list environment_for_build(bool adds_twins)
{
    string_list variables = copy_environment();
    set(&variables, RIFFLE_BUILD_VARIABLE, adds_twins ? realpath("/proc/self/exe", NULL) : NULL);
    preload(&variables, "lib/riffle/libriffle-build.so.1");
    LIST_ADD(variables, NULL);
    return variables;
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
    enum { MOST_ADDED = 20, ROOM = 2048 };
    while (variables->count + 1 < given_count + MOST_ADDED)
        LIST_ADD(*variables, format_text("RIFFLE_PADDING_%zu=", variables->count - given_count));
    size_t size = total_size(variables) + sizeof "RIFFLE_PADDING=";
    LIST_ADD(*variables, format_text("RIFFLE_PADDING=%*s",
                                     size < given_size + ROOM ? (int32_t)(given_size + ROOM - size) : 0, ""));
}

string_list environment_make(const riffle_token *tokens, size_t count, run_surroundings surroundings)
{
    string_list variables = copy_environment();

    size_t given_count = variables.count, given_size = total_size(&variables);

    char *list = need(calloc(count, RIFFLE_TOKEN_SIZE)), *end = list;
    uint32_t largest_team = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            *end++ = ',';
        riffle_token_format(end, &tokens[i]);
        end += strlen(end);
        if (tokens[i].team > largest_team)
            largest_team = tokens[i].team;
    }
    set(&variables, RIFFLE_SCHEDULE_VARIABLE, list);
    set(&variables, RIFFLE_RECORD_VARIABLE, copy_of(surroundings.record));
    set(&variables, RIFFLE_VIEW_VARIABLE, copy_of(surroundings.view));
    set(&variables, RIFFLE_SELECTION_VARIABLE, copy_of(surroundings.selection));
    set(&variables, RIFFLE_KEEP_VARIABLE, copy_of(surroundings.kept_terms));
    set(&variables, RIFFLE_FAST_CLOCK_VARIABLE, surroundings.has_fast_clock ? format_text("1") : NULL);

    if (surroundings.gpus)
        set(&variables, "CUDA_VISIBLE_DEVICES", copy_of(surroundings.gpus));
    /* Open MPI would bind runs side by side to the same cores, and refuse more ranks than cores. */
    if (!getenv("OMPI_MCA_hwloc_base_binding_policy"))
        set(&variables, "OMPI_MCA_hwloc_base_binding_policy", format_text("none"));
    if (tokens[0].ranks) {
        set(&variables, "OMPI_MCA_rmaps_base_oversubscribe", format_text("1"));
        set(&variables, "PRTE_MCA_rmaps_default_mapping_policy", format_text(":oversubscribe"));
    }

    bool is_plain = tokens[0].config == RIFFLE_CONFIG_REPEAT;
    preload(&variables, is_plain ? "lib/riffle/libriffle-watch.so.1" : "lib/riffle/libriffle-amplify.so.1");
    if (!is_plain) {
        set(&variables, "OMP_NUM_THREADS", format_text("%" PRIu32, largest_team));
        /* The real runtime is still loaded, and would pin every run to the first core. */
        set(&variables, "OMP_PROC_BIND", format_text("false"));
        /* A --races build keeps up to 64 MB of history for each thread, which a large team cannot afford. */
        prepend(&variables, "TSAN_OPTIONS",
                largest_team > LARGEST_REMEMBERING_TEAM ? "report_bugs=1:history_size=2" : "report_bugs=1");
    }
    pad(&variables, given_count, given_size);
    LIST_ADD(variables, NULL);
    return variables;
}

void environment_fix_addresses(void)
{
    int32_t persona = personality(0xFFFFFFFF);
    if (persona != -1)
        personality((uint32_t)persona | ADDR_NO_RANDOMIZE);
}
