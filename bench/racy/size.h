/* Each OpenMP program of this folder has one bug, which -DCORRECTED removes, and takes its size as an argument.
 */
#ifndef BENCH_RACY_SIZE_H
#define BENCH_RACY_SIZE_H

#include "bench/common/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static inline int32_t size_given(int count, char **arguments)
{
    char *end = "";
    int64_t size = count > 1 ? strtoll(arguments[1], &end, 10) : 20000;
    if (count > 2 || *end || size < 16 || size > 100000000)
        die("usage: %s [ITEMS], from 16 to 100000000", arguments[0]);
    return (int32_t)size;
}

static inline int32_t *random_levels(int32_t n)
{
    int32_t *levels = allocate((size_t)n, sizeof *levels);
    uint64_t state = 1;
    for (int32_t i = 0; i < n; i++)
        levels[i] = (int32_t)(1000 * random_unit(&state));
    return levels;
}

/* The work of an item: a sum over the 16 around it. */
static inline int32_t window_sum(const int32_t *levels, int32_t n, int32_t i)
{
    int32_t sum = 0;
    for (int32_t k = i < 8 ? 0 : i - 8; k < i + 8 && k < n; k++)
        sum += levels[k];
    return sum;
}

static inline void print_checksum(const int32_t *values, int32_t n)
{
    uint64_t checksum = 0;
    for (int32_t i = 0; i < n; i++)
        checksum = checksum * 31 + (uint32_t)values[i];
    printf("checksum %" PRIu64 "\n", checksum);
}

#endif
