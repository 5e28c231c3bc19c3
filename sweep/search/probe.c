#include "sweep/search/probe.h"

#include "sweep/execute/capacity.h"
#include "sweep/execute/current.h"
#include "sweep/execute/execute.h"
#include "sweep/execute/progress.h"
#include "sweep/execute/shortage.h"
#include "sweep/search/controls.h"
#include "sweep/search/plan.h"
#include "sweep/store/resume.h"

#include <math.h>
#include <unistd.h>

/* The tokens of a batch share one environment variable, which Linux limits to 128 KiB. */
enum { LONGEST_BATCH = 2000, MOST_RECORD_BYTES = 256 << 20 };

/* Noise passes for a leak in at most one round in four. */
enum { LEAK_ROUNDS_ON_GPU = 3 };

/* One thread at a time costs a factor of the cores, and tiny regions cost up to 50 times more than native ones.
 */
#define BASELINE_SLOWDOWN 60.0
#define LEAST_BASELINE_TIMEOUT 5.0

/* Generous, since a false hang is a false alarm, and a true one is paid for only once a configuration. */
#define LEAST_TIMEOUT 5.0
#define TIMEOUT_FACTOR 10.0

#define SECONDS_WORTH_A_FORECAST 3.0

/* A timeout or a kill counts only if it happens twice. The second time, threads that spin may be overtaken. */
static execution execute_twice_if_stopped(const sweep_options *options, riffle_token token, double timeout)
{
    execution_request request = {.command = options->command, .tokens = &token, .count = 1, .timeout = timeout};
    execution done = execute(&request);
    if (done.last.outcome != RUN_TIMED_OUT && done.last.outcome != RUN_KILLED)
        return done;
    token.may_overlap = done.last.outcome == RUN_TIMED_OUT && done.last.team > 1;
    run_free(&done.last);
    done = execute(&request);
    shortage_excuse_kill(&done.last);
    return done;
}

static bool has_same_outputs(const run *a, const run *b)
{
    for (size_t i = 0; i < a->outputs.count; i++) {
        const run_output *output = &a->outputs.items[i], *twin = run_find_output(b, output);
        if (!twin || !run_outputs_are_same(output, twin))
            return false;
    }
    return a->outputs.count == b->outputs.count;
}

/* Whether the last of that many trials of the baseline, in one process, gives the baseline's results. */
static bool repeats_baseline(const sweep_options *options, const run *baseline, uint32_t trials, double timeout)
{
    riffle_token twice[] = {baseline->token, baseline->token};
    execution control = execute(&(execution_request){
        .command = options->command, .tokens = twice, .count = trials, .timeout = timeout});
    bool repeats = control.last.outcome == RUN_OK && has_same_outputs(baseline, &control.last);
    run_free(&control.last);
    return repeats;
}

/* State that leaks from one trial into the next would pass for a finding. On the CPU, where a schedule gives
 * the same bits every time, running the baseline twice in one process shows it. On a GPU the second trial must
 * differ each time, and a first one never. sweep/search/confirm.h deals with the leaks that this misses. */
static bool trials_leak(const sweep_options *options, const run *baseline, double timeout)
{
    if (!(baseline->saw & RIFFLE_SAW_CUDA))
        return !repeats_baseline(options, baseline, 2, timeout);
    for (uint32_t round = 0; round < LEAK_ROUNDS_ON_GPU; round++)
        if (repeats_baseline(options, baseline, 2, timeout) || !repeats_baseline(options, baseline, 1, timeout))
            return false;
    return true;
}

static uint32_t longest_batch(const sweep_options *options, run *baseline, double timeout)
{
    if (baseline->cost.passes != 1 || baseline->outcome != RUN_OK)
        return 1;
    if (trials_leak(options, baseline, timeout)) {
        string_list_add_once(&baseline->notes,
                             format_text("many trials in one process: the body of RIFFLE_TRIALS does not "
                                         "reset its state, so each run had a process of its own"));
        return 1;
    }
    uint64_t fitting = MOST_RECORD_BYTES / (baseline->cost.record_size + 1) + 1;
    return fitting < LONGEST_BATCH ? (uint32_t)fitting : LONGEST_BATCH;
}

/* The plan is not known yet, but a long program's user should not have to sit through the baseline to hear
 * this. */
static void forecast(const sweep_options *options, const run *plain)
{
    double serial = fmax(plain->cost.seconds, plain->cost.cpu_seconds), total = 0;
    uint32_t jobs = plain->saw & RIFFLE_SAW_CUDA ? 1 : options->jobs ? options->jobs : capacity_cores();
    for (riffle_config config = RIFFLE_CONFIG_REPEAT; config < RIFFLE_CONFIG_COUNT; config++)
        total += options->configs[config] ? options->runs * serial / jobs : 0;
    char first[32], all[32];
    format_duration(first, plain->cost.seconds);
    format_duration(all, total);
    progress_end();
    fprintf(stderr,
            "riffle: the first run took %s, so all the configurations will take about %s; see --budget\n",
            first, all);
    progress_begin(0);
}

double probe_first_timeout(const sweep_options *options, const process_cost *usual)
{
    return options->timeout > 0
               ? options->timeout
               : LEAST_BASELINE_TIMEOUT + BASELINE_SLOWDOWN * fmax(usual->seconds, usual->cpu_seconds);
}

double probe_timeout(const sweep_options *options, const probe_result *first, const riffle_token *tokens,
                     uint32_t count)
{
    if (options->timeout > 0)
        return options->timeout;
    uint32_t team = RIFFLE_BASELINE_TEAM;
    for (uint32_t i = 0; i < count; i++)
        team = tokens[i].team > team ? tokens[i].team : team;
    double usual = fmax(first->baseline.cost.seconds, first->plain.cost.seconds) * team / RIFFLE_BASELINE_TEAM;
    if (tokens->ranks && first->baseline.token.ranks)
        usual *= fmax((double)tokens->ranks / first->baseline.token.ranks,
                      (double)first->baseline.token.ranks / tokens->ranks);
    return LEAST_TIMEOUT + TIMEOUT_FACTOR * usual;
}

/* Each run is stored as it ends, and is taken from there if the probe has to start again. */
static run first_run(const sweep_options *options, riffle_config config, double timeout)
{
    if (store_find_run(&current_store, config, 0))
        return *store_find_run(&current_store, config, 0);
    run ended = execute_twice_if_stopped(options, plan_token(options, config, 0, NULL), timeout).last;
    store_note_origin(&current_store, &ended);
    store_add_run(&current_store, &ended);
    return ended;
}

static uint32_t learn(const sweep_options *options, run *baseline, double timeout)
{
    string_list notes = {0};
    string_list_add_copies(&notes, &baseline->notes);
    baseline->notes = notes;
    uint32_t batch = longest_batch(options, baseline, timeout);
    store_add_run(&current_store, baseline);
    store_save_probe(&current_store, batch);
    return batch;
}

static void choose_jobs(probe_result *first, const sweep_options *options)
{
    uint32_t saw = first->baseline.saw | first->plain.saw, ranks = first->plain.ranks ? first->plain.ranks : 1;
    uint64_t memory = first->plain.cost.peak_memory > first->baseline.cost.peak_memory
                          ? first->plain.cost.peak_memory
                          : first->baseline.cost.peak_memory;
    double jobs = options->jobs && !options->uses_slurm
                      ? options->jobs
                      : fmin(floor((double)capacity_cores() / ranks), capacity_in_memory(memory * ranks));
    if (saw & RIFFLE_SAW_CUDA)
        jobs = fmin(jobs, saw & RIFFLE_SAW_SEVERAL_GPUS || ranks > 1 || jobs < 2 ? 1 : capacity_gpus());
    first->has_shared_name = saw & RIFFLE_SAW_SHARED_NAME;
    first->jobs = first->has_shared_name ? 1 : (uint32_t)fmax(1, jobs);
    first->spreads_gpus = saw & RIFFLE_SAW_CUDA && first->jobs > 1;
}

probe_result probe(const sweep_options *options)
{
    uint32_t learnt = store_load_probe(&current_store);
    probe_result first = {.plain = first_run(options, RIFFLE_CONFIG_REPEAT, options->timeout)};
    const process_cost *plain = &first.plain.cost;
    if (!learnt && !options->uses_slurm && first.plain.outcome == RUN_OK &&
        plain->seconds > SECONDS_WORTH_A_FORECAST)
        forecast(options, &first.plain);

    double timeout = probe_first_timeout(options, plain);
    first.baseline = first_run(options, RIFFLE_CONFIG_BASELINE, timeout);
    learnt = learnt ? learnt : learn(options, &first.baseline, timeout);

    first.longest_batch = learnt < LONGEST_BATCH ? learnt : LONGEST_BATCH;
    first.plain_fills_cores = plain->cpu_seconds > 1.2 * plain->seconds && !(first.plain.saw & RIFFLE_SAW_CUDA);
    first.team_used_outside_trials =
        first.baseline.cost.saw_outside & (RIFFLE_SAW_REGION | RIFFLE_SAW_TEAM_QUERY);
    choose_jobs(&first, options);
    controls_run(options, &first.baseline, timeout, first.baseline.saw & RIFFLE_SAW_CUDA ? 1 : first.jobs);
    return first;
}
