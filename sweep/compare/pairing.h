/* Which output of one run goes with which of another. A file's name may hold a process id, the team size, a
 * date or random letters. */
#ifndef RIFFLE_COMPARE_PAIRING_H
#define RIFFLE_COMPARE_PAIRING_H

#include "sweep/compare/proof.h"
#include "sweep/model/bit_set.h"

/* How a file's name varies in the controls, beyond echoes. A name is cut into fields at its punctuation. */
typedef struct {
    enum { NAME_STEADY, NAME_FOLLOWS_CLOCK, NAME_RANDOM } kind;
    uint32_t lead, trail; /* how many fields stay at its start, and at its end */
} name_rule;

typedef struct {
    const run_output **twins; /* for each output of the first run; NULL where it has none */
    bit_set taken;            /* the outputs of the second run that are some output's twin */
    bit_set unsure;           /* the outputs of the first whose twin is only one of several that it could be */
} pairing;

/* `rules` has one for each of `own`'s outputs, or is NULL where all are steady. */
pairing pairing_make(const run *own, const run *other, const name_rule *rules);
void pairing_free(pairing *made);

/* The name with a star for the fields that vary. The caller frees it. */
char *pairing_star_fields(const char *name, name_rule rule);

/* One rule for each output of the baseline. The caller frees them. */
name_rule *pairing_learn_rules(const clock_experiment *experiment);

#endif
