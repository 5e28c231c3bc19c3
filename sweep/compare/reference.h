/* What is known of a reference run's outputs before any run is compared with them: their types and sizes, and
 * which of their values are results. */
#ifndef RIFFLE_COMPARE_REFERENCE_H
#define RIFFLE_COMPARE_REFERENCE_H

#include "sweep/compare/timers.h"

/* A run may print its own team size or process id, or its number of ranks. */
enum { ECHO_OF_TEAM, ECHO_OF_RANKS, ECHO_KINDS };

typedef struct {
    bit_set seen, refuted; /* so in some run; and not so in some run */
    bool refutes_all;
} echo_evidence;

/* Negative where not given. */
typedef struct {
    double relative, absolute;
} tolerances;

typedef struct {
    const run_output *output;
    tolerances allowed;
    value_type type;  /* guessed where none was stated */
    bool is_left_out; /* a file with a random name, which no other run has */
    timer_set timers;
    char *first_timer_line;
    uint64_t values, timer_count, clock_lines, lines_left_out;
    uint64_t words, telling_words; /* the second counts checksums and words like "passed" */
    uint64_t team_sized;           /* integers that equal the team size */
    uint32_t most_digits;          /* of a floating-point number in a text */
    double largest_real;
    /* By the index of a number in a text: */
    bit_set real; /* floating-point in some run */
    echo_evidence echoes[ECHO_KINDS];
    bit_set differing; /* in any run since the last comparison_take_differing */
} reference_output;

typedef struct {
    const run *run;
    const line_filter *filter;
    bool names_vary;           /* between two runs of one schedule */
    reference_output *outputs; /* one for each of the run's */
} reference;

reference reference_open(const run *run, const clock_experiment *experiment, const line_filter *filter,
                         tolerances allowed);
void reference_close(reference *opened);

/* Call it before comparing any run. It learns from those that ended well, but for the one with the fast clock.
 */
void reference_learn(reference *opened, const run_list *runs, const run *fast);

const run_output *reference_find_twin(const reference *opened, const reference_output *output,
                                      const run *other);
text_reader reference_open_text(const reference *opened, const reference_output *output,
                                const run_output *version);

bool reference_is_echo(const reference_output *output, uint64_t index);
uint64_t reference_count_echoes(const reference_output *output);

/* Values can be paired only while both texts have the same words and the same number of numbers.
 * `may_be_plural` allows "1 thread" against "8 threads". */
bool reference_is_in_step(text_token expected, text_token found, bool may_be_plural);

#endif
