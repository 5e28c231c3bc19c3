#include "sweep/execute/placeholders.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool placeholders_include(char *const *command, const char *placeholder)
{
    while (*command && !strstr(*command, placeholder))
        command++;
    return *command;
}

/* Takes the word. */
static char *fill_in(char *word, const char *placeholder, uint32_t count)
{
    for (const char *found; count > 0 && (found = strstr(word, placeholder));) {
        char *changed =
            format_text("%.*s%" PRIu32 "%s", (int32_t)(found - word), word, count, found + strlen(placeholder));
        free(word);
        word = changed;
    }
    return word;
}

string_list placeholders_fill_in(char *const *command, uint32_t ranks, uint32_t threads)
{
    string_list filled = {0};
    for (; *command; command++)
        LIST_ADD(filled,
                 fill_in(fill_in(copy_text(*command), RANKS_PLACEHOLDER, ranks), THREADS_PLACEHOLDER, threads));
    LIST_ADD(filled, NULL);
    return filled;
}
