/* An exact OpenMP sum, beside whatever the argument names: threads that riffle does not schedule,
 * or a pool from pool.c. */
#include <dlfcn.h>
#include <pthread.h>
#include <riffle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static int count_exactly(void)
{
    int count = 0;
#pragma omp parallel for reduction(+ : count)
    for (int i = 0; i < 300; i++)
        count += i;
    return count;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static int return_zero(void *unused)
{
    return unused != NULL;
}

static void start_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
}

static void start_c11_thread(void)
{
    thrd_t thread;
    thrd_create(&thread, return_zero, NULL);
    thrd_join(thread, NULL);
}

static void in_child(void (*work)(void), const char *next_program)
{
    if (fork() == 0) {
        work();
        if (next_program)
            execlp(next_program, next_program, NULL);
        _exit(0);
    }
    wait(NULL);
}

static void *load_pool(void)
{
    return dlopen(getenv("POOL"), RTLD_NOW);
}

static void use_pool(void)
{
    ((void (*)(void))dlsym(load_pool(), "pool_work"))();
}

static void no_work(void)
{
}

int main(int count, char **arguments)
{
    const char *name = count > 1 ? arguments[1] : "";
    if (strcmp(name, "thread") == 0 || strcmp(name, "before_trials") == 0)
        start_thread();
    if (strcmp(name, "c11") == 0)
        start_c11_thread();
    if (strcmp(name, "child_exits") == 0 || strcmp(name, "child_execs") == 0)
        in_child(start_thread, strcmp(name, "child_execs") == 0 ? "true" : NULL);
    if (strcmp(name, "idle_pool") == 0 && load_pool())
        in_child(no_work, NULL);
    if (strcmp(name, "busy_pool") == 0)
        in_child(use_pool, NULL);
    if (strcmp(name, "before_trials") == 0) {
        RIFFLE_TRIALS {
            int total = count_exactly();
            RIFFLE_RESULT("total", &total, 1);
        }
    }
    printf("total %d\n", count_exactly());
    return 0;
}
