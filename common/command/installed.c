#include "common/command/installed.h"

#include "common/base/text.h"
#include "common/command/failure.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *below_prefix(const char *relative)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        fail("cannot find where riffle is installed: /proc/self/exe: %s", strerror(errno));
    char *path = format_text("%s/%s", dirname(dirname(self)), relative);
    free(self);
    return path;
}

char *installed_path(const char *relative)
{
    char *path = below_prefix(relative);
    if (access(path, R_OK) != 0)
        fail("riffle is not fully installed: %s: %s", path, strerror(errno));
    return path;
}

char *installed_optional(const char *relative)
{
    char *path = below_prefix(relative);
    if (access(path, R_OK) == 0)
        return path;
    free(path);
    return NULL;
}
