/* Starts and ends runs: the whole process, or each pass of RIFFLE_TRIALS. */
#include "interposer/preload/base/run.h"

#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/selection.h"
#include "interposer/preload/clock/clock.h"
#include "interposer/preload/gpu/gpu.h"
#include "interposer/preload/marks/launch.h"
#include "interposer/preload/marks/loops.h"
#include "interposer/preload/marks/sums.h"
#include "scheduler/tables.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static pthread_once_t starting = PTHREAD_ONCE_INIT;
static riffle_token *tokens, current;
static uint32_t token_count;
static uint64_t epoch;
static pid_t owner;
static atomic_bool in_trials;
static bool in_pass;
static struct timespec pass_began;

static void take_schedule(riffle_token token, bool is_pass)
{
    if (token.trials_only && !is_pass && token.config != RIFFLE_CONFIG_REPEAT)
        token.config = RIFFLE_CONFIG_BASELINE;
    current = token;
    epoch++;
    bool is_permuted = token.config == RIFFLE_CONFIG_SCHEDULE || token.config == RIFFLE_CONFIG_LOOP;
    riffle_tables_reset(is_permuted ? token.policy : RIFFLE_POLICY_IDENTITY, token.seed);
    riffle_record_forget();
}

static void record_process(void)
{
    riffle_record_write(RIFFLE_CHUNK_PROCESS, (uint32_t)getpid(), "", NULL, 0);
}

static void begin_child(void)
{
    riffle_record_after_fork();
    record_process();
}

/* It must not call malloc, since an allocator may be what has read the clock. */
static void start(void)
{
    riffle_record_open();
    const char *list = getenv(RIFFLE_SCHEDULE_VARIABLE);
    if (!list)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "riffle's runtime is loaded, but " RIFFLE_SCHEDULE_VARIABLE
                                                  " is not set; does a launcher clear it?");
    size_t listed = 1;
    for (const char *letter = list; *letter; letter++)
        listed += *letter == ',';
    tokens = mmap(NULL, listed * sizeof *tokens, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    riffle_record_need(tokens == MAP_FAILED ? NULL : tokens);
    for (bool has_more = true; has_more; list++) {
        size_t length = strcspn(list, ",");
        const char *problem = riffle_token_parse(&tokens[token_count++], list, length);
        if (problem)
            riffle_record_stop(RIFFLE_CHUNK_MISUSE, "bad token in " RIFFLE_SCHEDULE_VARIABLE ": %s", problem);
        list += length;
        has_more = *list;
    }
    owner = getpid();
    riffle_selection_load();
    take_schedule(tokens[0], false);
    riffle_record_saw(RIFFLE_SAW_RUNTIME);
    record_process();
    riffle_record_write(RIFFLE_CHUNK_PARENT, (uint32_t)getppid(), "", NULL, 0);
    pthread_atfork(NULL, NULL, begin_child);
}

/* Another library's constructor may call in before this one's has run. */
const riffle_token *riffle_run_token(void)
{
    pthread_once(&starting, start);
    return &current;
}

riffle_policy riffle_run_policy(riffle_config config)
{
    return riffle_run_token()->config == config ? current.policy : RIFFLE_POLICY_IDENTITY;
}

uint64_t riffle_run_epoch(void)
{
    riffle_run_token();
    return epoch;
}

/* Makes no CUDA call, so it is safe while the process exits. */
static void record_orders(void)
{
    riffle_gpu_collect();
    riffle_loops_record();
}

static uint32_t begin_trials(void)
{
    riffle_run_token();
    /* The ranks of one run could not tell their passes apart, so each run gets processes of its own. */
    return !riffle_record_has_ranks() && !atomic_exchange(&in_trials, true);
}

static void end_pass(void)
{
    if (!in_pass)
        return;
    riffle_gpu_settle();
    record_orders();
    riffle_sums_report_unchecked(epoch);
    struct timespec now;
    RIFFLE_KERNEL(clock_gettime, CLOCK_MONOTONIC, &now);
    double seconds =
        (double)(now.tv_sec - pass_began.tv_sec) + (double)(now.tv_nsec - pass_began.tv_nsec) * 1e-9;
    riffle_record_write(RIFFLE_CHUNK_PASS_END, 0, "", &seconds, sizeof seconds);
    in_pass = false;
}

static uint32_t next_pass(uint32_t pass)
{
    end_pass();
    if (pass >= token_count)
        return false;
    if (pass == 0) {
        riffle_gpu_settle();
        record_orders();
        riffle_clock_mark();
    }
    riffle_clock_rewind();
    take_schedule(tokens[pass], true);
    riffle_record_write(RIFFLE_CHUNK_PASS_BEGIN, 0, "", NULL, 0);
    in_pass = true;
    riffle_gpu_prepare_if_present();
    RIFFLE_KERNEL(clock_gettime, CLOCK_MONOTONIC, &pass_began);
    return true;
}

static void end_trials(void)
{
    end_pass();
    take_schedule(tokens[0], false);
    riffle_gpu_prepare_if_present();
    in_trials = false;
}

RIFFLE_EXPORT const riffle_runtime riffle_runtime_1 = {
    .loop_order = riffle_loops_order,
    .loop_end = riffle_loops_end,
    .wants_loop_ends = &riffle_loops_want_ends,
    .acc_begin = riffle_sums_begin,
    .acc_add = riffle_sums_add,
    .acc_check = riffle_sums_check,
    .result_add = riffle_sums_record_result,
    .trials_begin = begin_trials,
    .trials_next = next_pass,
    .trials_end = end_trials,
    .backend_add = riffle_gpu_add_backend,
    .backend_remove = riffle_gpu_remove_backend,
    .launch_begin = riffle_launch_begin,
    .launch_end = riffle_launch_end,
};

__attribute__((constructor)) static void start_process(void)
{
    if (getenv(RIFFLE_SCHEDULE_VARIABLE))
        riffle_run_token();
}

__attribute__((destructor)) static void end_process(void)
{
    if (owner != getpid())
        return;
    record_orders();
    riffle_sums_report_unchecked(0);
    riffle_clock_record();
    if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
        riffle_record_saw(RIFFLE_SAW_CUDA);
}
