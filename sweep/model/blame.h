/* What `riffle blame` found. docs/blame.md gives the rules, and docs/format.md the stored fields. */
#ifndef RIFFLE_MODEL_BLAME_H
#define RIFFLE_MODEL_BLAME_H

#include "sweep/model/verdict.h"

typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_ROUNDING,
    CAUSE_RACE,
    CAUSE_LOGIC,
    CAUSE_UNINITIALISED,
    CAUSE_ADDRESS,
    CAUSE_SEED,
    CAUSES
} cause;

static inline const char *cause_name(cause cause)
{
    static const char *const names[CAUSES] = {"unknown",       "rounding", "race", "logic",
                                              "uninitialised", "address",  "seed"};
    return names[cause];
}

/* The first value in memory that a site leaves other than its baseline order does. */
typedef struct {
    uint64_t visit; /* from 1; 0 where none was found */
    char *variable, *baseline, *value;
    riffle_token token; /* of the schedule that gave `value` */
} first_difference;

typedef struct {
    char *file;
    uint32_t line;
    char *text;
} quoted_line;

/* A site that changes the result. */
typedef struct {
    named_site site;
    cause cause;
    char *evidence, *remedy;
    source_place_list stack;              /* the calls that led there, innermost first; may be empty */
    char *operation;                      /* the framework's; may be NULL */
    bool depends_on[RIFFLE_CONFIG_COUNT]; /* the configurations in which it changes the result */

    /* With this site and its partners amplified, and all others held: */
    verdict verdict;
    double max_rel_error;
    bool is_tolerated; /* it only drifts, and within the tolerances */
    bool is_accepted;  /* by --accept */
    char *example;     /* may be NULL */
    riffle_token token;

    race_list races;
    bool was_checked_for_races;
    first_difference first_difference;
    source_place statement; /* that stores that value; all zeros where it is unknown */
    LIST(quoted_line) source;
    double share; /* of the largest errors of all culprits together */
    double confidence;
    named_site_list partners; /* it changes the result only together with these */
    bool is_tied;             /* or rather, it must share its team size with them, so it may be innocent */
} culprit;

/* Owns all that it points to. */
typedef struct {
    conclusion conclusion; /* from summary_conclude_search */
    LIST(culprit) culprits;
    named_site_list cleared;
    bool is_confirmed; /* with the culprits held and the rest amplified, nothing moved in `confirming_runs` */
    uint32_t confirming_runs;
    uint64_t runs;       /* the sweep's included */
    uint64_t total_runs; /* starts of the program; 0 where they were not counted */
} blame_result;

void culprit_free(culprit *found);
void blame_free(blame_result *blame);

#endif
