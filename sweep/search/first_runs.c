#include "sweep/search/first_runs.h"

#include "sweep/execute/capacity.h"
#include "sweep/model/plan.h"
#include "sweep/search/controls.h"
#include "sweep/store/resume.h"

#include <math.h>

/* The tokens of a batch share one environment variable, which Linux limits to 128 KiB. */
enum { LONGEST_BATCH = 2000, MOST_RECORD_BYTES = 256 << 20 };

/* Noise passes for a leak in at most one round in four. */
enum { LEAK_ROUNDS_ON_GPU = 3 };

#define SECONDS_WORTH_A_FORECAST 3.0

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
    store_save_probe(subject->store, subject->longest_batch);
    return store_check(subject->store, found);
}

/* The plan is not known yet, but a long program's user should not have to sit through the baseline to hear
 * this. */
static void forecast(const sweep_subject *subject)
{
    const sweep_options *options = subject->options;
    const run *plain = subject->plain;
    double serial = fmax(plain->cost.seconds, plain->cost.cpu_seconds), total = 0;
    uint32_t jobs = options->jobs ? options->jobs : capacity_cores();
    if (plain->saw & RIFFLE_SAW_CUDA)
        jobs = 1;
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        total += options->configs[config] ? options->runs * serial / jobs : 0;
    char first[32], all[32];
    format_duration(first, plain->cost.seconds);
    format_duration(all, total);
    progress_end(&subject->pool->progress);
    fprintf(stderr,
            "riffle: the first run took %s, so all the configurations will take about %s; see --budget\n",
            first, all);
    progress_begin(&subject->pool->progress, "the baseline", 0);
}

/* The first of that configuration: the stored one, or else a new one. NULL after a problem. */
static const run *first_run(sweep_subject *subject, riffle_config config, problem *found)
{
    const run *stored = store_find_run(subject->store, config, 0);
    riffle_token token = plan_token(subject->options, config, 0, NULL);
    run ended;
    if (stored ||
        !pool_run_alone(subject->pool, &ended, (run_request){&subject->program, &token, .count = 1}, found))
        return stored;
    store_note_origin(subject->store, &ended);
    stored = store_add_run(subject->store, &ended);
    run_free(&ended);
    return store_check(subject->store, found) ? stored : NULL;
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

static bool make_all(sweep_subject *subject, problem *found)
{
    subject->longest_batch = (uint32_t)fmin(LONGEST_BATCH, store_load_probe(subject->store));
    bool is_new = subject->longest_batch == 0;
    if (!(subject->plain = first_run(subject, RIFFLE_CONFIG_REPEAT, found)))
        return false;
    subject->program.plain = subject->plain->cost;
    if (is_new && !subject->options->uses_slurm && subject->plain->outcome == RUN_OK &&
        subject->plain->cost.seconds > SECONDS_WORTH_A_FORECAST)
        forecast(subject);
    subject->baseline = first_run(subject, RIFFLE_CONFIG_BASELINE, found);
    if (!subject->baseline || (is_new && !find_longest_batch(subject, found)))
        return false;
    size_pool(subject);
    /* Another clock may slow the program down, so the controls keep the baseline's own generous timeout. */
    controls_run(subject, found);
    subject->program.baseline = subject->baseline->cost;
    subject->program.baseline_ranks = subject->baseline->token.ranks;
    subject->program.needs_overlap = subject->baseline->token.may_overlap;
    return !found->status && store_check(subject->store, found);
}

bool first_runs_make(sweep_subject *subject, problem *found)
{
    progress_begin(&subject->pool->progress, "the first runs", 0);
    bool is_made = make_all(subject, found);
    progress_end(&subject->pool->progress);
    return is_made;
}
