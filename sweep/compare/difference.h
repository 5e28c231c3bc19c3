/* How one run differs from a reference, built up value by value. */
#ifndef RIFFLE_COMPARE_DIFFERENCE_H
#define RIFFLE_COMPARE_DIFFERENCE_H

#include "sweep/compare/reference.h"
#include "sweep/compare/walk.h"
#include "sweep/formats/numbers.h"
#include "sweep/model/verdict.h"

typedef struct {
    verdict verdict;
    double max_rel_error, max_abs_error; /* infinite where a number meets an infinity or a NaN */
    bool exceeds_tolerance;              /* in some value, both the relative one and the absolute one */
    const run_output *guessed;           /* a binary output that drifts, which no tolerance passes; or NULL */
    bool is_near_zero;                   /* the value with the largest relative error is */
    char *example;                       /* the first divergence, or else the largest drift; NULL for neither */
    char *first, *first_line;            /* the first value that differs, and in a text, the reference's line */
    char *gap;                           /* the first result that could not be paired; or NULL */
    char *aside;                         /* how standard error differs in what does not count; or NULL */
    riffle_digest digest;                /* equal for runs with equal results */
} difference;

void difference_free(difference *result);

/* One output of the reference, and its twin in the run that is compared. */
typedef struct {
    difference *result;
    const reference *against;
    reference_output *compared;
    const run *other;
    const run_output *twin;
    const text_marks *marks; /* empty where no timer can explain a difference */
} output_pair;

/* These three take the text. */
void difference_set_example(difference *result, verdict verdict, char *example);
void difference_note_divergence(difference *result, char *example);
void difference_note_gap(difference *result, char *gap);

/* Counts one differing value. True where it is the best example so far, which the caller then describes. */
bool difference_note_value(const output_pair *pair, uint64_t index, number_error error, bool is_real);

/* For two numbers that differ. */
void difference_note_numbers(const output_pair *pair, const token_pair *tokens);

/* For any other two tokens. Without a line, the reference's text has ended. */
void difference_note_tokens(const output_pair *pair, const token_pair *tokens);

/* "standard output, line 3: 5 became 6". The caller frees it. */
char *difference_describe(const output_pair *pair, const token_pair *tokens);

void difference_digest_token(difference *result, const token_pair *tokens);

#endif
