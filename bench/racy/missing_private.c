/* Smooths a signal through a scratch array that is declared outside the loop. */
#include "bench/racy/size.h"

int main(int count, char **arguments)
{
    int32_t n = size_given(count, arguments), *levels = random_levels(n),
            *smooth = allocate((size_t)n, sizeof *smooth);
    int32_t scratch[4];
#ifdef CORRECTED
#pragma omp parallel for private(scratch)
#else
#pragma omp parallel for
#endif
    for (int32_t i = 0; i < n; i++) {
        for (int32_t k = 0; k < 4; k++)
            scratch[k] = window_sum(levels, n, i + k);
        smooth[i] = scratch[levels[i] % 4];
    }
    print_checksum(smooth, n);
    return 0;
}
