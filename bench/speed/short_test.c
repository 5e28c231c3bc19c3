/* A unit test of about a millisecond, which is serial or parallel. So little work shows riffle's own costs.
 * Usage: short-test serial|parallel SEED */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { TERMS = 500000 };

static uint64_t term(uint64_t seed, uint64_t i)
{
    return (seed + i) * (seed + i) % 1000003;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return EXIT_FAILURE;
    uint64_t seed = strtoull(arguments[2], NULL, 10), sum = 0;
    if (strcmp(arguments[1], "parallel") == 0) {
#pragma omp parallel for reduction(+ : sum)
        for (uint64_t i = 0; i < TERMS; i++)
            sum += term(seed, i);
    } else {
        for (uint64_t i = 0; i < TERMS; i++)
            sum += term(seed, i);
    }
    return sum == 0;
}
