/* What a program says of its threads and cores, in some runs only. */
#include "tests/sweep/compare/simulation.h"

static void warns_of_a_large_team(simulated_run *now)
{
    FILE *out = STANDARD_OUTPUT(now);
    if (now->team > 16)
        fputs("\nWARNING: Oversubscribing the 16 cores.\n         Expect a slow run.\n\n", out);
    else
        fputs("Pinning threads\n", out);
    fprintf(out, "team of %u\nenergy %.4f\n", now->team, now->is_planted ? 2.5001 : 2.5);
    if (now->team == USUAL_TEAM)
        fputs("Hint: try more threads\n", out);
}

SIMULATION(a_remark_is_a_gap_and_what_follows_is_compared)
{
    assert_int_equal(sweep_teams(sweep, warns_of_a_large_team, false)->verdict, VERDICT_REPRODUCIBLE);
    assert_non_null(strstr(sweep->found.gap, "only some runs print, as in: Pinning threads;"));
    assert_int_equal(sweep_teams(sweep, warns_of_a_large_team, true)->verdict, VERDICT_DRIFTS);
    assert_non_null(strstr(sweep->found.example, "2.5000 became 2.5001"));
}

static const char *usual_text, *planted_text;

static void prints_its_text(simulated_run *now)
{
    fprintf(STANDARD_OUTPUT(now), now->is_planted ? planted_text : usual_text, now->team);
}

SIMULATION(a_result_that_names_threads_is_no_remark)
{
    static const char *const texts[][2] = {
        {"OpenMP check passed\n", "OpenMP check failed\n"},
        {"%u threads: ok\n", "%u threads: the grid has holes in it\n"},
        {"%u threads found 143\n", "%u threads found 142\n"},
        {"CPU and GPU agree\n", "ERROR: the results differ\n"},
        {"done\n", "thread 3 lost an update\ndone\n"},
        {"done\n", "the threads are off by 1.5e-3\ndone\n"},
        {"done\n", "too many threads\nnot converged\ndone\n"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        usual_text = texts[i][0];
        planted_text = texts[i][1];
        assert_int_equal(sweep_teams(sweep, prints_its_text, true)->verdict, VERDICT_DIVERGES);
    }
}

static void logs_more_with_one_team(simulated_run *now)
{
    double began = read_clock(now);
    for (uint32_t thread = 0; thread < now->team; thread++)
        read_clock(now);
    fprintf(STANDARD_OUTPUT(now), "%sCPU time %.4f\n", now->is_planted ? "Aligned\n" : "",
            read_clock(now) - began);
}

SIMULATION(a_timer_of_the_processor_is_no_remark)
{
    assert_finds_only_planted(sweep, logs_more_with_one_team, VERDICT_DIVERGES,
                              "standard output, line 1: 'CPU' became 'Aligned'");
    assert_null(sweep->found.gap);
}

static uint32_t recorded; /* 0 for the team's size */

static void has_an_attribute(simulated_run *now)
{
    fputs("energy 2.5\n", STANDARD_OUTPUT(now));
    if (now->is_planted)
        return;
    fprintf(NEW_FILE(now, TYPE_TEXT, "mean.nc"), "%u\n", recorded ? recorded : now->team);
    now->made.outputs.items[1].member = format_text("@count");
}

SIMULATION(only_a_member_that_holds_the_team_may_be_missing)
{
    assert_int_equal(sweep_teams(sweep, has_an_attribute, true)->verdict, VERDICT_REPRODUCIBLE);
    recorded = USUAL_TEAM;
    assert_int_equal(sweep_teams(sweep, has_an_attribute, true)->verdict, VERDICT_DIVERGES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_simulated(a_timer_of_the_processor_is_no_remark),
        cmocka_unit_test_simulated(only_a_member_that_holds_the_team_may_be_missing),
        cmocka_unit_test_simulated(a_remark_is_a_gap_and_what_follows_is_compared),
        cmocka_unit_test_simulated(a_result_that_names_threads_is_no_remark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
