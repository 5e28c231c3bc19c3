#include "common/base/text.h"

#include <ctype.h>
#include <iconv.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <wchar.h>

bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

void string_list_add_copy(string_list *list, const char *string)
{
    LIST_ADD(*list, format_text("%s", string));
}

void string_list_add_copies(string_list *list, const string_list *strings)
{
    FOR_EACH(each, *strings)
        string_list_add_copy(list, *each);
}

bool string_list_has(const string_list *list, const char *string)
{
    return LIST_FIND(each, *list, strcmp(*each, string) == 0);
}

void string_list_add_once(string_list *list, char *string)
{
    if (string_list_has(list, string))
        free(string);
    else
        LIST_ADD(*list, string);
}

bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

char *copy_text(const char *text)
{
    return text ? need(strdup(text)) : NULL;
}

void string_list_free(string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (string_list){0};
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int32_t length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return need(length < 0 ? NULL : text);
}

size_t character_length(const uint8_t *bytes, size_t size)
{
    if (bytes[0] < 0x80)
        return bytes[0] >= ' ' && bytes[0] != 0x7F;
    /* Unlike mbrtowc, this needs no locale. It stops when the one character is full. */
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    wchar_t point = 0;
    char *unread = (char *)bytes, *end = (char *)&point;
    size_t left = size < MB_LEN_MAX ? size : MB_LEN_MAX, room = sizeof point;
    iconv(decoder, &unread, &left, &end, &room);
    iconv_close(decoder);
    /* Control characters come before the no-break space, and Unicode ends before libc's characters do. */
    return point >= 0xA0 && point <= 0x10FFFF ? (size_t)(unread - (char *)bytes) : 0;
}

static void write_escaped(FILE *out, const char *bytes, size_t size, const char *also_escaped)
{
    for (size_t at = 0; at < size;) {
        size_t length = character_length((const uint8_t *)bytes + at, size - at);
        if (length == 0 || strchr(also_escaped, bytes[at]))
            fprintf(out, "\\x%02x", (uint8_t)bytes[at++]);
        else
            at += fwrite(bytes + at, 1, length, out);
    }
}

void append_text(char **text, const char *format, ...)
{
    SCOPED char *before = *text, *more = NULL;
    va_list arguments;
    va_start(arguments, format);
    need(vasprintf(&more, format, arguments) < 0 ? NULL : more);
    va_end(arguments);
    *text = format_text("%s%s", before ? before : "", more);
}

char *printable(const char *bytes, size_t size)
{
    char *text = NULL;
    size_t length;
    FILE *out = need(open_memstream(&text, &length));
    write_escaped(out, bytes, size, "");
    fclose(out);
    return need(text);
}

static void write_shell_word(FILE *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    SCOPED char *shown = printable(word, strlen(word));
    if (word[0] && !word[strspn(word, plain)]) {
        fputs(word, out);
    } else if (strcmp(shown, word) != 0) {
        fputs("$'", out);
        write_escaped(out, word, strlen(word), "'\\");
        fputc('\'', out);
    } else {
        fputc('\'', out);
        for (; *word; word++)
            *word == '\'' ? fputs("'\\''", out) : fputc(*word, out);
        fputc('\'', out);
    }
}

char *shell_line(char *const *words)
{
    char *text = NULL;
    size_t length;
    FILE *out = need(open_memstream(&text, &length));
    for (size_t i = 0; words[i]; i++) {
        if (i > 0)
            fputc(' ', out);
        write_shell_word(out, words[i]);
    }
    fclose(out);
    return need(text);
}

void format_duration(char text[32], double seconds)
{
    if (seconds < 100)
        snprintf(text, 32, "%.2g s", seconds < 0.01 ? 0.01 : seconds > 99 ? 99 : seconds);
    else if (seconds < 6000)
        snprintf(text, 32, "%.0f min", seconds / 60);
    else
        snprintf(text, 32, "%.1f h", seconds / 3600);
}

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool text_matches(char group[MATCH_SIZE], const char *text, const char *format, ...)
{
    char pattern[512];
    FORMAT_INTO(pattern, format);
    regex_t compiled;
    regmatch_t groups[16];
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        return false;
    bool is_found = regexec(&compiled, text, COUNT_OF(groups), groups, 0) == 0;
    const regmatch_t *last = &groups[compiled.re_nsub];
    if (is_found && group)
        snprintf(group, MATCH_SIZE, "%.*s", (int32_t)(last->rm_eo - last->rm_so), text + last->rm_so);
    regfree(&compiled);
    return is_found;
}

char *read_file(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    char *bytes = need(calloc(file ? (size_t)status.st_size + 1 : 1, 1));
    *size = file ? fread(bytes, 1, (size_t)status.st_size, file) : 0;
    if (file)
        fclose(file);
    return bytes;
}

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
    SCOPED char *text = read_file(path, &(size_t){0});
    return words_split(text, ' ');
}

bool word_is_in(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *found = list; length > 0 && (found = strstr(found, word)); found++)
        if ((found == list || found[-1] == ' ') && (found[length] == ' ' || !found[length]))
            return !strchr(word, ' ');
    return false;
}
