/* NetCDF's classic formats: CDF-1, CDF-2 and CDF-5. A NetCDF-4 file is an HDF5 file, and is read as one. */
#include "sweep/formats/helpers/blocks.h"
#include "sweep/formats/helpers/conventions.h"

#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    helper_reply *reply;
    problem *damage;
    int file, record_dimension;
    metadata_lines metadata;
    /* The library reads zeros past the end of a file that is cut short, so the sizes are added up here. */
    uint64_t count_size, offset_size; /* of those fields in the header */
    uint64_t least_size, record_padding, last_padding;
    uint32_t record_variables;
} netcdf_reader;

static bool succeeds(netcdf_reader *reader, int status)
{
    return status == NC_NOERR || problem_set(reader->damage, "%s", nc_strerror(status));
}

static value_type type_of(nc_type type)
{
    static const value_type types[] = {[NC_BYTE] = RIFFLE_TYPE_SIGNED + 1,
                                       [NC_SHORT] = RIFFLE_TYPE_SIGNED + 2,
                                       [NC_INT] = RIFFLE_TYPE_SIGNED + 4,
                                       [NC_INT64] = RIFFLE_TYPE_SIGNED + 8,
                                       [NC_UBYTE] = RIFFLE_TYPE_UNSIGNED + 1,
                                       [NC_USHORT] = RIFFLE_TYPE_UNSIGNED + 2,
                                       [NC_UINT] = RIFFLE_TYPE_UNSIGNED + 4,
                                       [NC_UINT64] = RIFFLE_TYPE_UNSIGNED + 8,
                                       [NC_FLOAT] = TYPE_F32,
                                       [NC_DOUBLE] = TYPE_F64};
    return type > 0 && (size_t)type < COUNT_OF(types) && types[type] ? types[type] : TYPE_TEXT;
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) / 4 * 4;
}

/* These two follow the grammar of the header in NetCDF's "File Format Specification". */
static void count_name(netcdf_reader *reader, const char *name)
{
    reader->least_size += reader->count_size + padded(strlen(name));
}

static void count_list(netcdf_reader *reader)
{
    reader->least_size += 4 + reader->count_size;
}

static bool send_attribute(netcdf_reader *reader, int variable, const char *owner, const char *name,
                           number_coding *coding)
{
    nc_type stored;
    size_t count;
    if (!succeeds(reader, nc_inq_att(reader->file, variable, name, &stored, &count)))
        return false;
    value_type type = type_of(stored);
    size_t width = value_type_size(type);
    count_name(reader, name);
    reader->least_size += 4 + reader->count_size + padded(count * width);
    uint8_t *values = need(calloc(count + 1, width));
    bool is_read = succeeds(reader, nc_get_att(reader->file, variable, name, values));
    char *path = format_text("%s@%s", owner, name);
    if (type == TYPE_TEXT && attribute_is_provenance(name)) {
        reply_left_out(reader->reply, path);
    } else if (type == TYPE_TEXT) {
        metadata_add_attribute(&reader->metadata, path, (const char *)values, count);
    } else {
        number_member numbers =
            numbers_begin(reader->reply, path, type, (array_shape){count != 1, {count}}, (number_coding){0});
        numbers_write(reader->reply, &numbers, values, count, width);
        reply_end(reader->reply, numbers.member);
        double *field = coding_field(coding, name);
        if (field && count == 1)
            *field = (double)value_read(values, type);
    }
    free(path);
    free(values);
    return is_read;
}

static bool send_attributes(netcdf_reader *reader, int variable, const char *owner, number_coding *coding)
{
    int count = 0;
    char name[NC_MAX_NAME + 1];
    count_list(reader);
    bool is_read = succeeds(reader, nc_inq_varnatts(reader->file, variable, &count));
    for (int i = 0; i < count && is_read; i++)
        is_read = succeeds(reader, nc_inq_attname(reader->file, variable, i, name)) &&
                  send_attribute(reader, variable, owner, name, coding);
    return is_read;
}

static bool measure_variable(netcdf_reader *reader, array_box *whole, int variable, size_t width)
{
    int rank, dimensions[MOST_DIMENSIONS];
    if (!succeeds(reader, nc_inq_varndims(reader->file, variable, &rank)))
        return false;
    if (rank > MOST_DIMENSIONS)
        return problem_set(reader->damage, "a variable has more than %d dimensions", MOST_DIMENSIONS);
    bool is_read = succeeds(reader, nc_inq_vardimid(reader->file, variable, dimensions));
    for (size_t extent = 0; is_read && whole->rank < (uint32_t)rank; whole->extents[whole->rank++] = extent)
        is_read = succeeds(reader, nc_inq_dimlen(reader->file, dimensions[whole->rank], &extent));
    uint64_t size = box_volume(whole) * width;
    reader->least_size += (2 + whole->rank) * reader->count_size + 4 + reader->offset_size;
    if (is_read && rank > 0 && dimensions[0] == reader->record_dimension && size > 0) {
        reader->least_size += size;
        reader->last_padding = padded(size / whole->extents[0]) - size / whole->extents[0];
        reader->record_padding += reader->last_padding * whole->extents[0];
        reader->record_variables++;
    } else {
        reader->least_size += padded(size);
        if (size > 0 && reader->record_variables == 0)
            reader->last_padding = padded(size) - size;
    }
    return is_read;
}

/* The last dimension of a text runs along each string. */
static bool send_values(netcdf_reader *reader, int variable, const array_box *whole, const number_member *to)
{
    size_t width = value_type_size(to->stored), start[MOST_DIMENSIONS], extents[MOST_DIMENSIONS];
    array_box unit = {.rank = whole->rank};
    uint64_t line = whole->rank > 0 ? whole->extents[whole->rank - 1] : 1;
    if (to->stored == TYPE_TEXT && whole->rank > 0)
        unit.extents[whole->rank - 1] = line;
    block_walk walk = blocks_open(whole, &unit, USUAL_BLOCK_BYTES / width);
    uint8_t *values = need(calloc(box_volume(&walk.usual), width));
    while (blocks_next(&walk)) {
        for (uint32_t i = 0; i < whole->rank; i++) {
            start[i] = walk.start.extents[i];
            extents[i] = walk.block.extents[i];
        }
        if (!succeeds(reader, nc_get_vara(reader->file, variable, start, extents, values)))
            break;
        uint64_t count = box_volume(&walk.block);
        if (to->stored != TYPE_TEXT)
            numbers_write(reader->reply, to, values, count, width);
        for (uint64_t at = 0; to->stored == TYPE_TEXT && at < count; at += line)
            reply_write_line(reader->reply, to->member, (const char *)values + at, line);
    }
    free(values);
    return !reader->damage->status;
}

static bool send_variable(netcdf_reader *reader, int variable)
{
    char name[NC_MAX_NAME + 1];
    nc_type stored;
    array_box whole = {0};
    number_coding coding = {0};
    if (!succeeds(reader, nc_inq_var(reader->file, variable, name, &stored, NULL, NULL, NULL)))
        return false;
    value_type type = type_of(stored);
    count_name(reader, name);
    if (!measure_variable(reader, &whole, variable, value_type_size(type)) ||
        !send_attributes(reader, variable, name, &coding))
        return false;
    number_member to =
        type == TYPE_TEXT
            ? (number_member){reply_begin(reader->reply, name, type, box_shape(&whole)), .stored = type}
            : numbers_begin(reader->reply, name, type, box_shape(&whole), coding);
    bool is_read = send_values(reader, variable, &whole, &to);
    reply_end(reader->reply, to.member);
    return is_read;
}

static bool count_dimensions(netcdf_reader *reader, int count)
{
    char name[NC_MAX_NAME + 1];
    count_list(reader);
    for (int i = 0; i < count; i++) {
        if (!succeeds(reader, nc_inq_dimname(reader->file, i, name)))
            return false;
        count_name(reader, name);
        reader->least_size += reader->count_size;
    }
    return true;
}

/* Records are padded unless they hold one variable alone, and the padding at the very end may be missing. */
static bool check_size(const netcdf_reader *reader, const char *path)
{
    struct stat status;
    uint64_t least = reader->least_size +
                     (reader->record_variables == 1 ? 0 : reader->record_padding - reader->last_padding);
    return (stat(path, &status) == 0 && (uint64_t)status.st_size >= least) ||
           problem_set(reader->damage, "it is cut short");
}

static bool send_file(netcdf_reader *reader)
{
    int format, dimensions, variables;
    if (!succeeds(reader, nc_inq_format(reader->file, &format)) ||
        !succeeds(reader, nc_inq(reader->file, &dimensions, &variables, NULL, &reader->record_dimension)))
        return false;
    reader->count_size = format == NC_FORMAT_64BIT_DATA ? 8 : 4;
    reader->offset_size = format == NC_FORMAT_CLASSIC ? 4 : 8;
    count_list(reader); /* the signature and the number of records take as much */
    count_list(reader);
    bool is_read =
        count_dimensions(reader, dimensions) && send_attributes(reader, NC_GLOBAL, "", &(number_coding){0});
    for (int i = 0; i < variables && is_read; i++)
        is_read = send_variable(reader, i);
    metadata_send(reader->reply, &reader->metadata);
    return is_read;
}

bool helper_read(helper_reply *reply, const char *path, problem *damage)
{
    /* An entry of the header takes a few hundred bytes of memory, and at least 12 of the file. */
    helper_limit_memory(path, 32);
    netcdf_reader reader = {.reply = reply, .damage = damage};
    if (!succeeds(&reader, nc_open(path, NC_NOWRITE, &reader.file)))
        return false;
    bool is_read = send_file(&reader) && check_size(&reader, path);
    nc_close(reader.file);
    return is_read;
}
