/* Runs tokens with the sites of accepted entries held, or with those alone varied. A site's id belongs to one
 * build, so the ids are learnt from the runs: one that meets a new accepted site is made again. */
#ifndef RIFFLE_GATE_HOLDING_H
#define RIFFLE_GATE_HOLDING_H

#include "sweep/model/accepted.h"
#include "sweep/model/bit_set.h"
#include "sweep/search/subject.h"

typedef struct {
    uint64_t id;
    riffle_site_kind kind;
    bit_set entries; /* that match it */
} met_site;

/* Of one entry. */
typedef struct {
    named_site site; /* the first that it matches; with no function for none */
    bool has_run;
    bool is_vague; /* it is known only by its function, which has several sites */
} entry_match;

/* The caller sets the first three, and the rest start as zeros. */
typedef struct {
    sweep_subject *subject;
    const accepted_list *accepted;
    problem *problem; /* once it is set, every run is untested */

    MAP(met_site) sites;
    entry_match *matches; /* one for each entry, once it is open */
    race_list races;
} site_holder;

typedef enum {
    VARY_OTHERS, /* hold every accepted site */
    VARY_ENTRY,  /* vary one entry's sites, and its partners' */
    VARY_BOUND   /* vary only the other sites that move whatever an accepted one does: see holding.c */
} variation;

void holder_open(site_holder *holder);
void holder_close(site_holder *holder);

/* One run of the baseline, which meets most sites, and the calls that ask for the team size. */
void holder_survey(site_holder *holder);

/* Side by side. `entry` is for VARY_ENTRY. The caller frees each run. */
void holder_run(site_holder *holder, run *ended, const riffle_token *tokens, size_t count, variation varied,
                size_t entry);

#endif
