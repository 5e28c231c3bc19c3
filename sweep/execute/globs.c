#include "sweep/execute/globs.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* With "./" before it, a glob holds only from the path's start. */
static bool matches(const char *glob, size_t length, const char *path, const char *absolute)
{
    path = glob[0] == '/' && absolute ? absolute : path;
    while (length > 1 && glob[length - 1] == '/')
        length--;
    bool is_anchored = length > 2 && starts_with(glob, "./");
    char *pattern = need(strndup(glob + (is_anchored ? 2 : 0), length - (is_anchored ? 2 : 0)));
    bool is_match = fnmatch(pattern, path, FNM_LEADING_DIR) == 0;
    for (const char *slash = path; !is_match && !is_anchored && (slash = strchr(slash, '/'));)
        is_match = fnmatch(pattern, ++slash, FNM_LEADING_DIR) == 0;
    free(pattern);
    return is_match;
}

bool globs_exclude_file(const sweep_options *options, const char *path, const char *absolute)
{
    FOR_EACH(glob, options->exclude)
        if (matches(*glob, strlen(*glob), path, absolute))
            return true;
    return false;
}

bool globs_exclude_member(const sweep_options *options, const char *label)
{
    FOR_EACH(glob, options->exclude)
        if (strchr(*glob, ':') && matches(*glob, strlen(*glob), label, NULL))
            return true;
    return false;
}

const char *globs_find_decoder(const sweep_options *options, const char *path, const char *absolute)
{
    FOR_EACH(rule, options->decode) {
        size_t length = strcspn(*rule, "=");
        if ((*rule)[length] && matches(*rule, length, path, absolute))
            return *rule + length + 1;
    }
    return NULL;
}
