/* Infers which values lie in a stretch of a binary file, from two runs' versions of it. */
#ifndef RIFFLE_FORMATS_INFERRED_LAYOUT_H
#define RIFFLE_FORMATS_INFERRED_LAYOUT_H

#include "sweep/formats/encodings.h"

enum { LONGEST_STRETCH = 4608 };

/* For each byte, the encoding of the value that starts there, or NULL. */
typedef const value_encoding *stretch_layout[LONGEST_STRETCH];

/* What is known of the file as a whole. */
typedef struct {
    value_type stated; /* the type of its floats, or TYPE_UNSTATED */
    bool seems_plain;  /* it reads well as aligned floats in the host's byte order */
} layout_hints;

void layout_infer(stretch_layout layout, stretch bytes, layout_hints hints);

#endif
