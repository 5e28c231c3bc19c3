/* The command line of `riffle run`, `blame` and `report`. */
#ifndef RIFFLE_CLI_OPTIONS_H
#define RIFFLE_CLI_OPTIONS_H

#include "sweep/model/options.h"

/* `arguments` starts at the command's name. These exit after --help, and for a mistake. */
sweep_options options_parse(int32_t count, char **arguments);
const char *options_parse_report(int32_t count, char **arguments); /* returns the directory */

uint64_t options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest);

#endif
