/* How often the program was started, by every riffle that has worked on the sweep. Each writes its own count to
 * starts/, since tasks on several nodes cannot share one file. */
#ifndef RIFFLE_STORE_STARTS_H
#define RIFFLE_STORE_STARTS_H

#include "sweep/store/store.h"

/* Only in memory, so that a sweep which is not resumed after all stays as it was. */
void store_note_start(sweep_store *store);

/* From one thread at a time. */
void store_save_starts(sweep_store *store);

/* Saves this process's own first. 0 for a sweep that kept no count. */
uint64_t store_count_starts(sweep_store *store);

#endif
