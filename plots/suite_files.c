#include "plots/suite_files.h"

#include "plots/annotations.h"
#include "plots/html.h"
#include "plots/phrases.h"

#include <string.h>

/* NULL for a pass. */
static const char *element_for(const test_result *test)
{
    if (ruling_passes(test->ruling))
        return NULL;
    return test_has_finding(test) ? "failure" : test_has_gap_left(test) ? "error" : "skipped";
}

static size_t count_cases(const suite_summary *suite, const char *element)
{
    size_t count = 0;
    FOR_EACH(test, suite->tests)
        count += is_same_text(element_for(test), element);
    return count;
}

/* GitLab keeps only one case of each class and name, and shows the body, not the message. */
static void write_case(FILE *out, const suite_summary *suite, const test_result *test)
{
    const char *element = element_for(test), *verdict = verdict_name(test->ruling.verdict);
    bool has_namesake = LIST_FIND(each, suite->tests, strcmp(each->name, test->name) == 0) != test;
    html_print(out, "  <testcase classname=\"riffle %s%s%s\" name=\"%s\" time=\"%s\">\n",
               suite->description->command, has_namesake ? " " : "", has_namesake ? test->id : "", test->name,
               phrase_make("%.3f", test->seconds).text);
    SCOPED char *message =
        test->status == TEST_SWEPT
            ? format_text("%s%s%s", verdict, test->detail ? ": " : "", or_empty(test->detail))
            : format_text("%s, %s: %s", verdict, test_status_name(test->status), or_empty(test->detail));
    if (!element)
        html_print(out, "   <system-out>%s", message);
    else if (strcmp(element, "skipped") == 0)
        html_print(out, "   <skipped message=\"%s\">%s", message, message);
    else
        html_print(out, "   <%s type=\"%s\" message=\"%s\">%s", element, verdict, message, message);
    FOR_EACH(each, test->findings)
        html_print(out, "\n%s", each->text);
    if (test->replay)
        html_print(out, "\n%s", test->replay);
    fprintf(out, "</%s>\n  </testcase>\n", element ?: "system-out");
}

void suite_write_junit(FILE *out, const suite_summary *suite)
{
    /* Skipped tests alone would look green. */
    bool has_tested_nothing = suite->ruling.verdict == VERDICT_UNTESTED && suite->ruling.ground != GROUND_GAP;
    const char *command = suite->description->command;
    html_print(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n <testsuite name=\"%s\"",
               command);
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            suite->tests.count + has_tested_nothing, count_cases(suite, "failure"),
            count_cases(suite, "error") + has_tested_nothing, count_cases(suite, "skipped"));
    FOR_EACH(test, suite->tests)
        write_case(out, suite, test);
    if (has_tested_nothing)
        html_print(out,
                   "  <testcase classname=\"riffle suite\" name=\"%s\">\n"
                   "   <error type=\"untested\" message=\"%s\">%s</error>\n  </testcase>\n",
                   command, suite->detail, suite->detail);
    fputs(" </testsuite>\n</testsuites>\n", out);
}

/* Many tests may show one culprit, which is annotated once. */
static void add_finding(sarif_log *log, const suite_summary *suite, const test_finding *finding)
{
    const test_result *first = NULL;
    size_t others = 0;
    FOR_EACH(test, suite->tests) {
        const test_finding *same = LIST_FIND(
            each, test->findings, each->passes == finding->passes && strcmp(each->text, finding->text) == 0);
        if (same && !first && same != finding)
            return;
        others += same && first;
        first = first ?: same ? test : NULL;
    }
    SCOPED char *message = format_text("%s, in the test %s", finding->text, first ? first->name : "");
    if (others > 0)
        append_text(&message, " and %zu more", others);
    sarif_add_result(log, finding->cause, finding->passes ? "note" : "error", message,
                     (sarif_place){finding->place.line ? finding->place.file : NULL, finding->place.line, 0});
}

void suite_write_sarif(FILE *out, const suite_summary *suite)
{
    sarif_log log = {0};
    annotations_add_rules(&log);
    FOR_EACH(test, suite->tests) {
        FOR_EACH(each, test->findings)
            add_finding(&log, suite, each);
        SCOPED char *message =
            format_text("%s: %s: %s", test->name, verdict_name(test->ruling.verdict), or_empty(test->detail));
        if (test_has_finding(test) && !LIST_FIND(each, test->findings, !each->passes))
            sarif_add_result(&log, RULE_FOR_VERDICT, "error", message, (sarif_place){0});
        else if (test->ruling.verdict == VERDICT_UNTESTED && test->status != TEST_SERIAL)
            sarif_add_notification(&log, message, (sarif_place){0});
    }
    sarif_write(out, &log, suite->ruling.verdict != VERDICT_UNTESTED);
}
