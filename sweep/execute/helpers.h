/* Riffle's side of the helpers that read containers: see sweep/formats/readers/containers.h. */
#ifndef RIFFLE_EXECUTE_HELPERS_H
#define RIFFLE_EXECUTE_HELPERS_H

#include "sweep/execute/decoder.h"
#include "sweep/execute/members.h"
#include "sweep/formats/readers/containers.h"

/* Starts as all zeros but for `process.is_cancelled`. It starts at its first file, and serves any number. */
typedef struct {
    decoder_process process;
    int requests;
} container_helper;

/* The first member of which the helper has said so, or NULL. The caller frees them all. */
typedef struct {
    char *left_out;
    char *undecoded, *needs;
} helper_remarks;

typedef enum { HELPER_HAS_READ, HELPER_MET_DAMAGE, HELPER_IS_MISSING } helper_outcome;

/* Unless it has read the file, the problem says why; but it need not once the collector's budget is spent. */
helper_outcome helper_ask(container_helper *helper, container_kind kind, const object_writer *file,
                          member_collector *into, helper_remarks *remarks, problem *found);
void helper_stop(container_helper *helper);

#endif
