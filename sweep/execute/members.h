/* The sink that writes one file's members to the store, within that file's limits. */
#ifndef RIFFLE_EXECUTE_MEMBERS_H
#define RIFFLE_EXECUTE_MEMBERS_H

#include "sweep/formats/readers/reader.h"
#include "sweep/store/objects.h"

enum { MOST_MEMBERS = 100000 };

/* Shared by a file and all the files inside it. */
typedef struct {
    uint64_t most_bytes, bytes, members;
} member_budget;

static inline bool budget_is_spent(const member_budget *budget)
{
    return budget->bytes > budget->most_bytes || budget->members > MOST_MEMBERS;
}

typedef struct {
    char *name; /* printable */
    value_type type;
    array_shape shape;
    object_name values;   /* once it has ended, unless it is of TYPE_UNSTATED */
    object_writer writer; /* that one stays here, paused, for the caller to take */
    uint8_t *held;        /* what has not gone to the writer yet */
    size_t held_size;
    bool has_ended;
} stored_member;

typedef struct {
    member_sink sink;
    sweep_store *store;
    member_budget *budget;
    bool writes_integers_as_text; /* single ones */
    LIST(stored_member) members;
    uint64_t open_count;
} member_collector;

member_collector members_open(sweep_store *store, member_budget *budget, bool writes_integers_as_text);
void members_end_all(member_collector *collector);

/* Discards each writer that has not been taken. */
void members_close(member_collector *collector);

#endif
