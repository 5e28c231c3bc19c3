/* Chooses what a suite does next, and how much of the budget that may take.
 *
 * Every test first gets its one run. Then come the sweeps of the tests that reach the most sites not yet
 * covered; blame for those with a finding; the other sweeps; and more time for those that were cut short.
 * Once half the budget is gone, a test with new sites no longer waits for the first runs of the others. One
 * whose sweep cannot end in the time left still does, unless no sweep has begun. */
#ifndef RIFFLE_SUITE_AGENDA_H
#define RIFFLE_SUITE_AGENDA_H

#include "sweep/model/bit_set.h"
#include "sweep/model/suite.h"

typedef struct {
    size_t test;
    bool is_probe;  /* or else a sweep, which goes on from any that is stored */
    bool blames;    /* if the sweep has a finding */
    double seconds; /* its share of the budget, or INFINITY */
    size_t rivals;  /* the tests that have work left, itself included */
} suite_job;

/* Starts with the first four, and zeros. */
typedef struct {
    test_result_list *tests;
    double budget; /* INFINITY for none */
    uint32_t workers;
    bool blames;
    bool has_begun_sweep;
    bit_set busy;     /* under way, or another process's to do */
    bit_set retried;  /* has had its further share */
    key_list covered; /* sorted */
} suite_agenda;

/* False where there is nothing to begin until some job ends. */
bool agenda_next(suite_agenda *agenda, suite_job *job, double seconds_left);
void agenda_end(suite_agenda *agenda, const suite_job *job);
void agenda_free(suite_agenda *agenda);

/* Counts the sites of a test that has been swept before. */
void agenda_cover(suite_agenda *agenda, const test_result *test);

#endif
