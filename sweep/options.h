/* The command line of `riffle run`. */
#ifndef RIFFLE_SWEEP_OPTIONS_H
#define RIFFLE_SWEEP_OPTIONS_H

#include "common/support.h"
#include "scheduler/token.h"
#include "sweep/value_type.h"

typedef struct {
    char *path;
    value_type type;
} output_file;

typedef struct {
    char **command;
    uint32_t runs, jobs;
    bool configs[RIFFLE_CONFIG_COUNT];
    riffle_policy policy;
    uint64_t seed;
    LIST(uint32_t) teams; /* empty for the default */
    LIST(output_file) outputs;
    string_list ignore, match;
    double budget, timeout; /* 0 where not given */
    double tolerance;       /* negative where not given */
    const char *directory;
    bool json, seeks_worst_order;
} sweep_options;

/* `arguments` starts at the word "run". Prints the help and exits for --help. */
sweep_options options_parse(int32_t count, char **arguments);

/* A whole number from `lowest` to `highest`, or an error that names the option. */
uint64_t options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest);

#endif
