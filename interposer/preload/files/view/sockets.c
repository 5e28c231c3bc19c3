/* Sockets that have a name among the files. An address has room for 107 bytes, too few for a path in the own
 * layer, so the kernel gets one through a descriptor in /proc. */
#include "interposer/preload/files/view/handlers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The kernel remembers the name that a socket was bound to. That is this and a key, whose mark has the name
 * that the program gave. */
#define BOUND_NAME "/riffle-socket-"
#define GIVEN_NAMES "/sockets"

enum { BEFORE_PATH = offsetof(struct sockaddr_un, sun_path) };

/* Leaves the path in `first.given`. False for any other kind of address. */
static bool read_address(riffle_call *call, size_t size)
{
    char *given = call->first.given;
    sa_family_t family = 0;
    int64_t address = riffle_call_argument(call, call->kind->data);
    if (!address || size <= BEFORE_PATH || size > sizeof(struct sockaddr_un) ||
        riffle_guest_read(call->first.guest, &family, address, sizeof family) != 0 || family != AF_UNIX ||
        riffle_guest_read(call->first.guest, given, address + BEFORE_PATH, size - BEFORE_PATH) != 0)
        return false;
    given[size - BEFORE_PATH] = '\0';
    return given[0];
}

static bool read_given_address(riffle_call *call)
{
    return read_address(call, (uint32_t)riffle_call_argument(call, call->kind->data + 1));
}

/* True where `first.given` was a bound name, and is now the program's own. */
static bool restore_given_name(riffle_entry *entry)
{
    const char *bound = strstr(entry->given, BOUND_NAME);
    if (bound)
        riffle_path_make(entry->spare, "%s" GIVEN_NAMES "/%s", riffle_view_folder(),
                         bound + strlen(BOUND_NAME));
    return bound && riffle_readlink(entry->given, entry->spare) > 0;
}

/* Opens `path`, until the call ends, and gives the kernel that descriptor's link followed by `rest`. */
static int64_t place_address(riffle_call *call, const char *path, const char *rest)
{
    int64_t file = RIFFLE_KERNEL(open, path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return file;
    call->kept[0] = file;
    struct sockaddr_un *address = (void *)call->second.actual;
    *address = (struct sockaddr_un){AF_UNIX, ""};
    snprintf(address->sun_path, sizeof address->sun_path, "/proc/%" PRId64 "/fd/%" PRId64 "%.40s",
             RIFFLE_KERNEL(gettid, 0), file, rest);
    call->arguments[call->kind->data] = sizeof *address;
    return riffle_call_place(call, call->kind->data, address, sizeof *address);
}

int64_t riffle_before_bind(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    if (!read_given_address(call))
        return RIFFLE_CALL_GOES_ON;
    riffle_view_add_mark(entry->spare, GIVEN_NAMES, entry->given, entry->given);
    riffle_path_make(call->second.given, BOUND_NAME "%s", basename(entry->spare));
    RIFFLE_TRY(riffle_entry_find(entry, AT_FDCWD, RIFFLE_NAMES_LINK_ITSELF));
    if (entry->is_outside)
        return RIFFLE_CALL_GOES_ON;
    RIFFLE_TRY(riffle_entry_exists(entry) ? -EADDRINUSE : riffle_entry_make_room(entry));
    riffle_path_make(entry->spare, "%s", entry->actual);
    riffle_path_go_up(entry->spare);
    return place_address(call, entry->spare, call->second.given);
}

/* A socket is found by its inode, so it may be renamed. */
int64_t riffle_after_bind(riffle_call *call, int64_t result)
{
    if (call->placed && result == 0) {
        result = RIFFLE_KERNEL(renameat, call->kept[0], call->second.given + 1, AT_FDCWD, call->first.actual);
        riffle_times_stamp_parent(&call->first, call->date);
    }
    return riffle_after_connect(call, result);
}

int64_t riffle_before_connect(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    if (!read_given_address(call) || !riffle_view_is_touched())
        return RIFFLE_CALL_GOES_ON;
    restore_given_name(entry);
    RIFFLE_TRY(riffle_entry_find(entry, AT_FDCWD, RIFFLE_FOLLOWS));
    return entry->is_diverted ? place_address(call, entry->actual, "") : RIFFLE_CALL_GOES_ON;
}

int64_t riffle_after_connect(riffle_call *call, int64_t result)
{
    if (call->placed)
        RIFFLE_KERNEL(close, call->kept[0]);
    return result;
}

/* The kernel writes a name's whole size over the room that there was for it. */
int64_t riffle_before_socket_name(riffle_call *call)
{
    socklen_t room = 0;
    riffle_guest_read(call->first.guest, &room, call->arguments[2], sizeof room);
    call->kept[0] = room;
    return RIFFLE_CALL_GOES_ON;
}

int64_t riffle_after_socket_name(riffle_call *call, int64_t result)
{
    riffle_entry *entry = &call->first;
    socklen_t size = 0, room = (socklen_t)call->kept[0];
    if (result != 0 || riffle_guest_read(entry->guest, &size, call->arguments[2], sizeof size) != 0 ||
        size > room || !read_address(call, size) || !restore_given_name(entry))
        return result;
    size = (socklen_t)(BEFORE_PATH + strlen(entry->given) + 1);
    riffle_guest_write(entry->guest, call->arguments[1] + BEFORE_PATH, entry->given,
                       (size < room ? size : room) - BEFORE_PATH);
    return riffle_guest_write(entry->guest, call->arguments[2], &size, sizeof size);
}
