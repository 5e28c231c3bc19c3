#include "interposer/preload/files/stand_ins.h"

#include "interposer/preload/base/detector.h"

int64_t riffle_files_result(int64_t result)
{
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

static int64_t make(riffle_call *call)
{
    int64_t result = call->kind->before(call);
    if (result != RIFFLE_CALL_GOES_ON)
        return result;
    /* It alone has six arguments, and the guard lets it be. */
    result = call->number == SYS_sendto ? riffle_kernel_call(call->number, call->arguments)
                                        : riffle_kernel_call_with_pass(call->number, call->arguments);
    return call->kind->after ? call->kind->after(call, result) : result;
}

int64_t riffle_files_call(int64_t number, const int64_t arguments[6])
{
    int callers_errno = errno;
    bool was_looking_away = riffle_detector_look_away(true);
    riffle_call *call = riffle_call_open((riffle_guest){0}, number, arguments);
    if (call && call->kind->changes != RIFFLE_CHANGES_NOTHING)
        call->date = riffle_files_date_hook();
    int64_t result = call ? make(call) : -ENOMEM;
    riffle_call_close(call);
    riffle_detector_look_away(was_looking_away);
    errno = callers_errno;
    return riffle_files_result(result);
}

riffle_call *riffle_files_find(const char **path)
{
    if (!*path || !riffle_view_is_active())
        return NULL;
    bool was_looking_away = riffle_detector_look_away(true);
    riffle_call *call = riffle_call_open((riffle_guest){0}, SYS_execve, (int64_t[6]){(int64_t)*path});
    *path =
        call && call->kind->before(call) == RIFFLE_CALL_GOES_ON ? riffle_as_pointer(call->arguments[0]) : "";
    riffle_detector_look_away(was_looking_away);
    return call;
}

/* The functions whose arguments are their system call's. On x86-64 each argument is a word in a register, and
 * the view reads only those that the call has, as it must for a call that the guard traps. */
#define SAME_CALL(name)                                                                              \
    RIFFLE_EXPORT word_function same_##name __asm__(#name);                                          \
    int64_t same_##name(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e)                       \
    {                                                                                                \
        return riffle_view_is_active() ? VIEW_CALL(name, a, b, c, d, e)                              \
                                       : ((word_function *)RIFFLE_REAL_NAMED(#name))(a, b, c, d, e); \
    }
#define SAME_CALL_64(name) SAME_CALL(name) RIFFLE_OTHER_NAME(name##64, name)

/* clang-format off */
#define SAME_CALLS(X, X_64) \
    X_64(stat) X_64(lstat) X_64(fstat) X(statx) X_64(statfs) X(access) X(readlink) X(readlinkat) \
    X(getdents64) X(chdir) X(name_to_handle_at) X(inotify_add_watch) \
    X_64(creat) X_64(truncate) X(mkdir) X(mkdirat) X(mknod) X(mknodat) \
    X(symlink) X(symlinkat) X(link) X(linkat) \
    X(unlink) X(unlinkat) X(rmdir) X(rename) X(renameat) X(renameat2) \
    X(chmod) X(fchmod) X(chown) X(lchown) X(fchown) X(fchownat) X(utime) X(utimes) X(futimesat) X(utimensat) \
    X(getxattr) X(lgetxattr) X(listxattr) X(llistxattr) \
    X(setxattr) X(lsetxattr) X(fsetxattr) X(removexattr) X(lremovexattr) X(fremovexattr) \
    X(shmget) X(semget) X(msgget)
/* clang-format on */

typedef int64_t word_function(int64_t, int64_t, int64_t, int64_t, int64_t);
SAME_CALLS(SAME_CALL, SAME_CALL_64)
RIFFLE_OTHER_NAME(__readlink_chk, readlink)
RIFFLE_OTHER_NAME(__readlinkat_chk, readlinkat)
