/* What libclang knows of types, operators and constants, across its versions. */
#ifndef RIFFLE_SYNTAX_TYPES_H
#define RIFFLE_SYNTAX_TYPES_H

#include "interposer/compile/scan/syntax/tree.h"

type_facts types_describe(CXType type);

/* For a node that has its kids. NULL where an old libclang cannot tell. */
const char *types_operator(CXCursor cursor, const node *made);

bool types_evaluate(int64_t *value, CXCursor cursor);

#endif
