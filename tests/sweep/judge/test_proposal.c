#include "sweep/judge/proposal.h"
#include "sweep/store/tolerance_file.h"
#include "tests/unit.h"

#include <math.h>
#include <string.h>

static quantity steady(const char *name, uint32_t shown_digits)
{
    return (quantity){"stdout",   (char *)name, TYPE_TEXT, .is_real = true, .shown_digits = shown_digits,
                      .values = 1};
}

/* Of 100 values whose mean magnitude is 40. */
static quantity drifting(const char *name, double scaled_error, double abs_error)
{
    quantity made = steady(name, 17);
    made.verdict = VERDICT_DRIFTS;
    made.exceeds_tolerance = true;
    made.values = 100;
    made.scale = 40;
    made.max_scaled_error = scaled_error;
    made.max_abs_error = abs_error;
    return made;
}

static void assert_proposes(quantity *quantities, size_t count, const tolerance_list *given,
                            const char *entries)
{
    tolerance_list proposal = proposal_make(&(quantity_list){quantities, count}, given);
    char *text = tolerance_file_text(&proposal, NULL), *wanted = format_text("[\n%s\n ]\n}\n", entries);
    assert_string_equal(strchr(text, '['), wanted);
    free(wanted);
    free(text);
    tolerance_list_free(&proposal);
}

TEST(a_limit_is_ten_times_the_error_and_none_is_relative_that_leaves_no_digit)
{
    quantity all[] = {drifting("residual", 5, 8e-15),
                      drifting("rough", 0.02, 0.7),
                      drifting("force", 1.1e-12, 1e-9),
                      drifting("energy", 3e-15, 1e-14),
                      drifting("blown", INFINITY, INFINITY),
                      drifting("count", 0.5, 1),
                      steady("mass", 2)};
    all[5].verdict = VERDICT_DIVERGES;
    assert_proposes(
        all, COUNT_OF(all), NULL,
        "  {\"output\": \"stdout\", \"name\": \"energy\", \"relative\": 5e-14, \"absolute\": 1e-13},\n"
        "  {\"output\": \"stdout\", \"name\": \"force\", \"relative\": 2e-11, \"absolute\": 5e-10},\n"
        "  {\"output\": \"stdout\", \"name\": \"residual\", \"absolute\": 1e-13, \"note\": \"noise: it keeps "
        "no digit\"},\n"
        "  {\"output\": \"stdout\", \"name\": \"rough\", \"absolute\": 10, \"note\": \"it keeps too few digits "
        "for a relative limit\"}");
}

TEST(a_steady_value_gets_its_last_digit_only_where_that_could_hide_a_drift_like_those_seen)
{
    quantity all[] = {drifting("energy", 3e-12, 1e-10), steady("a", 4), steady("b", 6), steady("c", 11),
                      steady("d", 15)};
    assert_proposes(
        all, COUNT_OF(all), NULL,
        "  {\"output\": \"stdout\", \"name\": \"c\", \"relative\": 2e-10, \"note\": \"it never moved, but its "
        "last digit may\"},\n"
        "  {\"output\": \"stdout\", \"name\": \"energy\", \"relative\": 5e-11, \"absolute\": 1e-09}");
}

TEST(a_steady_value_that_shows_all_its_digits_must_stay_exact)
{
    quantity all[] = {drifting("energy", 1e-16, 1e-10), steady("mass", 16)};
    assert_proposes(
        all, COUNT_OF(all), NULL,
        "  {\"output\": \"stdout\", \"name\": \"energy\", \"relative\": 1e-15, \"absolute\": 5e-14}");
}

TEST(a_falling_series_whose_small_values_alone_have_moved_gets_its_last_digit)
{
    quantity all[] = {drifting("residual", 1e-18, 1e-18), drifting("sign", 0, 0)};
    all[0].shown_digits = 13;
    assert_proposes(
        all, COUNT_OF(all), NULL,
        "  {\"output\": \"stdout\", \"name\": \"residual\", \"relative\": 2e-12, \"absolute\": 1e-17},\n"
        "  {\"output\": \"stdout\", \"name\": \"sign\", \"relative\": 0, \"note\": \"only its form changes, as "
        "from 0 to -0\"}");
}

TEST(given_tolerances_change_only_where_they_were_exceeded)
{
    quantity all[] = {drifting("a", 1e-9, 1), drifting("b", 1e-9, 1), drifting("c", 1e-9, 1)};
    all[0].exceeds_tolerance = false;
    tolerance_entry given[] = {{{0}, {"*", true}, TYPE_F32, {1e-12, -1}, NULL},
                               {{.text = "stdout"}, {.text = "a"}, TYPE_UNSTATED, {1e-3, -1}, NULL},
                               {{.text = "stdout"}, {.text = "b"}, TYPE_UNSTATED, {1e-12, 1e-3}, "mine"}};
    assert_proposes(all, COUNT_OF(all), &(tolerance_list){given, COUNT_OF(given)},
                    "  {\"names\": \"*\", \"type\": \"f32\", \"relative\": 1e-12},\n"
                    "  {\"output\": \"stdout\", \"name\": \"a\", \"relative\": 0.001},\n"
                    "  {\"output\": \"stdout\", \"name\": \"b\", \"relative\": 1e-08, \"absolute\": 0.001, "
                    "\"note\": \"mine\"},\n"
                    "  {\"output\": \"stdout\", \"name\": \"c\", \"type\": \"f32\", \"relative\": 1e-08, "
                    "\"absolute\": 5e-07}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_is_ten_times_the_error_and_none_is_relative_that_leaves_no_digit),
        cmocka_unit_test(a_steady_value_gets_its_last_digit_only_where_that_could_hide_a_drift_like_those_seen),
        cmocka_unit_test(a_steady_value_that_shows_all_its_digits_must_stay_exact),
        cmocka_unit_test(a_falling_series_whose_small_values_alone_have_moved_gets_its_last_digit),
        cmocka_unit_test(given_tolerances_change_only_where_they_were_exceeded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
