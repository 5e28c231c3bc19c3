#include "sweep/judge/array_axes.h"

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

static bool may_be_axis(const reference_output *each)
{
    const run_output *output = each->output;
    return output->member && each->type != TYPE_TEXT && output->shape.rank == 1 &&
           output->shape.extents[0] > 1 && each->timer_count == 0 &&
           name_counts_steps(text_whole(last_part(output->member)));
}

/* The first in the array's own group or in one around it. */
static const reference_output *find_axis(const file_axes *axes, const run_output *array)
{
    for (size_t i = 0; i < axes->count && array->member && array->shape.rank > 0; i++) {
        const run_output *axis = axes->items[i]->output;
        if (axis->shape.extents[0] == array->shape.extents[0] &&
            strncmp(axis->member, array->member, (size_t)(last_part(axis->member) - axis->member)) == 0)
            return axes->items[i];
    }
    return NULL;
}

static double read_step(FILE *file, value_type type, double index, uint64_t row_length)
{
    uint8_t bytes[WIDEST_VALUE];
    size_t width = value_type_size(type);
    if (!file || isnan(index) || row_length == 0 ||
        fseeko(file, (off_t)((uint64_t)index / row_length * width), SEEK_SET) != 0 ||
        fread(bytes, width, 1, file) != 1)
        return NAN;
    return (double)value_read(bytes, type);
}

static void set_axis(quantity_tally *tally, const reference_output *axis, sweep_store *store)
{
    quantity *shown = &tally->shown;
    FILE *file = axis && shown->parts.count > 0 ? object_open(store, &axis->output->values, NULL) : NULL;
    value_type type = axis ? axis->type : TYPE_BYTES;
    uint64_t row_length = axis ? tally->length / axis->output->shape.extents[0] : 0;
    shown->axis = axis ? copy_text(last_part(axis->output->member)) : NULL;
    shown->onset.step = read_step(file, type, shown->onset.step, row_length);
    FOR_EACH(part, shown->parts)
        part->step = read_step(file, type, part->step, row_length);
    if (file)
        fclose(file);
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
            if (each->type != TYPE_TEXT)
                set_axis(each->quantities.items, find_axis(&axes, each->output), against->source.store);
    }
}
