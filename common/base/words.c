#include "common/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

string_list words_split(const char *text, char separator)
{
    string_list words = {0};
    SCOPED char *word = need(malloc(strlen(text) + 1));
    while (*text) {
        const char *start = text;
        char *end = word, quote = '\0';
        for (; *text && (quote || (!isspace((uint8_t)*text) && *text != separator)); text++) {
            if (*text == '\\' && text[1])
                *end++ = *++text;
            else if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? '\0' : *text);
            else
                *end++ = *text;
        }
        *end = '\0';
        if (text > start)
            string_list_add_copy(&words, word);
        text += *text != '\0';
    }
    LIST_ADD(words, NULL);
    return words;
}

string_list words_read(const char *path)
{
    struct stat status;
    char *text = NULL;
    size_t size = 0;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    string_list words = words_split(file && getdelim(&text, &size, '\0', file) > 0 ? text : "", ' ');
    if (file)
        fclose(file);
    free(text);
    return words;
}

bool word_is_in(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *found = list; length > 0 && (found = strstr(found, word)); found++)
        if ((found == list || found[-1] == ' ') && (found[length] == ' ' || !found[length]))
            return !strchr(word, ' ');
    return false;
}
