/* A weighted histogram whose bins cancel heavily: the opening example of Defour (MCSoC 2022). */
#ifndef BENCH_HISTOGRAM_PROBLEM_H
#define BENCH_HISTOGRAM_PROBLEM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SAMPLES = 1 << 16, BINS = 16 };

typedef struct {
    int32_t bin;
    float weight;
} sample;

/* In every bin, the magnitudes of the weights add up to 1e8 times their sum. */
void histogram_generate(sample samples[SAMPLES]);

void histogram_print(const float bins[BINS]);

#ifdef __cplusplus
}
#endif

#endif
