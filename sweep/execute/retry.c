#include "sweep/execute/retry.h"

#include "sweep/execute/capacity.h"

#include <inttypes.h>
#include <math.h>

/* Generous, since a false hang is a false alarm, and a true one is paid for only once a configuration. */
#define LEAST_TIMEOUT 5.0
#define FACTOR_OVER_BASELINE 10.0

/* One thread at a time costs a factor of the cores, and tiny regions cost up to 50 times more than native ones.
 */
#define FACTOR_OVER_PLAIN 60.0

/* A run that repeats launches waits for the GPU thousands of times, and copies all its memory each time. */
#define FACTOR_FOR_REPEATS 5.0

/* Larger teams take longer, and so do both more ranks and fewer. */
static double expected_seconds(const run_request *request)
{
    const tested_program *program = request->program;
    double team = RIFFLE_BASELINE_TEAM, ranks = request->tokens[0].ranks;
    for (uint32_t i = 0; i < request->count; i++)
        team = fmax(team, request->tokens[i].team);
    double seconds = fmax(program->baseline.seconds, program->plain.seconds) * team / RIFFLE_BASELINE_TEAM;
    if (ranks > 0 && program->baseline_ranks > 0)
        seconds *= fmax(ranks / program->baseline_ranks, program->baseline_ranks / ranks);
    return request->selection && request->selection->most_repeats > 0 ? FACTOR_FOR_REPEATS * seconds : seconds;
}

double retry_timeout(const run_request *request, try_kind kind)
{
    const tested_program *program = request->program;
    if (program->timeout > 0 || program->plain.seconds == 0)
        return program->timeout;
    double seconds = program->baseline.seconds > 0
                         ? FACTOR_OVER_BASELINE * expected_seconds(request)
                         : FACTOR_OVER_PLAIN * fmax(program->plain.seconds, program->plain.cpu_seconds);
    return (LEAST_TIMEOUT + seconds) * (kind == TRY_FIRST ? 1 : 2);
}

/* A timeout or a kill may be the fault of the runs beside it, and a failed trial that of the trials before it.
 * A timeout of a run that was alone may come from a thread that spins while riffle holds the others back. */
try_kind retry_choose(const run_request *request, try_kind kind, const run *ended)
{
    if (request->may_fail)
        return TRY_NO_MORE;
    bool holds_threads =
        ended->token.config != RIFFLE_CONFIG_REPEAT && ended->team > 1 && !ended->token.may_overlap;
    if (ended->outcome == RUN_TIMED_OUT && holds_threads && request->goes_alone)
        return TRY_WITH_OVERLAP;
    bool is_doubtful = ended->outcome == RUN_TIMED_OUT || ended->outcome == RUN_KILLED ||
                       (ended->follows_trials && run_has_failed(ended));
    return is_doubtful && kind == TRY_FIRST ? TRY_ALONE : TRY_NO_MORE;
}

void retry_note_unrepeated(run *alone, const char *what)
{
    SCOPED char *text =
        format_text("%s came after other trials in one process, and not in a process of its own", what);
    if (alone->saw & RIFFLE_SAW_CUDA)
        LIST_ADD(alone->gaps,
                 format_text("%s; reset all state in the body of RIFFLE_TRIALS, or remove the macro", text));
    else
        string_list_add_copy(&alone->notes, text);
}

/* A team is riffle's choice, so a run that the machine cannot hold says nothing about the program. */
static void excuse_shortage(run *ended)
{
    if (ended->outcome != RUN_KILLED || ended->token.config == RIFFLE_CONFIG_REPEAT || ended->team <= 1 ||
        capacity_in_memory(ended->cost.peak_memory) > 1)
        return;
    free(ended->message);
    ended->outcome = RUN_UNTESTED;
    ended->message = format_text("riffle's team of %" PRIu32 " took more memory than there is, and was killed; "
                                 "choose smaller ones with --threads",
                                 ended->team);
}

void retry_conclude(tested_program *program, run *again, const run *doubted)
{
    excuse_shortage(again);
    if (again->outcome != RUN_OK)
        return;
    /* The other runs would only wait out their timeouts to learn the same. */
    program->needs_overlap |= again->token.may_overlap;
    if (doubted->follows_trials) {
        SCOPED char *failure = format_text("a failure (%s)", doubted->message);
        retry_note_unrepeated(again, failure);
    }
}
