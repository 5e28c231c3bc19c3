/* What the stand-ins for libc's file functions share. Include it first. */
#ifndef RIFFLE_FILES_CALLS_H
#define RIFFLE_FILES_CALLS_H

/* With either, libc's headers define some of these functions themselves, or rename them. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/files/view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IN_VIEW riffle_view_applies_to(__builtin_return_address(0))

/* False, with errno set, where the call must fail. */
static inline bool riffle_view_redirect(const char **path, riffle_view_entry *entry, int32_t directory,
                                        uint32_t intent)
{
    const char *given = *path;
    *path = riffle_view_find(entry, directory, given, intent);
    return *path || !given;
}

/* A function that only needs its parameter `path`, relative to `directory`, put through the view. */
#define WITH_PATH(type, name, parameters, arguments, directory, intent)         \
    RIFFLE_EXPORT type name parameters                                          \
    {                                                                           \
        riffle_view_entry entry;                                                \
        if (IN_VIEW && !riffle_view_redirect(&path, &entry, directory, intent)) \
            return -1;                                                          \
        return RIFFLE_REAL(name) arguments;                                     \
    }

#endif
