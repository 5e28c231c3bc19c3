/* The rank is a mixed-radix number. Digit i counts the unused indices below order[i], and has radix n-i.
 * A Fenwick tree converts between items and digits; halving the digits keeps GMP's operands balanced. */
#include "entropy/gmp/code.h"

#include "common/base/list.h"

#include <math.h>
#include <mpfr.h>
#include <stdlib.h>

/* Runs this short are quicker one digit at a time. */
enum { SHORT_RUN = 32 };

/* 20! exceeds 2^60, so later items cannot move the value by as much as a double shows. */
enum { LEADING_ITEMS = 20 };

static uint32_t *make_tree_of_unused(uint32_t n)
{
    uint32_t *tree = need(calloc((size_t)n + 1, sizeof *tree));
    for (uint64_t node = 1; node <= n; node++)
        tree[node] = (uint32_t)(node & -node);
    return tree;
}

static void mark_used(uint32_t *tree, uint32_t item, uint32_t n)
{
    for (uint64_t node = (uint64_t)item + 1; node <= n; node += node & -node)
        tree[node]--;
}

static uint32_t count_unused_below(const uint32_t *tree, uint32_t item)
{
    uint32_t count = 0;
    for (uint32_t node = item; node > 0; node &= node - 1)
        count += tree[node];
    return count;
}

static uint32_t find_unused(const uint32_t *tree, uint32_t skipped, uint32_t n)
{
    uint32_t item = 0;
    for (uint32_t span = UINT32_C(1) << 31; span > 0; span >>= 1) {
        if (item + span <= n && tree[item + span] <= skipped) {
            item += span;
            skipped -= tree[item];
        }
    }
    return item;
}

/* The number that digits begin … end-1 spell, and the product of their radices. NULL stands for zeros. */
static void join_digits(mpz_t number, mpz_t radices, const uint32_t *digits, uint32_t begin, uint32_t end,
                        uint32_t n)
{
    if (end - begin <= SHORT_RUN) {
        mpz_set_ui(number, 0);
        mpz_set_ui(radices, 1);
        for (uint32_t i = begin; i < end; i++) {
            mpz_mul_ui(number, number, n - i);
            mpz_add_ui(number, number, digits ? digits[i] : 0);
            mpz_mul_ui(radices, radices, n - i);
        }
        return;
    }
    uint32_t middle = begin + (end - begin) / 2;
    mpz_t low, low_radices;
    mpz_inits(low, low_radices, NULL);
    join_digits(number, radices, digits, begin, middle, n);
    join_digits(low, low_radices, digits, middle, end, n);
    mpz_mul(number, number, low_radices);
    mpz_add(number, number, low);
    mpz_mul(radices, radices, low_radices);
    mpz_clears(low, low_radices, NULL);
}

/* Takes digits begin … end-1 off the low end of `number`, and leaves the quotient in it. */
static void split_digits(uint32_t *digits, mpz_t number, uint32_t begin, uint32_t end, uint32_t n)
{
    if (end - begin <= SHORT_RUN) {
        for (uint32_t i = end; i-- > begin;)
            digits[i] = (uint32_t)mpz_tdiv_q_ui(number, number, n - i);
        return;
    }
    uint32_t middle = begin + (end - begin) / 2;
    mpz_t low, radices;
    mpz_inits(low, radices, NULL);
    join_digits(low, radices, NULL, middle, end, n);
    mpz_tdiv_qr(number, low, number, radices);
    split_digits(digits, low, middle, end, n);
    split_digits(digits, number, begin, middle, n);
    mpz_clears(low, radices, NULL);
}

bool riffle_code_check(uint32_t *fault, const uint32_t *order, uint32_t n)
{
    SCOPED uint8_t *seen = need(calloc((size_t)n + 1, 1));
    for (*fault = 0; *fault < n && order[*fault] < n && !seen[order[*fault]]; ++*fault)
        seen[order[*fault]] = 1;
    return *fault == n;
}

bool riffle_code_encode(mpz_t rank, const uint32_t *order, uint32_t n)
{
    uint32_t fault;
    if (!riffle_code_check(&fault, order, n))
        return false;
    SCOPED uint32_t *tree = make_tree_of_unused(n), *digits = need(calloc((size_t)n + 1, sizeof *digits));
    for (uint32_t i = 0; i < n; i++) {
        digits[i] = count_unused_below(tree, order[i]);
        mark_used(tree, order[i], n);
    }
    mpz_t radices;
    mpz_init(radices);
    join_digits(rank, radices, digits, 0, n, n);
    mpz_clear(radices);
    return true;
}

bool riffle_code_decode(uint32_t *order, const mpz_t rank, uint32_t n)
{
    if (mpz_sgn(rank) < 0)
        return false;
    mpz_t rest;
    mpz_init_set(rest, rank);
    split_digits(order, rest, 0, n, n);
    int32_t excess = mpz_sgn(rest);
    mpz_clear(rest);
    if (excess)
        return false;

    SCOPED uint32_t *tree = make_tree_of_unused(n);
    for (uint32_t i = 0; i < n; i++) {
        order[i] = find_unused(tree, order[i], n);
        mark_used(tree, order[i], n);
    }
    return true;
}

static double below_one(double value)
{
    return fmin(value, nextafter(1, 0));
}

double riffle_code_value(const mpz_t rank, uint32_t n)
{
    mpq_t ratio;
    mpq_init(ratio);
    mpz_set(mpq_numref(ratio), rank);
    mpz_fac_ui(mpq_denref(ratio), n);
    MPFR_DECL_INIT(value, 53);
    mpfr_set_q(value, ratio, MPFR_RNDN);
    mpq_clear(ratio);
    return below_one(mpfr_get_d(value, MPFR_RNDN));
}

double riffle_code_estimate(const uint32_t *order, uint32_t n)
{
    double value = 0;
    for (uint32_t i = n < LEADING_ITEMS ? n : LEADING_ITEMS; i-- > 0;) {
        uint32_t digit = order[i];
        for (uint32_t earlier = 0; earlier < i; earlier++)
            digit -= order[earlier] < order[i];
        value = (digit + value) / (n - i);
    }
    return below_one(value);
}

double riffle_code_bits(uint32_t n)
{
    return lgamma((double)n + 1) / log(2);
}
