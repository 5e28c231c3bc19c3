/* Correct uses of every construct that the serial core supports. Each checks what OpenMP guarantees. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT */
#endif
#include "cases.h"

#include <omp.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 211 };

static int hits[N];

static void require_hit_once_each(void)
{
    for (int i = 0; i < N; i++)
        REQUIRE(hits[i] == 1);
    memset(hits, 0, sizeof hits);
}

#define PRAGMA(text) _Pragma(#text)

/* Combined and separate, upward and downward, signed and unsigned. */
#define CHECK_SCHEDULE(...)                                              \
    do {                                                                 \
        int last = -1;                                                   \
        PRAGMA(omp parallel for schedule(__VA_ARGS__) lastprivate(last)) \
        for (int i = 0; i < N; i++)                                      \
            hits[last = i]++;                                            \
        REQUIRE(last == N - 1);                                          \
        require_hit_once_each();                                         \
        PRAGMA(omp parallel)                                             \
        {                                                                \
            PRAGMA(omp for schedule(__VA_ARGS__) nowait)                 \
            for (long i = 100; i > -200; i -= 3)                         \
                hits[(100 - i) / 3]++;                                   \
            PRAGMA(omp for schedule(__VA_ARGS__) nowait)                 \
            for (unsigned long long i = top - 11; i > top - 111; i--)    \
                hits[100 + top - 11 - i]++;                              \
            PRAGMA(omp for schedule(__VA_ARGS__) nowait)                 \
            for (unsigned long long i = top - 11; i < top; i++)          \
                hits[N - (top - i)]++;                                   \
            PRAGMA(omp for schedule(__VA_ARGS__))                        \
            for (int i = 0; i < none; i++)                               \
                abort();                                                 \
        }                                                                \
        require_hit_once_each();                                         \
    } while (0)

static volatile unsigned long long top = UINT64_MAX - 2;
static volatile int none;

static void loops(void)
{
    CHECK_SCHEDULE(static, 7);
    CHECK_SCHEDULE(dynamic);
    CHECK_SCHEDULE(dynamic, 13);
    CHECK_SCHEDULE(monotonic : dynamic, 5);
    CHECK_SCHEDULE(guided, 3);
    for (omp_sched_t kind = omp_sched_static; kind <= omp_sched_auto; kind++) {
        omp_set_schedule(kind, kind % 2 ? 0 : 4);
        CHECK_SCHEDULE(runtime);
    }
}

#define CHECK_ORDERED(...)                                     \
    do {                                                       \
        int next = 0;                                          \
        PRAGMA(omp parallel for ordered schedule(__VA_ARGS__)) \
        for (int i = 0; i < N; i++) {                          \
            if (i % 3 == 0) {                                  \
                PRAGMA(omp ordered)                            \
                {                                              \
                    REQUIRE(next == i);                        \
                    next += 3;                                 \
                }                                              \
            }                                                  \
        }                                                      \
    } while (0)

static void fixed_orders(void)
{
    CHECK_ORDERED(static);
    CHECK_ORDERED(static, 2);
    CHECK_ORDERED(dynamic, 2);
    CHECK_ORDERED(guided);
    omp_set_schedule(omp_sched_static, 0);
#pragma omp parallel
    {
        int previous = -1;
#pragma omp for schedule(monotonic : dynamic)
        for (int i = 0; i < N; i++) {
            REQUIRE(i > previous);
            previous = i;
        }
#pragma omp for schedule(static) nowait
        for (int i = 0; i < N; i++)
            hits[i] = omp_get_thread_num();
#pragma omp for schedule(runtime)
        for (int i = 0; i < N; i++)
            REQUIRE(hits[i] == omp_get_thread_num());
    }
}

static void synchronisation(void)
{
    int arrived = 0, singles = 0, sections = 0, guarded = 0, locked = 0, team = 0;
    long double wide = 0;
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel
    {
        int size = omp_get_num_threads(), told = 0;
        for (int round = 1; round <= 3; round++) {
#pragma omp atomic
            arrived++;
#pragma omp barrier
            REQUIRE(arrived == round * size);
#pragma omp single copyprivate(told)
            told = ++singles;
            REQUIRE(told == round);
        }
#pragma omp sections reduction(+ : sections)
        {
#pragma omp section
            sections += 1;
#pragma omp section
            sections += 10;
        }
#pragma omp critical(outer)
        {
            int before = guarded;
#pragma omp critical
            team = size;
            guarded = before + 1;
        }
#pragma omp atomic
        wide += 1;
        while (!omp_test_lock(&lock))
            continue;
        int before = locked;
        omp_set_nest_lock(&nest);
        REQUIRE(omp_test_nest_lock(&nest) == 2);
        omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
        locked = before + 1;
        omp_unset_lock(&lock);
    }
    REQUIRE(sections == 11 && guarded == team && locked == team && wide == team);
}

static void reductions(void)
{
    long sum = 0, largest = 0, bins[4] = {0}, running = 0, prefix[N];
#pragma omp parallel for reduction(+ : sum, bins) reduction(max : largest) schedule(dynamic, 3)
    for (long i = 0; i < N; i++) {
        sum += i;
        bins[i % 4]++;
        largest = i * 7 % N > largest ? i * 7 % N : largest;
    }
    REQUIRE(sum == N * (N - 1) / 2 && largest == N - 1 && bins[0] == 53 && bins[3] == 52);
#pragma omp parallel for reduction(inscan, + : running)
    for (long i = 0; i < N; i++) {
        running += i;
#pragma omp scan inclusive(running)
        prefix[i] = running;
    }
    for (long i = 0; i < N; i++)
        REQUIRE(prefix[i] == i * (i + 1) / 2);
}

static int mine;
#pragma omp threadprivate(mine)

static void teams(void)
{
#pragma omp parallel
    mine = omp_get_thread_num();
#pragma omp parallel
    {
        REQUIRE(mine == omp_get_thread_num());
#pragma omp parallel
        REQUIRE(omp_get_num_threads() == 1 && omp_get_level() == 2);
    }
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(3)
    {
        int outer = omp_get_thread_num();
#pragma omp parallel for num_threads(2) schedule(dynamic)
        for (int i = outer; i < N; i += 3) {
            REQUIRE(omp_get_ancestor_thread_num(1) == outer && omp_get_team_size(2) == 2);
            hits[i]++;
        }
    }
    require_hit_once_each();
}

/* Thousands of switches get the threads pinned. */
static void affinity(void)
{
    cpu_set_t before, after;
    REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0);
    for (int i = 0; i < 2000 / omp_get_max_threads(); i++) {
#pragma omp parallel
        mine = i;
    }
    REQUIRE(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&before, &after));
}

static void *count_in_region(void *total)
{
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < N; i++) {
#pragma omp critical
        ++*(int *)total;
    }
    return NULL;
}

/* The real runtime cannot serve a child after a region, so the fork comes first. */
static void other_threads(void)
{
    int total = 0, status;
    pid_t child = fork();
    pthread_t other;
    pthread_create(&other, NULL, count_in_region, &total);
    count_in_region(&total);
    pthread_join(other, NULL);
    REQUIRE(total == 2 * N);
    if (child == 0)
        exit(0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(int count, char **arguments)
{
    puts("every check that follows exits on failure");
    fflush(stdout);
    RUN_IF_NAMED(loops);
    RUN_IF_NAMED(fixed_orders);
    RUN_IF_NAMED(synchronisation);
    RUN_IF_NAMED(reductions);
    RUN_IF_NAMED(teams);
    RUN_IF_NAMED(affinity);
    RUN_IF_NAMED(other_threads);
    return 8;
}
