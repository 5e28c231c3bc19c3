/* Correct uses of tasks, doacross loops, cancellation and the rarer routines. Each checks what OpenMP
 * guarantees. */
#include "cases.h"

#include <omp.h>
#include <stdint.h>

enum { N = 150, SIDE = 12 };

static long fibonacci(int n)
{
    long a = 0, b = 0;
    if (n < 2)
        return n;
#pragma omp task shared(a) final(n < 4)
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied if (n > 5)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static void recursive_tasks(void)
{
    int made = 0, team = 0;
#pragma omp parallel
    {
#pragma omp single
        REQUIRE(fibonacci(10) == 55);
#pragma omp task shared(made)
        {
#pragma omp taskyield
#pragma omp atomic
            made++;
        }
#pragma omp master
        team = omp_get_num_threads();
    }
    REQUIRE(made == team && fibonacci(6) == 8);
}

static void dependences(void)
{
    int chain = 0, seen[N] = {0}, exclusive = 0;
#pragma omp parallel
#pragma omp single
    {
        for (int i = 0; i < N; i++) {
#pragma omp task depend(inout : chain) shared(chain)
            REQUIRE(chain++ == i);
#pragma omp task depend(in : chain) depend(out : seen[i]) shared(chain, seen)
            seen[i] = chain;
#pragma omp task depend(in : seen[i]) depend(mutexinoutset : exclusive) shared(exclusive, seen)
            exclusive += seen[i];
        }
#pragma omp taskwait depend(in : exclusive)
        REQUIRE(exclusive == N * (N + 1) / 2);
    }
}

static void task_groups_and_loops(void)
{
    int hits[N] = {0}, last = -1, grandchildren = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskgroup
        {
#pragma omp task shared(grandchildren)
#pragma omp task shared(grandchildren)
            grandchildren++;
        }
        REQUIRE(grandchildren == 1);
#pragma omp taskloop grainsize(7) lastprivate(last) shared(hits)
        for (int i = 0; i < N; i++)
            hits[last = i]++;
#pragma omp taskloop num_tasks(11) shared(hits) nogroup
        for (unsigned long long i = N; i > 0; i--)
            hits[i - 1]++;
#pragma omp taskwait
    }
    for (int i = 0; i < N; i++)
        REQUIRE(hits[i] == 2 && last == N - 1);
}

static void task_reductions(void)
{
    long grouped = 0, looped = 0, of_region = 0, of_loop = 0;
#pragma omp parallel reduction(task, + : of_region)
#pragma omp single
    {
#pragma omp taskgroup task_reduction(+ : grouped)
        for (long i = 0; i < 20; i++) {
#pragma omp task in_reduction(+ : grouped)
            grouped += i;
        }
#pragma omp taskloop reduction(+ : looped)
        for (long i = 0; i < N; i++)
            looped += i;
        for (long i = 0; i < 20; i++) {
#pragma omp task in_reduction(+ : of_region)
            of_region += i;
        }
    }
#pragma omp parallel
#pragma omp for reduction(task, + : of_loop) schedule(dynamic)
    for (long i = 0; i < 20; i++) {
#pragma omp task in_reduction(+ : of_loop)
        of_loop += i;
    }
    REQUIRE(grouped == 190 && looped == N * (N - 1) / 2 && of_region == 190 && of_loop == 190);
}

static void doacross(void)
{
    static long paths[SIDE][SIDE], line[N];
    for (int i = 0; i < SIDE; i++)
        paths[0][i] = paths[i][0] = 1;
#pragma omp parallel for ordered(2) schedule(dynamic)
    for (int i = 1; i < SIDE; i++) {
        for (int j = 1; j < SIDE; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
            paths[i][j] = paths[i - 1][j] + paths[i][j - 1];
#pragma omp ordered depend(source)
        }
    }
#pragma omp parallel for ordered(1)
    for (int i = 1; i < N; i++) {
#pragma omp ordered depend(sink : i - 1)
        line[i] = line[i - 1] + 1;
#pragma omp ordered depend(source)
    }
    REQUIRE(paths[SIDE - 1][SIDE - 1] == 705432 && line[N - 1] == N - 1);
}

static void collapse_and_conditional_lastprivate(void)
{
    int i = 0, j = 0, latest = -1, cells = 0;
#pragma omp parallel for collapse(2) lastprivate(i, j) reduction(+ : cells) schedule(dynamic, 5)
    for (i = 0; i < SIDE; i++)
        for (j = 0; j < 7; j++)
            cells++;
/* clang 14 miscompiles this, under its own runtime too. */
#ifndef __clang__
#pragma omp parallel for lastprivate(conditional : latest) schedule(dynamic)
#endif
    for (int k = 0; k < N; k++)
        if (k % 40 == 3)
            latest = k;
    REQUIRE(i == SIDE && j == 7 && cells == SIDE * 7 && latest == 123);
}

/* Needs OMP_CANCELLATION=true: without it, these loops would not end. */
static void cancellation(void)
{
    static int found = -1;
    int after = 0;
    REQUIRE(omp_get_cancellation());
#pragma omp parallel
    {
#pragma omp for schedule(monotonic : dynamic)
        for (long i = 0; i < INT64_MAX / 2; i++) {
            if (i == 40) {
#pragma omp atomic write
                found = (int)i;
#pragma omp cancel for
            }
#pragma omp cancellation point for
        }
#pragma omp for schedule(dynamic) reduction(+ : after)
        for (int i = 0; i < N; i++) {
#pragma omp cancel for if (i < 0)
            after++;
        }
#pragma omp single
#pragma omp taskgroup
        for (int i = 0; i < 5; i++) {
#pragma omp task
            {
#pragma omp cancel taskgroup
                abort();
            }
        }
        for (;;) {
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp barrier
        }
    }
    REQUIRE(found == 40 && after == N);
}

static void routines(void)
{
    omp_set_dynamic(0);
    omp_set_num_threads(3);
    omp_set_schedule(omp_sched_guided, 9);
#pragma omp parallel
    {
        omp_sched_t kind;
        int chunk;
        omp_get_schedule(&kind, &chunk);
        REQUIRE(omp_get_num_threads() == 3 && omp_in_parallel() && !omp_in_final() && chunk == 9);
        omp_set_num_threads(5);
        int *own = omp_alloc(sizeof *own, omp_default_mem_alloc);
        *own = omp_get_thread_num();
#pragma omp barrier
        REQUIRE(*own == omp_get_ancestor_thread_num(1) && omp_get_team_size(0) == 1 &&
                omp_get_team_size(2) == -1);
        omp_free(own, omp_default_mem_alloc);
    }
    double start = omp_get_wtime();
    REQUIRE(omp_get_max_threads() == 3 && !omp_in_parallel() && omp_get_wtime() >= start &&
            omp_get_wtick() > 0);
}

int main(int count, char **arguments)
{
    puts("every check that follows exits on failure");
    RUN_IF_NAMED(recursive_tasks);
    RUN_IF_NAMED(dependences);
    RUN_IF_NAMED(task_groups_and_loops);
    RUN_IF_NAMED(task_reductions);
    RUN_IF_NAMED(doacross);
    RUN_IF_NAMED(collapse_and_conditional_lastprivate);
    RUN_IF_NAMED(cancellation);
    RUN_IF_NAMED(routines);
    return 8;
}
