/* What is known of a reference run's outputs before any run is compared with them: their types and sizes, and
 * which of their values are results. */
#ifndef RIFFLE_COMPARE_REFERENCE_H
#define RIFFLE_COMPARE_REFERENCE_H

#include "sweep/compare/blocks.h"
#include "sweep/compare/echoes.h"
#include "sweep/compare/quantities/tally.h"
#include "sweep/compare/timers.h"

typedef struct {
    const run_output *output;
    value_type type;        /* guessed where none was stated */
    value_type stated_type; /* by the rules; else TYPE_UNSTATED */
    const output_timers *timers;
    char *first_timer_line;
    uint64_t values, timer_count, progress_lines, lines_left_out, words;
    bool has_result; /* a checksum, or a value that is not the date or one of the run's own ids */
    uint64_t tokens; /* of a text */
    text_names names;
    text_blocks blocks;
    tally_list quantities;              /* one for each name of a text, and else one */
    bool was_compared, was_passed_over; /* in some run that was tallied */
    bool varies;                        /* its bytes do, in some run with the usual clock */
    /* By the index of a token, or of a binary value: */
    bit_set real; /* an integer here, but floating-point in some run */
    echo_evidence echoes;
    bit_set differing; /* in any run since the last comparison_take_differing */
} reference_output;

typedef struct {
    const run *run;
    const run *baseline; /* which may be that run; NULL where it did not end well */
    output_source source;
    timer_findings timers;
    name_rule *names; /* these two have one for each of the run's outputs */
    reference_output *outputs;
    quantity_rules rules;
    /* The caller sets these two, where it wants to know of each quantity. */
    bool is_tallying;
    size_t most_changes; /* that are kept of each */
    tally_list extras;   /* for the outputs that only other runs have */
    index_table extra_names;
} reference;

reference reference_open(const run *run, const clock_experiment *experiment, const line_filter *filter,
                         quantity_rules rules);
void reference_close(reference *opened);

/* Call it before comparing any run. It surveys the outputs, and learns from the runs that ended well under the
 * usual clock. */
void reference_learn(reference *opened, const run_list *runs);

static inline bool reference_type_is_guessed(const reference_output *output)
{
    return value_type_is_unstated(output->output->type) && output->type != TYPE_TEXT &&
           output->type != output->stated_type;
}

/* Whether a token of that output is a whole number that may be an echo, and so no result. */
bool reference_may_be_echo(const reference *opened, const reference_output *output, text_token token);

/* Those that are numbers. */
uint64_t reference_count_echoes(const reference_output *output);

/* Whether it has timers, and beside them no result. */
bool reference_has_only_timings(const reference *opened);

#endif
