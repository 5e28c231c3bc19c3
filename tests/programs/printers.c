/* Programs that mix their results with timers, ids and thread counts. */
#include "cases.h"

#include <omp.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static long exact_sum(void)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 9)
    for (long i = 0; i < 1000; i++)
        sum += omp_get_wtime() > 0 ? i : 0;
    return sum;
}

static float drifting_sum(float scale)
{
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i <= 4000; i++)
        sum += scale / (float)i;
    return sum;
}

/* Each thread reads the clock, so the timers move with the team. */
static double time_of_a_region(void)
{
    double start = omp_get_wtime();
#pragma omp parallel
    omp_get_wtime();
    return omp_get_wtime() - start;
}

static void print_clutter(void)
{
    struct timeval now;
    struct rusage used;
    double seconds = time_of_a_region();
    int team = omp_get_max_threads();
    gettimeofday(&now, NULL);
    getrusage(RUSAGE_SELF, &used);
    printf("Benchmark\npid %d runs %d thread%s on %s", getpid(), team, team == 1 ? "" : "s",
           ctime(&now.tv_sec));
    printf("FOM = %.2f, IO : %.2f, %ld kB\n", 1 / seconds, seconds, used.ru_maxrss);
    if (seconds > 5)
        puts("this is taking a while");
}

static void only_timings(void)
{
    print_clutter();
}

static void steady_amid_clutter(void)
{
    print_clutter();
    printf("%f %ld\n", time_of_a_region(), exact_sum());
}

static void drifts_amid_clutter(void)
{
    print_clutter();
    printf("time %.9g\ntime %.9g\n", time_of_a_region(), drifting_sum(1));
}

static void seeded_from_the_date(void)
{
    double start = omp_get_wtime();
    srandom((unsigned)time(NULL));
    printf("%ld %ld in %f\n", random(), exact_sum(), omp_get_wtime() - start);
}

static void drifts_with_a_late_seed(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    clock_gettime(CLOCK_REALTIME, &now);
    printf("size 4000 sum %.8e\n", drifting_sum((float)now.tv_nsec));
}

static void seeded_by_chance(void)
{
    unsigned seed;
    REQUIRE(getrandom(&seed, sizeof seed, 0) > 0);
    printf("%u %ld\n", seed, exact_sum());
}

static void equals_the_team_by_chance(void)
{
    exact_sum();
    printf("%d\n", omp_get_max_threads() == 16 ? 16 : 8);
}

static void times_a_binary_file(void)
{
    double record[] = {1.5, time_of_a_region(), 2.5, 3.5, (double)exact_sum(), 4.5};
    char name[64];
    snprintf(name, sizeof name, "record-%d.bin", getpid());
    FILE *file = fopen(name, "wb");
    REQUIRE(file && fwrite(record, sizeof record, 1, file) == 1 && fclose(file) == 0);
}

static void prints_a_residual(void)
{
    printf("residual %g\n", drifting_sum(1) - 8.87139);
}

static void prints_few_digits(void)
{
    printf("%.3f\n", drifting_sum(1));
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(only_timings);
    RUN_IF_NAMED(steady_amid_clutter);
    RUN_IF_NAMED(drifts_amid_clutter);
    RUN_IF_NAMED(seeded_from_the_date);
    RUN_IF_NAMED(drifts_with_a_late_seed);
    RUN_IF_NAMED(seeded_by_chance);
    RUN_IF_NAMED(equals_the_team_by_chance);
    RUN_IF_NAMED(times_a_binary_file);
    RUN_IF_NAMED(prints_a_residual);
    RUN_IF_NAMED(prints_few_digits);
    return 8;
}
