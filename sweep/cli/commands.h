/* Each command gets its arguments from its own name on, and returns the exit status. */
#ifndef RIFFLE_CLI_COMMANDS_H
#define RIFFLE_CLI_COMMANDS_H

#include "sweep/cli/command_line.h"

extern const command_syntax run_syntax, blame_syntax, replay_syntax, report_syntax, diff_syntax, compare_syntax,
    cc_syntax, scan_syntax, entropy_syntax;

int32_t command_sweep(int32_t count, char **arguments); /* run and blame */
int32_t command_task(int32_t count, char **arguments);
int32_t command_report(int32_t count, char **arguments);
int32_t command_diff(int32_t count, char **arguments);
int32_t command_compare(int32_t count, char **arguments);
int32_t command_replay(int32_t count, char **arguments);
int32_t command_cc(int32_t count, char **arguments);
int32_t command_scan(int32_t count, char **arguments);
int32_t command_cc_step(int32_t count, char **arguments);
int32_t command_entropy(int32_t count, char **arguments);

/* For the commands that start another program. */
_Noreturn void fail_to_start(const char *program, int32_t error);

#endif
