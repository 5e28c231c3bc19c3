#include "interposer/preload/clock/clock.h"

#include "interposer/abi/clock_format.h"
#include "interposer/abi/runtime.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

/* A loop that runs for a second makes a thousand passes. The fast clock shows even in a timer of whole seconds.
 */
#define STEP (RIFFLE_BILLION / 1000)
#define FAST_STEP (STEP * 1237)

/* May 2033, so that the user's files are all older; an uptime of 11 days; and a second of processor time. */
static const int64_t first_seconds[RIFFLE_CLOCKS] = {2000000000, 2000000000, 1000000, 1};

static pthread_once_t starting = PTHREAD_ONCE_INIT;
static bool is_held, is_fast;
static _Atomic int64_t readings[RIFFLE_CLOCKS];
static int64_t marked_readings[RIFFLE_CLOCKS], marked_sleep;

/* By thread, so that a helper which naps in the background does not move the program's dates. */
static _Thread_local int64_t slept, last_calendar, last_monotonic;

static _Atomic uint32_t readers;
static _Thread_local bool is_reader;
static _Atomic uint64_t digest;
static atomic_bool is_by_chance;

static void start(void)
{
    is_held = getenv(RIFFLE_SCHEDULE_VARIABLE) && !getenv("RIFFLE_REAL_CLOCK");
    is_fast = getenv(RIFFLE_CLOCK_VARIABLE);
}

bool riffle_clock_is_held(void)
{
    pthread_once(&starting, start);
    return is_held;
}

bool riffle_clock_is_held_for(const void *caller)
{
    return !riffle_is_infrastructure(caller) && riffle_clock_is_held();
}

int64_t riffle_clock_read(riffle_clock clock)
{
    pthread_once(&starting, start);
    int64_t count = readings[clock]++, elapsed = count * STEP;
    if (clock != RIFFLE_CLOCK_SECONDS) {
        riffle_run_token();
        riffle_record_saw(RIFFLE_SAW_CLOCK);
        readers += !is_reader;
        is_reader = true;
        digest = riffle_mix(digest, (uint64_t)slept + clock);
        /* Uneven steps, so that the ratio of two timers moves too. */
        if (is_fast && (count > 0 || clock == RIFFLE_CLOCK_PROCESSOR))
            elapsed = (count % INT32_MAX + (clock == RIFFLE_CLOCK_PROCESSOR)) * FAST_STEP +
                      (int64_t)(riffle_mix(0, (uint64_t)count) % (FAST_STEP / 4));
    }
    int64_t now =
        first_seconds[clock] * RIFFLE_BILLION + elapsed + (clock == RIFFLE_CLOCK_PROCESSOR ? 0 : slept);
    if (clock != RIFFLE_CLOCK_PROCESSOR)
        *(clock == RIFFLE_CLOCK_MONOTONIC ? &last_monotonic : &last_calendar) = now;
    return now;
}

int64_t riffle_clock_date_for_files(void)
{
    return first_seconds[RIFFLE_CLOCK_CALENDAR] * RIFFLE_BILLION + slept;
}

void riffle_clock_add_sleep(int64_t nanoseconds)
{
    slept += nanoseconds;
}

static struct timespec as_timespec(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / RIFFLE_BILLION, nanoseconds % RIFFLE_BILLION};
}

static struct timeval as_timeval(int64_t nanoseconds)
{
    return (struct timeval){nanoseconds / RIFFLE_BILLION, nanoseconds % RIFFLE_BILLION / 1000};
}

/* A deadline does not always say which clock it is on, but the two are decades apart. It was reckoned from this
 * thread's last reading. One that is centuries off means never, and is left alone. */
int64_t riffle_clock_translate(struct timespec *deadline)
{
    if (deadline->tv_sec < 0 || deadline->tv_sec > 4 * first_seconds[RIFFLE_CLOCK_CALENDAR])
        return 0;
    bool is_calendar = deadline->tv_sec > first_seconds[RIFFLE_CLOCK_CALENDAR] / 2;
    int64_t last = is_calendar ? last_calendar : last_monotonic;
    if (last == 0)
        last = riffle_clock_read(is_calendar ? RIFFLE_CLOCK_CALENDAR : RIFFLE_CLOCK_MONOTONIC);
    int64_t left = deadline->tv_sec * RIFFLE_BILLION + deadline->tv_nsec - last;
    left = left > 0 ? left : 0;
    struct timespec now;
    RIFFLE_REAL(clock_gettime)(is_calendar ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
    *deadline = as_timespec(now.tv_sec * RIFFLE_BILLION + now.tv_nsec + left);
    return left;
}

void riffle_clock_note_chance(void)
{
    is_by_chance = true;
}

void riffle_clock_record(void)
{
    if (readers == 1 && !is_by_chance)
        riffle_record_write(RIFFLE_CHUNK_READINGS, (uint32_t)digest, "", NULL, 0);
}

void riffle_clock_mark(void)
{
    for (riffle_clock clock = 0; clock < RIFFLE_CLOCKS; clock++)
        marked_readings[clock] = readings[clock];
    marked_sleep = slept;
}

void riffle_clock_rewind(void)
{
    for (riffle_clock clock = 0; clock < RIFFLE_CLOCKS; clock++)
        readings[clock] = marked_readings[clock];
    slept = marked_sleep;
}

#define IS_HELD riffle_clock_is_held_for(__builtin_return_address(0))

RIFFLE_EXPORT int clock_gettime(clockid_t id, struct timespec *now)
{
    if (!IS_HELD)
        return RIFFLE_REAL(clock_gettime)(id, now);
    bool is_calendar = id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_TAI;
    bool is_processor = id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID || id < 0;
    *now = as_timespec(riffle_clock_read(is_calendar    ? RIFFLE_CLOCK_CALENDAR
                                         : is_processor ? RIFFLE_CLOCK_PROCESSOR
                                                        : RIFFLE_CLOCK_MONOTONIC));
    return 0;
}

RIFFLE_EXPORT int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    int status = RIFFLE_REAL(gettimeofday)(now, zone);
    if (IS_HELD)
        *now = as_timeval(riffle_clock_read(RIFFLE_CLOCK_CALENDAR));
    return status;
}

RIFFLE_EXPORT int timespec_get(struct timespec *now, int base)
{
    if (!IS_HELD || base != TIME_UTC)
        return RIFFLE_REAL(timespec_get)(now, base);
    *now = as_timespec(riffle_clock_read(RIFFLE_CLOCK_CALENDAR));
    return base;
}

RIFFLE_EXPORT time_t time(time_t *also)
{
    time_t now = IS_HELD ? riffle_clock_read(RIFFLE_CLOCK_SECONDS) / RIFFLE_BILLION : RIFFLE_REAL(time)(NULL);
    if (also)
        *also = now;
    return now;
}

RIFFLE_EXPORT clock_t clock(void)
{
    return IS_HELD ? riffle_clock_read(RIFFLE_CLOCK_PROCESSOR) / (RIFFLE_BILLION / CLOCKS_PER_SEC)
                   : RIFFLE_REAL(clock)();
}

RIFFLE_EXPORT clock_t times(struct tms *used)
{
    if (!IS_HELD)
        return RIFFLE_REAL(times)(used);
    int64_t tick = RIFFLE_BILLION / sysconf(_SC_CLK_TCK);
    if (used)
        *used = (struct tms){.tms_utime = riffle_clock_read(RIFFLE_CLOCK_PROCESSOR) / tick};
    return riffle_clock_read(RIFFLE_CLOCK_MONOTONIC) / tick;
}

/* Memory and fault counts are measurements too, so they follow the clock and are set aside with it. */
RIFFLE_EXPORT int getrusage(__rusage_who_t who, struct rusage *used)
{
    if (!IS_HELD)
        return RIFFLE_REAL(getrusage)(who, used);
    int64_t now = riffle_clock_read(RIFFLE_CLOCK_PROCESSOR);
    *used = (struct rusage){.ru_utime = as_timeval(now), .ru_maxrss = now / STEP};
    return 0;
}

/* Here, so that it serves under the real OpenMP runtime as well. */
RIFFLE_EXPORT double omp_get_wtime(void)
{
    struct timespec now;
    if (riffle_clock_is_held() || RIFFLE_REAL(clock_gettime)(CLOCK_MONOTONIC, &now) != 0)
        now = as_timespec(riffle_clock_read(RIFFLE_CLOCK_MONOTONIC));
    return (double)now.tv_sec + (double)now.tv_nsec / RIFFLE_BILLION;
}
RIFFLE_ALIAS(omp_get_wtime_, omp_get_wtime)
