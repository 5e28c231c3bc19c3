#include "sweep/execute/ranks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool ranks_are_open(char *const *command)
{
    while (*command && !strstr(*command, RANKS_PLACEHOLDER))
        command++;
    return *command;
}

string_list ranks_fill_in(char *const *command, uint32_t ranks)
{
    string_list filled = {0};
    for (; *command; command++) {
        char *word = format_text("%s", *command);
        for (const char *found; ranks > 0 && (found = strstr(word, RANKS_PLACEHOLDER));) {
            char *changed = format_text("%.*s%" PRIu32 "%s", (int32_t)(found - word), word, ranks,
                                        found + strlen(RANKS_PLACEHOLDER));
            free(word);
            word = changed;
        }
        LIST_ADD(filled, word);
    }
    LIST_ADD(filled, NULL);
    return filled;
}
