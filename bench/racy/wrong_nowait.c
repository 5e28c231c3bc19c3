/* The second loop reads sums that another thread may not have made yet. */
#include "bench/racy/size.h"

int main(int count, char **arguments)
{
    int32_t n = size_given(count, arguments), *levels = random_levels(n);
    int32_t *sums = allocate((size_t)n, sizeof *sums), *slopes = allocate((size_t)n, sizeof *slopes);
#pragma omp parallel
    {
#ifdef CORRECTED
#pragma omp for
#else
#pragma omp for nowait
#endif
        for (int32_t i = 0; i < n; i++)
            sums[i] = window_sum(levels, n, i);
#pragma omp for
        for (int32_t i = 1; i < n; i++)
            slopes[i] = sums[i] - sums[i - 1];
    }
    print_checksum(slopes, n);
    return 0;
}
