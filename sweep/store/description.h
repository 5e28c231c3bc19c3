/* sweep.json: what was asked for. With the runs, it is all that a summary is made from. */
#ifndef RIFFLE_STORE_DESCRIPTION_H
#define RIFFLE_STORE_DESCRIPTION_H

#include "sweep/model/options.h"

#include <jansson.h>

typedef struct {
    json_t *stored;
    uint32_t format;
    const char *command; /* quoted for a shell */
    uint32_t runs;
    bool configs[RIFFLE_CONFIG_COUNT];
    string_list ignore, match, outputs;
    double tolerance, absolute_tolerance; /* negative where not given */
    bool has_budget, allows_gaps, allows_races, is_self_checking;
} sweep_description;

json_t *description_make(const sweep_options *options);

/* The keys that change no run, but only how many are made and how they are judged. Ends at a NULL. */
extern const char *const description_free_keys[];

/* Takes `stored`. */
sweep_description description_read(json_t *stored);
void description_free(sweep_description *description);

#endif
