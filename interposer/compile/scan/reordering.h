/* Whether a loop's iterations may run in any order: nothing but its accumulators passes between them. */
#ifndef RIFFLE_SCAN_REORDERING_H
#define RIFFLE_SCAN_REORDERING_H

#include "interposer/compile/scan/model/model.h"

typedef struct {
    const memory_access *written, *other;
} access_pair;

typedef struct {
    char *obstacle;            /* completes "it has …"; or NULL */
    LIST(access_pair) aliases; /* with no obstacle, the loop is reorderable wherever these do not overlap */
} loop_verdict;

loop_verdict reordering_judge(const model *of, const scope *loop);
void loop_verdict_free(loop_verdict *verdict);

/* Whether several of the loop's iterations may add to one place through this access. */
bool reordering_carries(const model *of, const scope *loop, const memory_access *addition);

/* dependence.c. Whether two accesses, made in different iterations of a loop, can touch the same bytes. */
typedef enum {
    NEVER_MEET,
    MEET_IF_ALIASED, /* they go through different pointers */
    MAY_MEET
} meeting;

/* `loop` is a counted one, around both. */
meeting dependence_test(const model *of, const scope *loop, const memory_access *a, const memory_access *b);

/* Whether they certainly do, given that both are made in every iteration and that there are enough of those. */
bool dependence_is_certain(const scope *loop, const memory_access *a, const memory_access *b);

/* inspector.c */

/* The last three arguments of RIFFLE_FOUND_ENTER; or NULL where an address cannot safely be computed ahead. The
 * caller frees it. */
char *inspector_write(const model *of, const scope *loop, const loop_verdict *verdict);

#endif
