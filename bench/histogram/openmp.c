/* Threads take tiles of samples and add their weights to shared bins, in whatever order they arrive. */
#include "bench/histogram/problem.h"

#include <riffle.h>
#include <string.h>

enum { TILE = 1024 };

static void fill(float *bins, const sample *samples, riffle_acc acc)
{
#pragma omp parallel for schedule(dynamic)
    for (int32_t first = 0; first < SAMPLES; first += TILE) {
        RIFFLE_FOR(i, first, first + TILE) {
            float weight = RIFFLE_TERM(acc, samples[i].bin, samples[i].weight);
#pragma omp atomic
            bins[samples[i].bin] += weight;
        }
    }
}

int main(void)
{
    static sample samples[SAMPLES];
    float bins[BINS];
    histogram_generate(samples);
    RIFFLE_TRIALS {
        memset(bins, 0, sizeof bins);
        riffle_acc acc = RIFFLE_ACC("bins", BINS);
        fill(bins, samples, acc);
        RIFFLE_CHECK(acc, bins);
    }
    histogram_print(bins);
    return 0;
}
