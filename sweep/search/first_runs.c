#include "sweep/search/first_runs.h"

#include "sweep/execute/capacity.h"
#include "sweep/model/plan.h"
#include "sweep/search/bulletin.h"
#include "sweep/search/controls.h"
#include "sweep/search/origins.h"
#include "sweep/search/team_buffers.h"
#include "sweep/store/gate_results.h"
#include "sweep/store/resume.h"
#include "sweep/symbols/coverage.h"

#include <math.h>

/* The tokens of a batch share one environment variable, which Linux limits to 128 KiB. */
enum { LONGEST_BATCH = 2000, MOST_RECORD_BYTES = 256 << 20 };

/* Noise passes for a leak in at most one round in four. */
enum { LEAK_ROUNDS_ON_GPU = 3 };

/* Whether the last of that many trials of the baseline, in one process, gives the baseline's results. */
static bool repeats_baseline(sweep_subject *subject, uint32_t trials, problem *found)
{
    riffle_token twice[] = {subject->baseline->token, subject->baseline->token};
    run last;
    pool_run_alone(subject->pool, &last, (run_request){&subject->program, twice, trials, .may_fail = true},
                   found);
    bool repeats = last.outcome == RUN_OK && run_has_same_outputs(subject->baseline, &last);
    run_free(&last);
    return repeats;
}

/* State that leaks from one trial into the next would pass for a finding. On the CPU, where a schedule gives
 * the same bits every time, running the baseline twice in one process shows it. On a GPU the second trial must
 * differ each time, and a first one never. sweep/search/confirm.h deals with the leaks that this misses. */
static bool trials_leak(sweep_subject *subject, problem *found)
{
    if (!(subject->baseline->saw & RIFFLE_SAW_CUDA))
        return !repeats_baseline(subject, 2, found);
    for (uint32_t round = 0; round < LEAK_ROUNDS_ON_GPU; round++)
        if (repeats_baseline(subject, 2, found) || !repeats_baseline(subject, 1, found))
            return false;
    return true;
}

static void note_leak(sweep_subject *subject)
{
    run noted = *subject->baseline;
    noted.notes = (string_list){0};
    string_list_add_copies(&noted.notes, &subject->baseline->notes);
    string_list_add_once(&noted.notes,
                         copy_text("many trials in one process: the body of RIFFLE_TRIALS does not "
                                   "reset its state, so each run had a process of its own"));
    subject->baseline = store_add_run(subject->store, &noted);
    string_list_free(&noted.notes);
}

static bool find_longest_batch(sweep_subject *subject, problem *found)
{
    const process_cost *cost = &subject->baseline->cost;
    bool has_trials = cost->passes == 1 && subject->baseline->outcome == RUN_OK;
    bool leaks = has_trials && trials_leak(subject, found);
    if (found->status)
        return false;
    uint64_t fitting = has_trials && !leaks ? MOST_RECORD_BYTES / (cost->record_size + 1) + 1 : 1;
    subject->longest_batch = fitting < LONGEST_BATCH ? (uint32_t)fitting : LONGEST_BATCH;
    if (leaks)
        note_leak(subject);
    return store_check(subject->store, found);
}

/* Takes the run. NULL after a problem. */
static const run *keep(sweep_subject *subject, run *ended, problem *found)
{
    store_note_origin(subject->store, ended);
    const run *stored = store_add_run(subject->store, ended);
    run_free(ended);
    return store_check(subject->store, found) ? stored : NULL;
}

static bool run_alone(sweep_subject *subject, run *ended, riffle_token token, problem *found)
{
    return pool_run_alone(subject->pool, ended, (run_request){&subject->program, &token, .count = 1}, found);
}

/* The stored one, or else a new one. NULL after a problem. */
static const run *first_plain_run(sweep_subject *subject, problem *found)
{
    const run *stored = store_find_run(subject->store, RIFFLE_CONFIG_REPEAT, 0);
    run ended;
    if (stored ||
        !run_alone(subject, &ended, plan_token(subject->options, RIFFLE_CONFIG_REPEAT, 0, NULL), found))
        return stored;
    return keep(subject, &ended, found);
}

/* The real runtime formed it, so only the orders in which threads arrived show its size. */
static uint32_t team_of_plain_run(const run *plain)
{
    uint32_t team = 1;
    FOR_EACH(order, plain->orders)
        team = order->kind == RIFFLE_ORDER_THREADS && order->n > team && order->n <= RIFFLE_MAX_TEAM ? order->n
                                                                                                     : team;
    return team;
}

/* Where the program will not run with riffle's usual team, the baseline takes the team of the plain run. */
static void try_own_team(sweep_subject *subject, run *baseline, problem *found)
{
    if (baseline->outcome != RUN_REFUSED)
        return;
    baseline->outcome = RUN_FAILED;
    riffle_token token = baseline->token;
    token.team = team_of_plain_run(subject->plain);
    run own;
    if (subject->plain->outcome != RUN_OK || token.team == baseline->token.team ||
        !run_alone(subject, &own, token, found))
        return;
    if (own.outcome != RUN_OK) {
        run_free(&own);
        return;
    }
    run_free(baseline);
    *baseline = own;
}

/* The stored run will have lost what these come from. */
static void describe_baseline(sweep_subject *subject, const run *ended)
{
    site_coverage coverage = coverage_find(subject->symbols, ended);
    provenance origin = provenance_find(subject->options->command, ended);
    store_save_coverage(subject->store, &coverage);
    store_save_provenance(subject->store, &origin);
    coverage_free(&coverage);
    provenance_free(&origin);
}

/* As first_plain_run. */
static const run *find_baseline(sweep_subject *subject, problem *found)
{
    const run *stored = store_find_run(subject->store, RIFFLE_CONFIG_BASELINE, BASELINE_ITSELF);
    run ended;
    if (stored ||
        !run_alone(subject, &ended, plan_token(subject->options, RIFFLE_CONFIG_BASELINE, 0, NULL), found))
        return stored;
    try_own_team(subject, &ended, found);
    team_buffers_find(subject, &ended, found);
    if (!found->status) {
        describe_baseline(subject, &ended);
        return keep(subject, &ended, found);
    }
    run_free(&ended);
    return NULL;
}

static bool try_with_counter_held(sweep_subject *subject, run *ended, const run *like, problem *found)
{
    riffle_token token = like->token;
    token.holds_counter = true;
    return pool_run_alone(subject->pool, ended,
                          (run_request){&subject->program, &token, .count = 1, .may_fail = true}, found) &&
           ended->outcome == RUN_OK && ended->saw & RIFFLE_SAW_COUNTER;
}

/* Trapping the cycle counter is slow, and a program with signal tricks of its own may not survive it. So it is
 * tried only where two runs of one schedule differ, and kept only if the program reads the counter and ends
 * well. The GPU's own order explains such a difference. */
static void hold_counter_if_needed(sweep_subject *subject, problem *found)
{
    const run *usual = subject->baseline;
    if (usual->outcome != RUN_OK || subject->plain->outcome != RUN_OK || usual->is_trial ||
        usual->saw & RIFFLE_SAW_CUDA || usual->token.holds_counter || !controls_show_chance(subject, found))
        return;
    run baseline = {0}, plain = {0};
    if (try_with_counter_held(subject, &baseline, usual, found) &&
        try_with_counter_held(subject, &plain, subject->plain, found)) {
        string_list_add_copies(&baseline.team_buffers, &usual->team_buffers);
        subject->plain = store_add_run(subject->store, &plain);
        subject->baseline = store_add_run(subject->store, &baseline);
        subject->program.plain = plain.cost;
    }
    run_free(&baseline);
    run_free(&plain);
}

static void learn_from_baseline(tested_program *program, const run *baseline)
{
    program->baseline_ranks = baseline->token.ranks;
    program->baseline_team = baseline->token.team;
    program->team_buffers = baseline->team_buffers;
    program->asks_for_cores = baseline->saw & RIFFLE_SAW_CORE_QUERY;
    program->takes_any_team = baseline->saw & (RIFFLE_SAW_FREE_TEAM | RIFFLE_SAW_TEAM_IN_COMMAND);
}

static void size_pool(sweep_subject *subject)
{
    const run *plain = subject->plain, *baseline = subject->baseline;
    run_pool *pool = subject->pool;
    uint32_t saw = baseline->saw | plain->saw, ranks = plain->ranks ? plain->ranks : 1;
    uint64_t memory = plain->cost.peak_memory > baseline->cost.peak_memory ? plain->cost.peak_memory
                                                                           : baseline->cost.peak_memory;
    double jobs = subject->options->jobs;
    if (jobs == 0 || subject->options->uses_slurm)
        jobs = fmin(floor((double)capacity_cores() / ranks), capacity_in_memory(memory * ranks));
    subject->has_shared_name = saw & RIFFLE_SAW_SHARED_NAME;
    if (subject->has_shared_name || (saw & RIFFLE_SAW_CUDA && (saw & RIFFLE_SAW_SEVERAL_GPUS || ranks > 1)))
        jobs = 1;
    if (saw & RIFFLE_SAW_CUDA && jobs > 1) {
        pool->gpus = capacity_gpus();
        jobs = fmin(jobs, (double)pool->gpus.count);
    }
    pool->jobs = (uint32_t)fmax(1, jobs);
}

static void begin_stage(sweep_subject *subject, const char *stage, const char *advice)
{
    progress_begin(&subject->pool->progress,
                   subject->bulletin.is_quiet || subject->options->uses_slurm ? NULL : stage, 0);
    subject->pool->progress.advice = advice;
}

static bool make_all(sweep_subject *subject, problem *found)
{
    subject->longest_batch = (uint32_t)fmin(LONGEST_BATCH, store_load_probe(subject->store));
    bool is_new = subject->longest_batch == 0;
    if (!(subject->plain = first_plain_run(subject, found)))
        return false;
    subject->program.plain = subject->plain->cost;
    if (is_new)
        bulletin_forecast(subject);
    begin_stage(subject, "the baseline", NULL);
    if (!(subject->baseline = find_baseline(subject, found)))
        return false;
    learn_from_baseline(&subject->program, subject->baseline);
    if (is_new && !find_longest_batch(subject, found))
        return false;
    size_pool(subject);
    if (is_new)
        hold_counter_if_needed(subject, found);
    if (found->status || !store_check(subject->store, found))
        return false;
    if (is_new)
        store_save_probe(subject->store, subject->longest_batch);
    /* Another clock may slow the program down, so the controls keep the baseline's own generous timeout. */
    controls_run(subject, found);
    subject->program.baseline = subject->baseline->cost;
    subject->program.needs_overlap = subject->baseline->token.may_overlap;
    return !found->status && store_check(subject->store, found);
}

bool first_runs_make(sweep_subject *subject, problem *found)
{
    begin_stage(subject, "the first run",
                subject->options->timeout > 0 ? NULL
                                              : "waiting for the first plain run to end, with no time limit; "
                                                "if the program may hang, pass --timeout SECONDS");
    bool is_made = make_all(subject, found);
    progress_end(&subject->pool->progress);
    return is_made;
}
