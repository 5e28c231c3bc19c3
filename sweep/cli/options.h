/* The command line of `riffle run`. */
#ifndef RIFFLE_CLI_OPTIONS_H
#define RIFFLE_CLI_OPTIONS_H

#include "sweep/model/options.h"

/* `arguments` starts at the word "run". Prints the help and exits for --help. */
sweep_options options_parse(int32_t count, char **arguments);

/* A whole number from `lowest` to `highest`, or an error that names the option. */
uint64_t options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest);

#endif
