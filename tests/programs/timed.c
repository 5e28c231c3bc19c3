/* Programs in which a result lies close to a timer. With a second argument, the result drifts. */
#include "cases.h"

#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/random.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static bool drifts;

/* Each thread reads the clock, so that no two teams read the same times. */
static double work(double scale)
{
    double sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        omp_get_wtime();
#pragma omp for
        for (int i = 1; i <= 3000; i++)
            sum += drifts ? 1 / (i + 0.3) : i;
    }
    return scale * sum;
}

static double date(void)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    return (double)now.tv_sec + 1e-6 * (double)now.tv_usec;
}

static void changes_units(void)
{
    double start = omp_get_wtime(), sum = work(1), took = omp_get_wtime() - start;
    if (took < 0.02)
        printf("%.0f us for %.17g\n", took * 1e6, sum);
    else if (took < 60)
        printf("%.2f seconds for %.17g\n", took, sum);
    else
        printf("%d minutes and %d seconds for %.17g\n", (int)took / 60, (int)took % 60, sum);
}

/* Only the lines before the last one can drift. */
static void reports_progress(void)
{
    double last = omp_get_wtime(), start = last;
    for (int step = 1; step <= 40; step++) {
        double sum = work(step), now = omp_get_wtime();
        if (now - last > 0.1 && step < 40) {
            printf("\r%.2f s: step %d has %.17g", now - start, step, sum);
            last = now;
        }
    }
    puts("\nsteps 4000");
}

static void print_seeded(uint64_t seed)
{
    double start = omp_get_wtime();
    srandom((uint32_t)seed);
    printf("%.17g", work((double)random() / RAND_MAX));
    printf(" after %f\n", omp_get_wtime() - start);
}

static void seeds_from_a_later_date(void)
{
    date();
    date();
    print_seeded((uint64_t)date());
}

static void seeds_from_processor_time(void)
{
    print_seeded((uint64_t)clock());
}

static void writes_records(void)
{
    FILE *file = fopen("records", "wb");
    for (int step = 1; file && step <= 20; step++) {
        double start = omp_get_wtime(), sum = work(step);
        float record[] = {(float)(omp_get_wtime() - start), (float)(1 + 1e9 * (sum - (float)sum))};
        fwrite(record, sizeof record, 1, file);
    }
    REQUIRE(file && fclose(file) == 0);
}

static void stops_at_a_limit(void)
{
    double start = omp_get_wtime(), sum = 0;
    int passes = 0;
    while (passes < 10 && omp_get_wtime() - start < 4)
        sum += work(++passes);
    printf("%d passes gave %.17g in %.3f s\n", passes, sum, omp_get_wtime() - start);
}

static void logs_from_threads(void)
{
    double start = omp_get_wtime(), sum = work(1);
    printf("size 3000\n");
#pragma omp parallel
    {
        fprintf(stderr, "thread %d has %.1f%% after %.3f s\n", omp_get_thread_num(),
                100.0 / omp_get_num_threads() + omp_get_thread_num(), omp_get_wtime() - start);
#pragma omp for schedule(dynamic)
        for (int part = 0; part < 20; part++)
            fprintf(stderr, "%d did part %d: %.17g\n", omp_get_thread_num(), part,
                    part == 13 ? sum : 0.25 * (part % 3));
    }
}

/* As two writers leave it where one cuts into the other's line, and which pair that is varies. */
static void garbles_its_log(void)
{
    static const char *const lines[] = {"rank 0 has 1.25", "rank 1 has 2.5", "rank 2 has 7.125",
                                        "rank 3 has 9.75"};
    int first = omp_get_max_threads() % 2 * 2;
    fprintf(stderr, "rank %s%s\n\n%s\n%s\n", lines[first], lines[first + 1] + strlen("rank "), lines[2 - first],
            lines[3 - first]);
    fprintf(stderr, "%s at %.17g\n", omp_get_max_threads() == 8 ? "ended well" : "ended late", work(1));
}

/* In plain runs, the threads really cut into each other. */
static void logs_in_pieces(void)
{
    double sum = work(1);
#pragma omp parallel for schedule(static, 1)
    for (int part = 0; part < 200; part++) {
        fprintf(stderr, "part %d has ", part);
        fprintf(stderr, "%.17g", part == 13 ? sum : part / 7.0);
        fprintf(stderr, " now\n");
    }
}

static void times_in_whole_seconds(void)
{
    time_t start = time(NULL);
    work(1);
    printf("Verification run, passed at %stook %ld s\n", ctime(&start), time(NULL) - start);
}

static void write_sum(const char *name, double scale)
{
    FILE *file = fopen(name, "w");
    REQUIRE(file && fprintf(file, "%.17g\n", work(scale)) > 0 && fclose(file) == 0);
}

static void names_files_by_itself(void)
{
    for (int part = 1; part <= 9; part++) {
        char name[64];
        snprintf(name, sizeof name, "p%d_team%d_%d", getpid(), omp_get_max_threads(), part);
        write_sum(name, part);
        printf("saved %s\n", name);
        snprintf(name, sizeof name, "at-%.3f.txt", omp_get_wtime());
        write_sum(name, -part);
    }
}

/* The time differs between plain runs, as that of a thread does. */
static void names_its_log_by_the_team(void)
{
    uint8_t readings;
    char name[64];
    REQUIRE(getrandom(&readings, sizeof readings, 0) > 0);
    double start = omp_get_wtime(), sum = work(1);
    for (int i = 0; i < readings; i++)
        omp_get_wtime();
    double took = omp_get_wtime() - start;
    for (int is_dated = 0; is_dated <= 1; is_dated++) {
        snprintf(name, sizeof name, "at-%.0f-case8-team%d.log", is_dated * 1e3 * date(), omp_get_max_threads());
        FILE *file = fopen(name, "w");
        REQUIRE(file && fprintf(file, "%.17g in %.6f s\n", sum, took) > 0 && fclose(file) == 0);
    }
}

static void leaves_a_file_for_large_teams(void)
{
    names_files_by_itself();
    if (omp_get_max_threads() > 8)
        write_sum("at-last.log", 1);
}

static void names_files_at_random(void)
{
    for (int part = 1; part <= 3; part++) {
        char name[64];
        uint32_t letters;
        REQUIRE(getrandom(&letters, sizeof letters, 0) > 0);
        snprintf(name, sizeof name, "piece-%x", letters);
        write_sum(name, part);
    }
}

static void writes_a_random_key(void)
{
    uint32_t drawn[2];
    char name[64];
    REQUIRE(getrandom(drawn, sizeof drawn, 0) > 0);
    snprintf(name, sizeof name, "key-%x", drawn[0]);
    write_sum(name, 1);
    FILE *file = fopen(name, "a");
    REQUIRE(file && fprintf(file, "key %u\n", drawn[1]) > 0 && fclose(file) == 0);
}

int main(int count, char **arguments)
{
    drifts = count > 2;
    RUN_IF_NAMED(changes_units);
    RUN_IF_NAMED(reports_progress);
    RUN_IF_NAMED(seeds_from_a_later_date);
    RUN_IF_NAMED(seeds_from_processor_time);
    RUN_IF_NAMED(writes_records);
    RUN_IF_NAMED(stops_at_a_limit);
    RUN_IF_NAMED(logs_from_threads);
    RUN_IF_NAMED(garbles_its_log);
    RUN_IF_NAMED(logs_in_pieces);
    RUN_IF_NAMED(times_in_whole_seconds);
    RUN_IF_NAMED(names_files_by_itself);
    RUN_IF_NAMED(leaves_a_file_for_large_teams);
    RUN_IF_NAMED(names_files_at_random);
    RUN_IF_NAMED(writes_a_random_key);
    RUN_IF_NAMED(names_its_log_by_the_team);
    return 8;
}
