#include "sweep/compare/proof.h"
#include "tests/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FAST = RIFFLE_CLOCK_FAST_STEP,
    SLOW = RIFFLE_CLOCK_SLOW_STEP,
    NUDGE = 1000000,
    FIRST_STAGES = 5,
    ALL_ROUNDS = 17
};

/* The controls in the order in which they are run. */
static riffle_clock_setting clock_of(uint32_t index)
{
    static const riffle_clock_setting round[] = {{0}, {FAST, NUDGE}, {SLOW, 0}};
    return index < 2 ? round[0] : index == 2 ? (riffle_clock_setting){FAST, 0} : round[(index - 2) % 3];
}

static proof judge(const double *values, uint32_t count, bool has_chance)
{
    static run *runs;
    runs = runs ? runs : need(calloc(MOST_CONTROLS, sizeof *runs));
    clock_experiment experiment = {.count = count, .again = &runs[1], .has_chance = has_chance};
    proof_sample samples[MOST_CONTROLS];
    for (uint32_t i = 0; i < count; i++) {
        runs[i].clock = clock_of(i);
        experiment.runs[i] = &runs[i];
        samples[i] = (proof_sample){.is_present = true, .has_size = true, .size = values[i], .grain = 1e-9};
        memcpy(&samples[i].hash, &values[i], sizeof *values);
    }
    return proof_judge(&experiment, samples);
}

/* The baseline, the same again, the fast clock, that with a nudge, and the slow clock. */
#define JUDGE(...) judge((const double[]){__VA_ARGS__}, FIRST_STAGES, false)

TEST(what_follows_the_clock_smoothly_is_a_timer)
{
    assert_int_equal(JUDGE(0.009, 0.009, 11.3, 11.301, 0.0007), PROOF_TIMER);
    assert_int_equal(JUDGE(111.1, 111.1, 0.088496, 0.088488, 1428.5), PROOF_TIMER);
    assert_int_equal(JUDGE(2000000000.004, 2000000000.004, 2000000004.9, 2000000004.901, 2000000000.0003),
                     PROOF_TIMER);
    assert_int_equal(JUDGE(0, 0, 1.24, 1.24, 0), PROOF_LIKELY);
}

TEST(a_noisy_timer_must_outrun_its_noise)
{
    assert_true(proof_is_timer(JUDGE(0.009, 0.012, 11.3, 14.2, 0.0007)));
    assert_false(proof_is_timer(JUDGE(0.009, 0.012, 0.02, 0.021, 0.005)));
    assert_false(proof_is_timer(JUDGE(NAN, 1, 500, 500, 0.1)));
}

TEST(seeded_and_unfinished_results_are_no_timers)
{
    assert_int_equal(JUDGE(3.1412, 3.1412, 3.1419, 3.14063, 3.1431), PROOF_SEEDED);
    assert_int_equal(JUDGE(1.2e-9, 1.2e-9, 4.5e-3, 4.5e-3, 1.2e-9), PROOF_ERRATIC);
    assert_int_equal(JUDGE(7.5, 7.5, 7.5, 7.5, 7.5), PROOF_RESULT);
}

/* Goes through every way in which a value with two outcomes can fall. */
TEST(chance_passes_for_a_timer_less_than_once_in_500_times)
{
    for (uint32_t percent = 10; percent < 100; percent += 10) {
        double chance = 0;
        for (uint32_t falls = 0; falls < 1U << ALL_ROUNDS; falls++) {
            double values[ALL_ROUNDS];
            for (uint32_t i = 0; i < ALL_ROUNDS; i++)
                values[i] = falls >> i & 1 ? 1.5 : 0;
            int32_t ones = __builtin_popcount(falls);
            if (values[0] == values[1] && values[0] == values[5] &&
                proof_is_timer(judge(values, ALL_ROUNDS, true)))
                chance += pow(percent / 100.0, ones) * pow(1 - percent / 100.0, ALL_ROUNDS - ones);
        }
        assert_true(chance > 0 && chance < 1.0 / 500);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_follows_the_clock_smoothly_is_a_timer),
        cmocka_unit_test(a_noisy_timer_must_outrun_its_noise),
        cmocka_unit_test(seeded_and_unfinished_results_are_no_timers),
        cmocka_unit_test(chance_passes_for_a_timer_less_than_once_in_500_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
