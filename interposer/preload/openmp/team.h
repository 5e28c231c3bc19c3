/* Teams of the serial core's threads, and what they do together. No name here belongs to one compiler. */
#ifndef RIFFLE_OPENMP_TEAM_H
#define RIFFLE_OPENMP_TEAM_H

#include "interposer/preload/base/lanes.h"
#include "interposer/preload/openmp/region.h"
#include "interposer/preload/openmp/settings.h"
#include "scheduler/serial/core.h"

typedef struct riffle_member riffle_member;
typedef struct riffle_loop_plan riffle_loop_plan;
typedef struct riffle_worksharing riffle_worksharing;
typedef struct riffle_task riffle_task;
typedef struct riffle_task_group riffle_task_group;
typedef struct riffle_league riffle_league;

/* What a thread can win from the others of its team. */
typedef enum {
    RIFFLE_WIN_SINGLE,
    RIFFLE_WIN_CHUNK,
    RIFFLE_WIN_LOCK,
    RIFFLE_WIN_TASK,
    RIFFLE_WIN_KINDS
} riffle_win;

typedef struct {
    riffle_region_body *site; /* the compiler's own function, which names the region */
    riffle_region_body *body;
    void *data;
    uint32_t requested_size;      /* 0 for the default */
    const riffle_loop_plan *loop; /* if set, each member starts inside it */
} riffle_parallel;

typedef struct {
    const riffle_parallel *parallel;
    const riffle_member *parent; /* NULL outside every region */
    riffle_lane parents_lane;
    uint32_t size, level, active_level;
    uint32_t depth; /* teams of several threads, with this one; a target or teams region does not reset it */
    _Atomic uint32_t *helpers_in_use; /* by its contention group, which thread_limit bounds */
    riffle_league *league;            /* of the initial team of a target or teams region */
    uint32_t binding;                 /* its proc_bind clause, or 0 */
    uint64_t wins[RIFFLE_WIN_KINDS];  /* since the last barrier */
    riffle_region region;
    uint64_t streams_used;
    uint32_t arrived;
    uint32_t barriers_passed;
    uint64_t singles_taken;
    _Atomic uint32_t merges; /* of reductions, where members take turns at them */
    void *broadcast;
    riffle_worksharing *first_worksharing; /* the oldest that a member has yet to reach or leave */
    uint64_t worksharings_freed;
    riffle_task **ready_tasks;
    uint32_t ready_count, ready_capacity;
    uint64_t unfinished_tasks, task_draws;
    riffle_task *detached_tasks; /* their bodies have ended, and they await their events */
    bool has_exclusive_tasks;
    bool may_get_tasks; /* so members wait for each other at the end, and help */
    uint32_t members_ended;
    bool is_cancelled, is_worksharing_cancelled; /* the second lasts until the next barrier */
    bool has_switches, is_watched; /* it has switches at memory accesses; its hooks have been noted */
    bool is_inspected;
    uint64_t access_draws;
    /* For the race detector. A thread may reach the next barrier before another has left this one. */
    uint8_t fork_point, join_point, barrier_points[2];
} riffle_team;

/* One thread's part in one team: OpenMP's implicit task. */
struct riffle_member {
    riffle_team *team;
    uint32_t number;
    uint32_t id; /* unique in the process, and never 0 */
    riffle_omp_settings settings;
    uint64_t singles_met, worksharings_met;
    riffle_worksharing *worksharing;
    uint64_t chunks_taken, current_chunk;
    riffle_worksharing *doacross;
    riffle_task *task;        /* the one it is running; NULL until its implicit task first needs one */
    riffle_task_group *group; /* the innermost of that task */
    uint32_t next_team_size, next_binding; /* clang announces these clauses ahead of the region */
    const void *forks_from; /* the code that starts its next region, where the compiler hides its name */
};

/* The calling thread's innermost member. Its own fields may be used without entering the core. */
riffle_member *riffle_member_self(void);

/* The run's team size or, where some regions keep the baseline's, the larger of the two. */
uint32_t riffle_team_largest_default(void);

/* The one of those two that applies to this region. */
uint32_t riffle_team_default_for(const riffle_region *region);

/* What a thread starts with. */
riffle_omp_settings riffle_team_initial_settings(void);

/* What the code at `caller` is told of a team of that size. */
uint32_t riffle_team_tell_size(uint32_t size, const char *routine, const void *caller);

/* The most that a region with no num_threads clause would ask for. */
uint32_t riffle_member_default_team(const riffle_member *member);

/* Holds the baton from here to the end of the enclosing block. */
#define RIFFLE_IN_CORE                                                                     \
    __attribute__((cleanup(riffle_team_leave))) riffle_member *self = riffle_team_enter(); \
    (void)self
riffle_member *riffle_team_enter(void);
void riffle_team_leave(riffle_member *const *self);

/* The rest are called in the core. */
void riffle_team_run(riffle_member *self, const riffle_parallel *parallel);

/* The same in two halves, between which the caller runs the body of member 0 itself. */
void riffle_team_begin(riffle_member *self, const riffle_parallel *parallel);
void riffle_team_end(riffle_member *self);

/* The same for threads that the program does not see as a team, since each begins an initial team of its own.
 * It ends the region. */
void riffle_team_run_unseen(riffle_member *self, const riffle_parallel *parallel, const riffle_region *region);

/* True where it ended because the region was cancelled. */
bool riffle_team_barrier(riffle_member *self);

/* A region of one thread whose body the caller runs itself, between one of the first two and the third. An
 * initial team is at level 0, and starts a contention group. */
void riffle_team_begin_serial(riffle_member *self);
void riffle_team_begin_initial(riffle_member *self, riffle_omp_settings settings, riffle_league *league);
void riffle_team_end_serial(riffle_member *self);

/* A new value for riffle_member.id. */
uint32_t riffle_team_new_id(void);

/* True for the one member that gets to run this single construct. */
bool riffle_team_take_single(riffle_member *self);

/* The caller has won some work. Now and then it is held back, so that this work lands after the others'. */
void riffle_team_note_win(riffle_member *self, riffle_win win);

/* A fresh stream of the region, under the run's policy for schedules. */
riffle_shuffle riffle_team_shuffle(riffle_team *team);

/* address_space.c */

/* Before such a team starts. Where it takes much of what is left, a failure of this run is riffle's. */
void riffle_address_space_check(uint32_t team);

/* switches.c: in a `riffle cc --races` build, seeded switches between threads at memory accesses and atomics,
 * and the record of the races that ThreadSanitizer reports. */
/* Called in the core, around a team's run. */
void riffle_switches_begin(riffle_team *team);
void riffle_switches_end(const riffle_team *team);

/* Fills in the race's sites. False where the thread is in none. */
bool riffle_switches_find_site(riffle_race *race);

/* A point for riffle_detector_release and _acquire that stands for a key. Keys may share one, which can only
 * hide a race. */
const void *riffle_switches_point(uint64_t key);

/* A flush: it orders what surrounds the caller's relaxed atomics. */
void riffle_switches_fence(void);

/* The caller has passed a barrier or joined a team, so its earlier flushes say nothing more. */
void riffle_switches_forget_fences(void);

/* constructs.c. The entry points that gcc's and clang's runtimes have in common but for the name. Each ignores
 * clang's arguments, and returns an int32_t where gcc expects a bool or nothing. Called from the program's own
 * code. */

/* Nearly every entry point of clang's runtime starts with these, which riffle does not need. */
#define RIFFLE_KMPC_CALLER __attribute__((unused)) const void *location, __attribute__((unused)) int32_t thread

/* True where it ended because the region was cancelled. */
int32_t riffle_constructs_barrier(void);
void riffle_constructs_begin_task_group(void);

/* A cancellation point, which first cancels the construct if `activates`. Both compilers number a region 1, and
 * `task_group` is this one's number for that. True where the caller must leave the construct. */
bool riffle_constructs_cancel(uint32_t construct, uint32_t task_group, bool activates);

/* Locks that live in the program's own memory, and fit the smallest space that any compiler gives them. They
 * are real atomics, because the program's own threads may share them. Zero is unlocked. Called in the core. */
typedef _Atomic uint32_t riffle_lock;

void riffle_lock_acquire(riffle_lock *lock, riffle_member *self, const char *what);
bool riffle_lock_try(riffle_lock *lock, riffle_member *self);
void riffle_lock_release(riffle_lock *lock);

/* To the race detector, those order only the threads of one team of a league, as OpenMP says. These two order
 * all, for atomics and reductions. */
void riffle_lock_acquire_for_all(riffle_lock *lock, riffle_member *self, const char *what);
void riffle_lock_release_for_all(riffle_lock *lock);

#endif
