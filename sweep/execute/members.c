#include "sweep/execute/members.h"

#include <stdlib.h>
#include <string.h>

/* Most members are small and the same in every run, and those cost no file. A table has all its columns open at
 * once, which may be more than a process has descriptors. */
enum { MOST_HELD = 1 << 14, MOST_OPEN_FILES = 16, LONGEST_NAME = 1024 };

/* Of one row, where the first extent is still open. UINT64_MAX where that overflows. */
static uint64_t stated_size(value_type type, const array_shape *shape)
{
    uint64_t size = value_type_size(type);
    for (uint32_t i = shape->rank > 0 && shape->extents[0] == EXTENT_AS_WRITTEN; i < shape->rank; i++)
        if (__builtin_mul_overflow(size, shape->extents[i], &size))
            size = UINT64_MAX;
    return size;
}

static member_id begin(member_sink *sink, const char *name, value_type type, array_shape shape)
{
    member_collector *collector = (member_collector *)sink;
    member_budget *budget = collector->budget;
    budget->members++;
    /* So that a file which says how large it is costs no time. */
    if (stated_size(type, &shape) > budget->most_bytes)
        budget->bytes = budget->most_bytes + 1;
    LIST_ADD(collector->members,
             (stored_member){.name = printable(name, strnlen(name, LONGEST_NAME)),
                             .type = type,
                             .shape = type == TYPE_UNSTATED || type == TYPE_TEXT ? (array_shape){0} : shape});
    collector->open_count++;
    return (member_id)(collector->members.count - 1);
}

static void flush(member_collector *collector, stored_member *member)
{
    if (!member->writer.path)
        member->writer = object_begin(collector->store);
    object_append(&member->writer, member->held, member->held_size);
    member->held_size = 0;
}

static bool write_values(member_sink *sink, member_id id, const void *bytes, size_t size)
{
    member_collector *collector = (member_collector *)sink;
    stored_member *member = &collector->members.items[id];
    collector->budget->bytes += size;
    if (budget_is_spent(collector->budget))
        return false;
    if (member->held_size + size <= MOST_HELD) {
        member->held = member->held ? member->held : need(malloc(MOST_HELD));
        if (size > 0)
            memcpy(member->held + member->held_size, bytes, size);
        member->held_size += size;
        return true;
    }
    flush(collector, member);
    object_append(&member->writer, bytes, size);
    if (collector->open_count > MOST_OPEN_FILES)
        object_pause(&member->writer);
    return store_check(collector->store, NULL);
}

/* A file often records the run's thread count or process id, and the comparison sees through those in text. */
static void write_as_text(stored_member *member)
{
    bool is_integer =
        !value_type_is_float(member->type) && member->type != TYPE_BYTES && member->type != TYPE_TEXT;
    if (!is_integer || member->held_size != value_type_size(member->type))
        return;
    long double value = value_read(member->held, member->type);
    member->held_size = (size_t)snprintf((char *)member->held, MOST_HELD, "%.0Lf\n", value);
    member->type = TYPE_TEXT;
    member->shape = (array_shape){0};
}

static void end(member_sink *sink, member_id id)
{
    member_collector *collector = (member_collector *)sink;
    stored_member *member = &collector->members.items[id];
    if (member->has_ended)
        return;
    if (member->shape.rank > 0 && member->shape.extents[0] == EXTENT_AS_WRITTEN) {
        uint64_t row = stated_size(member->type, &member->shape);
        member->shape.extents[0] = row > 0 ? (member->writer.size + member->held_size) / row : 0;
    }
    if (member->type == TYPE_UNSTATED) {
        flush(collector, member);
        object_pause(&member->writer);
    } else if (member->writer.path) {
        flush(collector, member);
        member->values = object_end(&member->writer);
        member->writer.path = NULL;
    } else {
        if (collector->writes_integers_as_text)
            write_as_text(member);
        member->values = object_add(collector->store, member->held, member->held_size);
    }
    free(member->held);
    member->held = NULL;
    member->has_ended = true;
    collector->open_count--;
}

member_collector members_open(sweep_store *store, member_budget *budget, bool writes_integers_as_text)
{
    return (member_collector){
        {begin, write_values, end}, store, budget, .writes_integers_as_text = writes_integers_as_text};
}

void members_end_all(member_collector *collector)
{
    for (member_id id = 0; id < collector->members.count; id++)
        end(&collector->sink, id);
}

void members_close(member_collector *collector)
{
    FOR_EACH(member, collector->members) {
        object_discard(&member->writer);
        free(member->held);
        free(member->name);
    }
    free(collector->members.items);
}
