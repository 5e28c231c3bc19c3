/* The program that openmp.py times: COUNT parallel regions, which share STEPS divisions each. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("usage: regions COUNT STEPS\n", stderr);
        return 2;
    }
    int64_t regions = strtoll(arguments[1], NULL, 10), steps = strtoll(arguments[2], NULL, 10);
    double sum = 0;
    for (int64_t region = 0; region < regions; region++) {
#pragma omp parallel for reduction(+ : sum)
        for (int64_t i = 0; i < steps; i++)
            sum += 1.0 / (double)(region + i + 1);
    }
    printf("%.17g\n", sum);
    return 0;
}
