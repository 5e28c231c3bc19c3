#include "entropy/gmp/code.h"
#include "scheduler/tables.h"
#include "tests/scheduler/philox_vectors.h"
#include "tests/unit.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { SAMPLES = 60000, MOST_ORDERS = 120 };

typedef void shuffler(uint32_t *items, uint32_t sample, uint32_t n);

static void fisher_yates(uint32_t *items, uint32_t sample, uint32_t n)
{
    riffle_shuffle_fill(items, (riffle_shuffle){11, sample, RIFFLE_POLICY_FISHER_YATES}, n);
}

static void sattolo(uint32_t *items, uint32_t sample, uint32_t n)
{
    riffle_shuffle_fill(items, (riffle_shuffle){sample, 0, RIFFLE_POLICY_SATTOLO}, n);
}

/* The classic mistake: every step swaps with any place. */
static void biased(uint32_t *items, uint32_t sample, uint32_t n)
{
    riffle_shuffle_fill(items, (riffle_shuffle){0, 0, RIFFLE_POLICY_IDENTITY}, n);
    for (uint32_t step = 0; step < n; step++) {
        uint32_t target = riffle_draw_below(11, sample, step, n), held = items[step];
        items[step] = items[target];
        items[target] = held;
    }
}

static void walk(uint32_t *items, riffle_policy policy, uint32_t sample, uint32_t n)
{
    riffle_tables_reset(policy, sample);
    riffle_order order = riffle_tables_order(riffle_mix(5, sample), n);
    for (uint32_t i = 0; i < n; i++)
        items[i] = (uint32_t)riffle_order_at(&order, i);
}

static void walked_fisher_yates(uint32_t *items, uint32_t sample, uint32_t n)
{
    walk(items, RIFFLE_POLICY_FISHER_YATES, sample, n);
}

static void walked_sattolo(uint32_t *items, uint32_t sample, uint32_t n)
{
    walk(items, RIFFLE_POLICY_SATTOLO, sample, n);
}

static bool is_one_cycle(const uint32_t *items, uint32_t n)
{
    uint32_t length = 1;
    for (uint32_t at = items[0]; at != 0 && length <= n; at = items[at])
        length++;
    return length == n;
}

/* Pearson's test over all n! orders, or over the cycles, at the 99.9% level by Wilson and Hilferty's formula.
 * An order that should not occur fails it outright. */
static bool passes_chi_square(shuffler *shuffle, uint32_t n, bool over_cycles)
{
    uint32_t counts[MOST_ORDERS] = {0}, items[5], orders = n == 4 ? 24 : 120;
    double cells = over_cycles ? (double)orders / n : orders, statistic = 0;
    mpz_t rank;
    mpz_init(rank);
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        shuffle(items, sample, n);
        assert_true(riffle_code_encode(rank, items, n));
        counts[mpz_get_ui(rank)]++;
    }
    for (uint32_t order = 0; order < orders; order++) {
        mpz_set_ui(rank, order);
        riffle_code_decode(items, rank, n);
        if (!over_cycles || is_one_cycle(items, n))
            statistic += pow(counts[order] - SAMPLES / cells, 2) / (SAMPLES / cells);
        else if (counts[order] > 0)
            statistic = INFINITY;
    }
    mpz_clear(rank);
    double spread = 2 / (9 * (cells - 1));
    return statistic < (cells - 1) * pow(1 - spread + 3.09 * sqrt(spread), 3);
}

TEST(philox_gives_the_published_answers)
{
    for (size_t i = 0; i < sizeof philox_vectors / sizeof *philox_vectors; i++) {
        riffle_philox_block found = riffle_philox(philox_vectors[i].counter, philox_vectors[i].key);
        assert_memory_equal(&found, &philox_vectors[i].result, sizeof found);
    }
}

/* Without rejection, a bound of 3 * 2^30 gives multiples of 3 half of the time. */
TEST(bounded_draws_have_no_bias)
{
    uint32_t multiples = 0;
    for (uint32_t i = 0; i < SAMPLES; i++)
        multiples += riffle_draw_below(1, 2, i, UINT32_C(3) << 30) % 3 == 0;
    assert_in_range(multiples, SAMPLES / 3 - 400, SAMPLES / 3 + 400);
}

TEST(fisher_yates_is_uniform_over_all_orders)
{
    for (uint32_t n = 4; n <= 5; n++) {
        assert_true(passes_chi_square(fisher_yates, n, false));
        assert_true(passes_chi_square(walked_fisher_yates, n, false));
    }
}

TEST(sattolo_is_uniform_over_the_cycles)
{
    for (uint32_t n = 4; n <= 5; n++) {
        assert_true(passes_chi_square(sattolo, n, true));
        assert_true(passes_chi_square(walked_sattolo, n, true));
    }
}

TEST(the_same_test_rejects_biased_shuffles)
{
    for (uint32_t n = 4; n <= 5; n++) {
        assert_false(passes_chi_square(biased, n, false));
        assert_false(passes_chi_square(sattolo, n, false));
        assert_false(passes_chi_square(fisher_yates, n, true));
    }
}

TEST(the_parallel_form_equals_the_sequential_one)
{
    for (uint32_t trial = 0; trial < 400; trial++) {
        uint32_t n = trial < 398 ? trial / 2 : 100003;
        riffle_shuffle shuffle = {trial, 3, trial % 2 ? RIFFLE_POLICY_SATTOLO : RIFFLE_POLICY_FISHER_YATES};
        uint32_t *expected = calloc(5 * (size_t)n + 1, sizeof *expected), *arrival = expected + n;
        riffle_shuffle_links links = {arrival + n, arrival + 2 * (size_t)n, arrival + 3 * (size_t)n};
        riffle_shuffle_fill(expected, shuffle, n);
        /* GPU threads link in any order. */
        fisher_yates(arrival, trial, n);
        for (uint32_t i = 0; i < n; i++) {
            uint32_t step = arrival[i], target = riffle_shuffle_target(shuffle, step);
            if (step != 0)
                riffle_shuffle_link(links, step, target);
        }
        for (uint32_t step = 0; step < n; step++)
            assert_int_equal(riffle_shuffle_trace(links, step, riffle_shuffle_target(shuffle, step)),
                             expected[step]);
        free(expected);
    }
}

TEST(orders_of_any_size_are_permutations)
{
    static const uint32_t sizes[] = {
        0, 1, 2, 3, 31, 32, 33, 1000, RIFFLE_LARGEST_TABLE + 1, 2 * RIFFLE_LARGEST_TABLE + 12345};
    for (riffle_policy policy = RIFFLE_POLICY_IDENTITY; policy <= RIFFLE_POLICY_REVERSE; policy++) {
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            uint32_t n = sizes[i], *items = calloc((size_t)n + 1, sizeof *items), fault, in_place = 0;
            walk(items, policy, 9, n);
            assert_true(riffle_code_check(&fault, items, n));
            for (uint32_t place = 0; place < n; place++)
                in_place += items[place] == (policy == RIFFLE_POLICY_REVERSE ? n - 1 - place : place);
            if (!riffle_policy_is_random(policy) || n < 2)
                assert_int_equal(in_place, n);
            else
                assert_in_range(in_place, 0, policy == RIFFLE_POLICY_SATTOLO ? 0 : 10);
            free(items);
        }
    }
}

TEST(an_order_past_32_bits_stays_in_range)
{
    uint64_t n = (UINT64_C(1) << 40) + 5;
    riffle_tables_reset(RIFFLE_POLICY_SATTOLO, 1);
    riffle_order order = riffle_tables_order(77, n);
    for (uint64_t place = n - 1000; place < n; place++) {
        assert_in_range(riffle_order_at(&order, place), 0, n - 1);
        assert_int_not_equal(riffle_order_at(&order, place), place);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_published_answers),
        cmocka_unit_test(bounded_draws_have_no_bias),
        cmocka_unit_test(fisher_yates_is_uniform_over_all_orders),
        cmocka_unit_test(sattolo_is_uniform_over_the_cycles),
        cmocka_unit_test(the_same_test_rejects_biased_shuffles),
        cmocka_unit_test(the_parallel_form_equals_the_sequential_one),
        cmocka_unit_test(orders_of_any_size_are_permutations),
        cmocka_unit_test(an_order_past_32_bits_stays_in_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
