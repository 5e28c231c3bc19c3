/* Starts threads, and has the core adopt them. A runtime's own run free. Any other that does is a gap, which is
 * recorded before the thread can do anything, so that it does not matter how the process ends. */
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/go.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/lanes.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/signals.h"
#include "interposer/preload/threads/idle_pools.h"
#include "interposer/preload/threads/sites.h"
#include "interposer/preload/threads/threads.h"
#include "interposer/preload/threads/turns.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <mqueue.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

enum { DEEPEST_WRAPPER = 8 };

/* riffle's thread-locals, frames and signals take room on the program's stacks, so each gets this much more. It
 * is several times what riffle needs, since a page that is not touched costs nothing. */
enum { STACK_ROOM = 256 << 10 };

typedef struct {
    void *(*body)(void *), *argument;
    thrd_start_t c11_body;
    uint64_t seemingly_blocked;
    riffle_lane lane;
    riffle_thread_site site;
    bool is_in_idle_pool;
    riffle_thread *record; /* NULL for one that runs free */
} new_thread;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *binary);
extern void *__dso_handle;
/* NOLINTEND(bugprone-reserved-identifier) */

static const char *file_of(const Dl_info *binary)
{
    return binary->dli_fname && *binary->dli_fname ? basename(binary->dli_fname) : "the program";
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

/* Go's linker leaves a note, and its runtime exports this for C's calls. The program's counts for all its
 * threads, since Go may run anything on any of them. */
static bool is_go(const riffle_binary *binary, const void *code)
{
    if (*binary->path && !riffle_binary_holds(binary, code))
        return false;
    for (const ElfW(Phdr) *each = binary->segments; each < binary->segments + binary->segment_count; each++)
        if (each->p_type == PT_NOTE &&
            riffle_notes_are_gos(riffle_as_pointer(binary->base + each->p_vaddr), each->p_memsz))
            return true;
    return riffle_binary_function(binary, "crosscall2");
}

static void record_gap(const char *file, const char *reason)
{
    static _Atomic uint64_t last_recorded;
    uint64_t name = riffle_mix_text(riffle_mix_text(0, file), reason);
    if (atomic_exchange(&last_recorded, name) != name)
        riffle_record_say(RIFFLE_CHUNK_LASTING_GAP, "the order of the threads that %s starts; %s", file,
                          reason);
}

/* Records a gap where that is due. `owner` gets code of the binary that the thread belongs to. */
static bool can_own(const void **owner, const void *caller, const void *body)
{
    if (riffle_core_is_entered() || !riffle_threads_start())
        return false;
    Dl_info binary;
    riffle_binary unused;
    const void *code = *owner = find_owners_code(&binary, caller, body);
    const char *file = file_of(&binary), *reason;
    if (strstr(file, "libnvomp"))
        reason = "build with the OpenMP of gcc or clang";
    /* NCCL's threads serve its kernels, which a thread that holds the baton may be waiting for. */
    else if (riffle_is_infrastructure(code) || strstr(file, "libnccl"))
        return false;
    else if (riffle_binary_find(&unused, is_go, code))
        reason = RIFFLE_GO_REASON;
    else if (riffle_run_token()->is_r1)
        reason = "an r1 token orders only OpenMP's";
    else if (!riffle_core_has_company() && gettid() != getpid())
        reason = "a thread that runs free has started them";
    else
        return true;
    record_gap(file, reason);
    return false;
}

static const void *body_of(const new_thread *thread)
{
    return thread->body ? (void *)thread->body : (void *)thread->c11_body;
}

static void *run_new_thread(void *passed)
{
    new_thread given = *(new_thread *)passed;
    riffle_signals_seem_blocked = given.seemingly_blocked;
    if (given.record) {
        riffle_lane_set(given.lane);
        riffle_is_in_idle_pool = given.is_in_idle_pool;
        riffle_core_await_adoption(given.record, __builtin_frame_address(0));
        riffle_thread_site_enter(given.site);
        riffle_tickets_look(body_of(&given));
    } else {
        free(passed);
    }
    void *result =
        given.body ? given.body(given.argument) : riffle_as_pointer((uint64_t)given.c11_body(given.argument));
    riffle_thread_site_leave();
    return result;
}

static int32_t create_free(pthread_t *handle, const pthread_attr_t *attributes, new_thread thread)
{
    if (!thread.seemingly_blocked && thread.body)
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

static void step_before_exit(void *caller)
{
    riffle_core_step(caller);
}

static int32_t create_owned(pthread_t *handle, const pthread_attr_t *attributes, new_thread thread,
                            const void *caller)
{
    /* exit() runs these before any other handler, even where main has returned. */
    static _Thread_local bool steps_before_exit;
    if (!steps_before_exit && gettid() == getpid())
        __cxa_thread_atexit_impl(step_before_exit, NULL, &__dso_handle);
    steps_before_exit = true;
    riffle_record_saw(RIFFLE_SAW_THREADS);
    thread.is_in_idle_pool = riffle_idle_pools_meet_thread(caller);
    thread.lane = riffle_lane_for_new_thread();

    riffle_core_enter();
    thread.record = riffle_core_expect_thread();
    riffle_core_leave();
    /* A race detector sleeps here until the thread has started. Parking the caller for that would not replay.
     */
    bool has_begun = riffle_detector_is_present() && riffle_core_begin_call(false);
    int32_t status = RIFFLE_REAL(pthread_create)(handle, attributes, run_new_thread, &thread);
    riffle_core_end_call(has_begun);
    riffle_core_enter();
    if (status == 0) {
        riffle_record_team(riffle_core_adopt(thread.record, *handle, body_of(&thread)));
        riffle_core_hold(NULL, !riffle_thread_site_is_varied());
        riffle_core_hold(thread.record, thread.site.treatment != RIFFLE_AMPLIFY);
    } else {
        riffle_core_discard(thread.record);
    }
    riffle_core_leave();
    riffle_sleeps_may_stagger = status == 0;
    riffle_core_step(caller);
    return status;
}

/* A stack in the program's own memory stays as it is. A copy shares what the original points to, and so is not
 * destroyed. */
static bool add_room(pthread_attr_t *enlarged, const pthread_attr_t *attributes)
{
    if (attributes)
        *enlarged = *attributes;
    else if (pthread_getattr_default_np(enlarged) != 0)
        return false;
    void *bottom;
    size_t size;
    pthread_attr_getstack(enlarged, &bottom, &size);
    bool is_programs_memory = (uintptr_t)bottom + size != 0;
    if (!is_programs_memory && pthread_attr_getstacksize(enlarged, &size) == 0)
        pthread_attr_setstacksize(enlarged, size + STACK_ROOM);
    return true;
}

static int32_t create(pthread_t *handle, const pthread_attr_t *attributes, new_thread thread,
                      const void *caller)
{
    const void *owner = NULL;
    bool is_owned = can_own(&owner, caller, body_of(&thread));
    if (is_owned)
        thread.site = riffle_thread_site_meet(caller, owner);
    thread.seemingly_blocked = riffle_signals_seem_blocked;
    pthread_attr_t enlarged;
    const pthread_attr_t *used = add_room(&enlarged, attributes) ? &enlarged : NULL;
    riffle_core_unpin();
    int32_t status = is_owned ? create_owned(handle, used, thread, caller) : create_free(handle, used, thread);
    if (used && !attributes)
        pthread_attr_destroy(&enlarged);
    return status;
}

RIFFLE_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                                 void *argument)
{
    return create(thread, attributes, (new_thread){.body = body, .argument = argument}, RIFFLE_CALLER);
}

RIFFLE_EXPORT int thrd_create(thrd_t *thread, thrd_start_t body, void *argument)
{
    int32_t status = create(thread, NULL, (new_thread){.c11_body = body, .argument = argument}, RIFFLE_CALLER);
    return status == 0 ? thrd_success : status == ENOMEM ? thrd_nomem : thrd_error;
}

/* Threads that do not come from pthread_create run free. */
static void note_unowned(const void *body, const char *reason)
{
    Dl_info binary = {0};
    if (riffle_threads_start() && !riffle_is_infrastructure(body) && dladdr(body, &binary))
        record_gap(file_of(&binary), reason);
}

static void note_notification(const struct sigevent *event)
{
    if (event && event->sigev_notify == SIGEV_THREAD)
        note_unowned((void *)event->sigev_notify_function,
                     "the C library starts those for SIGEV_THREAD, out of riffle's reach");
}

RIFFLE_EXPORT int timer_create(clockid_t id, struct sigevent *restrict event, timer_t *restrict timer)
{
    note_notification(event);
    return RIFFLE_REAL(timer_create)(id, event, timer);
}

RIFFLE_EXPORT int mq_notify(mqd_t queue, const struct sigevent *event)
{
    note_notification(event);
    return RIFFLE_REAL(mq_notify)(queue, event);
}

/* Reading three more arguments is harmless where fewer were passed. */
RIFFLE_EXPORT int clone(int (*body)(void *), void *stack_top, int flags, void *argument, ...)
{
    void *words[3];
    va_list rest;
    va_start(rest, argument);
    for (size_t i = 0; i < 3; i++)
        words[i] = va_arg(rest, void *);
    va_end(rest);
    if (flags & CLONE_THREAD)
        note_unowned((void *)body, "it starts them with clone, out of riffle's reach");
    riffle_core_unpin();
    return RIFFLE_REAL(clone)(body, stack_top, flags, argument, words[0], words[1], words[2]);
}
