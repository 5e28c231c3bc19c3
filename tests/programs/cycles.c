/* Programs that read the processor's cycle counter. With a second argument, their sum depends on its order. */
#include "cases.h"

#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

extern char **environ;

static bool drifts;

static void times_its_parts(void)
{
    unsigned processor;
    float sum = 0;
    uint64_t began = __rdtsc();
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i <= 1000; i++)
        sum += drifts ? 1.0f / (float)i : 1;
    uint64_t added = __rdtscp(&processor);
    printf("sum %.9g\n", sum);
    uint64_t ended = __rdtsc();
    printf("adding took %.0f cycles, or %.4f%%\n", (double)(added - began),
           100.0 * (double)(added - began) / (double)(ended - began));
}

__attribute__((noinline)) static uint64_t time_candidate(int work)
{
    uint64_t began = __rdtsc();
    for (volatile int left = work; left > 0;)
        left--;
    return __rdtsc() - began;
}

static void tunes_itself(void)
{
    uint64_t least = UINT64_MAX;
    int best = 0;
    for (int candidate = 0; candidate < 50; candidate++) {
        uint64_t cycles = time_candidate(1);
        best = cycles < least ? candidate : best;
        least = cycles < least ? cycles : least;
    }
    printf("candidate %d\n", best);
#pragma omp parallel
    for (int work = 1; time_candidate(work) < 10000; work *= 2)
        continue;
    times_its_parts();
}

static void starts_programs(void)
{
    char *words[] = {"true", NULL};
    int status;
    pid_t child;
    REQUIRE(system("true") == 0 && pclose(popen("true", "r")) == 0);
    REQUIRE(posix_spawnp(&child, "true", NULL, NULL, words, environ) == 0 && wait(&status) == child &&
            status == 0);
    if ((child = fork()) == 0)
        _exit(execvp("true", words));
    REQUIRE(wait(&status) == child && status == 0 && execv("/no/such/program", words) != 0);
    times_its_parts();
}

static void leave_well(int number)
{
    (void)number;
    _exit(0);
}

static void has_its_own_handler(void)
{
    sigset_t all, before;
    sigfillset(&all);
    signal(SIGSEGV, leave_well);
    sigprocmask(SIG_SETMASK, &all, &before);
    times_its_parts();
    sigprocmask(SIG_SETMASK, &before, NULL);
    fflush(stdout);
    volatile int *volatile nowhere = NULL;
    *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
    exit(3);
}

static void blocks_signals_behind_libc(void)
{
    REQUIRE(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_C(1) << (SIGSEGV - 1)}, NULL,
                    sizeof(uint64_t)) == 0);
    times_its_parts();
}

int main(int count, char **arguments)
{
    drifts = count > 2;
    RUN_IF_NAMED(times_its_parts);
    RUN_IF_NAMED(tunes_itself);
    RUN_IF_NAMED(starts_programs);
    RUN_IF_NAMED(has_its_own_handler);
    RUN_IF_NAMED(blocks_signals_behind_libc);
    return 2;
}
