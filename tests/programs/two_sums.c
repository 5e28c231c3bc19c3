/* Two regions that round. The second also errs by 1e-7 in a team of 7. */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>

int main(void)
{
    double mass = 0, energy = 0;
#pragma omp parallel for reduction(+ : mass) /* rounds */
    for (int32_t i = 1; i <= 1000; i++)
        mass += 1.0 / i;
#pragma omp parallel for reduction(+ : energy) /* errs */
    for (int32_t i = 1; i <= 1000; i++)
        energy += 1.0 / (i + 1) + (i == 1 && omp_get_num_threads() == 7 ? 1e-7 : 0);
    printf("mass = %.17g\nenergy = %.17g\n", mass, energy);
    return 0;
}
