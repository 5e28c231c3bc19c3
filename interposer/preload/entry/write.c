/* libc's write(), which may wait for another thread, or be the first to a file that gfortran opened. */
#include "interposer/preload/base/python_stack.h"
#include "interposer/preload/files/stand_ins.h"
#include "interposer/preload/threads/threads.h"

#include <unistd.h>

RIFFLE_EXPORT ssize_t write(int file, const void *bytes, size_t size)
{
    if (riffle_python_stack_takes(file, bytes, size))
        return (ssize_t)size;
    ssize_t written = riffle_threads_write(file, bytes, size, __builtin_return_address(0));
    return written < 0 && errno == EBADF && riffle_fortran_make_writable(file)
               ? RIFFLE_REAL(write)(file, bytes, size)
               : written;
}
