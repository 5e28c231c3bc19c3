/* What libriffle-heap leaves in a run's view under --watch heap: a file for each process, numbered from 0. The
 * command makes outputs of them and deletes them, so this is not a stored format. */
#ifndef RIFFLE_ABI_HEAP_FORMAT_H
#define RIFFLE_ABI_HEAP_FORMAT_H

#include "interposer/abi/record_format.h"

#define RIFFLE_HEAP_VARIABLE "RIFFLE_HEAP" /* the most bytes of blocks that one process may write */
#define RIFFLE_VIEW_HEAP "/heap-"          /* then the number */

enum { RIFFLE_HEAP_DEEPEST_STACK = 24, RIFFLE_HEAP_MOST_ZONES = 32 };

typedef enum {
    RIFFLE_HEAP_STACK =
        1,             /* payload: a riffle_place for each call, innermost first. It may follow its blocks */
    RIFFLE_HEAP_BLOCK, /* payload: its last contents */
    RIFFLE_HEAP_ZONES, /* payload: riffle_heap_zones. The last entry of a process that ends in order */
    RIFFLE_HEAP_TOTAL, /* payload: all the bytes that the stack allocated outside regions, a uint64_t */
    /* The rest have no payload, and say why some block of that stack is left out. */
    RIFFLE_HEAP_IN_REGION, /* it was allocated or freed there, so that its twin in another run is unknown */
    RIFFLE_HEAP_PASSING,   /* it is one of many that replace each other, and neither early nor the last */
    RIFFLE_HEAP_TOO_LARGE,
    RIFFLE_HEAP_KINDS
} riffle_heap_kind;

/* Followed by its payload. */
typedef struct {
    uint32_t kind, rank;
    uint64_t stack;  /* a hash of the calls that allocated the block */
    uint64_t serial; /* rises in the order of allocation */
    uint64_t payload_size;
} riffle_heap_entry;

/* Where a pointer may point, even to what has been freed. */
typedef struct {
    uint32_t high_halves[RIFFLE_HEAP_MOST_ZONES]; /* of addresses from 4 GiB up; 0 in a free place */
    uint64_t low_start, low_end;                  /* below that, for a program at a fixed address */
} riffle_heap_zones;

#endif
