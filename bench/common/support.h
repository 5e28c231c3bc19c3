/* What every example needs: errors, memory, and random data that is the same on every machine. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prints one line and exits with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

/* Zeroed. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

/* A stable copy in order of bin, without the items of bin -1. *start gets where each bin begins, and where the
 * last ends. */
void *sort_into_bins(int32_t **start, int32_t bin_count, const void *items, size_t size, const int32_t *bins,
                     int32_t count);

/* Uniform in [0, 1). */
double random_unit(uint64_t *state);

#ifdef __cplusplus
}
#endif

#endif
