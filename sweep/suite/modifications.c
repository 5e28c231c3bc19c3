#include "sweep/suite/modifications.h"

#include <stdlib.h>
#include <string.h>

/* A NULL text stands for a variable that is not set. */
typedef struct {
    char *name;
    char *before, *value; /* as ENVIRONMENT leaves it, and as it is now */
} variable;

typedef LIST(variable) variable_list;

static variable *find(variable_list *variables, const char *entry)
{
    SCOPED char *name = format_text("%.*s", (int32_t)strcspn(entry, "="), entry);
    variable *known = LIST_FIND(each, *variables, strcmp(each->name, name) == 0);
    if (known)
        return known;
    LIST_ADD(*variables, (variable){copy_text(name), copy_text(getenv(name)), copy_text(getenv(name))});
    return &variables->items[variables->count - 1];
}

static char *modify(const variable *changed, const char *operation)
{
    const char *colon = strchr(operation, ':'), *given = colon ? colon + 1 : "", *old = changed->value ?: "";
    if (starts_with(operation, "reset:"))
        return copy_text(changed->before);
    if (starts_with(operation, "unset:"))
        return NULL;
    if (starts_with(operation, "set:"))
        return copy_text(given);
    const char *between = !*old || starts_with(operation, "string_") ? ""
                          : starts_with(operation, "path_")          ? ":"
                                                                     : ";";
    return text_matches(NULL, operation, "^[a-z_]+_prepend:") ? format_text("%s%s%s", given, between, old)
                                                              : format_text("%s%s%s", old, between, given);
}

static void replace(char **text, char *by)
{
    free(*text);
    *text = by;
}

void modifications_add(string_list *arguments, string_list settings, string_list modifications)
{
    SCOPED variable_list variables = {0};
    FOR_EACH(entry, settings) {
        const char *sign = strchr(*entry, '=');
        variable *set = find(&variables, *entry);
        replace(&set->before, sign ? copy_text(sign + 1) : NULL);
        replace(&set->value, copy_text(set->before));
    }
    FOR_EACH(entry, modifications) {
        const char *sign = strchr(*entry, '=');
        variable *changed = find(&variables, *entry);
        if (sign)
            replace(&changed->value, modify(changed, sign + 1));
    }
    /* env reads no option after a setting. */
    FOR_EACH(each, variables)
        if (!each->value && *each->name)
            LIST_ADD(*arguments, format_text("--unset=%s", each->name));
    FOR_EACH(each, variables) {
        if (each->value && *each->name)
            LIST_ADD(*arguments, format_text("%s=%s", each->name, each->value));
        free(each->name);
        free(each->before);
        free(each->value);
    }
}
