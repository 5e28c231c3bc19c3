/* GROMACS's .trr: frames in XDR, each a header and whichever arrays were due at that step. */
#include "sweep/formats/readers/reading.h"

#include <string.h>

static const char signature[] = "\0\0\x07\xc9\0\0\0\x0d\0\0\0\x0cGMX_trn_file";

/* The header's integers. Up to ATOMS they are sizes in bytes, and those without a name are always 0. */
enum { BOX = 2, VIRIAL, PRESSURE, POSITIONS = 7, VELOCITIES, FORCES, ATOMS, STEP, HEADER_INTEGERS = 13 };

static const char *const array_names[ATOMS] = {[BOX] = "box",
                                               [VIRIAL] = "virial",
                                               [PRESSURE] = "pressure",
                                               [POSITIONS] = "positions",
                                               [VELOCITIES] = "velocities",
                                               [FORCES] = "forces"};

typedef struct {
    file_reading reading;
    uint64_t atoms, width; /* of a real; 0 until a frame has been read */
    member_id step, time, lambda, arrays[ATOMS];
    bool has_array[ATOMS];
} trajectory;

static member_id begin_series(const trajectory *file, const char *name, value_type type, uint64_t vectors)
{
    array_shape shape = {vectors ? 3 : 1, {EXTENT_AS_WRITTEN, vectors, vectors ? 3 : 0}};
    return file->reading.sink->begin(file->reading.sink, name, type, shape);
}

static uint64_t vectors_in(size_t array, const uint32_t *header)
{
    return array < POSITIONS ? 3 : header[ATOMS];
}

/* Only the sizes of its arrays tell a frame's precision. 0 where they do not agree. */
static uint64_t width_of_reals(const uint32_t *header)
{
    for (uint64_t width = sizeof(float); width <= sizeof(double); width *= 2) {
        bool fits = true;
        for (size_t i = 0; i < ATOMS; i++)
            fits &= header[i] == 0 || (array_names[i] && header[i] == 3 * width * vectors_in(i, header));
        if (fits)
            return width;
    }
    return 0;
}

static bool read_frame(trajectory *file)
{
    const file_reading *reading = &file->reading;
    char start[sizeof signature - 1];
    uint32_t header[HEADER_INTEGERS];
    if (!reading_take(reading, start, sizeof start, "a frame") ||
        !reading_take(reading, header, sizeof header, "a frame"))
        return false;
    value_swap(header, HEADER_INTEGERS, sizeof *header);
    uint64_t width = width_of_reals(header);
    if (memcmp(start, signature, sizeof start) != 0 || width == 0)
        return problem_set(reading->damage, "a frame's header is garbled");
    value_type real = width == sizeof(float) ? TYPE_F32 : TYPE_F64;
    if (file->width == 0) {
        file->width = width;
        file->atoms = header[ATOMS];
        file->step = begin_series(file, "step", RIFFLE_TYPE_SIGNED + 4, 0);
        file->time = begin_series(file, "time", real, 0);
        file->lambda = begin_series(file, "lambda", real, 0);
    }
    if (width != file->width || header[ATOMS] != file->atoms)
        return problem_set(reading->damage, "its frames differ in their precision or their number of atoms");
    bool is_read = reading->sink->write(reading->sink, file->step, &header[STEP], sizeof *header) &&
                   reading_copy(reading, file->time, width, width, "a frame") &&
                   reading_copy(reading, file->lambda, width, width, "a frame");
    for (size_t i = 0; is_read && i < ATOMS; i++) {
        if (header[i] && !file->has_array[i])
            file->arrays[i] = begin_series(file, array_names[i], real, vectors_in(i, header));
        file->has_array[i] |= header[i] != 0;
        is_read = reading_copy(reading, file->arrays[i], header[i], width, "a frame");
    }
    return is_read;
}

static bool recognises(const reader_input *input)
{
    return input->start_size >= sizeof signature - 1 &&
           memcmp(input->start, signature, sizeof signature - 1) == 0;
}

static bool read_frames(member_sink *sink, const reader_input *input, problem *damage)
{
    trajectory file = {.reading = {sink, input, damage}};
    while (reading_left(&file.reading) > 0)
        if (!read_frame(&file))
            return false;
    return true;
}

const format_reader gromacs_trajectory_reader = {"GROMACS trajectory", recognises, read_frames};
