/* What `riffle suite` found. docs/suites.md gives the rules, and docs/format.md the stored fields. */
#ifndef RIFFLE_MODEL_SUITE_H
#define RIFFLE_MODEL_SUITE_H

#include "sweep/model/blame.h"
#include "sweep/model/coverage.h"
#include "sweep/model/description.h"
#include "sweep/model/gate.h"

/* How far a test has come, or why it goes no further. */
typedef enum {
    TEST_SWEPT,
    TEST_ERROR, /* riffle could not run or sweep it, which is a gap */
    TEST_BROKEN,
    TEST_WAITING, /* it is parallel, and has not been swept */
    TEST_NOT_RUN,
    TEST_SKIPPED,
    TEST_SERIAL,
    TEST_STATUSES
} test_status;

const char *test_status_name(test_status status);

/* A culprit, or a race outside the culprits. */
typedef struct {
    char *text;
    cause cause;
    source_place place;
    bool passes;
} test_finding;

typedef LIST(uint64_t) key_list;

/* What a test's first run has shown of how to sweep it. */
typedef struct {
    double seconds;
    uint64_t peak_memory;
    uint32_t runs, saw, ranks;
    bool needs_predecessors; /* it passes only after the tests that it DEPENDS on */
    key_list sites;          /* a key for each source line with a site that it reached; sorted */
    site_coverage coverage;  /* empty for a test that ran no site at all */
    string_list files;       /* the programs and libraries that it loaded */
    uint64_t stamp;          /* of those files and of the test's definition, for --resume */
} test_profile;

/* Owns all that it points to. Any text but the first two may be NULL. */
typedef struct {
    char *name;
    char *id;  /* a name that is fit for a file */
    char *dir; /* of its sweep, as the user would write it; NULL where it has none */
    test_status status;
    ruling ruling;
    char *detail;
    string_list gaps;
    riffle_token worst;
    char *replay, *command;
    uint64_t runs;
    double seconds, confidence;
    LIST(test_finding) findings;
    bool is_cut_short; /* by its share of the budget */
    bool is_blamed;
    bool allows_gaps;
    uint64_t rules; /* a key of the options that it was judged by, and that --resume may change */
    test_profile profile;
} test_result;

typedef LIST(test_result) test_result_list;

/* A finding fails the suite, and so does a gap that is not allowed. Other untested tests do not. */
bool test_has_finding(const test_result *test);
bool test_has_gap_left(const test_result *test);

/* It was not reached, or was cut short with no finding. */
bool test_is_unfinished(const test_result *test);

/* Makes it untested, and takes the reason. */
void test_set_untested(test_result *test, test_status status, char *reason);

/* Frees what is large, and is needed neither to choose among the tests nor to show them. */
void test_profile_lighten(test_profile *profile);

void test_findings_clear(test_result *test);
void test_result_free(test_result *test);

/* Owns all that it points to, but for the description. */
typedef struct {
    const sweep_description *description;
    ruling ruling;
    char *detail;
    bool is_complete;
    uint64_t total_runs;
    test_result_list tests; /* in the order of the project's own tool */
    site_coverage coverage;
    gate_result gate;  /* with no `file` unless there was --accept */
    bool has_proposal; /* in accepted.json */
} suite_summary;

void suite_summary_free(suite_summary *suite);

#endif
