/* What a scan has found so far, over all of its files. A place that several of them include is listed once. */
#ifndef RIFFLE_SCAN_RESULTS_H
#define RIFFLE_SCAN_RESULTS_H

#include "interposer/compile/scan/syntax/source.h"

typedef enum {
    RULE_DATA_RACE,
    RULE_LOOP_DEPENDENCE,
    RULE_LOCK_NOT_RELEASED,
    RULE_ORDERED_UNUSED,
    RULE_CRITICAL_COULD_BE_ATOMIC,
    RULE_CRITICAL_TOO_WIDE,
    RULE_MISSING_FOR,
    RULE_UNKNOWN_PRAGMA,
    RULE_BLOCK_RACE,
    RULE_GRID_RACE,
    RULE_BARRIER_DIVERGENCE,
    RULE_ATOMIC_SCOPE,
    RULE_COUNT
} rule;

typedef struct {
    const char *name, *finds, *fix;
} rule_facts;

extern const rule_facts rules[RULE_COUNT];

/* It outlives the parsed file. */
typedef struct {
    char *file, *text; /* printable; the second is the source line */
    uint32_t line, column;
} location;

typedef struct {
    location at;
    rule broken;
    char *message;
} finding;

/* Of an accumulator, or of a loop. */
typedef struct {
    location at;
    char *variable;       /* NULL for a loop */
    char *obstacle;       /* NULL where it is reorderable */
    uint32_t loop_line;   /* 0 outside all loops */
    bool needs_run_check; /* its only obstacle is one that --loops tests as the program runs */
} judgement;

typedef LIST(judgement) judgement_list;

typedef struct {
    location at;
    char *function, *error;
} unanalysed;

typedef struct {
    LIST(finding) findings;
    judgement_list accumulators, loops;
    LIST(unanalysed) not_analysed;
    size_t functions;
} scan_results;

location location_of(position at);

/* Also of two results of any kind, since each starts with its location. */
int location_compare(const void *first, const void *second);

/* Unless it is there already, or a comment silences it. */
PRINTF_LIKE(4) void results_add_finding(scan_results *into, position at, rule broken, const char *format, ...);

/* Of two at one place, the one that can be reordered stays. */
void results_add_judgement(judgement_list *into, judgement found);

void results_sort(scan_results *all);

/* output.c, to standard output. */
void output_text(const scan_results *all);
void output_json(const scan_results *all);
void output_sarif(const scan_results *all);

#endif
