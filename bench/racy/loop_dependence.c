/* A filter in place, so that each item reads what the one before it has written. */
#include "bench/racy/size.h"

int main(int count, char **arguments)
{
    int32_t n = size_given(count, arguments), *levels = random_levels(n);
#ifdef CORRECTED
    int32_t *filtered = allocate((size_t)n, sizeof *filtered);
#pragma omp parallel for
    for (int32_t i = 1; i < n; i++)
        filtered[i] = (levels[i - 1] + window_sum(levels, n, i)) / 17;
    print_checksum(filtered, n);
#else
#pragma omp parallel for
    for (int32_t i = 1; i < n; i++)
        levels[i] = (levels[i - 1] + window_sum(levels, n, i)) / 17;
    print_checksum(levels, n);
#endif
    return 0;
}
