/* What a stored sweep says of itself. With its runs, it is all that a summary is made from. */
#ifndef RIFFLE_MODEL_DESCRIPTION_H
#define RIFFLE_MODEL_DESCRIPTION_H

#include "sweep/model/options.h"
#include "sweep/model/run.h"

/* Owns all that it points to. The fields from `runs` on are the options of those names. */
typedef struct {
    uint32_t format; /* of the stored sweep */
    char *version, *started;
    char *processor; /* may be NULL */
    char *command;   /* quoted for a shell */
    uint32_t runs;
    bool configs[RIFFLE_CONFIG_COUNT];
    bool is_planned;
    riffle_policy policy;
    riffle_strategy_choice strategy;
    uint64_t seed;
    count_list teams, ranks, multiprocessors;
    string_list outputs, ignore, match, exclude, decode, watch;
    double tolerance, absolute_tolerance, budget;
    bool allows_gaps, allows_races, is_self_checking;

    char *tolerances_file; /* NULL for none */
    tolerance_list stated; /* what it held when the sweep began */
    bool keeps_tolerances; /* it is the directory's own tolerances.json, so no proposal may replace it */
} sweep_description;

/* Of a sweep that starts now, on this machine. The store sets its format, and reads the tolerance file. */
sweep_description description_make(const sweep_options *options);
void description_free(sweep_description *description);

/* The baseline's controls stay out of the figures. So does the one plain run that every sweep has, where none
 * was asked for: with its chance values, two sweeps of one seed would disagree. */
bool description_measures(const sweep_description *description, const run *stored);

/* By any of the three options. */
bool description_has_tolerances(const sweep_description *description);

/* A quantity that the tolerance file does not select gets --tolerance and --abs-tolerance. */
quantity_rules description_rules(const sweep_description *description);

#endif
