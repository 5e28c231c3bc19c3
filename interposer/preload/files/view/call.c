#include "interposer/preload/files/view/handlers.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

_Static_assert(sizeof(riffle_call) <= RIFFLE_WORKSPACE_SIZE, "a call must fit a workspace");

/* Newer than the headers that riffle may be built with. */
enum { FCHMODAT2 = 452 };

enum { POOLED = 16 };

static _Alignas(16) char pool[POOLED][RIFFLE_WORKSPACE_SIZE];
static atomic_bool is_taken[POOLED];

#define LOOK riffle_before_look, NULL, RIFFLE_CHANGES_NOTHING
#define LOOK_AT_ATTRIBUTES LOOK, .reads_attributes = true
#define STAT riffle_before_look, riffle_after_stat, RIFFLE_CHANGES_NOTHING
#define CHANGE(handler) riffle_before_##handler, riffle_after_change, RIFFLE_CHANGES_FILES
#define NAMES(handler) riffle_before_##handler, NULL, RIFFLE_CHANGES_FILES
#define ONLY(handler) riffle_before_##handler, NULL, RIFFLE_CHANGES_NOTHING
#define AROUND(handler) riffle_before_##handler, riffle_after_##handler, RIFFLE_CHANGES_NOTHING
#define AT .directory = 1, .path = 2

/* clang-format off */
static const riffle_call_kind kinds[RIFFLE_LAST_KNOWN_CALL + 1] = {
    [SYS_chdir] =             {LOOK, .path = 1},
    [SYS_statfs] =            {LOOK, .path = 1},
    [SYS_name_to_handle_at] = {LOOK, AT, .stops_at_link = true},
    [SYS_access] =            {LOOK_AT_ATTRIBUTES, .path = 1},
    [SYS_faccessat] =         {LOOK_AT_ATTRIBUTES, AT},
    [SYS_faccessat2] =        {LOOK_AT_ATTRIBUTES, AT, .flags = 4},
    [SYS_getxattr] =          {LOOK_AT_ATTRIBUTES, .path = 1},
    [SYS_lgetxattr] =         {LOOK_AT_ATTRIBUTES, .path = 1, .stops_at_link = true},
    [SYS_listxattr] =         {LOOK_AT_ATTRIBUTES, .path = 1},
    [SYS_llistxattr] =        {LOOK_AT_ATTRIBUTES, .path = 1, .stops_at_link = true},
    [SYS_execve] =            {LOOK, .path = 1, .runs_file = true},
    [SYS_execveat] =          {LOOK, AT, .flags = 5, .runs_file = true},
    [SYS_stat] =              {STAT, .path = 1, .data = 2},
    [SYS_lstat] =             {STAT, .path = 1, .data = 2, .stops_at_link = true},
    [SYS_fstat] =             {STAT, .directory = 1, .data = 2},
    [SYS_newfstatat] =        {STAT, AT, .data = 3, .flags = 4},
    [SYS_statx] =             {riffle_before_look, riffle_after_statx, RIFFLE_CHANGES_NOTHING, AT, .flags = 3, .data = 5},
    [SYS_readlink] =          {ONLY(readlink), .path = 1, .data = 2},
    [SYS_readlinkat] =        {ONLY(readlink), AT, .data = 3},
    [SYS_getcwd] =            {ONLY(getcwd), .data = 1},
    [SYS_getdents64] =        {AROUND(getdents), .directory = 1, .data = 2},
    [SYS_inotify_add_watch] = {ONLY(watch), .path = 2},

    [SYS_open] =              {riffle_before_open, riffle_after_change, RIFFLE_CHANGES_BY_FLAGS, .path = 1, .flags = 2},
    [SYS_openat] =            {riffle_before_open, riffle_after_change, RIFFLE_CHANGES_BY_FLAGS, AT, .flags = 3},
    [SYS_openat2] =           {CHANGE(openat2), AT},
    [SYS_creat] =             {CHANGE(open), .path = 1},
    [SYS_mkdir] =             {CHANGE(make), .path = 1},
    [SYS_mkdirat] =           {CHANGE(make), AT},
    [SYS_mknod] =             {CHANGE(make), .path = 1},
    [SYS_mknodat] =           {CHANGE(make), AT},
    [SYS_symlink] =           {CHANGE(make), .path = 2},
    [SYS_symlinkat] =         {CHANGE(make), .directory = 2, .path = 3},
    [SYS_truncate] =          {CHANGE(truncate), .path = 1},
    [SYS_ftruncate] =         {ONLY(truncate), .directory = 1},

    [SYS_chmod] =             {CHANGE(set_attributes), .path = 1},
    [SYS_fchmod] =            {CHANGE(set_attributes), .directory = 1, .by_path = SYS_chmod},
    [SYS_fchmodat] =          {CHANGE(set_attributes), AT},
    [FCHMODAT2] =             {CHANGE(set_attributes), AT, .flags = 4},
    [SYS_chown] =             {CHANGE(set_attributes), .path = 1},
    [SYS_lchown] =            {CHANGE(set_attributes), .path = 1, .stops_at_link = true},
    [SYS_fchown] =            {CHANGE(set_attributes), .directory = 1, .by_path = SYS_chown},
    [SYS_fchownat] =          {CHANGE(set_attributes), AT, .flags = 5},
    [SYS_utime] =             {CHANGE(set_attributes), .path = 1, .data = 2},
    [SYS_utimes] =            {CHANGE(set_attributes), .path = 1, .data = 2},
    [SYS_futimesat] =         {CHANGE(set_attributes), AT, .data = 3},
    [SYS_utimensat] =         {CHANGE(set_attributes), AT, .data = 3, .flags = 4},
    [SYS_setxattr] =          {CHANGE(set_attributes), .path = 1},
    [SYS_lsetxattr] =         {CHANGE(set_attributes), .path = 1, .stops_at_link = true},
    [SYS_fsetxattr] =         {CHANGE(set_attributes), .directory = 1, .by_path = SYS_setxattr},
    [SYS_removexattr] =       {CHANGE(set_attributes), .path = 1},
    [SYS_lremovexattr] =      {CHANGE(set_attributes), .path = 1, .stops_at_link = true},
    [SYS_fremovexattr] =      {CHANGE(set_attributes), .directory = 1, .by_path = SYS_removexattr},

    [SYS_unlink] =            {NAMES(remove), .path = 1},
    [SYS_rmdir] =             {NAMES(remove), .path = 1},
    [SYS_unlinkat] =          {NAMES(remove), AT, .flags = 3},
    [SYS_rename] =            {NAMES(rename), .path = 1, .second_path = 2},
    [SYS_renameat] =          {NAMES(rename), AT, .second_directory = 3, .second_path = 4},
    [SYS_renameat2] =         {NAMES(rename), AT, .second_directory = 3, .second_path = 4, .flags = 5},
    [SYS_link] =              {NAMES(link), .path = 1, .second_path = 2},
    [SYS_linkat] =            {NAMES(link), AT, .second_directory = 3, .second_path = 4, .flags = 5},

    [SYS_bind] =              {AROUND(bind), .data = 2},
    [SYS_connect] =           {AROUND(connect), .data = 2},
    [SYS_sendto] =            {AROUND(connect), .data = 5},
    [SYS_getsockname] =       {AROUND(socket_name), .data = 2},
    [SYS_getpeername] =       {AROUND(socket_name), .data = 2},
    [SYS_shmget] =            {ONLY(ipc_key), .flags = 3},
    [SYS_semget] =            {ONLY(ipc_key), .flags = 3},
    [SYS_msgget] =            {ONLY(ipc_key), .flags = 2},
    [SYS_mq_open] =           {ONLY(queue_name), .path = 1, .flags = 2},
    [SYS_mq_unlink] =         {ONLY(queue_name), .path = 1},
    [SYS_flock] =             {ONLY(flock), .directory = 1, .flags = 2},
};
/* clang-format on */

const riffle_call_kind *riffle_call_kind_of(int64_t number)
{
    return number >= 0 && number <= RIFFLE_LAST_KNOWN_CALL && kinds[number].before ? &kinds[number] : NULL;
}

void *riffle_workspace_take(void)
{
    for (uint32_t i = 0; i < POOLED; i++)
        if (!atomic_exchange(&is_taken[i], true))
            return pool[i];
    int64_t mapped = riffle_kernel_call(SYS_mmap, (int64_t[]){0, RIFFLE_WORKSPACE_SIZE, PROT_READ | PROT_WRITE,
                                                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0});
    return mapped < 0 ? NULL : riffle_as_pointer(mapped);
}

void riffle_workspace_release(void *workspace)
{
    uintptr_t index = ((uintptr_t)workspace - (uintptr_t)pool) / RIFFLE_WORKSPACE_SIZE;
    if (index < POOLED)
        is_taken[index] = false;
    else if (workspace)
        RIFFLE_KERNEL(munmap, workspace, RIFFLE_WORKSPACE_SIZE);
}

riffle_call *riffle_call_open(riffle_guest guest, int64_t number, const int64_t arguments[6])
{
    riffle_call *call = riffle_workspace_take();
    if (!call)
        return NULL;
    memset(call, 0, offsetof(riffle_call, first));
    call->number = number;
    call->kind = riffle_call_kind_of(number);
    for (uint32_t i = 0; i < 6; i++)
        call->arguments[i] = arguments[i];
    call->first.guest = call->second.guest = guest;
    return call;
}

void riffle_call_close(riffle_call *call)
{
    riffle_workspace_release(call);
}

int64_t riffle_call_find(riffle_call *call, riffle_last_link last_link)
{
    const riffle_call_kind *kind = call->kind;
    riffle_entry *entry = &call->first;
    int32_t directory = riffle_call_directory(call, kind->directory);
    int64_t path = riffle_call_argument(call, kind->path);
    bool takes_at_flags = kind->changes != RIFFLE_CHANGES_BY_FLAGS && call->number != SYS_renameat2;
    bool may_be_empty = takes_at_flags && riffle_call_argument(call, kind->flags) & AT_EMPTY_PATH;
    bool is_on_open_file =
        !kind->path ||
        (!path && (may_be_empty || call->number == SYS_utimensat || call->number == SYS_futimesat));
    if (!is_on_open_file)
        RIFFLE_TRY(riffle_guest_read_text(entry->guest, entry->given, PATH_MAX, path));
    is_on_open_file = is_on_open_file || (may_be_empty && !entry->given[0]);
    int64_t status = is_on_open_file ? riffle_entry_find_open(entry, directory)
                                     : riffle_entry_find(entry, directory, last_link);
    call->is_found = status == 0;
    return status;
}

riffle_last_link riffle_call_last_link(const riffle_call *call, riffle_last_link if_following)
{
    return call->kind->stops_at_link || riffle_call_argument(call, call->kind->flags) & AT_SYMLINK_NOFOLLOW
               ? RIFFLE_STOPS_AT_LINK
               : if_following;
}

int64_t riffle_call_place(riffle_call *call, riffle_argument place, const void *bytes, size_t size)
{
    call->arguments[place - 1] = (int64_t)bytes;
    call->placed = place;
    call->placed_size = size;
    return RIFFLE_CALL_GOES_ON;
}

int64_t riffle_call_divert(riffle_call *call)
{
    const riffle_entry *entry = &call->first;
    /* The kernel knows best what the path that was given means. */
    if (!entry->is_diverted)
        return RIFFLE_CALL_GOES_ON;
    return riffle_call_place(call, call->kind->path, entry->actual, strlen(entry->actual) + 1);
}
