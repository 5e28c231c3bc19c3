/* What programs do with files, chosen by the argument. Each prints what it sees, to be compared with a plain
 * run. */
#include "../../../programs/cases.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <linux/openat2.h>
#include <mqueue.h>
#include <netinet/in.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SHOW(call) (errno = 0, printf("%s: %s\n", #call, (call) ? "yes" : strerror(errno)))

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

static void change_the_tree(void)
{
    mkdir("tree/made", 0777);
    put("tree/made/x", "1");
    put("tree/fresh", "22");
    SHOW(symlink("made", "tree/link") == 0 && symlink("nothing", "tree/broken") == 0 &&
         unlink("tree/leaf") == 0);
}

static char lines[64][256];
static size_t line_count;

static void print_sorted_lines(void)
{
    qsort(lines, line_count, sizeof *lines, (__compar_fn_t)strcmp);
    for (size_t i = 0; i < line_count; i++)
        puts(lines[i]);
    line_count = 0;
}

static int note_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    snprintf(lines[line_count++], sizeof *lines, "%s %d %d %d %ld %d", path, type, place->base, place->level,
             type == FTW_F ? status->st_size : 0, access(path + place->base, F_OK));
    return 0;
}

static int skip_made(const char *path, const struct stat *status, int type, struct FTW *place)
{
    note_entry(path, status, type, place);
    return strcmp(path + place->base, "made") == 0 ? FTW_SKIP_SUBTREE : FTW_CONTINUE;
}

static int note_simply(const char *path, const struct stat *status, int type)
{
    return note_entry(path, status, type, &(struct FTW){0, 0});
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void print_walk(int options)
{
    FTS *walk = fts_open((char *[]){"tree/", "absent", "./kept", NULL}, options, by_name);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        printf("%s '%s' %d %d %d:", entry->fts_path, entry->fts_name, entry->fts_level, entry->fts_info,
               entry->fts_info == FTS_F && access(entry->fts_accpath, R_OK) == 0);
        for (FTSENT *child = entry->fts_info == FTS_D && options & FTS_PHYSICAL ? fts_children(walk, 0) : NULL;
             child; child = child->fts_link)
            printf(" %s", child->fts_name);
        puts("");
        if (options & FTS_LOGICAL && entry->fts_info == FTS_D && strcmp(entry->fts_name, "made") == 0)
            fts_set(walk, entry, FTS_SKIP);
    }
    fts_close(walk);
}

static void walks(void)
{
    change_the_tree();
    static const int flags[] = {FTW_PHYS, FTW_PHYS | FTW_DEPTH, FTW_PHYS | FTW_CHDIR | FTW_MOUNT};
    for (size_t i = 0; i < 3; i++)
        SHOW(nftw("tree/", note_entry, 8, flags[i]) == 0), print_sorted_lines();
    SHOW(nftw("tree", skip_made, 8, FTW_PHYS | FTW_ACTIONRETVAL) == 0), print_sorted_lines();
    SHOW(ftw("tree/link", note_simply, 8) == 0), print_sorted_lines();
    SHOW(nftw("tree/leaf", note_entry, 8, 0) == 0);
    print_walk(FTS_PHYSICAL | FTS_NOCHDIR);
    print_walk(FTS_LOGICAL);

    struct dirent **names;
    for (int count = scandirat(AT_FDCWD, "tree", &names, NULL, alphasort), i = 0; i < count; i++)
        printf("%s %d\n", names[i]->d_name, names[i]->d_type);
    glob_t found;
    SHOW(glob("tree/*/*", 0, NULL, &found) == 0 && found.gl_pathc == 2);
    DIR *stream = opendir("tree");
    REQUIRE(readdir(stream));
    long place = telldir(stream), count = 0;
    char *second = strdup(readdir(stream)->d_name);
    seekdir(stream, place);
    SHOW(strcmp(readdir(stream)->d_name, second) == 0);
    put("tree/late", "");
    for (rewinddir(stream); readdir(stream);)
        count++;
    printf("%ld names\n", count);
    free(second);
    closedir(stream);
}

static void looks_at_what_it_made(void)
{
    char text[4096] = "";
    struct statvfs disk;
    struct stat status;
    volatile size_t room = sizeof text;
    change_the_tree();
    SHOW(statvfs("tree/made", &disk) == 0 && pathconf("tree/made/x", _PC_NAME_MAX) > 0);
    SHOW(ftok("tree/made/x", 1) != -1 && euidaccess("tree/fresh", W_OK) == 0);
    SHOW(readlink("tree/link", text, room) == 4 && realpath("tree/link/x", text) &&
         strstr(text, "/tree/made/x"));
    SHOW(freopen("tree/fresh", "r", stdin) && getchar() == '2' && freopen("tree/again", "w", stderr));
    SHOW(fopen("tree/wide", "w,ccs=UTF-8") && stat("tree/wide", &status) == 0);
    SHOW(syscall(SYS_openat2, AT_FDCWD, "tree/second", &(struct open_how){O_WRONLY | O_CREAT, 0600, 0}, 24) >=
         0);
    snprintf(text, sizeof text, "/proc/self/fd/%d", open("tree", O_TMPFILE | O_WRONLY, 0600));
    SHOW(linkat(AT_FDCWD, text, AT_FDCWD, "tree/named", AT_SYMLINK_FOLLOW) == 0 && tmpfile());
    SHOW(chdir("tree/made") == 0);
    char *here = get_current_dir_name();
    printf("%s %.*s\n", here, (int)readlink("/proc/self/cwd", text, room), text);
    free(here);
}

static void changes_without_opening(void)
{
    struct stat status = {0};
    struct timeval times[] = {{1000, 0}, {2000, 0}};
    SHOW(lchmod("kept", 0600) == 0 && stat("kept", &status) == 0 && status.st_mode == (S_IFREG | 0600));
    SHOW(lutimes("linked", times) == 0 && lstat("linked", &status) == 0 && status.st_mtime == 2000);
    SHOW(futimes(open("input", O_RDONLY), times) == 0 && stat("input", &status) == 0 &&
         status.st_mtime == 2000);
    SHOW(lsetxattr("tree/leaf", "user.x", "1", 1, 0) == 0 && getxattr("tree/leaf", "user.x", NULL, 0) == 1);
    SHOW(fchmod(open("sub", O_RDONLY), 0700) == 0 && stat("sub", &status) == 0 &&
         status.st_mode == (S_IFDIR | 0700));
    SHOW(rename("sub", "moved") == 0 && access("moved/inner", R_OK) == 0 && stat("moved", &status) == 0);
    printf("%o\n", status.st_mode);
}

static void watches(void)
{
    _Alignas(struct inotify_event) char bytes[512];
    int watcher = inotify_init();
    SHOW(inotify_add_watch(watcher, "tree", IN_CLOSE_WRITE) >= 0 &&
         inotify_add_watch(watcher, "kept", IN_MODIFY) >= 0);
    put("tree/fresh", "1");
    SHOW(read(watcher, bytes, sizeof bytes) > 0 && strcmp(((struct inotify_event *)bytes)->name, "fresh") == 0);
    put("kept", "1");
    SHOW(read(watcher, bytes, sizeof bytes) > 0);
}

static void talks_through_sockets(void)
{
    struct sockaddr_un server = {AF_UNIX, "tree/server"}, client = {AF_UNIX, "client"}, named;
    int listener = socket(AF_UNIX, SOCK_DGRAM, 0), talker = socket(AF_UNIX, SOCK_DGRAM, 0);
    socklen_t size = sizeof named;
    char byte;
    SHOW(bind(listener, &server, sizeof server) == 0 && bind(talker, &client, sizeof client) == 0);
    SHOW(bind(socket(AF_UNIX, SOCK_DGRAM, 0), &server, sizeof server) == 0);
    SHOW(getsockname(listener, &named, &size) == 0 && printf("%s %u\n", named.sun_path, size));
    SHOW(sendto(talker, "?", 1, 0, &server, sizeof server) == 1);
    size = sizeof named;
    SHOW(recvfrom(listener, &byte, 1, 0, &named, &size) == 1 && sendto(listener, "!", 1, 0, &named, size) == 1);
    SHOW(connect(talker, &server, sizeof server) == 0 && read(talker, &byte, 1) == 1 && byte == '!');
}

static void sends_a_message(void)
{
    struct sockaddr_un server = {AF_UNIX, "tree/server"};
    struct msghdr message = {&server, sizeof server, &(struct iovec){"?", 1}, 1, NULL, 0, 0};
    int listener = socket(AF_UNIX, SOCK_DGRAM, 0);
    SHOW(bind(listener, &server, sizeof server) == 0 && sendmsg(listener, &message, 0) == 1);
}

static void listens_on_a_fixed_name(void)
{
    struct sockaddr_un address = {AF_UNIX, ""};
    const char *name = getenv("NAME");
    REQUIRE(name);
    strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
    SHOW(bind(socket(AF_UNIX, SOCK_STREAM, 0), &address, sizeof address) == 0);
    usleep(50000);
}

/* It leaves them all behind. */
static void makes_shared_objects(void)
{
    const char *name = getenv("NAME");
    REQUIRE(name);
    key_t key = ftok("kept", 1);
    SHOW(shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600) >= 0 && shm_open(name, O_RDONLY, 0) >= 0);
    SHOW(sem_open(name, O_CREAT | O_EXCL, 0600, 1) != SEM_FAILED && sem_open(name, 0) != SEM_FAILED);
    SHOW(mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, NULL) >= 0 && mq_open(name, O_RDONLY) >= 0);
    SHOW(shmget(key, 4321, IPC_CREAT | IPC_EXCL | 0600) >= 0 && shmget(key, 0, 0) >= 0);
    SHOW(semget(key, 1, IPC_CREAT | IPC_EXCL | 0600) >= 0 && msgget(key, IPC_CREAT | IPC_EXCL | 0600) >= 0);
    fflush(stdout);
    if (getenv("STAYS"))
        pause();
}

static void locks(void)
{
    static const char *const paths[] = {"kept", "sub"};
    for (size_t i = 0; i < 2; i++) {
        int first = open(paths[i], O_RDONLY), second = open(paths[i], O_RDONLY);
        SHOW(flock(first, LOCK_SH | LOCK_NB) == 0 && flock(second, LOCK_SH | LOCK_NB) == 0);
        SHOW(flock(first, LOCK_EX | LOCK_NB) == 0);
        SHOW(flock(second, LOCK_UN) == 0 && flock(first, LOCK_EX | LOCK_NB) == 0);
        SHOW(flock(second, LOCK_SH | LOCK_NB) == 0);
        usleep(20000);
        SHOW(close(first) == 0 && flock(second, LOCK_EX) == 0);
    }
    SHOW(lockf(open("input", O_RDWR), F_TLOCK, 0) == 0);
}

static void spawn_and_wait(const char *script, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes)
{
    pid_t child;
    fflush(stdout);
    errno = posix_spawnp(&child, "sh", actions, attributes, (char *[]){"sh", "-c", (char *)script, NULL},
                         (char *[]){NULL});
    printf("%s\n", errno ? strerror(errno) : waitpid(child, NULL, 0) == child ? "ended" : "lost");
}

static void starts_others(void)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    change_the_tree();
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, 7);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "kept", O_WRONLY | O_TRUNC, 0);
    posix_spawn_file_actions_addchdir_np(&actions, "tree/made");
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "x", O_RDONLY, 0);
    posix_spawn_file_actions_addfchdir_np(&actions, open(".", O_RDONLY));
    posix_spawn_file_actions_addclose(&actions, STDERR_FILENO);
    spawn_and_wait("/bin/cat; /bin/cat kept >&7", &actions, NULL);
    posix_spawn_file_actions_addopen(&actions, 8, "tree/leaf", O_RDONLY, 0);
    spawn_and_wait("echo unreachable >&7", &actions, NULL);

    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    signal(SIGUSR1, SIG_IGN);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    spawn_and_wait("kill -0 -$$ && echo leads a group; kill -USR1 $$; echo survives", NULL, &attributes);

    put("tree/tool", "#!/bin/sh -e\necho $0 $1 > input; /bin/cat input");
    put("tree/old-tool", "echo $0 has no first line");
    chmod("tree/tool", 0755), chmod("tree/old-tool", 0755);
    clearenv();
    fflush(stdout);
    SHOW(system("tree/tool system") == 0 && pclose(popen("tree/tool popen", "w")) == 0);
    setenv("PATH", "sub:tree", 1);
    fflush(stdout);
    if (fork() == 0)
        _exit(execlp("old-tool", "old-tool", NULL));
    wait(NULL);
    execle("tree/tool", "tool", "execle", NULL, (char *[]){NULL});
}

static void *write_with_all_blocked(void *unused)
{
    sigset_t all, kept;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    SHOW(tmpfile() && freopen("kept", "w", stderr));
    pthread_sigmask(SIG_SETMASK, NULL, &kept);
    SHOW(sigismember(&kept, SIGSYS));
    return unused;
}

static volatile sig_atomic_t caught;

static void count_signal(int number)
{
    caught += number == SIGSYS;
}

static void keeps_the_guards_signal(void)
{
    pthread_t thread;
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGSYS);
    SHOW(signal(SIGSYS, count_signal) == SIG_DFL && tmpfile() && caught == 0);
    SHOW(raise(SIGSYS) == 0 && caught == 1);
    SHOW(sigprocmask(SIG_BLOCK, &one, NULL) == 0 && raise(SIGSYS) == 0 && caught == 1);
    SHOW(sigprocmask(SIG_UNBLOCK, &one, NULL) == 0 && caught == 2);
    pthread_create(&thread, NULL, write_with_all_blocked, NULL);
    pthread_join(thread, NULL);
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(walks);
    RUN_IF_NAMED(looks_at_what_it_made);
    RUN_IF_NAMED(changes_without_opening);
    RUN_IF_NAMED(watches);
    RUN_IF_NAMED(talks_through_sockets);
    RUN_IF_NAMED(sends_a_message);
    RUN_IF_NAMED(listens_on_a_fixed_name);
    RUN_IF_NAMED(makes_shared_objects);
    RUN_IF_NAMED(locks);
    RUN_IF_NAMED(starts_others);
    RUN_IF_NAMED(keeps_the_guards_signal);
    return 8;
}
