#include "accumulators/mpfr/reference.h"
#include "accumulators/sum.h"
#include "scheduler/philox.h"
#include "tests/unit.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double sum_of(double a, double b, double c)
{
    riffle_sum sum = {0};
    riffle_sum_add(&sum, a);
    riffle_sum_add_atomic(&sum, b);
    riffle_sum_add(&sum, c);
    return riffle_sum_round(&sum);
}

/* Few bits and a narrow range of exponents make ties and cancellation common. */
static double awkward_term(uint64_t seed, uint64_t index)
{
    uint64_t shape = riffle_mix(seed, 0), draw = riffle_mix(seed, index + 1);
    int32_t centres[] = {-1074, -149, 0, 110, 960},
            exponent = centres[shape % 5] + (int32_t)(riffle_mix(draw, 1) % (1 + shape / 5 % 60));
    return ldexp((double)(int64_t)(draw >> (11 + shape / 300 % 52)), exponent - 8) * (draw & 1 ? 1 : -1);
}

TEST(rounds_as_mpfr_does_however_it_is_split)
{
    mpfr_t exact;
    mpfr_init2(exact, RIFFLE_REFERENCE_PRECISION);
    for (uint64_t seed = 0; seed < 20000; seed++) {
        riffle_sum parts[3] = {{{0}}};
        mpfr_set_zero(exact, 1);
        for (uint64_t i = 0; i < 1 + seed % 12; i++) {
            double term = isfinite(awkward_term(seed, i)) ? awkward_term(seed, i) : DBL_MAX;
            riffle_sum_add(&parts[i % 3], term);
            mpfr_add_d(exact, exact, term, MPFR_RNDN);
        }
        riffle_sum_merge(&parts[0], &parts[1]);
        riffle_sum_merge_atomic(&parts[0], &parts[2]);
        if (bits_of(riffle_sum_round(parts)) != bits_of(mpfr_get_d(exact, MPFR_RNDN)) ||
            bits_of(riffle_sum_round_float(parts)) != bits_of(mpfr_get_flt(exact, MPFR_RNDN)))
            fail_msg("seed %d: %a and %a, not %a", (int)seed, riffle_sum_round(parts),
                     riffle_sum_round_float(parts), mpfr_get_d(exact, MPFR_RNDN));
    }
    mpfr_clear(exact);
}

TEST(special_values)
{
    assert_true(isnan(sum_of(1, NAN, 2)) && isnan(sum_of(INFINITY, -INFINITY, 0)));
    assert_true(sum_of(INFINITY, -DBL_MAX, 0) == INFINITY && sum_of(0, -INFINITY, 1) == -INFINITY);
    assert_true(sum_of(DBL_MAX, DBL_MAX, -DBL_MAX) == DBL_MAX && sum_of(-DBL_MAX, -DBL_MAX, 0) == -INFINITY);
    assert_int_equal(bits_of(sum_of(1, -1, -0.0)), 0);
    assert_true(sum_of(1, 0x1p-53, 0) == 1 && sum_of(1, 0x1p-53, DBL_TRUE_MIN) == 1 + DBL_EPSILON);
}

TEST(cells_carry_before_they_overflow)
{
    for (int32_t sign = -1; sign <= 1; sign += 2) {
        riffle_sum sum = {0};
        riffle_sum_add(&sum, sign * (2 - DBL_EPSILON));
        for (int32_t doubling = 0; doubling < 45; doubling++)
            (doubling % 2 ? riffle_sum_merge : riffle_sum_merge_atomic)(&sum, (riffle_sum[]){sum});
        assert_true(riffle_sum_round(&sum) == sign * ldexp(2 - DBL_EPSILON, 45));
    }
}

static int by_value(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) -
           (*(const double *)first < *(const double *)second);
}

TEST(a_worst_order_has_the_same_terms_and_the_error_that_it_claims)
{
    for (uint64_t seed = 0; seed < 3000; seed++) {
        double terms[40], given[40], error;
        size_t count = seed % 40;
        bool is_float = seed % 2;
        riffle_sum gap = {0}, first_gap = {0};
        for (size_t i = 0; i < count; i++) {
            double term = ldexp((double)(int64_t)riffle_mix(seed, i),
                                (int32_t)(riffle_mix(i, seed) % (1 + seed % 30)) - 63);
            terms[i] = given[i] = is_float ? (float)term : term;
            riffle_sum_add(&gap, -terms[i]);
        }
        first_gap = gap;
        riffle_sum_add(&first_gap, riffle_running_sum(given, count, is_float));
        error = riffle_worst_order(terms, count, is_float);
        riffle_sum_add(&gap, riffle_running_sum(terms, count, is_float));
        assert_true(error == riffle_sum_round(&gap) && fabs(error) >= fabs(riffle_sum_round(&first_gap)));
        qsort(terms, count, sizeof *terms, by_value);
        qsort(given, count, sizeof *terms, by_value);
        assert_int_equal(memcmp(terms, given, count * sizeof *terms), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_as_mpfr_does_however_it_is_split), cmocka_unit_test(special_values),
        cmocka_unit_test(cells_carry_before_they_overflow),
        cmocka_unit_test(a_worst_order_has_the_same_terms_and_the_error_that_it_claims)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
