#include "sweep/judge/suite_ruling.h"

#include <stdlib.h>

static char *say_count(size_t count, size_t of, const char *one, const char *several)
{
    return format_text("%zu of %zu test%s %s", count, of, of == 1 ? "" : "s", count == 1 ? one : several);
}

void suite_ruling_make(suite_summary *suite)
{
    size_t findings = 0, gaps = 0, passes = 0, all = suite->tests.count;
    ruling worst = {.verdict = VERDICT_REPRODUCIBLE}, worst_pass = worst;
    suite->is_complete = true;
    FOR_EACH(test, suite->tests) {
        if (!test->detail && (test->status == TEST_NOT_RUN || test->status == TEST_WAITING))
            test->detail = copy_text(suite->description->budget > 0 ? "the budget ran out first"
                                                                    : "the suite stopped first");
        test->allows_gaps = suite->description->allows_gaps;
        suite->total_runs += test->runs;
        suite->is_complete &= test->gaps.count == 0;
        gaps += test_has_gap_left(test);
        if (test_has_finding(test) && (findings++ == 0 || test->ruling.verdict > worst.verdict))
            worst = test->ruling;
        if (ruling_passes(test->ruling) && (passes++ == 0 || test->ruling.verdict > worst_pass.verdict))
            worst_pass = test->ruling;
    }
    if (findings > 0) {
        suite->ruling = worst;
        suite->detail = worst.ground == GROUND_NEW
                            ? say_count(findings, all, "has a new finding", "have new findings")
                            : say_count(findings, all, "has a finding", "have findings");
    } else if (gaps > 0) {
        suite->ruling = (ruling){.verdict = VERDICT_UNTESTED, .ground = GROUND_GAP};
        suite->detail = say_count(gaps, all, "has a gap", "have gaps");
    } else if (passes == 0) {
        suite->ruling = (ruling){.verdict = VERDICT_UNTESTED};
        bool is_unfinished = LIST_FIND(test, suite->tests, test_is_unfinished(test));
        suite->detail =
            copy_text(is_unfinished ? "no sweep got as far as a verdict" : "nothing was varied in any test");
    } else {
        suite->ruling = worst_pass;
        suite->detail = say_count(passes, all, "was swept, and passes", "were swept, and pass");
        if (worst_pass.ground == GROUND_ACCEPTED)
            append_text(&suite->detail, "; no finding is new");
    }
}
