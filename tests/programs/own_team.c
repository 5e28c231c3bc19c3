/* Programs that have a say in their number of threads. The second argument is their option for it. */
#include "cases.h"

#include <omp.h>

static int wanted;

static void count_with(int team)
{
    int multiples = 0;
#pragma omp parallel for reduction(+ : multiples) num_threads(team)
    for (int i = 0; i < 1000; i++)
        multiples += i % 7 == 0;
    printf("%d multiples\n", multiples);
}

static void add_with(int team)
{
    float sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(team) /* the sum */
    for (int i = 1; i <= 10000; i++)
        sum += 1.0f / (float)i;
    printf("%.9g\n", sum);
}

static void agree_with_variable(void)
{
    const char *variable = getenv("OMP_NUM_THREADS");
    if (variable && atoi(variable) != wanted) {
        fputs("=====\nown_team 1.0\n\nUsage error:\ntwo thread counts\n\nSee the manual.\n=====\n", stderr);
        exit(1);
    }
}

static void counts_if_agreed(void)
{
    agree_with_variable();
    count_with(wanted);
}

static void adds_if_agreed(void)
{
    agree_with_variable();
    count_with(wanted);
    add_with(wanted);
}

/* The parts are the same in any team. */
static void splits_by_its_option(void)
{
    float parts[16] = {0}, sum = 0;
#pragma omp parallel for num_threads(wanted)
    for (int part = 0; part < wanted; part++)
        for (int i = part + 1; i <= 10000; i += wanted)
            parts[part] += 1.0f / (float)i;
    for (int part = 0; part < wanted; part++)
        sum += parts[part];
    printf("%.9g\n", sum);
    add_with(wanted);
}

/* A smaller team skips work, which errs only some hundred times as much as the sum that cancels. */
static void counts_on_its_team(void)
{
    float sum = 0, done[8] = {0}, total = 0;
#pragma omp parallel num_threads(wanted)
    for (int item = omp_get_thread_num(); item < 8; item += wanted)
        done[item] = 1.5f;
#pragma omp parallel for reduction(+ : sum) num_threads(wanted) /* cancels */
    for (int i = 1; i <= 10000; i++)
        sum += 1.0f / (float)i;
    for (int item = 0; item < 8; item++)
        total += done[item];
    printf("%.9e\n%.9e\n", sum - 9.786f, total);
}

static void needs_the_cores(void)
{
    REQUIRE(wanted <= omp_get_num_procs());
    count_with(wanted);
}

static void has_a_limit(void)
{
    REQUIRE(omp_get_max_threads() <= wanted);
    count_with(omp_get_max_threads());
}

static void crashes_past_a_limit(void)
{
    if (omp_get_max_threads() > wanted)
        abort();
    count_with(omp_get_max_threads());
}

static void fails_its_check_past_a_limit(void)
{
    count_with(omp_get_max_threads());
    REQUIRE(omp_get_max_threads() <= wanted);
}

static void fails_with_no_team(void)
{
    REQUIRE(wanted > 1);
    count_with(wanted);
}

static void trusts_the_variable(void)
{
    const char *variable = getenv("OMP_NUM_THREADS");
    int room = variable ? atoi(variable) : 1;
#pragma omp parallel
    if (omp_get_thread_num() >= room)
        abort();
    count_with(room);
}

/* Outer and nested. GCC's runtime has read the variable by the time that this sets it. */
static void prints_its_teams(void)
{
    char size[16];
    snprintf(size, sizeof size, "%d", wanted);
    if (wanted)
        setenv("OMP_NUM_THREADS", size, 1);
#pragma omp parallel
#pragma omp single
#pragma omp parallel
#pragma omp single
    printf("%d %d\n", omp_get_team_size(1), omp_get_team_size(2));
}

int main(int count, char **arguments)
{
    wanted = count > 2 ? atoi(arguments[2]) : 0;
    RUN_IF_NAMED(counts_if_agreed);
    RUN_IF_NAMED(adds_if_agreed);
    RUN_IF_NAMED(splits_by_its_option);
    RUN_IF_NAMED(counts_on_its_team);
    RUN_IF_NAMED(needs_the_cores);
    RUN_IF_NAMED(has_a_limit);
    RUN_IF_NAMED(crashes_past_a_limit);
    RUN_IF_NAMED(fails_its_check_past_a_limit);
    RUN_IF_NAMED(fails_with_no_team);
    RUN_IF_NAMED(trusts_the_variable);
    RUN_IF_NAMED(prints_its_teams);
    return 2;
}
