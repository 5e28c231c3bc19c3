/* The values of one array of a VTK XML file: in decimal, or as bytes that may be compressed and in base64. */
#ifndef RIFFLE_HELPERS_VTK_DATA_H
#define RIFFLE_HELPERS_VTK_DATA_H

#include "sweep/formats/helpers/helper.h"

typedef enum { VTK_UNCOMPRESSED, VTK_ZLIB, VTK_LZ4, VTK_LZMA } vtk_compressor;

typedef struct {
    FILE *file;
    bool is_big_endian;
    size_t count_size; /* of each length that precedes binary data */
    vtk_compressor compressor;
} vtk_source;

typedef enum { VTK_ASCII, VTK_BASE64, VTK_RAW } vtk_encoding;

typedef struct {
    char *name;
    value_type type; /* TYPE_TEXT for strings, each of which ends with a NUL */
    uint64_t components;
    vtk_encoding encoding;
    bool is_appended;
    uint64_t offset; /* in the file, or in its appended data */
} vtk_array;

/* From where the file now is. */
bool vtk_send_array(helper_reply *reply, const vtk_source *source, const vtk_array *array, problem *damage);

#endif
