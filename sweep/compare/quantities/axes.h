/* Finds which of a text's quantities are series, and which count their steps. */
#ifndef RIFFLE_COMPARE_QUANTITIES_AXES_H
#define RIFFLE_COMPARE_QUANTITIES_AXES_H

#include "sweep/compare/quantities/origins.h"
#include "sweep/compare/quantities/tally.h"

typedef struct {
    bool is_named_as_axis, has_value;
    bool falls, repeats;           /* from some value to the next */
    bool is_in_rows, shares_lines; /* the second: some line has several of its values */
    name_id axis;                  /* the last named as one, when its first value came */
    double last, first_step;
    bool spans_steps;
    uint64_t last_line;
} axis_evidence;

/* All zeros is the start of a text. */
typedef struct {
    LIST(axis_evidence) of_names;
    name_id current;
    uint64_t current_line;
} axis_search;

/* For each value that is no timer, in order. */
void axes_note_value(axis_search *search, const origin_tracker *tracker, const text_line *line, uint32_t place,
                     double value);

/* Sets the axes of the names and of their quantities, and frees the search. */
void axes_conclude(axis_search *search, text_names *names, tally_list *quantities);

#endif
