#include "sweep/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <regex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGING "riffle-incoming"
#define SCRATCH "riffle-scratch"

enum { COPY_SIZE = 1 << 16, OPEN_DIRECTORIES = 16 };

/* The description goes last, so a directory is known for a sweep for as long as it holds any part of one. */
static const char *const sweep_parts[] = {"summary.json", "report.html", "blame.json", "worst-orders",
                                          "runs",         "objects",     "sweep.json"};

/* Every path that riffle makes, and so may delete. */
/* clang-format off */
static const char own_paths[] =
    "^(" STAGING "/)?(sweep\\.json|summary\\.json|blame\\.json|report\\.html|objects(/[0-9a-f]{32})?|"
    "worst-orders(/(index\\.json|[0-9]+\\.txt))?|"
    "runs(/[a-z]+-[0-9]+(/(run\\.json|orders\\.bin|stdout|stderr))?)?)$|"
    "^" STAGING "$|^" SCRATCH "(/[0-9-]+(/.*)?)?$";
/* clang-format on */

static char *top, *root, *shown_name;
static bool made_top, has_earlier_sweep;
static regex_t own_path_pattern;

static _Noreturn void fail_to_write(const char *path)
{
    bool is_scratch = strstr(path, "/" SCRATCH) || strstr(path, "/" STAGING);
    fail("cannot write %s%s: %s", is_scratch ? "in " : "", is_scratch ? shown_name : path, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_from_top(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", top, name);
    nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

static int refuse_if_foreign(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    if (walk->level == 0)
        return 0;
    const char *inside = path + strlen(top) + (top[1] != '\0');
    bool is_ours = regexec(&own_path_pattern, inside, 0, NULL, 0) == 0 &&
                   !(kind == FTW_SL && walk->level == 1) &&
                   (has_earlier_sweep || strncmp(inside, "riffle-", strlen("riffle-")) == 0);
    if (!is_ours)
        fail("'%s' holds '%s', which is not part of a sweep; nothing was changed. Choose another --dir",
             shown_name, inside);
    return 0;
}

/* NULL where the directory has no description of a sweep. */
static json_t *read_description(json_error_t *error)
{
    char *path = format_text("%s/sweep.json", top);
    json_t *description = json_load_file(path, 0, error);
    free(path);
    json_int_t format = json_integer_value(json_object_get(description, "riffle_sweep"));
    if (format > STORE_FORMAT)
        fail("'%s' holds a sweep of format %lld, from a newer riffle", shown_name, format);
    if (description && format < 1) {
        snprintf(error->text, sizeof error->text, "it is not riffle's");
        json_decref(description);
        return NULL;
    }
    return description;
}

static void make_directory(const char *path)
{
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        fail_to_write(path);
}

static void make_with_parents(const char *directory)
{
    char *path = format_text("%s/", directory);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        make_directory(path);
        *slash = '/';
    }
    free(path);
}

/* The lock lasts as long as this process, and a file system with no locks goes without. */
static void claim(const char *directory)
{
    shown_name = format_text("%s", directory);
    top = realpath(directory, NULL);
    int handle = top ? open(top, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (handle < 0)
        fail("cannot use '%s' as a sweep's directory: %s", directory, strerror(errno));
    if (flock(handle, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        fail("another riffle is using '%s'", directory);
    on_failure(store_close);
}

static void make_in_top(const char *name)
{
    char *path = format_text("%s/%s", top, name);
    make_directory(path);
    free(path);
}

void store_create(const char *directory, json_t *description)
{
    made_top = access(directory, F_OK) != 0;
    if (made_top)
        make_with_parents(directory);
    claim(directory);

    json_error_t error;
    json_t *earlier = read_description(&error);
    has_earlier_sweep = earlier;
    json_decref(earlier);
    regcomp(&own_path_pattern, own_paths, REG_EXTENDED | REG_NOSUB);
    if (nftw(top, refuse_if_foreign, OPEN_DIRECTORIES, FTW_PHYS) != 0)
        fail("cannot read '%s': %s", directory, strerror(errno));
    regfree(&own_path_pattern);

    root = format_text("%s/" STAGING, top);
    remove_from_top(STAGING);
    remove_from_top(SCRATCH);
    make_in_top(STAGING);
    make_in_top(STAGING "/objects");
    make_in_top(STAGING "/runs");
    json_object_set_new(description, "riffle_sweep", json_integer(STORE_FORMAT));
    store_keep_json("sweep.json", description);
}

bool store_has_earlier_sweep(void)
{
    return has_earlier_sweep;
}

void store_commit(void)
{
    for (size_t i = 0; i < COUNT_OF(sweep_parts); i++)
        remove_from_top(sweep_parts[i]);
    for (size_t i = COUNT_OF(sweep_parts); i-- > 0;) {
        char *from = store_path("%s", sweep_parts[i]), *to = format_text("%s/%s", top, sweep_parts[i]);
        if (rename(from, to) != 0 && errno != ENOENT)
            fail_to_write(to);
        free(from);
        free(to);
    }
    root[strlen(top)] = '\0';
}

void store_close(void)
{
    if (!root)
        return;
    remove_from_top(SCRATCH);
    remove_from_top(STAGING);
    if (made_top)
        rmdir(top);
}

json_t *store_open(const char *directory)
{
    claim(directory);
    json_error_t error;
    json_t *description = read_description(&error);
    if (!description)
        fail("'%s' holds no readable sweep: sweep.json: %s", directory, error.text);
    root = top;
    return description;
}

char *store_path(const char *format, ...)
{
    char name[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return format_text("%s/%s", root, name);
}

char *store_scratch_path(void)
{
    static _Atomic uint32_t used;
    static atomic_bool is_made;
    if (!is_made)
        make_in_top(SCRATCH);
    is_made = true;
    return format_text("%s/" SCRATCH "/%d-%u", top, getpid(), used++);
}

object_writer object_begin(void)
{
    object_writer writer = {.path = store_scratch_path()};
    writer.file = open(writer.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (writer.file < 0)
        fail_to_write(writer.path);
    return writer;
}

void object_append(object_writer *writer, const void *bytes, size_t size)
{
    riffle_digest_add(&writer->digest, bytes, size);
    writer->size += size;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(writer->file, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            fail_to_write(writer->path);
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
        fail_to_write(path);
    if (keeps_existing && access(path, F_OK) == 0)
        unlink(writer->path);
    else if (rename(writer->path, path) != 0)
        fail_to_write(path);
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
    chmod(path, 0644);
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

void store_write_json(const char *path, const json_t *value)
{
    char *text = need(json_dumps(value, JSON_INDENT(1)));
    size_t length = strlen(text);
    text[length] = '\n';
    store_write(path, text, length + 1);
    free(text);
}

json_t *store_read_json(const char *path)
{
    json_error_t error;
    json_t *value = json_load_file(path, 0, &error);
    if (!value)
        fail("%s is damaged: %s", path, error.text);
    return value;
}

void store_make_directory(const char *name)
{
    char *path = store_path("%s", name);
    make_directory(path);
    free(path);
}

void store_keep_json(const char *name, const json_t *value)
{
    char *path = store_path("%s", name);
    store_write_json(path, value);
    free(path);
}

json_t *store_read_optional(const char *name)
{
    char *path = store_path("%s", name);
    json_t *value = access(path, F_OK) == 0 ? store_read_json(path) : NULL;
    free(path);
    return value;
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
    riffle_digest digest = {0};
    char found[RIFFLE_DIGEST_TEXT_SIZE];
    digest_file(&digest, file);
    fclose(file);
    riffle_digest_format(found, &digest);
    if (strcmp(found, name->text) != 0)
        fail("%s/objects/%s is damaged: its contents no longer match its name", shown_name, name->text);
}
