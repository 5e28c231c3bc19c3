/* The variables that put a program under riffle. A program that starts another with an environment of its own
 * would lose them, so each start puts them back. Nothing here allocates, since it may run between vfork and
 * exec. */
#ifndef RIFFLE_START_VARIABLES_H
#define RIFFLE_START_VARIABLES_H

#include "interposer/preload/base/lineage.h"

#include <stdbool.h>
#include <stddef.h>

/* Copies them from this process's environment, the first time that it is called. */
void riffle_variables_remember(void);
/* "NAME=value", or NULL. */
char *riffle_variables_entry(const char *name);

/* The room that riffle_variables_restore needs: pointers, and bytes of text. */
size_t riffle_variables_count(char *const *variables);
size_t riffle_variables_size(char *const *variables);
/* `variables` may be NULL. The last is as for riffle_lineage_pass_on. */
void riffle_variables_restore(char **restored, char *text, char *const *variables, bool is_for_child);

/* For a program that must run without the preload. */
void riffle_variables_drop_preload(char **restored);

/* Declares `name`, a copy of a list that ends with NULL, on the stack, with all that it lacked. */
#define RIFFLE_RESTORED_ENVIRONMENT(name, variables, is_for_child)                                \
    char *name[riffle_variables_count(variables)], name##_text[riffle_variables_size(variables)]; \
    riffle_variables_restore(name, name##_text, variables, is_for_child)

/* srun gives its tasks only the variables that --export or SLURM_EXPORT_ENV lists. Adds riffle's to such a
 * list, in `text`, which needs riffle_variables_export_size bytes, and returns the end of what it wrote. */
char *riffle_variables_export(char **word, char *text, size_t list_start);
size_t riffle_variables_export_size(const char *word);

/* Whether a rank on another node needs this "NAME=value". */
bool riffle_variables_must_travel(const char *entry);

#endif
