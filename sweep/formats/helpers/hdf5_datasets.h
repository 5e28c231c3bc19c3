/* Streams the values of one HDF5 dataset, in the array's own order, however they are stored. */
#ifndef RIFFLE_HELPERS_HDF5_DATASETS_H
#define RIFFLE_HELPERS_HDF5_DATASETS_H

#include "sweep/formats/helpers/blocks.h"
#include "sweep/formats/helpers/hdf5_fields.h"

typedef struct {
    hdf5_target target;
    char *staging_path; /* for a scratch file */
    metadata_lines metadata;
    problem *damage;
} hdf5_reader;

/* Takes the result of a call to the library. Where that failed, the damage says why. */
bool hdf5_succeeds(hdf5_reader *reader, int64_t result);

/* A space that can hold nothing has one extent of 0. */
array_box hdf5_box_of(hid_t space);

/* Frees what the library has allocated for those values. */
void hdf5_reclaim(hid_t memory_type, hid_t space, void *values);

bool hdf5_send_dataset(hdf5_reader *reader, hid_t dataset, const char *name, number_coding coding);

#endif
