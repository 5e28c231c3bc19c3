#include "sweep/formats/helpers/helper.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void put(helper_reply *reply, const void *bytes, size_t size)
{
    if (size > 0 && fwrite(bytes, size, 1, reply->stream) != 1)
        _exit(EXIT_ERROR);
}

static void announce(helper_reply *reply, helper_message_kind kind, member_id member, size_t size)
{
    put(reply, &(helper_message){kind, member, size}, sizeof(helper_message));
}

static void send_text(helper_reply *reply, helper_message_kind kind, const char *text)
{
    announce(reply, kind, 0, strlen(text));
    put(reply, text, strlen(text));
}

member_id reply_begin(helper_reply *reply, const char *name, value_type type, array_shape shape)
{
    announce(reply, HELPER_BEGIN, reply->members, sizeof(helper_member) + strlen(name));
    put(reply, &(helper_member){type, shape}, sizeof(helper_member));
    put(reply, name, strlen(name));
    return reply->members++;
}

void reply_write(helper_reply *reply, member_id member, const void *bytes, size_t size)
{
    announce(reply, HELPER_WRITE, member, size);
    put(reply, bytes, size);
}

void reply_end(helper_reply *reply, member_id member)
{
    announce(reply, HELPER_END, member, 0);
}

void reply_left_out(helper_reply *reply, const char *name)
{
    send_text(reply, HELPER_LEFT_OUT, name);
}

void reply_undecoded(helper_reply *reply, const char *name, const char *needs)
{
    announce(reply, HELPER_UNDECODED, 0, strlen(name) + 1 + strlen(needs));
    put(reply, name, strlen(name) + 1);
    put(reply, needs, strlen(needs));
}

void reply_busy(helper_reply *reply)
{
    announce(reply, HELPER_BUSY, 0, 0);
    fflush(reply->stream);
}

static uint64_t data_in_use(void)
{
    char line[128];
    uint64_t bytes = 0;
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status))
        if (starts_with(line, "VmData:"))
            bytes = strtoull(line + strlen("VmData:"), NULL, 10) << 10;
    if (status)
        fclose(status);
    return bytes;
}

void helper_limit_memory(const char *path, uint64_t times)
{
    struct stat file;
    struct rlimit limit;
    if (stat(path, &file) != 0 || getrlimit(RLIMIT_DATA, &limit) != 0)
        return;
    uint64_t wanted = data_in_use() + (256 << 20) + times * (uint64_t)file.st_size;
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(RLIMIT_DATA, &limit);
}

int main(void)
{
    /* What a library or its plugins print must not get among the messages. */
    static char buffer[1 << 16];
    FILE *stream = fdopen(dup(STDOUT_FILENO), "wb");
    if (!stream || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return EXIT_ERROR;
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    char *path = NULL;
    for (size_t room = 0; getdelim(&path, &room, '\0', stdin) > 0;) {
        helper_reply reply = {.stream = stream};
        problem damage = {0};
        reply_busy(&reply);
        helper_read(&reply, path, &damage);
        send_text(&reply, HELPER_DONE, damage.message);
        fflush(stream);
    }
    free(path);
    return 0;
}
