/* The functions through which processes find each other by a name: sockets, locks, keys and queues. */
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/files/stand_ins.h"

#include <mqueue.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/ipc.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MICROSECONDS_BETWEEN_TRIES = 1000 };

static bool is_path(const struct sockaddr *address, socklen_t size)
{
    return address && size > sizeof(sa_family_t) && address->sa_family == AF_UNIX && address->sa_data[0] &&
           riffle_view_is_active();
}

/* A port or an abstract name belongs to the whole machine. MPI's libraries try ports until one is free. */
static bool is_fixed_name(const struct sockaddr *address, socklen_t size)
{
    if (!address || size <= sizeof(sa_family_t))
        return false;
    bool has_port = address->sa_family == AF_INET || address->sa_family == AF_INET6;
    return has_port ? ((const struct sockaddr_in *)(const void *)address)->sin_port != 0
                    : address->sa_family == AF_UNIX;
}

RIFFLE_EXPORT int bind(int socket, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    if (is_path(address.__sockaddr__, size))
        return (int)VIEW_CALL(bind, socket, address.__sockaddr__, size);
    if (is_fixed_name(address.__sockaddr__, size) && !riffle_is_infrastructure(__builtin_return_address(0)))
        riffle_record_saw(RIFFLE_SAW_SHARED_NAME);
    return RIFFLE_REAL(bind)(socket, address, size);
}

RIFFLE_EXPORT int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    return is_path(address.__sockaddr__, size) ? (int)VIEW_CALL(connect, socket, address.__sockaddr__, size)
                                               : RIFFLE_REAL(connect)(socket, address, size);
}

RIFFLE_EXPORT ssize_t sendto(int socket, const void *bytes, size_t count, int flags,
                             __CONST_SOCKADDR_ARG address, socklen_t size)
{
    if (!is_path(address.__sockaddr__, size))
        return RIFFLE_REAL(sendto)(socket, bytes, count, flags, address, size);
    return riffle_files_call(SYS_sendto, (int64_t[]){socket, (int64_t)bytes, (int64_t)count, flags,
                                                     (int64_t)address.__sockaddr__, size});
}

RIFFLE_EXPORT ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    riffle_call *call =
        is_path(message->msg_name, message->msg_namelen)
            ? riffle_call_open((riffle_guest){0}, SYS_connect,
                               (int64_t[6]){socket, (int64_t)message->msg_name, message->msg_namelen})
            : NULL;
    if (!call)
        return RIFFLE_REAL(sendmsg)(socket, message, flags);
    int64_t result = call->kind->before(call);
    if (result == RIFFLE_CALL_GOES_ON) {
        struct msghdr diverted = *message;
        diverted.msg_name = riffle_as_pointer(call->arguments[1]);
        diverted.msg_namelen = (socklen_t)call->arguments[2];
        result = call->kind->after(call, RIFFLE_KERNEL(sendmsg, socket, &diverted, flags));
    }
    riffle_call_close(call);
    return riffle_files_result(result);
}

STAND_IN(int, getsockname, (int socket, __SOCKADDR_ARG address, socklen_t *size), (socket, address, size),
         VIEW_CALL(getsockname, socket, address.__sockaddr__, size))
STAND_IN(int, getpeername, (int socket, __SOCKADDR_ARG address, socklen_t *size), (socket, address, size),
         VIEW_CALL(getpeername, socket, address.__sockaddr__, size))

/* Sleeping lets a thread that holds the lock run. */
static int64_t lock_file(int file, int operation)
{
    int64_t result;
    while ((result = VIEW_CALL(flock, file, operation | LOCK_NB)) != 0 && errno == EWOULDBLOCK &&
           !(operation & LOCK_NB))
        if (usleep(MICROSECONDS_BETWEEN_TRIES) != 0)
            break;
    return result;
}
STAND_IN(int, flock, (int file, int operation), (file, operation), lock_file(file, operation))

/* glibc's formula. */
static key_t make_key(const char *path, int project)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    return (key_t)((status.st_ino & 0xFFFF) | (status.st_dev & 0xFF) << 16 | ((uint32_t)project & 0xFF) << 24);
}
STAND_IN(key_t, ftok, (const char *path, int project), (path, project), make_key(path, project))

/* The kernel takes a queue's name without its slash. */
RIFFLE_EXPORT mqd_t mq_open(const char *name, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    struct mq_attr *attributes = flags & O_CREAT ? va_arg(rest, struct mq_attr *) : NULL;
    va_end(rest);
    return riffle_view_is_active() && name[0] == '/'
               ? (mqd_t)VIEW_CALL(mq_open, name + 1, flags, mode, attributes)
               : RIFFLE_REAL(mq_open)(name, flags, mode, attributes);
}
RIFFLE_OTHER_NAME(__mq_open_2, mq_open)

RIFFLE_EXPORT int mq_unlink(const char *name)
{
    return riffle_view_is_active() && name[0] == '/' ? (int)VIEW_CALL(mq_unlink, name + 1)
                                                     : RIFFLE_REAL(mq_unlink)(name);
}
