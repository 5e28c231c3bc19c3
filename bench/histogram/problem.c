#include "bench/histogram/problem.h"

#include "bench/common/support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define CONDITION 1e8

enum { PER_BIN = SAMPLES / BINS, OCTAVES = 16 };

/* Pairs that cancel exactly, and two small weights that make up the sum. */
static void fill_bin(sample *samples, int32_t bin, uint64_t *random)
{
    double magnitude = 0;
    for (int32_t i = 2; i < PER_BIN; i += 2) {
        double fraction = 1 + random_unit(random);
        float weight = (float)ldexp(fraction, (int32_t)(random_unit(random) * OCTAVES) - OCTAVES / 2);
        samples[i] = (sample){bin, weight};
        samples[i + 1] = (sample){bin, -weight};
        magnitude += 2 * (double)weight;
    }
    samples[0] = samples[1] = (sample){bin, (float)(magnitude / CONDITION / 2)};
}

void histogram_generate(sample samples[SAMPLES])
{
    uint64_t random = 1;
    for (int32_t bin = 0; bin < BINS; bin++)
        fill_bin(samples + (size_t)bin * PER_BIN, bin, &random);
    for (int32_t i = SAMPLES - 1; i > 0; i--) {
        int32_t other = (int32_t)(random_unit(&random) * (i + 1));
        sample held = samples[i];
        samples[i] = samples[other];
        samples[other] = held;
    }
}

void histogram_print(const float bins[BINS])
{
    for (int32_t bin = 0; bin < BINS; bin++)
        printf("bin %2" PRId32 "  % .8e\n", bin, bins[bin]);
}
