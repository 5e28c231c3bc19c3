/* Unmarked programs whose output, files or fate depend on the schedule in one known way each. */
#include "cases.h"

#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <signal.h>
#include <unistd.h>

static float merged_on_arrival(void)
{
    float sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 50)
    for (int i = 1; i <= 4000; i++)
        sum += 1.0F / (float)i;
    return sum;
}

static int first_to_arrive(void)
{
    int first = -1;
#pragma omp parallel
#pragma omp single
    first = omp_get_thread_num();
    return first;
}

static void drift(void)
{
    printf("terms 4000\nsum %.9g\n", merged_on_arrival());
}

static void merge_in_thread_order(void)
{
    static float partial[4096];
#pragma omp parallel for
    for (int i = 1; i <= 4000; i++)
        partial[omp_get_thread_num()] += 1.0F / (float)i;
    for (int thread = 1; thread < 4096; thread++)
        partial[0] += partial[thread];
    printf("%a\n", partial[0]);
}

static void whole_in_most_runs(void)
{
    int first = first_to_arrive();
    printf("%g\n", first == 7 ? 3.5 : first == 0 ? 3.0 : 4.0);
}

static void turns_nan(void)
{
    printf("%f\n", first_to_arrive() ? NAN : 1.0);
}

static void reorders_reals(void)
{
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 10; i++)
        printf("%f\n", i / 4.0);
}

static void prints_nothing(void)
{
    first_to_arrive();
}

static void writes_file(void)
{
    float sums[64];
    for (int i = 0; i < 64; i++)
        sums[i] = merged_on_arrival();
    FILE *file = fopen("sums.bin", "ab");
    REQUIRE(file && fwrite(sums, sizeof sums, 1, file) == 1 && fclose(file) == 0);
    puts("written");
}

static void echoes_input(void)
{
    char line[32];
    first_to_arrive();
    REQUIRE(fgets(line, sizeof line, stdin));
    fputs(line, stdout);
}

static void fixes_team(void)
{
    int count = 0;
    fprintf(stderr, "%d available\n", omp_get_max_threads());
#pragma omp parallel num_threads(3) reduction(+ : count)
    count++;
    printf("%d\n", count);
}

static void exits_badly(void)
{
    puts("started");
    if (first_to_arrive() == 1) {
        fputs("the wrong thread won\n", stderr);
        exit(5);
    }
}

static void hangs(void)
{
    puts("started");
    if (first_to_arrive() != 0)
        pause();
}

static void deadlocks(void)
{
    puts("started");
    if (omp_get_max_threads() != 3) {
        first_to_arrive();
        return;
    }
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel
    {
        omp_set_lock(&lock);
#pragma omp barrier
    }
}

/* As if the machine were busy, or out of memory, just once. All runs share the sweep's scratch folder. */
static void stumble_once(void (*stumble)(void))
{
    char mark[4096];
    snprintf(mark, sizeof mark, "%s/../2", getenv("RIFFLE_VIEW"));
    if (first_to_arrive() != 0 && symlink(".", mark) == 0)
        stumble();
    puts("done");
}

static void sleep_long(void)
{
    sleep(100);
}

static void get_killed(void)
{
    raise(SIGKILL);
}

static void slow_once(void)
{
    stumble_once(sleep_long);
}

static void killed_once(void)
{
    stumble_once(get_killed);
}

static void naps(void)
{
    first_to_arrive();
    usleep(50000);
    puts("awake");
}

static void prints_from_tasks(void)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 5; i++) {
#pragma omp task
        printf("task %d\n", i);
    }
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(drift);
    RUN_IF_NAMED(merge_in_thread_order);
    RUN_IF_NAMED(whole_in_most_runs);
    RUN_IF_NAMED(turns_nan);
    RUN_IF_NAMED(reorders_reals);
    RUN_IF_NAMED(prints_nothing);
    RUN_IF_NAMED(writes_file);
    RUN_IF_NAMED(echoes_input);
    RUN_IF_NAMED(fixes_team);
    RUN_IF_NAMED(exits_badly);
    RUN_IF_NAMED(hangs);
    RUN_IF_NAMED(deadlocks);
    RUN_IF_NAMED(slow_once);
    RUN_IF_NAMED(killed_once);
    RUN_IF_NAMED(naps);
    RUN_IF_NAMED(prints_from_tasks);
    return 8;
}
