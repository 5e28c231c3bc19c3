/* Judges sweeps whose runs are made up here, each of which has printed one line. */
#include "sweep/judge/summary.h"
#include "sweep/store/runs.h"
#include "tests/sweep/compare/simulation.h"

#define USUAL "energy 2.000000\n"
#define NEARLY "energy 2.000002\n" /* a relative error of 1e-6 */

enum { RUNS = 4, SAW_OPENMP = RIFFLE_SAW_RUNTIME | RIFFLE_SAW_REGION | RIFFLE_SAW_FREE_TEAM };

static sweep_description description;
static sweep_summary summary;

/* What `made` leaves open is as in an OpenMP program that ends well. It replaces any run of its index. */
static void put_run(simulation *sweep, riffle_config config, uint32_t index, const char *printed, run made)
{
    object_writer writer = object_begin(&sweep->store);
    object_append(&writer, printed, strlen(printed));
    made.outputs.items =
        &(run_output){OUTPUT_STDOUT, "standard output", TYPE_TEXT, .values = object_end(&writer)};
    made.outputs.count = 1;
    made.team = config == RIFFLE_CONFIG_GEOMETRY ? 64 >> index : USUAL_TEAM;
    made.token = (riffle_token){config, .team = made.team, .seed = index};
    made.index = index;
    made.saw = made.saw ? made.saw : SAW_OPENMP;
    store_add_run(&sweep->store, &made);
}

static void put_steady_sweep(simulation *sweep)
{
    description = (sweep_description){.format = STORE_FORMAT,
                                      .command = "./solver",
                                      .runs = RUNS,
                                      .configs = {false, true, true, true, true},
                                      .tolerance = -1,
                                      .absolute_tolerance = -1};
    put_run(sweep, RIFFLE_CONFIG_BASELINE, 0, USUAL, (run){0});
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_LOOP; config++)
        for (uint32_t index = 0; index < RUNS; index++)
            put_run(sweep, config, index, USUAL, (run){0});
}

static const config_summary *found_in(riffle_config config)
{
    return &summary.configs.items[config - RIFFLE_CONFIG_REPEAT];
}

static void assert_ruling(ruling made, verdict expected, ruling_ground ground, int32_t status)
{
    assert_int_equal(made.verdict, expected);
    assert_int_equal(made.ground, ground);
    assert_int_equal(ruling_exit_status(made), status);
}

static void assert_judged(simulation *sweep, verdict expected, ruling_ground ground, int32_t status)
{
    summary_free(&summary);
    assert_true(summary_make(&summary, &sweep->store, &description, &(problem){0}));
    assert_ruling(summary.conclusion.ruling, expected, ground, status);
}

SIMULATION(runs_that_agree_pass_and_what_had_nothing_to_vary_is_listed)
{
    put_steady_sweep(sweep);
    assert_judged(sweep, VERDICT_REPRODUCIBLE, GROUND_COMPARISON, 0);
    assert_int_equal(found_in(RIFFLE_CONFIG_SCHEDULE)->runs, RUNS);
    assert_int_equal(found_in(RIFFLE_CONFIG_SCHEDULE)->distinct, 1);
    assert_int_equal(found_in(RIFFLE_CONFIG_LOOP)->ruling.verdict, VERDICT_UNTESTED);
    assert_int_equal(summary.conclusion.not_tested.count, 1);
    assert_true(starts_with(summary.conclusion.not_tested.items[0], "loop: no loop"));
    assert_true(summary.conclusion.is_complete);
}

SIMULATION(the_worst_configuration_decides_and_names_its_smallest_team)
{
    put_steady_sweep(sweep);
    put_run(sweep, RIFFLE_CONFIG_SCHEDULE, 3, NEARLY, (run){0});
    put_run(sweep, RIFFLE_CONFIG_GEOMETRY, 0, "energy lost\n", (run){0});
    put_run(sweep, RIFFLE_CONFIG_GEOMETRY, 2, "energy lost\n", (run){0});
    assert_judged(sweep, VERDICT_DIVERGES, GROUND_COMPARISON, 1);
    assert_int_equal(found_in(RIFFLE_CONFIG_REPEAT)->ruling.verdict, VERDICT_REPRODUCIBLE);
    assert_int_equal(found_in(RIFFLE_CONFIG_SCHEDULE)->ruling.verdict, VERDICT_DRIFTS);
    assert_int_equal(found_in(RIFFLE_CONFIG_SCHEDULE)->worst.seed, 3);
    assert_int_equal(found_in(RIFFLE_CONFIG_GEOMETRY)->smallest_team, 16);
    assert_int_equal(summary.worst.team, 16);

    put_run(sweep, RIFFLE_CONFIG_SCHEDULE, 1, "", (run){.outcome = RUN_TIMED_OUT, .message = "hangs"});
    assert_judged(sweep, VERDICT_FAILS, GROUND_COMPARISON, 1);
    assert_string_equal(summary.conclusion.detail, "hangs");
    assert_int_equal(found_in(RIFFLE_CONFIG_SCHEDULE)->failures, 1);
}

SIMULATION(either_tolerance_passes_a_drift_and_the_advised_one_is_enough)
{
    put_steady_sweep(sweep);
    put_run(sweep, RIFFLE_CONFIG_SCHEDULE, 1, NEARLY, (run){0});
    assert_judged(sweep, VERDICT_DRIFTS, GROUND_COMPARISON, 1);
    assert_true(found_in(RIFFLE_CONFIG_SCHEDULE)->digits == 6);
    assert_true(summary.advice.covering >= 1e-6 && summary.advice.covering <= 1.1e-6);

    description.tolerance = summary.advice.covering;
    assert_judged(sweep, VERDICT_DRIFTS, GROUND_COMPARISON, 0);
    assert_true(found_in(RIFFLE_CONFIG_SCHEDULE)->ruling.is_tolerated);
    description.tolerance = 9e-7;
    assert_judged(sweep, VERDICT_DRIFTS, GROUND_COMPARISON, 1);
    description.absolute_tolerance = 3e-6;
    assert_judged(sweep, VERDICT_DRIFTS, GROUND_COMPARISON, 0);

    put_run(sweep, RIFFLE_CONFIG_SCHEDULE, 2, "energy nan\n", (run){0});
    assert_judged(sweep, VERDICT_DRIFTS, GROUND_COMPARISON, 1);
    assert_true(summary.advice.covering < 0);
}

SIMULATION(plain_reruns_can_fail_a_sweep_but_never_pass_it)
{
    put_steady_sweep(sweep);
    description.configs[RIFFLE_CONFIG_GEOMETRY] = description.configs[RIFFLE_CONFIG_SCHEDULE] = false;
    assert_judged(sweep, VERDICT_UNTESTED, GROUND_COMPARISON, 3);
    put_run(sweep, RIFFLE_CONFIG_REPEAT, 2, NEARLY, (run){0});
    assert_judged(sweep, VERDICT_DRIFTS, GROUND_COMPARISON, 1);
    description.tolerance = 1e-3;
    assert_judged(sweep, VERDICT_UNTESTED, GROUND_COMPARISON, 3);
}

SIMULATION(a_failing_baseline_is_a_finding_only_if_the_plain_run_works)
{
    put_steady_sweep(sweep);
    run crashed = {.outcome = RUN_FAILED, .message = "crashes"};
    put_run(sweep, RIFFLE_CONFIG_BASELINE, 0, "", crashed);
    assert_judged(sweep, VERDICT_FAILS, GROUND_COMPARISON, 1);
    assert_int_equal(summary.worst.config, RIFFLE_CONFIG_BASELINE);
    put_run(sweep, RIFFLE_CONFIG_REPEAT, 0, "", crashed);
    assert_judged(sweep, VERDICT_UNTESTED, GROUND_COMPARISON, 3);
    assert_string_equal(summary.conclusion.detail, "the program fails when run plainly: crashes");
}

SIMULATION(a_gap_or_a_race_in_one_run_counts_unless_it_is_allowed_or_of_format_1)
{
    put_steady_sweep(sweep);
    put_run(sweep, RIFFLE_CONFIG_GEOMETRY, 1, USUAL, (run){.gaps = {(char *[]){"a pool"}, 1}});
    assert_judged(sweep, VERDICT_UNTESTED, GROUND_GAP, 3);
    assert_string_equal(summary.conclusion.detail, "a gap is left: a pool");
    description.allows_gaps = true;
    assert_judged(sweep, VERDICT_REPRODUCIBLE, GROUND_COMPARISON, 0);
    assert_false(summary.conclusion.is_complete);

    race_access store = {{"a.c", 7, "main"}, 8, .writes = true};
    put_run(sweep, RIFFLE_CONFIG_SCHEDULE, 2, USUAL, (run){.races = {&(race){.accesses = {store, store}}, 1}});
    assert_judged(sweep, VERDICT_FAILS, GROUND_RACE, 1);
    assert_int_equal(summary.conclusion.races.items[0].token.seed, 2);
    description.allows_races = true;
    assert_judged(sweep, VERDICT_REPRODUCIBLE, GROUND_COMPARISON, 0);
    description.allows_gaps = description.allows_races = false;
    description.format = 1;
    assert_judged(sweep, VERDICT_REPRODUCIBLE, GROUND_COMPARISON, 0);
}

static void assert_after_search(sweep_evidence searched, char *gap, verdict expected, ruling_ground ground,
                                int32_t status, const char *detail)
{
    conclusion reached =
        summary_conclude_search(&summary, searched, "farther", &(string_list){&gap, gap != NULL});
    assert_ruling(reached.ruling, expected, ground, status);
    assert_true(starts_with(reached.detail, detail));
    conclusion_free(&reached);
}

SIMULATION(a_search_adds_to_what_the_sweep_saw_under_the_same_rule)
{
    put_steady_sweep(sweep);
    put_run(sweep, RIFFLE_CONFIG_SCHEDULE, 1, NEARLY, (run){0});
    description.tolerance = 1e-3;
    assert_judged(sweep, VERDICT_DRIFTS, GROUND_COMPARISON, 0);
    sweep_evidence nothing = {0}, beyond = {VERDICT_DRIFTS, .exceeds_tolerance = true};
    assert_after_search(nothing, NULL, VERDICT_DRIFTS, GROUND_COMPARISON, 0, "standard output");
    assert_after_search(nothing, "a pool", VERDICT_UNTESTED, GROUND_GAP, 3, "a gap is left: a pool");
    assert_after_search((sweep_evidence){.has_race = true}, NULL, VERDICT_DRIFTS, GROUND_RACE, 1,
                        "standard output");
    assert_after_search((sweep_evidence){.leaves_bound = true}, NULL, VERDICT_FAILS, GROUND_BOUND, 1,
                        "a tracked");
    assert_after_search((sweep_evidence){.compared = VERDICT_DIVERGES}, NULL, VERDICT_DIVERGES,
                        GROUND_COMPARISON, 1, "farther");

    put_run(sweep, RIFFLE_CONFIG_GEOMETRY, 1, USUAL, (run){.gaps = {(char *[]){"a pool"}, 1}});
    assert_judged(sweep, VERDICT_UNTESTED, GROUND_GAP, 3);
    assert_after_search(beyond, NULL, VERDICT_DRIFTS, GROUND_COMPARISON, 1, "standard output");
}

SIMULATION(an_output_that_is_lost_is_an_error_and_no_verdict)
{
    put_steady_sweep(sweep);
    put_run(sweep, RIFFLE_CONFIG_SCHEDULE, 1, NEARLY, (run){0});
    const run *drifted = store_find_run(&sweep->store, RIFFLE_CONFIG_SCHEDULE, 1);
    char *path = store_path(&sweep->store, "objects/%s", drifted->outputs.items->values.text);
    assert_int_equal(remove(path), 0);
    problem found = {0};
    summary_free(&summary);
    assert_false(summary_make(&summary, &sweep->store, &description, &found));
    assert_non_null(strstr(found.message, path));
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_simulated(runs_that_agree_pass_and_what_had_nothing_to_vary_is_listed),
        cmocka_unit_test_simulated(the_worst_configuration_decides_and_names_its_smallest_team),
        cmocka_unit_test_simulated(either_tolerance_passes_a_drift_and_the_advised_one_is_enough),
        cmocka_unit_test_simulated(plain_reruns_can_fail_a_sweep_but_never_pass_it),
        cmocka_unit_test_simulated(a_failing_baseline_is_a_finding_only_if_the_plain_run_works),
        cmocka_unit_test_simulated(a_gap_or_a_race_in_one_run_counts_unless_it_is_allowed_or_of_format_1),
        cmocka_unit_test_simulated(a_search_adds_to_what_the_sweep_saw_under_the_same_rule),
        cmocka_unit_test_simulated(an_output_that_is_lost_is_an_error_and_no_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
