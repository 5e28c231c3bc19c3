/* What a binary records of how it was built. */
#ifndef RIFFLE_SYMBOLS_BUILDS_H
#define RIFFLE_SYMBOLS_BUILDS_H

#include "common/base/text.h"

/* In hex, for the caller to free. NULL for none, and for a file that is no binary. */
char *build_read_id(const char *path);

/* The distinct compilers in its debug information, with their flags; or else those that have signed it. */
string_list build_read_compilers(const char *path);

#endif
