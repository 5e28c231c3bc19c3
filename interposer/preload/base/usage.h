/* What a baseline makes use of: the sites that it gives something to vary, and the files that it reads. In any
 * other run these do nothing. They take no lock and allocate nothing, so that the baseline runs as the others.
 */
#ifndef RIFFLE_BASE_USAGE_H
#define RIFFLE_BASE_USAGE_H

#include "interposer/abi/record_format.h"

#include <stdbool.h>

/* A visit to the region with that body. `caller` may be NULL. */
void riffle_usage_note_team(const void *body, const void *caller, uint32_t size);

/* A loop in it, which the code at `call` has handed to the runtime. Does nothing where either is NULL. */
void riffle_usage_note_chunks(const void *body, const void *call, bool has_several);

/* A marked loop or launch. */
void riffle_usage_note_line(riffle_site_kind kind, const char *file, uint32_t line, const char *name,
                            bool is_idle);

void riffle_usage_note_kernel(uint64_t site, const char *name, bool has_one_block);

/* Just opened with those flags, or negative. Keeps errno. */
void riffle_usage_note_file(int file, int flags);

#endif
