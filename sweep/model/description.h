/* What a stored sweep says of itself. With its runs, it is all that a summary is made from. */
#ifndef RIFFLE_MODEL_DESCRIPTION_H
#define RIFFLE_MODEL_DESCRIPTION_H

#include "sweep/model/options.h"

/* Owns all that it points to. The fields from `runs` on are the options of those names. */
typedef struct {
    uint32_t format; /* of the stored sweep */
    char *version, *started;
    char *processor; /* may be NULL */
    char *command;   /* quoted for a shell */
    uint32_t runs;
    bool configs[RIFFLE_CONFIG_COUNT];
    riffle_policy policy;
    uint64_t seed;
    count_list teams, ranks;
    string_list outputs, ignore, match;
    double tolerance, absolute_tolerance, budget;
    bool allows_gaps, allows_races, is_self_checking;
} sweep_description;

/* Of a sweep that starts now, on this machine. The store sets its format. */
sweep_description description_make(const sweep_options *options);
void description_free(sweep_description *description);

#endif
