/* `riffle blame DIR` takes its program and its options from the sweep that is stored there. */
#ifndef RIFFLE_CLI_STORED_COMMAND_H
#define RIFFLE_CLI_STORED_COMMAND_H

#include "sweep/model/options.h"

/* `options` are those of these arguments. Where they name a sweep in place of a program, it replaces them with
 * those that resume it, or ends the command. */
void stored_command_apply(sweep_options *options, int32_t count, char **arguments);

#endif
