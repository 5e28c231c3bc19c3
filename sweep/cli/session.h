/* A sweep as a command makes it: its directory, its program and its pool, with the runs made here or by Slurm.
 * After any problem these functions tidy the directory and end the command. */
#ifndef RIFFLE_CLI_SESSION_H
#define RIFFLE_CLI_SESSION_H

#include "sweep/execute/execute.h"
#include "sweep/execute/slurm/tasks.h"
#include "sweep/model/accepted.h"
#include "sweep/model/blame.h"
#include "sweep/search/subject.h"

/* Starts as all zeros, and must not move. */
typedef struct {
    char **arguments; /* from "run" or "blame" on */
    sweep_options options;
    accepted_list accepted; /* from --accept */
    sweep_store store;
    sweep_description description;
    program_launcher launcher;
    run_pool pool;
    sweep_subject subject;
    bool submits;               /* Slurm's tasks make the runs */
    bool is_kept;               /* or else an earlier sweep in the directory is */
    bool blames_findings;       /* a sweep that does not pass goes on as `riffle blame` */
    bool takes_suites;          /* as a stored sweep */
    blame_result *blame_so_far; /* for Ctrl-C to print; may be NULL */
    problem problem;
} sweep_session;

void session_read_options(sweep_session *session, int32_t count, char **arguments);

/* Once it has its options and its pool. The first returns whether it resumes. The second also sees to the first
 * runs. */
bool session_open_directory(sweep_session *session);
void session_start(sweep_session *session);

/* All of that, for `riffle task`. */
slurm_task session_join(sweep_session *session, int32_t count, char **arguments);

/* For a command that only reads. */
void session_open_stored(sweep_session *session, const char *directory);

/* Makes whichever of those runs are not stored yet. */
void session_sweep(sweep_session *session, const run_ranges *ranges);

/* Has Slurm carry out that phase, unless the program has failed in both its first runs. Only the sweep has
 * `ranges`. */
bool session_submit(sweep_session *session, slurm_phase phase, const run_ranges *ranges);

/* Ends the command if the session or its store has a problem. After Ctrl-C it gives the verdict so far. */
void session_check(sweep_session *session);

void session_close(sweep_session *session);

#endif
