#include "sweep/execute/last_words.h"

#include "common/base/text.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTE = 300, SHORTEST_RULE = 4, TALLEST_BOX = 40 };

/* The last few, printable, with no blanks around them, and the very last one first. It is not empty. */
static string_list read_lines_backwards(const char *errors, size_t end)
{
    string_list lines = {0};
    while (lines.count < TALLEST_BOX && end > 0) {
        const char *newline = memrchr(errors, '\n', end);
        size_t after_previous = newline ? (size_t)(newline - errors) + 1 : 0, start = after_previous;
        while (end > start && strchr(" \t\r", errors[end - 1]))
            end--;
        while (start < end && strchr(" \t", errors[start]))
            start++;
        if (end > start || lines.count > 0)
            LIST_ADD(lines,
                     printable(errors + start, end - start < LONGEST_QUOTE ? end - start : LONGEST_QUOTE));
        end = newline ? after_previous - 1 : 0;
    }
    return lines;
}

static bool is_rule(const char *line)
{
    return strlen(line) >= SHORTEST_RULE && !line[strspn(line, "-=*#%_~!")];
}

/* The paragraph that has "error:", or else the first. Where the box has no top, its last line. */
static char *quote_box(const string_list *lines)
{
    size_t top = 1, first = 0;
    while (top < lines->count && !is_rule(lines->items[top]))
        top++;
    for (size_t i = 1; i < top; i++) {
        bool has_error = strcasestr(lines->items[i], "error:");
        first = *lines->items[i] && (top < lines->count || !first) ? i : first;
        if (has_error && first == i)
            break;
    }
    char *quote = copy_text(lines->items[first]);
    for (size_t i = first;
         i > 1 && *lines->items[i - 1] && strlen(quote) + strlen(lines->items[i - 1]) < LONGEST_QUOTE; i--) {
        char *longer = format_text("%s %s", quote, lines->items[i - 1]);
        free(quote);
        quote = longer;
    }
    return quote;
}

static char *quote_end(const char *errors, size_t size)
{
    string_list lines = read_lines_backwards(errors, size);
    char *quote = lines.count == 0          ? copy_text("")
                  : is_rule(lines.items[0]) ? quote_box(&lines)
                                            : copy_text(lines.items[0]);
    string_list_free(&lines);
    return quote;
}

/* Open MPI's launcher says in these boxes only that a rank has failed, before or after the rank has said why.
 * At times it fails to print one, and logs that. gfortran follows its message with a backtrace. */
static void blank_notices(char *errors)
{
    static const char notices[] =
        "-{70,}\n(Primary job |MPI_ABORT was invoked|[^ \n]+ detected that one or more)"
        "[^\n]*\n(([^-\n][^\n]*)?\n)*-{70,}|"
        "\\[[^] \n]+] [][,0-9]* ?ORTE_ERROR_LOG: [^\n]*show_help[^\n]*|"
        "Error termination\\. Backtrace:|Backtrace for this error:|"
        "#[0-9]+  0x[0-9a-f]+ in [^\n]*(\n\tat [^\n]*)?";
    regex_t notice;
    regcomp(&notice, notices, REG_EXTENDED);
    for (regmatch_t found; regexec(&notice, errors, 1, &found, 0) == 0; errors += found.rm_eo)
        memset(errors + found.rm_so, ' ', (size_t)(found.rm_eo - found.rm_so));
    regfree(&notice);
}

char *last_words_quote(const char *errors, size_t size)
{
    SCOPED char *rest = memcpy(need(calloc(size + 1, 1)), errors, size);
    blank_notices(rest);
    SCOPED char *own = quote_end(rest, size);
    return *own ? copy_text(own) : quote_end(errors, size);
}

bool last_words_report_crash(const char *errors, size_t size)
{
    static const char *const signs[] = {
        "Sanitizer", "runtime error", "forrtl: severe", "Segmentation fault", "Floating point exception",
        "Aborted"};
    for (size_t i = 0; size > 0 && i < COUNT_OF(signs); i++)
        if (memmem(errors, size, signs[i], strlen(signs[i])))
            return true;
    return false;
}
