/* Turns one file into its members, and the files among those into theirs. */
#ifndef RIFFLE_EXECUTE_UNPACK_H
#define RIFFLE_EXECUTE_UNPACK_H

#include "sweep/execute/helpers.h"
#include "sweep/model/options.h"

enum { MOST_NESTING = 16 };

typedef enum {
    REMARK_EXCLUDED, /* these two are no results */
    REMARK_PROVENANCE,
    REMARK_UNDECODED, /* it is compared as it is stored, for lack of a library */
    REMARK_GAP,       /* the same, for a fault of its own */
    REMARK_KINDS
} remark_kind;

typedef struct {
    remark_kind kind;
    char *member; /* "" for the file itself */
    char *cause;  /* of the last two kinds */
} file_remark;

/* It holds nothing of the file's name, so it serves for each file with the same bytes. */
typedef struct {
    LIST(run_output) members; /* with no `name`. A file that stays whole is one, with no `member` either */
    LIST(file_remark) remarks;
} unpacked_file;

void unpacked_file_free(unpacked_file *file);

/* For one thread. */
typedef struct {
    const sweep_options *options;
    sweep_store *store;
    const atomic_bool *is_cancelled;
    container_helper helpers[CONTAINER_KINDS];
} file_unpacker;

/* Takes the file, which is paused. `command` is that of --decode, or NULL. A stated type is that of what the
 * command prints, or else of the file, and no reader is tried on that. Once the sweep is ending, the result may
 * be wrong. */
unpacked_file unpack(file_unpacker *unpacker, object_writer file, const char *command, value_type type);
void unpacker_close(file_unpacker *unpacker);

#endif
