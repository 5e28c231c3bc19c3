#include "sweep/judge/quantities.h"
#include "tests/sweep/compare/simulation.h"

static quantity_list listed;

static void list_quantities(simulation *sweep, void (*program)(simulated_run *))
{
    sweep_teams(sweep, program, true);
    tally_list tallies = quantities_take(&sweep->against);
    quantity_list_free(&listed);
    listed = quantities_conclude(&tallies, &(tally_list){0});
}

static const quantity *expect(const char *name, verdict wanted)
{
    size_t place = 0;
    while (place < listed.count && strcmp(listed.items[place].name, name) != 0)
        place++;
    assert_true(place < listed.count);
    assert_int_equal(listed.items[place].verdict, wanted);
    return &listed.items[place];
}

/* What is printed without and with the planted difference. */
static const char *texts[2];

static void prints(simulated_run *now)
{
    fputs(texts[now->is_planted], STANDARD_OUTPUT(now));
}

static void list_for_texts(simulation *sweep, const char *expected, const char *found)
{
    texts[0] = expected;
    texts[1] = found;
    list_quantities(sweep, prints);
}

SIMULATION(each_quantity_has_its_own_verdict_and_the_worst_comes_first)
{
    list_for_texts(sweep, "cells = 40\nheat = 2.000000000\nleft = 1e-16\nhits = 7\n",
                   "cells = 40\nheat = 2.000000002\nleft = 3e-16\nhits = 8\n");
    static const char *const order[] = {"hits", "left", "heat", "cells"};
    assert_int_equal(listed.count, COUNT_OF(order));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_string_equal(listed.items[i].name, order[i]);
    assert_string_equal(expect("hits", VERDICT_DIVERGES)->detail, "line 4: 7 became 8");
    assert_true(quantity_is_noise(expect("left", VERDICT_DRIFTS)));
    assert_true(expect("heat", VERDICT_DRIFTS)->digits == 9);
    assert_int_equal(expect("heat", VERDICT_DRIFTS)->worst.team, 32);
    assert_string_equal(expect("cells", VERDICT_REPRODUCIBLE)->output, "stdout");
}

SIMULATION(a_value_near_zero_is_held_against_its_quantitys_scale)
{
    list_for_texts(sweep, "f = 3.0 -3.0 1e-12 0.0 9.97e36\n", "f = 3.0 -3.0 3e-12 0.0 9.97e36\n");
    const quantity *force = expect("f", VERDICT_DRIFTS);
    assert_true(fabs(force->max_rel_error - 2) < 1e-9 && fabs(force->scale - 2) < 1e-9 && force->digits == 12);
    assert_true(force->values == 5 && force->values_differing == 1);
}

static void prints_ids(simulated_run *now)
{
    double start = read_clock(now);
    FILE *file = NEW_FILE(now, TYPE_TEXT, "part_1_%u.txt", now->process);
    fprintf(file, "threads = %u\nseconds = %.6f\nmass = 2.5\n", now->team, read_clock(now) - start);
}

SIMULATION(timers_and_ids_are_no_quantities_and_no_part_of_a_name)
{
    list_quantities(sweep, prints_ids);
    assert_int_equal(listed.count, 1);
    assert_string_equal(expect("mass", VERDICT_REPRODUCIBLE)->output, "part_1_*.txt");
}

SIMULATION(quantities_are_still_compared_after_a_text_falls_out_of_step)
{
    list_for_texts(sweep, "it change\n1 0.5\n2 0.25\nheat = 2.000\nmass = 1.5\nsum 0a1b2c3d\n",
                   "it change\n1 0.5\n2 0.25\n3 0.125\nheat = 2.002\nmass = 1.5\nsum 0a1b2c3e\n");
    assert_string_equal(expect("change", VERDICT_DIVERGES)->detail, "2 values became 3");
    assert_true(expect("heat", VERDICT_DRIFTS)->digits == 3);
    expect("mass", VERDICT_REPRODUCIBLE);
    expect("sum", VERDICT_DIVERGES);
    expect("(text)", VERDICT_DIVERGES);
}

static void words_its_team_anew(simulated_run *now)
{
    fprintf(STANDARD_OUTPUT(now), now->is_planted ? "crowded by %u\nmass = 1.5\n" : "workers: %u\nmass = 1.5\n",
            now->team);
}

SIMULATION(a_thread_count_does_not_diverge_with_the_words_around_it)
{
    list_quantities(sweep, words_its_team_anew);
    expect("(text)", VERDICT_DIVERGES);
    for (size_t i = 1; i < listed.count; i++)
        assert_false(quantity_has_moved(&listed.items[i]));
    expect("mass", VERDICT_REPRODUCIBLE);
}

SIMULATION(a_change_of_order_alone_is_told_apart)
{
    list_for_texts(sweep, "cell 1 load 0.5\ncell 2 load 1.5\nmass = 1.5\n",
                   "cell 2 load 1.5\ncell 1 load 0.5\nmass = 1.5\n");
    assert_true(expect("cell", VERDICT_DIVERGES)->is_reordered &&
                expect("load", VERDICT_DIVERGES)->is_reordered);
    expect("mass", VERDICT_REPRODUCIBLE);
    list_for_texts(sweep, "left 0.5\nright 1.5\n", "right 1.5\nleft 0.5\n");
    assert_true(expect("(text)", VERDICT_DIVERGES)->is_reordered);
    expect("left", VERDICT_REPRODUCIBLE);
    list_for_texts(sweep, "left 0.5\nright 1.500\n", "right 1.501\nleft 0.5\n");
    assert_true(expect("(text)", VERDICT_DIVERGES)->is_reordered &&
                expect("right", VERDICT_DRIFTS)->digits > 3);
    list_for_texts(sweep, "left 0.5\nright 1\n", "right 2\nleft 0.5\n");
    assert_false(expect("(text)", VERDICT_DIVERGES)->is_reordered);
    list_for_texts(sweep, "1.5\n2.5\n", "2.5\n1.5\n");
    assert_true(expect("values", VERDICT_DIVERGES)->is_reordered);
    list_for_texts(sweep, "cell 1 load 0.5\ncell 2 load 1.5\n", "cell 2 load 1.5001\ncell 1 load 0.5\n");
    assert_string_equal(expect("load", VERDICT_DIVERGES)->detail,
                        "its lines come in another order, and its values differ too");
    list_for_texts(sweep, "1.5\n2.5\n", "1.5\n2.6\n");
    assert_false(expect("values", VERDICT_DRIFTS)->is_reordered);
}

/* From step 200 on, x errs tenfold more every 100 steps, until it has no digit left. y errs alike throughout.
 */
static double error_at(const simulated_run *now, int32_t step)
{
    return now->is_planted && step >= 200 ? fmin(1e-14 * pow(10, (step - 200) / 100.0), 0.5) : 0;
}

static void prints_a_series(simulated_run *now)
{
    FILE *out = STANDARD_OUTPUT(now);
    for (int32_t step = 0; step < 3000; step += 10)
        fprintf(out, "Step\n%d\n\n  x  y\n%.17g %.17g\n\n", step, 1.5 + error_at(now, step),
                2.5 + now->is_planted * 1e-9);
}

static void add_member(simulated_run *now, const char *member, array_shape shape, const double *values,
                       size_t count)
{
    fwrite(values, sizeof *values, count, NEW_FILE(now, TYPE_F64, "run.h5"));
    run_output *output = &now->made.outputs.items[now->made.outputs.count - 1];
    output->member = copy_text(member);
    output->shape = shape;
    run_output_make_label(output);
}

static void writes_a_series(simulated_run *now)
{
    double steps[300], x[300][2];
    for (int32_t i = 0; i < 300; i++) {
        steps[i] = 10 * i;
        x[i][0] = x[i][1] = 1.5 + error_at(now, 10 * i);
    }
    add_member(now, "Step", (array_shape){1, {300}}, steps, 300);
    add_member(now, "x", (array_shape){2, {300, 2}}, x[0], 600);
    add_member(now, "y", (array_shape){2, {now->is_planted ? 2 : 3, now->is_planted ? 3 : 2}}, steps, 6);
}

static void assert_grows(const quantity *series)
{
    assert_string_equal(series->axis, "Step");
    assert_true(series->onset.step == 200 && fabs(series->onset.tenfold_steps - 100) < 3);
    uint64_t values = 0, differing = 0;
    FOR_EACH(part, series->parts) {
        values += part->values;
        differing += part->values_differing;
    }
    assert_true(values == series->values && differing == series->values_differing &&
                15 * differing == 14 * values);
}

SIMULATION(a_series_says_where_it_starts_to_differ_and_how_fast_that_grows)
{
    list_quantities(sweep, prints_a_series);
    assert_grows(expect("x", VERDICT_DRIFTS));
    assert_true(expect("y", VERDICT_DRIFTS)->onset.tenfold_steps == 0);
    list_quantities(sweep, writes_a_series);
    assert_grows(expect("x", VERDICT_DRIFTS));
    assert_string_equal(expect("y", VERDICT_DIVERGES)->detail, "run.h5:y: f64[3, 2] became f64[2, 3]");
}

static void writes_a_header(simulated_run *now)
{
    FILE *file = NEW_FILE(now, TYPE_UNSTATED, "field");
    fputs("grid", file);
    for (int32_t i = 0; i < 100; i++)
        fwrite(&(float){1 + (float)i / 128 + (now->is_planted && i == 0 ? 1e-3F : 0)}, sizeof(float), 1, file);
}

SIMULATION(a_header_is_no_part_of_a_scale)
{
    list_quantities(sweep, writes_a_header);
    assert_true(fabs(expect("values", VERDICT_DRIFTS)->digits - 3) < 0.2);
}

static void writes_another_file(simulated_run *now)
{
    fputs("mass = 1.5\n", NEW_FILE(now, TYPE_TEXT, now->is_planted ? "crash.txt" : "done.txt"));
}

SIMULATION(a_missing_file_and_a_new_one_both_diverge)
{
    list_quantities(sweep, writes_another_file);
    assert_string_equal(expect("mass", VERDICT_DIVERGES)->detail, "done.txt is missing");
    assert_string_equal(expect("values", VERDICT_DIVERGES)->output, "crash.txt");
}

enum { ROWS = 6000 };

static int32_t planted_row;
static const char *planted_text;

/* Long enough for several blocks, with a header in the middle and a timer after that. */
static void prints_a_long_text(simulated_run *now)
{
    FILE *out = STANDARD_OUTPUT(now);
    double start = read_clock(now);
    for (int32_t row = 0; row < ROWS; row++) {
        if (row % (ROWS / 2) == 0)
            fprintf(out, "step cells %s\n", row == 0 ? "early" : "late");
        fprintf(out, "%d %s\n", 100 + 5 * row,
                now->is_planted && row == planted_row ? planted_text : "8 0.500000000000000");
    }
    /* One more reading makes the timer differ. */
    if (now->team != USUAL_TEAM)
        read_clock(now);
    fprintf(out, "took %.6f\n", read_clock(now) - start);
}

SIMULATION(passing_over_equal_blocks_changes_no_finding)
{
    planted_text = "8 0.750000000000000";
    for (planted_row = 1; planted_row < ROWS; planted_row += 997) {
        list_quantities(sweep, prints_a_long_text);
        bool is_late = planted_row >= ROWS / 2;
        const quantity *moved = expect(is_late ? "late" : "early", VERDICT_DRIFTS);
        char *detail =
            format_text("line %d: 0.500000000000000 became 0.750000000000000", planted_row + 2 + is_late);
        assert_string_equal(moved->detail, detail);
        free(detail);
        assert_true(sweep->against.outputs[0].blocks.count > 2 && listed.count == 4);
        assert_true(moved->values == ROWS / 2 && moved->values_differing == 1 &&
                    moved->onset.step == 100 + 5 * planted_row);
        FOR_EACH(part, moved->parts)
            assert_int_equal(part->values_differing,
                             (uint64_t)planted_row % (ROWS / 2) - part->first < part->values);
    }
}

SIMULATION(a_block_that_was_passed_over_still_shows_that_a_count_is_no_echo)
{
    planted_row = 2000;
    planted_text = "32 0.500000000000000";
    list_quantities(sweep, prints_a_long_text);
    assert_string_equal(expect("cells", VERDICT_DIVERGES)->detail, "line 2002: 8 became 32");
}

static bool baseline_warns, repeats_itself;

static void warns_in_a_long_text(simulated_run *now)
{
    FILE *out = STANDARD_OUTPUT(now);
    fputs("step load\n", out);
    for (int32_t row = 0; row < 4 * ROWS; row++) {
        if (row == 100 && now->is_planted != baseline_warns)
            fputs("WARNING: the mesh is coarse\n", out);
        fprintf(out, "%d %s\n", repeats_itself ? 100 : 100 + row,
                now->is_planted && row == planted_row ? "0.750000000" : "0.500000000");
    }
}

SIMULATION(a_long_text_is_paired_again_after_a_line_that_comes_or_goes)
{
    for (uint32_t i = 0; i < 12; i++) {
        baseline_warns = i & 1;
        repeats_itself = i & 2;
        planted_row = (int32_t[]){50, 2 * ROWS, 4 * ROWS - 1}[i / 4];
        list_quantities(sweep, warns_in_a_long_text);
        expect("(text)", VERDICT_DIVERGES);
        expect("step", VERDICT_REPRODUCIBLE);
        const quantity *load = expect("load", VERDICT_DRIFTS);
        char *detail = format_text("line %d: 0.500000000 became 0.750000000",
                                   planted_row + 2 + (baseline_warns && planted_row > 100));
        assert_string_equal(load->detail, detail);
        assert_int_equal(load->values_differing, 1);
        free(detail);
    }
}

static int free_listed(__attribute__((unused)) void **state)
{
    quantity_list_free(&listed);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_simulated(each_quantity_has_its_own_verdict_and_the_worst_comes_first),
        cmocka_unit_test_simulated(a_value_near_zero_is_held_against_its_quantitys_scale),
        cmocka_unit_test_simulated(timers_and_ids_are_no_quantities_and_no_part_of_a_name),
        cmocka_unit_test_simulated(quantities_are_still_compared_after_a_text_falls_out_of_step),
        cmocka_unit_test_simulated(a_thread_count_does_not_diverge_with_the_words_around_it),
        cmocka_unit_test_simulated(a_change_of_order_alone_is_told_apart),
        cmocka_unit_test_simulated(a_series_says_where_it_starts_to_differ_and_how_fast_that_grows),
        cmocka_unit_test_simulated(a_header_is_no_part_of_a_scale),
        cmocka_unit_test_simulated(a_missing_file_and_a_new_one_both_diverge),
        cmocka_unit_test_simulated(a_long_text_is_paired_again_after_a_line_that_comes_or_goes),
        cmocka_unit_test_simulated(passing_over_equal_blocks_changes_no_finding),
        cmocka_unit_test_simulated(a_block_that_was_passed_over_still_shows_that_a_count_is_no_echo),
    };
    return cmocka_run_group_tests(tests, NULL, free_listed);
}
