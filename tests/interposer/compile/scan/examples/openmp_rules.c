/* Faulty and correct uses of OpenMP. A comment names each finding that its line must get; no other line may get
 * one. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define PARALLEL_FOR _Pragma("omp parallel for")
#define PRAGMA(text) _Pragma(#text)

typedef struct {
    double sum, *items;
    int count;
} tally;

static int calls, own_calls;
#pragma omp threadprivate(own_calls)
extern void step(int time);

static void add_to(double *sum, double term)
{
    *sum += term; /* data-race */
}

double races(const double x[], double *y, const int *bin, int *counts, tally *t, int n)
{
    double sum = 0, scratch, most = 0;
    int i, j;
#pragma omp parallel for
    for (i = 0; i < n; i++) {
        sum += x[i];        /* data-race */
        scratch = x[i] * 2; /* data-race */
        y[0] = scratch;     /* data-race */
        counts[bin[i]]++;   /* data-race */
        t->count++;         /* data-race */
        if (x[i] > most)
            most = x[i]; /* data-race */
        add_to(&t->sum, x[i]);
    }
    PARALLEL_FOR
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++) /* data-race */
            y[j] += x[i];       /* data-race */
    PRAGMA(omp parallel for collapse(2))
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++)
            y[i] += x[j]; /* data-race */
#pragma omp parallel
    {
        calls++; /* data-race */
        calls++; /* riffle: ignore data-race */
        /* riffle: ignore */
        calls++;
    }
    return sum + most;
}

double no_races(const double *x, double *y, const int *order, int *counts, omp_lock_t *lock, int n)
{
    double sum = 0, scratch, last = 0, parts[64];
    int i, j, found = -1, team = omp_get_max_threads();
#pragma omp parallel for private(j, scratch) reduction(+ : sum, counts[:8]) lastprivate(last)
    for (i = 0; i < n; i++) {
        double row[4];
        scratch = last = x[i];
        for (j = 0; j < 4; j++)
            row[j] = scratch * j;
        sum += row[3];
        counts[order[i] % 8]++;
        y[order[i]] += x[i];
        own_calls++;
        if (team < 2)
            calls++;
        if (order[i] == 7)
            found = i;
    }
#pragma omp parallel
    {
        int me = omp_get_thread_num();
        double *own = malloc(sizeof *own);
        *own = parts[me] = me;
        if (me == 0)
            last = *own;
#pragma omp single
        calls++;
#pragma omp atomic
        sum += *own;
        omp_set_lock(lock);
        y[0] += 1;
        omp_unset_lock(lock);
        free(own);
    }
#if 0
#pragma omp parallel
#endif
    calls++;
    return sum + last + found;
}

void dependences(double *a, int n, double grid[n][n], const double *b)
{
#pragma omp parallel for
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1] + b[i]; /* loop-dependence */
#pragma omp parallel for
    for (int i = n - 3; i >= 0; i--)
        *(a + i) += a[i + 2]; /* loop-dependence */
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        a[i] = a[n - 1 - i]; /* loop-dependence */
#pragma omp parallel for
    for (int i = 1; i < n; i++)
        for (int j = 1; j < n; j++)
            grid[i][j] = grid[i - 1][j - 1]; /* loop-dependence */
#pragma omp simd
    for (int i = 0; i < n; i++)
        a[i + 1] = a[i] * 2; /* loop-dependence */
}

void no_dependences(double *a, int n, double grid[n][n], int colour, int k)
{
#pragma omp simd
    for (int i = 0; i < n; i++)
        a[i] = a[i + 1] * 2;
#pragma omp parallel for
    for (int i = 1; i < n; i += 2)
        a[i] = a[i - 1] + a[i + 1];
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int j = 1; j < n; j++)
            grid[i][j] += grid[i][j - 1];
#pragma omp parallel for
    for (int i = 1; i < n; i++)
        for (int j = 1; j < n; j++)
            if ((i + j) % 2 == colour)
                grid[i][j] = grid[i - 1][j] + grid[i][j - 1];
#pragma omp parallel for
    for (int i = k + 1; i < n; i++)
        for (int j = k; j < n; j++)
            grid[i][j] -= grid[k][j];
#pragma omp parallel for
    for (int tile = 0; tile < n; tile++)
        for (int i = 0; i < k; i++)
            a[2 * tile + i] = 1;
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        a[i] = a[i + n];
}

int leaves_locked(omp_lock_t *lock, const int *x, int n)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        omp_set_lock(lock);
        if (x[i] < 0)
            continue; /* lock-not-released */
        omp_unset_lock(lock);
    }
#pragma omp parallel
    {
        omp_set_lock(lock); /* lock-not-released */
        calls++;
    }
    omp_set_lock(lock);
    if (n < 0)
        return -1; /* lock-not-released */
    omp_unset_lock(lock);
    return 0;
}

void take(omp_lock_t *lock)
{
    omp_set_lock(lock);
}

int leaves_unlocked(omp_lock_t *lock, int is_shared)
{
    if (is_shared)
        take(lock);
    calls++;
    if (is_shared)
        omp_unset_lock(lock);
    if (!omp_test_lock(lock))
        return -1;
    omp_unset_lock(lock);
    return 0;
}

static void print_in_order(int i)
{
#pragma omp ordered
    printf("%d\n", i);
}

void orders(double *y, int n)
{
#pragma omp parallel for ordered /* ordered-unused */
    for (int i = 0; i < n; i++)
        y[i] = i;
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
#pragma omp ordered /* ordered-unused */
        printf("%d\n", i);
    }
#pragma omp parallel for ordered
    for (int i = 0; i < n; i++)
        print_in_order(i);
#pragma omp parallel for ordered(1)
    for (int i = 1; i < n; i++) {
#pragma omp ordered depend(sink : i - 1)
        y[i] += y[i - 1];
#pragma omp ordered depend(source)
    }
}

double criticals(const double *x, int n)
{
    double sum = 0, product = 1, total = 0, most = 0;
    int count = 0, at = 0;
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
#pragma omp critical /* critical-could-be-atomic */
        sum += x[i];
#pragma omp critical(other) /* critical-could-be-atomic */
        {
            product = x[i] * product;
        }
#pragma omp critical
        {
            double root = sqrt(x[i]); /* critical-too-wide */
            total += root;
        }
#pragma omp critical
        if (x[i] > most) {
            most = x[i];
            at = i;
        }
#pragma omp critical
        count++;
#pragma omp critical
        {
            int ticket = count++;
            printf("%d\n", ticket);
        }
    }
    return sum + product + total + most + at;
}

void loops(double *y, int n)
{
#pragma omp parallel /* missing-for */
    for (int i = 0; i < n; i++)
        y[i] *= 2;
#pragma omp parallel default(shared) /* missing-for */
    {
        for (int i = 0; i < n; i++)
            y[i] = i;
    }
#pragma omp parallel
    for (int i = omp_get_thread_num(); i < n; i += omp_get_num_threads())
        y[i] = i;
#pragma omp parallel
    for (int time = 0; time < n; time++)
        step(time);
#pragma omp parallel
    for (int time = 0; time < n; time++) {
#pragma omp for
        for (int i = 0; i < n; i++)
            y[i] += time;
    }
#ifdef INVALID
#pragma omp parallel for /* missing-for */
    {
        step(n);
    }
#pragma omp paralel for /* unknown-pragma */
    for (int i = 0; i < n; i++)
        y[i] = i;
#pragma omp parallel for shedule(static) /* unknown-pragma */
    for (int i = 0; i < n; i++)
        y[i] = i;
#pragma opm parallel      /* unknown-pragma */
#pragma parallel for      /* unknown-pragma */
    _Pragma("omp barier") /* unknown-pragma */
#pragma GCC ivdep
#pragma ompx vendor
#endif
}

void rows_and_sections(double **rows, int n)
{
    int first, second;
#pragma omp parallel for
    for (int i = 1; i < n; i++)
        for (int j = 0; j < n; j++)
            rows[i][j] = rows[i - 1][j]; /* loop-dependence */
#pragma omp parallel for
    for (int i = 1; i < n; i++)
        for (int j = 1; j < n; j++)
            rows[i][j] = rows[i][j - 1] + rows[i - 1][0];
#pragma omp parallel sections
    {
#pragma omp section
        first = second = 1;
#pragma omp section
        first = 2; /* data-race */
    }
    step(first + second);
}
