#include "sweep/suite/agenda.h"
#include "tests/unit.h"

static test_result waiting(double seconds, uint64_t first_site, uint64_t sites)
{
    test_result made = {.status = TEST_WAITING, .ruling.verdict = VERDICT_UNTESTED, .profile.seconds = seconds};
    for (uint64_t i = 0; i < sites; i++)
        LIST_ADD(made.profile.sites, first_site + i);
    return made;
}

static suite_job take(suite_agenda *agenda, size_t test, double seconds_left)
{
    suite_job job;
    assert_true(agenda_next(agenda, &job, seconds_left));
    assert_int_equal(job.test, test);
    return job;
}

static void end(suite_agenda *agenda, suite_job job, verdict reached, bool is_cut_short)
{
    test_result *test = &agenda->tests->items[job.test];
    test->status = TEST_SWEPT;
    test->ruling.verdict = reached;
    test->is_cut_short = is_cut_short;
    agenda_end(agenda, &job);
}

TEST(the_budget_goes_first_to_new_sites)
{
    suite_summary suite = {0};
    LIST_ADD(suite.tests, waiting(0.1, 1, 2));
    LIST_ADD(suite.tests, waiting(0.9, 1, 3));
    LIST_ADD(suite.tests, waiting(0.2, 1, 3));
    LIST_ADD(suite.tests, waiting(0.5, 7, 1));
    suite_agenda agenda = {&suite.tests, .budget = 100, .workers = 1, .blames = true};

    suite_job job = take(&agenda, 2, 100);
    assert_true(job.seconds == 25 && !job.blames);
    end(&agenda, job, VERDICT_REPRODUCIBLE, true);
    job = take(&agenda, 3, 75);
    assert_true(job.seconds == 75);
    end(&agenda, job, VERDICT_DRIFTS, false);
    job = take(&agenda, 3, 60);
    assert_true(job.blames);
    end(&agenda, job, VERDICT_DRIFTS, false);
    end(&agenda, take(&agenda, 0, 50), VERDICT_REPRODUCIBLE, false);
    end(&agenda, take(&agenda, 1, 40), VERDICT_REPRODUCIBLE, false);
    assert_false(agenda_next(&agenda, &job, 0));
    end(&agenda, take(&agenda, 2, 30), VERDICT_REPRODUCIBLE, true);
    assert_false(agenda_next(&agenda, &job, 20));
    agenda_free(&agenda);
    suite_summary_free(&suite);
}

TEST(first_runs_get_half_the_budget_to_themselves)
{
    suite_summary suite = {0};
    LIST_ADD(suite.tests, waiting(1, 1, 1));
    for (uint32_t i = 0; i < 2; i++)
        LIST_ADD(suite.tests, (test_result){.status = TEST_NOT_RUN});
    suite_agenda agenda = {&suite.tests, .budget = 100, .workers = 4};
    assert_true(take(&agenda, 1, 51).is_probe);
    assert_false(take(&agenda, 0, 49).is_probe);
    assert_true(take(&agenda, 2, 48).is_probe);
    agenda_free(&agenda);
    suite_summary_free(&suite);
}

TEST(a_small_budget_goes_to_a_few_tests_that_can_reach_a_verdict)
{
    suite_summary suite = {0};
    for (uint64_t site = 1; site <= 50; site++)
        LIST_ADD(suite.tests, waiting(2, site, 1));
    suite_agenda agenda = {&suite.tests, .budget = 80, .workers = 1};
    assert_true(take(&agenda, 0, 80).seconds == 50);
    assert_true(take(&agenda, 1, 30).seconds == 30);
    agenda_free(&agenda);
    suite_summary_free(&suite);
}

TEST(a_sweep_that_cannot_end_in_time_starves_no_other_test)
{
    suite_summary suite = {0};
    LIST_ADD(suite.tests, waiting(17, 1, 9));
    LIST_ADD(suite.tests, waiting(1, 10, 1));
    LIST_ADD(suite.tests, (test_result){.status = TEST_NOT_RUN});
    LIST_ADD(suite.tests, waiting(2, 10, 1));
    suite_agenda agenda = {&suite.tests, .budget = 300, .workers = 4};
    assert_false(take(&agenda, 1, 140).is_probe);
    assert_true(take(&agenda, 2, 140).is_probe);
    assert_false(take(&agenda, 0, 140).is_probe);
    agenda_end(&agenda, &(suite_job){.test = 0});
    assert_false(take(&agenda, 3, 100).is_probe);
    assert_false(agenda_next(&agenda, &(suite_job){0}, 100));
    agenda_free(&agenda);

    /* Where all are that slow, one sweep is better than none. */
    suite.tests.items[1].profile.seconds = suite.tests.items[3].profile.seconds = 17;
    agenda = (suite_agenda){&suite.tests, .budget = 300, .workers = 4};
    assert_false(take(&agenda, 0, 140).is_probe);
    assert_true(take(&agenda, 2, 140).is_probe);
    agenda_free(&agenda);
    suite_summary_free(&suite);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_goes_first_to_new_sites),
        cmocka_unit_test(a_sweep_that_cannot_end_in_time_starves_no_other_test),
        cmocka_unit_test(first_runs_get_half_the_budget_to_themselves),
        cmocka_unit_test(a_small_budget_goes_to_a_few_tests_that_can_reach_a_verdict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
