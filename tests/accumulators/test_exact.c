#include "accumulators/mpfr/reference.h"
#include "scheduler/shuffle.h"
#include "tests/unit.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TERMS = 400, THREADS = 4, TERMS_PER_THREAD = 50000 };

#define TERMS(...) (const double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double)

static void add(riffle_exact *sums, uint64_t slots, int64_t slot, double term, bool as_float)
{
    uint64_t bits = 0;
    float narrow = as_float ? (float)term : 0;
    if (as_float)
        memcpy(&bits, &narrow, sizeof narrow);
    else
        memcpy(&bits, &term, sizeof term);
    riffle_exact_add(sums, slots, slot, bits, as_float);
}

/* The terms go in the middle one of three slots. */
static riffle_packed *pack(const double *terms, size_t count, bool as_floats, bool may_flush)
{
    riffle_exact *sums = calloc(1, riffle_exact_size(3));
    add(sums, 3, 0, 7, as_floats);
    add(sums, 3, 2, -0x1p100, as_floats);
    for (size_t i = 0; i < count; i++)
        add(sums, 3, 1, terms[i], as_floats);
    riffle_packed *packed = riffle_packed_make(sums, 3, may_flush);
    free(sums);
    return packed;
}

static riffle_reference reference_of(const double *terms, size_t count, bool as_floats)
{
    riffle_packed *packed = pack(terms, count, as_floats, false);
    riffle_reference reference =
        riffle_reference_make(packed, 1, as_floats ? RIFFLE_BINARY32 : RIFFLE_BINARY64);
    free(packed);
    return reference;
}

static void assert_equals_mpfr_sum(const double *terms, size_t count, bool as_floats)
{
    mpfr_t numbers[MOST_TERMS];
    mpfr_ptr pointers[MOST_TERMS];
    for (size_t i = 0; i < count; i++) {
        mpfr_init2(numbers[i], DBL_MANT_DIG);
        mpfr_set_d(numbers[i], terms[i], MPFR_RNDN);
        pointers[i] = numbers[i];
    }
    MPFR_DECL_INIT(expected, RIFFLE_REFERENCE_PRECISION);
    MPFR_DECL_INIT(found, RIFFLE_REFERENCE_PRECISION);
    assert_int_equal(mpfr_sum(expected, pointers, count, MPFR_RNDN), 0);
    riffle_packed *packed = pack(terms, count, as_floats, false);
    riffle_reference_sum(found, packed, 1);
    if (mpfr_nan_p(expected)
            ? !mpfr_nan_p(found)
            : !mpfr_equal_p(expected, found) || !mpfr_signbit(expected) != !mpfr_signbit(found)) {
        for (size_t i = 0; i < count; i++)
            print_error("%a ", terms[i]);
        fail_msg("sum to %a, not %a", mpfr_get_d(expected, MPFR_RNDN), mpfr_get_d(found, MPFR_RNDN));
    }
    free(packed);
    for (size_t i = 0; i < count; i++)
        mpfr_clear(numbers[i]);
}

/* Any finite value, with its exponent within `span` of `centre` as far as the type allows. */
static double random_term(uint64_t seed, uint32_t index, int32_t centre, uint32_t span, bool as_float)
{
    double fraction = (double)(int64_t)riffle_mix(seed, index) * 0x1p-63;
    int32_t exponent = centre + (int32_t)riffle_draw_below(seed, 1, index, 2 * span + 1) - (int32_t)span;
    int32_t highest = as_float ? FLT_MAX_EXP - 1 : DBL_MAX_EXP - 1;
    double term = ldexp(fraction, exponent < highest ? exponent : highest);
    return as_float ? (float)term : term;
}

TEST(random_sums_equal_mpfr_sum)
{
    for (uint32_t seed = 0; seed < 3000; seed++) {
        bool as_floats = seed % 2;
        uint32_t range = as_floats ? 150 : 1080, count = riffle_draw_below(seed, 0, 0, MOST_TERMS);
        int32_t centre = (int32_t)riffle_draw_below(seed, 0, 1, 2 * range) - (int32_t)range;
        double terms[MOST_TERMS];
        for (uint32_t i = 0; i < count; i++)
            terms[i] = seed % 3 == 0 && i % 2 ? -terms[i - 1]
                                              : random_term(seed, i, centre, seed % 5 ? 30 : range, as_floats);
        assert_equals_mpfr_sum(terms, count, as_floats);
    }
}

TEST(every_triple_of_awkward_values_equals_mpfr_sum)
{
    static const double doubles[] = {
        0, DBL_TRUE_MIN, DBL_MIN - DBL_TRUE_MIN, DBL_MIN, 0x1p-53, 1, DBL_MAX, INFINITY, NAN};
    static const double floats[] = {
        0, FLT_TRUE_MIN, FLT_MIN - FLT_TRUE_MIN, FLT_MIN, 0x1p-24, 1, FLT_MAX, INFINITY, NAN};
    enum { SIGNED = 2 * sizeof doubles / sizeof *doubles };
    for (uint32_t choice = 0; choice < 2 * SIGNED * SIGNED * SIGNED; choice++) {
        double terms[3];
        for (uint32_t i = 0, rest = choice / 2; i < 3; i++, rest /= SIGNED)
            terms[i] = (rest % 2 ? -1 : 1) * (choice % 2 ? floats : doubles)[rest % SIGNED / 2];
        assert_equals_mpfr_sum(terms, 3, choice % 2);
    }
    assert_equals_mpfr_sum(NULL, 0, false);
}

static void *add_tenths(void *sums)
{
    for (uint32_t i = 0; i < TERMS_PER_THREAD; i++)
        add(sums, 1, 0, 0.1, false);
    return NULL;
}

TEST(threads_lose_no_term)
{
    riffle_exact *sums = calloc(1, riffle_exact_size(1));
    pthread_t threads[THREADS];
    for (uint32_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add_tenths, sums);
    for (uint32_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    riffle_packed *packed = riffle_packed_make(sums, 1, false);
    char text[RIFFLE_REFERENCE_TEXT_SIZE];
    riffle_reference_format(text, packed, 0);
    /* 200,000 times the double nearest to 0.1. */
    assert_string_equal(text, "20000.0000000000011102230246251565404236316681");
    free(packed);
    free(sums);
}

TEST(error_ulps_condition_and_bound_have_their_known_values)
{
    riffle_reference reference = reference_of(TERMS(0x1p24, 1, 1, -0x1p24 + 2), true);
    assert_true(reference.nearest == 4 && reference.terms == 4 && reference.condition == 0x1p23);
    assert_true(reference.ulp == 0x1p-21);
    assert_true(reference.bound > 10 && reference.bound < 10.001);
    riffle_error error = riffle_reference_judge(&reference, 2);
    assert_true(error.error == -2 && error.ulps == 0x1p22 && error.within_bound);
    assert_false(riffle_reference_judge(&reference, 15).within_bound);

    reference = reference_of(TERMS(1, 0x1p-60), false);
    assert_true(riffle_reference_judge(&reference, 1).ulps == 0x1p-8);
}

TEST(no_order_of_float_additions_leaves_the_bound_and_a_lost_term_does)
{
    for (uint32_t seed = 0; seed < 300; seed++) {
        double terms[MOST_TERMS];
        uint32_t order[MOST_TERMS], count = 2 + seed % 60, largest = 0;
        for (uint32_t i = 0; i < count; i++) {
            terms[i] = random_term(seed, i, seed % 2 ? 0 : -125, 12, true);
            largest = fabs(terms[i]) > fabs(terms[largest]) ? i : largest;
        }
        riffle_reference reference = reference_of(terms, count, true);
        riffle_shuffle_fill(order, (riffle_shuffle){seed, 2, RIFFLE_POLICY_FISHER_YATES}, count);
        float sum = 0;
        for (uint32_t i = 0; i < count; i++)
            sum += (float)terms[order[i]];
        assert_true(riffle_reference_judge(&reference, sum).within_bound);
        assert_false(riffle_reference_judge(&reference, sum - terms[largest]).within_bound);
    }
}

static float add_in_direction(const double *terms, size_t count, int32_t direction)
{
    volatile float sum = 0;
    fesetround(direction);
    for (size_t i = 0; i < count; i++)
        sum += (float)terms[i];
    fesetround(FE_TONEAREST);
    return sum;
}

TEST(directed_rounding_leaves_the_usual_bound_and_keeps_its_own)
{
    static const int32_t directions[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    uint32_t left_usual_bound = 0;
    for (uint32_t seed = 0; seed < 300; seed++) {
        double terms[MOST_TERMS] = {seed % 2 ? 1 : -1};
        uint32_t count = 2 + seed;
        for (uint32_t i = 1; i < count; i++)
            terms[i] = random_term(seed, i, seed % 4 < 2 ? -60 : -20, 12, true);
        riffle_packed *packed = pack(terms, count, true, false);
        riffle_reference usual = riffle_reference_make(packed, 1, RIFFLE_BINARY32);
        packed->may_round_directed = true;
        riffle_reference directed = riffle_reference_make(packed, 1, RIFFLE_BINARY32);
        float sum = add_in_direction(terms, count, directions[seed % 3]);
        left_usual_bound += !riffle_reference_judge(&usual, sum).within_bound;
        assert_true(riffle_reference_judge(&directed, sum).within_bound);
        assert_false(riffle_reference_judge(&directed, sum - terms[0]).within_bound);
        assert_true(directed.bound < 2.001 * usual.bound);
        free(packed);
    }
    assert_true(left_usual_bound > 0);
}

TEST(directed_rounding_may_stop_at_the_largest_number)
{
    riffle_packed *packed = pack(TERMS(FLT_MAX, FLT_MAX, -FLT_MAX), true, false);
    packed->may_round_directed = true;
    riffle_reference reference = riffle_reference_make(packed, 1, RIFFLE_BINARY32);
    float sum = add_in_direction(TERMS(FLT_MAX, FLT_MAX, -FLT_MAX), FE_TOWARDZERO);
    assert_true(sum == 0 && riffle_reference_judge(&reference, sum).within_bound);
    free(packed);
}

TEST(a_fused_multiply_add_stays_within_the_bound)
{
    float a = 1 + 0x1p-12F, product = a * a;
    riffle_reference reference = reference_of(TERMS(-product, product), true);
    assert_true(fmaf(a, a, -product) != 0);
    assert_true(riffle_reference_judge(&reference, fmaf(a, a, -product)).within_bound);
}

TEST(flushed_subnormals_are_allowed_only_where_the_program_flushes)
{
    for (uint32_t may_flush = 0; may_flush < 2; may_flush++) {
        riffle_packed *packed = pack(TERMS(FLT_MIN / 2, FLT_MIN / 2, FLT_MIN / 2), true, may_flush);
        riffle_reference reference = riffle_reference_make(packed, 1, RIFFLE_BINARY32);
        assert_int_equal(riffle_reference_judge(&reference, 0).within_bound, may_flush);
        free(packed);
    }
}

TEST(special_values_are_judged_as_documented)
{
    riffle_reference overflowing = reference_of(TERMS(FLT_MAX, FLT_MAX, -FLT_MAX), true);
    assert_true(overflowing.nearest == FLT_MAX && riffle_reference_judge(&overflowing, FLT_MAX).error == 0);
    assert_true(riffle_reference_judge(&overflowing, INFINITY).within_bound);
    assert_true(isinf(riffle_reference_judge(&overflowing, INFINITY).error));

    riffle_reference modest = reference_of(TERMS(1, 2), true),
                     undefined = reference_of(TERMS(INFINITY, -INFINITY), true);
    assert_false(riffle_reference_judge(&modest, INFINITY).within_bound);
    assert_false(riffle_reference_judge(&modest, NAN).within_bound);
    assert_true(riffle_reference_judge(&undefined, NAN).error == 0);
    assert_false(riffle_reference_judge(&undefined, 1).within_bound);

    riffle_reference infinite = reference_of(TERMS(INFINITY, 1), false),
                     huge = reference_of(TERMS(DBL_MAX, DBL_MAX), false);
    assert_true(riffle_reference_judge(&infinite, INFINITY).error == 0);
    assert_false(riffle_reference_judge(&infinite, -INFINITY).within_bound);
    assert_true(riffle_reference_judge(&huge, INFINITY).within_bound);

    riffle_reference cancelled = reference_of(TERMS(1, -1), true), zero = reference_of(TERMS(-0.0), true);
    assert_true(isinf(cancelled.condition) && cancelled.ulp == FLT_TRUE_MIN);
    assert_true(zero.condition == 1 && signbit(zero.nearest) && riffle_reference_judge(&zero, 0).error == 0);
}

TEST(a_slot_out_of_range_is_remembered_and_adds_nothing)
{
    riffle_exact *sums = calloc(1, riffle_exact_size(2));
    add(sums, 2, 2, 1, true);
    add(sums, 2, -1, 1, true);
    assert_true(sums->has_bad_slot && sums->bad_slot == -1 && !sums->plane_used[RIFFLE_PLANE_TERMS]);
    free(sums);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_sums_equal_mpfr_sum),
        cmocka_unit_test(every_triple_of_awkward_values_equals_mpfr_sum),
        cmocka_unit_test(threads_lose_no_term),
        cmocka_unit_test(error_ulps_condition_and_bound_have_their_known_values),
        cmocka_unit_test(no_order_of_float_additions_leaves_the_bound_and_a_lost_term_does),
        cmocka_unit_test(directed_rounding_leaves_the_usual_bound_and_keeps_its_own),
        cmocka_unit_test(directed_rounding_may_stop_at_the_largest_number),
        cmocka_unit_test(a_fused_multiply_add_stays_within_the_bound),
        cmocka_unit_test(flushed_subnormals_are_allowed_only_where_the_program_flushes),
        cmocka_unit_test(special_values_are_judged_as_documented),
        cmocka_unit_test(a_slot_out_of_range_is_remembered_and_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
