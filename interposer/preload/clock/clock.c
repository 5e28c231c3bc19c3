#include "interposer/preload/clock/clock.h"

#include "interposer/abi/clock_format.h"
#include "interposer/abi/runtime.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/clock/waits.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A control's clock stops here, a century on, well before its readings overflow. */
#define MOST_ELAPSED (3 * RIFFLE_BILLION * RIFFLE_BILLION)

/* In real time, the longest wait for a deadline that other threads' readings have already passed. */
#define GRACE (RIFFLE_BILLION / 4)

/* time() shows only whole seconds, so it takes longer steps in a control. */
enum { STEPS_OF_SECONDS = 20 };

/* The date; an uptime of 11 days; a second of processor time; and that uptime in cycles. */
static const int64_t first_seconds[RIFFLE_CLOCKS] = {RIFFLE_CLOCK_FIRST_DATE, RIFFLE_CLOCK_FIRST_DATE, 1000000,
                                                     1, 1000000};

static pthread_once_t starting = PTHREAD_ONCE_INIT;
static bool is_held;
static riffle_clock_setting setting;

static _Atomic int64_t readings[RIFFLE_CLOCKS];
static _Atomic int64_t latest[RIFFLE_CLOCKS]; /* how far readings alone have moved each clock */

/* A thread's sleep is its own until it reads a clock, so that a helper which only naps moves no date. */
static _Atomic int64_t shown_sleep;

static struct {
    int64_t readings[RIFFLE_CLOCKS], latest[RIFFLE_CLOCKS], slept;
} marked;
static _Atomic uint64_t rewinds;

static _Thread_local struct {
    int64_t slept;
    uint64_t rewinds;
    int64_t latest[RIFFLE_CLOCKS];
    bool has_read[RIFFLE_CLOCKS];
    uint32_t counter_site; /* of the reading under way */
    bool reads_seconds;    /* its last date came from time() */
    bool is_reader, is_first_reader, began_seconds;
} own;

static _Atomic uint32_t readers;
static _Atomic uint64_t digest;
static atomic_bool is_by_chance;

static void start(void)
{
    is_held = getenv(RIFFLE_SCHEDULE_VARIABLE) && !getenv("RIFFLE_REAL_CLOCK");
    char *given = getenv(RIFFLE_CLOCK_VARIABLE);
    if (given) {
        setting.step = strtoll(given, &given, 10);
        setting.nudge = strtoll(given, NULL, 10);
    }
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

riffle_clock riffle_clock_of(clockid_t id)
{
    if (id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_REALTIME_ALARM || id == CLOCK_TAI)
        return RIFFLE_CLOCK_CALENDAR;
    return id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID || id < 0 ? RIFFLE_CLOCK_PROCESSOR
                                                                                     : RIFFLE_CLOCK_MONOTONIC;
}

riffle_clock riffle_clock_near(const struct timespec *deadline)
{
    return deadline->tv_sec > RIFFLE_CLOCK_FIRST_DATE / 2 ? RIFFLE_CLOCK_CALENDAR : RIFFLE_CLOCK_MONOTONIC;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void raise_to(_Atomic int64_t *shared, int64_t value)
{
    for (int64_t old = *shared; old < value && !atomic_compare_exchange_weak(shared, &old, value);)
        continue;
}

/* The calling thread's sleep, which is at least what any reading has shown. */
static int64_t sleep_so_far(void)
{
    if (own.rewinds != rewinds) {
        own.rewinds = rewinds;
        own.slept = marked.slept;
    }
    return own.slept = larger(own.slept, shown_sleep);
}

/* From 70% to 130% of the step. In integers, which leave the program's floating-point flags alone. */
static int64_t wobble(int64_t step, uint64_t kind, uint64_t index)
{
    uint64_t bits = riffle_mix(riffle_mix((uint64_t)setting.step, kind), index);
    return step * (700000 + (int64_t)(bits % 600000)) / 1000000;
}

/* Uneven from reading to reading, from one stretch of the run to the next, and between threads, so that the
 * ratio of two timers moves too. The cycle counter is uneven only from one instruction to another: a tuner,
 * such as FFTW's, times all its candidates with the same ones, and must choose as it does under the usual
 * clock. */
static int64_t control_step(riffle_clock clock, int64_t count)
{
    uint64_t stretch = (uint64_t)__builtin_clzll((uint64_t)count | 1);
    int64_t step = clock == RIFFLE_CLOCK_CYCLES ? wobble(setting.step, 2, own.counter_site)
                                                : wobble(wobble(setting.step, 0, (uint64_t)count), 1, stretch);
    /* A tuner doubles its work until it takes thousands of cycles, which too short a step never would. */
    if (own.is_first_reader || (clock == RIFFLE_CLOCK_CYCLES && setting.step <= RIFFLE_CLOCK_SLOW_STEP))
        return step;
    /* The fastest clock weighs the other threads as a large team would, and the slowest as a small one. */
    if (setting.step >= RIFFLE_CLOCK_FAST_STEP)
        return 8 * step;
    return setting.step <= RIFFLE_CLOCK_SLOW_STEP ? step / 16 : step * 17 / 10;
}

/* Up to here, every run reads the same times. */
static bool has_worked(int64_t slept)
{
    static atomic_bool is_known; /* since each trial forgets what was seen */
    if (!is_known && (slept > 0 || readers > 1 || is_by_chance ||
                      riffle_record_has_seen(RIFFLE_SAW_REGION | RIFFLE_SAW_LOOP | RIFFLE_SAW_LAUNCH |
                                             RIFFLE_SAW_CUDA | RIFFLE_SAW_MPI_CHOICE)))
        is_known = true;
    return is_known;
}

/* Another fraction of the same second as in the usual runs. So a timer moves, and a seed of whole seconds,
 * which no nudge would give away, does not. */
static int64_t within_usual_second(int64_t count)
{
    int64_t in_second = count % (RIFFLE_BILLION / RIFFLE_CLOCK_USUAL_STEP);
    return (count - in_second) * RIFFLE_CLOCK_USUAL_STEP +
           RIFFLE_BILLION / 100 * 99 * (in_second + 1) / (in_second + 10);
}

static void note_reading(uint64_t what)
{
    riffle_run_token();
    riffle_record_saw(RIFFLE_SAW_CLOCK);
    digest = riffle_mix(digest, what);
}

/* Returns how far readings have moved the clock, with this one. */
static int64_t advance_fine(riffle_clock clock, int64_t count, int64_t slept)
{
    note_reading((uint64_t)slept + clock);
    if (!own.is_reader)
        own.is_first_reader = readers++ == 0;
    own.is_reader = true;
    if (setting.step == 0 || (count == 0 && clock != RIFFLE_CLOCK_PROCESSOR))
        return count * RIFFLE_CLOCK_USUAL_STEP;
    if (clock == RIFFLE_CLOCK_CALENDAR && !has_worked(slept)) {
        bool is_fastest = setting.step >= RIFFLE_CLOCK_FAST_STEP;
        int64_t elapsed = is_fastest ? within_usual_second(count) : count * RIFFLE_CLOCK_USUAL_STEP;
        latest[clock] = elapsed;
        return elapsed + (is_fastest ? setting.nudge : 0);
    }
    int64_t step = latest[clock] < MOST_ELAPSED ? control_step(clock, count) : 0;
    return (latest[clock] += step) + setting.nudge;
}

/* time() is taken to end a timer where the thread that called it first calls it again, after some work. */
static int64_t advance_seconds(int64_t count, int64_t slept)
{
    own.began_seconds |= count == 0;
    int64_t usual = count * RIFFLE_CLOCK_USUAL_STEP, step = STEPS_OF_SECONDS * setting.step;
    bool ends_timer = count > 0 && own.began_seconds && has_worked(slept);
    if (ends_timer)
        note_reading((uint64_t)((usual + slept) / RIFFLE_BILLION) << 2);
    if (ends_timer && step >= RIFFLE_BILLION && latest[RIFFLE_CLOCK_SECONDS] < MOST_ELAPSED) {
        bool is_first_jump = latest[RIFFLE_CLOCK_SECONDS] < step;
        int64_t nudge = is_first_jump ? (setting.nudge > 0) - (setting.nudge < 0) : 0;
        latest[RIFFLE_CLOCK_SECONDS] += step + nudge * RIFFLE_BILLION;
    }
    return larger(usual, latest[RIFFLE_CLOCK_SECONDS]);
}

int64_t riffle_clock_read(riffle_clock clock)
{
    pthread_once(&starting, start);
    riffle_kernel_timers_end_waits();
    int64_t count = readings[clock]++, slept = sleep_so_far();
    int64_t elapsed =
        clock == RIFFLE_CLOCK_SECONDS ? advance_seconds(count, slept) : advance_fine(clock, count, slept);
    if (setting.step == 0 || clock == RIFFLE_CLOCK_SECONDS)
        raise_to(&latest[clock], elapsed);
    own.latest[clock] = elapsed;
    own.has_read[clock] = true;
    if (clock == RIFFLE_CLOCK_PROCESSOR)
        return first_seconds[clock] * RIFFLE_BILLION + elapsed;
    if (clock == RIFFLE_CLOCK_SECONDS || clock == RIFFLE_CLOCK_CALENDAR)
        own.reads_seconds = clock == RIFFLE_CLOCK_SECONDS;
    raise_to(&shown_sleep, slept);
    return first_seconds[clock] * RIFFLE_BILLION + elapsed + slept;
}

int64_t riffle_clock_read_cycles(const void *instruction)
{
    /* Its place in its page, which is the same wherever the code is loaded. */
    own.counter_site = (uintptr_t)instruction % 4096;
    return riffle_clock_read(RIFFLE_CLOCK_CYCLES);
}

int64_t riffle_clock_real_now(void)
{
    struct timespec now;
    RIFFLE_REAL(clock_gettime)(CLOCK_MONOTONIC, &now);
    return riffle_nanoseconds(&now);
}

int64_t riffle_clock_date_for_files(void)
{
    return RIFFLE_CLOCK_FIRST_DATE * RIFFLE_BILLION + sleep_so_far();
}

riffle_wait riffle_clock_wait_for(int64_t nanoseconds)
{
    bool ends = nanoseconds > 0 && nanoseconds < INT32_MAX * RIFFLE_BILLION;
    /* Sleeps overrun under the slow clock, or a timer that is mostly sleep would not move with it. */
    int64_t times = setting.step == RIFFLE_CLOCK_SLOW_STEP ? 2 : 1;
    return ends ? (riffle_wait){nanoseconds, sleep_so_far() + times * nanoseconds} : (riffle_wait){0};
}

/* The deadline was reckoned either from this thread's last reading, which others may have overtaken since, or
 * from a later one by another thread. */
riffle_wait riffle_clock_wait_until(int64_t deadline, riffle_clock clock)
{
    if (clock == RIFFLE_CLOCK_CALENDAR && own.reads_seconds)
        clock = RIFFLE_CLOCK_SECONDS;
    if (!own.has_read[clock])
        riffle_clock_read(clock);
    int64_t slept = sleep_so_far();
    int64_t left =
        deadline - first_seconds[clock] * RIFFLE_BILLION - (clock == RIFFLE_CLOCK_PROCESSOR ? 0 : slept);
    int64_t by_all = larger(0, left - larger(latest[clock], own.latest[clock])),
            by_own = left - own.latest[clock];
    return (riffle_wait){larger(by_all, by_own < GRACE ? by_own : GRACE),
                         clock == RIFFLE_CLOCK_PROCESSOR ? slept : slept + by_all};
}

void riffle_clock_end_wait(riffle_wait wait)
{
    own.slept = larger(sleep_so_far(), wait.slept_after);
}

void riffle_clock_note_chance(void)
{
    is_by_chance = true;
}

void riffle_clock_record(void)
{
    uint64_t count = 0;
    for (riffle_clock clock = 0; clock < RIFFLE_CLOCKS; clock++)
        count += (uint64_t)readings[clock];
    if (riffle_record_has_seen(RIFFLE_SAW_CLOCK))
        riffle_record_write(RIFFLE_CHUNK_READINGS, readers <= 1 && !is_by_chance ? (uint32_t)digest : 0, "",
                            &count, sizeof count);
}

void riffle_clock_mark(void)
{
    for (riffle_clock clock = 0; clock < RIFFLE_CLOCKS; clock++) {
        marked.readings[clock] = readings[clock];
        marked.latest[clock] = latest[clock];
    }
    marked.slept = sleep_so_far();
}

void riffle_clock_rewind(void)
{
    for (riffle_clock clock = 0; clock < RIFFLE_CLOCKS; clock++) {
        readings[clock] = marked.readings[clock];
        latest[clock] = marked.latest[clock];
    }
    shown_sleep = marked.slept;
    rewinds++;
}
