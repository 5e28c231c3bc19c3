#include "common/base/problem.h"
#include "sweep/judge/ruling.h"
#include "tests/unit.h"

#include <stdlib.h>

enum { BEYOND = 1, BOUND = 2, RACE = 4, GAP = 8, ALL_FACTS = 16 };

static ruling rule(verdict compared, uint32_t facts, uint32_t allowed)
{
    return ruling_make((sweep_evidence){compared, facts & BEYOND, facts & BOUND, facts & RACE, facts & GAP},
                       (allowances){allowed & GAP, allowed & RACE, allowed & BOUND});
}

TEST(each_fact_has_its_verdict_and_status)
{
    static const struct {
        verdict compared;
        uint32_t facts;
        verdict verdict;
        int32_t status;
        ruling_ground ground;
    } rows[] = {
        {VERDICT_REPRODUCIBLE, 0, VERDICT_REPRODUCIBLE, 0, GROUND_COMPARISON},
        {VERDICT_DRIFTS, 0, VERDICT_DRIFTS, 0, GROUND_COMPARISON},
        {VERDICT_DRIFTS, BEYOND, VERDICT_DRIFTS, 1, GROUND_COMPARISON},
        {VERDICT_DIVERGES, 0, VERDICT_DIVERGES, 1, GROUND_COMPARISON},
        {VERDICT_UNTESTED, 0, VERDICT_UNTESTED, 3, GROUND_COMPARISON},
        {VERDICT_REPRODUCIBLE, GAP, VERDICT_UNTESTED, 3, GROUND_GAP},
        {VERDICT_DRIFTS, GAP, VERDICT_UNTESTED, 3, GROUND_GAP},
        {VERDICT_DRIFTS, GAP | BEYOND, VERDICT_DRIFTS, 1, GROUND_COMPARISON},
        {VERDICT_DIVERGES, GAP | RACE, VERDICT_DIVERGES, 1, GROUND_COMPARISON},
        {VERDICT_UNTESTED, GAP, VERDICT_UNTESTED, 3, GROUND_COMPARISON},
        {VERDICT_REPRODUCIBLE, RACE | GAP, VERDICT_FAILS, 1, GROUND_RACE},
        {VERDICT_UNTESTED, RACE, VERDICT_FAILS, 1, GROUND_RACE},
        {VERDICT_DRIFTS, RACE | GAP, VERDICT_DRIFTS, 1, GROUND_RACE},
        {VERDICT_REPRODUCIBLE, BOUND, VERDICT_FAILS, 1, GROUND_BOUND},
        {VERDICT_DRIFTS, BOUND | BEYOND, VERDICT_FAILS, 1, GROUND_BOUND},
        {VERDICT_UNTESTED, BOUND | GAP, VERDICT_FAILS, 1, GROUND_BOUND},
        {VERDICT_FAILS, BOUND | RACE | GAP, VERDICT_FAILS, 1, GROUND_COMPARISON},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        ruling made = rule(rows[i].compared, rows[i].facts, 0);
        assert_int_equal(made.verdict, rows[i].verdict);
        assert_int_equal(ruling_exit_status(made), rows[i].status);
        assert_int_equal(made.ground, rows[i].ground);
    }
}

TEST(what_is_allowed_counts_as_unseen_and_nothing_else_passes)
{
    for (verdict compared = VERDICT_REPRODUCIBLE; compared <= VERDICT_UNTESTED; compared++) {
        for (uint32_t facts = 0; facts < ALL_FACTS; facts++) {
            for (uint32_t allowed = 0; allowed < ALL_FACTS; allowed += BOUND) {
                ruling made = rule(compared, facts, allowed), unseen = rule(compared, facts & ~allowed, 0);
                assert_int_equal(made.verdict, unseen.verdict);
                assert_int_equal(ruling_exit_status(made), ruling_exit_status(unseen));
                if (facts & ~allowed & (BOUND | RACE | GAP))
                    assert_int_not_equal(ruling_exit_status(made), EXIT_SUCCESS);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fact_has_its_verdict_and_status),
        cmocka_unit_test(what_is_allowed_counts_as_unseen_and_nothing_else_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
