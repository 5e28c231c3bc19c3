/* The stand-ins for the calls that read a clock. */
#include "interposer/abi/clock_format.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/clock/clock.h"
#include "scheduler/serial/core.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <unistd.h>

RIFFLE_EXPORT int clock_gettime(clockid_t id, struct timespec *now)
{
    if (!RIFFLE_CLOCK_IS_HELD)
        return RIFFLE_REAL(clock_gettime)(id, now);
    riffle_core_step_seldom(true);
    *now = riffle_timespec(riffle_clock_read(riffle_clock_of(id)));
    return 0;
}

RIFFLE_EXPORT int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    int status = RIFFLE_REAL(gettimeofday)(now, zone);
    if (!RIFFLE_CLOCK_IS_HELD)
        return status;
    riffle_core_step_seldom(true);
    *now = riffle_timeval(riffle_clock_read(RIFFLE_CLOCK_CALENDAR));
    return status;
}

RIFFLE_EXPORT int timespec_get(struct timespec *now, int base)
{
    if (!RIFFLE_CLOCK_IS_HELD || base != TIME_UTC)
        return RIFFLE_REAL(timespec_get)(now, base);
    *now = riffle_timespec(riffle_clock_read(RIFFLE_CLOCK_CALENDAR));
    return base;
}

RIFFLE_EXPORT time_t time(time_t *also)
{
    time_t now = RIFFLE_CLOCK_IS_HELD ? riffle_clock_read(RIFFLE_CLOCK_SECONDS) / RIFFLE_BILLION
                                      : RIFFLE_REAL(time)(NULL);
    if (also)
        *also = now;
    return now;
}

RIFFLE_EXPORT clock_t clock(void)
{
    return RIFFLE_CLOCK_IS_HELD ? riffle_clock_read(RIFFLE_CLOCK_PROCESSOR) / (RIFFLE_BILLION / CLOCKS_PER_SEC)
                                : RIFFLE_REAL(clock)();
}

RIFFLE_EXPORT clock_t times(struct tms *used)
{
    if (!RIFFLE_CLOCK_IS_HELD)
        return RIFFLE_REAL(times)(used);
    int64_t tick = RIFFLE_BILLION / sysconf(_SC_CLK_TCK);
    if (used)
        *used = (struct tms){.tms_utime = riffle_clock_read(RIFFLE_CLOCK_PROCESSOR) / tick};
    return riffle_clock_read(RIFFLE_CLOCK_MONOTONIC) / tick;
}

/* glibc calls it deprecated, and older programs call it all the same. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
RIFFLE_EXPORT int ftime(struct timeb *now)
{
    if (!RIFFLE_CLOCK_IS_HELD)
        return RIFFLE_REAL(ftime)(now);
    struct timeval held = riffle_timeval(riffle_clock_read(RIFFLE_CLOCK_CALENDAR));
    *now = (struct timeb){.time = held.tv_sec, .millitm = (uint16_t)(held.tv_usec / 1000)};
    return 0;
}
#pragma GCC diagnostic pop

/* Memory and fault counts are measurements too, so they follow the clock and are set aside with it. */
struct rusage riffle_clock_read_usage(void)
{
    int64_t now = riffle_clock_read(RIFFLE_CLOCK_PROCESSOR);
    return (struct rusage){.ru_utime = riffle_timeval(now), .ru_maxrss = now / RIFFLE_CLOCK_USUAL_STEP};
}

RIFFLE_EXPORT int getrusage(__rusage_who_t who, struct rusage *used)
{
    if (!RIFFLE_CLOCK_IS_HELD)
        return RIFFLE_REAL(getrusage)(who, used);
    *used = riffle_clock_read_usage();
    return 0;
}

/* Google Benchmark prints it, and the other runs of a sweep would move it. */
RIFFLE_EXPORT int getloadavg(double loads[], int wanted)
{
    enum { AVERAGES = 3 };
    if (!RIFFLE_CLOCK_IS_HELD)
        return RIFFLE_REAL(getloadavg)(loads, wanted);
    int32_t count = 0;
    for (; count < wanted && count < AVERAGES; count++)
        loads[count] = 0;
    return count;
}

/* Here, so that it serves under the real OpenMP runtime as well. */
RIFFLE_EXPORT double omp_get_wtime(void)
{
    struct timespec now = riffle_timespec(riffle_clock_is_held() ? riffle_clock_read(RIFFLE_CLOCK_MONOTONIC)
                                                                 : riffle_clock_real_now());
    return (double)now.tv_sec + (double)now.tv_nsec / RIFFLE_BILLION;
}
RIFFLE_ALIAS(omp_get_wtime_, omp_get_wtime)
