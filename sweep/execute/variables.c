#include "sweep/execute/variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The value in an entry of that name, or NULL. */
static const char *value_in(const char *entry, const char *name)
{
    return starts_with(entry, name) && entry[strlen(name)] == '=' ? entry + strlen(name) + 1 : NULL;
}

string_list variables_copy(void)
{
    string_list variables = {0};
    for (char **variable = environ; *variable; variable++)
        string_list_add_copy(&variables, *variable);
    return variables;
}

void variables_set(string_list *variables, const char *name, char *value)
{
    size_t kept = 0;
    for (size_t i = 0; i < variables->count; i++) {
        if (value_in(variables->items[i], name))
            free(variables->items[i]);
        else
            variables->items[kept++] = variables->items[i];
    }
    variables->count = kept;
    if (value)
        LIST_ADD(*variables, format_text("%s=%s", name, value));
    free(value);
}

void variables_prepend(string_list *variables, const char *name, const char *value)
{
    const char *old = NULL;
    for (size_t i = 0; i < variables->count && !old; i++)
        old = value_in(variables->items[i], name);
    variables_set(variables, name, old && *old ? format_text("%s:%s", value, old) : format_text("%s", value));
}
