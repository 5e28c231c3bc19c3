/* A tolerance for each quantity, as a maintainer commits them in tolerances.json. */
#ifndef RIFFLE_MODEL_TOLERANCES_H
#define RIFFLE_MODEL_TOLERANCES_H

#include "sweep/model/quantity.h"

/* A proposed limit is this many times the largest error seen. docs/tolerances.md has the measurements behind
 * it. */
enum { PROPOSAL_MARGIN = 10 };

/* A larger relative tolerance leaves no digit, and is never advised. */
#define LOOSEST_USEFUL_TOLERANCE 0.1

/* Selects outputs, or the names within them. With no text, it selects all. */
typedef struct {
    char *text;
    bool is_glob;
} name_selector;

typedef struct {
    name_selector output, name;
    value_type type; /* TYPE_UNSTATED for none */
    tolerances allowed;
    char *note; /* for people; may be NULL */
} tolerance_entry;

/* Owns all that it points to. Call tolerance_list_sort after adding to it. */
typedef LIST(tolerance_entry) tolerance_list;

tolerance_entry tolerance_entry_copy(const tolerance_entry *entry);
void tolerance_entry_free(tolerance_entry *entry);

/* As opposed to one that may select many quantities. */
bool tolerance_entry_names_one(const tolerance_entry *entry);

/* Those that may select many come first, and keep their order. The rest follow by output and name. Returns an
 * entry that names the same quantity as another, or NULL. */
const tolerance_entry *tolerance_list_sort(tolerance_list *list);

/* The entry that names that very quantity, or else the first that selects it, or NULL. */
const tolerance_entry *tolerance_list_find(const tolerance_list *list, const char *output, const char *name);
void tolerance_list_free(tolerance_list *list);

/* The smallest number of two significant digits that is at least that error. */
double tolerance_covering(double error);

static inline bool tolerances_are_given(tolerances allowed)
{
    return allowed.relative >= 0 || allowed.absolute >= 0;
}

#endif
