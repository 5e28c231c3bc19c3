/* The variables that put a program under riffle. A program that starts another with an environment of its own
 * would lose them, so each start puts them back. Nothing here allocates, since it may run between vfork and
 * exec. */
#ifndef RIFFLE_START_CARRIED_H
#define RIFFLE_START_CARRIED_H

#include <stdbool.h>
#include <stddef.h>

/* Copies them from this process's environment, the first time that it is called. */
void riffle_carried_remember(void);
/* "NAME=value", or NULL. */
char *riffle_carried_entry(const char *name);

/* The room that riffle_carried_restore needs: pointers, and bytes of text. */
size_t riffle_carried_count(char *const *variables);
size_t riffle_carried_size(char *const *variables);
/* False where `restored` is the same as `variables`, which may be NULL. */
bool riffle_carried_restore(char **restored, char *text, char *const *variables);

/* For a program that must run without the preload. */
void riffle_carried_drop_preload(char **restored);

/* Declares `name`, a copy of a list that ends with NULL, on the stack, with all that it lacked. */
#define RIFFLE_RESTORED_ENVIRONMENT(name, variables)                                          \
    char *name[riffle_carried_count(variables)], name##_text[riffle_carried_size(variables)]; \
    bool name##_differs __attribute__((unused)) = riffle_carried_restore(name, name##_text, variables)

/* srun gives its tasks only the variables that --export or SLURM_EXPORT_ENV lists. Adds riffle's to such a
 * list, in `text`, which needs riffle_carried_export_size bytes, and returns the end of what it wrote. */
char *riffle_carried_export(char **word, char *text, size_t list_start);
size_t riffle_carried_export_size(const char *word);

#endif
