/* TensorBoard's event files: records that each hold one protocol buffer. Each tag is a member. An event's date
 * is no result, and nor is the checksum that follows from it. */
#include "common/base/text.h"
#include "scheduler/philox.h"
#include "sweep/formats/readers/reading.h"
#include "sweep/model/index_table.h"

#include <stdlib.h>
#include <string.h>

/* A record has its length and a checksum before it, and another checksum behind. */
enum { LENGTH_SIZE = 8, CHECKSUM_SIZE = 4, SIGNATURE_WITHIN = 40 };

/* The numbers of fields, by their message. */
enum { EVENT_DATE = 1, EVENT_STEP, EVENT_VERSION, EVENT_SUMMARY = 5, EVENT_WRITER = 10 };
enum { VALUE_TAG = 1, VALUE_SCALAR, VALUE_HISTOGRAM = 5, VALUE_TENSOR = 8, VALUE_DISPLAY };
enum { HISTOGRAM_MOMENTS = 5, HISTOGRAM_LIMITS, HISTOGRAM_COUNTS };
enum { TENSOR_TYPE = 1, TENSOR_CONTENT = 4, TENSOR_FLOATS, TENSOR_DOUBLES };
enum { OF_FLOATS = 1, OF_DOUBLES };

enum { WIRE_NUMBER, WIRE_EIGHT_BYTES, WIRE_BYTES, WIRE_FOUR_BYTES = 5 };

typedef struct {
    const uint8_t *start;
    size_t size;
} span;

typedef struct {
    uint64_t id, number;
    span bytes, whole; /* the second has its key too */
} field;

typedef struct {
    file_reading reading;
    MAP(member_id) members;
    bool is_garbled, is_full;
} event_file;

static span take(event_file *file, span *left, uint64_t size)
{
    file->is_garbled |= size > left->size;
    span taken = {left->start, size > left->size ? 0 : size};
    *left = (span){left->start + taken.size, left->size - taken.size};
    return taken;
}

static uint64_t take_number(event_file *file, span *left)
{
    uint64_t number = 0;
    for (uint32_t shift = 0; shift < 64; shift += 7) {
        span byte = take(file, left, 1);
        number |= byte.size ? (uint64_t)(*byte.start & 0x7F) << shift : 0;
        if (byte.size == 0 || *byte.start < 0x80)
            break;
    }
    return number;
}

static bool next_field(event_file *file, span *left, field *found)
{
    if (left->size == 0 || file->is_garbled)
        return false;
    const uint8_t *start = left->start;
    uint64_t key = take_number(file, left), wire = key % 8;
    *found = (field){key / 8, .bytes.start = start};
    if (wire == WIRE_NUMBER)
        found->number = take_number(file, left);
    else if (wire == WIRE_BYTES)
        found->bytes = take(file, left, take_number(file, left));
    else if (wire == WIRE_EIGHT_BYTES || wire == WIRE_FOUR_BYTES)
        found->bytes = take(file, left, wire == WIRE_FOUR_BYTES ? 4 : 8);
    else
        file->is_garbled = true;
    found->whole = (span){start, (size_t)(left->start - start)};
    return !file->is_garbled;
}

/* All zeros where it is left out, as one that is zero may be. */
static field find_field(event_file *file, span message, uint64_t id)
{
    for (field each; next_field(file, &message, &each);)
        if (each.id == id)
            return each;
    return (field){.bytes.start = message.start};
}

static void add(event_file *file, const char *tag, const char *part, value_type type, span values)
{
    member_sink *sink = file->reading.sink;
    file->is_garbled |= type != TYPE_BINARY && values.size % (type == TYPE_F32 ? 4 : 8) != 0;
    if (file->is_garbled || file->is_full)
        return;
    SCOPED char *name = format_text("%s%s", tag, part);
    uint64_t key = riffle_mix_text(type, name);
    if (!MAP_FIND(file->members, key)) {
        array_shape shape = type == TYPE_BINARY ? (array_shape){0} : (array_shape){1, {EXTENT_AS_WRITTEN}};
        member_id begun = sink->begin(sink, name, type, shape);
        MAP_ADD(file->members, key, begun);
    }
    file->is_full = !sink->write(sink, *MAP_FIND(file->members, key), values.start, values.size);
}

static void add_histogram(event_file *file, const char *tag, span histogram)
{
    static const char *const parts[HISTOGRAM_MOMENTS] = {" (min)", " (max)", " (count)", " (sum)",
                                                         " (sum of squares)"};
    static const uint8_t zero[sizeof(double)];
    for (uint32_t i = 0; i < HISTOGRAM_MOMENTS; i++) {
        span moment = find_field(file, histogram, i + 1).bytes;
        add(file, tag, parts[i], TYPE_F64, moment.size ? moment : (span){zero, sizeof zero});
    }
    for (field each; next_field(file, &histogram, &each);)
        if (each.id == HISTOGRAM_LIMITS || each.id == HISTOGRAM_COUNTS)
            add(file, tag, each.id == HISTOGRAM_LIMITS ? " (limits)" : " (buckets)", TYPE_F64, each.bytes);
}

static void add_tensor(event_file *file, const char *tag, span tensor)
{
    uint64_t kind = find_field(file, tensor, TENSOR_TYPE).number;
    for (field each; next_field(file, &tensor, &each);) {
        if ((kind == OF_FLOATS || kind == OF_DOUBLES) && each.id >= TENSOR_CONTENT && each.id <= TENSOR_DOUBLES)
            add(file, tag, "", kind == OF_FLOATS ? TYPE_F32 : TYPE_F64, each.bytes);
        else
            add(file, tag, " (other)", TYPE_BINARY, each.whole);
    }
}

static void add_value(event_file *file, span value, uint64_t step)
{
    span name = find_field(file, value, VALUE_TAG).bytes;
    SCOPED char *tag = printable((const char *)name.start, name.size);
    add(file, tag, " (steps)", RIFFLE_TYPE_SIGNED + 8, (span){(const uint8_t *)&step, sizeof step});
    for (field each; next_field(file, &value, &each);) {
        if (each.id == VALUE_SCALAR)
            add(file, tag, "", TYPE_F32, each.bytes);
        else if (each.id == VALUE_HISTOGRAM)
            add_histogram(file, tag, each.bytes);
        else if (each.id == VALUE_TENSOR)
            add_tensor(file, tag, each.bytes);
        else if (each.id != VALUE_TAG && each.id != VALUE_DISPLAY)
            add(file, tag, " (other)", TYPE_BINARY, each.whole);
    }
}

static void add_event(event_file *file, span event)
{
    uint64_t step = find_field(file, event, EVENT_STEP).number;
    for (field each; next_field(file, &event, &each);) {
        for (field value; each.id == EVENT_SUMMARY && next_field(file, &each.bytes, &value);)
            add_value(file, value.bytes, step);
        if (each.id > EVENT_VERSION && each.id != EVENT_SUMMARY && each.id != EVENT_WRITER)
            add(file, "", "other events", TYPE_BINARY, each.whole);
    }
}

static bool read_record(event_file *file)
{
    const file_reading *reading = &file->reading;
    uint64_t size;
    if (!reading_number(reading, &size, LENGTH_SIZE, false, "a record") ||
        !reading_skip(reading, CHECKSUM_SIZE, "a record"))
        return false;
    if (size > reading_left(reading))
        return problem_set(reading->damage, "it ends inside a record");
    SCOPED uint8_t *event = need(malloc(size + 1));
    if (!reading_take(reading, event, size, "a record") || !reading_skip(reading, CHECKSUM_SIZE, "a record"))
        return false;
    add_event(file, (span){event, size});
    return file->is_garbled ? problem_set(reading->damage, "an event is garbled") : !file->is_full;
}

/* The first event is short, and names the format's version. */
static bool recognises(const reader_input *input)
{
    static const char signature[] = "brain.Event:";
    return input->start_size >= SIGNATURE_WITHIN && number_at(input->start, LENGTH_SIZE, false) < BUFSIZ &&
           memmem(input->start, SIGNATURE_WITHIN, signature, strlen(signature));
}

static bool read_events(member_sink *sink, const reader_input *input, problem *damage)
{
    event_file file = {.reading = {sink, input, damage}};
    bool is_read = true;
    while (is_read && reading_left(&file.reading) > 0)
        is_read = read_record(&file);
    MAP_FREE(file.members);
    return is_read;
}

const format_reader tensorboard_reader = {"TensorBoard", recognises, read_events};
