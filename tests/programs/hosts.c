/* Correct programs that use what riffle might want for itself: signals, timers, stacks and memory. */
#include "cases.h"

#include <dlfcn.h>
#include <limits.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static atomic_int signals_taken;

static void sums(void)
{
    int64_t total = 0;
#pragma omp parallel for reduction(+ : total) schedule(dynamic, 9)
    for (int32_t i = 0; i < 500; i++)
        total += i;
    printf("%lld\n", (long long)total);
}

/* Ends only if riffle notices the spin. */
static void spin_in_turn(void)
{
    atomic_int turn = 2;
#pragma omp parallel num_threads(3)
    {
        int32_t own = omp_get_thread_num();
        while (turn != own)
            continue;
        turn--;
    }
}

static void compute(uint32_t steps)
{
    for (volatile uint32_t i = 0; i < steps; i++)
        continue;
}

static void count_signal(int number)
{
    signals_taken += number > 0;
}

/* Installs a handler for every signal, before its first region and again after it. */
static void handles_every_signal(void)
{
    for (int32_t round = 0; round < 2; round++) {
        for (int32_t number = 1; number <= SIGRTMAX; number++)
            signal(number, count_signal);
        spin_in_turn();
        REQUIRE(signals_taken == 0);
    }
    for (int32_t number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (number == SIGKILL || number == SIGSTOP || sigaction(number, NULL, &action) != 0)
            continue;
        signals_taken = 0;
        REQUIRE(action.sa_handler == count_signal && raise(number) == 0 && signals_taken == 1);
    }
    sums();
}

static void counts_its_own_time(void)
{
    signal(SIGVTALRM, count_signal);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    spin_in_turn();
    while (!signals_taken)
        continue;
    spin_in_turn();
    REQUIRE(signals_taken == 1);
    sums();
}

/* A thread of riffle's that left one unblocked would take it, and so end the process. */
static void blocks_every_signal(void)
{
    sigset_t all, pending;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    spin_in_turn();
    REQUIRE(sigpending(&pending) == 0 && sigisemptyset(&pending));
#pragma omp parallel
    {
        sigset_t inherited;
        REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &inherited) == 0 && sigismember(&inherited, SIGSYS));
    }
    const int numbers[] = {SIGTERM, SIGVTALRM, SIGPROF, SIGSYS, SIGRTMAX};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        kill(getpid(), numbers[i]);
        spin_in_turn();
        REQUIRE(sigwaitinfo(&all, NULL) == numbers[i]);
    }
    sums();
}

static void save_state(int number)
{
    /* Not through libc, as its own calls are not. */
    int64_t result = SYS_mkdir;
    __asm__ volatile("syscall" : "+a"(result) : "D"("saved"), "S"(0700) : "rcx", "r11", "memory");
    signals_taken = number > 0 && result == 0 && rmdir("saved") == 0;
}

static void writes_with_every_signal_blocked(void)
{
    struct sigaction action = {.sa_handler = save_state}, read_back;
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    REQUIRE(sigaction(SIGUSR1, NULL, &read_back) == 0 && sigismember(&read_back.sa_mask, SIGSYS));
    REQUIRE(raise(SIGUSR1) == 0 && signals_taken);
    sums();
}

/* libc makes every thread take part, by a signal of its own. */
static void sets_its_user(void)
{
    atomic_bool is_set = false;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        REQUIRE(setuid(getuid()) == 0);
        atomic_store(&is_set, true);
    } else {
        while (!is_set)
            continue;
    }
    sums();
}

static void sleeps_undisturbed(void)
{
    spin_in_turn();
#pragma omp parallel num_threads(2)
    for (uint32_t i = 0; i < 150 && omp_get_thread_num() == 0; i++) {
        compute(20000 + i % 13 * 20000);
        REQUIRE((i % 2 ? usleep(200) : poll(NULL, 0, 1)) == 0);
    }
    sums();
}

static int32_t descend(int32_t kibibytes)
{
    char frame[1000] = {1};
    __asm__("" : : "r"(frame) : "memory");
    return kibibytes ? descend(kibibytes - 1) + frame[0] : 0;
}

static void raises_its_stack_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = limit.rlim_max;
    REQUIRE(setrlimit(RLIMIT_STACK, &limit) == 0);
    /* Without touching it all. */
    volatile char *far = __builtin_alloca((size_t)600 << 20);
    far[0] = 1;
    sums();
}

static void needs_large_stacks(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        printf("%d\n", descend(12000));
}

static void asks_for_large_stacks(void)
{
#ifdef __clang__
    kmp_set_stacksize_s((size_t)40 << 20);
    REQUIRE(kmp_get_stacksize_s() >= (size_t)40 << 20);
#endif
    needs_large_stacks();
}

static void fills_small_stacks(void)
{
#pragma omp parallel
#pragma omp for schedule(dynamic)
    for (int32_t i = 0; i < 20; i++) {
#pragma omp critical
        REQUIRE(descend(10) == 10);
    }
    sums();
}

static void *lead_team(void *unused)
{
    spin_in_turn();
    REQUIRE(descend(7) == 7);
    return unused;
}

static void leads_from_a_small_stack(void)
{
    /* The loader takes several KiB to bind a function, and the runtime to start. */
    lead_team(NULL);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
    REQUIRE(pthread_create(&thread, &attributes, lead_team, NULL) == 0 && pthread_join(thread, NULL) == 0);
    sums();
}

static void takes_memory_in_each_thread(void)
{
#pragma omp parallel
    {
        char *volatile buffer = malloc((size_t)32 << 20);
        *buffer = 1;
#pragma omp barrier
        free(buffer);
    }
    sums();
}

/* As the kernel would kill it, with 100 MiB in use or with next to none. */
static void is_killed(size_t size)
{
    volatile char *memory = malloc(size);
    for (size_t i = 0; i < size; i += 4096)
        memory[i] = 1;
    sums();
    if (omp_get_max_threads() == 20)
        raise(SIGKILL);
    free((void *)memory);
}

static void is_killed_while_large(void)
{
    is_killed((size_t)100 << 20);
}

static void is_killed_while_small(void)
{
    is_killed(1);
}

static void writes_and_sums(void)
{
    FILE *file = fopen("out.txt", "w");
    REQUIRE(file && fprintf(file, "%d\n", time(NULL) > 0) > 0 && fclose(file) == 0);
#pragma omp parallel
#pragma omp single
    for (int32_t i = 0; i < 10; i++) {
#pragma omp task firstprivate(i)
        compute((uint32_t)i);
    }
    sums();
}

static void reads_why_dlopen_failed(void)
{
    REQUIRE(!dlopen("no such library", RTLD_NOW));
    sched_yield();
    usleep(1);
    REQUIRE(dlerror());
    sums();
}

static void leaks(void)
{
    for (int32_t i = 0; i < 100; i++) {
        char *volatile lost = malloc(100);
        *lost = 1;
    }
    sums();
}

static void prints_its_settings(void)
{
    int32_t inner[2] = {0};
#pragma omp parallel num_threads(2)
#pragma omp parallel
    if (omp_get_thread_num() == 0 && omp_get_ancestor_thread_num(1) == 0) {
        inner[0] = omp_get_num_threads();
        inner[1] = omp_get_max_threads();
    }
    printf("inner team %d, then %d\n", inner[0], inner[1]);
    printf("nested %d, dynamic %d, cancellation %d, priority %d\n", omp_get_max_active_levels() > 1,
           omp_get_dynamic(), omp_get_cancellation(), omp_get_max_task_priority());
}

static void nests_default_teams(void)
{
    atomic_int threads = 0;
#pragma omp parallel
#pragma omp parallel
    threads++;
    printf("%d\n", threads);
}

static void reduces_floats(void)
{
    float sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(static)
    for (int32_t i = 1; i < 5000; i++)
        sum += 1.0F / (float)(i % 701 + 1);
    printf("%a\n", sum);
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(sums);
    RUN_IF_NAMED(handles_every_signal);
    RUN_IF_NAMED(counts_its_own_time);
    RUN_IF_NAMED(blocks_every_signal);
    RUN_IF_NAMED(writes_with_every_signal_blocked);
    RUN_IF_NAMED(sets_its_user);
    RUN_IF_NAMED(sleeps_undisturbed);
    RUN_IF_NAMED(raises_its_stack_limit);
    RUN_IF_NAMED(needs_large_stacks);
    RUN_IF_NAMED(asks_for_large_stacks);
    RUN_IF_NAMED(fills_small_stacks);
    RUN_IF_NAMED(leads_from_a_small_stack);
    RUN_IF_NAMED(takes_memory_in_each_thread);
    RUN_IF_NAMED(is_killed_while_large);
    RUN_IF_NAMED(is_killed_while_small);
    RUN_IF_NAMED(writes_and_sums);
    RUN_IF_NAMED(reads_why_dlopen_failed);
    RUN_IF_NAMED(leaks);
    RUN_IF_NAMED(prints_its_settings);
    RUN_IF_NAMED(nests_default_teams);
    RUN_IF_NAMED(reduces_floats);
    return 2;
}
