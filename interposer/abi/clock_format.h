/* What the command and the preload agree on about the held clock. */
#ifndef RIFFLE_INTERPOSER_CLOCK_FORMAT_H
#define RIFFLE_INTERPOSER_CLOCK_FORMAT_H

#include <stdint.h>

/* "STEP NUDGE", in a control that has another clock than the usual one. */
#define RIFFLE_CLOCK_VARIABLE "RIFFLE_CLOCK"

/* 18 May 2033, 03:33:20 UTC, so that the user's files are all older. */
#define RIFFLE_CLOCK_FIRST_DATE INT64_C(2000000000)

/* A loop that runs for a second makes a thousand passes. The fast step shows even in a timer of whole seconds.
 */
#define RIFFLE_CLOCK_USUAL_STEP INT64_C(1000000)
#define RIFFLE_CLOCK_FAST_STEP (1237 * RIFFLE_CLOCK_USUAL_STEP)

/* A slow clock shows the units that a program uses for short times. */
#define RIFFLE_CLOCK_SLOW_STEP (RIFFLE_CLOCK_USUAL_STEP / 13)

/* In nanoseconds. All zeros is the usual clock. */
typedef struct {
    int64_t step;  /* from one reading to the next, on average */
    int64_t nudge; /* added to each reading but the first: too little to move a timer, but another seed */
} riffle_clock_setting;

#endif
