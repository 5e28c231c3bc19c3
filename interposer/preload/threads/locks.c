/* Mutexes, reader-writer locks, spin locks, semaphores and `once`. Each is taken with libc's own try, so its
 * state stays libc's, and threads that run free or belong to other processes can share it. */
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/python_stack.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/threads/sites.h"
#include "interposer/preload/threads/turns.h"

#include <linux/futex.h>
#include <semaphore.h>
#include <unistd.h>

/* glibc's bits, and ThreadSanitizer's value for a `once` that is running. */
enum { MUTEX_HAS_CEILING = 64, MUTEX_STATE = 3, RWLOCK_HAS_WRITER = 2, RWLOCK_READER_SHIFT = 3 };
enum { ONCE_STATE = 3, ONCE_RUNS = 1, DETECTORS_ONCE_RUNS = 1 << 16 };

typedef struct {
    int32_t (*attempt)(void *lock); /* EBUSY where it would block */
    bool (*is_free)(const void *lock);
    const char *what;
    size_t owner_offset; /* 0 where it has no owner */
} lock_kind;

static uint32_t first_word(const void *lock)
{
    return __atomic_load_n((const uint32_t *)lock, __ATOMIC_RELAXED);
}

/* Only a lock, and no try, tells a thread that it holds the mutex already. */
static int32_t attempt_mutex(void *lock)
{
    pthread_mutex_t *mutex = lock;
    int32_t status = RIFFLE_REAL(pthread_mutex_trylock)(mutex);
    bool checks = status == EBUSY && (mutex->__data.__kind & MUTEX_STATE) == PTHREAD_MUTEX_ERRORCHECK;
    return checks && mutex->__data.__owner == gettid() ? EDEADLK : status;
}

static bool is_mutex_free(const void *lock)
{
    bool has_ceiling = ((const pthread_mutex_t *)lock)->__data.__kind & MUTEX_HAS_CEILING;
    return (first_word(lock) & (has_ceiling ? MUTEX_STATE : FUTEX_TID_MASK)) == 0;
}

static int32_t unless_own(int32_t status, const pthread_rwlock_t *lock)
{
    return status == EBUSY && lock->__data.__cur_writer == gettid() ? EDEADLK : status;
}

static int32_t attempt_reading(void *lock)
{
    return unless_own(RIFFLE_REAL(pthread_rwlock_tryrdlock)(lock), lock);
}

static int32_t attempt_writing(void *lock)
{
    return unless_own(RIFFLE_REAL(pthread_rwlock_trywrlock)(lock), lock);
}

static bool has_no_writer(const void *lock)
{
    return !(first_word(lock) & RWLOCK_HAS_WRITER);
}

static bool has_no_user(const void *lock)
{
    return has_no_writer(lock) && first_word(lock) >> RWLOCK_READER_SHIFT == 0;
}

static int32_t attempt_spin_lock(void *lock)
{
    return RIFFLE_REAL(pthread_spin_trylock)(lock);
}

static int32_t attempt_semaphore(void *lock)
{
    int32_t callers_errno = errno, status = RIFFLE_REAL(sem_trywait)(lock) == 0 ? 0 : errno;
    errno = callers_errno;
    return status == EAGAIN ? EBUSY : status;
}

static bool is_positive(const void *lock)
{
    return (int32_t)first_word(lock) > 0;
}

static const lock_kind mutexes = {attempt_mutex, is_mutex_free, "for a mutex",
                                  offsetof(pthread_mutex_t, __data.__owner)},
                       reading = {attempt_reading, has_no_writer, "for a read lock",
                                  offsetof(pthread_rwlock_t, __data.__cur_writer)},
                       writing = {attempt_writing, has_no_user, "for a write lock",
                                  offsetof(pthread_rwlock_t, __data.__cur_writer)},
                       spin_locks = {attempt_spin_lock, is_positive, "for a spin lock", 0},
                       semaphores = {attempt_semaphore, is_positive, "for a semaphore", 0};

static int32_t take(const lock_kind *kind, void *lock, const struct timespec *deadline, clockid_t id,
                    const void *caller)
{
    int32_t status = kind->attempt(lock);
    if (status != EBUSY)
        return status;
    riffle_turn_wait wait = {
        .block = {
            .holds = kind->is_free, .argument = lock, .what = kind->what, .object = lock, .caller = caller}};
    if (kind->owner_offset)
        wait.block.owner = (const void *)((const char *)lock + kind->owner_offset);
    if (kind == &semaphores) {
        wait.can_be_cancelled = true;
        wait.block.on_signal = deadline ? RIFFLE_ENDS_AFTER_HANDLERS : RIFFLE_ENDS_UNLESS_RESTARTED;
    }
    if (!riffle_turns_limit_to(&wait, deadline, id))
        return EINVAL;
    /* A lock may seem free and yet refuse, as to a reader while a writer that runs free is waiting. */
    while ((status = riffle_turns_wait(&wait)) == 0 && (status = kind->attempt(lock)) == EBUSY)
        riffle_core_let_others_run();
    return status;
}

/* Python's own mutexes only hand its global lock around, at any line. A lock in a Python program is a
 * semaphore. */
static bool is_site(const lock_kind *kind, const void *caller)
{
    return kind == &semaphores || !riffle_selection_get() || !riffle_python_stack_is_interpreter(caller);
}

static riffle_treatment step(const lock_kind *kind, const void *caller)
{
    if (is_site(kind, caller))
        return riffle_lock_site_step(caller);
    riffle_core_step(caller);
    return riffle_thread_site_is_varied() ? RIFFLE_AMPLIFY : RIFFLE_HOLD;
}

static int32_t step_and_take(const lock_kind *kind, void *lock, const struct timespec *deadline, clockid_t id,
                             const void *caller)
{
    riffle_treatment treatment = step(kind, caller);
    if (kind == &semaphores)
        pthread_testcancel();
    int32_t status = take(kind, lock, deadline, id, caller);
    if (status == 0 && kind != &semaphores)
        riffle_lock_site_enter(treatment, lock);
    return status;
}

static int32_t take_as_r1(const lock_kind *kind, void *lock)
{
    int32_t status;
    while ((status = kind->attempt(lock)) == EBUSY)
        riffle_core_let_others_run();
    return status;
}

/* The step after a try that succeeds lets another thread's fail. */
static int32_t try(const lock_kind *kind, void *lock, const void *caller)
{
    riffle_treatment treatment = step(kind, caller);
    int32_t status = kind->attempt(lock);
    if (status == 0 && kind != &semaphores)
        riffle_lock_site_enter(treatment, lock);
    if (status == 0)
        riffle_core_step_as(caller, treatment != RIFFLE_AMPLIFY);
    else
        riffle_core_let_others_run();
    return status == EDEADLK ? EBUSY : status;
}

int32_t riffle_locks_take_mutex(pthread_mutex_t *mutex, const struct timespec *deadline, clockid_t id,
                                const void *caller)
{
    return step_and_take(&mutexes, mutex, deadline, id, caller);
}

int32_t riffle_locks_retake_mutex(pthread_mutex_t *mutex, const void *caller)
{
    return take(&mutexes, mutex, NULL, 0, caller);
}

int32_t riffle_locks_try_mutex(pthread_mutex_t *mutex, const void *caller)
{
    return try(&mutexes, mutex, caller);
}

RIFFLE_EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    riffle_turns turns = riffle_turns_of(RIFFLE_CALLER);
    if (turns == RIFFLE_TURNS_ALL)
        return step_and_take(&mutexes, mutex, NULL, 0, RIFFLE_CALLER);
    if (turns == RIFFLE_TURNS_NONE && (!riffle_core_owns_caller() || is_mutex_free(mutex)))
        return RIFFLE_REAL(pthread_mutex_lock)(mutex);
    /* A runtime's own lock makes no step, but a thread may have been parked while it held that. */
    if (turns == RIFFLE_TURNS_R1 || riffle_core_keeps_waiting(mutex->__data.__owner))
        return take(&mutexes, mutex, NULL, 0, RIFFLE_CALLER);
    RIFFLE_RETURN_REAL(pthread_mutex_lock, (mutex), 0, false, false);
}

/* `as` turns an errno into what the function returns. */
#define AS_IS(status) (status)

#define TAKE(name, type, kind, as)                                                 \
    RIFFLE_EXPORT int name(type *lock)                                             \
    {                                                                              \
        riffle_turns turns = riffle_turns_of(RIFFLE_CALLER);                       \
        if (turns == RIFFLE_TURNS_ALL)                                             \
            return as(step_and_take(&kind, (void *)lock, NULL, 0, RIFFLE_CALLER)); \
        if (turns == RIFFLE_TURNS_R1)                                              \
            return as(take_as_r1(&kind, (void *)lock));                            \
        RIFFLE_RETURN_REAL(name, (lock), 0, false, false);                         \
    }

#define TAKE_UNTIL(name, parameters, arguments, id, kind, as)                           \
    RIFFLE_EXPORT int name(SPREAD parameters, const struct timespec *deadline)          \
    {                                                                                   \
        if (RIFFLE_TAKES_TURNS)                                                         \
            return as(step_and_take(&kind, lock, deadline, id, RIFFLE_CALLER));         \
        RIFFLE_RETURN_REAL_UNTIL(name, arguments, id, false,                            \
                                 result == ETIMEDOUT || RIFFLE_FAILED_WITH(ETIMEDOUT)); \
    }

#define TRY(name, type, kind)                                                                          \
    RIFFLE_EXPORT int name(type *lock)                                                                 \
    {                                                                                                  \
        return RIFFLE_TAKES_TURNS ? try(&kind, (void *)lock, RIFFLE_CALLER) : RIFFLE_REAL(name)(lock); \
    }

#define RELEASE(name, type)                       \
    RIFFLE_EXPORT int name(type *lock)            \
    {                                             \
        int32_t status = RIFFLE_REAL(name)(lock); \
        riffle_lock_site_leave(lock);             \
        if (RIFFLE_TAKES_TURNS)                   \
            riffle_core_step(RIFFLE_CALLER);      \
        if (riffle_tickets_await_unlock)          \
            riffle_tickets_look(RIFFLE_CALLER);   \
        return status;                            \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
TAKE_UNTIL(pthread_mutex_timedlock, (pthread_mutex_t * lock), (lock), CLOCK_REALTIME, mutexes, AS_IS)
TAKE_UNTIL(pthread_mutex_clocklock, (pthread_mutex_t * lock, clockid_t id), (lock, id), id, mutexes, AS_IS)
TRY(pthread_mutex_trylock, pthread_mutex_t, mutexes)
RELEASE(pthread_mutex_unlock, pthread_mutex_t)

TAKE(pthread_rwlock_rdlock, pthread_rwlock_t, reading, AS_IS)
TAKE(pthread_rwlock_wrlock, pthread_rwlock_t, writing, AS_IS)
TAKE_UNTIL(pthread_rwlock_timedrdlock, (pthread_rwlock_t * lock), (lock), CLOCK_REALTIME, reading, AS_IS)
TAKE_UNTIL(pthread_rwlock_timedwrlock, (pthread_rwlock_t * lock), (lock), CLOCK_REALTIME, writing, AS_IS)
TAKE_UNTIL(pthread_rwlock_clockrdlock, (pthread_rwlock_t * lock, clockid_t id), (lock, id), id, reading, AS_IS)
TAKE_UNTIL(pthread_rwlock_clockwrlock, (pthread_rwlock_t * lock, clockid_t id), (lock, id), id, writing, AS_IS)
TRY(pthread_rwlock_tryrdlock, pthread_rwlock_t, reading)
TRY(pthread_rwlock_trywrlock, pthread_rwlock_t, writing)
RELEASE(pthread_rwlock_unlock, pthread_rwlock_t)

TAKE(pthread_spin_lock, pthread_spinlock_t, spin_locks, AS_IS)
TRY(pthread_spin_trylock, pthread_spinlock_t, spin_locks)
RELEASE(pthread_spin_unlock, pthread_spinlock_t)

TAKE(sem_wait, sem_t, semaphores, riffle_as_errno)
TAKE_UNTIL(sem_timedwait, (sem_t * lock), (lock), CLOCK_REALTIME, semaphores, riffle_as_errno)
TAKE_UNTIL(sem_clockwait, (sem_t * lock, clockid_t id), (lock, id), id, semaphores, riffle_as_errno)
RELEASE(sem_post, sem_t)
/* NOLINTEND(bugprone-macro-parentheses) */

RIFFLE_EXPORT int sem_trywait(sem_t *semaphore)
{
    if (!RIFFLE_TAKES_TURNS)
        return RIFFLE_REAL(sem_trywait)(semaphore);
    int32_t status = try(&semaphores, semaphore, RIFFLE_CALLER);
    return riffle_as_errno(status == EBUSY ? EAGAIN : status);
}

static bool is_not_running(const void *once)
{
    return riffle_detector_is_present() ? first_word(once) != DETECTORS_ONCE_RUNS
                                        : (first_word(once) & ONCE_STATE) != ONCE_RUNS;
}

void riffle_locks_await_once(const pthread_once_t *once, const void *caller)
{
    bool may_run = (*once & ONCE_RUNS) || *once == DETECTORS_ONCE_RUNS;
    if (may_run && !is_not_running(once) && riffle_turns_of(caller) == RIFFLE_TURNS_ALL)
        riffle_turns_wait(&(riffle_turn_wait){.block = {.holds = is_not_running,
                                                        .argument = once,
                                                        .what = "for a `once`",
                                                        .object = once,
                                                        .caller = caller}});
}

RIFFLE_EXPORT int pthread_once(pthread_once_t *once, void (*initialise)(void))
{
    riffle_locks_await_once(once, RIFFLE_CALLER);
    return RIFFLE_REAL(pthread_once)(once, initialise);
}
