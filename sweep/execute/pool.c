#include "sweep/execute/pool.h"

#include "sweep/execute/retry.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

/* A thread's stack would otherwise follow `ulimit -s`, which users raise for their own programs. */
enum { STACK_SIZE = 8 << 20, TICK_MILLISECONDS = 100 };

typedef enum { JOB_FREE, JOB_WAITING, JOB_RUNNING } job_state;

/* One request, through all its tries. */
typedef struct {
    job_state state;
    run_request asked;    /* as the planner gave it, but with `tokens` */
    riffle_token *tokens; /* the pool's copy */
    try_kind kind;
    run_try try;
    run_result doubted; /* what the try before ended in */
    pthread_t thread;
    run_executor *execute;
    int news;        /* the pipe that its thread writes to */
    problem problem; /* of its thread */
} pool_job;

/* A job's thread writes one of these to the pipe. */
typedef struct {
    pool_job *job;
    run_result result;
} job_news;
_Static_assert(sizeof(job_news) <= PIPE_BUF, "writes from several threads must not mix");

typedef struct {
    run_pool *pool;
    const run_planner *planner;
    bool keeps_to_budget;
    pool_job *jobs;
    uint32_t running;
    bool is_one_alone; /* the job that runs has the machine to itself */
    int news[2];
    atomic_bool is_cancelled;
    problem *found;
} pool_session;

static void post(pool_job *job, run_result result)
{
    while (write(job->news, &(job_news){job, result}, sizeof(job_news)) < 0)
        continue;
}

static void post_trial(void *job, run trial)
{
    post(job, (run_result){.run = trial});
}

static void *execute_job(void *argument)
{
    pool_job *job = argument;
    run_result last = {0};
    job->execute(&last, &job->try, &job->problem);
    last.is_last = true;
    post(job, last);
    return NULL;
}

static void release(pool_job *job)
{
    run_free(&job->doubted.run);
    free(job->tokens);
    *job = (pool_job){.state = JOB_FREE};
}

/* Every try but the first is of one run: the one that was doubted. */
static run_request request_for_try(pool_job *job)
{
    run_request request = job->asked;
    uint32_t done = job->kind == TRY_FIRST ? 0 : job->doubted.run.index - request.first_index;
    if (job->kind != TRY_FIRST) {
        request.tokens += done;
        request.first_index += done;
        request.count = 1;
        request.goes_alone = true;
    }
    bool overlaps = !request.may_fail && (request.program->needs_overlap || job->kind == TRY_WITH_OVERLAP);
    for (riffle_token *token = job->tokens + done; token < request.tokens + request.count; token++)
        token->may_overlap |= overlaps && token->config != RIFFLE_CONFIG_REPEAT;
    return request;
}

static void start(pool_session *session, pool_job *job)
{
    const string_list *gpus = &session->pool->gpus;
    run_request request = request_for_try(job);
    bool has_own_gpu = gpus->count > 1 && !request.goes_alone;
    job->try = (run_try){.request = request,
                         .timeout = retry_timeout(&request, job->kind),
                         .gpus = has_own_gpu ? gpus->items[job - session->jobs] : NULL,
                         .is_cancelled = &session->is_cancelled,
                         .on_trial = post_trial,
                         .listener = job,
                         .context = session->pool->context};
    job->execute = session->pool->execute;
    job->news = session->news[1];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int32_t error = pthread_create(&job->thread, &attributes, execute_job, job);
    pthread_attr_destroy(&attributes);
    if (error) {
        problem_set(session->found, "cannot start a thread: %s; try fewer --jobs", strerror(error));
        release(job);
        return;
    }
    job->state = JOB_RUNNING;
    session->running++;
    session->is_one_alone = request.goes_alone;
}

/* Of those in that state, the one that has had the most tries, since the others may learn from it. Or NULL. */
static pool_job *find_job(const pool_session *session, job_state state)
{
    pool_job *chosen = NULL;
    for (pool_job *job = session->jobs; job < session->jobs + session->pool->jobs; job++)
        if (job->state == state && (!chosen || job->kind > chosen->kind))
            chosen = job;
    return chosen;
}

static bool may_begin_more(const pool_session *session)
{
    return !session->found->status && (!session->keeps_to_budget || pool_seconds_left(session->pool) > 0);
}

/* A doubt is settled even past the budget. */
static bool is_still_wanted(const pool_session *session, const pool_job *job)
{
    const run_planner *planner = session->planner;
    bool may_start = job->kind == TRY_FIRST ? may_begin_more(session) : !session->found->status;
    return may_start && (!planner->still_wants || planner->still_wants(planner->state, &job->asked));
}

/* False where nothing more can be done before some job ends. While one waits for the machine, none begins. */
static bool advance(pool_session *session)
{
    pool_job *job = find_job(session, JOB_WAITING);
    if (session->running > 0 && (job || session->is_one_alone))
        return false;
    if (job) {
        if (is_still_wanted(session, job))
            start(session, job);
        else
            release(job);
        return true;
    }
    job = find_job(session, JOB_FREE);
    if (!job || !may_begin_more(session) || !session->planner->next(session->planner->state, &job->asked))
        return false;
    size_t size = job->asked.count * sizeof *job->tokens;
    job->asked.tokens = job->tokens = memcpy(need(malloc(size)), job->asked.tokens, size);
    job->state = JOB_WAITING;
    if (!job->asked.goes_alone)
        start(session, job);
    return true;
}

static void hand_over(pool_session *session, const pool_job *job, run_result result)
{
    session->planner->take(session->planner->state, &job->asked, result, session->found);
    session->pool->progress.done++;
}

static void end_try(pool_session *session, pool_job *job, run_result last)
{
    pthread_join(job->thread, NULL);
    session->running--;
    if (job->problem.status) {
        if (!session->found->status)
            *session->found = job->problem;
        run_free(&last.run);
        release(job);
        return;
    }
    last.seconds = job->kind == TRY_FIRST ? last.run.cost.seconds : job->doubted.seconds;
    if (job->kind != TRY_FIRST)
        retry_conclude(job->asked.program, &last.run, &job->doubted.run);
    job->kind = retry_choose(&job->try.request, job->kind, &last.run);
    if (job->kind == TRY_NO_MORE) {
        hand_over(session, job, last);
        release(job);
        return;
    }
    run_free(&job->doubted.run);
    job->doubted = last;
    job->state = JOB_WAITING;
}

static void await_news(pool_session *session)
{
    job_news news;
    progress_draw(&session->pool->progress, session->pool->deadline);
    if (poll(&(struct pollfd){session->news[0], POLLIN, 0}, 1, TICK_MILLISECONDS) <= 0 ||
        read(session->news[0], &news, sizeof news) <= 0)
        return;
    if (news.result.is_last)
        end_try(session, news.job, news.result);
    else
        hand_over(session, news.job, news.result);
}

static bool run_session(run_pool *pool, const run_planner *planner, bool keeps_to_budget, problem *found)
{
    pool_session session = {pool, planner, keeps_to_budget, .found = found};
    if (pipe2(session.news, O_CLOEXEC) != 0)
        return problem_set(found, "cannot make a pipe: %s", strerror(errno));
    session.jobs = need(calloc(pool->jobs, sizeof *session.jobs));
    for (;;) {
        while (advance(&session))
            continue;
        if (session.running == 0)
            break;
        session.is_cancelled = found->status != 0;
        await_news(&session);
    }
    free(session.jobs);
    close(session.news[0]);
    close(session.news[1]);
    return !found->status;
}

bool pool_run(run_pool *pool, const run_planner *planner, problem *found)
{
    return run_session(pool, planner, true, found);
}

typedef struct {
    const run_request *requests;
    run *ended;
    size_t count, begun;
} fixed_plan;

static bool next_of_fixed(void *state, run_request *request)
{
    fixed_plan *plan = state;
    if (plan->begun == plan->count)
        return false;
    *request = plan->requests[plan->begun];
    request->tag = plan->begun++;
    return true;
}

static void take_of_fixed(void *state, const run_request *request, run_result result, problem *found)
{
    (void)found;
    run *ended = &((fixed_plan *)state)->ended[request->tag];
    run_free(ended);
    *ended = result.run;
}

bool pool_run_all(run_pool *pool, run *ended, const run_request *requests, size_t count, problem *found)
{
    memset(ended, 0, count * sizeof *ended);
    fixed_plan plan = {requests, ended, count, 0};
    if (run_session(pool, &(run_planner){&plan, next_of_fixed, take_of_fixed, NULL}, false, found))
        return true;
    while (count > 0)
        run_free(&ended[--count]);
    return false;
}

bool pool_run_alone(run_pool *pool, run *ended, run_request request, problem *found)
{
    request.goes_alone = true;
    return pool_run_all(pool, ended, &request, 1, found);
}

double pool_seconds_left(const run_pool *pool)
{
    return pool->deadline - monotonic_seconds();
}
