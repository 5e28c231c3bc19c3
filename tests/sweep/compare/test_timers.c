#include "tests/sweep/compare/simulation.h"

#include <math.h>

/* Another team reads the clock more or less often, so its timers differ from the baseline's. */
static double time_work(simulated_run *now)
{
    double began = read_clock(now);
    for (uint32_t thread = 0; thread < now->team; thread++)
        read_clock(now);
    return read_clock(now) - began;
}

static double result_of(const simulated_run *now)
{
    return now->is_planted ? 2.5001 : 2.5;
}

static void mislabels_its_values(simulated_run *now)
{
    double seconds = time_work(now);
    fprintf(STANDARD_OUTPUT(now), "energy %.6f time %.4f rate %.4f\n", seconds, result_of(now), 1e3 / seconds);
}

SIMULATION(timers_and_rates_are_found_whatever_their_labels)
{
    assert_finds_only_planted(sweep, mislabels_its_values, VERDICT_DRIFTS,
                              "standard output, line 1: 2.5000 became 2.5001");
    assert_int_equal(sweep->against.outputs[0].timer_count, 2);
    assert_int_equal(sweep->against.outputs[0].values, 1);
    assert_false(reference_has_only_timings(&sweep->against));
}

static void changes_its_units(simulated_run *now)
{
    double seconds = time_work(now);
    if (seconds < 0.02)
        fprintf(STANDARD_OUTPUT(now), "took %.0f us for sum %.4f\n", 1e6 * seconds, result_of(now));
    else
        fprintf(STANDARD_OUTPUT(now), "took %.4f seconds for sum %.4f\n", seconds, result_of(now));
}

SIMULATION(a_timers_unit_may_change_with_it)
{
    assert_finds_only_planted(sweep, changes_its_units, VERDICT_DRIFTS,
                              "standard output, line 1: 2.5000 became 2.5001");
}

static void seeds_from_the_clock(simulated_run *now)
{
    fprintf(STANDARD_OUTPUT(now), "estimate %.6f\n", 3 + fabs(sin(1e7 * time_work(now))));
}

SIMULATION(a_result_that_is_seeded_from_the_clock_is_compared)
{
    assert_int_equal(sweep_teams(sweep, seeds_from_the_clock, false)->verdict, VERDICT_DRIFTS);
    assert_true(sweep->against.timers.doubts.has_seeded);
}

static void reads_the_same_times(simulated_run *now)
{
    read_clock(now);
    fprintf(STANDARD_OUTPUT(now), "scaled %.6f\n", read_clock(now) * (now->is_planted ? 2 : 1));
}

SIMULATION(a_timer_is_compared_between_runs_that_read_the_same_times)
{
    assert_finds_only_planted(sweep, reads_the_same_times, VERDICT_DRIFTS,
                              "standard output, line 1: 0.001000 became 0.002000");
}

static void prints_only_timings(simulated_run *now)
{
    fprintf(STANDARD_OUTPUT(now), "Benchmark, %u threads\ntook %.6f s\n", now->team, time_work(now));
}

SIMULATION(timers_and_ids_alone_are_no_result)
{
    sweep_teams(sweep, prints_only_timings, false);
    assert_true(reference_has_only_timings(&sweep->against));
}

static void prints_times_within_words(simulated_run *now)
{
    double seconds = time_work(now);
    fprintf(STANDARD_OUTPUT(now), "took %.0fus in job%u_%.0fms, sum %.4f\n", 1e6 * seconds, now->process,
            1e5 * seconds, result_of(now));
}

SIMULATION(a_timer_may_equal_a_process_id_by_chance)
{
    for (sweep->unlucky = sweep->made; sweep->unlucky < sweep->made + SIMULATED_RUNS; sweep->unlucky++)
        assert_finds_only_planted(sweep, prints_times_within_words, VERDICT_DRIFTS,
                                  "standard output, line 1: 2.5000 became 2.5001");
}

static void prints_one_count(simulated_run *now)
{
    fprintf(STANDARD_OUTPUT(now), "found 1229 in %.6f s\n", time_work(now));
}

static void prints_only_its_id(simulated_run *now)
{
    fprintf(STANDARD_OUTPUT(now), "job %u took %.6f s\n", now->process, time_work(now));
}

SIMULATION(a_result_may_equal_a_process_id_by_chance)
{
    sweep->unlucky = sweep->made;
    sweep_teams(sweep, prints_one_count, false);
    assert_false(reference_has_only_timings(&sweep->against));
    sweep_teams(sweep, prints_only_its_id, false);
    assert_true(reference_has_only_timings(&sweep->against));
}

static void reports_progress(simulated_run *now)
{
    FILE *out = STANDARD_OUTPUT(now);
    double last = read_clock(now);
    for (uint32_t step = 1; step <= 40; step++) {
        time_work(now);
        double time = read_clock(now);
        if (time - last > 0.09) {
            fprintf(out, "step %u residual %.8f\n", step, (step == 3 ? result_of(now) : 2) / step);
            last = time;
        }
    }
    fputs("done\n", out);
}

SIMULATION(a_progress_line_that_the_baseline_lacks_is_held_against_the_fast_control)
{
    assert_finds_only_planted(sweep, reports_progress, VERDICT_DRIFTS,
                              "standard output, line 1: 0.83333333 became 0.83336667");
    assert_int_equal(sweep->against.outputs[0].progress_lines, 4);
}

static void writes_a_record(simulated_run *now)
{
    fwrite((double[]){1.25, time_work(now), result_of(now)}, sizeof(double), 3,
           NEW_FILE(now, TYPE_F64, "record"));
}

static void writes_an_untyped_record(simulated_run *now)
{
    writes_a_record(now);
    now->made.outputs.items[0].type = TYPE_UNSTATED;
}

SIMULATION(a_timer_is_found_in_a_binary_file)
{
    assert_finds_only_planted(sweep, writes_a_record, VERDICT_DRIFTS,
                              "record[2]: 2.5 became 2.5001000000000002");
    assert_int_equal(sweep->against.outputs[0].timer_count, 1);
    assert_int_equal(sweep_teams(sweep, writes_an_untyped_record, false)->verdict, VERDICT_REPRODUCIBLE);
    assert_int_not_equal(sweep_teams(sweep, writes_an_untyped_record, true)->verdict, VERDICT_REPRODUCIBLE);
}

static void copies_work_that_a_timer_sized(simulated_run *now)
{
    double values[] = {time_work(now), 2.5};
    fwrite(values, sizeof values, 1, open_output(now, OUTPUT_GPU, format_text("app.cu:9"), TYPE_F64));
}

SIMULATION(nothing_that_a_gpu_computed_is_a_timer)
{
    sweep_teams(sweep, copies_work_that_a_timer_sized, false);
    assert_int_equal(sweep->against.outputs[0].timer_count, 0);
}

static void compresses_a_timer(simulated_run *now)
{
    fprintf(NEW_FILE(now, TYPE_UNSTATED, "log.gz"), "\x1f\x8b\x08%c%.6f", 0, time_work(now));
}

SIMULATION(a_compressed_timer_is_a_gap)
{
    assert_int_equal(sweep_teams(sweep, compresses_a_timer, false)->verdict, VERDICT_REPRODUCIBLE);
    assert_non_null(strstr(sweep->found.gap, "'log.gz', which is compressed"));
}

/* With the large team, the last line has another wording. */
static void logs_its_memory(simulated_run *now)
{
    FILE *log = STANDARD_ERROR(now);
    double printed = read_clock(now);
    for (uint32_t step = 1; step <= 8; step++) {
        double time = read_clock(now);
        if (step > 1 && step < 8 && time < printed + 1)
            continue;
        uint32_t memory = 10 * step * now->team;
        fprintf(log, memory < 1000 ? "%uMb " : "%u.5Gb ", memory < 1000 ? memory : memory / 1000);
        fprintf(log, "%.1f%% done\n", 12.5 * step);
        printed = time;
    }
}

SIMULATION(a_progress_line_of_a_log_is_not_taken_for_the_last)
{
    assert_int_equal(sweep_teams(sweep, logs_its_memory, false)->verdict, VERDICT_REPRODUCIBLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_simulated(a_progress_line_of_a_log_is_not_taken_for_the_last),
        cmocka_unit_test_simulated(timers_and_rates_are_found_whatever_their_labels),
        cmocka_unit_test_simulated(a_timers_unit_may_change_with_it),
        cmocka_unit_test_simulated(a_result_that_is_seeded_from_the_clock_is_compared),
        cmocka_unit_test_simulated(a_timer_is_compared_between_runs_that_read_the_same_times),
        cmocka_unit_test_simulated(timers_and_ids_alone_are_no_result),
        cmocka_unit_test_simulated(a_timer_may_equal_a_process_id_by_chance),
        cmocka_unit_test_simulated(a_result_may_equal_a_process_id_by_chance),
        cmocka_unit_test_simulated(a_progress_line_that_the_baseline_lacks_is_held_against_the_fast_control),
        cmocka_unit_test_simulated(a_timer_is_found_in_a_binary_file),
        cmocka_unit_test_simulated(nothing_that_a_gpu_computed_is_a_timer),
        cmocka_unit_test_simulated(a_compressed_timer_is_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
