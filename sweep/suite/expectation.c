#include "sweep/suite/expectation.h"

#include "sweep/store/objects.h"

#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* CMake knows no braces, classes or named escapes, and in brackets a backslash is itself, as in POSIX. */
char *expectation_translate(const char *pattern)
{
    char *made = need(calloc(2 * strlen(pattern) + 1, 1)), *end = made;
    for (const char *at = pattern; *at; at++) {
        const char *first = *at == '[' ? at + 1 + (at[1] == '^') : "",
                   *close = *first ? strchr(first + 1, ']') : NULL;
        if (close) {
            end = mempcpy(end, at, (size_t)(close - at) + 1);
            at = close;
            continue;
        }
        bool is_escaped = *at == '\\' && at[1];
        at += is_escaped;
        if (strchr(is_escaped ? "{}^$.[|()?+*\\" : "{}", *at))
            *end++ = '\\';
        *end++ = *at;
    }
    return made;
}

static bool matches(const regex_t *pattern, const object_name *name, sweep_store *store)
{
    if (!*name->text)
        return false;
    uint64_t size;
    FILE *file = object_open(store, name, &size);
    size = size < INT_MAX ? size : INT_MAX;
    void *mapped = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0) : MAP_FAILED;
    if (size > 0 && mapped == MAP_FAILED)
        store_fail(store, "cannot read a test's output: it is too large for the address space");
    regmatch_t whole = {0, mapped == MAP_FAILED ? 0 : (regoff_t)size};
    bool is_found = regexec(pattern, mapped == MAP_FAILED ? "" : mapped, 1, &whole, REG_STARTEND) == 0;
    if (mapped != MAP_FAILED)
        munmap(mapped, size);
    fclose(file);
    return is_found;
}

/* The first of that property's patterns that the run has printed, or NULL. */
static const char *find_match(const run_result *ended, const listed_test *test, const char *property,
                              sweep_store *store)
{
    FOR_EACH(pattern, test_property_values(test, property)) {
        SCOPED char *translated = expectation_translate(*pattern);
        regex_t compiled;
        if (regcomp(&compiled, translated, REG_EXTENDED | REG_NOSUB) != 0)
            continue;
        bool is_found =
            matches(&compiled, &ended->printed, store) || matches(&compiled, &ended->run.errors, store);
        regfree(&compiled);
        if (is_found)
            return *pattern;
    }
    return NULL;
}

static void conclude(run *ended, run_outcome outcome, const char *message, const char *pattern)
{
    SCOPED char *shown = printable(pattern, strlen(pattern));
    free(ended->message);
    ended->message = outcome == RUN_OK ? NULL : format_text("%s%s", message, shown);
    ended->outcome = outcome;
}

void expectation_judge(run_result *ended, const listed_test *test, sweep_store *store)
{
    run *judged = &ended->run;
    if (!ended->has_exited ||
        (ended->exit_status == EXIT_FIXTURE_FAILS && test_property_value(test, "FIXTURES_REQUIRED")))
        return;
    const char *skip_status = test_property_value(test, "SKIP_RETURN_CODE"),
               *skip = find_match(ended, test, "SKIP_REGULAR_EXPRESSION", store);
    if (skip) {
        conclude(judged, RUN_REFUSED, "its output matches ", skip);
        return;
    }
    if (skip_status && strtol(skip_status, NULL, 10) == ended->exit_status) {
        const char *last_words = judged->message ? strstr(judged->message, ": ") : NULL;
        conclude(judged, RUN_REFUSED, last_words ? "" : "it exits with status ",
                 last_words ? last_words + 2 : skip_status);
        return;
    }
    const char *wanted = test_property_value(test, "PASS_REGULAR_EXPRESSION"),
               *unwanted = find_match(ended, test, "FAIL_REGULAR_EXPRESSION", store);
    bool succeeds = !unwanted && (wanted ? find_match(ended, test, "PASS_REGULAR_EXPRESSION", store) != NULL
                                         : ended->exit_status == 0);
    bool must_fail = test_property_value(test, "WILL_FAIL");
    if (succeeds != must_fail)
        conclude(judged, RUN_OK, "", "");
    else if (must_fail)
        conclude(judged, RUN_FAILED, "succeeds, where it is expected to fail", "");
    else if (unwanted)
        conclude(judged, RUN_FAILED, "its output matches the FAIL_REGULAR_EXPRESSION ", unwanted);
    else if (wanted && judged->outcome == RUN_OK)
        conclude(judged, RUN_FAILED, "its output lacks the PASS_REGULAR_EXPRESSION ", wanted);
}
