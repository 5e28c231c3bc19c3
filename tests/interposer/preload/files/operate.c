/* Carries out the file operations that its arguments list, four words each, and prints what each gave.
 * The first argument says how: through `libc`, through `syscall`, or `bare`, by the instruction itself. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLOTS = 3, LONG_AGO = 1500000000 };

/* The note by which Go's linker marks its programs. */
#ifdef AS_GO
__asm__(".pushsection .note.go.buildid, \"a\", @note\n.long 4, 4, 4\n.ascii \"Go\\0\\0none\"\n.popsection");
#endif

static char way;
static int slots[SLOTS] = {-1, -1, -1};

static long by_number(long number, const long words[5])
{
    if (way == 's')
        return syscall(number, words[0], words[1], words[2], words[3], words[4]);
    register long fourth __asm__("r10") = words[3], fifth __asm__("r8") = words[4];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth), "r"(fifth)
                     : "rcx", "r11", "memory");
    errno = (int)-number;
    return number < 0 ? -1 : number;
}

#define WORDS(a, b, c, d, e, ...) (long)(a), (long)(b), (long)(c), (long)(d), (long)(e)
#define NUMBERED(name, ...) by_number(SYS_##name, (long[]){WORDS(__VA_ARGS__, 0, 0, 0, 0, 0)})
#define CALL(name, ...) (way == 'l' ? name(__VA_ARGS__) : NUMBERED(name, __VA_ARGS__))

/* riffle sees a bare call that only reads where it traces the program. */
#ifdef AS_GO
#define LOOK CALL
#else
#define LOOK(name, ...) (way == 's' ? NUMBERED(name, __VA_ARGS__) : name(__VA_ARGS__))
#endif

static void print_contents(int file)
{
    static unsigned long words[1 << 13];
    unsigned long digest = 0, size = 0;
    for (ssize_t got; memset(words, 0, sizeof words), (got = read(file, words, sizeof words)) > 0; size += got)
        for (ssize_t i = 0; i * 8 < got; i++)
            digest = digest * 1000003 + words[i];
    printf("%lu bytes x%lx ", size, digest);
}

static long print_status(long result, const struct stat *status)
{
    if (result == 0)
        printf("mode %o ", status->st_mode);
    if (result == 0 && !S_ISDIR(status->st_mode))
        printf("size %ld links %lu ", status->st_size, status->st_nlink);
    if (result == 0)
        printf("time %ld ", status->st_mtime < LONG_AGO ? status->st_mtime : 0);
    return result;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static long list(const char *path, char *names[64])
{
    long count = 0;
    int file = (int)LOOK(open, path, O_RDONLY | O_DIRECTORY);
    DIR *stream = file >= 0 && way != 's' ? fdopendir(file) : NULL;
    _Alignas(struct dirent64) char bytes[300] = {0};
    for (struct dirent *entry; stream && count < 64 && (entry = readdir(stream));)
        names[count++] = strdup(entry->d_name);
    for (long size; file >= 0 && !stream && (size = NUMBERED(getdents64, file, bytes, sizeof bytes)) > 0;)
        for (char *at = bytes; at < bytes + size && count < 64; at += ((struct dirent64 *)at)->d_reclen)
            names[count++] = strdup(((struct dirent64 *)at)->d_name);
    qsort(names, count, sizeof *names, by_name);
    if (file >= 0)
        stream ? closedir(stream) : close(file);
    return file < 0 ? -1 : count;
}

static long print_tree(const char *path, int depth)
{
    char *names[64] = {0}, text[4096] = "";
    struct stat status;
    printf("\n%s: ", path);
    if (print_status(LOOK(lstat, path, &status), &status) != 0)
        return -1;
    if (S_ISLNK(status.st_mode) && LOOK(readlink, path, text, sizeof text - 1) > 0)
        printf("to %s ", text);
    int file = S_ISREG(status.st_mode) ? (int)LOOK(open, path, O_RDONLY) : -1;
    if (file >= 0)
        print_contents(file), close(file);
    long count = S_ISDIR(status.st_mode) ? list(path, names) : 0;
    for (long i = 0; i < count; i++) {
        snprintf(text, sizeof text, "%s/%s", path, names[i]);
        if (names[i][0] != '.' && depth > 0)
            print_tree(text, depth - 1);
        free(names[i]);
    }
    return count;
}

static long open_file(int at, const char *path, int flags)
{
    return flags == O_RDONLY ? LOOK(openat, at, path, flags) : CALL(openat, at, path, flags, 0666);
}

static long write_and_close(long file, const char *text)
{
    if (file < 0)
        return -1;
    ssize_t written = write((int)file, text, strlen(text));
    close((int)file);
    return written;
}

static long write_mapping(const char *path)
{
    struct stat status;
    int file = (int)open_file(AT_FDCWD, path, O_RDWR);
    if (file < 0 || fstat(file, &status) != 0)
        return -1;
    char *bytes = status.st_size ? mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (bytes != MAP_FAILED)
        ++*bytes, munmap(bytes, 1);
    return close(file);
}

static long operate_on_slot(const char *verb, int *slot, const char *word, long number)
{
    char path[64];
    struct stat status;
    struct timespec times[] = {{number, 0}, {number, 0}};
    snprintf(path, sizeof path, "/dev/fd/%d", *slot);
    if (!strcmp(verb, "fopen"))
        return (*slot = (int)open_file(AT_FDCWD, word, (int)number)) < 0 ? -1 : 0;
    if (!strcmp(verb, "fwrite"))
        return write(*slot, word, strlen(word));
    if (!strcmp(verb, "fread"))
        return print_contents(*slot), 0;
    if (!strcmp(verb, "fstat"))
        return print_status(LOOK(fstat, *slot, &status), &status);
    if (!strcmp(verb, "fchmod"))
        return CALL(fchmod, *slot, number);
    if (!strcmp(verb, "ftruncate"))
        return CALL(ftruncate, *slot, number);
    if (!strcmp(verb, "futimens"))
        return way == 'l' ? futimens(*slot, times) : NUMBERED(utimensat, *slot, NULL, times);
    if (!strcmp(verb, "freopen"))
        return write_and_close(open_file(AT_FDCWD, path, O_WRONLY | O_APPEND), word);
    if (!strcmp(verb, "fwriteat"))
        return write_and_close(open_file(*slot, word, O_WRONLY | O_CREAT | O_TRUNC), "at");
    return !strcmp(verb, "funlinkat") ? CALL(unlinkat, *slot, word, 0) : fchdir(*slot);
}

static long operate(const char *verb, const char *path, const char *other, long number)
{
    struct stat status;
    struct timespec times[] = {{number, 0}, {number, 0}};
    char text[4096];
    if (verb[0] == 'f')
        return operate_on_slot(verb, &slots[path[0] - '0'], other, number);
    if (!strcmp(verb, "write"))
        return write_and_close(open_file(AT_FDCWD, path, (int)number), other);
    if (!strcmp(verb, "show"))
        return print_tree(path, (int)number);
    if (!strcmp(verb, "stat"))
        return print_status(LOOK(stat, path, &status), &status);
    if (!strcmp(verb, "access"))
        return LOOK(access, path, number);
    if (!strcmp(verb, "map"))
        return write_mapping(path);
    if (!strcmp(verb, "mkdir"))
        return CALL(mkdir, path, 0777);
    if (!strcmp(verb, "rmdir"))
        return CALL(rmdir, path);
    if (!strcmp(verb, "unlink"))
        return CALL(unlink, path);
    if (!strcmp(verb, "rename"))
        return CALL(renameat2, AT_FDCWD, path, AT_FDCWD, other, number);
    if (!strcmp(verb, "link"))
        return CALL(linkat, AT_FDCWD, path, AT_FDCWD, other, number);
    if (!strcmp(verb, "symlink"))
        return CALL(symlink, path, other);
    if (!strcmp(verb, "chmod"))
        return CALL(chmod, path, number);
    if (!strcmp(verb, "truncate"))
        return CALL(truncate, path, number);
    if (!strcmp(verb, "touch"))
        return CALL(utimensat, AT_FDCWD, path, times, 0);
    if (!strcmp(verb, "realpath"))
        return realpath(path, text) ? printf("%s ", text) : -1;
    return LOOK(chdir, path) == 0 && getcwd(text, sizeof text) ? printf("%s ", text) : -1;
}

int main(int count, char **words)
{
    way = words[1][0];
    for (char **step = words + 2; step + 4 <= words + count; step += 4) {
        printf("%s %s %s %s: ", step[0], step[1], step[2], step[3]);
        long result = operate(step[0], step[1], step[2], strtol(step[3], NULL, 10));
        puts(result < 0 ? strerrorname_np(errno) : "ok");
    }
    return 0;
}
