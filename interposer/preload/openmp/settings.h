/* OpenMP's internal control variables, and their first values from the environment, read as the
 * program's own runtime would. */
#ifndef RIFFLE_OPENMP_SETTINGS_H
#define RIFFLE_OPENMP_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Numbered as omp_sched_t, with 0 for "as the settings say". */
typedef enum {
    RIFFLE_SCHEDULE_RUNTIME,
    RIFFLE_SCHEDULE_STATIC,
    RIFFLE_SCHEDULE_DYNAMIC,
    RIFFLE_SCHEDULE_GUIDED,
    RIFFLE_SCHEDULE_AUTO
} riffle_schedule_kind;

#define RIFFLE_SCHEDULE_MONOTONIC UINT32_C(0x80000000)

enum { RIFFLE_SUPPORTED_LEVELS = 255, RIFFLE_LISTED_LEVELS = 8 };

typedef struct {
    riffle_schedule_kind kind;
    uint64_t chunk; /* 0 for the kind's default */
    bool is_monotonic;
} riffle_loop_schedule;

/* A thread's place, and the run of places that its teams are spread over. All zeros at first: see places.h. */
typedef struct {
    uint32_t place, first, count;
} riffle_placing;

typedef struct {
    uint32_t team_size; /* 0 until the program chooses one: the token's applies */
    uint32_t
        listed_sizes[RIFFLE_LISTED_LEVELS]; /* from OMP_NUM_THREADS, for regions at levels 2 and on; or 0 */
    bool is_list_own;                       /* the command set that variable itself */
    uint32_t max_active_levels, thread_limit, max_task_priority;
    bool is_dynamic, may_cancel, merges_in_order;
    riffle_loop_schedule schedule;
    uint32_t number_in_league, league_size;
    int32_t default_device;
    uintptr_t allocator; /* 0 until the program chooses one: the environment's applies */
    riffle_placing placing;
} riffle_omp_settings;

/* A variable's value, or "". */
const char *riffle_settings_text(const char *variable);
uint32_t riffle_settings_number(const char *variable, uint32_t fallback);

/* Moves past the word if it comes next. OpenMP's values ignore case and surrounding blanks. */
bool riffle_settings_skip(const char **text, const char *word);

riffle_omp_settings riffle_settings_from_environment(void);

/* For the members of a team at that level, from the settings of the thread that forks it. */
riffle_omp_settings riffle_settings_inherit(riffle_omp_settings outer, uint32_t level);

/* No less than the real runtime would give a new thread; 0 for the system's default. */
size_t riffle_settings_stack_size(void);

#endif
