/* What the programs of tests/sweep/compare/output_generator.py are made of. */
#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static int planted, step, team;
static uint64_t salt;
static double began, lap, last_report;
static FILE *out;

/* Returns text that lasts through the next few dozen calls. */
static const char *text(const char *format, ...)
{
    static _Thread_local char texts[64][512];
    static _Thread_local uint32_t next;
    char *made = texts[next++ % 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made, sizeof *texts, format, arguments);
    va_end(arguments);
    return made;
}

static double by_openmp(void)
{
    return omp_get_wtime();
}

static double by_calendar(void)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    return (double)now.tv_sec + 1e-6 * (double)now.tv_usec;
}

static double by_processor(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static double (*now)(void);

/* Each thread reads the clock that often, so timers differ between teams. */
static void work(int readings)
{
#pragma omp parallel
    for (int i = 0; i < readings; i++)
        now();
}

static int first_to_arrive(void)
{
    int first = -1;
#pragma omp parallel
#pragma omp critical
    first = first < 0 ? omp_get_thread_num() : first;
    return first;
}

static uint64_t draw(uint64_t name)
{
    uint64_t bits = (name + 1000 * (uint64_t)step + 1) * UINT64_C(0x9E3779B97F4A7C15) + salt;
    for (int i = 0; i < 3; i++)
        bits = (bits ^ bits >> 31) * UINT64_C(0xBF58476D1CE4E5B9);
    return bits ^ bits >> 29;
}

static double draw_real(uint64_t name)
{
    return 1 + 8 * (double)(draw(name) >> 11) * 0x1p-53;
}

/* Changes the last digit before any exponent. */
static const char *spoil(const char *value, int is_spoilt)
{
    char *made = (char *)text("%s", value), *digit = made + strcspn(made, "ED") - 1;
    if (is_spoilt)
        *digit = *digit == '7' ? '4' : '7';
    return made;
}

static const char *for_people(double seconds)
{
    if (seconds < 1e-3)
        return text("%.0f us", seconds * 1e6);
    if (seconds < 1)
        return text("%.0f ms", seconds * 1e3);
    if (seconds < 60)
        return text("%.1f s", seconds);
    if (seconds < 3600)
        return text("%d min %.1f s", (int)seconds / 60, fmod(seconds, 60));
    return text("%d h %d min", (int)seconds / 3600, (int)seconds / 60 % 60);
}

static const char *compactly(double seconds)
{
    if (seconds < 1)
        return text("%dms", (int)(seconds * 1e3));
    return seconds < 60 ? text("%.2fs", seconds) : text("%dm%ds", (int)seconds / 60, (int)seconds % 60);
}

static const char *on_a_dial(double seconds)
{
    return text("%d:%02d:%06.3f", (int)seconds / 3600, (int)seconds / 60 % 60, fmod(seconds, 60));
}

static const char *in_fortran_field(double seconds)
{
    return seconds < 10 ? text("%6.4f", seconds) : "******";
}

static const char *as_rate(double seconds)
{
    double rate = 50 / seconds;
    return rate > 1e3 ? text("%.2f kops/s", rate / 1e3)
           : rate > 1 ? text("%.2f ops/s", rate)
                      : text("%.2f s/op", 1 / rate);
}

static const char *bar(double share)
{
    int filled = (int)(20 * fmin(1, share));
    return text("[%.*s%*s]", filled, "====================", 20 - filled, "");
}

static const char *date(const char *format, const char *fraction, int divisor)
{
    struct timeval read;
    char made[64];
    gettimeofday(&read, NULL);
    strftime(made, sizeof made, format, gmtime(&read.tv_sec));
    return text("%s%s", made, text(fraction, (int)read.tv_usec / divisor));
}

static long peak_memory(void)
{
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return used.ru_maxrss;
}

static int is_due(double seconds)
{
    double read = now();
    if (read - last_report <= seconds)
        return 0;
    last_report = read;
    return 1;
}

static FILE *open_random(void)
{
    uint32_t letters = 0;
    return getrandom(&letters, sizeof letters, 0) > 0 ? fopen(text("part-%x.dat", letters), "w") : NULL;
}

#define PUT(type, value) fwrite(&(type){value}, sizeof(type), 1, out)
