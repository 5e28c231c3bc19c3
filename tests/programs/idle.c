/* Sites that the number in size.txt may leave nothing to vary. */
#include <stdio.h>

static double a[4000];

int main(void)
{
    int n = 0;
    FILE *file = fopen("size.txt", "r");
    if (!file || fscanf(file, "%d", &n) != 1)
        return 2;
#pragma omp parallel for /* busy */
    for (int i = 0; i < 4000; i++)
        a[i] = i;
#pragma omp parallel for schedule(dynamic, 1000) /* one chunk */
    for (int i = 0; i < n; i++)
        a[i] += 1;
#pragma omp parallel for num_threads(n > 1000 ? 4 : 1) /* one thread */
    for (int i = 0; i < n; i++)
        a[i] += 2;
    if (n > 1000) {
#pragma omp parallel for /* never */
        for (int i = 0; i < n; i++)
            a[i] += 3;
    }
#pragma omp parallel /* second loop */
    for (int step = 0; step < 3; step++) {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 8; i++)
            a[i] += 4;
#pragma omp for schedule(dynamic, 1000)
        for (int i = 0; i < n; i++)
            a[i] += 5;
    }
#pragma omp parallel /* growing */
    for (int size = 1; size < 8; size *= 2) {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < size; i++)
            a[i] += 6;
#pragma omp single
#pragma omp task
        a[0] += 7;
    }
    printf("%.17g\n", a[0]);
}
