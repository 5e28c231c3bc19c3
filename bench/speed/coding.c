/* Times the coding of random orders, beside the schoolbook method on the same GMP: one digit at a time. */
#include "entropy/gmp/code.h"
#include "scheduler/shuffle.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The schoolbook method is quadratic, and would need many minutes for a million items. */
enum { MOST_ITEMS = 1000000, MOST_SCHOOLBOOK_ITEMS = 100000 };

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void encode_by_schoolbook(mpz_t rank, const uint32_t *order, uint32_t n)
{
    mpz_set_ui(rank, 0);
    for (uint32_t i = 0; i < n; i++) {
        uint32_t smaller_later = 0;
        for (uint32_t later = i + 1; later < n; later++)
            smaller_later += order[later] < order[i];
        mpz_mul_ui(rank, rank, n - i);
        mpz_add_ui(rank, rank, smaller_later);
    }
}

int main(void)
{
    static uint32_t order[MOST_ITEMS], decoded[MOST_ITEMS];
    mpz_t rank, expected;
    mpz_inits(rank, expected, NULL);
    printf("%9s %10s %10s %10s %14s\n", "items", "bits", "encode, s", "decode, s", "schoolbook, s");
    for (uint32_t n = 1000; n <= MOST_ITEMS; n *= 10) {
        riffle_shuffle_fill(order, (riffle_shuffle){1, 0, RIFFLE_POLICY_FISHER_YATES}, n);
        double began = seconds();
        bool is_right = riffle_code_encode(rank, order, n);
        double encoded = seconds();
        is_right &= riffle_code_decode(decoded, rank, n);
        double ended = seconds();
        printf("%9" PRIu32 " %10zu %10.4f %10.4f ", n, mpz_sizeinbase(rank, 2), encoded - began,
               ended - encoded);
        if (n <= MOST_SCHOOLBOOK_ITEMS) {
            encode_by_schoolbook(expected, order, n);
            printf("%14.4f\n", seconds() - ended);
            is_right &= mpz_cmp(rank, expected) == 0;
        } else {
            printf("%14s\n", "-");
        }
        if (!is_right || memcmp(order, decoded, n * sizeof *order) != 0) {
            fprintf(stderr, "the code of %" PRIu32 " items is wrong\n", n);
            return EXIT_FAILURE;
        }
    }
    mpz_clears(rank, expected, NULL);
    return 0;
}
