/* The store's files as they are written: whole or not at all. An object is a file that is named by the digest
 * of its bytes, so that equal outputs are stored once. Failures are kept in the store. */
#ifndef RIFFLE_STORE_OBJECTS_H
#define RIFFLE_STORE_OBJECTS_H

#include "sweep/model/run.h"
#include "sweep/store/store.h"

#include <stdio.h>

bool store_write(sweep_store *store, const char *path, const void *bytes, size_t size);

typedef struct {
    sweep_store *store;
    char *path;
    int file;
    riffle_digest digest;
    uint64_t size;
} object_writer;

object_writer object_begin(sweep_store *store);
void object_append(object_writer *writer, const void *bytes, size_t size);

/* Appends up to `size` bytes of an open file, fewer where it ends first. */
void object_append_file(object_writer *writer, int file, uint64_t offset, uint64_t size, const char *path);
object_name object_end(object_writer *writer);
void object_discard(object_writer *writer);

/* Closes its file until the next append, so that any number of objects can be written side by side. */
void object_pause(object_writer *writer);

/* Of bytes in memory, which cost no write where the store has them already. */
object_name object_add(sweep_store *store, const void *bytes, size_t size);
bool object_exists(const sweep_store *store, const object_name *name);

/* Moves a file of the store's file system among the scratch files, as a paused writer. */
object_writer object_hold(sweep_store *store, const char *path);

/* Of the rest of the file. */
object_name object_name_of(FILE *file);
bool object_name_parse(object_name *name, const char *text);

/* Never NULL: what cannot be read is empty. `size` may be NULL. */
FILE *object_open(sweep_store *store, const object_name *name, uint64_t *size);

#endif
