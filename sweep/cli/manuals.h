/* Prints the parts of the man page and of the bash completion that the build puts into packaging/'s templates.
 */
#ifndef RIFFLE_CLI_MANUALS_H
#define RIFFLE_CLI_MANUALS_H

#include "sweep/cli/command_line.h"

/* `previous`, which may be NULL, is the command before. Options that it shares are not repeated. */
void manuals_print_man_section(const command_syntax *command, const command_syntax *previous);

/* These two print assignments for bash: of a command's options, and of the values that options can take. */
void manuals_print_options(const command_syntax *command);
void manuals_print_values(void);

#endif
