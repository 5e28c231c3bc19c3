/* Errors, memory, lists and text for the commands, which exit rather than pass a failure up. */
#ifndef RIFFLE_COMMON_SUPPORT_H
#define RIFFLE_COMMON_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { EXIT_FINDING = 1, EXIT_ERROR = 2, EXIT_UNTESTED = 3 };

/* From any thread: runs the clean-ups, newest first, prints one line, and exits with EXIT_ERROR. */
PRINTF_LIKE(1) _Noreturn void fail(const char *format, ...);
PRINTF_LIKE(2) _Noreturn void fail_with_status(int32_t status, const char *format, ...);

/* A clean-up must not call fail. */
void on_failure(void (*clean_up)(void));

/* Passes on an allocation that succeeded. */
__attribute__((returns_nonnull)) void *need(void *memory);

/* All zeros is the empty list. */
#define LIST(type)    \
    struct {          \
        type *items;  \
        size_t count; \
    }
#define LIST_ADD(list, ...)                                                                           \
    do {                                                                                              \
        (list).items = list_make_room((list).items, (list).count, sizeof(__typeof__(*(list).items))); \
        (list).items[(list).count] = (__VA_ARGS__);                                                   \
        (list).count++;                                                                               \
    } while (0)
__attribute__((returns_nonnull)) void *list_make_room(void *items, size_t count, size_t item_size);

#define FOR_EACH(each, list) \
    for (__typeof__(*(list).items) *each = (list).items; each && each < (list).items + (list).count; each++)

typedef LIST(char *) string_list;

void string_list_add_copy(string_list *list, const char *string);

/* Takes the string, and drops it if the list has it already. */
void string_list_add_once(string_list *list, char *string);
void string_list_free(string_list *list);

bool starts_with(const char *text, const char *start);

/* The length of the printable UTF-8 character at the start, or 0. */
size_t character_length(const uint8_t *bytes, size_t size);

/* These three return memory that the caller frees. */
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *format_text(const char *format, ...);

/* One line of valid UTF-8: control characters and stray bytes become \xNN. */
char *printable(const char *bytes, size_t size);

/* The words as a line that a shell splits back into the same words. Ends at a NULL. */
char *shell_line(char *const *words);

/* "0.42 s", "3 min", "1.5 h". */
void format_duration(char text[32], double seconds);

double monotonic_seconds(void);

#endif
