#include "scheduler/philox.h"
#include "tests/sweep/compare/simulation.h"

static void write_result(FILE *file, const simulated_run *now, uint32_t which)
{
    fprintf(file, "%u.%u\n", which, now->is_planted && which == 2 ? 6 : 5);
}

static void names_by_its_ids(simulated_run *now)
{
    for (uint32_t part = 1; part <= 4; part++)
        write_result(NEW_FILE(now, TYPE_TEXT, "t%u/part%u.%u", now->team, part, now->process), now, part);
}

SIMULATION(a_name_may_hold_the_team_size_and_a_process_id)
{
    assert_finds_only_planted(sweep, names_by_its_ids, VERDICT_DRIFTS,
                              "t8/part2.70000, line 1: 2.5 became 2.6");
}

static void names_by_the_clock(simulated_run *now)
{
    for (uint32_t part = 1; part <= 3; part++) {
        for (uint32_t thread = 0; thread < now->team; thread++)
            read_clock(now);
        write_result(NEW_FILE(now, TYPE_TEXT, "dump-%.0f.txt", 1e6 * read_clock(now)), now, part);
    }
}

SIMULATION(files_that_are_named_by_the_clock_are_paired_in_order)
{
    assert_finds_only_planted(sweep, names_by_the_clock, VERDICT_DRIFTS,
                              "dump-17000.txt, line 1: 2.5 became 2.6");
    assert_int_equal(sweep->against.names[0].kind, NAME_FOLLOWS_CLOCK);
}

static FILE *new_random_file(simulated_run *now, uint32_t which)
{
    return NEW_FILE(now, TYPE_TEXT, "tmp.x%08x.out", (uint32_t)riffle_mix(now->process, which));
}

static void names_at_random(simulated_run *now)
{
    for (uint32_t part = 1; part <= 3; part++)
        write_result(new_random_file(now, part), now, part);
}

static void changes_two_random_files(simulated_run *now)
{
    for (uint32_t part = 1; part <= 2; part++)
        fprintf(new_random_file(now, part), "%u.%u\n", part, now->is_planted);
}

SIMULATION(files_with_random_names_are_paired_by_content_or_are_a_gap)
{
    assert_int_equal(sweep_teams(sweep, names_at_random, false)->verdict, VERDICT_REPRODUCIBLE);
    assert_null(sweep->found.gap);
    assert_non_null(strstr(sweep_teams(sweep, names_at_random, true)->example, "2.5 became 2.6"));
    assert_int_equal(sweep_teams(sweep, changes_two_random_files, true)->verdict, VERDICT_REPRODUCIBLE);
    assert_non_null(strstr(sweep->found.gap, "files whose names vary"));
}

static void logs_its_id_under_a_random_name(simulated_run *now)
{
    fprintf(new_random_file(now, 1), "process %u finds 2.5\n", now->process);
}

static void saves_a_key(simulated_run *now)
{
    fprintf(new_random_file(now, 1), "key %u\n", (uint32_t)riffle_mix(now->process, 9));
}

SIMULATION(a_file_with_a_random_name_is_a_gap_only_if_its_results_are_random)
{
    assert_int_equal(sweep_teams(sweep, logs_its_id_under_a_random_name, false)->verdict, VERDICT_REPRODUCIBLE);
    assert_null(sweep->found.gap);
    assert_int_equal(sweep_teams(sweep, saves_a_key, false)->verdict, VERDICT_REPRODUCIBLE);
    assert_non_null(strstr(sweep->found.gap, "random contents"));
}

static void adds_a_file(simulated_run *now)
{
    for (uint32_t step = 1; step <= 1U + now->is_planted; step++)
        fputs("1.5\n", NEW_FILE(now, TYPE_TEXT, "step%u", step));
}

static void renames_a_file(simulated_run *now)
{
    fputs("1.5\n", NEW_FILE(now, TYPE_TEXT, "step%u", now->is_planted ? 11 : 10));
}

SIMULATION(a_file_that_only_one_run_has_is_a_difference)
{
    assert_finds_only_planted(sweep, adds_a_file, VERDICT_DIVERGES,
                              "step2 appears, which the reference run lacks");
    assert_finds_only_planted(sweep, renames_a_file, VERDICT_DIVERGES, "step10 is missing");
}

static void saves_by_the_clock(simulated_run *now)
{
    for (uint32_t step = 1; step <= 4; step++) {
        for (uint32_t thread = 0; thread < now->team; thread++)
            read_clock(now);
        if (read_clock(now) > 0.03)
            fputs("1.5\n", NEW_FILE(now, TYPE_TEXT, "checkpoint%u", step));
    }
}

SIMULATION(files_that_are_written_by_the_clock_are_a_gap)
{
    assert_int_equal(sweep_teams(sweep, saves_by_the_clock, false)->verdict, VERDICT_REPRODUCIBLE);
    assert_non_null(strstr(sweep->found.gap, "files that are written by the clock"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_simulated(a_name_may_hold_the_team_size_and_a_process_id),
        cmocka_unit_test_simulated(files_that_are_named_by_the_clock_are_paired_in_order),
        cmocka_unit_test_simulated(a_file_with_a_random_name_is_a_gap_only_if_its_results_are_random),
        cmocka_unit_test_simulated(files_with_random_names_are_paired_by_content_or_are_a_gap),
        cmocka_unit_test_simulated(a_file_that_only_one_run_has_is_a_difference),
        cmocka_unit_test_simulated(files_that_are_written_by_the_clock_are_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
