/* OpenMP's internal control variables, and their first values from the OMP_* environment. */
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

enum { RIFFLE_SUPPORTED_LEVELS = 255 };

typedef struct {
    riffle_schedule_kind kind;
    uint64_t chunk; /* 0 for the kind's default */
    bool is_monotonic;
} riffle_loop_schedule;

typedef struct {
    uint32_t team_size; /* 0 until the program chooses one: the token's applies */
    uint32_t max_active_levels, thread_limit;
    bool is_dynamic, may_cancel;
    riffle_loop_schedule schedule;
} riffle_omp_settings;

riffle_omp_settings riffle_settings_from_environment(void);

/* From OMP_STACKSIZE; 0 where it is unset. */
size_t riffle_settings_stack_size(void);

#endif
