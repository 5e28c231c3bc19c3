#include "plots/suite_views.h"

#include "plots/assets.h"
#include "plots/gate_view.h"
#include "plots/html.h"
#include "plots/phrases.h"
#include "plots/terminal.h"

#include <stdlib.h>
#include <string.h>

/* Of each kind of untested test that does not fail the suite, and of one test's culprits. The report has all.
 */
enum { MOST_UNTESTED_ROWS = 10, MOST_CULPRITS = 3 };

/* The rows come in this order. */
typedef enum {
    ROW_FINDING,
    ROW_GAP,
    ROW_PASS,
    ROW_UNTESTED,
    ROW_GROUPS = ROW_UNTESTED + TEST_STATUSES
} row_group;

static row_group group_of(const test_result *test)
{
    if (test_has_finding(test))
        return ROW_FINDING;
    return test_has_gap_left(test)       ? ROW_GAP
           : ruling_passes(test->ruling) ? ROW_PASS
                                         : ROW_UNTESTED + test->status;
}

typedef LIST(const test_result *) row_list;

/* The farthest verdict first, and otherwise in the project's own order. The caller frees the list. */
static row_list rows_of(const suite_summary *suite, row_group group)
{
    row_list rows = {0};
    for (int32_t reached = VERDICT_UNTESTED; reached >= VERDICT_REPRODUCIBLE; reached--)
        FOR_EACH(test, suite->tests)
            if (group_of(test) == group && (int32_t)test->ruling.verdict == reached)
                LIST_ADD(rows, test);
    return rows;
}

static size_t count_group(const suite_summary *suite, row_group group)
{
    size_t count = 0;
    FOR_EACH(test, suite->tests)
        count += group_of(test) == group;
    return count;
}

static const char *name_of(row_group group)
{
    static const char *const names[] = {"with a finding", "with a gap", "passed", "with nothing varied"};
    return group <= ROW_UNTESTED ? names[group] : test_status_name(group - ROW_UNTESTED);
}

static phrase tally(const suite_summary *suite)
{
    phrase all = {""};
    for (row_group group = 0; group < ROW_GROUPS; group++)
        if (count_group(suite, group) > 0)
            all = phrase_make("%s%s%zu %s", all.text, *all.text ? ", " : "", count_group(suite, group),
                              name_of(group));
    return phrase_make("%s; %s runs in all", all.text, phrase_count(suite->total_runs).text);
}

static phrase confidence_of(const test_result *test)
{
    return ruling_passes(test->ruling) ? phrase_make("%d%%", (int32_t)(100 * test->confidence))
                                       : phrase_make("-");
}

/* Empty where the verdict says it all. */
static phrase remark_on(const test_result *test)
{
    if (test->status != TEST_SWEPT)
        return phrase_make("%s: %s", test_status_name(test->status), or_empty(test->detail));
    if (ruling_passes(test->ruling) && test->ruling.verdict != VERDICT_REPRODUCIBLE)
        return phrase_make("passes: %s", test->ruling.ground == GROUND_ACCEPTED ? "its findings are accepted"
                                                                                : "it is within the tolerance");
    return phrase_make("%s", test->ruling.verdict == VERDICT_REPRODUCIBLE ? "" : or_empty(test->detail));
}

static phrase advice_on_budget(const suite_summary *suite)
{
    size_t left = 0;
    FOR_EACH(test, suite->tests)
        left += test_is_unfinished(test);
    return left == 0 ? (phrase){""}
                     : phrase_make("%zu %s cut short or not reached; --resume goes on from here", left,
                                   left == 1 ? "test was" : "tests were");
}

static const char *advice_on_gaps(const suite_summary *suite)
{
    return count_group(suite, ROW_GAP) > 0
               ? "a gap is an order that riffle did not vary, or a result that it could "
                 "not read; --allow-gaps lets those tests pass"
               : "";
}

static void print_under(const char *text)
{
    if (text && *text)
        printf("%35s%s\n", "", text);
}

static void print_row(const test_result *test)
{
    bool is_brief = test->status == TEST_SERIAL || test->status == TEST_WAITING || test->status == TEST_NOT_RUN;
    printf("  %-12s %5s %10s  %s", verdict_name(test->ruling.verdict), phrase_count(test->runs).text,
           confidence_of(test).text, test->name);
    printf(is_brief ? " (%s)\n" : "\n", test_status_name(test->status));
    print_under(is_brief ? "" : remark_on(test).text);
    if (!test_has_finding(test))
        return;
    for (size_t i = 0; i < test->findings.count && i < MOST_CULPRITS; i++)
        print_under(test->findings.items[i].text);
    if (test->findings.count > MOST_CULPRITS)
        print_under(phrase_make("and %zu more, in the report", test->findings.count - MOST_CULPRITS).text);
    print_under(test->replay);
}

static void print_line(const char *label, const char *text)
{
    if (*text)
        printf("%-12s%s\n", label, text);
}

/* The table has those that are new. */
static void print_known_findings(const gate_result *gate)
{
    gate_result known = {0};
    FOR_EACH(each, gate->findings)
        if (each->status != FINDING_NEW)
            LIST_ADD(known.findings, *each);
    gate_print(stdout, &known);
    free(known.findings.items);
}

void suite_print(const suite_summary *suite, const char *folder)
{
    terminal_print_ruling(suite->ruling);
    printf("%s\n\n  %-12s %5s %10s  %s\n", suite->detail, "verdict", "runs", "confidence", "test");
    for (row_group group = 0; group < ROW_GROUPS; group++) {
        SCOPED row_list rows = rows_of(suite, group);
        size_t count = rows.count,
               most = group < ROW_UNTESTED || count <= MOST_UNTESTED_ROWS + 1 ? count : MOST_UNTESTED_ROWS;
        for (size_t i = 0; i < most; i++)
            print_row(rows.items[i]);
        if (count > most)
            printf("  %-31sand %zu more (%s), in the report\n", "untested", count - most, name_of(group));
    }
    putchar('\n');
    print_line("tests:", tally(suite).text);
    print_known_findings(&suite->gate);
    coverage_print(stdout, &suite->coverage);
    print_line("gaps:", advice_on_gaps(suite));
    print_line("unfinished:", advice_on_budget(suite).text);
    if (folder && suite->has_proposal)
        printf("%-12s%saccepted.json lists the culprits for --accept\n", "to accept:", folder);
    if (folder)
        printf("%-12s%sreport.html\n", "report:", folder);
}

static void write_row(FILE *page, const test_result *test)
{
    const char *verdict = verdict_name(test->ruling.verdict);
    fputs("<tbody><tr><th>", page);
    if (test->dir)
        html_print(page, "<a href=\"tests/%s/report.html\"><code>%s</code></a>", test->id, test->name);
    else
        html_print(page, "<code>%s</code>", test->name);
    html_print(page, "</th><td class=\"left %s\">%s</td>",
               ruling_passes(test->ruling) ? "reproducible" : verdict, verdict);
    html_cell(page, phrase_count(test->runs).text);
    html_cell(page, confidence_of(test).text);
    fputs("</tr>\n", page);
    const char *command = test_has_finding(test)        ? test->replay
                          : test->status == TEST_BROKEN ? test->command
                                                        : NULL;
    if (test->status != TEST_SERIAL && *remark_on(test).text) {
        html_print(page, "<tr><td class=\"left note\" colspan=\"4\"><span>%s</span>", remark_on(test).text);
        FOR_EACH(each, test->findings)
            html_print(page, "<span><b>%s</b></span>", each->text);
        if (command)
            html_print(page, "<span><pre>%s</pre></span>", command);
        fputs("</td></tr>", page);
    }
    fputs("</tbody>\n", page);
}

static void write_groups(FILE *page, const suite_summary *suite, row_group first, row_group end)
{
    static const char *const headings[] = {"test", "verdict", "runs", "confidence", NULL};
    html_begin_table(page, headings, 2);
    for (row_group group = first; group < end; group++) {
        SCOPED row_list rows = rows_of(suite, group);
        FOR_EACH(test, rows)
            write_row(page, *test);
    }
    html_end_table(page);
}

void suite_write_html(FILE *page, const suite_summary *suite)
{
    const sweep_description *made = suite->description;
    const char *verdict = verdict_name(suite->ruling.verdict);
    size_t serial = count_group(suite, ROW_UNTESTED + TEST_SERIAL);
    html_print(
        page,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><title>%s: %s</title>\n",
        verdict, made->command);
    fprintf(page, "<style>\n%s</style></head><body>\n", asset_style);
    html_print(page,
               "<h1>riffle report on the tests of <code>%s</code></h1>\n"
               "<div class=\"verdict %s\"><strong>%s</strong><p>%s.</p></div>\n",
               made->command, ruling_passes(suite->ruling) ? "reproducible" : verdict, verdict, suite->detail);
    html_remark(page, "Tests", tally(suite).text);
    html_remark(page, "Gaps", advice_on_gaps(suite));
    html_remark(page, "Unfinished", advice_on_budget(suite).text);
    if (serial < suite->tests.count) {
        write_groups(page, suite, 0, ROW_UNTESTED + TEST_SERIAL);
        fputs(
            "<p class=\"note\">Confidence is the chance that a test's runs would have shown a fault that 5% of "
            "schedules show. A test's name leads to the report of its own sweep.</p>\n",
            page);
    }
    if (serial > 0) {
        html_print(page, "<details%s><summary>%s serial, with nothing for riffle to vary</summary>\n",
                   serial <= MOST_UNTESTED_ROWS ? " open" : "", phrase_count(serial).text);
        write_groups(page, suite, ROW_UNTESTED + TEST_SERIAL, ROW_GROUPS);
        fputs("</details>\n", page);
    }
    gate_write_html(page, suite->gate.file ? &suite->gate : NULL);
    coverage_write_html(page, &suite->coverage);
    html_print(page, "<footer>riffle %s · %s · %s · seed %s</footer>\n</body></html>\n", made->version,
               made->started, or_empty(made->processor), phrase_count(made->seed).text);
}
