/* Text, and lists of it. */
#ifndef RIFFLE_BASE_TEXT_H
#define RIFFLE_BASE_TEXT_H

#include "common/base/list.h"

#include <stdarg.h>
#include <stdio.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* In a function that takes a format and then its arguments: prints as much of them as fits into the array. */
#define FORMAT_INTO(array, format)                          \
    do {                                                    \
        va_list arguments;                                  \
        va_start(arguments, format);                        \
        vsnprintf(array, sizeof(array), format, arguments); \
        va_end(arguments);                                  \
    } while (0)

typedef LIST(char *) string_list;

void string_list_add_copy(string_list *list, const char *string);
void string_list_add_copies(string_list *list, const string_list *strings);
bool string_list_has(const string_list *list, const char *string);

/* Takes the string, and drops it if the list has it already. */
void string_list_add_once(string_list *list, char *string);
void string_list_free(string_list *list);

bool starts_with(const char *text, const char *start);

/* In these two, NULL is a text like any other. The caller frees the copy. */
bool is_same_text(const char *a, const char *b);
char *copy_text(const char *text);

/* The length of the printable UTF-8 character at the start, or 0. */
size_t character_length(const uint8_t *bytes, size_t size);

/* These three return memory that the caller frees. */
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *format_text(const char *format, ...);

/* One line of valid UTF-8: control characters and stray bytes become \xNN. */
char *printable(const char *bytes, size_t size);

/* The words as a line that a shell splits back into the same words. Ends at a NULL. */
char *shell_line(char *const *words);

/* Makes `*text` longer. It may be NULL, and the caller frees it. */
PRINTF_LIKE(2) void append_text(char **text, const char *format, ...);

/* "0.42 s", "3 min", "1.5 h". */
void format_duration(char text[32], double seconds);

double monotonic_seconds(void);

/* `format` makes an extended regular expression. Unless `group` is NULL, it gets the last group. */
enum { MATCH_SIZE = 64 };
PRINTF_LIKE(3) bool text_matches(char group[MATCH_SIZE], const char *text, const char *format, ...);

/* Terminated, and empty where the path is no regular file. The caller frees it. */
char *read_file(const char *path, size_t *size);

/* As gcc splits a response file, and at `separator` too. The list ends with a NULL. */
string_list words_split(const char *text, char separator);

/* The same for a file. Only the NULL where it cannot be read, or is a pipe, which reading would empty. */
string_list words_read(const char *path);

/* `list` has spaces between its words. */
bool word_is_in(const char *word, const char *list);

#endif
