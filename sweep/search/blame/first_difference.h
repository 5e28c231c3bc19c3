/* Finds the first value in memory that a site leaves other than its baseline order does, and who stores it.
 * interposer/abi/inspection_format.h explains phases and areas. */
#ifndef RIFFLE_BLAME_FIRST_DIFFERENCE_H
#define RIFFLE_BLAME_FIRST_DIFFERENCE_H

#include "sweep/model/blame.h"
#include "sweep/search/blame/experiment.h"

/* What the cause can learn from it. All zeros where none was found. */
typedef struct {
    uint64_t words;        /* of 8 bytes, that differ after that phase */
    uint64_t slight_words; /* floating-point values that differ in their last digits only */
    bool is_slight;        /* most are, and so is the one that is shown */
    bool is_reduction;     /* by the source */
    riffle_writer writer;
} difference_facts;

/* Sets `amplified` beside the same experiment with every site held. Fills in the culprit's first difference and
 * its statement, for the kinds of site that have them. */
difference_facts first_difference_find(culprit *into, experiment_series *series, experiment amplified,
                                       size_t site);

/* differing_words.c */

typedef struct {
    uint64_t area, offset;
    uint64_t values[2]; /* in the baseline's order, and in the other */
    bool differs[2];    /* each half, where the phase has changed it */
    bool changes_upper_half;
} differing_word;

typedef struct {
    uint64_t count, slight_count;
    differing_word first_slight, first_gross;
    riffle_memory_piece unread; /* the first that differs, where its contents are missing; else all zeros */
} differing_words;

/* From the pieces that two runs have left of one phase. */
differing_words differing_words_find(inspection_entries pieces[2]);

/* For a word whose type no debug information gives. */
value_type differing_word_guess_type(const differing_word *word);

/* difference_names.c. From what the step for the writer has left. */
void difference_name(culprit *into, difference_facts *facts, symbol_cache *symbols, const differing_word *word,
                     const inspection_entry *entry);

#endif
