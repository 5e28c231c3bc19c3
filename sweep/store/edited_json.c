#include "sweep/store/edited_json.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTED = 160 };

phrase edited_quote(const json_t *value)
{
    char *text = need(json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DBL_DIG)));
    phrase quoted = phrase_make("%.*s%s", LONGEST_QUOTED, text, strlen(text) > LONGEST_QUOTED ? "..." : "");
    free(text);
    return quoted;
}

bool edited_check_keys(json_t *object, const char *const *known, problem *found)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        phrase listed = {""};
        const char *const *each = known;
        for (; *each && strcmp(*each, key) != 0; each++)
            listed = phrase_make("%s%s%s", listed.text, each == known ? "" : each[1] ? ", " : " and ", *each);
        if (*each)
            continue;
        char *shown = printable(key, strnlen(key, LONGEST_QUOTED));
        problem_set(found, "unknown key \"%s\"; the keys are %s", shown, listed.text);
        free(shown);
        return false;
    }
    return true;
}

json_t *edited_given(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

bool edited_read_text(char **text, const json_t *object, const char *key, problem *found)
{
    const json_t *value = edited_given(object, key);
    *text = copy_text(json_string_value(value));
    return *text || !value ||
           problem_set(found, "\"%s\" takes text in quotes, not %s", key, edited_quote(value).text);
}

double edited_number(const json_t *value)
{
    json_t *unquoted =
        json_is_string(value) ? json_loads(json_string_value(value), JSON_DECODE_ANY, NULL) : NULL;
    const json_t *plain = unquoted ? unquoted : value;
    double number = json_is_number(plain) ? json_number_value(plain) : -1;
    json_decref(unquoted);
    return number;
}

bool edited_read_limit(double *limit, const json_t *object, const char *key, problem *found)
{
    const json_t *value = edited_given(object, key);
    *limit = edited_number(value) + 0.0; /* -0 becomes 0 */
    return *limit >= 0 || !value ||
           problem_set(found, "\"%s\" takes a number of 0 or more, not %s", key, edited_quote(value).text);
}

/* 0 where none starts there. */
static size_t comment_length(const char *text)
{
    const char *end = starts_with(text, "/*") ? strstr(text + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - text) : starts_with(text, "//") ? strcspn(text, "\n") : 0;
}

/* Its closing quote, or the last character of a text that lacks one. */
static char *end_of_string(char *text)
{
    for (bool is_escaped = false; text[1]; is_escaped = !is_escaped && *text == '\\')
        if (*++text == '"' && !is_escaped)
            break;
    return text;
}

/* Blanks what editing by hand leaves and JSON forbids: a byte order mark, comments, and a comma after a last
 * item. */
static void blank_leftovers(char *text)
{
    if (starts_with(text, "\xEF\xBB\xBF"))
        memset(text, ' ', 3);
    for (char *comma = NULL; *text; text++) {
        for (size_t i = comment_length(text); i-- > 0;)
            text[i] = text[i] == '\n' ? '\n' : ' ';
        if (comma && (*text == ']' || *text == '}'))
            *comma = ' ';
        comma = *text == ',' ? text : isspace((uint8_t)*text) ? comma : NULL;
        if (*text == '"')
            text = end_of_string(text);
    }
}

static bool check_format(const edited_kind *kind, const json_t *file, problem *found)
{
    double format = edited_number(edited_given(file, kind->format_key));
    if (format > kind->format)
        return problem_set(found, "it has format %g, from a newer riffle", format);
    return format == kind->format || problem_set(found, "it lacks \"%s\": %u; start from %s", kind->format_key,
                                                 kind->format, kind->origin);
}

bool edited_parse(const edited_kind *kind, void *into, FILE *file, const char *name, problem *found)
{
    char *text = NULL;
    ssize_t size = getdelim(&text, &(size_t){0}, '\0', file);
    problem mistake = {0};
    json_error_t error;
    json_t *json = NULL;
    if (size > 0) {
        blank_leftovers(text);
        json = json_loadb(text, (size_t)size, JSON_REJECT_DUPLICATES, &error);
    }
    if (json && check_format(kind, json, &mistake))
        kind->read(into, json, &mistake);
    else if (!json && size > 0)
        problem_set(&mistake, "line %d: %s. It must be JSON, in UTF-8", error.line, error.text);
    else if (!json)
        problem_set(&mistake, "%s", ferror(file) ? strerror(errno) : "it is empty");
    free(text);
    json_decref(json);
    if (!mistake.status)
        return true;
    SCOPED char *message = format_text("cannot use %s in '%s': %s", kind->contents, name, mistake.message);
    SCOPED char *shown = printable(message, strlen(message));
    return problem_set(found, "%s", shown);
}

bool edited_read(const edited_kind *kind, void *into, const char *path, problem *found)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return problem_set(found, "cannot read %s in '%s': %s", kind->contents, path, strerror(errno));
    bool is_read = edited_parse(kind, into, file, path, found);
    fclose(file);
    return is_read;
}

void edited_write_text(FILE *out, const char **separator, const char *key, const char *text)
{
    json_t *string = json_string(text);
    if (!string)
        return;
    fprintf(out, "%s\"%s\": ", *separator, key);
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
    *separator = ", ";
}

void edited_write_limit(FILE *out, const char *key, double limit)
{
    bool is_short = strtod(phrase_make("%g", limit).text, NULL) == limit;
    if (limit >= 0)
        fprintf(out, is_short ? ", \"%s\": %g" : ", \"%s\": %.17g", key, limit);
}
