/* A grid-stride loop over independent options, so nothing may move, even with that loop reordered. */
#include "bench/black-scholes/problem.h"
#include "bench/common/device.cuh"

#include <riffle.h>

static __global__ void price_all(float *prices, const float *terms, int32_t options)
{
    int32_t first = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    RIFFLE_FOR_STEP(i, first, options, gridDim.x * blockDim.x)
        price_option(&prices[2 * i], &terms[3 * i]);
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    int32_t options = example_size(&run, 0, 1000000, 3000, 100000000);
    float *terms = on_device(random_floats(3 * options, 0, 1, 1), 3 * options),
          *prices = device_zeros<float>(2 * options);
    RIFFLE_TRIALS {
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_GRID | RIFFLE_ANY_BLOCK | RIFFLE_ANY_LANE, price_all,
                           blocks_for(options, 8 * 128), 128, 0, 0, prices, terms, options);
        RIFFLE_RESULT("prices", prices, 2 * options);
    }
    example_finish_plainly(&run, on_host(prices, 2 * options), 2 * options);
    return 0;
}
