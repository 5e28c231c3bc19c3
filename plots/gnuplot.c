#include "plots/gnuplot.h"

#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* This process's, less what names a terminal or leads to a start-up file. The caller frees the array. */
static char **plain_environment(void)
{
    LIST(char *) kept = {0};
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "GNUTERM=") && !starts_with(*variable, "HOME=") &&
            !starts_with(*variable, "XDG_CONFIG_HOME="))
            LIST_ADD(kept, *variable);
    /* Otherwise it starts with a window's, and may fail for want of its library. */
    LIST_ADD(kept, "GNUTERM=svg");
    LIST_ADD(kept, NULL);
    return kept.items;
}

static const char *run_gnuplot(int script, int drawing)
{
    char *arguments[] = {"gnuplot", "--default-settings", NULL}, **environment = plain_environment();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, script, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, drawing, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int32_t error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environment), status = 0;
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        return error == ENOENT ? "gnuplot is not installed; 'riffle report DIR' draws them where it is"
                               : strerror(error);
    return waitpid(child, &status, 0) == child && status == 0
               ? NULL
               : "gnuplot failed; version 5.2 or later is needed";
}

static char *read_element(int drawing)
{
    off_t size = lseek(drawing, 0, SEEK_END);
    char *text = calloc((size_t)size + 1, 1), *element = NULL;
    if (text && pread(drawing, text, (size_t)size, 0) == size && strstr(text, "<svg"))
        element = strdup(strstr(text, "<svg"));
    free(text);
    return element;
}

char *gnuplot_draw(const char **problem, const char *script, size_t size)
{
    /* Files in memory, unlike pipes, cannot fill up while gnuplot and riffle wait for each other. */
    int input = memfd_create("script", MFD_CLOEXEC), output = memfd_create("drawing", MFD_CLOEXEC);
    bool is_ready = input >= 0 && output >= 0 && pwrite(input, script, size, 0) == (ssize_t)size;
    const char *failure = is_ready ? run_gnuplot(input, output) : strerror(errno);
    char *element = failure ? NULL : read_element(output);
    if (!element)
        *problem = failure ? failure : "gnuplot drew nothing";
    close(input);
    close(output);
    return element;
}
