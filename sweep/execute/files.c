#include "sweep/execute/files.h"

#include "sweep/execute/view.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

file_names files_expect(const sweep_options *options)
{
    file_names names = {.working_directory = resolve(".")};
    FOR_EACH(output, options->outputs)
        LIST_ADD(names.named, (named_file){output, resolve(output->path)});
    return names;
}

void files_forget(file_names *names)
{
    FOR_EACH(each, names->named)
        free(each->absolute);
    free(names->named.items);
    free(names->working_directory);
}

/* Caches, profiles, and what runtimes share while they run. `name` is absolute, or starts at the working
 * directory. */
static bool is_scratch(const char *name, const char *absolute)
{
    static const char *const patterns[] = {"*/__pycache__/*",
                                           "*.pyc",
                                           "*/.nv/*",
                                           "*/.cache/*",
                                           "*/.triton/*",
                                           "*/.cupy/*",
                                           "*/.ccache/*",
                                           "*/torchinductor_*/*",
                                           "*.gcda",
                                           "*.profraw",
                                           "*/gmon.out",
                                           "*/__KMP_*",
                                           "*/ompi.*",
                                           "*/hsperfdata_*",
                                           "*/.pytest_cache/*",
                                           "*/.hypothesis/*",
                                           "*/.coverage",
                                           "*/.coverage.*",
                                           "*/Testing/Temporary/CTest*.txt"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return name == absolute && fnmatch(RIFFLE_VIEW_SHARED_MEMORY "/*", absolute, FNM_PATHNAME) == 0;
}

typedef struct {
    const output_file *given; /* by --output; or NULL */
    const char *name;         /* as the user would write it */
    bool is_scratch;
} file_name;

static file_name name_of(const file_names *names, const char *absolute)
{
    FOR_EACH(each, names->named)
        if (strcmp(each->absolute, absolute) == 0)
            return (file_name){each->file, each->file->path, false};
    size_t length = strlen(names->working_directory);
    bool is_inside = strncmp(absolute, names->working_directory, length) == 0 && absolute[length] == '/';
    return (file_name){NULL, is_inside ? absolute + length + 1 : absolute,
                       is_scratch(is_inside ? absolute + length : absolute, absolute)};
}

static bool has_mark(const char *view, const char *kind, const char *absolute)
{
    char *path = format_text("%s%s/%016" PRIx64, view, kind, riffle_view_key(absolute));
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    free(path);
    return exists;
}

static bool starts_with_file(const char *path, const char *start_path)
{
    enum { BLOCK_SIZE = 1 << 16 };
    char a[BLOCK_SIZE], b[BLOCK_SIZE];
    FILE *whole = fopen(path, "rbe"), *start = fopen(start_path, "rbe");
    bool is_same = whole && start;
    for (size_t size; is_same && (size = fread(a, 1, sizeof a, start)) > 0;)
        is_same = fread(b, 1, size, whole) == size && memcmp(a, b, size) == 0;
    if (whole)
        fclose(whole);
    if (start)
        fclose(start);
    return is_same;
}

enum { NO_RESULT = -1 };

/* Where in its file a result starts. A large file that was only appended to gives just that part. A copy that
 * has both the time and the contents of its original was never written; a write to a mapping may leave the
 * time. */
static off_t start_of_result(const FTSENT *entry, const char *absolute, const char *view)
{
    const struct stat *copy = entry->fts_statp;
    struct stat original;
    if (stat(absolute, &original) != 0 || !S_ISREG(original.st_mode) || copy->st_size < original.st_size)
        return 0;
    bool is_extended = has_mark(view, RIFFLE_VIEW_EXTENDED, absolute);
    bool seems_unwritten = copy->st_size == original.st_size &&
                           memcmp(&original.st_mtim, &copy->st_mtim, sizeof copy->st_mtim) == 0;
    if (!(is_extended || seems_unwritten) ||
        !(has_mark(view, RIFFLE_VIEW_HOLLOW, absolute) || starts_with_file(entry->fts_path, absolute)))
        return 0;
    return copy->st_size == original.st_size ? NO_RESULT : original.st_size;
}

/* A file that is whole, and on the store's file system, moves there. */
static object_writer hold_result(sweep_store *store, const char *path, off_t start, bool may_move)
{
    if (start == 0 && may_move)
        return object_hold(store, path);
    object_writer writer = object_begin(store);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    object_append_file(&writer, file, (uint64_t)start, UINT64_MAX, path);
    close(file);
    object_pause(&writer);
    return writer;
}

typedef struct {
    file_intake *intake;
    const file_names *names;
    const char *view;
    uint64_t size;
} file_visit;

static void collect(file_visit *visit, const FTSENT *entry, const char *absolute)
{
    run *into = visit->intake->into;
    file_name file = name_of(visit->names, absolute);
    if (file.is_scratch) {
        if (into->scratch_files.count == 0 && !starts_with(file.name, RIFFLE_VIEW_SHARED_MEMORY "/"))
            LIST_ADD(into->scratch_files, printable(file.name, strlen(file.name)));
        return;
    }
    if (!(entry->fts_statp->st_mode & S_IRUSR))
        chmod(entry->fts_path, S_IRUSR);
    off_t start = start_of_result(entry, absolute, visit->view);
    bool may_move =
        starts_with(entry->fts_path, visit->view) && !starts_with(absolute, RIFFLE_VIEW_SHARED_MEMORY "/");
    if (start != NO_RESULT && !intake_excludes(visit->intake, file.name, absolute))
        intake_add(visit->intake, file.name, absolute, file.given ? file.given->type : TYPE_UNSTATED,
                   hold_result(visit->intake->unpacker.store, entry->fts_path, start, may_move));
}

static void add_size(file_visit *visit, const FTSENT *entry, const char *absolute)
{
    struct stat original;
    off_t added = entry->fts_statp->st_size - (stat(absolute, &original) == 0 ? original.st_size : 0);
    visit->size += added > 0 ? (uint64_t)added : 0;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void visit_files(file_visit *visit, void (*each)(file_visit *, const FTSENT *, const char *))
{
    char *memory = view_memory_folder(visit->view);
    const char *folders[] = {visit->view, memory};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        char *files = format_text("%s" RIFFLE_VIEW_FILES, folders[i]);
        FTS *walk = need(fts_open((char *[]){files, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name));
        for (const FTSENT *entry; (entry = fts_read(walk));) {
            /* The run, once it has ended, may have left a directory closed. */
            if (entry->fts_info == FTS_D && each == collect && (entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU)
                chmod(entry->fts_path, S_IRWXU);
            if (entry->fts_info == FTS_F)
                each(visit, entry, entry->fts_path + strlen(files));
        }
        fts_close(walk);
        free(files);
    }
    free(memory);
}

uint64_t files_size(const char *view)
{
    file_visit visit = {.view = view};
    visit_files(&visit, add_size);
    return visit.size;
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

/* Naming the file says that the program only writes it. */
static void note_bare_changes(run *into, const file_names *names, const char *view)
{
    char *folder = format_text("%s" RIFFLE_VIEW_BARE, view), mark[PATH_MAX];
    DIR *marks = opendir(folder);
    for (const struct dirent *entry; marks && (entry = readdir(marks));) {
        ssize_t length = readlinkat(dirfd(marks), entry->d_name, mark, sizeof mark - 1);
        mark[length < 0 ? 0 : length] = '\0';
        const char *space = strstr(mark, " /");
        file_name file = space ? name_of(names, space + 1) : (file_name){.is_scratch = true};
        if (file.given || file.is_scratch)
            continue;
        char *gap =
            format_text("what %.*s reads: it changed '%s' by a system call of its own, and such a call would "
                        "not read what the run wrote; if that file is only a result, name it with --output",
                        (int32_t)(space - mark), mark, file.name);
        string_list_add_once(&into->gaps, printable(gap, strlen(gap)));
        free(gap);
    }
    if (marks)
        closedir(marks);
    free(folder);
}

void files_collect(file_intake *intake, const file_names *names, const char *view)
{
    visit_files(&(file_visit){intake, names, view, 0}, collect);
    note_bare_changes(intake->into, names, view);
}
