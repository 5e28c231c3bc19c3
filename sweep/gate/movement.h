/* How far one run has gone from its sweep's baseline, quantity by quantity. */
#ifndef RIFFLE_GATE_MOVEMENT_H
#define RIFFLE_GATE_MOVEMENT_H

#include "sweep/judge/meter.h"
#include "sweep/search/subject.h"

/* Owns all that it points to. */
typedef struct {
    verdict verdict;
    bool exceeds_tolerance;
    double error; /* the largest relative one */
    char *example;
    char *failure; /* its kind, such as "exits with status 1"; NULL where its quantities tell all */
    quantity_list quantities;
} movement;

/* A stored sweep whose baseline has ended well. Must not move while it is open. */
typedef struct {
    run_list stored;
    run_meter meter;
} movement_gauge;

void gauge_open(movement_gauge *gauge, const sweep_subject *subject);
void gauge_close(movement_gauge *gauge);

/* Of an amplified run, stored or not, or of a plain run that has failed. */
movement movement_measure(movement_gauge *gauge, const run *measured);
void movement_free(movement *moved);

/* What stands for the failure where a tracked sum errs by more than rounding can. The caller frees it. */
char *movement_name_bound(const char *sum);

static inline bool verdict_has_moved(verdict shown)
{
    return shown != VERDICT_REPRODUCIBLE && shown != VERDICT_UNTESTED;
}

/* Whether the run varies what any of those configurations does. With none, any will do. */
bool token_varies_any(const riffle_token *token, const bool configs[RIFFLE_CONFIG_COUNT]);

#endif
