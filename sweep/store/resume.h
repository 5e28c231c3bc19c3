/* How a sweep starts in the store, and what lets it go on after an interruption: sweep.json; origin.json, with
 * the options and the files that its runs came from, so that two sweeps are never mixed; probe.json; and
 * slurm.json. Failures are kept in the store. */
#ifndef RIFFLE_STORE_RESUME_H
#define RIFFLE_STORE_RESUME_H

#include "sweep/model/description.h"
#include "sweep/model/run.h"
#include "sweep/store/store.h"

/* In a claimed store, begins a sweep or, under --resume, turns to the one that is there and loads its runs.
 * Sets `description` either way, for the caller to free. Returns whether it has resumed one. */
bool store_start_sweep(sweep_store *store, const sweep_options *options, sweep_description *description);

/* Returns false. */
bool store_refuse_to_resume(sweep_store *store, const sweep_options *options, const char *reason);

bool store_save_description(sweep_store *store, const sweep_description *description);
bool store_load_description(sweep_store *store, sweep_description *description);

/* Adds the programs and libraries that the run has loaded to the sweep's origin, and drops the files that it
 * has written. */
void store_note_origin(sweep_store *store, const run *ended);

/* How the sweep was started: the words after `run` or `blame`, and the working directory. The second needs no
 * open store, and gives no words where the directory does not say. The caller frees both. */
void store_note_arguments(sweep_store *store, char *const *arguments);
string_list store_read_arguments(char **folder, const char *directory);

/* What the first runs taught: how many trials one process may make. 0 where they have not ended. */
void store_save_probe(sweep_store *store, uint32_t longest_batch);
uint32_t store_load_probe(sweep_store *store);

/* The id of the Slurm job that may be writing to the directory, or NULL. The caller frees what it loads. */
void store_save_job(sweep_store *store, const char *id);
char *store_load_job(sweep_store *store);

#endif
