#include "sweep/judge/array_axes.h"

#include <stdlib.h>

/* A file with more is rare, and each is held against every array. */
enum { MOST_AXES = 64 };

typedef struct {
    const reference_output *items[MOST_AXES];
    size_t count;
} file_axes;

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* A table's column is a text with one value a line. */
static uint64_t count_rows(const reference_output *each)
{
    if (each->type == TYPE_TEXT)
        return each->values;
    return each->output->shape.rank > 0 ? each->output->shape.extents[0] : 0;
}

static bool may_be_axis(const reference_output *each)
{
    const run_output *output = each->output;
    return output->member && (each->type == TYPE_TEXT ? each->words == 0 : output->shape.rank == 1) &&
           count_rows(each) > 1 && each->timer_count == 0 &&
           name_counts_steps(text_whole(last_part(output->member)));
}

/* The first in the array's own group or in one around it. */
static const reference_output *find_axis(const file_axes *axes, const run_output *array, uint64_t rows)
{
    for (size_t i = 0; i < axes->count && array->member; i++) {
        const run_output *axis = axes->items[i]->output;
        if (count_rows(axes->items[i]) == rows &&
            strncmp(axis->member, array->member, (size_t)(last_part(axis->member) - axis->member)) == 0)
            return axes->items[i];
    }
    return NULL;
}

typedef struct {
    FILE *file; /* NULL where there is no axis */
    value_type type;
    uint64_t row_length; /* of the quantity */
    uint64_t lines_read; /* these two are for a text, which can only be read forward */
    double last;
} step_reader;

static double read_line(step_reader *steps, uint64_t row)
{
    char line[128];
    for (; steps->lines_read <= row; steps->lines_read++)
        steps->last = fgets(line, sizeof line, steps->file) ? strtod(line, NULL) : NAN;
    return steps->last;
}

static double read_step(step_reader *steps, double index)
{
    if (!steps->file || isnan(index) || steps->row_length == 0)
        return NAN;
    uint64_t row = (uint64_t)index / steps->row_length;
    if (steps->type == TYPE_TEXT)
        return read_line(steps, row);
    uint8_t bytes[WIDEST_VALUE];
    size_t width = value_type_size(steps->type);
    if (fseeko(steps->file, (off_t)(row * width), SEEK_SET) != 0 || fread(bytes, width, 1, steps->file) != 1)
        return NAN;
    return (double)value_read(bytes, steps->type);
}

/* Until now, the tally's steps have counted its values from `first`. */
static void set_axis(quantity_tally *tally, const reference_output *axis, double first, sweep_store *store)
{
    quantity *shown = &tally->shown;
    step_reader steps = {0};
    if (axis && shown->parts.count > 0)
        steps = (step_reader){object_open(store, &axis->output->values, NULL), axis->type,
                              .row_length = tally->length / count_rows(axis)};
    shown->axis = axis ? copy_text(last_part(axis->output->member)) : NULL;
    shown->onset.step = read_step(&steps, shown->onset.step - first);
    FOR_EACH(part, shown->parts)
        part->step = read_step(&steps, part->step - first);
    if (steps.file)
        fclose(steps.file);
}

static void set_axes(reference_output *output, const file_axes *axes, sweep_store *store)
{
    if (output->type != TYPE_TEXT) {
        set_axis(output->quantities.items, find_axis(axes, output->output, count_rows(output)), 0, store);
        return;
    }
    FOR_EACH(each, output->quantities) {
        const reference_output *axis = each->shown.axis ? NULL : find_axis(axes, output->output, each->length);
        if (axis)
            set_axis(each, axis, 1, store);
    }
}

void array_axes_find(reference *against)
{
    reference_output *end = against->outputs + against->run->outputs.count;
    for (reference_output *first = against->outputs, *next = first; first < end; first = next) {
        file_axes axes = {.count = 0};
        for (; next < end && strcmp(next->output->name, first->output->name) == 0; next++)
            if (axes.count < MOST_AXES && may_be_axis(next))
                axes.items[axes.count++] = next;
        for (reference_output *each = first; each < next; each++)
            set_axes(each, &axes, against->source.store);
    }
}
