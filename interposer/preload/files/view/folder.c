#include "interposer/preload/files/view/folder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };
#define LIBRARIES "/libraries"

/* A Slurm step's ranks share these with its daemon, which is no part of the run. */
static const char *const launcher_variables[] = {"PMIX_DSTORE_21_BASE_PATH", "PMIX_DSTORE_ESH_BASE_PATH"};
#define LAUNCHER_FOLDERS (sizeof launcher_variables / sizeof *launcher_variables)

static atomic_bool has_started;
static char folder[PATH_MAX], memory_folder[NAME_MAX], scratch[PATH_MAX], sweep_parent[PATH_MAX];
static char launcher_folders[LAUNCHER_FOLDERS][PATH_MAX], files[PATH_MAX];
static const char *sweep_name;

/* The state is mapped over this page, so that the program's own mappings lie where they do in a replay. */
static _Alignas(PAGE) union {
    riffle_view_state state;
    char page[PAGE];
} shared;

const char *riffle_path_below(const char *path, const char *start)
{
    size_t length = strlen(start);
    return strncmp(path, start, length) == 0 && (path[length] == '/' || !path[length]) ? path + length : NULL;
}

int64_t riffle_path_make(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int32_t length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return length < PATH_MAX ? 0 : -ENAMETOOLONG;
}

size_t riffle_leading_dots(const char *path)
{
    size_t length = strcspn(path, "/");
    return length <= 2 && strncmp(path, "..", length) == 0 ? length : 0;
}

void riffle_path_go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

static void map_state(void)
{
    riffle_path_make(files, "%s" RIFFLE_VIEW_STATE, folder);
    int64_t file = RIFFLE_KERNEL(open, files, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return;
    riffle_kernel_call(
        SYS_mmap, (int64_t[]){(int64_t)&shared, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0});
    RIFFLE_KERNEL(close, file);
}

static void start(const char *given)
{
    riffle_path_make(folder, "%s", given);
    snprintf(memory_folder, sizeof memory_folder, RIFFLE_VIEW_SHARED_MEMORY "/" RIFFLE_VIEW_MEMORY_NAME "%s",
             basename(given));
    riffle_path_make(scratch, "%s", given);
    riffle_path_go_up(scratch);
    riffle_path_make(sweep_parent, "%s", scratch);
    riffle_path_go_up(sweep_parent);
    sweep_name = basename(sweep_parent);
    riffle_path_go_up(sweep_parent);
    for (size_t i = 0; i < LAUNCHER_FOLDERS; i++) {
        const char *path = getenv(launcher_variables[i]);
        if (path && RIFFLE_KERNEL(access, path, F_OK) == 0)
            riffle_path_make(launcher_folders[i], "%s", path);
    }
    map_state();
    riffle_path_make(files, "%s" RIFFLE_VIEW_FILES, folder);
}

/* A sanitizer may call before libc has an environment. The first call after that precedes every thread. */
bool riffle_view_is_active(void)
{
    if (!has_started && environ) {
        const char *given = getenv(RIFFLE_VIEW_VARIABLE);
        if (given)
            start(given);
        has_started = true;
    }
    return folder[0];
}

bool riffle_view_is_touched(void)
{
    static atomic_bool was_touched;
    if (!was_touched && RIFFLE_KERNEL(access, files, F_OK) == 0)
        was_touched = true;
    return was_touched;
}

const char *riffle_view_folder(void)
{
    return folder;
}

const char *riffle_view_folder_for(const char *seen)
{
    return riffle_path_below(seen, RIFFLE_VIEW_SHARED_MEMORY) ? memory_folder : folder;
}

riffle_view_state *riffle_view_shared_state(void)
{
    return &shared.state;
}

int64_t riffle_view_own_path(char path[PATH_MAX], const char *seen)
{
    const char *start = riffle_view_folder_for(seen);
    if (strlen(start) + sizeof RIFFLE_VIEW_FILES + strlen(seen) > PATH_MAX)
        return -ENAMETOOLONG;
    stpcpy(stpcpy(stpcpy(path, start), RIFFLE_VIEW_FILES), seen);
    return 0;
}

bool riffle_view_unmap(char *path)
{
    const char *inside = riffle_path_below(path, folder);
    inside = inside ? inside : riffle_path_below(path, memory_folder);
    const char *seen = inside ? riffle_path_below(inside, RIFFLE_VIEW_FILES) : NULL;
    if (seen)
        memmove(path, *seen ? seen : "/", strlen(seen) + 1 + !*seen);
    return seen;
}

bool riffle_view_is_exempt(const char *seen)
{
    for (size_t i = 0; i < LAUNCHER_FOLDERS; i++)
        if (launcher_folders[i][0] && riffle_path_below(seen, launcher_folders[i]))
            return true;
    return riffle_path_below(seen, scratch);
}

bool riffle_view_conceals(const char *seen, const char *name)
{
    if (strcmp(seen, sweep_parent) == 0 && (!name || strcmp(name, sweep_name) == 0))
        return true;
    return strcmp(seen, RIFFLE_VIEW_SHARED_MEMORY) == 0 &&
           (!name || strncmp(name, RIFFLE_VIEW_MEMORY_NAME, strlen(RIFFLE_VIEW_MEMORY_NAME)) == 0);
}

int64_t riffle_view_make_parents(char *path)
{
    bool is_in_memory = riffle_path_below(path, memory_folder);
    /* That is how every process learns that the view is touched. */
    if (is_in_memory)
        RIFFLE_KERNEL(mkdir, files, S_IRWXU);
    for (char *slash = path + strlen(is_in_memory ? memory_folder : folder); slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int64_t status = RIFFLE_KERNEL(mkdir, path, S_IRWXU);
        /* The program's umask must not shut the view out. */
        if (status == 0)
            RIFFLE_KERNEL(chmod, path, S_IRWXU);
        *slash = '/';
        if (status != 0 && status != -EEXIST)
            return status;
    }
    return 0;
}

char *riffle_view_mark_path(char path[PATH_MAX], const char *kind, const char *seen)
{
    riffle_path_make(path, "%s%s/%016" PRIx64, folder, kind, riffle_view_key(seen));
    return path;
}

bool riffle_view_has_mark(char path[PATH_MAX], const char *kind, const char *seen)
{
    struct stat status;
    return riffle_lstat(riffle_view_mark_path(path, kind, seen), &status) == 0;
}

int64_t riffle_view_add_mark(char path[PATH_MAX], const char *kind, const char *seen, const char *text)
{
    RIFFLE_TRY(riffle_view_make_parents(riffle_view_mark_path(path, kind, seen)));
    return RIFFLE_KERNEL(symlink, text, path);
}

void riffle_view_note_name(char spare[PATH_MAX], const char *seen)
{
    const char *extension = strstr(basename(seen), ".so");
    if (extension && (!extension[3] || extension[3] == '.'))
        riffle_view_add_mark(spare, LIBRARIES, "", seen);
}

bool riffle_view_has_libraries(char spare[PATH_MAX])
{
    return riffle_view_has_mark(spare, LIBRARIES, "");
}

riffle_view_lock riffle_view_take_lock(char spare[PATH_MAX])
{
    riffle_view_lock lock = {.mask = riffle_kernel_set_mask(RIFFLE_ALL_SIGNALS)};
    riffle_path_make(spare, "%s" RIFFLE_VIEW_STATE, folder);
    lock.file = RIFFLE_KERNEL(open, spare, O_RDWR | O_CLOEXEC);
    RIFFLE_KERNEL(flock, lock.file, LOCK_EX);
    return lock;
}

/* Closing is not enough: another thread may have forked meanwhile. */
void riffle_view_release_lock(riffle_view_lock lock)
{
    RIFFLE_KERNEL(flock, lock.file, LOCK_UN);
    RIFFLE_KERNEL(close, lock.file);
    riffle_kernel_set_mask(lock.mask);
}
