#include "sweep/formats/readers/reader.h"

extern const format_reader numpy_reader, safetensors_reader, gromacs_trajectory_reader,
    gromacs_checkpoint_reader, pickle_reader, tensorboard_reader, ctest_log_reader, fortran_reader,
    table_reader;

/* Formats with a signature come before those that are known by their structure alone. */
static const format_reader *const readers[] = {
    &numpy_reader,
    &safetensors_reader,
    &gromacs_trajectory_reader,
    &gromacs_checkpoint_reader,
    &pickle_reader,
    &tensorboard_reader,
    &ctest_log_reader,
    &fortran_reader,
    &table_reader,
    NULL,
};

const format_reader *reader_find(const reader_input *input)
{
    for (size_t i = 0; readers[i]; i++) {
        bool is_recognised = readers[i]->recognises(input);
        rewind(input->file);
        if (is_recognised)
            return readers[i];
    }
    return NULL;
}
