/* Formats whose libraries are heavy, or may be missing. A helper executable reads each, so that a library which
 * crashes on a damaged file takes only the helper with it. Their sources are in helpers/.
 *
 * A helper reads paths, each ended by a NUL, from standard input. It answers each with a series of messages on
 * standard output, of which the last is HELPER_DONE. */
#ifndef RIFFLE_FORMATS_CONTAINERS_H
#define RIFFLE_FORMATS_CONTAINERS_H

#include "sweep/formats/readers/reader.h"

typedef enum {
    CONTAINER_ARCHIVE,
    CONTAINER_HDF5,
    CONTAINER_NETCDF,
    CONTAINER_VTK,
    CONTAINER_KINDS
} container_kind;

typedef struct {
    const char *name;    /* as in "a damaged HDF5 file" */
    const char *helper;  /* below riffle's prefix */
    const char *library; /* that it is built with */
} container_format;

extern const container_format container_formats[CONTAINER_KINDS];

/* CONTAINER_KINDS for none. */
container_kind container_find(const reader_input *input);

typedef enum {
    HELPER_BEGIN,     /* a helper_member, and then its name. Members are numbered from 0 in each file */
    HELPER_WRITE,     /* its values */
    HELPER_END,       /* nothing */
    HELPER_LEFT_OUT,  /* the name of an attribute that is no result */
    HELPER_UNDECODED, /* the name of a member that is sent as it is stored, a NUL, and what it would need */
    HELPER_BUSY,      /* nothing: it only shows that the helper has not hung */
    HELPER_DONE       /* what is wrong with the file, if anything */
} helper_message_kind;

/* The comments above say what follows it. */
typedef struct {
    uint32_t kind;
    member_id member;
    uint64_t size;
} helper_message;

typedef struct {
    value_type type;
    array_shape shape; /* of a text or a file, only so that one past the limit is refused at once */
} helper_member;

#endif
