#include "sweep/execute/descriptors.h"

#include "interposer/abi/view_format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { READ_AFRESH, WRITTEN_IN_PRIVATE, REFUSED_PIPE, REFUSED_SOCKET } treatment;

typedef struct inherited_descriptor {
    int number, flags;
    treatment treatment;
    off_t offset, size; /* of what a run can read there */
} inherited_descriptor;

static void inspect(inherited_list *inherited, int number)
{
    struct stat status;
    int flags = fcntl(number, F_GETFL), access = flags & O_ACCMODE;
    if (fcntl(number, F_GETFD) != 0 || fstat(number, &status) != 0)
        return;
    bool is_file = S_ISREG(status.st_mode) || S_ISDIR(status.st_mode), is_pipe = S_ISFIFO(status.st_mode);
    if (!is_file && !is_pipe && !S_ISSOCK(status.st_mode) && !(isatty(number) && access != O_RDONLY))
        return;
    inherited_descriptor found = {number, flags, access == O_RDONLY ? READ_AFRESH : WRITTEN_IN_PRIVATE, 0, 0};
    if (S_ISSOCK(status.st_mode)) {
        found.treatment = REFUSED_SOCKET;
    } else if (is_pipe && access != O_WRONLY) {
        found.treatment = REFUSED_PIPE;
    } else if (is_file && access != O_WRONLY) {
        found.offset = lseek(number, 0, SEEK_CUR);
        found.size = status.st_size;
    }
    LIST_ADD(*inherited, found);
}

inherited_list descriptors_find_inherited(void)
{
    inherited_list inherited = {0};
    DIR *listing = opendir("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strtol(entry->d_name, NULL, 10) > STDERR_FILENO)
            inspect(&inherited, (int)strtol(entry->d_name, NULL, 10));
    if (listing)
        closedir(listing);
    return inherited;
}

static char *private_path(const char *view, int number)
{
    return format_text("%s" RIFFLE_VIEW_DESCRIPTORS "-%d", view, number);
}

static int open_afresh(const inherited_descriptor *original, const char *view)
{
    bool is_private = original->treatment == WRITTEN_IN_PRIVATE;
    char *path =
        is_private ? private_path(view, original->number) : format_text("/proc/self/fd/%d", original->number);
    int file = open(path, (original->flags & (O_ACCMODE | O_PATH)) | (is_private ? O_CREAT : 0) | O_CLOEXEC,
                    S_IRUSR | S_IWUSR);
    for (off_t copied = 0; file >= 0 && is_private && copied < original->size;)
        if (sendfile(file, original->number, &copied, (size_t)(original->size - copied)) <= 0)
            break;
    if (file >= 0) {
        lseek(file, original->offset, SEEK_SET);
        fcntl(file, F_SETFL, original->flags & O_APPEND);
    }
    free(path);
    return file;
}

/* Holds one byte and then ends, so that reading it shows. What is written to the socket shows at its other end.
 */
static keeper_descriptor open_decoy(const inherited_descriptor *original)
{
    int ends[2];
    bool is_pipe = original->treatment == REFUSED_PIPE;
    int32_t status =
        is_pipe ? pipe2(ends, O_CLOEXEC) : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    if (status != 0 || write(ends[1], "\n", 1) != 1)
        return (keeper_descriptor){original->number, -1, -1};
    if (is_pipe)
        close(ends[1]);
    else
        shutdown(ends[1], SHUT_WR);
    return (keeper_descriptor){original->number, ends[0], is_pipe ? -1 : ends[1]};
}

descriptor_list descriptors_open(const inherited_list *inherited, const char *view, problem *found)
{
    descriptor_list given = {0};
    FOR_EACH(original, *inherited) {
        LIST_ADD(given, original->treatment >= REFUSED_PIPE
                            ? open_decoy(original)
                            : (keeper_descriptor){original->number, open_afresh(original, view), -1});
        if (given.items[given.count - 1].file < 0)
            problem_set(found, "cannot give file descriptor %d to a run: %s", original->number,
                        strerror(errno));
    }
    return given;
}

static int32_t bytes_waiting(int file)
{
    int count = 0;
    return ioctl(file, FIONREAD, &count) == 0 ? count : 0;
}

void descriptors_close(descriptor_list *given, const inherited_list *inherited, problem *found)
{
    for (size_t i = 0; i < given->count; i++) {
        const keeper_descriptor *each = &given->items[i];
        treatment treated = inherited->items[i].treatment;
        if (treated >= REFUSED_PIPE && (bytes_waiting(each->file) == 0 || bytes_waiting(each->other_end) > 0))
            problem_set(
                found,
                "the program uses file descriptor %d, a %s that riffle inherited and cannot give to every "
                "run; save its data in a file, or put all of the command in a script",
                each->number, treated == REFUSED_PIPE ? "pipe" : "socket");
        close(each->file);
        close(each->other_end);
    }
    free(given->items);
}

void descriptors_collect(file_intake *intake, const inherited_list *inherited, const char *view)
{
    FOR_EACH(original, *inherited) {
        char *path = private_path(view, original->number),
             *name = format_text("file descriptor %d", original->number);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_size > 0 && !intake_excludes(intake, name, NULL))
            intake_add(intake, name, NULL, TYPE_UNSTATED, object_hold(intake->unpacker.store, path));
        free(path);
        free(name);
    }
}
