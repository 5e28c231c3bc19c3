/* Start-up, the end, and the way from a call to its handler. */
#include "interposer/preload/mpi/backend/channels.h"
#include "interposer/preload/mpi/backend/operations.h"
#include "interposer/preload/mpi/backend/receives.h"
#include "interposer/preload/mpi/backend/waiting.h"

#include <time.h>

/* All ranks leave MPI_Init at about the same time. */
enum { NAPS_FOR_ALL_RANKS = 100000, NAP_NANOSECONDS = 200000 };

enum { STREAM_OF_SYNCHRONISING = 0x73796e63 };

const riffle_mpi_services *services;
MPI_Comm backend_world, backend_self;
int backend_rank, backend_ranks;

/* From MPI_Init to MPI_Finalize, and never in a plain rerun. */
static bool is_in_charge;
static bool has_seen_init;

void *backend_resize(void *memory, size_t size)
{
    memory = realloc(memory, size ?: 1);
    if (!memory)
        services->stop(RIFFLE_CHUNK_UNTESTED, "riffle ran out of memory for MPI's messages");
    return memory;
}

void *backend_allocate(size_t size)
{
    return memset(backend_resize(NULL, size), 0, size);
}

riffle_policy backend_policy(riffle_treatment treatment)
{
    return treatment == RIFFLE_AMPLIFY ? services->policy(RIFFLE_SOURCE_SCHEDULE) : RIFFLE_POLICY_IDENTITY;
}

riffle_policy backend_meet(riffle_site_kind kind)
{
    return services->token()->is_r1 ? RIFFLE_POLICY_IDENTITY : backend_policy(services->meet(kind, 0));
}

/* Not in all runs, since senders that run ahead give other orders of arrival. */
bool backend_may_synchronise(void)
{
    riffle_policy policy = backend_policy(RIFFLE_AMPLIFY);
    return !services->token()->is_r1 && policy != RIFFLE_POLICY_IDENTITY &&
           (policy == RIFFLE_POLICY_REVERSE ||
            riffle_mix(services->token()->seed, STREAM_OF_SYNCHRONISING) % 3);
}

uint64_t backend_draw(uint64_t stream, uint64_t index)
{
    return riffle_mix(riffle_mix(riffle_mix(services->token()->seed, (uint64_t)backend_rank), stream), index);
}

int backend_pass(mpi_call *call)
{
    operations_progress();
    return waiting_call_library(call);
}

int backend_block(mpi_call *call)
{
    operations_progress();
    for (choice others = choice_begin(); operations_have_reductions() && !choice_must_settle(&others);)
        waiting_pause((wait_reason){0});
    receives_hand_over(call);
    return waiting_call_library(call);
}

static int connect_to_others(mpi_call *call)
{
    waiting_note_other_worlds();
    return backend_block(call);
}

static void note_unvaried(const riffle_mpi_row *row)
{
    services->leave_open("the order that the library chooses in", row->name, "do without that call");
}

/* MPI_Finalize deletes this attribute after the program's own, whose callbacks may still communicate. */
static int finish(MPI_Comm comm, int key, void *value, void *context)
{
    (void)comm, (void)key, (void)value, (void)context;
    waiting_lock();
    waiting_finish();
    operations_abandon();
    is_in_charge = false;
    waiting_unlock();
    PMPI_Comm_free(&backend_world);
    PMPI_Comm_free(&backend_self);
    return MPI_SUCCESS;
}

/* No call can ask a rank that lacks riffle whether it has it. Such a rank never joins in this one. */
static void copy_world(void)
{
    MPI_Request copying;
    int has_ended = 0;
    PMPI_Comm_idup(MPI_COMM_WORLD, &backend_world, &copying);
    for (uint32_t naps = 0; PMPI_Test(&copying, &has_ended, MPI_STATUS_IGNORE), !has_ended; naps++) {
        if (naps == NAPS_FOR_ALL_RANKS)
            services->stop(RIFFLE_CHUNK_UNTESTED,
                           "some MPI rank runs without riffle; install riffle at the same path on every node, "
                           "and let the launcher pass on LD_PRELOAD and the variables RIFFLE_*");
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
}

static void take_charge(void)
{
    int key;
    copy_world();
    PMPI_Comm_dup(MPI_COMM_SELF, &backend_self);
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
    waiting_start();
    channels_start();
    is_in_charge = true;
}

static int initialise(const riffle_mpi_row *row, const uintptr_t *words)
{
    has_seen_init = true;
    int status = services->call_library(row, words);
    if (status != MPI_SUCCESS)
        return status;
    PMPI_Comm_rank(MPI_COMM_WORLD, &backend_rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &backend_ranks);
    services->started((uint32_t)backend_rank, (uint32_t)backend_ranks);
    if (services->token()->config != RIFFLE_CONFIG_REPEAT)
        take_charge();
    return status;
}

static handler *const handlers[RIFFLE_MPI_ROLES] = {
    [RIFFLE_MPI_SEND] = sends_handle,
    [RIFFLE_MPI_SYNCHRONOUS_SEND] = sends_handle,
    [RIFFLE_MPI_BUFFERED_SEND] = sends_handle,
    [RIFFLE_MPI_RECEIVE] = receives_handle,
    [RIFFLE_MPI_PROBE] = probes_handle,
    [RIFFLE_MPI_COMPLETE_ALL] = completions_handle_all,
    [RIFFLE_MPI_COMPLETE_SOME] = completions_handle_some,
    [RIFFLE_MPI_START] = requests_start,
    [RIFFLE_MPI_CANCEL] = requests_cancel,
    [RIFFLE_MPI_FREE_REQUEST] = requests_free,
    [RIFFLE_MPI_FREE_TYPE] = handles_free,
    [RIFFLE_MPI_FREE_OP] = handles_free,
    [RIFFLE_MPI_FREE_COMM] = handles_free,
    [RIFFLE_MPI_BARRIER] = collectives_handle,
    [RIFFLE_MPI_BROADCAST] = collectives_handle,
    [RIFFLE_MPI_GATHER] = collectives_handle,
    [RIFFLE_MPI_SCATTER] = collectives_handle,
    [RIFFLE_MPI_EXCHANGE] = collectives_handle,
    [RIFFLE_MPI_NEIGHBOURS] = collectives_handle,
    [RIFFLE_MPI_REDUCE] = reductions_handle,
    [RIFFLE_MPI_ALLREDUCE] = reductions_handle,
    [RIFFLE_MPI_REDUCE_SCATTER] = reductions_handle,
    [RIFFLE_MPI_SCAN] = reductions_handle,
    [RIFFLE_MPI_EXSCAN] = reductions_handle,
    [RIFFLE_MPI_MEET] = meetings_handle,
    [RIFFLE_MPI_OPEN_WINDOW] = meetings_open,
    [RIFFLE_MPI_OPEN_FILE] = meetings_open,
    [RIFFLE_MPI_CLOSE_WINDOW] = meetings_close,
    [RIFFLE_MPI_CLOSE_FILE] = meetings_close,
    [RIFFLE_MPI_TRANSFER] = windows_transfer,
    [RIFFLE_MPI_ACCUMULATE] = windows_accumulate,
    [RIFFLE_MPI_FENCE] = windows_fence,
    [RIFFLE_MPI_LOCK] = windows_lock,
    [RIFFLE_MPI_UNLOCK] = windows_unlock,
    [RIFFLE_MPI_FLUSH] = windows_flush,
    [RIFFLE_MPI_BEGIN_ACCESS] = windows_bracket_access,
    [RIFFLE_MPI_END_ACCESS] = windows_bracket_access,
    [RIFFLE_MPI_END_EXPOSURE] = windows_end_exposure,
    [RIFFLE_MPI_SHARED_POINTER] = turns_use_shared_pointer,
    [RIFFLE_MPI_CONNECT] = connect_to_others,
    [RIFFLE_MPI_BLOCK] = backend_block,
    [RIFFLE_MPI_PASS] = backend_pass,
    [RIFFLE_MPI_UNVARIED] = backend_pass,
};

/* The library has the right error for each of these. */
static bool lacks_argument(const mpi_call *call)
{
    return (call_has(call, 'c') && call->comm == MPI_COMM_NULL) ||
           (call_has(call, 'w') && call->window == MPI_WIN_NULL) ||
           (call_has(call, 'h') && !call_word(call, 'h')) || (call_has(call, 'l') && !call_word(call, 'l')) ||
           (call_has(call, 'q') && call->row->form != RIFFLE_MPI_PEEKING && !call->requests) ||
           (int)call_word(call, 'Q') < 0;
}

static int32_t dispatch(const riffle_mpi_row *row, const uintptr_t *words)
{
    if (row->role == RIFFLE_MPI_INIT)
        return initialise(row, words);
    if (row->role == RIFFLE_MPI_UNVARIED)
        note_unvaried(row);
    if (!has_seen_init)
        services->leave_open("MPI's own orders, since riffle saw no call of", "MPI_Init",
                             "start MPI with it, and let a profiling layer pass it on as PMPI_Init");
    if (!is_in_charge)
        return services->call_library(row, words);
    mpi_call call;
    call_read(&call, row, words);
    waiting_lock();
    waiting_note_change();
    int status = lacks_argument(&call) ? waiting_call_library(&call) : handlers[row->role](&call);
    operations_tidy();
    handles_tidy();
    waiting_note_change();
    waiting_unlock();
    return status;
}

__attribute__((visibility("default"))) riffle_mpi_connect_call riffle_mpi_connect;

riffle_mpi_handler *riffle_mpi_connect(const riffle_mpi_services *given)
{
    int version = 0, subversion;
    PMPI_Get_version(&version, &subversion);
    services = given;
    return version >= MPI_VERSION ? dispatch : NULL;
}
