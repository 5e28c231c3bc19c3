/* Takes one layer off: a compressed file gives its one content, and an archive its files. Riffle offers each of
 * those to the readers again. Dates, owners, modes, folders and the order of the files are no results. */
#include "sweep/formats/helpers/helper.h"
#include "sweep/formats/readers/pickle_arrays.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    BLOCK_SIZE = 1 << 17,
    GZIP_WINDOW = 16 + MAX_WBITS,
    TAR_BLOCK_SIZE = 512,
    LONGEST_TORCH_PICKLE = 1 << 26
};

static bool refill(z_stream *stream, uint8_t *block, FILE *file)
{
    if (stream->avail_in == 0) {
        stream->next_in = block;
        stream->avail_in = (uInt)fread(block, 1, BLOCK_SIZE, file);
    }
    return stream->avail_in > 0;
}

/* Zeros may pad a file, as on a tape. */
static bool has_next_part(z_stream *stream, uint8_t *block, FILE *file)
{
    for (; refill(stream, block, file) && *stream->next_in == 0; stream->avail_in--)
        stream->next_in++;
    return stream->avail_in > 0;
}

/* libarchive checks neither gzip's checksum nor what follows its end, so zlib does this. */
static bool read_gzip(helper_reply *reply, FILE *file, problem *damage)
{
    static uint8_t packed[BLOCK_SIZE], unpacked[BLOCK_SIZE];
    member_id member = reply_begin(reply, "", TYPE_UNSTATED, (array_shape){0});
    z_stream stream = {0};
    int32_t status = inflateInit2(&stream, GZIP_WINDOW);
    while (status == Z_OK) {
        refill(&stream, packed, file);
        stream.next_out = unpacked;
        stream.avail_out = BLOCK_SIZE;
        status = inflate(&stream, Z_NO_FLUSH);
        reply_write(reply, member, unpacked, BLOCK_SIZE - stream.avail_out);
        if (status == Z_STREAM_END && has_next_part(&stream, packed, file))
            status = inflateReset(&stream);
    }
    if (status != Z_STREAM_END)
        problem_set(damage, "%s",
                    status == Z_BUF_ERROR ? "it is cut short"
                    : stream.msg          ? stream.msg
                                          : zError(status));
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

static bool explain(struct archive *archive, problem *damage)
{
    const char *cause = archive_error_string(archive);
    return problem_set(damage, "%s", cause && *cause ? cause : "it is cut short");
}

/* `copy` may be NULL. */
static bool send_data(helper_reply *reply, struct archive *archive, member_id member, FILE *copy,
                      problem *damage)
{
    static uint8_t block[BLOCK_SIZE];
    la_ssize_t size;
    while ((size = archive_read_data(archive, block, sizeof block)) > 0) {
        reply_write(reply, member, block, (size_t)size);
        if (copy)
            fwrite(block, 1, (size_t)size, copy);
    }
    reply_end(reply, member);
    return size == 0 || explain(archive, damage);
}

/* torch.save writes FOLDER/data.pkl, which says what each FOLDER/data/KEY after it holds. */
static bool send_file(helper_reply *reply, struct archive *archive, const char *name, uint64_t size,
                      pickle_arrays *tensors, problem *damage)
{
    const char *inner = strchrnul(name, '/');
    const pickle_array *tensor =
        starts_with(inner, "/data/") ? pickle_arrays_find(tensors, inner + strlen("/data/"), size) : NULL;
    member_id member = tensor ? reply_begin(reply, tensor->name, tensor->type, tensor->shape)
                              : reply_begin(reply, name, TYPE_UNSTATED, (array_shape){1, {size}});
    if (strcmp(inner, "/data.pkl") != 0 || size == 0 || size > LONGEST_TORCH_PICKLE)
        return send_data(reply, archive, member, NULL, damage);
    FILE *copy = need(fmemopen(NULL, size + 1, "w+"));
    bool is_sent = send_data(reply, archive, member, copy, damage);
    rewind(copy);
    pickle_arrays_free(tensors);
    *tensors = pickle_arrays_read(&(reader_input){.file = copy, .size = size});
    fclose(copy);
    return is_sent;
}

/* torch.save adds a hash of the other files, which would turn any drift in them into a divergence. */
static bool is_derived(const char *name)
{
    const char *folder = strstr(name, "/.data/");
    return folder && strcmp(folder, "/.data/serialization_id") == 0;
}

static bool send_entry(helper_reply *reply, struct archive *archive, struct archive_entry *entry,
                       pickle_arrays *tensors, problem *damage)
{
    const char *name = archive_entry_pathname(entry), *target = archive_entry_symlink(entry);
    name = name ? name : "(no name)";
    while (starts_with(name, "./"))
        name += 2;
    if (archive_entry_filetype(entry) == AE_IFDIR || is_derived(name))
        return true;
    if (!target && archive_entry_size(entry) == 0)
        target = archive_entry_hardlink(entry);
    if (!target)
        return send_file(reply, archive, name, (uint64_t)archive_entry_size(entry), tensors, damage);
    char *line = format_text("a link to %s\n", target);
    member_id member = reply_begin(reply, name, TYPE_TEXT, (array_shape){0});
    reply_write(reply, member, line, strlen(line));
    reply_end(reply, member);
    free(line);
    return true;
}

/* A warning is about a name's encoding or an unknown attribute, and the data is still whole. */
static bool send_entries(helper_reply *reply, struct archive *archive, problem *damage)
{
    struct archive_entry *entry;
    pickle_arrays tensors = {0};
    int32_t status;
    do
        status = archive_read_next_header(archive, &entry);
    while ((status == ARCHIVE_OK || status == ARCHIVE_WARN) &&
           send_entry(reply, archive, entry, &tensors, damage));
    pickle_arrays_free(&tensors);
    return !damage->status && (status == ARCHIVE_EOF || explain(archive, damage));
}

/* Whether the file has only zeros from that place on. The place is given as to fseek. */
static bool ends_with_zeros(const char *path, off_t offset, int32_t whence)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    int32_t byte = fseeko(file, offset, whence) == 0 ? 0 : 1;
    while (byte == 0)
        byte = getc_unlocked(file);
    fclose(file);
    return byte == EOF;
}

/* A zip is read by its directory alone, so that one which has lost its end counts as damaged. */
static bool read_archive(helper_reply *reply, const char *path, problem *damage)
{
    static int (*const formats[])(struct archive *) = {
        archive_read_support_format_tar,  archive_read_support_format_zip_seekable,
        archive_read_support_format_7zip, archive_read_support_format_cpio,
        archive_read_support_format_ar,   archive_read_support_format_rar,
        archive_read_support_format_rar5, archive_read_support_format_cab,
        archive_read_support_format_xar,  archive_read_support_format_iso9660};
    struct archive *archive = need(archive_read_new());
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        formats[i](archive);
    archive_read_set_option(archive, "tar", "read_concatenated_archives", "1");
    if (archive_read_open_filename(archive, path, BLOCK_SIZE) == ARCHIVE_OK)
        send_entries(reply, archive, damage);
    else
        problem_set(damage, "its list of files is missing or cannot be read");
    /* libarchive takes a tar that is cut between two files for a whole one. */
    if ((archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
        !ends_with_zeros(path, -TAR_BLOCK_SIZE, SEEK_END))
        problem_set(damage, "it is cut short");
    archive_read_free(archive);
    return !damage->status;
}

static bool read_with_libarchive(helper_reply *reply, const char *path, problem *damage)
{
    /* Not uuencode, which would drop the text around it. */
    static int (*const filters[])(struct archive *) = {
        archive_read_support_filter_bzip2,   archive_read_support_filter_xz,   archive_read_support_filter_lzma,
        archive_read_support_filter_lzip,    archive_read_support_filter_zstd, archive_read_support_filter_lz4,
        archive_read_support_filter_compress};
    struct archive *archive = need(archive_read_new());
    struct archive_entry *entry;
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        filters[i](archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    int32_t status = archive_read_open_filename(archive, path, BLOCK_SIZE);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(archive, &entry);
    if (status < ARCHIVE_WARN)
        explain(archive, damage);
    else if (archive_filter_code(archive, 0) == ARCHIVE_FILTER_NONE)
        read_archive(reply, path, damage);
    else if (status == ARCHIVE_EOF)
        reply_begin(reply, "", TYPE_UNSTATED, (array_shape){0});
    else
        send_data(reply, archive, reply_begin(reply, "", TYPE_UNSTATED, (array_shape){0}), NULL, damage);
    if (archive_filter_code(archive, 0) > ARCHIVE_FILTER_NONE &&
        !ends_with_zeros(path, archive_filter_bytes(archive, -1), SEEK_SET))
        problem_set(damage, "other bytes follow its end");
    archive_read_free(archive);
    return !damage->status;
}

bool helper_read(helper_reply *reply, const char *path, problem *damage)
{
    /* libarchive converts names to the locale's encoding, and drops those that it cannot. */
    setlocale(LC_CTYPE, "C.UTF-8");
    FILE *file = fopen(path, "rbe");
    if (!file)
        return problem_set(damage, "%s", strerror(errno));
    uint8_t start[2];
    bool is_gzip = fread(start, sizeof start, 1, file) == 1 && memcmp(start, "\x1f\x8b", sizeof start) == 0;
    rewind(file);
    bool is_read = is_gzip ? read_gzip(reply, file, damage) : read_with_libarchive(reply, path, damage);
    fclose(file);
    return is_read;
}
