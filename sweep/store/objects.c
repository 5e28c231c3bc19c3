#include "sweep/store/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 1 << 16 };

object_writer object_begin(sweep_store *store)
{
    object_writer writer = {.store = store, .path = store_scratch_path(store)};
    writer.file = open(writer.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (writer.file < 0)
        store_fail_to_write(store, writer.path);
    return writer;
}

void object_append(object_writer *writer, const void *bytes, size_t size)
{
    riffle_digest_add(&writer->digest, bytes, size);
    writer->size += size;
    if (writer->file < 0)
        writer->file = open(writer->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    for (size_t done = 0; done < size && store_check(writer->store, NULL);) {
        ssize_t written = write(writer->file, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            store_fail_to_write(writer->store, writer->path);
        done += written < 0 ? 0 : (size_t)written;
    }
}

void object_append_file(object_writer *writer, int file, uint64_t offset, uint64_t size, const char *path)
{
    char buffer[COPY_SIZE];
    for (uint64_t done = 0; done < size;) {
        ssize_t got =
            pread(file, buffer, size - done < COPY_SIZE ? size - done : COPY_SIZE, (off_t)(offset + done));
        if (got < 0)
            store_fail(writer->store, "cannot read %s: %s", path, strerror(errno));
        if (got <= 0)
            return;
        object_append(writer, buffer, (size_t)got);
        done += (uint64_t)got;
    }
}

void object_pause(object_writer *writer)
{
    if (writer->file >= 0 && close(writer->file) != 0)
        store_fail_to_write(writer->store, writer->path);
    writer->file = -1;
}

void object_discard(object_writer *writer)
{
    if (!writer->path)
        return;
    object_pause(writer);
    unlink(writer->path);
    free(writer->path);
    writer->path = NULL;
}

static void move_into_place(object_writer *writer, const char *path, bool keeps_existing)
{
    object_pause(writer);
    if (!store_check(writer->store, NULL) || (keeps_existing && access(path, F_OK) == 0))
        unlink(writer->path);
    else if (rename(writer->path, path) != 0)
        store_fail_to_write(writer->store, path);
    free(writer->path);
}

object_name object_end(object_writer *writer)
{
    object_name name;
    riffle_digest_format(name.text, &writer->digest);
    char *path = store_path(writer->store, "objects/%s", name.text);
    move_into_place(writer, path, true);
    free(path);
    return name;
}

bool object_exists(const sweep_store *store, const object_name *name)
{
    char *path = store_path(store, "objects/%s", name->text);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

object_name object_add(sweep_store *store, const void *bytes, size_t size)
{
    riffle_digest digest = {0};
    object_name name;
    riffle_digest_add(&digest, bytes, size);
    riffle_digest_format(name.text, &digest);
    if (object_exists(store, &name))
        return name;
    object_writer writer = object_begin(store);
    object_append(&writer, bytes, size);
    return object_end(&writer);
}

bool store_write(sweep_store *store, const char *path, const void *bytes, size_t size)
{
    object_writer writer = object_begin(store);
    object_append(&writer, bytes, size);
    move_into_place(&writer, path, false);
    return store_check(store, NULL);
}

static void digest_file(riffle_digest *digest, FILE *file)
{
    char buffer[COPY_SIZE];
    for (size_t got; (got = fread(buffer, 1, sizeof buffer, file)) > 0;)
        riffle_digest_add(digest, buffer, got);
}

static FILE *open_or_empty(sweep_store *store, const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        store_fail(store, "cannot read %s: %s", path, strerror(errno));
    return file ? file : need(fmemopen("", 0, "r"));
}

object_writer object_hold(sweep_store *store, const char *path)
{
    chmod(path, S_IRUSR | S_IWUSR);
    object_writer writer = {.store = store, .path = store_scratch_path(store), .file = -1};
    if (rename(path, writer.path) != 0)
        store_fail(store, "cannot read %s: %s", path, strerror(errno));
    FILE *file = open_or_empty(store, writer.path);
    digest_file(&writer.digest, file);
    fclose(file);
    writer.size = writer.digest.length;
    return writer;
}

object_name object_name_of(FILE *file)
{
    riffle_digest digest = {0};
    object_name name;
    digest_file(&digest, file);
    riffle_digest_format(name.text, &digest);
    return name;
}

bool object_name_parse(object_name *name, const char *text)
{
    size_t length = sizeof name->text - 1;
    snprintf(name->text, sizeof name->text, "%.*s", (int32_t)length, text);
    return strspn(text, "0123456789abcdef") == length && !text[length];
}

FILE *object_open(sweep_store *store, const object_name *name, uint64_t *size)
{
    bool is_neighbours = store->neighbour && !object_exists(store, name);
    char *path = store_path(is_neighbours ? store->neighbour : store, "objects/%s", name->text);
    FILE *file = open_or_empty(store, path);
    struct stat status = {0};
    if (size && fstat(fileno(file), &status) != 0)
        store_fail(store, "cannot read %s: %s", path, strerror(errno));
    if (size)
        *size = (uint64_t)status.st_size;
    free(path);
    return file;
}
