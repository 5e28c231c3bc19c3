/* Loops with no iterations, after which gcc has every thread copy out; and two real races that look like that.
 */
#include <stdio.h>

static int cells[16], last;
static volatile int flag;

static void share_out(int trips)
{
#pragma omp for lastprivate(last) schedule(dynamic)
    for (int k = 0; k < trips; k++)
        last = k;
}

int main(int count, char **arguments)
{
    (void)arguments;
    int trips = count - 1, index, place = 0;
#pragma omp parallel for simd
    for (index = 0; index < trips; index++)
        cells[index] = 1;
#pragma omp parallel for linear(place : 2)
    for (int k = 0; k < trips; k++) {
        cells[place] = k;
        place += 2;
    }
#pragma omp parallel
    share_out(trips);

#pragma omp parallel for
    for (int k = 0; k < 16; k++)
        flag = 1; /* equal values */
#pragma omp parallel
#pragma omp parallel for lastprivate(last) /* nested copy */
    for (int k = 0; k < 4 + trips; k++)
        last = 3;
    printf("%d %d %d\n", cells[0], flag, last);
    return 0;
}
