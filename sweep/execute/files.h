/* The files that a run writes, which land in its private view: see interposer/abi/view_format.h. */
#ifndef RIFFLE_EXECUTE_FILES_H
#define RIFFLE_EXECUTE_FILES_H

#include "sweep/model/options.h"
#include "sweep/store/objects.h"

/* Call once, for the names and types that --output gives. */
void files_expect(const sweep_options *options);

/* Moves the view's files into the store, as the run's outputs. */
void files_collect(run *into, const char *view);

/* Beyond the sizes of the originals. */
uint64_t files_size(const char *view);

/* In the order of the ranks, where mpirun would mix them as they come. */
void files_append_rank_outputs(object_writer *output, const char *view, uint32_t ranks);

#endif
