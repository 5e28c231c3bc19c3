/* What --worst-order found of each tracked sum: the order of its terms in which one running sum errs most. */
#ifndef RIFFLE_MODEL_WORST_ORDER_H
#define RIFFLE_MODEL_WORST_ORDER_H

#include "common/base/text.h"

/* Owns its texts. */
typedef struct {
    char *obstacle; /* why none was found, and then the rest is zero; or NULL */
    double error;   /* its magnitude */
    double sum;
    char *file;        /* within the sweep: the terms in that order, one a line */
    bool is_reachable; /* the program can add them in that order */
    char *reach;       /* why, or why not */
} worst_order;

/* One for each of the summary's sums, in their order. */
typedef LIST(worst_order) worst_order_list;

void worst_order_list_free(worst_order_list *all);

#endif
