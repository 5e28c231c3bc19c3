#include "common/command/capture.h"

#include "common/command/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char *take_text(int file)
{
    off_t size = lseek(file, 0, SEEK_END);
    char *text = need(calloc((size_t)(size > 0 ? size : 0) + 1, 1));
    if (size > 0 && pread(file, text, (size_t)size, 0) < 0)
        text[0] = '\0';
    close(file);
    return text;
}

captured capture(const char *const *command)
{
    /* Files in memory, unlike pipes, cannot fill up. */
    int output = memfd_create("output", MFD_CLOEXEC), errors = memfd_create("errors", MFD_CLOEXEC);
    if (output < 0 || errors < 0)
        fail("cannot run %s: %s", command[0], strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t child;
    int32_t error = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ),
            status = -1;
    posix_spawn_file_actions_destroy(&actions);
    while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    captured done = {status == 0, take_text(output), take_text(errors)};
    if (error != 0) {
        free(done.errors);
        done.errors = format_text("cannot start '%s': %s", command[0], strerror(error));
    }
    return done;
}

void captured_free(captured *done)
{
    free(done->output);
    free(done->errors);
}

char *capture_line(const char *const *command)
{
    captured done = capture(command);
    char *line = done.succeeded ? format_text("%.*s", (int32_t)strcspn(done.output, "\n"), done.output) : NULL;
    captured_free(&done);
    return line;
}
