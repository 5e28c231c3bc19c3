#include "bench/common/support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        die("no memory for %zu items of %zu bytes", count, size);
    return memory;
}

void *sort_into_bins(int32_t **start, int32_t bin_count, const void *items, size_t size, const int32_t *bins,
                     int32_t count)
{
    int32_t *ends = *start = allocate((size_t)bin_count + 2, sizeof **start);
    char *sorted = allocate((size_t)count, size);
    for (int32_t i = 0; i < count; i++)
        ends[bins[i] + 2] += bins[i] >= 0;
    for (int32_t bin = 0; bin < bin_count; bin++)
        ends[bin + 2] += ends[bin + 1];
    for (int32_t i = 0; i < count; i++)
        if (bins[i] >= 0)
            memcpy(sorted + size * (size_t)ends[bins[i] + 1]++, (const char *)items + size * (size_t)i, size);
    return sorted;
}

/* Knuth's 64-bit linear congruential generator, of which only the high bits are used. */
double random_unit(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*state >> 11) * 0x1p-53;
}
