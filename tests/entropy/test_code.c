#include "entropy/gmp/code.h"
#include "scheduler/shuffle.h"
#include "sweep/judge/orders.h"
#include "tests/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_lexically(const uint32_t *a, const uint32_t *b, uint32_t n)
{
    for (uint32_t i = 0; i < n; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

TEST(ranks_count_through_the_orders_in_lexicographic_order)
{
    uint32_t previous[6] = {0}, order[6];
    mpz_t rank, again;
    mpz_inits(rank, again, NULL);
    for (; mpz_cmp_ui(rank, 720) < 0; mpz_add_ui(rank, rank, 1)) {
        assert_true(riffle_code_decode(order, rank, 6));
        assert_int_equal(compare_lexically(previous, order, 6), -1);
        assert_true(riffle_code_encode(again, order, 6));
        assert_int_equal(mpz_cmp(rank, again), 0);
        assert_true(riffle_code_value(rank, 6) == mpz_get_d(rank) / 720);
        memcpy(previous, order, sizeof order);
    }
    assert_false(riffle_code_decode(order, rank, 6));
    mpz_set_si(rank, -1);
    assert_false(riffle_code_decode(order, rank, 6));
    mpz_clears(rank, again, NULL);
}

TEST(coding_then_decoding_returns_the_order)
{
    mpz_t rank;
    mpz_init(rank);
    for (uint32_t trial = 0; trial < 1204; trial++) {
        uint32_t n = trial < 1200 ? trial / 4 : 20011, *order = calloc(2 * (size_t)n + 1, sizeof *order);
        riffle_shuffle_fill(order, (riffle_shuffle){trial, 0, (riffle_policy)(trial % 4)}, n);
        assert_true(riffle_code_encode(rank, order, n));
        assert_true(riffle_code_decode(order + n, rank, n));
        assert_memory_equal(order, order + n, n * sizeof *order);
        double value = riffle_code_value(rank, n);
        assert_true(value >= 0 && value < 1 && fabs(value - riffle_code_estimate(order, n)) < 0x1p-50);
        free(order);
    }
    mpz_clear(rank);
}

TEST(the_reverse_has_the_last_rank)
{
    uint32_t order[320];
    mpz_t rank, factorial;
    mpz_inits(rank, factorial, NULL);
    riffle_shuffle_fill(order, (riffle_shuffle){0, 0, RIFFLE_POLICY_REVERSE}, 320);
    riffle_code_encode(rank, order, 320);
    mpz_add_ui(rank, rank, 1);
    mpz_fac_ui(factorial, 320);
    assert_int_equal(mpz_cmp(rank, factorial), 0);
    assert_true(ceil(riffle_code_bits(320)) == 2207);
    mpz_clears(rank, factorial, NULL);
}

TEST(a_set_has_its_known_measures)
{
    static const uint32_t orders[][3] = {{0, 1, 2}, {0, 1, 2}, {0, 2, 1}, {2, 1, 0}};
    riffle_order_set set = {0};
    for (size_t i = 0; i < 40; i++)
        riffle_order_set_add(&set, orders[i % 4], 3);
    order_measures measures = orders_measure(&set, RIFFLE_CONFIG_BASELINE);
    assert_int_equal(measures.distinct, 3);
    assert_int_equal(measures.distinct_first, 2);
    assert_true(measures.entropy_bits == 1.5);
    assert_true(fabs(measures.displacement - (2.0 + 4.0) / 9 / 4) < 1e-15);
    riffle_order_set_free(&set);
}

TEST(a_digest_sees_every_bit_and_the_length_but_not_the_split)
{
    enum { SIZE = 37, BITS = 8 * SIZE };
    riffle_digest digests[BITS + SIZE + 1] = {0};
    for (uint32_t bit = 0; bit < BITS; bit++) {
        uint8_t bytes[SIZE] = {0};
        bytes[bit / 8] = (uint8_t)(1U << bit % 8);
        riffle_digest split = {0};
        riffle_digest_add(&split, bytes, bit % SIZE);
        riffle_digest_add(&split, bytes + bit % SIZE, SIZE - bit % SIZE);
        riffle_digest_add(&digests[bit], bytes, SIZE);
        assert_int_equal(riffle_digest_compare(&split, &digests[bit]), 0);
    }
    for (uint32_t size = 0; size <= SIZE; size++)
        riffle_digest_add(&digests[BITS + size], (uint8_t[SIZE]){0}, size);
    assert_int_equal(riffle_count_distinct(NULL, digests, BITS + SIZE + 1), BITS + SIZE + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_count_through_the_orders_in_lexicographic_order),
        cmocka_unit_test(coding_then_decoding_returns_the_order),
        cmocka_unit_test(the_reverse_has_the_last_rank),
        cmocka_unit_test(a_set_has_its_known_measures),
        cmocka_unit_test(a_digest_sees_every_bit_and_the_length_but_not_the_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
