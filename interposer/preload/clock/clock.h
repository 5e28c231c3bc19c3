/* Every run gets the same clock: it starts at a constant instant, and advances with each reading and each
 * sleep.
 *
 * So a seed taken from it agrees between runs, and replays. One run of a sweep gets a much faster clock, and
 * whatever moves in that run is a timer. time() and the first reading of a wall clock stay the same even there,
 * since they feed seeds. */
#ifndef RIFFLE_CLOCK_CLOCK_H
#define RIFFLE_CLOCK_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define RIFFLE_BILLION INT64_C(1000000000)

typedef enum {
    RIFFLE_CLOCK_SECONDS,
    RIFFLE_CLOCK_CALENDAR,
    RIFFLE_CLOCK_MONOTONIC,
    RIFFLE_CLOCK_PROCESSOR,
    RIFFLE_CLOCKS
} riffle_clock;

/* False outside riffle, and where RIFFLE_REAL_CLOCK is set. */
bool riffle_clock_is_held(void);

/* Also false for a caller that gets the real clock. */
bool riffle_clock_is_held_for(const void *caller);

/* In nanoseconds. */
int64_t riffle_clock_read(riffle_clock clock);

/* The date at which the clock starts, plus what the calling thread has slept. It counts as no reading. */
int64_t riffle_clock_date_for_files(void);

/* Moves the calling thread's clocks on. */
void riffle_clock_add_sleep(int64_t nanoseconds);

/* Turns a deadline on the held clock into the real one, and returns how long that is from now. */
int64_t riffle_clock_translate(struct timespec *deadline);

/* The program has learnt how far the GPU has got, so which reading goes into which timer may now be chance. */
void riffle_clock_note_chance(void);

/* Records the readings, where they are sure to be the same in any run that makes as many. */
void riffle_clock_record(void);

/* Each trial starts from the readings at which the first did. */
void riffle_clock_mark(void);
void riffle_clock_rewind(void);

#endif
