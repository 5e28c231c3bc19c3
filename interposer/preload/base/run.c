#include "interposer/preload/base/run.h"

#include "interposer/abi/runtime.h"
#include "interposer/preload/base/record.h"
#include "scheduler/tables.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_once_t starting = PTHREAD_ONCE_INIT;
static riffle_token *tokens, current;
static uint32_t token_count;
static uint64_t epoch;
static pid_t owner;

void riffle_run_take_schedule(uint32_t index, bool is_pass)
{
    riffle_token token = tokens[index];
    if (token.trials_only && !is_pass && token.config != RIFFLE_CONFIG_REPEAT)
        token.config = RIFFLE_CONFIG_BASELINE;
    current = token;
    epoch++;
    bool is_permuted = token.config == RIFFLE_CONFIG_SCHEDULE || token.config == RIFFLE_CONFIG_LOOP;
    riffle_tables_reset(is_permuted ? token.policy : RIFFLE_POLICY_IDENTITY, token.seed);
    riffle_record_forget();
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
    riffle_run_take_schedule(0, false);
    riffle_record_saw(RIFFLE_SAW_RUNTIME);
    riffle_record_write(RIFFLE_CHUNK_PROCESS, (uint32_t)owner, "", NULL, 0);
    riffle_record_write(RIFFLE_CHUNK_PARENT, (uint32_t)getppid(), "", NULL, 0);
    pthread_atfork(NULL, NULL, riffle_record_begin_child);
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

bool riffle_run_began_here(void)
{
    return owner == getpid();
}

uint32_t riffle_run_token_count(void)
{
    return token_count;
}

uint64_t riffle_run_count(riffle_run_counter *counter)
{
    if (atomic_exchange(&counter->epoch, riffle_run_epoch()) != riffle_run_epoch())
        counter->count = 0;
    return counter->count++;
}
