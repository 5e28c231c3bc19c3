/* Each thread sums runs of the array, and a reduction clause merges the threads' sums as they arrive. */
#include "bench/reduction/problem.h"

#include <riffle.h>

enum { RUN_LENGTH = 4096 };

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    int32_t length;
    float *values = reduction_generate(&length, &run), total = 0;
    RIFFLE_TRIALS {
        riffle_acc acc = RIFFLE_ACC("sum", 1);
        total = 0;
#pragma omp parallel for reduction(+ : total)
        for (int32_t first = 0; first < length; first += RUN_LENGTH) {
            float of_run = 0;
            RIFFLE_FOR(i, first, first + RUN_LENGTH < length ? first + RUN_LENGTH : length)
                of_run += RIFFLE_TERM(acc, 0, values[i]);
            total += of_run;
        }
        RIFFLE_CHECK(acc, &total);
    }
    example_finish_plainly(&run, &total, 1);
    return 0;
}
