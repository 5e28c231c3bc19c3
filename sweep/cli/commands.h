/* Each command gets its arguments from its own name on, and returns the exit status. */
#ifndef RIFFLE_CLI_COMMANDS_H
#define RIFFLE_CLI_COMMANDS_H

#include "sweep/cli/command_line.h"
#include "sweep/cli/session.h"
#include "sweep/model/summary.h"

extern const command_syntax run_syntax, blame_syntax, suite_syntax, replay_syntax, report_syntax, diff_syntax,
    compare_syntax, cc_syntax, scan_syntax, entropy_syntax;

int32_t command_sweep(int32_t count, char **arguments); /* run and blame */
int32_t command_suite(int32_t count, char **arguments);
int32_t command_fixture(int32_t count, char **arguments);
int32_t command_task(int32_t count, char **arguments);
int32_t command_report(int32_t count, char **arguments);
int32_t command_diff(int32_t count, char **arguments);
int32_t command_compare(int32_t count, char **arguments);
int32_t command_replay(int32_t count, char **arguments);
int32_t command_cc(int32_t count, char **arguments);
int32_t command_scan(int32_t count, char **arguments);
int32_t command_cc_step(int32_t count, char **arguments);
int32_t command_entropy(int32_t count, char **arguments);

/* All that follows a session's start, up to its stored report. `folder` gets the report's as
 * the user would write it, or NULL where the sweep was not kept. */
sweep_summary sweep_to_report(sweep_session *session, char **folder);

/* What `riffle task` and `riffle report` do where their directory holds a suite. */
void suite_carry_out_task(sweep_session *suite, slurm_task task);
void suite_report(sweep_session *suite);

/* For the commands that start another program. */
_Noreturn void fail_to_start(const char *program, int32_t error);

#endif
