/* A standstill is found by waves, as in Mattern's detection of termination. A wave is a nonblocking all-reduce,
 * which a rank joins only while it waits. It is quiet if no rank has got further since it joined the last. */
#include "interposer/preload/mpi/backend/waiting.h"

#include "interposer/preload/mpi/backend/operations.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* A rank may be waiting outside MPI for the one that chooses. Each wait in vain halves this. */
#define FIRST_PATIENCE (5 * SECOND)
#define LEAST_PATIENCE (10 * MILLISECOND)
/* Unless some rank needs a standstill, short waits stay out of the waves. */
#define BEFORE_UNWANTED_WAVE (2 * MILLISECOND)
#define LONGEST_CONFIRMATION (500 * MILLISECOND)
#define BEFORE_DEADLOCK (2 * SECOND)
/* Ranks may share cores, so one that waits yields, and then naps for a part of the time that it has waited. */
#define BEFORE_NAPS (100 * MICROSECOND)
#define LONGEST_NAP (500 * MICROSECOND)
#define SLOW_YIELD (2 * MILLISECOND)
#define CROWDED_FOR (500 * MILLISECOND)

enum {
    QUIET_WAVES = 2,          /* the second lets the messages land that were on their way */
    POLLS_BEFORE_WAVE = 3,    /* and so do these */
    NANOSECONDS_A_BYTE = 5,   /* a slow network's */
    MOST_STANDSTILLS = 20000, /* some seconds' worth */
    NAP_FRACTION = 8
};

/* Over all ranks, the largest of each. */
typedef struct {
    int64_t has_changed, is_unfinished, is_wanted, may_go_on, bid;
} report;

static struct {
    MPI_Request request;
    report own, sent, all;
    uint64_t joined, quiet;
    int64_t joined_at;
} wave;

static struct {
    uint64_t wave, count;
    int64_t winning_bid;
    int64_t lasts_since; /* 0 unless it is one that nothing can end */
} standstill;

static atomic_flag lock = ATOMIC_FLAG_INIT;
static _Thread_local uint32_t lock_depth;
static uint32_t threads_in_library, idle_polls;
static bool has_threads, has_other_worlds, was_wanted, is_over, has_relented;
static int64_t active_at, traffic_until, time_waited, patience = FIRST_PATIENCE;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

void waiting_start(void)
{
    int level;
    MPI_Comm parent;
    PMPI_Query_thread(&level);
    PMPI_Comm_get_parent(&parent);
    has_threads = level == MPI_THREAD_MULTIPLE;
    has_other_worlds = parent != MPI_COMM_NULL;
    wave.request = MPI_REQUEST_NULL;
    wave.own.is_unfinished = true;
}

/* The library may pass the baton while this is held, so a thread that waits for it must do so too. */
void waiting_lock(void)
{
    if (lock_depth++ > 0)
        return;
    while (atomic_flag_test_and_set(&lock)) {
        services->let_others_run();
        sched_yield();
    }
}

void waiting_unlock(void)
{
    if (--lock_depth == 0)
        atomic_flag_clear(&lock);
}

int waiting_call_library(const mpi_call *call)
{
    threads_in_library++;
    waiting_unlock();
    int status = services->call_library(call->row, call->words);
    waiting_lock();
    threads_in_library--;
    return status;
}

bool waiting_is_in_library(void)
{
    return threads_in_library > 0;
}

void waiting_note_change(void)
{
    wave.own.has_changed = true;
    idle_polls = 0;
    active_at = 0;
}

void waiting_note_traffic(int64_t bytes)
{
    int64_t until = now() + bytes * NANOSECONDS_A_BYTE;
    traffic_until = until > traffic_until ? until : traffic_until;
}

void waiting_note_other_worlds(void)
{
    has_other_worlds = true;
}

bool waiting_has_relented(void)
{
    return has_relented;
}

/* Another thread, a file or another launch might end this standstill, so it proves no deadlock. Yet it may be
 * one, of riffle's making, and nobody would be told why. */
static void relent(void)
{
    for (operation *each = operations_last(); each; each = operation_before(each))
        has_relented |= operation_relent(each);
}

static void end_wave(int64_t time)
{
    is_over = !wave.all.is_unfinished;
    was_wanted = wave.all.is_wanted;
    idle_polls = 0;
    active_at = was_wanted ? time : active_at;
    wave.quiet = wave.all.has_changed ? 0 : wave.quiet + 1;
    if (wave.all.has_changed || wave.all.is_wanted || wave.all.may_go_on)
        standstill.lasts_since = 0;
    else if (!standstill.lasts_since)
        standstill.lasts_since = time;
    if (wave.quiet < QUIET_WAVES)
        return;
    wave.quiet = 0;
    standstill.wave = wave.joined;
    standstill.winning_bid = wave.all.bid;
    standstill.count += was_wanted;
    if (wave.all.may_go_on)
        relent();
}

static void join_wave(int64_t time)
{
    wave.own.may_go_on |= has_other_worlds || (has_threads && services->has_other_threads());
    wave.sent = wave.own;
    wave.own.has_changed = wave.own.is_wanted = wave.own.may_go_on = false;
    wave.joined++;
    wave.joined_at = time;
    PMPI_Iallreduce(&wave.sent, &wave.all, sizeof(report) / sizeof(int64_t), MPI_INT64_T, MPI_MAX,
                    backend_world, &wave.request);
}

static void check_for_deadlock(const char *synchronised, int64_t time)
{
    if (synchronised && standstill.lasts_since && !wave.sent.has_changed && !wave.own.has_changed &&
        time - standstill.lasts_since > BEFORE_DEADLOCK)
        services->stop(RIFFLE_CHUNK_FAULT,
                       "deadlock: all ranks wait once %s waits for its partner, as MPI allows; the program "
                       "relies on buffering",
                       synchronised);
}

static void attend_to_wave(wait_reason reason, int64_t time)
{
    int has_ended = 0;
    wave.own.may_go_on |= reason.is_outside;
    wave.own.is_wanted |= has_relented && reason.synchronised;
    if (wave.request != MPI_REQUEST_NULL) {
        PMPI_Test(&wave.request, &has_ended, MPI_STATUS_IGNORE);
        if (has_ended) {
            end_wave(time);
            check_for_deadlock(reason.synchronised, time);
        }
        return;
    }
    bool is_needed =
        was_wanted || wave.own.is_wanted || !wave.own.is_unfinished || time - active_at > BEFORE_UNWANTED_WAVE;
    if (is_needed && !is_over && !reason.is_under_way && idle_polls >= POLLS_BEFORE_WAVE &&
        time >= traffic_until)
        join_wave(time);
}

/* Where other programs keep the cores busy, a yield gives them a whole time slice, and a nap is over sooner. */
static void rest(int64_t idle, int64_t time)
{
    static int64_t crowded_until;
    bool yields = idle < BEFORE_NAPS && time >= crowded_until;
    int64_t nap = idle / NAP_FRACTION < LONGEST_NAP ? idle / NAP_FRACTION + MICROSECOND : LONGEST_NAP;
    waiting_unlock();
    if (has_threads)
        services->let_others_run();
    int64_t before = now();
    yields ? sched_yield() : nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
    int64_t after = now();
    waiting_lock();
    if (yields && after - before > SLOW_YIELD)
        crowded_until = after + CROWDED_FOR;
}

void waiting_pause(wait_reason reason)
{
    int64_t time = now();
    active_at = active_at ?: time;
    attend_to_wave(reason, time);
    idle_polls++;
    operations_progress();
    if (idle_polls > POLLS_BEFORE_WAVE)
        rest(reason.is_under_way || time < traffic_until ? 0 : time - active_at, time);
    /* Threads wait side by side. */
    static int64_t counted_until;
    int64_t end = now();
    time_waited += end - (time > counted_until ? time : counted_until);
    counted_until = end;
}

int waiting_await(MPI_Request *request, MPI_Status *status, wait_reason reason)
{
    int has_ended = 0, result;
    operations_progress();
    while ((result = PMPI_Test(request, &has_ended, status)) == MPI_SUCCESS && !has_ended)
        waiting_pause(reason);
    waiting_note_change();
    return result;
}

void waiting_finish(void)
{
    wave.own.is_unfinished = false;
    waiting_note_change();
    while (!is_over)
        waiting_pause((wait_reason){0});
}

choice choice_begin(void)
{
    return (choice){wave.joined, time_waited};
}

bool choice_may_look(void)
{
    return wave.request == MPI_REQUEST_NULL || wave.quiet + 1 < QUIET_WAVES || wave.sent.has_changed ||
           !waiting_holds_choices() || now() - wave.joined_at > LONGEST_CONFIRMATION;
}

bool waiting_holds_choices(void)
{
    return patience >= LEAST_PATIENCE && standstill.count < MOST_STANDSTILLS;
}

bool choice_has_stood_still(const choice *made)
{
    return standstill.wave > made->wave;
}

bool choice_must_settle(const choice *made)
{
    if (choice_has_stood_still(made))
        return true;
    if (waiting_holds_choices() && time_waited - made->began < patience) {
        wave.own.is_wanted = true;
        return false;
    }
    services->lose_replay(standstill.count < MOST_STANDSTILLS
                              ? "an MPI rank was seconds late, and riffle took what had come without it"
                              : "MPI left so many choices that riffle took the later ones as they came");
    patience /= 2;
    return true;
}

bool waiting_win_turn(uint32_t bid)
{
    /* Another thread's. */
    while (wave.own.bid)
        waiting_pause((wait_reason){0});
    wave.own.bid = (int64_t)bid << 31 | (INT32_MAX - backend_rank);
    choice turn;
    do {
        waiting_note_change();
        for (turn = choice_begin(); !choice_must_settle(&turn);)
            waiting_pause((wait_reason){0});
    } while (choice_has_stood_still(&turn) && standstill.winning_bid != wave.own.bid);
    wave.own.bid = 0;
    waiting_note_change();
    return choice_has_stood_still(&turn);
}
