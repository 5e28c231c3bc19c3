/* The build and the inputs that a sweep was made with, so that a colleague can tell whether theirs are the
 * same. */
#ifndef RIFFLE_MODEL_PROVENANCE_H
#define RIFFLE_MODEL_PROVENANCE_H

#include "common/base/text.h"

/* Of an id, in a replay line. */
enum { SHORT_ID_LENGTH = 10 };

/* A file below the working directory has a relative path. */
typedef struct {
    char *path;
    char *build_id;        /* NULL where the linker wrote none */
    char *digest;          /* of the whole file; only where it has no build id */
    string_list compilers; /* each with its flags, where the binary records them */
} built_file;

typedef struct {
    char *path;
    uint64_t bytes;
    char *digest; /* NULL for a very large file */
} input_file;

/* Owns all that it points to. */
typedef struct {
    LIST(built_file) binaries; /* the program first */
    LIST(input_file) inputs;
    uint64_t more_binaries, more_inputs; /* past the limits */
    char *replay_options;                /* such as "--build app=1f2e3d4c5b"; may be NULL */
} provenance;

void provenance_free(provenance *origin);

#endif
