/* sweep/compare/proof.h says what each kind of control shows. They are run in stages, and a stage is skipped
 * where the earlier ones leave nothing for it to settle. */
#include "sweep/search/controls.h"

#include "sweep/compare/compare.h"
#include "sweep/search/confirm.h"

#include <stdlib.h>

/* Each pace is tried where the one before it trips a limit of the program's own. */
static const int64_t fast_steps[] = {RIFFLE_CLOCK_FAST_STEP, 41 * RIFFLE_CLOCK_USUAL_STEP,
                                     11 * RIFFLE_CLOCK_USUAL_STEP, 3 * RIFFLE_CLOCK_USUAL_STEP};

/* The last resort. A program that runs for a set time takes twice as long under it. */
#define CAUTIOUS_STEP (RIFFLE_CLOCK_USUAL_STEP / 2)

/* Chance with two outcomes passes for a timer in all the runs of that many rounds at most once in 500 times. */
enum { MOST_ROUNDS = 4, MOST_AT_ONCE = 3 };

typedef struct {
    sweep_subject *subject;
    problem *found;
    line_filter filter;
    run_list runs; /* the baseline, and its controls so far; the store's */
} control_plan;

static proof_doubts find_doubts(const control_plan *plan)
{
    clock_experiment experiment = proof_find_controls(plan->subject->store, &plan->runs);
    timer_findings found = timers_find(&experiment, &plan->filter);
    timers_free(&found);
    return found.doubts;
}

/* A program that gives up early reads the clock less often, or leaves less output. All its results would then
 * seem to follow the clock. Where chance alone changes the number of readings, only half as many means that. */
static bool falls_short(const control_plan *plan, const run *control)
{
    uint64_t usual = plan->runs.items[BASELINE_ITSELF]->reading_count,
             again = plan->runs.items[BASELINE_AGAIN]->reading_count;
    uint64_t fewest = usual == again ? usual : (usual < again ? usual : again) / 2;
    return control->reading_count < fewest || find_doubts(plan).lacks_output;
}

/* Takes the run. */
static void add_new(control_plan *plan, run *ended)
{
    LIST_ADD(plan->runs, ended);
    if (ended->outcome == RUN_OK && ended->clock.step > RIFFLE_CLOCK_USUAL_STEP && ended->clock.nudge == 0 &&
        falls_short(plan, ended)) {
        ended->outcome = RUN_UNTESTED;
        ended->message = copy_text("it ends early under this clock");
    }
    plan->runs.items[plan->runs.count - 1] = store_add_run(plan->subject->store, ended);
    run_free(ended);
}

/* NULL where there is none, or only one of the baseline that holding the cycle counter has replaced. */
static const run *find_stored(const sweep_subject *subject, uint32_t index)
{
    const run *stored = store_find_run(subject->store, RIFFLE_CONFIG_BASELINE, index);
    return stored && stored->token.holds_counter == subject->baseline->token.holds_counter ? stored : NULL;
}

/* Returns the last of them, or after a problem, an untested one. */
static const run *run_stage(control_plan *plan, const riffle_clock_setting *clocks, uint32_t count)
{
    static const run never_made = {.outcome = RUN_UNTESTED};
    sweep_subject *subject = plan->subject;
    uint32_t first = (uint32_t)plan->runs.count, missing = 0;
    run_request requests[MOST_AT_ONCE] = {0};
    run ended[MOST_AT_ONCE], *next_new = ended;
    for (uint32_t i = 0; i < count; i++)
        if (!find_stored(subject, first + i))
            requests[missing++] = (run_request){&subject->program,
                                                &subject->baseline->token,
                                                1,
                                                first + i,
                                                clocks[i],
                                                .goes_alone = subject->baseline->saw & RIFFLE_SAW_CUDA,
                                                .may_fail = true};
    if (!pool_run_all(subject->pool, ended, requests, missing, plan->found))
        return &never_made;
    for (uint32_t i = 0; i < count; i++) {
        const run *stored = find_stored(subject, first + i);
        if (stored)
            LIST_ADD(plan->runs, stored);
        else
            add_new(plan, next_new++);
    }
    return plan->runs.items[plan->runs.count - 1];
}

/* A power of ten, of at most a thousandth of the step where a microsecond is no more; another in each round. */
static int64_t nudge_for(int64_t step, uint32_t round)
{
    int64_t nudge = 1000;
    while (nudge * 10 * 1000 <= step)
        nudge *= 10;
    for (uint32_t i = 0; i < round / 2; i++)
        nudge /= 10;
    return round % 2 ? -nudge : nudge;
}

static bool reads_clock(const control_plan *plan)
{
    return plan->subject->baseline->saw & RIFFLE_SAW_CLOCK;
}

/* As run_stage. */
static const run *run_first_stage(control_plan *plan)
{
    return run_stage(plan, (riffle_clock_setting[]){{0}, {.step = fast_steps[0]}}, reads_clock(plan) ? 2 : 1);
}

/* Returns the last one tried. */
static const run *find_pace(control_plan *plan)
{
    const run *last = run_first_stage(plan);
    for (size_t i = 1; i < COUNT_OF(fast_steps) && last->outcome != RUN_OK && last->outcome != RUN_TIMED_OUT;
         i++)
        last = run_stage(plan, &(riffle_clock_setting){.step = fast_steps[i]}, 1);
    return last->outcome == RUN_OK ? last : run_stage(plan, &(riffle_clock_setting){.step = CAUTIOUS_STEP}, 1);
}

/* Where one thread reads the clock, the runs that read it as often are compared with their timers and all. */
static uint32_t rounds_needed(const control_plan *plan)
{
    clock_experiment experiment = proof_find_controls(plan->subject->store, &plan->runs);
    if (!experiment.again || !proof_timers_may_differ(experiment.runs[0], experiment.again))
        return 0;
    proof_doubts doubts = find_doubts(plan);
    if (!doubts.has_likely && !doubts.has_seeded)
        return 0;
    return experiment.has_chance || doubts.has_seeded ? MOST_ROUNDS : 1;
}

/* The caller frees it. */
static difference compare_with_baseline(const control_plan *plan, const run *control)
{
    clock_experiment experiment = proof_find_controls(plan->subject->store, &plan->runs);
    reference against =
        reference_open(experiment.runs[0], &experiment, &plan->filter, (quantity_rules){.otherwise = {-1, -1}});
    reference_learn(&against, &plan->runs);
    difference found = comparison_compare(&against, control);
    reference_close(&against);
    return found;
}

/* A GPU's own order moves the result under any clock. Where another pace does no more than that, and nothing
 * looks like a timer, there is none to prove. */
static bool moves_only_by_chance(const control_plan *plan, const run *paced)
{
    const run *again = plan->runs.items[BASELINE_AGAIN];
    if (!(paced->saw & RIFFLE_SAW_CUDA) || again->outcome != RUN_OK || find_doubts(plan).has_likely)
        return false;
    difference chance = compare_with_baseline(plan, again), moved = compare_with_baseline(plan, paced);
    bool is_alike = chance.verdict == VERDICT_DRIFTS && moved.verdict == VERDICT_DRIFTS && !moved.gap &&
                    moved.max_rel_error <= CHANCE_FACTOR * chance.max_rel_error;
    difference_free(&chance);
    difference_free(&moved);
    return is_alike;
}

static bool differs_by_chance(const control_plan *plan)
{
    clock_experiment experiment = proof_find_controls(plan->subject->store, &plan->runs);
    if (!experiment.again || run_has_same_outputs(experiment.runs[0], experiment.again))
        return false;
    difference chance = compare_with_baseline(plan, experiment.again);
    bool differs = chance.verdict != VERDICT_REPRODUCIBLE || chance.gap;
    difference_free(&chance);
    return differs;
}

/* Among the many values of a binary output, some pass for timers in a few runs. */
static bool has_binary_timers(const control_plan *plan)
{
    clock_experiment experiment = proof_find_controls(plan->subject->store, &plan->runs);
    timer_findings found = timers_find(&experiment, &plan->filter);
    bool has_any = false;
    for (size_t i = 0; i < found.count; i++)
        has_any |= bit_set_size(&found.outputs[i].bytes) > 0;
    timers_free(&found);
    return has_any;
}

/* More rounds keep chance from passing for a timer, and so for no difference. With no tolerance, one that is
 * there already settles the verdict, and blame on a GPU goes by its repeated launches. */
static bool has_verdict_for_blame(const control_plan *plan)
{
    const sweep_subject *subject = plan->subject;
    const sweep_options *options = subject->options;
    return subject->is_for_blame && subject->baseline->saw & RIFFLE_SAW_CUDA && options->tolerance < 0 &&
           options->absolute_tolerance < 0 && !options->tolerances_file && !has_binary_timers(plan) &&
           differs_by_chance(plan);
}

static void prove_timers(control_plan *plan)
{
    const run *paced = find_pace(plan);
    const run *baseline = plan->runs.items[BASELINE_ITSELF];
    if (paced->outcome != RUN_OK || (baseline->readings != 0 && run_has_same_outputs(baseline, paced)) ||
        moves_only_by_chance(plan, paced))
        return;
    int64_t step = paced->clock.step;
    uint32_t slow_runs = step > RIFFLE_CLOCK_USUAL_STEP;
    run_stage(plan, (riffle_clock_setting[]){{step, nudge_for(step, 0)}, {.step = RIFFLE_CLOCK_SLOW_STEP}},
              1 + slow_runs);
    for (uint32_t round = 1; round <= rounds_needed(plan) && !has_verdict_for_blame(plan); round++)
        run_stage(
            plan,
            (riffle_clock_setting[]){{0}, {step, nudge_for(step, round)}, {.step = RIFFLE_CLOCK_SLOW_STEP}},
            2 + slow_runs);
}

static control_plan open_plan(sweep_subject *subject, problem *found)
{
    control_plan plan = {
        subject, found, line_filter_make(&subject->options->ignore, &subject->options->match), {0}};
    LIST_ADD(plan.runs, subject->baseline);
    return plan;
}

static void close_plan(control_plan *plan)
{
    free(plan->runs.items);
    line_filter_free(&plan->filter);
}

bool controls_show_chance(sweep_subject *subject, problem *found)
{
    control_plan plan = open_plan(subject, found);
    run_first_stage(&plan);
    bool differs = !found->status && differs_by_chance(&plan);
    close_plan(&plan);
    return differs;
}

void controls_run(sweep_subject *subject, problem *found)
{
    if (subject->baseline->outcome != RUN_OK)
        return;
    control_plan plan = open_plan(subject, found);
    if (reads_clock(&plan))
        prove_timers(&plan);
    else if (!subject->baseline->is_trial)
        run_first_stage(&plan);
    close_plan(&plan);
}
