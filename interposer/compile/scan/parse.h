/* Runs libclang on one file. */
#ifndef RIFFLE_SCAN_PARSE_H
#define RIFFLE_SCAN_PARSE_H

#include "interposer/compile/scan/flags.h"
#include "interposer/compile/scan/syntax/tree.h"

/* Returns NULL, or why there is no unit. With `sees_marks`, riffle.h's macros are what they are in a real
 * build, and not the plain code. */
char *parse_unit(unit *into, named_source source, const build_flags *flags, bool sees_marks);
void parse_release(unit *parsed);

#endif
