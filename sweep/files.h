/* The files that a run writes, which land in its private view: see interposer/files/view.h. */
#ifndef RIFFLE_SWEEP_FILES_H
#define RIFFLE_SWEEP_FILES_H

#include "sweep/options.h"
#include "sweep/run.h"

/* Call once, for the names and types that --output gives. */
void files_expect(const sweep_options *options);

/* Moves the view's files into the store as the run's outputs, and removes the view. */
void files_collect(run *into, const char *view);

#endif
