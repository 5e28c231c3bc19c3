/* Reads the stored outputs of runs. */
#ifndef RIFFLE_COMPARE_OUTPUTS_H
#define RIFFLE_COMPARE_OUTPUTS_H

#include "sweep/formats/lines.h"
#include "sweep/store/objects.h"

/* The store keeps any failure to read, so check it before trusting what came of a comparison. */
typedef struct {
    sweep_store *store;
    const line_filter *filter;
} output_source;

line_reader output_open_lines(output_source source, const run_output *output);

/* The stated type, or else a guess. */
value_type output_type(output_source source, const run_output *output);
bool output_is_compressed(output_source source, const run_output *output);

#endif
