/* Programs whose first difference is known. A line's comment names it for the test. */
#include "cases.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>

enum { N = 1024 };

/* Sums of these are exact before that step. */
static double term(int i, int step, int first_inexact)
{
    return step < first_inexact ? 0.25 : 1.0 / (30.0 * i + step);
}

static struct {
    int steps;
    double sums[2][3];
} totals;

static void member_of_a_static(void)
{
    for (totals.steps = 1; totals.steps <= 20; totals.steps++) {
        totals.sums[1][2] = 0;
#pragma omp parallel for
        for (int i = 0; i < N; i++) {
#pragma omp atomic /* static */
            totals.sums[1][2] += term(i, totals.steps, 12);
        }
        printf("%.17g\n", totals.sums[1][2]);
    }
}

static void local_float(void)
{
    float sum = 0;
#pragma omp parallel for reduction(+ : sum) /* local */
    for (int i = 1; i < N; i++)
        sum += (float)(i * 7919 % 1009 - 504) / 7.0f;
    printf("%.9g\n", sum);
}

static void local_array(void)
{
    int best[3] = {0};
#pragma omp parallel for
    for (int i = 0; i < N; i++) {
#pragma omp critical
        if (i % 7 > best[2] % 7)
            best[2] = i; /* tie */
    }
    printf("%d\n", best[2]);
}

/* Too large to look at after every step, or to copy whole. */
static void late_in_a_large_block(void)
{
    enum { SIZE = 4 << 20, PLACE = SIZE - 5 };
    double *field = calloc(SIZE, sizeof *field); /* block */
    for (int step = 1; step <= 100; step++) {
#pragma omp parallel for
        for (int i = 0; i < N; i++) {
#pragma omp critical
            field[PLACE] += step < 77 ? 0 : (i * 7919 % 1009 - 504) / 7.0; /* late */
        }
    }
    printf("%.17g\n", field[PLACE]);
    free(field);
}

static void second_loop_of_a_region(void)
{
    static double x[N], norm;
#pragma omp parallel
    for (int step = 1; step <= 6; step++) {
#pragma omp for
        for (int i = 0; i < N; i++)
            x[i] = term(i, step, 4);
#pragma omp for reduction(+ : norm) /* second loop */
        for (int i = 0; i < N; i++)
            norm += x[i];
#pragma omp single
        {
            printf("%.17g\n", norm);
            norm = 0;
        }
    }
}

/* Most orders of these terms round as the baseline's does, until a later step spoils them all. */
static void late_and_seldom(void)
{
    for (int step = 1; step <= 200; step++) {
        double sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < N; i++)
            sum += step > 152   ? (i * 7919 % 1009 - 504) / 7.0
                   : step < 150 ? 1
                                : (i == 0) * 0x1p53 + (i % 512 == 511);
        printf("%.17g\n", sum);
    }
}

/* The two inner teams run side by side. */
static void in_a_nested_region(void)
{
    static double sums[2];
    omp_set_max_active_levels(2);
    for (int step = 1; step <= 3; step++) {
#pragma omp parallel for num_threads(2)
        for (int outer = 0; outer < 2; outer++) {
#pragma omp parallel for /* inner */
            for (int i = 0; i < N; i++) {
#pragma omp critical
                sums[outer] += (i * 7919 % 1009 - 504) / (outer && step > 1 ? 7.0 : 1); /* nested */
            }
        }
        printf("%.17g %.17g\n", sums[0], sums[1]);
    }
}

/* The schedule only orders the lines. Another rounding direction changes what they say. */
static void prints_as_it_comes(void)
{
#pragma omp parallel for
    for (int i = 0; i < 16; i++)
        printf("item %ld\n", lrint(i + 0.25));
}

typedef struct {
    double *total;
    int step, first;
} share;

static void *add_under_a_lock(void *argument)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const share *own = argument;
    for (int i = own->first; i < own->first + 16; i++) {
        pthread_mutex_lock(&mutex);
        *own->total += own->step < 3 ? i : (i * 7919 % 1009 - 504) / 7.0; /* locked */
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

/* Its frame is gone by the time that the thread is joined. */
__attribute__((noinline)) static pthread_t start(share *own)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, add_under_a_lock, own) == 0);
    return thread;
}

static void add_in_threads(double *total)
{
    for (int step = 1; step <= 4; step++) {
        pthread_t threads[4];
        share shares[4];
        for (int i = 0; i < 4; i++) {
            shares[i] = (share){total, step, 16 * i};
            threads[i] = start(&shares[i]);
        }
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
        printf("%.17g\n", *total);
    }
}

static void threads_add_to_a_static(void)
{
    add_in_threads(&totals.sums[0][1]);
}

static void threads_add_to_a_local(void)
{
    double total = 0;
    add_in_threads(&total);
}

static int flag;

static void beside_a_harmless_race(void)
{
    double sum = 0;
#pragma omp parallel /* beside a race */
    {
#pragma omp for reduction(+ : sum)
        for (int i = 1; i < N; i++)
            sum += (i * 7919 % 1009 - 504) / 7.0;
        flag = 1; /* harmless */
    }
    printf("%.17g %d\n", sum, flag);
}

static void beside_a_harmful_race(void)
{
    double sum = 0;
#pragma omp parallel
    {
#pragma omp for reduction(+ : sum)
        for (int i = 1; i < N; i++)
            sum += 1.0 / i;
        flag = omp_get_thread_num();
    }
    printf("%.17g %d\n", sum, flag);
}

static void another_path_for_one_thread(void)
{
    static double x[N];
    double sum = 0;
    printf("%d threads\n", omp_get_max_threads());
    int team = omp_get_max_threads();
#pragma omp parallel
    for (int i = omp_get_thread_num(); i < N; i += team)
        x[i] = 1.0 / (i + 1);
    int is_alone = omp_get_max_threads() == 1; /* asks */
    for (int i = 0; i < N; i++)
        sum += x[is_alone ? i : N - 1 - i];
    printf("%.17g\n", sum);
}

/* Stands for a lost update that only real threads make. */
static void only_plain_runs_differ(void)
{
    int count = 0;
#pragma omp parallel reduction(+ : count)
    count++;
    const char *preload = getenv("LD_PRELOAD");
    unsigned chance = 0;
    FILE *source = preload && strstr(preload, "amplify") ? NULL : fopen("/dev/urandom", "r");
    REQUIRE(!source || fread(&chance, sizeof chance, 1, source) == 1);
    printf("%d %u\n", count > 0, chance);
}

enum { MOST_THREADS = 256 };

/* With fewer threads than it was told of, the result is as slightly wrong as its rounding makes it. */
static void another_path_beside_each_threads_slot(void)
{
    double slots[MOST_THREADS] = {0}, sum = 0;
    int team = omp_get_max_threads();
#pragma omp parallel
    slots[omp_get_thread_num()] = 1e-14;
    double least = slots[0];
    for (int i = 1; i < team; i++)
        least = slots[i] < least ? slots[i] : least;
    int is_alone = omp_get_max_threads() == 1; /* chooses */
    for (int i = 0; i < N; i++)
        sum += 1.0 / (is_alone ? i + 1 : N - i);
    printf("%.17g\n", sum + least);
}

/* Only the size of the team moves these three. */
static void sum_of_each_threads_share(void)
{
    static double shares[MOST_THREADS];
    static int team, chunk;
    double sum = 0;
#pragma omp parallel
    {
#pragma omp single
        chunk = N / (team = omp_get_num_threads());
#pragma omp for schedule(static)
        for (int i = 1; i < N; i++)
            shares[omp_get_thread_num()] += 1.0 / i;
    }
    for (int t = 0; t < team; t++)
        sum += shares[t];
    printf("%.17g %d\n", sum, chunk > 0);
}

static void sum_beside_each_threads_scratch(void)
{
    enum { ROOM = 64 };
    float *scratch = calloc(MOST_THREADS, sizeof(float[ROOM]));
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(static)
    for (int i = 1; i < N; i++) {
        float *own = scratch + (size_t)omp_get_thread_num() * ROOM;
        own[i % ROOM] = (float)(i * 7919 % 1009);
        sum += own[i % ROOM] / 7.0;
    }
    printf("%.17g\n", sum);
    free(scratch);
}

static void stream_for_each_thread(void)
{
    static unsigned states[MOST_THREADS];
    double *draws = calloc(N, sizeof *draws);
#pragma omp parallel for schedule(static)
    for (int i = 0; i < N; i++)
        draws[i] = rand_r(&states[omp_get_thread_num()]) / 3.0; /* drawn */
    for (int i = 0; i < N; i++)
        printf("%.17g\n", draws[i]);
    free(draws);
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(member_of_a_static);
    RUN_IF_NAMED(local_float);
    RUN_IF_NAMED(local_array);
    RUN_IF_NAMED(late_in_a_large_block);
    RUN_IF_NAMED(second_loop_of_a_region);
    RUN_IF_NAMED(late_and_seldom);
    RUN_IF_NAMED(in_a_nested_region);
    RUN_IF_NAMED(prints_as_it_comes);
    RUN_IF_NAMED(threads_add_to_a_static);
    RUN_IF_NAMED(threads_add_to_a_local);
    RUN_IF_NAMED(beside_a_harmless_race);
    RUN_IF_NAMED(beside_a_harmful_race);
    RUN_IF_NAMED(another_path_for_one_thread);
    RUN_IF_NAMED(another_path_beside_each_threads_slot);
    RUN_IF_NAMED(only_plain_runs_differ);
    RUN_IF_NAMED(sum_of_each_threads_share);
    RUN_IF_NAMED(sum_beside_each_threads_scratch);
    RUN_IF_NAMED(stream_for_each_thread);
    return 2;
}
