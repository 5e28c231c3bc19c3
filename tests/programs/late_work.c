/* Each case prints something that OpenMP leaves open, or has a race that only its rules reveal. */
#include "cases.h"

#include <omp.h>

enum { N = 64 };

/* In these four, every thread passes the construct and then counts itself. The winner reads that count. */
static int passed, seen;

static int count_passed(void)
{
    return __atomic_load_n(&passed, __ATOMIC_SEQ_CST);
}

static void pass(void)
{
    __atomic_fetch_add(&passed, 1, __ATOMIC_SEQ_CST);
}

static void late_single(void)
{
#pragma omp parallel num_threads(4)
    {
#pragma omp single nowait
        seen = count_passed();
        pass();
    }
    printf("%d\n", seen);
}

static void late_section(void)
{
#pragma omp parallel num_threads(4)
    {
#pragma omp sections nowait
        {
            seen = count_passed();
        }
        pass();
    }
    printf("%d\n", seen);
}

static void late_chunk(void)
{
#pragma omp parallel num_threads(4)
    {
#pragma omp for schedule(guided) nowait
        for (int i = 0; i < N; i++)
            if (i == 0)
                seen = count_passed();
        pass();
    }
    printf("%d\n", seen);
}

static void late_lock(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
    static int is_first = 1;
#pragma omp parallel num_threads(4)
    {
        if (omp_test_lock(&lock)) {
            seen = is_first ? count_passed() : seen;
            is_first = 0;
            omp_unset_lock(&lock);
        }
        pass();
    }
    printf("%d\n", seen);
}

static void exclusive_tasks(void)
{
    int inside = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    for (int i = 0; i < 3; i++) {
#pragma omp task depend(mutexinoutset : inside) shared(inside)
        {
            REQUIRE(inside++ == 0);
#pragma omp taskyield
            printf("%d", i);
            inside--;
        }
    }
}

/* The address 0 is how compilers pass omp_all_memory, which older ones cannot spell. */
static void all_memory(void)
{
    int a = 0, b = 0;
    char *volatile nowhere = NULL;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp task depend(out : a) shared(a)
        a = 1;
#pragma omp task depend(inout : *nowhere) shared(a, b)
        b = a + 1;
#pragma omp task depend(in : b) shared(b)
        printf("%d\n", b);
    }
}

static void order_of_teams(void)
{
#pragma omp teams num_teams(3)
    printf("%d", omp_get_team_num());
}

static void order_of_target_teams(void)
{
#pragma omp target teams num_teams(3)
    printf("%d", omp_get_team_num());
}

static void number_of_teams(void)
{
#pragma omp target teams
    if (omp_get_team_num() == 0)
        printf("%d\n", omp_get_num_teams());
}

static void unawaited_target(void)
{
#pragma omp target nowait
    printf("target ");
    printf("host ");
}

static void unawaited_task(void)
{
#pragma omp task /* unawaited */
    printf("1 ");
    printf("2 ");
}

static void cancelled_tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskgroup
    {
#pragma omp task
        {
#pragma omp cancel taskgroup
        }
#pragma omp taskwait
#pragma omp task
        printf("ran ");
    }
    printf("ended\n");
}

static void cousins(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 2; i++) {
#pragma omp task
#pragma omp task depend(inout : seen)
        seen = 7; /* cousins */
    }
    printf("%d\n", seen);
}

static void critical_across_teams(void)
{
    int total = 0;
#pragma omp target teams distribute parallel for map(total) num_teams(2)
    for (int i = 0; i < N; i++) {
#pragma omp critical
        total++; /* across teams */
    }
    printf("%d\n", total);
}

static void empty_distributed_loop(void)
{
    static int values[N];
    int i, n = count_passed();
#pragma omp target teams distribute parallel for simd map(values, i)
    for (i = 0; i < n; i++)
        values[i] = i;
    printf("%d\n", values[0]);
}

static void places(void)
{
    static char lines[2][3][80];
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(3)
    {
        int partition[N];
        omp_get_partition_place_nums(partition);
        char *line = lines[omp_get_ancestor_thread_num(1)][omp_get_thread_num()];
        line += omp_capture_affinity(line, 40, "%0.3L|%.3{thread_num}|%3N|%a|%%|%A|");
        sprintf(line, "%d: %d of %d from %d", (int)omp_get_proc_bind(), omp_get_place_num(),
                omp_get_partition_num_places(), partition[0]);
    }
    for (int i = 0; i < 6; i++)
        puts(lines[i / 3][i % 3]);
    printf("%d %d\n", omp_get_num_places(), omp_get_place_num_procs(0));
}

/* The step looks negative, if it is taken for signed. */
static void huge_step(void)
{
    volatile unsigned long long end = 1000;
#pragma omp parallel for schedule(dynamic)
    for (unsigned long long i = 20; i < end; i += (1ULL << 63) + 50)
        printf("%llu\n", i);
}

#ifndef __clang__
void GOMP_parallel_start(void (*body)(void *), void *data, unsigned team);
void GOMP_parallel_end(void);

static void say_number(void *unused)
{
    (void)unused;
    printf("%d", omp_get_thread_num());
}

/* As gcc before 4.9 starts a region. */
static void old_region(void)
{
    GOMP_parallel_start(say_number, NULL, 3);
    say_number(NULL);
    GOMP_parallel_end();
}
#endif

int main(int count, char **arguments)
{
    RUN_IF_NAMED(late_single);
    RUN_IF_NAMED(late_section);
    RUN_IF_NAMED(late_chunk);
    RUN_IF_NAMED(late_lock);
    RUN_IF_NAMED(exclusive_tasks);
    RUN_IF_NAMED(all_memory);
    RUN_IF_NAMED(order_of_teams);
    RUN_IF_NAMED(order_of_target_teams);
    RUN_IF_NAMED(number_of_teams);
    RUN_IF_NAMED(unawaited_target);
    RUN_IF_NAMED(unawaited_task);
    RUN_IF_NAMED(cancelled_tasks);
    RUN_IF_NAMED(cousins);
    RUN_IF_NAMED(critical_across_teams);
    RUN_IF_NAMED(empty_distributed_loop);
    RUN_IF_NAMED(places);
    RUN_IF_NAMED(huge_step);
#ifndef __clang__
    RUN_IF_NAMED(old_region);
#endif
    return 8;
}
