/* Finds by experiment which parts of the baseline's outputs follow the clock: timers, rates and dates, whatever
 * their labels. proof.h has the rule. */
#ifndef RIFFLE_COMPARE_TIMERS_H
#define RIFFLE_COMPARE_TIMERS_H

#include "sweep/compare/marks.h"
#include "sweep/compare/pairing.h"

typedef struct {
    text_marks lines;      /* of a text */
    bit_set bytes;         /* of a binary output */
    bool is_compressed;    /* and follows the clock, so that its results cannot be told from its timers */
    bool is_all_by_chance; /* its name is random, and its contents differ between two runs of one schedule */
} output_timers;

typedef struct {
    output_timers *outputs; /* these two have one for each of the baseline's */
    name_rule *names;
    size_t count;
    bool files_follow_clock; /* in their number */
    proof_doubts doubts;
} timer_findings;

timer_findings timers_find(const clock_experiment *experiment, const line_filter *filter);
void timers_free(timer_findings *found);

#endif
