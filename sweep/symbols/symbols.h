/* Names places in a binary, through binutils. Each result is a new JSON object of `file`, `line` and
 * `function`. The first two are null without debug information, and the last is then at least the binary and
 * the address. */
#ifndef RIFFLE_SYMBOLS_SYMBOLS_H
#define RIFFLE_SYMBOLS_SYMBOLS_H

#include "interposer/abi/record_format.h"

#include <jansson.h>

/* Safe from several threads. */
json_t *symbols_describe(const riffle_place *place);

/* `name` is what the run recorded of the site. Adds its `kind`. */
json_t *symbols_describe_site(const riffle_site *site, const char *name);

/* Looks all the regions up at once, which is far quicker for a large binary. */
void symbols_prepare(const riffle_place *const *places, size_t count);

#endif
