/* Makes a run's outputs of the files that it left. Each is decoded here, once, so that the rest of riffle sees
 * only texts and typed arrays, and a stored sweep needs neither the helpers nor the commands of --decode. */
#ifndef RIFFLE_EXECUTE_INTAKE_H
#define RIFFLE_EXECUTE_INTAKE_H

#include "sweep/execute/unpack.h"

#include <pthread.h>

/* What the files of earlier runs unpacked to. Starts as all zeros, and several threads may use it at once. */
typedef struct {
    pthread_mutex_t lock;
    void *tree; /* for tsearch */
    size_t members;
} unpacked_cache;

void unpacked_cache_free(unpacked_cache *cache);

/* For one run. The caller sets the first three, and in the end closes the unpacker. */
typedef struct {
    run *into;
    unpacked_cache *cache;
    file_unpacker unpacker;
    uint32_t remarks[REMARK_KINDS]; /* how many have been made */
} file_intake;

/* Whether --exclude names it, by either name. The run then lists it as ignored. */
bool intake_excludes(file_intake *intake, const char *name, const char *absolute);

/* Takes the file, which is paused. `type` is that of --output. */
void intake_add(file_intake *intake, const char *name, const char *absolute, value_type type,
                object_writer file);

#endif
