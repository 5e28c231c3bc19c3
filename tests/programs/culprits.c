/* Programs for `riffle blame`. A site's comment names it for the test. */
#include "cases.h"

#include <math.h>
#include <omp.h>
#include <riffle.h>

enum { N = 4096, NORMALS = 65536, FAR = 6000000 };

static float terms[NORMALS];
static int first_of[3], counts[256];

static void fill(void)
{
#pragma omp parallel for /* fill */
    for (int i = 0; i < N; i++)
        terms[i] = 1.0f / (float)(1 + i * 7919 % 1009);
}

#define NOTE_FIRST(slot) _Pragma("omp critical") if (!first_of[slot]) first_of[slot] = 1 + omp_get_thread_num()

static void together(void)
{
    fill();
#pragma omp parallel /* a */
    NOTE_FIRST(0);
#pragma omp parallel /* b */
    NOTE_FIRST(1);
#pragma omp parallel /* c */
    NOTE_FIRST(2);
    printf("%d\n", first_of[0] > 1 && (first_of[1] > 1 || first_of[2] > 1));
}

static void shared_out_by_hand(void)
{
    int team = omp_get_max_threads(), total = 0;
    fill();
#pragma omp parallel /* by hand */
    for (int i = omp_get_thread_num(); i < N; i += team)
        counts[omp_get_thread_num()] += i;
    for (int t = 0; t < team; t++)
        total += counts[t];
    float sum = 0;
#pragma omp parallel for reduction(+ : sum) /* beside by hand */
    for (int i = 0; i < N; i++)
        sum += terms[i];
    printf("%d %.9g\n", total, sum);
}

static void partial_sums(void)
{
    int team = omp_get_max_threads();
    float partial[256] = {0}, sum = 0;
    fill();
#pragma omp parallel num_threads(team) /* partial */
    for (int i = omp_get_thread_num(); i < N; i += team)
        partial[omp_get_thread_num()] += terms[i];
    for (int t = 0; t < team; t++)
        sum += partial[t];
    printf("%.9g\n", sum);
}

static long own_total;
#pragma omp threadprivate(own_total)

static void through_threadprivate(void)
{
    long total = 0;
    float sum = 0;
    fill();
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        own_total += i;
#pragma omp parallel reduction(+ : total)
    total += own_total;
#pragma omp parallel for reduction(+ : sum) /* beside threadprivate */
    for (int i = 0; i < N; i++)
        sum += terms[i];
    printf("%ld %.9g\n", total, sum);
}

static void stream_per_thread(void)
{
    double sum = 0;
#pragma omp parallel reduction(+ : sum) /* streams */
    {
        unsigned state = 1U + (unsigned)omp_get_thread_num();
#pragma omp for
        for (int i = 0; i < N; i++)
            sum += (double)rand_r(&state) / RAND_MAX;
    }
    printf("%.17g\n", sum);
}

static void unguarded_sum(void)
{
    static volatile float sum;
    fill();
#pragma omp parallel for /* unguarded */
    for (int i = 0; i < N; i++)
        sum += terms[i];
    printf("%.9g\n", sum);
}

static void marked_loops(void)
{
    float sum = 0;
    int total = 0, last = 0;
    fill();
    RIFFLE_FOR(i, 0, N) /* integers */
        total += i;
    RIFFLE_FOR(i, 0, N) /* floats */
        sum += terms[i];
    RIFFLE_FOR(i, 0, N) /* last */
        last = i;
    printf("%d %.9g %d\n", total, sum, last);
}

static void far_apart(void)
{
    static volatile int shared, own[2][64];
#pragma omp parallel num_threads(2)
    {
        int me = omp_get_thread_num();
        for (int i = 0; i < FAR; i++) {
            own[me][i % 64] = i;
            if (me == 0 && i == FAR / 4)
                shared = 1; /* early */
            if (me == 1 && i == FAR - FAR / 4)
                counts[0] = shared; /* late */
            /* Keeps the detector from skipping a repeated access. */
            if (i % 64 == 0)
                __atomic_store_n(&first_of[me], i, __ATOMIC_RELEASE);
        }
    }
    printf("%d\n", counts[0]);
}

static void atomics_without_flush(void)
{
    static int ready, data;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        data = 7; /* unflushed write */
        __atomic_store_n(&ready, 1, __ATOMIC_RELAXED);
    } else {
        while (!__atomic_load_n(&ready, __ATOMIC_RELAXED))
            continue;
        printf("%d\n", data); /* unflushed read */
    }
}

static void exact_sums(void)
{
    riffle_sum reduced = {0}, shared = {0};
    fill();
#pragma omp parallel for reduction(+ : reduced) schedule(dynamic, 7)
    for (int i = 0; i < N; i++) {
        riffle_sum_add(&reduced, terms[i]);
        riffle_sum_add_atomic(&shared, terms[i]);
    }
    REQUIRE(riffle_sum_round(&reduced) == riffle_sum_round(&shared));
    printf("%a\n", riffle_sum_round(&reduced));
}

static void normal_floats(void)
{
    float sums[4] = {0}, grouped = 0;
    srand48(1);
    for (int i = 0; i < NORMALS; i++)
        terms[i] = (float)(sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()));
    riffle_acc accs[] = {RIFFLE_ACC("atomic", 1), RIFFLE_ACC("critical", 1), RIFFLE_ACC("loop", 1),
                         RIFFLE_ACC("reduction", 1)};
#pragma omp parallel for reduction(+ : grouped)
    for (int i = 0; i < NORMALS; i++) {
        float term = RIFFLE_TERM(accs[0], 0, terms[i]);
#pragma omp atomic
        sums[0] += term;
        grouped += RIFFLE_TERM(accs[3], 0, terms[i]);
        if (i % 64 == 0) {
            RIFFLE_TERM(accs[1], 0, term);
#pragma omp critical
            sums[1] += term;
        }
    }
    RIFFLE_FOR(i, 0, NORMALS)
        sums[2] += RIFFLE_TERM(accs[2], 0, terms[i]);
    sums[3] = grouped;
    for (int i = 0; i < 4; i++)
        RIFFLE_CHECK(accs[i], &sums[i]);
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(together);
    RUN_IF_NAMED(shared_out_by_hand);
    RUN_IF_NAMED(partial_sums);
    RUN_IF_NAMED(through_threadprivate);
    RUN_IF_NAMED(stream_per_thread);
    RUN_IF_NAMED(unguarded_sum);
    RUN_IF_NAMED(marked_loops);
    RUN_IF_NAMED(far_apart);
    RUN_IF_NAMED(atomics_without_flush);
    RUN_IF_NAMED(exact_sums);
    RUN_IF_NAMED(normal_floats);
    return 2;
}
