#include "interposer/preload/mpi/backend/polls.h"

#include "interposer/preload/mpi/backend/operations.h"

#include <search.h>

/* A look comes after this fraction of the polls so far, which is how much longer the program may poll. */
enum { MOST_FIRST_REFUSALS = 4, BACK_OFF_FRACTION = 4, STREAM_OF_POLLS = 0x706f6c6c };

typedef struct {
    uint64_t key; /* first, so that histories sort as ids do */
    uint64_t polls, next_look;
} history;

static void *histories;

static history *find(uint64_t key)
{
    history **found = histories ? tfind(&key, &histories, riffle_compare_site_ids) : NULL;
    return found ? *found : NULL;
}

static history *add(uint64_t key, riffle_policy policy)
{
    static uint64_t added;
    history *fresh = backend_allocate(sizeof *fresh);
    uint64_t draw = riffle_policy_is_random(policy) ? backend_draw(STREAM_OF_POLLS, added) : ~added;
    added++;
    *fresh = (history){key, 0, policy == RIFFLE_POLICY_IDENTITY ? 0 : draw % (MOST_FIRST_REFUSALS + 1)};
    if (!tsearch(fresh, &histories, riffle_compare_site_ids))
        services->stop(RIFFLE_CHUNK_UNTESTED, "riffle ran out of memory for MPI's requests");
    return fresh;
}

bool polls_must_look(uint64_t key, riffle_policy policy)
{
    history *known = find(key) ?: add(key, policy);
    operations_progress();
    if (known->polls++ < known->next_look)
        return false;
    known->next_look = known->polls + (waiting_holds_choices() ? known->polls / BACK_OFF_FRACTION : 0);
    return true;
}

void polls_reveal(uint64_t key)
{
    history *known = find(key);
    if (known)
        known->polls = known->next_look = 0;
}

void polls_forget(uint64_t key)
{
    history *known = find(key);
    if (known)
        tdelete(known, &histories, riffle_compare_site_ids);
    free(known);
}
