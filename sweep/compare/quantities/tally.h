/* What all the runs that are compared with one reference show of one of its quantities. */
#ifndef RIFFLE_COMPARE_QUANTITIES_TALLY_H
#define RIFFLE_COMPARE_QUANTITIES_TALLY_H

#include "sweep/formats/lines.h"
#include "sweep/formats/numbers.h"
#include "sweep/model/bit_set.h"
#include "sweep/model/quantity.h"

#include <math.h>

typedef struct {
    quantity shown;
    uint64_t length; /* its values, with those that are timers or echoes */
    double sum_of_sizes;
    uint64_t sizes;
    bit_set differing, echoes; /* by position */
    uint64_t first_differing;  /* the position of the onset */
    double example_error;      /* scaled, of the value in its detail */
    bool is_partly_unread;
    uint16_t lead; /* in a text, the quantity that starts the line of its first value */
} quantity_tally;

typedef LIST(quantity_tally) tally_list;

/* Larger numbers mostly stand for "no value", as NetCDF's 9.97e36 does. */
#define LARGEST_OF_A_SCALE 1e30

static inline bool tally_counts_for_scale(double value)
{
    return value != 0 && fabs(value) < LARGEST_OF_A_SCALE;
}

/* Once it has the sizes of all its values. */
void tally_settle_scale(quantity_tally *tally);

/* Counts a value that differs. True where it is the best example so far, which the caller then describes. */
bool tally_note_value(quantity_tally *tally, value_origin origin, number_error error, bool is_real,
                      bool exceeds_tolerance);

/* Both take the text. The first is for a value that was just counted. */
void tally_describe_value(quantity_tally *tally, verdict found, char *detail, riffle_token run);
void tally_describe(quantity_tally *tally, verdict found, char *detail, riffle_token run);

/* For a difference that is in no one value. Of several, the first is described, unless it was only one of
 * order. */
void tally_note_divergence(quantity_tally *tally, const char *detail, riffle_token run, bool is_reordered);

/* Adds what the same quantity showed against a reference whose runs cannot be replayed. */
void tally_join(quantity_tally *tally, const quantity_tally *plain);

/* Completes its counts and digits, and frees the rest. */
quantity tally_finish(quantity_tally *tally);
void tally_list_free(tally_list *list);

#endif
