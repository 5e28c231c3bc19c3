/* The arithmetic code of an order of 0 … n-1, each step uniform over the indices left: its lexicographic rank
 * over n!. Coding and decoding take O(n log^2 n) time. */
#ifndef RIFFLE_GMP_CODE_H
#define RIFFLE_GMP_CODE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h> /* before gmp.h, which then declares its stream functions */

#include <gmp.h>

/* False for no order: *fault is the place of the first item that is repeated or is n or more. */
bool riffle_code_check(uint32_t *fault, const uint32_t *order, uint32_t n);

/* False for no order, and for a rank that is out of range. */
bool riffle_code_encode(mpz_t rank, const uint32_t *order, uint32_t n);
bool riffle_code_decode(uint32_t *order, const mpz_t rank, uint32_t n);

/* rank / n!, rounded to the nearest double below 1. */
double riffle_code_value(const mpz_t rank, uint32_t n);

/* The same to within 2^-50, from the leading items alone: enough to plot, at one cost for every n. */
double riffle_code_estimate(const uint32_t *order, uint32_t n);

/* log2(n!): the length of the code. */
double riffle_code_bits(uint32_t n);

#endif
