/* Rows run in parallel. Each pixel has private sums, so only the order inside the window can move it. */
#include "bench/bilateral/problem.h"

#include <riffle.h>

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    int32_t side = example_size(&run, 0, 384, 30, 16384);
    size_t pixels = (size_t)side * (size_t)side;
    float *image = random_floats(pixels, 0, 1, 1), *smooth = allocate(pixels, sizeof *smooth);
    RIFFLE_TRIALS {
#pragma omp parallel for
        for (int32_t y = 0; y < side; y++)
            for (int32_t x = 0; x < side; x++)
                smooth[y * side + x] = filtered(image, side, x, y);
        RIFFLE_RESULT("image", smooth, pixels);
    }
    example_finish_plainly(&run, smooth, pixels);
    return 0;
}
