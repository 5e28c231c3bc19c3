/* The files that a run writes, which land in its private view: see interposer/abi/view_format.h. */
#ifndef RIFFLE_EXECUTE_FILES_H
#define RIFFLE_EXECUTE_FILES_H

#include "sweep/execute/intake.h"

typedef struct {
    const output_file *file;
    char *absolute;
} named_file;

/* What it takes to name a run's files as the user would. */
typedef struct {
    char *working_directory;
    LIST(named_file) named; /* by --output */
} file_names;

file_names files_expect(const sweep_options *options);
void files_forget(file_names *names);

/* Moves the view's files into the store, as the run's outputs. */
void files_collect(file_intake *intake, const file_names *names, const char *view);

/* Beyond the sizes of the originals. */
uint64_t files_size(const char *view);

/* In the order of the ranks, where mpirun would mix them as they come. */
void files_append_rank_outputs(object_writer *output, const char *view, uint32_t ranks);

#endif
