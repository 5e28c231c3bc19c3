/* Finds the first value in memory that a site leaves other than its baseline order does, and who stores it.
 * interposer/abi/inspection_format.h explains phases and areas. */
#ifndef RIFFLE_BLAME_FIRST_DIFFERENCE_H
#define RIFFLE_BLAME_FIRST_DIFFERENCE_H

#include "sweep/model/blame.h"
#include "sweep/search/blame/experiment.h"

/* What the cause can learn from it. All zeros where none was found, and all but `words` where those follow from
 * the size of the team alone. */
typedef struct {
    uint64_t words;        /* of 8 bytes, that differ after that phase */
    uint64_t slight_words; /* floating-point values that differ in their last digits only */
    bool is_slight;        /* most are, and so is the one that is shown */
    bool is_reduction;     /* by the source */
    bool is_typed;         /* by debug information */
    bool is_float;
    riffle_writer writer;
} difference_facts;

/* Sets `amplified` beside the same experiment with every site held. Fills in the culprit's first difference and
 * its statement, for the kinds of site that have them. With `is_drift`, only last digits of the result move. */
difference_facts first_difference_find(culprit *into, experiment_series *series, experiment amplified,
                                       size_t site, bool is_drift);

/* phase_pairs.c */

/* Whether an inspection sees its visits one by one. */
bool site_has_phases(const riffle_site *site);

/* The digests that two runs have of one phase. Starts as all zeros. */
typedef struct {
    const riffle_phase_digests *held, *amplified;
    size_t cursors[2];
} phase_pair;

/* Goes on to the amplified run's next phase in that rank. The held run may have more. */
bool phase_pair_next(phase_pair *pair, const inspection_entries *held, const inspection_entries *amplified,
                     uint32_t rank);
uint32_t phase_pairs_count_ranks(const inspection_entries *entries);

/* differing_words.c */

typedef struct {
    uint64_t area, offset, size;
    uint64_t values[2]; /* in the baseline's order, and in the other */
    bool differs[2];    /* each half, where the phase has changed it */
    bool changes_upper_half;
} differing_word;

typedef struct {
    uint64_t count, slight_count;
    differing_word first_slight, first_gross;
    riffle_memory_piece unread;  /* the first that differs, where its contents are missing; else all zeros */
    bool has_earlier_difference; /* in far areas, before this phase */

    /* The first of each kind that does not look like a thread's own, where the teams differ. Else all zeros. */
    differing_word slight_across_teams, gross_across_teams;
} differing_words;

/* From the pieces that two runs have left of one phase, and the sizes of their teams. */
differing_words differing_words_find(inspection_entries pieces[2], const uint32_t teams[2]);

/* For a word whose type no debug information gives. */
value_type differing_word_guess_type(const differing_word *word);

/* difference_names.c. From what the step for the writer has left. */
void difference_name(culprit *into, difference_facts *facts, symbol_cache *symbols, const differing_word *word,
                     const inspection_entry *entry);

#endif
