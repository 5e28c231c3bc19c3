/* The directory that holds a sweep; docs/format.md describes it.
 *
 * Every file appears whole or not at all. A new sweep grows in a folder of its own until store_commit, so that
 * a sweep which cannot even start costs the user nothing.
 *
 * Like a stdio stream, a store keeps its first failure. From then on it writes nothing more, and what cannot be
 * read is empty. So call store_check before trusting anything that came of it. Once it is open, several threads
 * may use it at once. */
#ifndef RIFFLE_STORE_STORE_H
#define RIFFLE_STORE_STORE_H

#include "common/base/problem.h"
#include "scheduler/token.h"

#include <pthread.h>

enum { STORE_FORMAT = 2 };

#define STORE_SCRATCH "riffle-scratch"
#define STORE_PROPOSAL "tolerances.json"
#define STORE_ACCEPTED "accepted.json"
#define STORE_SUITE "suite.json"
#define STORE_TESTS "tests"
#define STORE_TEST_ID "[[:alnum:]_]*-[0-9a-f]{12}"
#define STORE_GIVEN_TOLERANCES "given-tolerances.json"

/* Starts as all zeros. */
typedef struct sweep_store {
    char *shown_name; /* as the user gave it */
    char *top, *root; /* absolute: the directory itself, and the folder of the open sweep */
    uint32_t format;  /* of the open sweep */
    int32_t claim;    /* the descriptor that keeps other riffles out, or 0 */
    bool made_top, has_earlier_sweep, keeps_staging;
    bool keeps_tolerances; /* the user passed the directory's own tolerances.json, so a commit leaves it */
    bool keeps_accepted;   /* the same for accepted.json */
    const struct sweep_store *neighbour; /* whose objects it can read too; may be NULL */

    pthread_mutex_t lock; /* for the rest */
    problem failure;
    uint32_t scratch_prefix, scratch_count;
    uint64_t starts, saved_starts;                     /* see sweep/store/starts.h */
    LIST(struct kept_run *) runs[RIFFLE_CONFIG_COUNT]; /* by index: see sweep/store/runs.h */
} sweep_store;

/* False, with the first failure, where there has been one. `found` may be NULL. */
bool store_check(sweep_store *store, problem *found);

/* These two return false. The second names errno, and the path as the user would know it. */
PRINTF_LIKE(2) bool store_fail(sweep_store *store, const char *format, ...);
bool store_fail_to_write(sweep_store *store, const char *path);

/* One of these three opens it. The first is for a sweep that is to be made or resumed, and refuses a directory
 * that holds anything else. The second is for a stored sweep. Both refuse one that another riffle is using. The
 * third is for a process that works for that other riffle. */
bool store_claim(sweep_store *store, const char *directory);
bool store_open(sweep_store *store, const char *directory);
bool store_join(sweep_store *store, const char *directory);

/* One of these two follows store_claim. The second turns to the sweep that was being made, or else to the one
 * that was committed, and is false where there is none. */
void store_begin(sweep_store *store);
bool store_turn_to(sweep_store *store, bool is_uncommitted);

/* Whether the open sweep is a suite: see suites.h. */
bool store_holds_suite(const sweep_store *store);

/* Whether a commit would replace one. */
bool store_has_earlier_sweep(const sweep_store *store);

/* Replaces any earlier sweep with the new one. */
void store_commit(sweep_store *store);

/* Removes the scratch files, and the new sweep too unless it was committed or spared. */
void store_tidy(sweep_store *store);
void store_spare_new_sweep(sweep_store *store);

/* Tidies up, lets other riffles in, and frees the store with all its runs. */
void store_close(sweep_store *store);

/* These return an absolute path that the caller frees: within the open sweep; within the directory itself; and
 * a new one among the scratch files, which are never read back after a crash. */
PRINTF_LIKE(2) char *store_path(const sweep_store *store, const char *format, ...);
PRINTF_LIKE(2) char *store_top_path(const sweep_store *store, const char *format, ...);
char *store_scratch_path(sweep_store *store);

/* Unless it exists. Takes the path. */
void store_make_directory(sweep_store *store, char *path);

#endif
