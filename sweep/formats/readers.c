#include "sweep/formats/reader.h"

/* Formats with a signature come before those that are known by their structure alone. */
static const format_reader *const readers[] = {
    NULL,
};

const format_reader *reader_find(const reader_input *input)
{
    for (const format_reader *const *each = readers; *each; each++) {
        bool is_recognised = (*each)->recognises(input);
        rewind(input->file);
        if (is_recognised)
            return *each;
    }
    return NULL;
}
