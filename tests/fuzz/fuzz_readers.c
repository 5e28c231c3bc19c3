/* The input is a file that a run wrote, and its own bytes choose the reader. That must write only to open
 * members, fill each array's shape, and say why where it fails. This file stands in for the VTK helper's
 * main.c. */
#include "common/base/list.h"
#include "sweep/formats/helpers/helper.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_WRITTEN = 1 << 24 };

typedef struct {
    uint64_t stated, written; /* in bytes */
    bool is_stated, has_ended;
} checked_member;

typedef struct {
    member_sink sink;
    helper_reply reply;
    LIST(checked_member) members;
    uint64_t written;
} checking_sink;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static member_id begin(member_sink *sink, const char *name, value_type type, array_shape shape)
{
    checking_sink *checker = (checking_sink *)sink;
    checked_member member = {.stated = value_type_size(type),
                             .is_stated = shape.rank > 0 && shape.extents[0] != EXTENT_AS_WRITTEN};
    require(member.stated > 0 && shape.rank <= MOST_EXTENTS);
    for (uint32_t i = 0; i < shape.rank; i++)
        member.stated *= shape.extents[i];
    checker->written += strlen(name);
    LIST_ADD(checker->members, member);
    return (member_id)(checker->members.count - 1);
}

static checked_member *open_member(member_sink *sink, member_id id)
{
    checking_sink *checker = (checking_sink *)sink;
    require(id < checker->members.count && !checker->members.items[id].has_ended);
    return &checker->members.items[id];
}

static bool write_values(member_sink *sink, member_id id, const void *bytes, size_t size)
{
    /* The copy lets the sanitizer see a size that is too large. */
    void *volatile copy = size ? memcpy(need(malloc(size)), bytes, size) : NULL;
    free(copy);
    open_member(sink, id)->written += size;
    return (((checking_sink *)sink)->written += size) <= MOST_WRITTEN;
}

static void end(member_sink *sink, member_id id)
{
    open_member(sink, id)->has_ended = true;
}

static member_sink *sink_of(helper_reply *reply)
{
    return (member_sink *)((char *)reply - offsetof(checking_sink, reply));
}

member_id reply_begin(helper_reply *reply, const char *name, value_type type, array_shape shape)
{
    return begin(sink_of(reply), name, type, shape);
}

void reply_write(helper_reply *reply, member_id member, const void *bytes, size_t size)
{
    write_values(sink_of(reply), member, bytes, size);
}

void reply_end(helper_reply *reply, member_id member)
{
    end(sink_of(reply), member);
}

void reply_busy(helper_reply *reply)
{
    (void)reply;
}

static void check_reader(const reader_input *input, const char *path)
{
    container_kind kind = container_find(input);
    const format_reader *reader = kind == CONTAINER_KINDS ? reader_find(input) : NULL;
    if (!reader && kind != CONTAINER_VTK)
        return;
    checking_sink checker = {.sink = {begin, write_values, end}};
    problem damage = {0};
    bool is_read =
        reader ? reader->read(&checker.sink, input, &damage) : helper_read(&checker.reply, path, &damage);
    require(is_read ? !damage.status : damage.status || checker.written > MOST_WRITTEN);
    FOR_EACH(member, checker.members)
        require(!is_read || !member->is_stated || member->written == member->stated);
    free(checker.members.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int descriptor = memfd_create("input", 0);
    require(write(descriptor, bytes, size) == (ssize_t)size);
    char *path = format_text("/proc/self/fd/%d", descriptor);
    size_t start_size = size < READER_START_SIZE ? size : READER_START_SIZE;
    uint8_t *start = memcpy(need(calloc(start_size + 1, 1)), bytes, start_size);
    reader_input input = {need(fopen(path, "rbe")), size, start, start_size,
                          .are_lines_filtered = size % 8 == 0};
    check_reader(&input, path);
    fclose(input.file);
    close(descriptor);
    free(start);
    free(path);
    return 0;
}
