#include "plots/overview.h"
#include "plots/quantity_words.h"
#include "tests/unit.h"

#include <math.h>
#include <string.h>

static quantity make(const char *output, const char *name, verdict verdict, double digits)
{
    return (quantity){copy_text(output),
                      copy_text(name),
                      .verdict = verdict,
                      .digits = digits,
                      .allowed = {-1, -1},
                      .max_scaled_error = pow(10, -digits),
                      .max_rel_error = pow(10, -digits),
                      .max_abs_error = 7.11e-15};
}

/* Frees the list. */
static void assert_reads(quantity_list *all, bool has_tolerances, const char *wanted)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    quantity_list_sort(all);
    overview_print(out, all, has_tolerances);
    fclose(out);
    assert_string_equal(text, wanted);
    free(text);
    quantity_list_free(all);
}

TEST(each_line_gives_the_quantities_that_keep_as_many_digits)
{
    quantity_list all = {0};
    LIST_ADD(all, make("stdout", "step", VERDICT_REPRODUCIBLE, 2));
    LIST_ADD(all, make("stdout", "energy", VERDICT_DRIFTS, 13.9));
    LIST_ADD(all, make("out.h5", "forces", VERDICT_DRIFTS, 11.5));
    LIST_ADD(all, make("stdout", "virial, xx", VERDICT_DRIFTS, 11.2));
    LIST_ADD(all, make("stdout", "pressure", VERDICT_DRIFTS, 11.7));
    LIST_ADD(all, make("stdout", "residual", VERDICT_DRIFTS, 0));
    LIST_ADD(all, make("run.log", "energy", VERDICT_DRIFTS, 13.9));
    LIST_ADD(all, make("stdout", "charge", VERDICT_DRIFTS, 17));
    all.items[all.count - 1].max_abs_error = 0;
    LIST_ADD(all, make("ids.npy", "values", VERDICT_DIVERGES, 0));
    assert_reads(&all, false,
                 "  diverges:     ids.npy\n"
                 "  noise:        residual in stdout keeps no digit; an absolute error of 7.2e-15 covers it\n"
                 "  11 digits:    \"virial, xx\", pressure in stdout; forces in out.h5\n"
                 "  13 digits:    energy in stdout; likewise in run.log\n"
                 "  all digits:   charge in stdout; only the form changes, as from 0 to -0\n"
                 "  never moves:  step in stdout\n");
}

TEST(what_exceeds_its_tolerance_comes_before_what_is_tolerated)
{
    quantity_list all = {0};
    LIST_ADD(all, make("stdout", "rough", VERDICT_DRIFTS, 2));
    LIST_ADD(all, make("stdout", "energy", VERDICT_DRIFTS, 7));
    LIST_ADD(all, make("stdout", "mass", VERDICT_DRIFTS, 15));
    all.items[1].allowed.relative = 2e-14;
    all.items[1].exceeds_tolerance = all.items[2].exceeds_tolerance = true;
    assert_reads(&all, true,
                 "  too far:      energy moves by 1.0e-07; its tolerance is 2e-14\n"
                 "                mass moves by 1.0e-15, but has no tolerance and so must be exact\n"
                 "  2 digits:     rough\n");
}

TEST(thousands_take_a_few_lines_and_each_is_counted)
{
    quantity_list all = {0};
    for (uint32_t i = 0; i < 3000; i++)
        LIST_ADD(all, make(phrase_make("f%u", i).text, "u", VERDICT_DRIFTS, 1.5 + i % 15));
    assert_reads(&all, false,
                 "  1-3 digits:   u in f0; likewise in 599 more files\n"
                 "  4-6 digits:   u in f3; likewise in 599 more files\n"
                 "  7-9 digits:   u in f6; likewise in 599 more files\n"
                 "  10-12 digits: u in f9; likewise in 599 more files\n"
                 "  13-15 digits: u in f12; likewise in 599 more files\n");
}

TEST(a_long_name_is_cut_between_characters)
{
    assert_string_equal(phrase_shortened("αβγδεζηθ", 8).text, "αβγδεζηθ");
    assert_string_equal(phrase_shortened("αβγδεζηθι", 8).text, "αβγ...θι");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_line_gives_the_quantities_that_keep_as_many_digits),
        cmocka_unit_test(what_exceeds_its_tolerance_comes_before_what_is_tolerated),
        cmocka_unit_test(thousands_take_a_few_lines_and_each_is_counted),
        cmocka_unit_test(a_long_name_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
