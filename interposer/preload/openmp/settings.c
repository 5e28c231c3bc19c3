#include "interposer/preload/openmp/settings.h"

#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/openmp/runtimes.h"
#include "interposer/preload/openmp/team_variable.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

/* LLVM's runtime gives its threads what the stack limit allows, up to this. */
enum { LLVMS_LARGEST_DEFAULT_STACK = 64 << 20 };

static _Atomic size_t chosen_stack_size;

/* Since OpenMP 5.2, a name that ends in _ALL sets the host's value too. */
const char *riffle_settings_text(const char *variable)
{
    char for_all[64];
    snprintf(for_all, sizeof for_all, "%s_ALL", variable);
    const char *text = getenv(variable) ? getenv(variable) : getenv(for_all);
    return text ? text : "";
}

bool riffle_settings_skip(const char **text, const char *word)
{
    *text += strspn(*text, " \t");
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

/* LLVM's runtime also takes these, and their first letters. */
static bool is_true(const char *variable)
{
    static const char *const words[] = {"t", "on", "1", ".t", "y", "enabled"};
    const char *text = riffle_settings_text(variable);
    if (!riffle_runtimes_include_llvms())
        return riffle_settings_skip(&text, "true");
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (riffle_settings_skip(&text, words[i]))
            return true;
    return false;
}

/* A list has a value for each level, and so turns nesting on unless OMP_NESTED says otherwise. */
static bool is_nested(void)
{
    return *riffle_settings_text("OMP_NESTED") ? is_true("OMP_NESTED")
                                               : strchr(riffle_settings_text("OMP_NUM_THREADS"), ',') ||
                                                     strchr(riffle_settings_text("OMP_PROC_BIND"), ',');
}

uint32_t riffle_settings_number(const char *variable, uint32_t fallback)
{
    const char *text = riffle_settings_text(variable);
    char *end;
    int64_t number = strtoll(text, &end, 10);
    return end == text || number < 0 || number > INT32_MAX ? fallback : (uint32_t)number;
}

static riffle_loop_schedule read_schedule(void)
{
    static const char *const kinds[] = {"", "static", "dynamic", "guided", "auto"};
    const char *text = riffle_settings_text("OMP_SCHEDULE");
    /* libgomp's default. */
    riffle_loop_schedule schedule = {RIFFLE_SCHEDULE_DYNAMIC, 0, riffle_settings_skip(&text, "monotonic")};
    riffle_settings_skip(&text, "nonmonotonic");
    riffle_settings_skip(&text, ":");
    for (riffle_schedule_kind kind = RIFFLE_SCHEDULE_STATIC; kind <= RIFFLE_SCHEDULE_AUTO; kind++)
        if (riffle_settings_skip(&text, kinds[kind]))
            schedule.kind = kind;
    if (riffle_settings_skip(&text, ","))
        schedule.chunk = strtoull(text, NULL, 10);
    return schedule;
}

static uint32_t read_thread_limit(bool is_llvms)
{
    uint32_t limit = riffle_settings_number("OMP_THREAD_LIMIT", 0);
    const char *mode = riffle_settings_text("KMP_LIBRARY");
    if (is_llvms && riffle_settings_skip(&mode, "s"))
        return 1;
    if (is_llvms && !limit)
        limit = riffle_settings_number("KMP_DEVICE_THREAD_LIMIT", riffle_settings_number("KMP_ALL_THREADS", 0));
    return limit ? limit : INT32_MAX;
}

riffle_omp_settings riffle_settings_from_environment(void)
{
    bool is_llvms = riffle_runtimes_include_llvms();
    uint32_t own_size = riffle_team_variable_own_size();
    riffle_omp_settings settings = {
        .team_size = own_size,
        .is_list_own = own_size > 0,
        .max_active_levels =
            riffle_settings_number("OMP_MAX_ACTIVE_LEVELS", is_nested() ? RIFFLE_SUPPORTED_LEVELS : 1),
        .thread_limit = read_thread_limit(is_llvms),
        .max_task_priority = riffle_settings_number("OMP_MAX_TASK_PRIORITY", 0),
        .is_dynamic = is_true("OMP_DYNAMIC"),
        .may_cancel = is_true("OMP_CANCELLATION"),
        .merges_in_order = is_llvms && is_true("KMP_DETERMINISTIC_REDUCTION"),
        .schedule = read_schedule(),
        .league_size = 1,
        .default_device = (int32_t)riffle_settings_number("OMP_DEFAULT_DEVICE", 0),
    };
    const char *comma = strchr(riffle_settings_text("OMP_NUM_THREADS"), ',');
    for (size_t i = 0; comma && i < RIFFLE_LISTED_LEVELS; i++, comma = strchr(comma + 1, ','))
        settings.listed_sizes[i] = (uint32_t)strtoul(comma + 1, NULL, 10);
    return settings;
}

/* In the user's list, the run's team size stands for every size but a 1, which turns that level off. */
riffle_omp_settings riffle_settings_inherit(riffle_omp_settings outer, uint32_t level)
{
    uint32_t listed = level <= RIFFLE_LISTED_LEVELS ? outer.listed_sizes[level - 1] : 0;
    if (listed)
        outer.team_size = outer.is_list_own || listed == 1 ? listed : 0;
    return outer;
}

/* The bytes that this value of OMP_STACKSIZE, or of a variable like it, stands for; 0 for none. */
static size_t read_size(const char *variable, const char *text)
{
    static const char units[] = "BKMGT";
    char *suffix;
    size_t size = strtoull(text, &suffix, 10);
    suffix += strspn(suffix, " \t");
    const char *unit =
        *suffix ? strchr(units, toupper((uint8_t)*suffix)) : units + !riffle_starts_with(variable, "KMP_");
    return unit ? size << 10 * (unit - units) : 0;
}

/* The runtimes rank these differently, and too much does no harm. */
size_t riffle_settings_stack_size(void)
{
    static const char *const variables[] = {"OMP_STACKSIZE", "GOMP_STACKSIZE", "KMP_STACKSIZE"};
    bool is_llvms = riffle_runtimes_include_llvms();
    size_t largest = chosen_stack_size;
    for (size_t i = 0; i < (is_llvms ? 3 : 2); i++) {
        size_t size = read_size(variables[i], riffle_settings_text(variables[i]));
        largest = size > largest ? size : largest;
    }
    struct rlimit limit;
    if (!largest && is_llvms && getrlimit(RLIMIT_STACK, &limit) == 0)
        return limit.rlim_cur < LLVMS_LARGEST_DEFAULT_STACK ? limit.rlim_cur : LLVMS_LARGEST_DEFAULT_STACK;
    return largest;
}
RIFFLE_ALIASES(riffle_settings_stack_size, kmp_get_stacksize_s, kmp_get_stacksize_s_)

/* The extensions of LLVM's and Intel's runtimes that change their settings. */

RIFFLE_EXPORT void kmp_set_stacksize_s(size_t size)
{
    chosen_stack_size = size;
}
RIFFLE_ALIAS(kmpc_set_stacksize_s, kmp_set_stacksize_s)

RIFFLE_EXPORT void kmp_set_stacksize_s_(const size_t *size)
{
    kmp_set_stacksize_s(*size);
}

RIFFLE_EXPORT void kmp_set_stacksize(int32_t size)
{
    kmp_set_stacksize_s(size > 0 ? (size_t)size : 0);
}
RIFFLE_ALIAS(kmpc_set_stacksize, kmp_set_stacksize)

RIFFLE_EXPORT void kmp_set_stacksize_(const int32_t *size)
{
    kmp_set_stacksize(*size);
}

RIFFLE_EXPORT int32_t kmp_get_stacksize(void)
{
    size_t size = riffle_settings_stack_size();
    return size < INT32_MAX ? (int32_t)size : INT32_MAX;
}
RIFFLE_ALIAS(kmp_get_stacksize_, kmp_get_stacksize)

/* They say where threads run, how they wait, and what the runtime prints. */
static bool changes_no_result(const char *setting)
{
    static const char *const names[] = {
        "KMP_AFFINITY=",  "KMP_BLOCKTIME=", "KMP_WARNINGS=",    "KMP_SETTINGS=",
        "OMP_PROC_BIND=", "OMP_PLACES=",    "OMP_WAIT_POLICY=", "KMP_DUPLICATE_LIB_OK="};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (riffle_starts_with(setting, names[i]))
            return true;
    return false;
}

/* Takes NAME=VALUE|NAME=VALUE. */
RIFFLE_EXPORT void kmp_set_defaults(const char *settings)
{
    for (const char *setting = settings; *setting; setting += *setting == '|') {
        size_t length = strcspn(setting, "|");
        char copy[128] = "";
        memcpy(copy, setting, length < sizeof copy ? length : sizeof copy - 1);
        if (strstr(copy, "_STACKSIZE="))
            kmp_set_stacksize_s(read_size(copy, strchr(copy, '=') + 1));
        else if (strchr(copy, '=') && !changes_no_result(copy))
            riffle_record_stop(RIFFLE_CHUNK_UNTESTED,
                               "riffle does not support %s in kmp_set_defaults; set it in the environment",
                               copy);
        setting += length;
    }
}
RIFFLE_ALIAS(kmpc_set_defaults, kmp_set_defaults)
