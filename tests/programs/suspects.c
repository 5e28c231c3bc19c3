/* Programs for blame's search, with many innocent regions. */
#include "cases.h"

#include <omp.h>
#include <stdio.h>

enum { N = 1000 };

static double x[N];

#define REGION _Pragma("omp parallel for") for (int i = 0; i < N; i++) x[i] += 1.0 / (i + 1);
#define FOUR_TIMES(code) code code code code

static void fill(void)
{
    FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(REGION)))
}

static double add_up(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) /* guilty */
    for (int i = 0; i < N; i++)
        sum += x[i] * (i * 7919 % 1009 - 504);
    return sum;
}

static void one_of_many(void)
{
    fill();
    printf("%.17g\n", add_up());
}

static volatile int last_thread;

#define DECOY \
    _Pragma("omp parallel") _Pragma("omp critical") last_thread = last_thread * 3 % 9973 + omp_get_thread_num();

static void behind_decoys(void)
{
    FOUR_TIMES(DECOY)
    one_of_many();
}

/* No schedule shows it with the baseline's team, and no team in the baseline's order. */
static void needs_team_and_schedule(void)
{
    int first = -1, team = 0;
    fill();
#pragma omp parallel /* both */
#pragma omp critical
    if (first < 0)
        first = omp_get_thread_num(), team = omp_get_num_threads();
    printf("%d\n", team > 8 && first > 0);
}

/* The second culprit needs a team that the first runs do not have. */
static void second_at_one_team(void)
{
    int team = 0;
    one_of_many();
#pragma omp parallel /* seven */
#pragma omp single
    team = omp_get_num_threads();
    printf("%d\n", team == 7);
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(one_of_many);
    RUN_IF_NAMED(behind_decoys);
    RUN_IF_NAMED(needs_team_and_schedule);
    RUN_IF_NAMED(second_at_one_team);
    return 2;
}
