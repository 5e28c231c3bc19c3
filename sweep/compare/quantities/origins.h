/* Follows a text line by line, and says of each value which quantity it belongs to, and at which step. */
#ifndef RIFFLE_COMPARE_QUANTITIES_ORIGINS_H
#define RIFFLE_COMPARE_QUANTITIES_ORIGINS_H

#include "sweep/formats/names/names.h"

typedef struct {
    name_book book;
    /* For each name, once the text has been surveyed: */
    name_id *axes;      /* the quantity that counts its steps; NAME_OF_WORDS where its rows do */
    bool *counts_steps; /* it is the axis of some other */
} text_names;

void text_names_free(text_names *names);

typedef struct {
    uint64_t count; /* of its values so far */
    double last;
} name_progress;

typedef struct {
    const text_names *names;
    namer *naming;
    name_progress *progress; /* for each name */
    value_origin origins[LINE_MOST_TOKENS];
} origin_tracker;

origin_tracker *tracker_make(text_names *names);

/* Sets the line's origins, which are valid until the next line. */
void tracker_read(origin_tracker *tracker, text_line *line);
void tracker_free(origin_tracker *tracker);

#endif
