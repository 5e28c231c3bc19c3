#include "sweep/formats/helpers/hdf5_datasets.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In one read the library spends a few KiB on each chunk, and it allocates each item of a variable length. */
enum { LARGEST_BLOCK_BYTES = 32 << 20, MOST_CHUNKS_AT_ONCE = 4096, MOST_POINTERS_AT_ONCE = 1024 };

_Static_assert(H5S_MAX_RANK <= MOST_DIMENSIONS && sizeof(hsize_t) == sizeof(uint64_t), "a box holds any space");

/* The innermost error comes first. Its details, such as addresses, would differ from run to run. */
static herr_t note_cause(unsigned depth, const H5E_error2_t *error, void *damage)
{
    (void)depth;
    if (error->desc)
        problem_set(damage, "%.*s", (int32_t)strcspn(error->desc, ":,"), error->desc);
    return 0;
}

bool hdf5_succeeds(hdf5_reader *reader, int64_t result)
{
    if (result >= 0)
        return true;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, reader->damage);
    return problem_set(reader->damage, "the HDF5 library cannot read it");
}

static array_box box_from(const hsize_t *extents, int32_t rank)
{
    array_box box = {.rank = rank > 0 ? (uint32_t)rank : 0};
    memcpy(box.extents, extents, box.rank * sizeof *extents);
    return box;
}

array_box hdf5_box_of(hid_t space)
{
    hsize_t extents[H5S_MAX_RANK] = {0};
    int32_t rank = H5Sget_simple_extent_dims(space, extents, NULL);
    return box_from(extents, H5Sget_simple_extent_type(space) == H5S_NULL ? 1 : rank);
}

/* hsize_t is another type than uint64_t in some versions. */
typedef struct {
    hsize_t at[MOST_DIMENSIONS];
} hdf5_extents;

static hdf5_extents extents_of(const array_box *box)
{
    hdf5_extents extents;
    memcpy(extents.at, box->extents, sizeof extents.at);
    return extents;
}

void hdf5_reclaim(hid_t memory_type, hid_t space, void *values)
{
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(memory_type, space, H5P_DEFAULT, values);
#else
    H5Dvlen_reclaim(memory_type, space, H5P_DEFAULT, values);
#endif
}

/* Sends each block, or else writes it to `copy`. */
static bool pass_blocks(hdf5_reader *reader, hid_t dataset, hdf5_field *field, block_walk walk, hid_t copy)
{
    uint8_t *values = need(calloc(box_volume(&walk.usual), field->size + 1));
    hid_t stored = H5Dget_space(dataset), type = field->memory_type;
    while (!reader->damage->status && blocks_next(&walk)) {
        hdf5_extents start = extents_of(&walk.start), block = extents_of(&walk.block);
        hid_t held = H5Screate_simple((int32_t)walk.whole.rank, block.at, NULL);
        if (walk.whole.rank > 0)
            H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.at, NULL, block.at, NULL);
        if (hdf5_succeeds(reader, H5Dread(dataset, type, held, stored, H5P_DEFAULT, values))) {
            if (copy < 0)
                field_write(&reader->target, field, values, box_volume(&walk.block), field->size);
            else if (hdf5_succeeds(reader, H5Dwrite(copy, type, held, stored, H5P_DEFAULT, values)))
                reply_busy(reader->target.reply);
            if (field->has_pointers)
                hdf5_reclaim(type, held, values);
            /* The library leaves alone what was never written and has no fill value. */
            memset(values, 0, box_volume(&walk.block) * field->size);
        }
        H5Sclose(held);
    }
    H5Sclose(stored);
    free(values);
    return !reader->damage->status;
}

static uint64_t items_in(uint64_t bytes, const hdf5_field *field)
{
    return field->has_pointers ? MOST_POINTERS_AT_ONCE : bytes / (field->size > 0 ? field->size : 1);
}

static bool send_in_order(hdf5_reader *reader, hid_t dataset, hdf5_field *field, const array_box *whole)
{
    return pass_blocks(reader, dataset, field, blocks_open(whole, NULL, items_in(USUAL_BLOCK_BYTES, field)),
                       H5I_INVALID_HID);
}

/* Where a row of chunks does not fit in memory, reading in order would unpack each chunk many times. So each is
 * unpacked once, into a scratch file of which any part is cheap to read. */
static bool send_through_copy(hdf5_reader *reader, hid_t dataset, hdf5_field *field, block_walk walk)
{
    int32_t rank = (int32_t)walk.whole.rank;
    hid_t file = H5Fcreate(reader->staging_path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    unlink(reader->staging_path);
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE),
          space = H5Screate_simple(rank, extents_of(&walk.whole).at, NULL);
    H5Pset_chunk(layout, rank, extents_of(&walk.usual).at);
    H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER); /* or the library would hold each chunk a second time */
    hid_t copy = H5Dcreate2(file, "copy", field->memory_type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    bool is_sent = hdf5_succeeds(reader, copy) && pass_blocks(reader, dataset, field, walk, copy) &&
                   send_in_order(reader, copy, field, &walk.whole);
    H5Dclose(copy);
    H5Sclose(space);
    H5Pclose(layout);
    H5Fclose(file);
    return is_sent;
}

static block_walk walk_chunks(const array_box *whole, const array_box *chunk, uint64_t most_items)
{
    uint64_t by_chunks = MOST_CHUNKS_AT_ONCE * box_volume(chunk);
    return blocks_open(whole, chunk, most_items < by_chunks ? most_items : by_chunks);
}

static bool send_chunked(hdf5_reader *reader, hid_t dataset, hdf5_field *field, const array_box *whole,
                         const array_box *chunk)
{
    block_walk walk = walk_chunks(whole, chunk, items_in(USUAL_BLOCK_BYTES, field));
    if (!blocks_keep_order(&walk))
        walk = walk_chunks(whole, chunk, items_in(LARGEST_BLOCK_BYTES, field));
    if (blocks_keep_order(&walk))
        return pass_blocks(reader, dataset, field, walk, H5I_INVALID_HID);
    /* A copy would change what references and pointers mean, or cost more than it saves. */
    return field->has_pointers || H5Tdetect_class(field->memory_type, H5T_REFERENCE) > 0
               ? send_in_order(reader, dataset, field, whole)
               : send_through_copy(reader, dataset, field, walk);
}

/* NULL where the library has them all, or has found plugins for them. */
static char *find_missing_filter(hid_t layout)
{
    for (int32_t i = 0; i < H5Pget_nfilters(layout); i++) {
        char name[64] = "";
        H5Z_filter_t filter = H5Pget_filter2(layout, (uint32_t)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return format_text("HDF5's filter %d%s%.*s, which no plugin in HDF5_PLUGIN_PATH has", filter,
                               *name ? ", " : "", (int32_t)strcspn(name, ";:"), name);
    }
    return NULL;
}

static bool send_raw_chunks(hdf5_reader *reader, hid_t dataset, const char *name, block_walk walk)
{
    helper_reply *reply = reader->target.reply;
    member_id member = reply_begin(reply, name, TYPE_BYTES, (array_shape){0});
    while (!reader->damage->status && blocks_next(&walk)) {
        hdf5_extents start = extents_of(&walk.start);
        hsize_t size = 0;
        uint32_t skipped_filters;
        if (H5Dget_chunk_storage_size(dataset, start.at, &size) < 0 || size == 0)
            continue;
        uint8_t *bytes = need(malloc(size));
#if H5_VERSION_GE(2, 0, 0)
        herr_t status = H5Dread_chunk1(dataset, H5P_DEFAULT, start.at, &skipped_filters, bytes);
#else
        herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, start.at, &skipped_filters, bytes);
#endif
        if (hdf5_succeeds(reader, status)) {
            reply_write(reply, member, start.at, walk.whole.rank * sizeof *start.at);
            reply_write(reply, member, bytes, size);
        }
        free(bytes);
    }
    reply_end(reply, member);
    return !reader->damage->status;
}

/* Values that lie in other datasets or files are compared there, if the run wrote them. To follow the name from
 * here would find the user's own files, and not the run's. */
static bool lies_elsewhere(hdf5_reader *reader, hid_t layout, const char *name)
{
    char file[PATH_MAX] = "", source[PATH_MAX] = "";
    size_t sources = 0;
    bool is_virtual = H5Pget_layout(layout) == H5D_VIRTUAL && H5Pget_virtual_count(layout, &sources) >= 0;
    for (size_t i = 0; i < sources; i++) {
        H5Pget_virtual_filename(layout, i, file, sizeof file - 1);
        H5Pget_virtual_dsetname(layout, i, source, sizeof source - 1);
        LIST_ADD(reader->metadata, format_text("%s shows %s:%s", name, file, source));
    }
    int32_t parts = H5Pget_external_count(layout);
    for (int32_t i = 0; i < parts; i++) {
        H5Pget_external(layout, (uint32_t)i, sizeof file - 1, file, NULL, NULL);
        LIST_ADD(reader->metadata, format_text("%s is stored in %s", name, file));
    }
    return is_virtual || parts > 0;
}

static bool send_stored(hdf5_reader *reader, hid_t dataset, hid_t layout, const char *name,
                        number_coding coding)
{
    hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    hsize_t extents[H5S_MAX_RANK] = {0};
    array_box whole = hdf5_box_of(space);
    array_box chunk = box_from(
        extents, H5Pget_layout(layout) == H5D_CHUNKED ? H5Pget_chunk(layout, H5S_MAX_RANK, extents) : 0);
    char *missing = find_missing_filter(layout);
    if (missing) {
        reply_undecoded(reader->target.reply, name, missing);
        send_raw_chunks(reader, dataset, name, blocks_open(&whole, &chunk, 1));
    } else if (hdf5_succeeds(reader, space < 0 ? space : type)) {
        hdf5_field field = field_open(reader->target.reply, type, name, box_shape(&whole), coding);
        if (chunk.rank > 0 && box_volume(&whole) > 0)
            send_chunked(reader, dataset, &field, &whole, &chunk);
        else
            send_in_order(reader, dataset, &field, &whole);
        field_close(reader->target.reply, &field);
    }
    free(missing);
    H5Tclose(type);
    H5Sclose(space);
    return !reader->damage->status;
}

bool hdf5_send_dataset(hdf5_reader *reader, hid_t dataset, const char *name, number_coding coding)
{
    hid_t layout = H5Dget_create_plist(dataset);
    bool is_sent = hdf5_succeeds(reader, layout) &&
                   (lies_elsewhere(reader, layout, name) || send_stored(reader, dataset, layout, name, coding));
    H5Pclose(layout);
    return is_sent;
}
