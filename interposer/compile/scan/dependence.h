/* Whether two accesses, made in different iterations of a loop, can touch the same bytes. */
#ifndef RIFFLE_SCAN_DEPENDENCE_H
#define RIFFLE_SCAN_DEPENDENCE_H

#include "interposer/compile/scan/model/model.h"

typedef enum {
    NEVER_MEET,
    MEET_IF_ALIASED, /* they go through different pointers */
    MAY_MEET
} meeting;

/* `loop` is a counted one, around both. */
meeting dependence_test(const model *of, const scope *loop, const memory_access *a, const memory_access *b);

/* Whether they certainly do, given that both are made in every iteration and that there are enough of those. */
bool dependence_is_certain(const scope *loop, const memory_access *a, const memory_access *b);

#endif
