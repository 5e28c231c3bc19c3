#include "sweep/formats/helpers/vtk_data.h"

#include <ctype.h>
#include <lz4.h>
#include <lzma.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { BLOCK_SIZE = 1 << 15, QUAD = 4, LARGEST_PACKED_BLOCK = 1 << 30 };

typedef struct {
    helper_reply *reply;
    const vtk_source *source;
    const vtk_array *array;
    problem *damage;
    member_id member;
    uint8_t decoded[BLOCK_SIZE]; /* from base64 */
    size_t decoded_size, decoded_used;
    uint8_t values[BLOCK_SIZE]; /* not yet sent; a compressed block may end inside one */
    size_t values_size;
} array_stream;

static bool refuse(const array_stream *stream, const char *fault)
{
    char *name = printable(stream->array->name, strlen(stream->array->name));
    problem_set(stream->damage, "its array '%s' %s", name, fault);
    free(name);
    return false;
}

/* VTK encodes an array's lengths and its data apart, so padding may come in the middle. */
static bool decode_more(array_stream *stream)
{
    char letters[BLOCK_SIZE / 8];
    size_t count = 0;
    while (count < sizeof letters && !(count > 0 && count % QUAD == 0 && letters[count - 1] == '=')) {
        int32_t letter = getc_unlocked(stream->source->file);
        if (letter == EOF || letter == '<') {
            ungetc(letter, stream->source->file);
            break;
        }
        letters[count] = (char)letter;
        count += !isspace(letter);
    }
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    stream->decoded_used = 0;
    return base64_decode_update(&decoder, &stream->decoded_size, stream->decoded, count, letters) &&
           stream->decoded_size > 0;
}

static bool take(array_stream *stream, uint8_t *into, size_t size)
{
    if (stream->array->encoding == VTK_RAW)
        return fread(into, 1, size, stream->source->file) == size || refuse(stream, "is cut short");
    for (size_t part; size > 0; size -= part, into += part) {
        if (stream->decoded_used == stream->decoded_size && !decode_more(stream))
            return refuse(stream, "is cut short, or is not base64");
        part = stream->decoded_size - stream->decoded_used < size ? stream->decoded_size - stream->decoded_used
                                                                  : size;
        memcpy(into, stream->decoded + stream->decoded_used, part);
        stream->decoded_used += part;
    }
    return true;
}

static bool take_count(array_stream *stream, uint64_t *count)
{
    *count = 0;
    bool is_read = take(stream, (uint8_t *)count, stream->source->count_size);
    if (stream->source->is_big_endian)
        value_swap(count, 1, stream->source->count_size);
    return is_read;
}

static void flush(array_stream *stream)
{
    size_t width = value_type_size(stream->array->type);
    if (stream->source->is_big_endian && stream->array->encoding != VTK_ASCII)
        value_swap(stream->values, stream->values_size / width, width);
    for (size_t i = 0; stream->array->type == TYPE_TEXT && i < stream->values_size; i++)
        stream->values[i] = stream->values[i] ? stream->values[i] : '\n';
    reply_write(stream->reply, stream->member, stream->values, stream->values_size);
    stream->values_size = 0;
}

static void put(array_stream *stream, const uint8_t *bytes, size_t size)
{
    for (size_t part; size > 0; size -= part, bytes += part) {
        part = BLOCK_SIZE - stream->values_size < size ? BLOCK_SIZE - stream->values_size : size;
        memcpy(stream->values + stream->values_size, bytes, part);
        stream->values_size += part;
        if (stream->values_size == BLOCK_SIZE)
            flush(stream);
    }
}

static bool send_uncompressed(array_stream *stream)
{
    uint64_t size;
    bool is_read = take_count(stream, &size);
    for (; is_read && size > 0; flush(stream)) {
        stream->values_size = size < BLOCK_SIZE ? size : BLOCK_SIZE;
        size -= stream->values_size;
        is_read = take(stream, stream->values, stream->values_size);
    }
    return is_read;
}

static bool unpack(vtk_compressor compressor, uint8_t *into, size_t size, const uint8_t *packed,
                   size_t packed_size)
{
    uLongf made = size;
    if (compressor == VTK_ZLIB)
        return uncompress(into, &made, packed, packed_size) == Z_OK && made == size;
    if (compressor == VTK_LZ4)
        return LZ4_decompress_safe((const char *)packed, (char *)into, (int32_t)packed_size, (int32_t)size) ==
               (int32_t)size;
    size_t used = 0, filled = 0;
    return lzma_stream_buffer_decode(&(uint64_t){LARGEST_PACKED_BLOCK}, 0, NULL, packed, &used, packed_size,
                                     into, &filled, size) == LZMA_OK &&
           filled == size;
}

static bool send_block(array_stream *stream, uint64_t size, uint64_t packed_size)
{
    if (size > LARGEST_PACKED_BLOCK || packed_size > LARGEST_PACKED_BLOCK)
        return refuse(stream, "has a compressed block of more than 1 GiB");
    uint8_t *packed = need(malloc(packed_size + 1)), *block = need(malloc(size + 1));
    bool is_read = take(stream, packed, packed_size) &&
                   (unpack(stream->source->compressor, block, size, packed, packed_size) ||
                    refuse(stream, "cannot be decompressed"));
    if (is_read)
        put(stream, block, size);
    free(packed);
    free(block);
    return is_read;
}

/* First come the number of blocks, their size, that of the last or else 0, and the compressed size of each. */
static bool send_compressed(array_stream *stream)
{
    uint64_t count, size, last_size, packed_size;
    LIST(uint64_t) packed_sizes = {0};
    if (!take_count(stream, &count) || !take_count(stream, &size) || !take_count(stream, &last_size))
        return false;
    while (packed_sizes.count < count && take_count(stream, &packed_size))
        LIST_ADD(packed_sizes, packed_size);
    bool is_read = packed_sizes.count == count;
    for (size_t i = 0; is_read && i < count; i++)
        is_read = send_block(stream, i + 1 == count && last_size ? last_size : size, packed_sizes.items[i]);
    free(packed_sizes.items);
    return is_read;
}

static bool send_ascii(array_stream *stream)
{
    value_type type = stream->array->type;
    for (char word[128], *end; fscanf(stream->source->file, " %127[^< \t\r\n]", word) == 1;) {
        /* Fortran may write the exponent with a D. */
        char *exponent = strpbrk(word, "dD");
        if (exponent)
            *exponent = 'e';
        union {
            double real;
            uint64_t integer;
            uint8_t bytes[sizeof(uint64_t)];
        } value;
        if (type == TYPE_F64)
            value.real = strtod(word, &end);
        else
            value.integer = strtoull(word, &end, 10);
        if (*end)
            return refuse(stream, "has a word that is no number of its type");
        put(stream, value.bytes, value_type_size(type));
    }
    return true;
}

bool vtk_send_array(helper_reply *reply, const vtk_source *source, const vtk_array *array, problem *damage)
{
    array_shape shape = {1, {EXTENT_AS_WRITTEN}};
    if (array->components > 1)
        shape_add_extent(&shape, array->components);
    array_stream *stream = need(malloc(sizeof *stream));
    *stream = (array_stream){reply, source, array, damage,
                             .member = reply_begin(reply, array->name, array->type, shape)};
    bool is_read = array->encoding == VTK_ASCII             ? send_ascii(stream)
                   : source->compressor == VTK_UNCOMPRESSED ? send_uncompressed(stream)
                                                            : send_compressed(stream);
    flush(stream);
    reply_end(reply, stream->member);
    free(stream);
    return is_read;
}
