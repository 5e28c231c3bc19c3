#include "sweep/compare/outputs.h"

enum { GUESSED_FROM = 1 << 16 };

line_reader output_open_lines(output_source source, const run_output *output)
{
    return lines_open(object_open(source.store, &output->values, NULL), source.filter);
}

value_type output_type(output_source source, const run_output *output)
{
    if (!value_type_is_unstated(output->type))
        return output->type;
    uint64_t size;
    uint8_t start[GUESSED_FROM];
    FILE *file = object_open(source.store, &output->values, &size);
    size_t start_size = fread(start, 1, sizeof start, file);
    fclose(file);
    return (output->type == TYPE_BINARY ? value_type_guess_binary : value_type_guess)(start, start_size, size);
}

/* By the first bytes of gzip, zip, bzip2, xz and zstd. */
bool output_is_compressed(output_source source, const run_output *output)
{
    static const char *const starts[] = {"\x1f\x8b\x08", "PK\x03\x04", "BZh", "\3757zXZ", "\x28\xb5\x2f\xfd"};
    char start[8] = "";
    FILE *file = object_open(source.store, &output->values, NULL);
    bool is_found = false;
    for (size_t i = 0, size = fread(start, 1, sizeof start - 1, file); size > 0 && i < COUNT_OF(starts); i++)
        is_found |= starts_with(start, starts[i]);
    fclose(file);
    return is_found;
}
