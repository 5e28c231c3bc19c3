/* The program's own threads as sites for blame, and as the race detector's subjects.
 *
 * Each call that takes a lock is a site. So is each call that starts threads, which stands for all their other
 * steps. The first thread has no such call, so it is varied from the start of a thread that is, until it starts
 * another when all those have ended. */
#ifndef RIFFLE_THREADS_SITES_H
#define RIFFLE_THREADS_SITES_H

#include "interposer/abi/record_format.h"
#include "interposer/preload/base/python_stack.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    uint64_t id; /* only under a race detector */
    riffle_treatment treatment;
    bool is_unwatched; /* the code that starts them lacks the detector's hooks */
    riffle_python_frame starter;
} riffle_thread_site;

/* In the creator, before the thread exists. `owner` is code of the binary that the thread belongs to. */
riffle_thread_site riffle_thread_site_meet(const void *caller, const void *owner);

/* In the new thread, at its first turn and as its body returns. */
void riffle_thread_site_enter(riffle_thread_site site);
void riffle_thread_site_leave(void);

/* Whether the process has started a thread that takes turns. */
bool riffle_thread_sites_exist(void);

/* The calling thread's or, for the first thread, that of the last one started. */
uint64_t riffle_thread_site_id(void);

/* Whether this run varies the calling thread's steps. */
bool riffle_thread_site_is_varied(void);

/* Whether the detector misses some of what orders the thread that has this id in the kernel. */
bool riffle_thread_is_unwatched(pid_t thread);

/* The step before a lock is taken. Returns what riffle_lock_site_enter takes, once it is held. */
riffle_treatment riffle_lock_site_step(const void *caller);
void riffle_lock_site_enter(riffle_treatment treatment, const volatile void *lock);
void riffle_lock_site_leave(const volatile void *lock);

/* For each step. The baseline tells the sweep about how many there are. */
void riffle_steps_count(void);

/* Called before each such thread starts. The front end for OpenMP defines it, since it has the detector's
 * hooks. */
extern void (*const riffle_thread_start_hook)(uint64_t site);

/* For the threads that take turns. The inspection defines it. */
typedef struct {
    void (*before_start)(const void *owner);
    void (*after_join)(void);
} riffle_thread_hooks;

extern const riffle_thread_hooks riffle_thread_inspector;

#endif
