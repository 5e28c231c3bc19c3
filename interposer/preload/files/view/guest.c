#include "interposer/preload/files/view/guest.h"

#include "interposer/preload/files/view/folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

enum { PAGE = 4096 };

/* Returns how many bytes it moved. */
static int64_t transfer(int64_t number, riffle_guest guest, const void *bytes, int64_t address, size_t size)
{
    struct iovec here = {(void *)bytes, size}, there = {riffle_as_pointer(address), size};
    return riffle_kernel_call(number, (int64_t[]){guest.thread, (int64_t)&here, 1, (int64_t)&there, 1, 0});
}

int64_t riffle_guest_read(riffle_guest guest, void *bytes, int64_t address, size_t size)
{
    if (guest.thread || !address)
        return transfer(SYS_process_vm_readv, guest, bytes, address, size) == (int64_t)size ? 0 : -EFAULT;
    memcpy(bytes, riffle_as_pointer(address), size);
    return 0;
}

int64_t riffle_guest_write(riffle_guest guest, int64_t address, const void *bytes, size_t size)
{
    if (guest.thread || !address)
        return transfer(SYS_process_vm_writev, guest, bytes, address, size) == (int64_t)size ? 0 : -EFAULT;
    memcpy(riffle_as_pointer(address), bytes, size);
    return 0;
}

int64_t riffle_guest_read_text(riffle_guest guest, char *text, size_t room, int64_t address)
{
    if (!guest.thread)
        return !address ? -EFAULT : memccpy(text, riffle_as_pointer(address), '\0', room) ? 0 : -ENAMETOOLONG;
    /* A page at a time, since the next may not be mapped. */
    for (size_t done = 0, size; done < room; done += size) {
        size = PAGE - ((size_t)address + done) % PAGE;
        size = size < room - done ? size : room - done;
        if (riffle_guest_read(guest, text + done, address + (int64_t)done, size) != 0)
            return -EFAULT;
        if (memchr(text + done, '\0', size))
            return 0;
    }
    return -ENAMETOOLONG;
}

void riffle_guest_proc_path(char path[RIFFLE_PROC_PATH_SIZE], riffle_guest guest, const char *name)
{
    if (guest.thread)
        snprintf(path, RIFFLE_PROC_PATH_SIZE, "/proc/%d/%s", guest.thread, name);
    else
        snprintf(path, RIFFLE_PROC_PATH_SIZE, "/proc/thread-self/%s", name);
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
    riffle_guest_proc_path(link, guest, "exe");
    riffle_readlink(spare, link);
    return basename(spare);
}
