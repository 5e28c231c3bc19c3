/* What a front end tells an inspection: see interposer/abi/inspection_format.h. */
#ifndef RIFFLE_INSPECTION_INSPECTION_H
#define RIFFLE_INSPECTION_INSPECTION_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { RIFFLE_VISIT_REGION, RIFFLE_VISIT_CALL, RIFFLE_VISIT_THREADS } riffle_visit_kind;

/* A region's front end calls the three below in the core, and leaves this much of its stack unused, since a
 * page of the program's frames may be made read-only. */
enum { RIFFLE_INSPECTION_STACK_GAP = 8192 };

bool riffle_inspection_wants(uint64_t site);

/* The same for a region, which must ask at each of its visits. */
bool riffle_inspection_wants_region(uint64_t site, bool is_nested);

/* `code` is the site's. */
void riffle_inspection_begin_visit(riffle_visit_kind kind, const void *code);

/* While every thread of the team waits. These two may end the process. */
void riffle_inspection_pass_barrier(void);
void riffle_inspection_end_visit(void);

/* The critical sections and locks that this thread is in. */
extern _Thread_local int32_t riffle_inspection_locks_held;

#endif
