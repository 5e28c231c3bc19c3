#include "sweep/execute/helpers.h"

#include "common/command/installed.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 17 };

/* A library may loop for ever in a damaged file. A sound one keeps it quiet for no longer than one chunk takes.
 */
#define LEAST_PATIENCE 30.0
#define SECONDS_PER_BYTE 1e-6

static bool start(container_helper *helper, container_format format, problem *found)
{
    char *path = installed_optional(format.helper);
    if (!path)
        return problem_set(found, "riffle was built without %s; run 'make deps', and build it again",
                           format.library);
    int ends[2] = {-1, -1};
    problem ending = {0};
    bool has_pipe = pipe2(ends, O_CLOEXEC) == 0;
    if (decoder_start(&helper->process, (char *[]){path, NULL}, has_pipe ? ends[0] : -1, &ending))
        helper->requests = ends[1];
    else
        close(ends[1]);
    close(ends[0]);
    free(path);
    return !ending.status || problem_set(found, "riffle's reader of %s %s", format.library, ending.message);
}

void helper_stop(container_helper *helper)
{
    if (helper->process.output)
        close(helper->requests);
    decoder_kill(&helper->process);
}

typedef struct {
    FILE *stream;
    member_collector *into;
    helper_remarks *remarks;
    problem *damage;
    char block[BLOCK_SIZE + 1];
} conversation;

/* Reads as much as fits of what is left of the message, and ends it with a NUL. */
static bool take_block(conversation *talk, helper_message *message, size_t *size)
{
    *size = message->size < BLOCK_SIZE ? message->size : BLOCK_SIZE;
    message->size -= *size;
    talk->block[*size] = '\0';
    return fread(talk->block, 1, *size, talk->stream) == *size;
}

static bool take_begin(conversation *talk, size_t size)
{
    helper_member member;
    memcpy(&member, talk->block, sizeof member);
    if (size < sizeof member || !value_type_name(member.type) || member.shape.rank > MOST_EXTENTS)
        return false;
    talk->into->sink.begin(&talk->into->sink, talk->block + sizeof member, member.type, member.shape);
    return true;
}

static void keep_first(char **kept, const char *text)
{
    if (!*kept)
        *kept = printable(text, strlen(text));
}

/* Nothing is taken on trust, since a damaged file may have led the library astray. */
static bool take_message(conversation *talk, helper_message message)
{
    member_sink *sink = &talk->into->sink;
    bool is_open =
        message.member < talk->into->members.count && !talk->into->members.items[message.member].has_ended;
    size_t size;
    if (!take_block(talk, &message, &size))
        return false;
    switch (message.kind) {
    case HELPER_WRITE:
        while (is_open && sink->write(sink, message.member, talk->block, size)) {
            if (message.size == 0)
                return true;
            is_open = take_block(talk, &message, &size);
        }
        return false;
    case HELPER_BEGIN:
        return take_begin(talk, size) && message.size == 0;
    case HELPER_END:
        if (is_open)
            sink->end(sink, message.member);
        return is_open;
    case HELPER_LEFT_OUT:
        keep_first(&talk->remarks->left_out, talk->block);
        return message.size == 0;
    case HELPER_UNDECODED:
        keep_first(&talk->remarks->undecoded, talk->block);
        keep_first(&talk->remarks->needs, strlen(talk->block) < size ? strchr(talk->block, '\0') + 1 : "");
        return message.size == 0;
    case HELPER_DONE:
        if (size > 0)
            problem_set(talk->damage, "%s", talk->block);
        return true;
    default:
        return message.kind == HELPER_BUSY;
    }
}

helper_outcome helper_ask(container_helper *helper, container_kind kind, const object_writer *file,
                          member_collector *into, helper_remarks *remarks, problem *found)
{
    container_format format = container_formats[kind];
    helper->process.patience = LEAST_PATIENCE + (double)file->size * SECONDS_PER_BYTE;
    if (!helper->process.output && !start(helper, format, found))
        return HELPER_IS_MISSING;
    conversation talk = {helper->process.output, into, remarks, .damage = found};
    helper_message message;
    bool has_answered = false, is_asked = write(helper->requests, file->path, strlen(file->path) + 1) > 0;
    while (is_asked && fread(&message, sizeof message, 1, talk.stream) == 1 && take_message(&talk, message) &&
           !budget_is_spent(into->budget)) {
        has_answered = true;
        /* After a failure, its library may be in no state for another file. */
        if (message.kind == HELPER_DONE && found->status)
            helper_stop(helper);
        if (message.kind == HELPER_DONE)
            return found->status ? HELPER_MET_DAMAGE : HELPER_HAS_READ;
    }
    problem ending = {0};
    if (!is_asked || feof(talk.stream)) {
        close(helper->requests);
        decoder_finish(&helper->process, &ending);
    }
    helper_stop(helper);
    problem_set(found, "riffle's reader of %s %s", format.library,
                ending.status ? ending.message : "has failed");
    return has_answered || budget_is_spent(into->budget) ? HELPER_MET_DAMAGE : HELPER_IS_MISSING;
}
