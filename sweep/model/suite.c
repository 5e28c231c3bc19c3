#include "sweep/model/suite.h"

#include <stdlib.h>

const char *test_status_name(test_status status)
{
    static const char *const names[TEST_STATUSES] = {"swept",   "error",   "broken", "not swept",
                                                     "not run", "skipped", "serial"};
    return names[status];
}

bool test_has_finding(const test_result *test)
{
    return test->ruling.verdict != VERDICT_UNTESTED && !ruling_passes(test->ruling);
}

bool test_has_gap_left(const test_result *test)
{
    return test->ruling.verdict == VERDICT_UNTESTED && test->gaps.count > 0 && !test->allows_gaps;
}

bool test_is_unfinished(const test_result *test)
{
    return test->status == TEST_WAITING || test->status == TEST_NOT_RUN ||
           (test->is_cut_short && !test_has_finding(test));
}

void test_set_untested(test_result *test, test_status status, char *reason)
{
    free(test->detail);
    test->detail = reason;
    test->status = status;
    test->ruling = (ruling){.verdict = VERDICT_UNTESTED};
    if (status == TEST_ERROR)
        string_list_add_copy(&test->gaps, reason);
}

void test_findings_clear(test_result *test)
{
    FOR_EACH(each, test->findings) {
        free(each->text);
        source_place_free(&each->place);
    }
    free(test->findings.items);
    test->findings.items = NULL;
    test->findings.count = 0;
}

void test_profile_lighten(test_profile *profile)
{
    string_list_free(&profile->files);
    coverage_free(&profile->coverage);
    profile->coverage = (site_coverage){0};
}

void test_result_free(test_result *test)
{
    free(test->name);
    free(test->id);
    free(test->dir);
    free(test->detail);
    string_list_free(&test->gaps);
    free(test->replay);
    free(test->command);
    test_findings_clear(test);
    free(test->profile.sites.items);
    test_profile_lighten(&test->profile);
    *test = (test_result){0};
}

void suite_summary_free(suite_summary *suite)
{
    FOR_EACH(each, suite->tests)
        test_result_free(each);
    free(suite->tests.items);
    free(suite->detail);
    coverage_free(&suite->coverage);
    gate_free(&suite->gate);
}
