/* Each thread offers its highest window. One that only equals the best so far leaves with the lock. */
#include "bench/racy/size.h"

#include <omp.h>

static omp_lock_t guard;
static int32_t best = -1;

static void offer(int32_t highest)
{
    omp_set_lock(&guard);
#ifndef CORRECTED
    if (highest == best)
        return;
#endif
    if (highest > best)
        best = highest;
    omp_unset_lock(&guard);
}

int main(int count, char **arguments)
{
    int32_t n = size_given(count, arguments), *levels = random_levels(n);
    /* Two equal peaks, which one thread has both of unless the team is large. */
    for (int32_t k = 0; k < 16 && n > 1000; k++)
        levels[n / 50 + k] = levels[n / 10 + k] = 2000;
    omp_init_lock(&guard);
#pragma omp parallel
    {
        int32_t highest = 0;
#pragma omp for
        for (int32_t i = 0; i < n; i++)
            highest = window_sum(levels, n, i) > highest ? window_sum(levels, n, i) : highest;
        offer(highest * 1000 + (highest == 32000 ? 0 : omp_get_thread_num()));
    }
    printf("the highest window is %" PRId32 "\n", best / 1000);
    return 0;
}
