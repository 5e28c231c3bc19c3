/* Lists a directory through both layers. */
#ifndef RIFFLE_VIEW_LISTINGS_H
#define RIFFLE_VIEW_LISTINGS_H

#include "interposer/preload/files/view/entry.h"

#include <dirent.h>

/* Each name's d_off is its place, counted from 1. */
typedef struct {
    struct dirent64 **names;
    size_t count;
    bool is_made;
} riffle_listing;

/* False where the kernel's own listing is the right one. */
bool riffle_listing_is_needed(const riffle_entry *directory);
int64_t riffle_listing_make(riffle_listing *listing, riffle_entry *directory);
int64_t riffle_listing_add(riffle_listing *listing, const struct dirent64 *name);
void riffle_listing_free(riffle_listing *listing);

/* The listing that was last begun on a descriptor of the guest. It is not made until then, and NULL where
 * memory ran out. */
riffle_listing *riffle_listing_of(riffle_guest guest, int32_t file);

#endif
