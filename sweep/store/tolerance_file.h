/* tolerances.json, which docs/tolerances.md describes. People edit it, so whatever is not understood in it is
 * an error that says where. */
#ifndef RIFFLE_STORE_TOLERANCE_FILE_H
#define RIFFLE_STORE_TOLERANCE_FILE_H

#include "sweep/model/tolerances.h"
#include "sweep/store/store.h"

#include <stdio.h>

/* `list` starts empty, and can be freed even after a problem. `name` is for the messages. */
bool tolerance_file_parse(tolerance_list *list, FILE *file, const char *name, problem *found);
bool tolerance_file_read(tolerance_list *list, const char *path, problem *found);

/* The file's text, with one entry on each line, for the caller to free. `note` may be NULL. */
char *tolerance_file_text(const tolerance_list *list, const char *note);

/* As that file of the open sweep. */
void store_save_tolerances(sweep_store *store, const tolerance_list *list, const char *note, const char *name);

#endif
