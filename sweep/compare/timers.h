/* Finds by experiment which parts of an output follow the clock. The baseline is run twice more: once as it
 * was, and once with a much faster clock. What moves only in the second is a timer, a rate or a date, whatever
 * its label. */
#ifndef RIFFLE_COMPARE_TIMERS_H
#define RIFFLE_COMPARE_TIMERS_H

#include "sweep/formats/text.h"
#include "sweep/store/run.h"

typedef struct {
    const run *baseline, *again, *fast; /* NULL where they were not run, or did not end well */
} clock_experiment;

typedef struct {
    line_marks lines; /* of a text */
    bit_set values;   /* of a binary output */
} timer_set;

clock_experiment timers_find_controls(const run_list *runs);

/* `like` names the output, in any run. */
timer_set timers_find(const clock_experiment *experiment, const run_output *like, value_type type,
                      const line_filter *filter);
void timers_free(timer_set *timers);

/* False where both runs read the very same times, so that a timer cannot explain any difference between them.
 */
bool timers_may_differ(const run *a, const run *b);

#endif
