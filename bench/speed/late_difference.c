/* late-difference FIRST_INEXACT STEPS: each step updates and sums a slab of a 1 GB array. The sums are exact
 * before the step FIRST_INEXACT. */
#include <stdio.h>
#include <stdlib.h>

enum { SLABS = 256, SLAB = 1 << 19 };

int main(int count, char **words)
{
    if (count != 3) {
        fputs("usage: late-difference FIRST_INEXACT STEPS\n", stderr);
        return 2;
    }
    long first_inexact = strtol(words[1], NULL, 10), steps = strtol(words[2], NULL, 10);
    double *field = calloc(SLABS, sizeof(double[SLAB]));
    for (long step = 1; step <= steps; step++) {
        double *slab = field + (size_t)(step % SLABS) * SLAB, sum = 0,
               rise = step < first_inexact ? 1 : 1.0 / (double)(7 + step - first_inexact);
#pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < SLAB; i++)
            sum += slab[i] += rise * (i % 1009 - 504);
        printf("%.17g\n", sum);
    }
    free(field);
}
