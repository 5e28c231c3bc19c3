#include "interposer/preload/files/view/entry.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>

/* A traced thread's memory goes by whole words, which is the one way that works wherever tracing does. */
static int64_t transfer(pid_t thread, bool writes, char *bytes, int64_t address, size_t size)
{
    if (!address)
        return -EFAULT;
    if (!thread)
        memcpy(writes ? riffle_as_pointer(address) : bytes, writes ? bytes : riffle_as_pointer(address), size);
    for (size_t done = 0, part; thread && done < size; done += part) {
        uint64_t word = 0, at = (uint64_t)address + done, skipped = at % sizeof word;
        part = sizeof word - skipped < size - done ? sizeof word - skipped : size - done;
        bool replaces_word = writes && part == sizeof word;
        if (!replaces_word && RIFFLE_KERNEL(ptrace, PTRACE_PEEKDATA, thread, at - skipped, &word) != 0)
            return -EFAULT;
        char *theirs = (char *)&word + skipped, *ours = bytes + done;
        memcpy(writes ? theirs : ours, writes ? ours : theirs, part);
        if (writes && RIFFLE_KERNEL(ptrace, PTRACE_POKEDATA, thread, at - skipped, word) != 0)
            return -EFAULT;
    }
    return 0;
}

int64_t riffle_guest_read(riffle_guest guest, void *bytes, int64_t address, size_t size)
{
    return transfer(guest.thread, false, bytes, address, size);
}

int64_t riffle_guest_write(riffle_guest guest, int64_t address, const void *bytes, size_t size)
{
    return transfer(guest.thread, true, (char *)bytes, address, size);
}

int64_t riffle_guest_read_text(riffle_guest guest, char *text, size_t room, int64_t address)
{
    if (!guest.thread && address)
        return memccpy(text, riffle_as_pointer(address), '\0', room) ? 0 : -ENAMETOOLONG;
    for (size_t done = 0, size; done < room; done += size) {
        size = sizeof(uint64_t) - ((size_t)address + done) % sizeof(uint64_t);
        size = size < room - done ? size : room - done;
        RIFFLE_TRY(riffle_guest_read(guest, text + done, address + (int64_t)done, size));
        if (memchr(text + done, '\0', size))
            return 0;
    }
    return -ENAMETOOLONG;
}

char *riffle_guest_proc_path(char path[RIFFLE_PROC_PATH_SIZE], riffle_guest guest, const char *name)
{
    if (guest.thread)
        snprintf(path, RIFFLE_PROC_PATH_SIZE, "/proc/%d/%s", guest.thread, name);
    else
        snprintf(path, RIFFLE_PROC_PATH_SIZE, "/proc/thread-self/%s", name);
    return path;
}

void riffle_guest_file_link(char path[RIFFLE_PROC_PATH_SIZE], riffle_guest guest, int32_t file)
{
    char name[16];
    snprintf(name, sizeof name, "fd/%" PRId32, file);
    riffle_guest_proc_path(path, guest, file == AT_FDCWD ? "cwd" : name);
}

const char *riffle_guest_name(char spare[PATH_MAX], riffle_guest guest)
{
    char link[RIFFLE_PROC_PATH_SIZE];
    riffle_readlink(spare, riffle_guest_proc_path(link, guest, "exe"));
    return basename(spare);
}
