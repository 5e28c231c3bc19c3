/* Counts the windows above a threshold, in a counter that all threads share. */
#include "bench/racy/size.h"

static int64_t above;

int main(int count, char **arguments)
{
    int32_t n = size_given(count, arguments), *levels = random_levels(n);
#ifdef CORRECTED
#pragma omp parallel for reduction(+ : above)
#else
#pragma omp parallel for
#endif
    for (int32_t i = 0; i < n; i++)
        if (window_sum(levels, n, i) > 10500)
            above++;
    printf("%" PRId64 " windows are above the threshold\n", above);
    return 0;
}
