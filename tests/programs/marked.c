/* Uses and misuses of the macros. It is both C and C++. */
#include "cases.h"

#include <limits.h>
#include <omp.h>
#include <pthread.h>
#include <riffle.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

static int calls;

static int counted(int value)
{
    calls++;
    return value;
}

/* Whatever the order, each loop must visit the indices that its plain twin does. */
#define CHECK_LOOP(type, begin, end, step)                                                  \
    do {                                                                                    \
        uint64_t digest = 0;                                                                \
        RIFFLE_FOR_STEP(i, (type)(begin), (type)(end), step)                                \
            digest += (uint64_t)i * (uint64_t)i + 1;                                        \
        for (type i = (begin); (step) > 0 ? i < (type)(end) : i > (type)(end); i += (step)) \
            digest -= (uint64_t)i * (uint64_t)i + 1;                                        \
        REQUIRE(digest == 0);                                                               \
    } while (0)

static void loop_forms(void)
{
    CHECK_LOOP(int, 0, 100, 1);
    CHECK_LOOP(int, -50, 51, 7);
    CHECK_LOOP(int, 20, -20, -3);
    CHECK_LOOP(int, 5, 5, 1);
    CHECK_LOOP(int, 9, 2, 1);
    CHECK_LOOP(int, INT_MIN, INT_MAX - (1 << 28), 1 << 28);
    CHECK_LOOP(unsigned, UINT_MAX - 9, UINT_MAX, 1);
    CHECK_LOOP(size_t, SIZE_MAX / 2 - 5, SIZE_MAX / 2 + 5, 1);
    CHECK_LOOP(int64_t, -(INT64_C(1) << 40), INT64_C(1) << 40, INT64_C(1) << 36);

    int cells = 0, before_break = 0;
    RIFFLE_FOR(row, 0, 6)
        RIFFLE_FOR(column, 0, row) {
            if (column == 1)
                continue;
            cells++;
        }
    RIFFLE_FOR(i, 0, 10) {
        if (++before_break == 4)
            break;
    }
    printf("%d %d\n", cells, before_break);
}

static void loop_order(void)
{
    RIFFLE_FOR(i, 0, 6)
        printf("%d ", i);
    puts("");
}

static void term_forms(void)
{
    riffle_acc acc = RIFFLE_ACC("sum", 2);
    double sums[2] = {0, 0};
    sums[0] = RIFFLE_TERM(acc, 0, 1);
    RIFFLE_FOR(i, 0, 4)
        sums[1] += RIFFLE_TERM(acc, counted(1), 0.25 * counted(i));
    REQUIRE(sizeof RIFFLE_TERM(acc, 0, 1.0F) == sizeof(float));
    RIFFLE_CHECK(acc, sums);
    printf("%g %g %d\n", sums[0], sums[1], calls);
}

/* In order, the ones are all lost against 2^24. The exact sum is 2^24 + 100. */
static void ones_after_a_large_term(void)
{
    float sums[3] = {0, 0, 0};
    riffle_acc acc = RIFFLE_ACC("ones", 3);
    RIFFLE_FOR(i, 0, 101)
        sums[1] += RIFFLE_TERM(acc, 1, i == 0 ? 16777216.0F : 1.0F);
    RIFFLE_CHECK(acc, sums);
}

static void unrecorded_term(void)
{
    float sum = 5;
    riffle_acc acc = RIFFLE_ACC("sum", 1);
    RIFFLE_FOR(i, 0, 4)
        sum += RIFFLE_TERM(acc, 0, (float)i);
    RIFFLE_CHECK(acc, &sum);
}

static void checked_each_step(void)
{
    for (int step = 0; step < 3; step++) {
        float sum = 0;
        riffle_acc acc = RIFFLE_ACC("step", 1);
        RIFFLE_FOR(i, 0, 3)
            sum += RIFFLE_TERM(acc, 0, step == 1 && i == 0 ? 16777216.0F : 0.5F);
        RIFFLE_CHECK(acc, &sum);
    }
}

static void result_types(void)
{
    int64_t large[2] = {-1, 0};
    const unsigned char bytes[3] = {1, 2, 255};
    const short small = -2;
    const double real = 0.5;
    RIFFLE_FOR(i, 0, 2)
        large[1] = (INT64_C(1) << 60) + i;
    RIFFLE_RESULT("large", large, 2);
    RIFFLE_RESULT("bytes", bytes, 3);
    RIFFLE_RESULT("small", &small, 1);
    RIFFLE_RESULT("<script>\"real\"\n\377", &real, 1);
}

static float harmonic(void)
{
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int part = 0; part < 40; part++)
        RIFFLE_FOR(i, 1, 100)
            sum += 1.0F / (float)(part * 100 + i);
    return sum;
}

/* Long runs of terms for one slot, from threads that end before the check, between runs for another sum. */
static void *add_runs(void *sums)
{
    for (int i = 0; i < 3000; i++)
        (void)RIFFLE_TERM(((riffle_acc *)sums)[i / 500 % 2], i / 100 % 3, i % 2 ? 0.25F : -0.125F);
    return NULL;
}

static void long_runs(void)
{
    riffle_acc sums[] = {RIFFLE_ACC("a", 3), RIFFLE_ACC("b", 3)};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        REQUIRE(pthread_create(&threads[i], NULL, add_runs, sums) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    const double totals[] = {125, 125, 125};
    RIFFLE_CHECK(sums[0], totals);
    RIFFLE_CHECK(sums[1], totals);
}

/* A socket reaches the test past the run's private view. */
static void note_process(void)
{
    struct sockaddr_un log = {AF_UNIX, ""};
    const char *path = getenv("PROCESS_LOG");
    snprintf(log.sun_path, sizeof log.sun_path, "%s", path ? path : "");
    REQUIRE(!path ||
            sendto(socket(AF_UNIX, SOCK_DGRAM, 0), "started", 7, 0, (struct sockaddr *)&log, sizeof log) > 0);
}

static void trials(void)
{
    note_process();
    RIFFLE_TRIALS {
        float sum = harmonic();
        RIFFLE_RESULT("sum", &sum, 1);
        printf("%a\n", sum);
    }
}

/* What comes before the trials must not depend on which batch a token was in. */
static void trials_after_parallel_setup(void)
{
    float setup = harmonic();
    int room = omp_get_max_threads();
    RIFFLE_TRIALS {
        float sum = setup * harmonic();
        REQUIRE(omp_get_max_threads() <= room);
        RIFFLE_RESULT("sum", &sum, 1);
        printf("%a\n", sum);
    }
}

static void trials_that_leak(void)
{
    int total = 0;
    RIFFLE_TRIALS {
        RIFFLE_FOR(i, 0, 5)
            total += i;
        RIFFLE_RESULT("total", &total, 1);
    }
}

static void trials_twice_nested_and_broken(void)
{
    for (int block = 0; block < 2; block++) {
        RIFFLE_TRIALS {
            int total = block;
            RIFFLE_TRIALS
                RIFFLE_FOR(i, 0, 5)
                    total += i;
            RIFFLE_RESULT("total", &total, 1);
            break;
        }
    }
}

/* Only from its third trial in a process, which the probe does not reach. */
static void trials_that_leak_late(void)
{
    int earlier = 0;
    RIFFLE_TRIALS {
        int total = earlier++ / 2;
        RIFFLE_FOR(i, 0, 4)
            total += i;
        RIFFLE_RESULT("total", &total, 1);
    }
}

static void trial_crashes(void)
{
    RIFFLE_TRIALS {
        int last = 0;
        RIFFLE_FOR(i, 0, 4)
            last = i;
        if (last == 0)
            abort();
        last = 1;
        RIFFLE_RESULT("done", &last, 1);
    }
}

static void misuse(int slot, int checks)
{
    float sums[4] = {0, 0, 0, 0};
    riffle_acc acc = RIFFLE_ACC("cells", 4);
    sums[0] = RIFFLE_TERM(acc, slot, 1.0F);
    for (int i = 0; i < checks; i++)
        RIFFLE_CHECK(acc, sums);
}

static void slot_too_high(void)
{
    misuse(4, 1);
}

static void slot_negative(void)
{
    misuse(-1, 1);
}

static void never_checked(void)
{
    misuse(0, 0);
}

static void checked_twice(void)
{
    misuse(0, 2);
}

static void negative_count(void)
{
    RIFFLE_RESULT("calls", &calls, -3);
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(loop_forms);
    RUN_IF_NAMED(loop_order);
    RUN_IF_NAMED(term_forms);
    RUN_IF_NAMED(ones_after_a_large_term);
    RUN_IF_NAMED(unrecorded_term);
    RUN_IF_NAMED(checked_each_step);
    RUN_IF_NAMED(result_types);
    RUN_IF_NAMED(long_runs);
    RUN_IF_NAMED(trials);
    RUN_IF_NAMED(trials_after_parallel_setup);
    RUN_IF_NAMED(trials_that_leak);
    RUN_IF_NAMED(trials_twice_nested_and_broken);
    RUN_IF_NAMED(trials_that_leak_late);
    RUN_IF_NAMED(trial_crashes);
    RUN_IF_NAMED(slot_too_high);
    RUN_IF_NAMED(slot_negative);
    RUN_IF_NAMED(never_checked);
    RUN_IF_NAMED(checked_twice);
    RUN_IF_NAMED(negative_count);
    return 8;
}
