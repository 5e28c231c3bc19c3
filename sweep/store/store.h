/* The directory that holds a sweep; docs/format.md describes it. A process works on one store.
 *
 * Every file appears whole or not at all. A new sweep grows in a folder of its own until store_commit, so that
 * a sweep which cannot even start costs the user nothing. */
#ifndef RIFFLE_STORE_STORE_H
#define RIFFLE_STORE_STORE_H

#include "common/base/text.h"
#include "entropy/digest.h"

#include <jansson.h>
#include <stdio.h>

enum { STORE_FORMAT = 2 };

#define STORE_SCRATCH "riffle-scratch"

/* Refuses a directory that holds anything but a sweep, or that another sweep is using. */
void store_claim(const char *directory);

/* One of these two follows. The second turns to the sweep that was being made, or else to the one that was
 * committed, and returns its origin.json or NULL. */
void store_begin(json_t *description, const json_t *origin);
json_t *store_turn_to(bool is_uncommitted);

/* In place of all those, for a process that works for the one which has claimed the directory. */
void store_join(const char *directory);

/* Whether a commit would replace one. */
bool store_has_earlier_sweep(void);

/* Replaces any earlier sweep with the new one. */
void store_commit(void);

/* Removes the scratch files, and the new sweep too unless it was committed or spared. */
void store_close(void);
void store_spare_new_sweep(void);

/* Opens a stored sweep, and returns its description. */
json_t *store_open(const char *directory);

/* These two return an absolute path that the caller frees. Scratch files are never read back after a crash. */
PRINTF_LIKE(1) char *store_path(const char *format, ...);
char *store_scratch_path(void);

/* Within the directory itself, whichever sweep is open. */
PRINTF_LIKE(1) char *store_top_path(const char *format, ...);
void store_make_top_directory(const char *name);

/* Names errno, and the path as the user would know it. */
_Noreturn void store_fail_to_write(const char *path);

void store_write(const char *path, const void *bytes, size_t size);
void store_write_json(const char *path, const json_t *value);
json_t *store_read_json(const char *path);

/* These three take a name within the sweep. The last gives NULL where there is no such file. */
void store_make_directory(const char *name);
void store_keep_json(const char *name, const json_t *value);
json_t *store_read_optional(const char *name);

/* An object is named by the digest of its bytes, so equal outputs are stored once. */
typedef struct {
    char text[RIFFLE_DIGEST_TEXT_SIZE];
} object_name;

typedef struct {
    char *path;
    int file;
    riffle_digest digest;
    uint64_t size;
} object_writer;

object_writer object_begin(void);
void object_append(object_writer *writer, const void *bytes, size_t size);

/* Appends up to `size` bytes of an open file, fewer where it ends first. */
void object_append_file(object_writer *writer, int file, uint64_t offset, uint64_t size, const char *path);
object_name object_end(object_writer *writer);

/* Moves a scratch file into the store. */
object_name object_adopt(const char *path);

/* `used` has a key for each object to keep. */
void object_drop_all_but(const json_t *used);

/* Of the rest of the file. */
object_name object_name_of(FILE *file);
bool object_name_parse(object_name *name, const char *text);
FILE *object_open(const object_name *name, uint64_t *size);

/* Fails, naming the file, unless its bytes still have that digest. */
void object_verify(const object_name *name);

#endif
