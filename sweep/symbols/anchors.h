/* Knows a site by the text of its source, since lines move, and names and addresses follow the compiler's
 * flags. Without the source, its function stands in. */
#ifndef RIFFLE_SYMBOLS_ANCHORS_H
#define RIFFLE_SYMBOLS_ANCHORS_H

#include "sweep/model/accepted.h"

/* A region is anchored at its directive, whichever of its first lines the compiler has given. */
code_anchor anchor_make(const source_place *place, bool is_region);

/* Of one file's lines, one at most matches. */
bool anchor_matches(const code_anchor *anchor, const source_place *place, bool is_region);

/* Both use an entry's caller, or its other access, only where it has one. */
bool anchors_match_site(const accepted_entry *entry, const named_site *site);
bool anchors_match_access(const accepted_entry *entry, const race_access *access);

#endif
