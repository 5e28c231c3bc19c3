#include "sweep/search/controls.h"

#include "sweep/execute/execute.h"

#define LONG_RUN_SECONDS 3.0

/* The experiment of sweep/compare/timers.h. A long program is spared it unless it has read the clock or left
 * files. */
void controls_run(const sweep_options *options, const run *first, double timeout, uint32_t jobs)
{
    (void)jobs;
    bool reads_clock = first->saw & RIFFLE_SAW_CLOCK;
    if (first->outcome != RUN_OK ||
        (!reads_clock &&
         (first->is_trial || (first->outputs.count == 1 && first->cost.seconds > LONG_RUN_SECONDS))))
        return;
    for (uint32_t index = BASELINE_AGAIN; index <= (reads_clock ? BASELINE_FAST_CLOCK : BASELINE_AGAIN);
         index++) {
        if (run_is_stored(RIFFLE_CONFIG_BASELINE, index))
            continue;
        execution control = execute(
            &(execution_request){.command = options->command,
                                 .tokens = &first->token,
                                 .count = 1,
                                 .first_index = index,
                                 .clock.step = index == BASELINE_FAST_CLOCK ? RIFFLE_CLOCK_FAST_STEP : 0,
                                 .timeout = timeout});
        run_store(&control.last);
        run_free(&control.last);
    }
}
