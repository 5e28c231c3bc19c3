/* Each output has a private sum, so only the order of the taps can move it. */
#include "bench/filter-bank/problem.h"

#include <riffle.h>

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    int32_t length = example_size(&run, 0, 8192, 100, 10000000);
    size_t values = FILTERS * (size_t)length;
    float *signal = random_floats((size_t)length + TAPS, -1, 1, 1),
          *taps = random_floats((size_t)FILTERS * TAPS, -1, 1, 2);
    float *bands = allocate(values, sizeof *bands);
    RIFFLE_TRIALS {
#pragma omp parallel for collapse(2)
        for (int32_t filter = 0; filter < FILTERS; filter++) {
            for (int32_t i = 0; i < length; i++) {
                float sum = 0;
                RIFFLE_FOR(tap, 0, TAPS)
                    sum += taps[filter * TAPS + tap] * signal[i + tap];
                bands[filter * length + i] = sum;
            }
        }
        RIFFLE_RESULT("bands", bands, values);
    }
    example_finish_plainly(&run, bands, values);
    return 0;
}
