#include "sweep/execute/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const output_file *file;
    char *absolute;
} named_file;

static LIST(named_file) named;
static char *working_directory;

/* The file, and even its directory, may not exist yet. */
static char *resolve(const char *path)
{
    char *start = format_text("%s%s", path[0] == '/' ? "/." : "./", path), *resolved;
    while (!(resolved = realpath(start, NULL)) && strchr(start + 1, '/'))
        *strrchr(start, '/') = '\0';
    const char *rest = strlen(start) < 2 ? path : path + strlen(start) - 2;
    char *absolute =
        format_text("%s%s%s", resolved && resolved[1] ? resolved : "", *rest && *rest != '/' ? "/" : "", rest);
    free(start);
    free(resolved);
    return absolute;
}

void files_expect(const sweep_options *options)
{
    working_directory = resolve(".");
    for (size_t i = 0; i < options->outputs.count; i++)
        LIST_ADD(named, (named_file){&options->outputs.items[i], resolve(options->outputs.items[i].path)});
}

/* Caches, profiles and locks that runtimes leave behind. */
static bool is_scratch(const char *path)
{
    static const char *const patterns[] = {"*/__pycache__/*", "*/.nv/*",   "*/.cache/*",
                                           "*.gcda",          "*.profraw", "*/gmon.out",
                                           "*/__KMP_*",       "*/ompi.*",  "*/hsperfdata_*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

/* A file opened for writing is copied with its time, which any write would change. */
static bool is_unwritten_copy(const struct stat *copy, const char *original_path)
{
    struct stat original;
    return stat(original_path, &original) == 0 && original.st_size == copy->st_size &&
           memcmp(&original.st_mtim, &copy->st_mtim, sizeof copy->st_mtim) == 0;
}

static void collect(run *into, const FTSENT *entry, const char *absolute)
{
    const output_file *given = NULL;
    for (size_t i = 0; i < named.count; i++)
        if (strcmp(named.items[i].absolute, absolute) == 0)
            given = named.items[i].file;
    size_t length = strlen(working_directory);
    bool is_inside = strncmp(absolute, working_directory, length) == 0 && absolute[length] == '/';
    const char *name = given ? given->path : is_inside ? absolute + length + 1 : absolute;
    if (given || !is_scratch(is_inside ? absolute + length : absolute))
        LIST_ADD(into->outputs, (run_output){.kind = OUTPUT_FILE,
                                             .name = printable(name, strlen(name)),
                                             .type = given ? given->type : TYPE_UNSTATED,
                                             .values = object_adopt(entry->fts_path)});
    else if (into->scratch_files.count == 0)
        LIST_ADD(into->scratch_files, printable(name, strlen(name)));
}

uint64_t files_size(const char *view)
{
    uint64_t size = 0;
    FTS *walk = need(fts_open((char *[]){(char *)view, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    for (const FTSENT *entry; (entry = fts_read(walk));)
        size += entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
    fts_close(walk);
    return size;
}

void files_append_rank_outputs(object_writer *output, const char *view, uint32_t ranks)
{
    for (uint32_t rank = 1; rank < ranks; rank++) {
        char *path = format_text("%s" RIFFLE_VIEW_RANKS "/%u", view, rank);
        int file = open(path, O_RDONLY | O_CLOEXEC);
        if (file >= 0) {
            object_append_file(output, file, 0, UINT64_MAX, path);
            close(file);
        }
        free(path);
    }
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

void files_collect(run *into, const char *view)
{
    char *files = format_text("%s" RIFFLE_VIEW_FILES "/", view);
    FTS *walk = need(fts_open((char *[]){(char *)view, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name));
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        bool is_written = entry->fts_info == FTS_F && starts_with(entry->fts_path, files);
        const char *absolute = entry->fts_path + (is_written ? strlen(files) - 1 : 0);
        if (is_written && into && !into->is_trial && !is_unwritten_copy(entry->fts_statp, absolute))
            collect(into, entry, absolute);
        /* The run may have made a directory read-only. */
        if (entry->fts_info == FTS_D)
            chmod(entry->fts_path, S_IRWXU);
        else
            remove(entry->fts_path);
    }
    fts_close(walk);
    free(files);
}
