#include "common/command/installed.h"

#include "common/command/failure.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *installed_find(const char *relative, problem *found)
{
    SCOPED char *self = realpath("/proc/self/exe", NULL);
    char *path = self ? format_text("%s/%s", dirname(dirname(self)), relative) : NULL;
    if (path && access(path, R_OK) == 0)
        return path;
    problem_set(found, "riffle is not fully installed: %s: %s", path ? path : "/proc/self/exe",
                strerror(errno));
    free(path);
    return NULL;
}

char *installed_path(const char *relative)
{
    problem found = {0};
    char *path = installed_find(relative, &found);
    if (!path)
        fail("%s", found.message);
    return path;
}

char *installed_optional(const char *relative)
{
    return installed_find(relative, &(problem){0});
}
