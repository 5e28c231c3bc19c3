/* Has an order of each kind that the CPU records: threads, 40 chunks and 30 iterations. */
#include <riffle.h>
#include <stdint.h>
#include <stdio.h>

int main(void)
{
    double sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (int32_t row = 0; row < 40; row++)
        RIFFLE_FOR(column, 0, 30)
            sum += 1.0 / (1 + 30 * row + column);
    printf("sum = %.17g\n", sum);
    return 0;
}
