/* accepted.json, which docs/accepting.md describes. People edit it: see edited_json.h. */
#ifndef RIFFLE_STORE_ACCEPTED_FILE_H
#define RIFFLE_STORE_ACCEPTED_FILE_H

#include "sweep/model/accepted.h"
#include "sweep/store/store.h"

#include <stdio.h>

/* `list` starts as all zeros, and can be freed even after a problem. `name` is for the messages. */
bool accepted_file_parse(accepted_list *list, FILE *file, const char *name, problem *found);
bool accepted_file_read(accepted_list *list, const char *path, problem *found);

/* For the caller to free. */
char *accepted_file_text(const accepted_list *list);

/* As the open sweep's proposal. */
void store_save_accepted(sweep_store *store, const accepted_list *list);

#endif
