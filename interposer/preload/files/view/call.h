/* A system call on files, on its way through the view. Every route comes here: libc's stand-ins, `syscall()`,
 * the calls that the guard traps, and those of traced programs. */
#ifndef RIFFLE_VIEW_CALL_H
#define RIFFLE_VIEW_CALL_H

#include "interposer/preload/files/view/entry.h"

#include <dirent.h>

typedef struct riffle_call riffle_call;

/* What `before` returns where the kernel is to make the call, as it now stands. Any other is its result. */
#define RIFFLE_CALL_GOES_ON INT64_MIN

/* An argument's place, counted from 1; 0 where the call has no such argument. */
typedef uint8_t riffle_argument;

typedef struct {
    int64_t (*before)(riffle_call *call);
    int64_t (*after)(riffle_call *call, int64_t result); /* may be NULL */
    enum { RIFFLE_CHANGES_NOTHING, RIFFLE_CHANGES_BY_FLAGS, RIFFLE_CHANGES_FILES } changes;
    riffle_argument directory, path, flags; /* with no path, `directory` is the open file that the call is on */
    riffle_argument second_directory, second_path;
    riffle_argument data; /* the buffer, address or times that the call fills or takes */
    bool stops_at_link, reads_attributes, runs_file;
    int32_t by_path; /* the call that does the same by a path, in the descriptor's place */
} riffle_call_kind;

struct riffle_call {
    int64_t number, arguments[6];
    const riffle_call_kind *kind;
    int64_t date; /* see file_times.c; 0 for the clock's first */
    /* An argument that now points into this struct, which a traced thread needs a copy of. */
    riffle_argument placed;
    size_t placed_size;
    /* From `before` to `after`. */
    bool is_found, has_changed, has_made_name;
    int64_t kept[2];
    riffle_entry first, second;
};

/* The last number that the view knows to be harmless, or handles. */
enum { RIFFLE_LAST_KNOWN_CALL = 462 };

/* NULL for a call that is none of the view's business. */
const riffle_call_kind *riffle_call_kind_of(int64_t number);

/* For a call that has a kind. NULL where memory ran out. */
riffle_call *riffle_call_open(riffle_guest guest, int64_t number, const int64_t arguments[6]);
void riffle_call_close(riffle_call *call);

/* For the handlers. */
static inline int64_t riffle_call_argument(const riffle_call *call, riffle_argument place)
{
    return place ? call->arguments[place - 1] : 0;
}

static inline int32_t riffle_call_directory(const riffle_call *call, riffle_argument place)
{
    return place ? (int32_t)riffle_call_argument(call, place) : AT_FDCWD;
}

/* Finds the call's first path or open file. */
int64_t riffle_call_find(riffle_call *call, riffle_last_link last_link);
riffle_last_link riffle_call_last_link(const riffle_call *call, riffle_last_link if_following);
/* Points an argument at bytes in this struct. Returns RIFFLE_CALL_GOES_ON. */
int64_t riffle_call_place(riffle_call *call, riffle_argument place, const void *bytes, size_t size);
/* Sends the call to where its first path was found. */
int64_t riffle_call_divert(riffle_call *call);

/* listings.c. Lists a directory through both layers. */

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
