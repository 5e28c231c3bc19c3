/* Places in the user's program, named for people. */
#ifndef RIFFLE_MODEL_SITE_H
#define RIFFLE_MODEL_SITE_H

#include "common/base/text.h"
#include "interposer/abi/record_format.h"

/* Owns its texts. Without debug information, `file` is NULL and `line` is 0. */
typedef struct {
    char *file;
    uint32_t line;
    char *function; /* NULL where nothing at all is known */
} source_place;

typedef LIST(source_place) source_place_list;

/* A part of the program whose order riffle can vary or hold by itself, such as a parallel region or a kernel.
 */
typedef struct {
    source_place place;
    riffle_site_kind kind;
    /* The user's own line that leads to a site in a library, or else the nearest function with a name that
     * leads to a site with none. Else all zeros. */
    source_place caller;
    char *address; /* the binary and the offset, as in libsum.so+0x1140, where there is no line; or NULL */
} named_site;

typedef LIST(named_site) named_site_list;

const char *site_kind_name(riffle_site_kind kind);

/* False where a binary and an offset stand in for the function's name. */
bool source_place_is_named(const source_place *place);

bool source_places_share_line(const source_place *a, const source_place *b);
source_place source_place_copy(const source_place *place);
void source_place_free(source_place *place);

named_site named_site_copy(const named_site *site);
void named_site_free(named_site *site);

void source_place_list_free(source_place_list *places);
void named_site_list_free(named_site_list *sites);

#endif
