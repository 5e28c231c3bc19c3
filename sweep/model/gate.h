/* What a sweep comes to under --accept: each finding is new, accepted or gone. */
#ifndef RIFFLE_MODEL_GATE_H
#define RIFFLE_MODEL_GATE_H

#include "sweep/model/accepted.h"

/* Where tests disagree about an entry, the earlier one counts. */
typedef enum { FINDING_NEW, FINDING_ACCEPTED, FINDING_GONE, FINDING_STATUSES } finding_status;

/* Owns all that it points to. */
typedef struct {
    finding_status status;
    uint32_t entry; /* of the file, from 1; 0 for none. A new finding has one where that has got worse */
    bool is_race;
    bool is_unplaced; /* its site is not known */
    named_site site;  /* a race has its other access as the caller */
    verdict verdict;
    char *detail, *reason, *test; /* each may be NULL */
    riffle_token token;           /* of a run that shows it; with a team of 0 for none */

    /* Of one that is gone: */
    sightings before;
    uint32_t clean_runs;
    double confidence;
} gate_finding;

typedef LIST(gate_finding) gate_finding_list;

/* Owns all that it points to. */
typedef struct {
    char *file;
    gate_finding_list findings;
    ruling ruling;
    char *detail; /* of the worst new finding, or else the sweep's own; may be NULL */
    bool has_new[RIFFLE_CONFIG_COUNT];
    string_list notes;
} gate_result;

const char *finding_status_name(finding_status status);

/* The one that goes farthest, or NULL. */
const gate_finding *gate_worst_new(const gate_result *gate);

/* Adds one test's findings to its suite's, which start as all zeros. An entry stays gone only while no test
 * shows it. */
void gate_merge(gate_result *all, const gate_result *of_test, const char *test);

void gate_finding_free(gate_finding *finding);
void gate_free(gate_result *gate);

#endif
