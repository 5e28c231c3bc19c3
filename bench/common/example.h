/* The command line, files and checks that the examples share. They are called as Parboil's programs are:
 *   PROGRAM [-i INPUT,…] [-o OUTPUT] [-r REFERENCE] [-s] [-- NUMBER…]
 * With no input they generate data, at the suite's size or, with -s, at a small one. */
#ifndef BENCH_EXAMPLE_H
#define BENCH_EXAMPLE_H

#include "bench/common/support.h"

#include <stdbool.h>

#ifdef __CUDACC__
#define SHARED_MATH static inline __host__ __device__
#else
#define SHARED_MATH static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum { MOST_INPUTS = 4 };

typedef struct {
    const char *inputs[MOST_INPUTS], *output, *reference; /* NULL where not given */
    char **operands;
    int32_t operand_count;
    bool is_small;
    double began;
} example;

example example_start(int count, char **arguments);

/* The operand at that place, from 1 to `highest`; where there is none, the usual or the small value. */
int32_t example_size(const example *run, int32_t place, int32_t usual, int32_t small, int32_t highest);

/* Uniform in [low, high). */
float *random_floats(size_t count, float low, float high, uint64_t seed);

/* Whole files only: `skipped` bytes of header, and then exactly `count` items of four bytes. */
void *read_items(const char *path, size_t skipped, size_t count);

/* The file's first `size` bytes. */
void read_header(void *header, size_t size, const char *path);

/* A value passes within any one of these. */
typedef struct {
    double absolute, of_largest, of_itself;
} tolerance;

void require_close(const char *reference_path, const float *values, const float *reference, size_t count,
                   tolerance allowed);

/* Prints a checksum and the time. As asked, writes the header and the values, and compares them with a file
 * like that. */
void example_finish(const example *run, const void *header, size_t header_size, const float *values,
                    size_t count, tolerance allowed);

/* The same with no header, within 1e-4 of the largest value or 0.2% of each. */
void example_finish_plainly(const example *run, const float *values, size_t count);

#ifdef __cplusplus
}
#endif

#endif
