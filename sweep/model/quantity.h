/* A quantity is a named part of a program's results: an array, a table's column, or a labelled value. */
#ifndef RIFFLE_MODEL_QUANTITY_H
#define RIFFLE_MODEL_QUANTITY_H

#include "common/base/text.h"
#include "scheduler/token.h"
#include "sweep/model/index_table.h"
#include "sweep/model/shape.h"
#include "sweep/model/value_type.h"
#include "sweep/model/verdict.h"

/* A value passes if it is within either. Negative where not given. */
typedef struct {
    double relative, absolute;
} tolerances;

/* One value that differs. Words that do have NaN for their errors. */
typedef struct {
    char *place; /* "line 12", "line 12, Step 300" or "[3, 17]" */
    char *expected, *found;
    double abs_error, rel_error;
} value_change;

typedef LIST(value_change) value_changes;

void value_change_free(value_change *change);

/* A run of neighbouring values. */
typedef struct {
    uint64_t first, values, values_differing; /* `first` counts from 0 */
    double max_abs_error, max_scaled_error;
    double step; /* in a series, of the value with the largest error: see `axis`. NaN where none differs */
} quantity_part;

enum { MOST_QUANTITY_PARTS = 128 };

/* Where a series starts to differ, and how fast its error grows from there. */
typedef struct {
    double step;          /* of the first value that differs in any run */
    double tenfold_steps; /* over which the error grows tenfold; 0 where it does not grow */
    double decades;       /* by which it has grown in the end */
} quantity_onset;

/* Owns all that it points to. Errors are the largest over all runs, and infinite where a number meets an
 * infinity or a NaN. */
typedef struct {
    char *output; /* a file's name, "stdout", "stderr", "results" or "sums" */
    char *name;   /* unique within the output */
    value_type type;
    array_shape shape;
    bool is_type_guessed;  /* so that no tolerance passes it */
    bool is_real;          /* has floating-point values, which alone can drift */
    bool is_printed_copy;  /* of marked values: see sweep/judge/printed_copies.h */
    uint32_t shown_digits; /* the most that its values are printed with, or that its type holds */
    char *sole_value;      /* the reference's, as text; NULL unless it is one number */

    verdict verdict; /* VERDICT_UNTESTED where no run's values could be held against it */
    char *detail;    /* why it diverges or is untested, or its largest drift; NULL where it never moves */
    const char
        *caveat; /* static. Where it was compared and never moved, but is untested: why that proves nothing */
    bool is_reordered;           /* it diverges only in the order of its values or lines */
    bool differs_beyond_numbers; /* as in a word or its size, so that its errors do not tell all */
    uint64_t values, values_differing;
    riffle_token
        worst; /* the run in which it is farthest; with a team of 0 where only plain runs move it, or none */

    tolerances allowed;
    bool exceeds_tolerance;

    /* A "scaled" error is relative to the value or to `scale`, whichever is larger, so that a value near zero
     * does not decide alone. Hence {relative: E, absolute: E * scale} passes all scaled errors up to E. */
    double scale; /* the mean magnitude of its values that are not zero; 0 where they have nothing in common */
    double max_abs_error, max_rel_error, max_scaled_error;
    double digits; /* that can be trusted, by the scaled error; 0 where it diverges */

    /* Parts of equal length that cover all its values. Empty where it has one value, or none that differs. */
    LIST(quantity_part) parts;
    char *axis; /* what counts the steps of a series, such as "Step", or else "row". NULL for no series */
    quantity_onset onset; /* of a series that has parts */
    bool is_plotted;      /* its parts are, since it is among the worst */

    /* The first few, and only where two runs are compared: see sweep/judge/meter.h. */
    value_changes changes;
} quantity;

typedef LIST(quantity) quantity_list;

/* A hash that tells a quantity from all others. */
uint64_t quantity_key(const char *output, const char *name);

/* Points into a list, and finds the quantity with another's output and name, or NULL. Free it with MAP_FREE. */
typedef struct {
    const quantity *of;
} indexed_quantity;

typedef MAP(indexed_quantity) quantity_index;

quantity_index quantity_index_make(const quantity_list *list);
const quantity *quantity_index_find(const quantity_index *index, const quantity *like);

/* For that relative error: from 0 to 17, to one decimal. */
double quantity_digits_kept(double error);

/* A number with fewer digits is more likely exact, as 0.25 is, than a rounded result. */
enum { FEWEST_ROUNDED_DIGITS = 5 };

/* The most that one step in the last of so many digits can be, as a share of the value. 0 for fewer than those.
 */
double quantity_last_digit_step(uint32_t digits);

static inline bool quantity_has_moved(const quantity *of)
{
    return of->verdict == VERDICT_DRIFTS || of->verdict == VERDICT_DIVERGES;
}

/* It drifts, and keeps no digit: only an absolute tolerance makes sense for it. */
bool quantity_is_noise(const quantity *of);

/* Whether any of the globs matches its name or its output. */
bool quantity_matches(const quantity *of, const string_list *globs);

/* Frees those that match none. False where none is left. */
bool quantity_list_keep_only(quantity_list *list, const string_list *globs);

/* Worst first: those that diverge, that drift (beyond their tolerance, and then with the fewest digits, first),
 * that are untested, and that never move. Of those, series and long numbers come first. Equals keep their
 * order. */
void quantity_list_sort(quantity_list *list);
void quantity_free(quantity *of);
void quantity_list_free(quantity_list *list);

/* What a maintainer has stated about quantities. The answers must not change while they are in use. */
typedef struct {
    tolerances otherwise; /* for all, where there is no `tolerances_of` */
    const void *context;
    tolerances (*tolerances_of)(const void *context, const char *output, const char *name);
    /* Asked for a binary output of unstated type, which is one quantity. TYPE_UNSTATED for none. May be NULL.
     */
    value_type (*type_of)(const void *context, const char *output, const char *name);
} quantity_rules;

#endif
