/* The command line of `riffle run`, `blame` and `report`. */
#ifndef RIFFLE_CLI_OPTIONS_H
#define RIFFLE_CLI_OPTIONS_H

#include "sweep/model/options.h"

typedef struct {
    const char *directory;
    const char *csv; /* NULL for none */
} report_options;

/* `arguments` starts at the command's name. These exit after --help, and for a mistake. */
sweep_options options_parse(int32_t count, char **arguments);
report_options options_parse_report(int32_t count, char **arguments);

uint64_t options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest);

#endif
