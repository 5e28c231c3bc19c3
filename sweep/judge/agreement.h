/* Holds a second sweep against the spread of a first. docs/comparing.md gives the rules. */
#ifndef RIFFLE_JUDGE_AGREEMENT_H
#define RIFFLE_JUDGE_AGREEMENT_H

#include "sweep/model/agreement.h"
#include "sweep/model/description.h"
#include "sweep/store/store.h"

typedef struct {
    sweep_store *store;
    const sweep_description *description;
} stored_sweep;

/* Both are read by the first's description, and a failure to read either is kept in the first's store. With any
 * globs in `only`, the other quantities are left out. */
sweep_agreement agreement_make(stored_sweep first, stored_sweep second, const string_list *only);
void agreement_free(sweep_agreement *made);

#endif
