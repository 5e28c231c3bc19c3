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

/* Uniform in [0, 1). */
double random_unit(uint64_t *state);

#ifdef __cplusplus
}
#endif

#endif
