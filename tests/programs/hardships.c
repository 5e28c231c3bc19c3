/* Programs that make a sweep's life hard: long ones, loud ones, and ones that leave processes behind. */
#include "cases.h"

#include <dlfcn.h>
#include <omp.h>
#include <riffle.h>
#include <signal.h>
#include <unistd.h>

static double harmonic_sum(void)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 7)
    for (int i = 1; i < 500; i++)
        sum += 1.0 / i;
    return sum;
}

static void drifts(void)
{
    printf("%.17g\n", harmonic_sum());
}

static void drifts_slowly(void)
{
    const char *nap = getenv("NAP");
    usleep(nap ? (useconds_t)atoi(nap) : 0);
    drifts();
}

static void drifts_near_zero(void)
{
    double sum = harmonic_sum();
    printf("%.17g\n%.17g\n", 1e9 * sum, sum - 6.79082342999052);
}

static void reads_input(void)
{
    char line[64];
    REQUIRE(fgets(line, sizeof line, stdin));
    printf("%s%.17g\n", line, harmonic_sum());
}

/* A grandchild that has detached itself, and ignores what can be ignored. */
static void leaves_daemon(void)
{
    if (fork() == 0) {
        setsid();
        signal(SIGTERM, SIG_IGN);
        if (fork() == 0)
            sleep(60);
        _exit(0);
    }
    usleep(20000);
    drifts();
}

/* The child does all the work, once its parent has gone. */
static void leaves_worker(void)
{
    pid_t parent = getpid();
    if (fork() != 0)
        return;
    while (getppid() == parent)
        continue;
    for (volatile uint32_t step = 0; step < 10000000; step++)
        continue;
    drifts();
}

static void leaves_spinner(void)
{
    if (fork() == 0)
        for (;;)
            getppid();
    drifts();
}

static void hangs_with_daemon(void)
{
    leaves_daemon();
    sleep(60);
}

static void flood(FILE *file)
{
    while (omp_get_max_threads() == 3)
        fprintf(file, "%999s\n", "more");
    drifts();
}

static void floods_output(void)
{
    flood(stdout);
}

static void floods_errors(void)
{
    flood(stderr);
}

static void floods_file(void)
{
    flood(fopen("endless.txt", "w"));
}

static void floods_results(void)
{
    static double values[1000];
    while (omp_get_max_threads() == 3)
        RIFFLE_RESULT("values", values, 1000);
    drifts();
}

static void takes_memory(void)
{
    volatile char *memory = malloc(100 << 20);
    for (int i = 0; i < 100 << 20; i += 4096)
        memory[i] = 1;
    drifts();
    free((void *)memory);
}

static void uses_driver(void)
{
    REQUIRE(dlopen("libcuda.so.1", RTLD_NOW));
    fprintf(stderr, "%s", getenv("CUDA_VISIBLE_DEVICES") ? getenv("CUDA_VISIBLE_DEVICES") : "");
    drifts_slowly();
}

/* Puts its last argument wherever a program's words can go. */
static void repeat_words(const char *words)
{
    float sum = 0;
    riffle_acc acc = RIFFLE_ACC(words, 1);
    RIFFLE_FOR(i, 1, 300)
        sum += RIFFLE_TERM(acc, 0, 1.0f / (float)i);
    RIFFLE_CHECK(acc, &sum);
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(words, "/"), words);
    FILE *file = fopen(name, "w");
    REQUIRE(file);
    fprintf(file, "%s %.17g\n", words, harmonic_sum());
    fclose(file);
    printf("%s %.17g\n", words, harmonic_sum());
    fputs(words, stderr);
    exit(omp_get_max_threads() == 3);
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(drifts);
    RUN_IF_NAMED(drifts_slowly);
    RUN_IF_NAMED(drifts_near_zero);
    RUN_IF_NAMED(reads_input);
    RUN_IF_NAMED(leaves_daemon);
    RUN_IF_NAMED(leaves_worker);
    RUN_IF_NAMED(leaves_spinner);
    RUN_IF_NAMED(hangs_with_daemon);
    RUN_IF_NAMED(floods_output);
    RUN_IF_NAMED(floods_errors);
    RUN_IF_NAMED(floods_file);
    RUN_IF_NAMED(floods_results);
    RUN_IF_NAMED(takes_memory);
    RUN_IF_NAMED(uses_driver);
    repeat_words(arguments[count - 1]);
}
