/* Starts threads. Each that riffle does not schedule is a gap, which is recorded before the thread can do
 * anything, so that it does not matter how the process ends.
 *
 * OpenBLAS starts its pool when it is loaded, as by `import numpy`, and most such programs never use it. So
 * each of its threads is given time to fall asleep, and is a gap only once something wakes it. */
#include "interposer/preload/threads/threads.h"

#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/signals.h"
#include "scheduler/serial/core.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

enum { DEEPEST_WRAPPER = 8, NAP_NANOSECONDS = 50000, MOST_NAPS = 20000 };

/* riffle's thread-locals, frames and signals take room on the program's stacks, so each gets this much more. It
 * is several times what riffle needs, since a page that is not touched costs nothing. */
enum { STACK_ROOM = 256 << 10 };

typedef struct {
    const char *library; /* a part of its file's name */
    const char *remedy;
    bool starts_idle;
} thread_pool;

typedef struct {
    char name[NAME_MAX + 1];
    const thread_pool *pool;
} thread_owner;

typedef struct {
    thread_owner owner;
    atomic_bool has_slept;
} idle_thread;

typedef struct {
    void *(*body)(void *), *argument;
    uint64_t seemingly_blocked;
    idle_thread *idle; /* NULL for any other; it lasts as long as the process */
} new_thread;

#define OTHER_OPENMP "build with the OpenMP of gcc or clang"

static const thread_pool pools[] = {
    {"openblas", "set OPENBLAS_NUM_THREADS=1", true},
    {"libblis", "set BLIS_NUM_THREADS=1", false},
    {"libmkl", "set MKL_NUM_THREADS=1", false},
    {"libtbb", "give it one core, as `taskset -c 0 PROGRAM` does", false},
    {"libnvomp", OTHER_OPENMP, false},
    {"libcraymp", OTHER_OPENMP, false},
    {"libxlsmp", OTHER_OPENMP, false},
    {"", "have it start none but OpenMP's, if it has such a setting", false},
};

static _Thread_local idle_thread *self;
static atomic_bool is_ending, is_forking;

static const char *file_of(const Dl_info *binary)
{
    return binary->dli_fname ? basename(binary->dli_fname) : "";
}

/* std::thread and the sanitizers' stand-ins start threads for others. */
static bool is_wrapper(const Dl_info *binary)
{
    return strstr(file_of(binary), "libstdc++") || strstr(file_of(binary), "libc++") ||
           (binary->dli_sname && strstr(binary->dli_sname, "pthread_create"));
}

/* The thread's body says whose it is, since the caller may have been lost to a tail call. */
static const void *find_owners_code(Dl_info *binary, const void *caller, const void *body)
{
    if (!dladdr(caller, binary) || !is_wrapper(binary)) {
        *binary = (Dl_info){0};
        dladdr(body, binary);
        return body;
    }
    void *frames[DEEPEST_WRAPPER];
    int32_t count = backtrace(frames, DEEPEST_WRAPPER), at = 0;
    while (at < count && frames[at] != caller)
        at++;
    while (++at < count && is_wrapper(binary) && dladdr(frames[at], binary))
        caller = frames[at];
    return caller;
}

/* False where the thread is no gap: in a plain rerun, which varies nothing, and where it is a runtime's own,
 * the serial core's, or one that a sanitizer adds to the core's. */
static bool find_owner(thread_owner *owner, const void *caller, const void *body)
{
    if (!getenv(RIFFLE_RECORD_VARIABLE) || riffle_run_token()->config == RIFFLE_CONFIG_REPEAT ||
        riffle_core_is_entered())
        return false;
    Dl_info binary;
    const void *code = find_owners_code(&binary, caller, body);
    if (riffle_is_infrastructure(code) && !strstr(file_of(&binary), "libnvomp"))
        return false;
    /* A BLAS is often loaded through a link with a standard name. */
    char path[PATH_MAX];
    const char *file =
        strstr(file_of(&binary), ".so") && realpath(binary.dli_fname, path) ? basename(path) : "";
    for (owner->pool = pools; !strstr(file, owner->pool->library);)
        owner->pool++;
    snprintf(owner->name, sizeof owner->name, "%s", *file_of(&binary) ? file_of(&binary) : "the program");
    return true;
}

static void record_gap(const thread_owner *owner)
{
    static _Atomic uint64_t last_recorded;
    uint64_t name = riffle_mix_text(0, owner->name);
    if (atomic_exchange(&last_recorded, name) != name)
        riffle_record_say(RIFFLE_CHUNK_LASTING_GAP, "the order of the threads that %s starts itself; %s",
                          owner->name, owner->pool->remedy);
}

int32_t riffle_unscheduled_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    if (self)
        self->has_slept = true;
    int32_t status = RIFFLE_REAL(pthread_cond_wait)(condition, mutex);
    /* Before an exit or a fork, the pool is woken only to be ended. */
    if (self && !is_ending && !is_forking)
        record_gap(&self->owner);
    return status;
}

void riffle_unscheduled_expect_end(void)
{
    is_ending = true;
}

static void begin_fork(void)
{
    is_forking = true;
}

static void end_fork(void)
{
    is_forking = false;
}

static void *run_new_thread(void *allocated)
{
    new_thread given = *(new_thread *)allocated;
    free(allocated);
    riffle_signals_seem_blocked = given.seemingly_blocked;
    self = given.idle;
    return given.body(given.argument);
}

static int32_t create(pthread_t *handle, const pthread_attr_t *attributes, new_thread thread)
{
    if (!thread.seemingly_blocked && !thread.idle)
        return RIFFLE_REAL(pthread_create)(handle, attributes, thread.body, thread.argument);
    new_thread *copy = malloc(sizeof *copy);
    if (!copy)
        return EAGAIN;
    *copy = thread;
    int32_t status = RIFFLE_REAL(pthread_create)(handle, attributes, run_new_thread, copy);
    if (status != 0)
        free(copy);
    return status;
}

/* A stack in the program's own memory stays as it is. */
static int32_t create_with_room(pthread_t *handle, const pthread_attr_t *attributes, new_thread thread)
{
    pthread_attr_t enlarged;
    /* A copy shares what the original points to, and so is not destroyed. */
    if (attributes)
        enlarged = *attributes;
    else if (pthread_getattr_default_np(&enlarged) != 0)
        return create(handle, NULL, thread);
    void *bottom;
    size_t size;
    pthread_attr_getstack(&enlarged, &bottom, &size);
    bool is_programs_memory = (uintptr_t)bottom + size != 0;
    if (!is_programs_memory && pthread_attr_getstacksize(&enlarged, &size) == 0)
        pthread_attr_setstacksize(&enlarged, size + STACK_ROOM);
    int32_t status = create(handle, &enlarged, thread);
    if (!attributes)
        pthread_attr_destroy(&enlarged);
    return status;
}

RIFFLE_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                                 void *argument)
{
    thread_owner owner;
    idle_thread *idle = NULL;
    bool is_unscheduled = find_owner(&owner, __builtin_return_address(0), (void *)body);
    if (is_unscheduled && owner.pool->starts_idle) {
        idle = riffle_record_need(malloc(sizeof *idle));
        *idle = (idle_thread){owner, false};
        /* Handlers that are added later run earlier, so this one precedes the pool's own. */
        pthread_atfork(begin_fork, end_fork, end_fork);
    } else if (is_unscheduled) {
        record_gap(&owner);
    }
    riffle_core_unpin();
    int32_t status =
        create_with_room(thread, attributes, (new_thread){body, argument, riffle_signals_seem_blocked, idle});
    for (uint32_t naps = 0; idle && status == 0 && !idle->has_slept && naps < MOST_NAPS; naps++)
        RIFFLE_KERNEL(nanosleep, &(struct timespec){.tv_nsec = NAP_NANOSECONDS});
    if (idle && status == 0 && !idle->has_slept)
        record_gap(&owner);
    return status;
}

RIFFLE_EXPORT int thrd_create(thrd_t *thread, thrd_start_t body, void *argument)
{
    thread_owner owner;
    if (find_owner(&owner, __builtin_return_address(0), (void *)body))
        record_gap(&owner);
    return RIFFLE_REAL(thrd_create)(thread, body, argument);
}
