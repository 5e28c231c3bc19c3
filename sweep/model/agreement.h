/* Whether one sweep's results lie within the spread of another's, as `riffle compare` tells it. */
#ifndef RIFFLE_MODEL_AGREEMENT_H
#define RIFFLE_MODEL_AGREEMENT_H

#include "sweep/model/quantity.h"

/* docs/measurements.md has the false alarms of this margin. The stated rate leaves room for less lucky sums. */
enum { SPREAD_MARGIN = 50, FEWEST_RUNS_FOR_RATE = 40 };
#define FALSE_ALARM_RATE 0.05

/* Worst first. Only the last two pass. */
typedef enum { FIT_OUTSIDE, FIT_NO_NOISE, FIT_UNJUDGED, FIT_WITHIN, FIT_SAME, FITS } fit;

static inline const char *fit_name(fit fit)
{
    static const char *const names[FITS] = {"outside", "no noise", "unjudged", "within", "same"};
    return names[fit];
}

typedef struct {
    quantity second; /* the second sweep's runs against the first's baseline */
    fit fit;
    const char *obstacle; /* why it is unjudged */
    /* The largest error of each sweep's runs against that baseline: scaled, or else absolute. */
    double spread, distance;
    bool is_absolute;
} quantity_fit;

/* Owns all that it points to. */
typedef struct {
    bool agrees;
    LIST(quantity_fit) quantities; /* worst first */
    string_list objections;        /* beside the quantities, such as a run that failed */
    string_list notes;
    uint32_t first_runs, second_runs; /* the amplified ones that ended well */
    uint32_t margin;
    double false_alarm_rate; /* for each quantity; negative where the first sweep is too short to state one */
} sweep_agreement;

#endif
