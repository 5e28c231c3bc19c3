#include "interposer/preload/openmp/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *value_of(const char *variable)
{
    const char *text = getenv(variable);
    return text ? text : "";
}

/* OpenMP's values ignore case and surrounding blanks. */
static bool skip_word(const char **text, const char *word)
{
    *text += strspn(*text, " \t");
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

static bool is_true(const char *variable)
{
    const char *text = value_of(variable);
    return skip_word(&text, "true");
}

static uint32_t number_or(const char *variable, uint32_t fallback)
{
    const char *text = value_of(variable);
    char *end;
    int64_t number = strtoll(text, &end, 10);
    return end == text || number < 0 || number > INT32_MAX ? fallback : (uint32_t)number;
}

static riffle_loop_schedule read_schedule(void)
{
    static const char *const kinds[] = {"", "static", "dynamic", "guided", "auto"};
    const char *text = value_of("OMP_SCHEDULE");
    /* libgomp's default. */
    riffle_loop_schedule schedule = {RIFFLE_SCHEDULE_DYNAMIC, 0, skip_word(&text, "monotonic")};
    skip_word(&text, "nonmonotonic");
    skip_word(&text, ":");
    for (riffle_schedule_kind kind = RIFFLE_SCHEDULE_STATIC; kind <= RIFFLE_SCHEDULE_AUTO; kind++)
        if (skip_word(&text, kinds[kind]))
            schedule.kind = kind;
    if (skip_word(&text, ","))
        schedule.chunk = strtoull(text, NULL, 10);
    return schedule;
}

riffle_omp_settings riffle_settings_from_environment(void)
{
    uint32_t limit = number_or("OMP_THREAD_LIMIT", 0);
    return (riffle_omp_settings){
        .max_active_levels =
            number_or("OMP_MAX_ACTIVE_LEVELS", is_true("OMP_NESTED") ? RIFFLE_SUPPORTED_LEVELS : 1),
        .thread_limit = limit ? limit : INT32_MAX,
        .is_dynamic = is_true("OMP_DYNAMIC"),
        .may_cancel = is_true("OMP_CANCELLATION"),
        .schedule = read_schedule(),
    };
}

size_t riffle_settings_stack_size(void)
{
    static const char units[] = "BKMG";
    const char *text = *value_of("OMP_STACKSIZE") ? value_of("OMP_STACKSIZE") : value_of("GOMP_STACKSIZE");
    char *suffix;
    size_t size = strtoull(text, &suffix, 10);
    suffix += strspn(suffix, " \t");
    const char *unit = *suffix ? strchr(units, toupper((uint8_t)*suffix)) : units + 1;
    return unit ? size << 10 * (unit - units) : 0;
}
