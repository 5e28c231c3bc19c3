/* The findings that a maintainer has accepted, as in accepted.json. docs/accepting.md gives the rules. */
#ifndef RIFFLE_MODEL_ACCEPTED_H
#define RIFFLE_MODEL_ACCEPTED_H

#include "sweep/model/blame.h"
#include "sweep/model/quantity.h"

/* A place in the source that can be found again after edits: see sweep/symbols/anchors.h. Owns its texts. */
typedef struct {
    source_place place;
    char *within;     /* the line that heads its function; may be NULL */
    string_list code; /* its own line, and then a few that follow. Empty where there was no source */
    uint32_t occurrence, occurrences; /* among the lines like its own in that function, from 1; or zeros */
} code_anchor;

/* How often something showed. */
typedef struct {
    uint32_t shown, runs;
} sightings;

typedef struct {
    bool is_race;
    riffle_site_kind kind;
    code_anchor at;
    code_anchor other; /* the caller, or a race's other access. All zeros for any */
    char *reason;      /* may be NULL */
    cause cause;
    verdict verdict; /* the farthest that it may go */
    bool needs_partner;
    bool depends_on[RIFFLE_CONFIG_COUNT];
    sightings seen; /* in the runs of those configurations */
} accepted_entry;

/* Something that the accepted findings may do: a way to fail, or else a movement of some quantities. */
typedef struct {
    char *failure;
    char *test, *output, *name; /* NULL for all */
    bool may_diverge;
    tolerances allowed; /* `relative` limits the scaled error */
} accepted_effect;

typedef LIST(accepted_effect) effect_list;

/* Owns all that it points to. */
typedef struct {
    LIST(accepted_entry) entries;
    effect_list effects;
    bool has_effects; /* without them, only the entries' verdicts set a limit */
} accepted_list;

static inline bool code_anchor_is_given(const code_anchor *anchor)
{
    return anchor->place.file || anchor->place.function;
}

void code_anchor_free(code_anchor *anchor);
void accepted_entry_free(accepted_entry *entry);

/* These add copies. What the list has already is widened to cover them, and keeps its reason. */
void accepted_add_entry(accepted_list *list, const accepted_entry *entry);
void accepted_add_effect(accepted_list *list, const accepted_effect *effect);
void accepted_merge(accepted_list *list, const accepted_list *more);

void accepted_free(accepted_list *list);

/* The chance that what was `seen` would have shown again in that many runs, were it still there. */
double sightings_confidence(sightings seen, uint32_t runs);

/* The fewest runs that give that confidence, or 0 where over a million would not. */
uint32_t sightings_runs_for(sightings seen, double confidence);

#endif
