/* Plays the pickle's stack machine on sketches of its objects. NumPy and PyTorch both describe an array with
 * one tuple, so a tuple is looked into as it is made, and then keeps only its first two items. */
#include "sweep/formats/readers/pickle_arrays.h"

#include "sweep/formats/readers/numpy_header.h"
#include "sweep/formats/readers/pickle_steps.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OBJECTS = 1 << 20, MOST_ARRAYS = 500, LONGEST_TEXT = 200, DEEPEST_OBJECT = 64 };

typedef enum { OTHER, MARK, TRUE, INTEGER, FLOAT, STRING, BYTES, GLOBAL, SHAPE, DTYPE, STORAGE } object_kind;

typedef uint32_t object_id; /* 0 is none, and has an empty shape */

typedef struct {
    object_kind kind;
    uint32_t step;
    uint32_t recalls;        /* how often it is on the stack from the memo */
    object_id parent, key;   /* the container that it was made for, and its name there */
    object_id first, second; /* of a tuple */
    object_id dtype, shape;  /* of bytes or a storage */
    uint64_t number;         /* an integer, a size in bytes, or a place among the shapes */
    bool is_latin_1, is_big_endian;
    char *text; /* a short string, or a global's name */
} object;

typedef struct {
    file_reading reading;
    LIST(object) objects;
    LIST(object_id) stack;
    LIST(object_id) memo;
    LIST(array_shape) shapes;
    uint32_t step;
} pickle_machine;

static object *object_of(const pickle_machine *machine, object_id id)
{
    return &machine->objects.items[id];
}

/* Depth 1 is the top. */
static object *stacked(const pickle_machine *machine, size_t depth)
{
    return object_of(machine, machine->stack.items[machine->stack.count - depth]);
}

static bool push(pickle_machine *machine, object made)
{
    made.step = machine->step;
    LIST_ADD(machine->stack, (object_id)machine->objects.count);
    LIST_ADD(machine->objects, made);
    return true;
}

/* More than the stack holds, where there is no mark. */
static size_t count_from_mark(const pickle_machine *machine)
{
    size_t depth = 1;
    while (depth <= machine->stack.count && stacked(machine, depth)->kind != MARK)
        depth++;
    return depth;
}

static void give_top(pickle_machine *machine, size_t count, object_id parent, bool has_keys)
{
    for (size_t depth = 1; depth <= count; depth++) {
        object *item = stacked(machine, depth);
        /* So that a link back to an owner does not make the owner a part. */
        if (item->recalls > 0) {
            item->recalls--;
            continue;
        }
        item->parent = parent;
        if (has_keys && depth % 2 == 1 && depth < count && stacked(machine, depth + 1)->kind == STRING)
            item->key = machine->stack.items[machine->stack.count - depth - 1];
    }
    machine->stack.count -= count;
}

/* Moves the top items into the object below them. */
static bool fill(pickle_machine *machine, size_t count, bool has_keys)
{
    if (count >= machine->stack.count)
        return false;
    give_top(machine, count, machine->stack.items[machine->stack.count - count - 1], has_keys);
    return true;
}

/* Moves the top items into a new object. */
static bool gather(pickle_machine *machine, size_t count, object made)
{
    if (count > machine->stack.count)
        return false;
    give_top(machine, count, (object_id)machine->objects.count, false);
    return push(machine, made);
}

/* NumPy's tuples hold a dtype and bytes, and may hold a shape and a flag for Fortran's order. */
static void describe_bytes(const pickle_machine *machine, const object_id *items, size_t count)
{
    object_id found[STORAGE + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        const object *item = object_of(machine, items[i]);
        found[item->kind == STRING && is_same_text(item->text, "F") ? TRUE : item->kind] = items[i];
    }
    if (!found[BYTES] || !found[DTYPE] || count > 5)
        return;
    object_of(machine, found[BYTES])->dtype = found[DTYPE];
    object_of(machine, found[BYTES])->shape = found[TRUE] ? 0 : found[SHAPE];
}

/* (storage, offset, size, stride, requires_grad, hooks), and then a dtype where the storage has none. */
static void describe_storage(const pickle_machine *machine, const object_id *items, size_t count)
{
    object *storage = object_of(machine, items[0]), *strides = object_of(machine, items[3]);
    const array_shape *steps = strides->kind == SHAPE ? &machine->shapes.items[strides->number] : NULL;
    if (steps && steps->rank > 0 && steps->extents[steps->rank - 1] == 1 &&
        object_of(machine, items[2])->kind == SHAPE)
        storage->shape = items[2];
    if (count > 6 && object_of(machine, items[6])->kind == GLOBAL)
        storage->dtype = items[6];
}

static bool make_tuple(pickle_machine *machine, size_t popped, size_t count)
{
    if (popped > machine->stack.count)
        return false;
    const object_id *items = count ? machine->stack.items + machine->stack.count - count : NULL;
    object tuple = {.first = count > 0 ? items[0] : 0, .second = count > 1 ? items[1] : 0};
    array_shape shape = {0};
    size_t integers = 0;
    for (; integers < count && object_of(machine, items[integers])->kind == INTEGER; integers++)
        shape_add_extent(&shape, object_of(machine, items[integers])->number);
    if (integers == count) {
        tuple = (object){.kind = SHAPE, .number = machine->shapes.count};
        LIST_ADD(machine->shapes, shape);
    } else if (count == 5 && is_same_text(object_of(machine, items[0])->text, "storage")) {
        /* ("storage", its class, its key, its device, its length) */
        tuple = (object){.kind = STORAGE,
                         .dtype = items[1],
                         .first = items[1],
                         .second = items[2],
                         .number = object_of(machine, items[4])->number};
    } else if (count > 3 && object_of(machine, items[0])->kind == STORAGE) {
        describe_storage(machine, items, count);
    } else {
        describe_bytes(machine, items, count);
    }
    return gather(machine, popped, tuple);
}

static bool call(pickle_machine *machine)
{
    if (machine->stack.count < 2)
        return false;
    const char *function = stacked(machine, 2)->text;
    object_id first = stacked(machine, 1)->first;
    object *argument = object_of(machine, first);
    if (is_same_text(function, "encode") && argument->is_latin_1) {
        argument->kind = BYTES;
        machine->stack.items[--machine->stack.count - 1] = first;
        return true;
    }
    bool is_dtype = is_same_text(function, "dtype") && argument->text && argument->text[0];
    return gather(machine, 2, (object){.kind = is_dtype ? DTYPE : OTHER, .first = first});
}

static bool set_state(pickle_machine *machine)
{
    if (machine->stack.count >= 2 && stacked(machine, 2)->kind == DTYPE)
        stacked(machine, 2)->is_big_endian =
            is_same_text(object_of(machine, stacked(machine, 1)->second)->text, ">");
    return fill(machine, 1, false);
}

/* Its number is how many characters it has. */
static bool push_string(pickle_machine *machine, uint64_t size)
{
    object made = {.kind = STRING, .is_latin_1 = true};
    char text[LONGEST_TEXT + 1] = "";
    int32_t before = 0;
    for (uint64_t i = 0; i < size; i++) {
        int32_t byte = getc_unlocked(machine->reading.input->file);
        if (byte == EOF)
            return false;
        bool continues = (byte & 0xc0) == 0x80;
        made.is_latin_1 &= continues == (before >= 0xc0) && (byte < 0xc0 || byte == 0xc2 || byte == 0xc3);
        made.number += !continues;
        if (i < LONGEST_TEXT)
            text[i] = (char)byte;
        before = byte;
    }
    made.is_latin_1 &= before < 0xc0;
    made.text = copy_text(text);
    return push(machine, made);
}

static bool remember(pickle_machine *machine, uint64_t place)
{
    if (machine->stack.count == 0 || place > MOST_OBJECTS)
        return false;
    while (machine->memo.count <= place)
        LIST_ADD(machine->memo, 0);
    machine->memo.items[place] = machine->stack.items[machine->stack.count - 1];
    return true;
}

static bool recall(pickle_machine *machine, uint64_t place)
{
    if (place >= machine->memo.count || !machine->memo.items[place])
        return false;
    LIST_ADD(machine->stack, machine->memo.items[place]);
    stacked(machine, 1)->recalls++;
    return true;
}

/* The names are those of Python's pickletools. False for what no pickler of protocol 2 or later writes. */
static bool play(pickle_machine *machine, const pickle_step *step)
{
    if (step->kind == ARGUMENT_STRING)
        return push_string(machine, step->number);
    if (step->kind == ARGUMENT_BYTES)
        return reading_skip(&machine->reading, step->number, "a value") &&
               push(machine, (object){.kind = BYTES, .number = step->number});
    switch (step->opcode) {
    case PICKLE_PROTOCOL:
    case PICKLE_FRAME:
    case 'Q':  /* BINPERSID */
    case 0x98: /* READONLY_BUFFER */
        return true;
    case PICKLE_STOP:
        machine->stack.count = machine->memo.count = 0;
        return true;
    case '(':
        return push(machine, (object){.kind = MARK});
    case 0x88:
        return push(machine, (object){.kind = TRUE});
    case 'K':
    case 'M':
    case PICKLE_SIGNED_INTEGER:
        return push(machine, (object){.kind = INTEGER, .number = step->number});
    case PICKLE_FLOAT:
        return push(machine, (object){.kind = FLOAT});
    case 'N':  /* NONE */
    case 0x89: /* NEWFALSE */
    case '}':  /* EMPTY_DICT */
    case ']':  /* EMPTY_LIST */
    case 0x8f: /* EMPTY_SET */
    case 0x97: /* NEXT_BUFFER */
        return push(machine, (object){0});
    case 'c': /* GLOBAL */
        return push(machine, (object){.kind = GLOBAL, .text = copy_text(strrchr(step->lines, ' ') + 1)});
    case 0x93: /* STACK_GLOBAL */
        return machine->stack.count >= 2 &&
               gather(machine, 2, (object){.kind = GLOBAL, .text = copy_text(stacked(machine, 1)->text)});
    case ')': /* EMPTY_TUPLE */
        return make_tuple(machine, 0, 0);
    case 0x85: /* TUPLE1 to TUPLE3 */
    case 0x86:
    case 0x87:
        return make_tuple(machine, step->opcode - 0x84U, step->opcode - 0x84U);
    case 't': /* TUPLE */
        return make_tuple(machine, count_from_mark(machine), count_from_mark(machine) - 1);
    case 0x91: /* FROZENSET */
        return gather(machine, count_from_mark(machine), (object){0});
    case 'R':  /* REDUCE */
    case 0x81: /* NEWOBJ */
        return call(machine);
    case 0x92: /* NEWOBJ_EX */
        return gather(machine, 3, (object){0});
    case 'b': /* BUILD */
        return set_state(machine);
    case 'a': /* APPEND */
    case '0': /* POP */
        return fill(machine, 1, false);
    case 'e':  /* APPENDS */
    case 0x90: /* ADDITEMS */
    case '1':  /* POP_MARK */
        return fill(machine, count_from_mark(machine), false);
    case 's': /* SETITEM */
        return fill(machine, 2, true);
    case 'u': /* SETITEMS */
        return fill(machine, count_from_mark(machine), true);
    case 'q': /* BINPUT, LONG_BINPUT */
    case 'r':
        return remember(machine, step->number);
    case 0x94: /* MEMOIZE */
        return remember(machine, machine->memo.count);
    case 'h': /* BINGET, LONG_BINGET */
    case 'j':
        return recall(machine, step->number);
    default:
        return false;
    }
}

static char *name_of(const pickle_machine *machine, const object *value, const char *otherwise)
{
    char *name = NULL;
    for (uint32_t depth = 0; depth < DEEPEST_OBJECT && value->parent && value->parent < machine->objects.count;
         depth++, value = object_of(machine, value->parent)) {
        if (!value->key)
            continue;
        char *longer =
            format_text("%s%s%s", object_of(machine, value->key)->text, name ? "." : "", name ? name : "");
        free(name);
        name = longer;
    }
    return name ? name : copy_text(otherwise);
}

/* The described shape where it fills `size` bytes, or else one row. False where not even that does. */
static bool find_shape(pickle_array *array, const pickle_machine *machine, const object *values,
                       bool is_complex)
{
    uint64_t width = value_type_size(array->type) << is_complex, size = width;
    array->shape = machine->shapes.items[object_of(machine, values->shape)->number];
    for (uint32_t i = 0; i < array->shape.rank; i++)
        size = __builtin_mul_overflow(size, array->shape.extents[i], &size) ? 0 : size;
    if (width == 0 || array->size == 0 || array->size % width != 0)
        return false;
    if (size != array->size)
        array->shape = (array_shape){1, {array->size / width}};
    if (array->size == width)
        array->shape = (array_shape){1, {EXTENT_AS_WRITTEN}};
    if (is_complex)
        shape_add_extent(&array->shape, 2);
    return true;
}

static void add_tensor(pickle_arrays *found, const pickle_machine *machine, const object *storage)
{
    static const char *const types[][2] = {{"DoubleStorage", "f64"},
                                           {"FloatStorage", "f32"},
                                           {"HalfStorage", "f16"},
                                           {"BFloat16Storage", "bf16"},
                                           {"LongStorage", "i64"},
                                           {"IntStorage", "i32"},
                                           {"ShortStorage", "i16"},
                                           {"CharStorage", "i8"},
                                           {"ByteStorage", "u8"},
                                           {"BoolStorage", "u8"},
                                           {"ComplexFloatStorage", "f32"},
                                           {"ComplexDoubleStorage", "f64"},
                                           {"float8_e4m3fn", "f8e4m3"},
                                           {"float8_e5m2", "f8e5m2"},
                                           {"uint16", "u16"},
                                           {"uint32", "u32"},
                                           {"uint64", "u64"}};
    const char *class = object_of(machine, storage->dtype)->text,
               *key = object_of(machine, storage->second)->text;
    pickle_array tensor = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is_same_text(class, types[i][0]))
            value_type_parse(&tensor.type, types[i][1]);
    bool is_complex = class && starts_with(class, "Complex"), counts_bytes = storage->dtype != storage->first;
    tensor.size = storage->number * (counts_bytes ? 1 : value_type_size(tensor.type) << is_complex);
    if (!key || !find_shape(&tensor, machine, storage, is_complex))
        return;
    tensor.name = name_of(machine, storage, "tensor");
    tensor.key = copy_text(key);
    LIST_ADD(found->tensors, tensor);
}

/* Takes the array's name. Past the limit, all that have one type share an array. */
static uint32_t place_array(pickle_arrays *found, pickle_array array)
{
    if (found->arrays.count >= MOST_ARRAYS && array.shape.extents[0] != EXTENT_AS_WRITTEN)
        array.shape = (array_shape){1, {EXTENT_AS_WRITTEN}};
    const pickle_array *known =
        array.shape.extents[0] != EXTENT_AS_WRITTEN
            ? NULL
            : LIST_FIND(each, found->arrays,
                        each->type == array.type && each->shape.extents[0] == EXTENT_AS_WRITTEN &&
                            each->shape.rank == array.shape.rank &&
                            (each - found->arrays.items >= MOST_ARRAYS || strcmp(each->name, array.name) == 0));
    if (known) {
        free(array.name);
        return (uint32_t)(known - found->arrays.items);
    }
    if (found->arrays.count >= MOST_ARRAYS) {
        free(array.name);
        array.name = copy_text("later values");
    }
    LIST_ADD(found->arrays, array);
    return (uint32_t)found->arrays.count - 1;
}

static void add_piece(pickle_arrays *found, const pickle_machine *machine, const object *values)
{
    const object *dtype = object_of(machine, values->dtype);
    const char *code = values->kind == FLOAT ? "f8" : object_of(machine, dtype->first)->text;
    pickle_array array = {.type = numpy_value_type(code[0], strtoull(code + 1, NULL, 10)),
                          .size = values->kind == FLOAT ? sizeof(double) : values->number};
    /* A long double has bytes of padding. */
    if (!strchr("biufcmM", code[0]) || array.type == TYPE_UNSTATED || array.type == TYPE_F80 ||
        !find_shape(&array, machine, values, code[0] == 'c'))
        return;
    array.name = name_of(machine, values, array.shape.extents[0] == EXTENT_AS_WRITTEN ? "values" : "array");
    LIST_ADD(found->pieces, (pickle_piece){values->step, place_array(found, array), dtype->is_big_endian});
}

pickle_arrays pickle_arrays_read(const reader_input *input)
{
    pickle_machine machine = {.reading = {NULL, input, &(problem){0}}};
    LIST_ADD(machine.objects, (object){0});
    LIST_ADD(machine.shapes, (array_shape){0});
    pickle_step step;
    while (machine.objects.count < MOST_OBJECTS && machine.step < 8 * MOST_OBJECTS &&
           pickle_step_read(&step, &machine.reading) && play(&machine, &step))
        machine.step++;
    pickle_arrays found = {0};
    FOR_EACH(each, machine.objects) {
        if (each->kind == STORAGE)
            add_tensor(&found, &machine, each);
        else if (each->kind == FLOAT || (each->kind == BYTES && each->dtype))
            add_piece(&found, &machine, each);
    }
    FOR_EACH(each, machine.objects)
        free(each->text);
    free(machine.objects.items);
    free(machine.stack.items);
    free(machine.memo.items);
    free(machine.shapes.items);
    return found;
}

const pickle_array *pickle_arrays_find(const pickle_arrays *found, const char *key, uint64_t size)
{
    return LIST_FIND(each, found->tensors, each->size == size && strcmp(each->key, key) == 0);
}

void pickle_arrays_free(pickle_arrays *found)
{
    FOR_EACH(array, found->arrays)
        free(array->name);
    FOR_EACH(tensor, found->tensors) {
        free(tensor->name);
        free(tensor->key);
    }
    free(found->arrays.items);
    free(found->tensors.items);
    free(found->pieces.items);
}
