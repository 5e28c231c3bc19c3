/* The tests of a small project. Each argument is one step. */
#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From pool_library.c, where that is preloaded. */
__attribute__((weak)) void work_and_wait(int32_t how);

static int32_t exact(int32_t count)
{
    int32_t sum = 0;
#pragma omp parallel for reduction(+ : sum) /* exact */
    for (int32_t i = 0; i < count; i++)
        sum += i;
    return sum;
}

static int32_t largest(void)
{
    int32_t best = 0;
#pragma omp parallel for reduction(max : best) /* largest */
    for (int32_t i = 0; i < 100; i++)
        best = i > best ? i : best;
    return best;
}

static float drifting(void)
{
    float sum = 0;
#pragma omp parallel for reduction(+ : sum) /* drifting */
    for (int32_t i = 1; i < 10000; i++)
        sum += 1.0f / (float)i;
    return sum;
}

static int32_t first_thread(void)
{
    int32_t first = -1;
#pragma omp parallel /* first */
#pragma omp critical
    first = first < 0 ? omp_get_thread_num() : first;
    return first;
}

static void flood(void)
{
    static char block[1 << 16];
    while (write(STDOUT_FILENO, block, sizeof block) > 0)
        continue;
}

static void do_step(const char *step)
{
    const char *value = strchr(step, '=') ? strchr(step, '=') + 1 : "";
    if (strcmp(step, "exact") == 0)
        printf("sum %d\n", exact(100));
    if (strcmp(step, "largest") == 0)
        printf("largest %d\n", largest());
    if (strcmp(step, "drift") == 0)
        printf("harmonic %.9g\n", drifting());
    if (strcmp(step, "unless_first") == 0 && first_thread() == 0)
        exit(0);
    if (strcmp(step, "unless_alone") == 0 && omp_get_max_threads() > 1)
        exit(0);
    if (strncmp(step, "say=", 4) == 0)
        puts(value);
    if (strncmp(step, "exit=", 5) == 0)
        exit((int32_t)strtol(value, NULL, 10));
    if (strncmp(step, "write=", 6) == 0)
        dprintf(creat(value, 0600), "%.9g\n", drifting());
    if (strncmp(step, "need=", 5) == 0 && access(value, F_OK) != 0)
        exit(9);
    if (strncmp(step, "wait=", 5) == 0)
        work_and_wait((int32_t)strtol(value, NULL, 10));
    if (strcmp(step, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(step, "hang") == 0)
        pause();
    if (strcmp(step, "flood") == 0)
        flood();
}

int main(int count, char **steps)
{
    for (int32_t i = 1; i < count; i++)
        do_step(steps[i]);
}
