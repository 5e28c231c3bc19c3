/* Options are independent, so nothing may move. */
#include "bench/black-scholes/problem.h"

#include <riffle.h>

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    size_t options = (size_t)example_size(&run, 0, 1000000, 3000, 100000000);
    float *terms = random_floats(3 * options, 0, 1, 1), *prices = allocate(2 * options, sizeof *prices);
    RIFFLE_TRIALS {
#pragma omp parallel for schedule(dynamic, 1000)
        for (size_t i = 0; i < options; i++)
            price_option(&prices[2 * i], &terms[3 * i]);
        RIFFLE_RESULT("prices", prices, 2 * options);
    }
    example_finish_plainly(&run, prices, 2 * options);
    return 0;
}
