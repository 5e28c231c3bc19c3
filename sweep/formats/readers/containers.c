#include "sweep/formats/readers/containers.h"

#include <stdlib.h>
#include <string.h>

const container_format container_formats[CONTAINER_KINDS] = {
    [CONTAINER_ARCHIVE] = {"archive", "lib/riffle/riffle-read-archive", "libarchive"},
    [CONTAINER_HDF5] = {"HDF5", "lib/riffle/riffle-read-hdf5", "HDF5"},
    [CONTAINER_NETCDF] = {"NetCDF", "lib/riffle/riffle-read-netcdf", "NetCDF"},
    [CONTAINER_VTK] = {"VTK", "lib/riffle/riffle-read-vtk", "expat, Nettle, zlib, LZ4 and liblzma"},
};

typedef struct {
    size_t offset, size;
    const char *bytes;
} file_mark;

/* clang-format off */
#define AT(offset, bytes) {offset, sizeof(bytes) - 1, bytes}
/* clang-format on */

/* A raw array must not have one by chance, since it would then be a damaged file. So a short signature comes
 * with a second mark, from the fields that follow it. */
static const struct {
    container_kind kind;
    file_mark marks[2];
} signatures[] = {
    {CONTAINER_ARCHIVE, {AT(257, "ustar\0")}},
    {CONTAINER_ARCHIVE, {AT(257, "ustar  \0")}},
    {CONTAINER_ARCHIVE, {AT(0, "PK\3\4")}},
    {CONTAINER_ARCHIVE, {AT(0, "PK\5\6")}},
    {CONTAINER_ARCHIVE, {AT(0, "BZh"), AT(4, "1AY&SY")}},
    {CONTAINER_ARCHIVE, {AT(0, "BZh"), AT(4, "\x17rE8P\x90")}}, /* of nothing */
    {CONTAINER_ARCHIVE, {AT(0, "\3757zXZ\0")}},
    {CONTAINER_ARCHIVE, {AT(0, "]\0\0"), AT(5, "\xff\xff\xff\xff\xff\xff\xff\xff\0")}}, /* lzma */
    {CONTAINER_ARCHIVE, {AT(0, "\x28\xb5\x2f\xfd")}},                                   /* zstd */
    {CONTAINER_ARCHIVE, {AT(0, "\x50\x2a\x4d\x18\4\0\0\0")}},                           /* the same, by pzstd */
    {CONTAINER_ARCHIVE, {AT(0, "\x04\x22\x4d\x18")}},                                   /* lz4 */
    {CONTAINER_ARCHIVE, {AT(0, "\x02\x21\x4c\x18")}},
    {CONTAINER_ARCHIVE, {AT(0, "LZIP\1")}},
    {CONTAINER_ARCHIVE, {AT(0, "\x1f\x9d\x90")}}, /* compress */
    {CONTAINER_ARCHIVE, {AT(0, "7z\xbc\xaf\x27\x1c")}},
    {CONTAINER_ARCHIVE, {AT(0, "Rar!\x1a\7")}},
    {CONTAINER_ARCHIVE, {AT(0, "MSCF\0\0\0\0")}},
    {CONTAINER_ARCHIVE, {AT(0, "xar!\0\x1c")}},
    {CONTAINER_ARCHIVE, {AT(0, "!<arch>\n")}},
    {CONTAINER_ARCHIVE, {AT(32768, "\1CD001\1")}},
    {CONTAINER_NETCDF, {AT(0, "CDF\1")}},
    {CONTAINER_NETCDF, {AT(0, "CDF\2")}},
    {CONTAINER_NETCDF, {AT(0, "CDF\5")}},
};

static bool has_mark(const reader_input *input, file_mark mark)
{
    return mark.size == 0 || (mark.offset + mark.size <= input->start_size &&
                              memcmp(input->start + mark.offset, mark.bytes, mark.size) == 0);
}

/* Its reserved flags are clear, and its extra flags name a level or nothing. */
static bool is_gzip(const reader_input *input)
{
    return has_mark(input, (file_mark)AT(0, "\x1f\x8b\x08")) &&
           (input->start_size < 10 || (input->start[3] < 32 && (input->start[8] & ~6) == 0));
}

/* Its header is all digits, as a text may be, but the name after it ends with a NUL. */
static bool is_cpio(const reader_input *input)
{
    const char *text = (const char *)input->start;
    return starts_with(text, "07070") && strspn(text, "0123456789abcdefABCDEF") >= 76 &&
           strlen(text) < input->start_size;
}

/* The old form has two bytes for a signature, so the length of its first name must hold. */
static bool is_binary_cpio(const reader_input *input)
{
    enum { NAME_SIZE = 20, NAME = 26 };
    return input->start_size > NAME && has_mark(input, (file_mark)AT(0, "\xc7\x71")) &&
           strlen((const char *)input->start + NAME) + 1 ==
               input->start[NAME_SIZE] + 256U * input->start[NAME_SIZE + 1];
}

/* The oldest tar has no signature, so the checksum of its first header must hold. */
static bool is_tar(const reader_input *input)
{
    enum { HEADER_SIZE = 512, CHECKSUM = 148, CHECKSUM_SIZE = 8 };
    if (input->start_size < HEADER_SIZE)
        return false;
    uint64_t sum = 0;
    for (size_t i = 0; i < HEADER_SIZE; i++)
        sum += i >= CHECKSUM && i < CHECKSUM + CHECKSUM_SIZE ? ' ' : input->start[i];
    const char *stated = (const char *)input->start + CHECKSUM;
    return strtoull(stated, NULL, 8) == sum && memchr(stated, '\0', CHECKSUM_SIZE);
}

/* A user block of 512 bytes, or that times a power of two, may come first. NetCDF-4 is HDF5 too. */
static bool is_hdf5(const reader_input *input)
{
    for (size_t offset = 0; offset < input->start_size; offset = offset ? 2 * offset : 512)
        if (has_mark(input, (file_mark)AT(offset, "\x89HDF\r\n\x1a\n")))
            return true;
    return false;
}

/* A file that only lists others, such as a .pvtu, has no array, and stays a text. */
static bool is_vtk(const reader_input *input)
{
    const char *text = (const char *)input->start;
    return text[strspn(text, "\xef\xbb\xbf \t\r\n")] == '<' && strstr(text, "<VTKFile") &&
           strstr(text, "<DataArray");
}

/* Archives go first, since one may hold an HDF5 file just where a user block would end. */
container_kind container_find(const reader_input *input)
{
    if (is_tar(input) || is_gzip(input) || is_cpio(input) || is_binary_cpio(input))
        return CONTAINER_ARCHIVE;
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (has_mark(input, signatures[i].marks[0]) && has_mark(input, signatures[i].marks[1]))
            return signatures[i].kind;
    return is_hdf5(input) ? CONTAINER_HDF5 : is_vtk(input) ? CONTAINER_VTK : CONTAINER_KINDS;
}
