/* Known findings, and with a macro, one more fault. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1000 };

static int last;
static double other;

static double totals(void)
{
    double sum = 0;
#ifdef BESIDE
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < N; i++)
        sum += 1.0 / (i + 7);
#endif
#ifndef REPAIRED
#pragma omp parallel for reduction(+ : sum)
#endif
    for (int i = 0; i < N; i++) {
        sum += 1.0 / (i + 1);
#if defined(FARTHER)
        sum += 1e-9 * omp_get_thread_num();
#elif defined(INSIDE)
#pragma omp critical
        last = i;
#elif defined(CRASHING)
        if (omp_get_num_threads() == 3)
            abort();
#endif
    }
    return sum;
}

#ifdef WINNER
static int winner(void)
{
    int who = 0;
#pragma omp parallel
#pragma omp single
    who = omp_get_thread_num();
    return who;
}
#endif

#ifdef RACES
static void race(void)
{
    static volatile int known[N], unknown;
#pragma omp parallel
    {
        for (int i = 0; i < N; i++)
            known[i] = 1;
        if (RACES > 1)
            unknown = 1;
    }
}
#endif

#ifdef LOCKS
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *add(void *number)
{
    for (int i = 0; i < 8; i++) {
        pthread_mutex_lock(&lock);
        other += 1.0 / (3 + i + 8 * (int)(size_t)number);
        pthread_mutex_unlock(&lock);
    }
    if (LOCKS > 1) {
        pthread_mutex_lock(&lock);
        last = (int)(size_t)number;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}
#endif

int main(void)
{
    printf("sum %.17g\n", totals());
#ifdef WINNER
    printf("winner %d\n", winner());
#endif
#ifdef RACES
    race();
#endif
#ifdef FRESH
    volatile int *fresh = malloc(sizeof *fresh);
    printf("fresh %d\n", *fresh);
#endif
#ifdef LOCKS
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, add, (void *)i);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
#endif
    printf("last %d\nother %.17g\n", last, other);
}
