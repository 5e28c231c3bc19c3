/* The store's files as they are written: whole or not at all, and outputs under the digest of their bytes. */
#include "common/command/failure.h"
#include "sweep/store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 1 << 16 };

object_writer object_begin(void)
{
    object_writer writer = {.path = store_scratch_path()};
    writer.file = open(writer.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (writer.file < 0)
        store_fail_to_write(writer.path);
    return writer;
}

void object_append(object_writer *writer, const void *bytes, size_t size)
{
    riffle_digest_add(&writer->digest, bytes, size);
    writer->size += size;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(writer->file, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            store_fail_to_write(writer->path);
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
            fail("cannot read %s: %s", path, strerror(errno));
        if (got == 0)
            return;
        object_append(writer, buffer, (size_t)got);
        done += (uint64_t)got;
    }
}

static void move_into_place(object_writer *writer, const char *path, bool keeps_existing)
{
    if (close(writer->file) != 0)
        store_fail_to_write(path);
    if (keeps_existing && access(path, F_OK) == 0)
        unlink(writer->path);
    else if (rename(writer->path, path) != 0)
        store_fail_to_write(path);
    free(writer->path);
}

object_name object_end(object_writer *writer)
{
    object_name name;
    riffle_digest_format(name.text, &writer->digest);
    char *path = store_path("objects/%s", name.text);
    move_into_place(writer, path, true);
    free(path);
    return name;
}

static void digest_file(riffle_digest *digest, FILE *file)
{
    char buffer[COPY_SIZE];
    for (size_t got; (got = fread(buffer, 1, sizeof buffer, file)) > 0;)
        riffle_digest_add(digest, buffer, got);
}

object_name object_adopt(const char *path)
{
    chmod(path, S_IRUSR | S_IWUSR);
    FILE *file = fopen(path, "rbe");
    if (!file)
        fail("cannot read %s: %s", path, strerror(errno));
    object_writer writer = {.path = format_text("%s", path), .file = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0)};
    digest_file(&writer.digest, file);
    fclose(file);
    return object_end(&writer);
}

void store_write(const char *path, const void *bytes, size_t size)
{
    object_writer writer = object_begin();
    object_append(&writer, bytes, size);
    move_into_place(&writer, path, false);
}

void object_drop_all_but(const json_t *used)
{
    char *path = store_path("objects");
    DIR *listing = opendir(path);
    object_name name;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (object_name_parse(&name, entry->d_name) && !json_object_get(used, name.text))
            unlinkat(dirfd(listing), name.text, 0);
    if (listing)
        closedir(listing);
    free(path);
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

FILE *object_open(const object_name *name, uint64_t *size)
{
    char *path = store_path("objects/%s", name->text);
    FILE *file = fopen(path, "rbe");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        fail("cannot read %s: %s", path, strerror(errno));
    free(path);
    if (size)
        *size = (uint64_t)status.st_size;
    return file;
}

void object_verify(const object_name *name)
{
    FILE *file = object_open(name, NULL);
    object_name found = object_name_of(file);
    fclose(file);
    if (strcmp(found.text, name->text) != 0)
        fail("%s is damaged: its contents no longer match its name", store_path("objects/%s", name->text));
}
