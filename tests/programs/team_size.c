/* Prints the size of its team, for scripts whose files depend on it. */
#include <stdio.h>

int main(void)
{
    int team = 0;
#pragma omp parallel reduction(+ : team)
    team++;
    printf("%d\n", team);
}
