#include "sweep/search/blame/first_difference.h"

#include "sweep/symbols/allocations.h"
#include "sweep/symbols/call_stack.h"
#include "sweep/symbols/frames.h"
#include "sweep/symbols/source_text.h"
#include "sweep/symbols/variables.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    symbol_cache *symbols;
    const differing_word *word;
    uint64_t offset; /* of the first half that differs, in its area */
    const riffle_writer *writer;
    const char *stack;   /* the area's */
    riffle_place place;  /* the first of that */
    string_list reduced; /* by the statement, where it is a reduction */
    const source_place *statement;
} naming;

static variable name_in_heap(const naming *state)
{
    allocation block = allocation_find(state->symbols, RIFFLE_WATCHED_HEAP, state->stack, strlen(state->stack));
    variable found = {.type = block.type};
    found.name = block.type == TYPE_BINARY
                     ? format_text("byte %" PRIu64 " of the block from %s", state->offset, block.name)
                     : format_text("element %" PRIu64 " of the block from %s",
                                   state->offset / value_type_size(block.type), block.name);
    free(block.name);
    return found;
}

/* gcc passes a region its scalars in a copy that has no name, so the statement's text must give one. */
static variable name_by_statement(const naming *state)
{
    variable found = {.type = TYPE_BINARY};
    FOR_EACH(name, state->reduced) {
        value_type type = variable_type_of(state->symbols, &state->place, *name);
        found.type = !found.name || found.type == type ? type : TYPE_BINARY;
        append_text(&found.name, "%s%s", found.name ? " or " : "", *name);
    }
    if (!found.name && (found.name = source_text_target(state->statement)))
        found.type = variable_type_of(state->symbols, &state->place, found.name);
    return found;
}

static variable name_in_frame(const naming *state)
{
    variable found =
        variable_find_in_frame(state->symbols, &state->place, state->offset, state->writer->area_size);
    found = found.name ? found : name_by_statement(state);
    if (found.name)
        return found;
    source_place function = symbols_find(state->symbols, &state->place, 0);
    found.name = format_text("a local variable of %s", function.function ?: "a caller");
    source_place_free(&function);
    return found;
}

static variable name_in_static_data(const naming *state)
{
    variable found = variable_find_static(state->symbols, &state->place);
    SCOPED char *binary = printable(basename(state->place.path), strlen(basename(state->place.path)));
    found.name = found.name ?: format_text("%s+0x%" PRIx64, binary, state->place.address);
    return found;
}

static char *write_value(const differing_word *word, uint64_t value, value_type type)
{
    size_t size = value_type_size(type);
    uint64_t differing =
        (word->values[0] ^ word->values[1]) & (word->differs[0] ? UINT64_MAX : UINT64_MAX << 32);
    long double number =
        value_read((const char *)&value + (size_t)__builtin_ctzll(differing) / 8 / size * size, type);
    return value_type_is_float(type) ? format_text("%.*Lg", value_type_digits(type), number)
                                     : format_text("%.0Lf", number);
}

/* Compilers give a reduction's merge the line of the directive, or that of any statement in its loop. */
static string_list find_reduction(source_place *statement, const riffle_writer *writer)
{
    uint32_t line = 0;
    string_list reduced = source_text_reductions(&line, statement);
    if (reduced.count > 0 && (line == statement->line || writer->is_atomic || writer->holds_lock)) {
        statement->line = line;
        return reduced;
    }
    string_list_free(&reduced);
    return (string_list){0};
}

void difference_name(culprit *into, difference_facts *facts, symbol_cache *symbols, const differing_word *word,
                     const inspection_entry *entry)
{
    const riffle_writer *writer = entry->bytes;
    if (entry->size < sizeof *writer || writer->first_stack_size > entry->size - sizeof *writer)
        return;
    const char *stacks = (const char *)(writer + 1);
    SCOPED char *first = need(strndup(stacks, writer->first_stack_size));
    into->statement = call_stack_first_line(symbols, stacks + writer->first_stack_size);
    naming state = {symbols,
                    word,
                    word->offset + (word->differs[0] ? 0 : 4),
                    writer,
                    first,
                    .reduced = find_reduction(&into->statement, writer),
                    .statement = &into->statement};
    call_frames frames = frames_read(first, strlen(first));
    state.place = frames.native.count > 0 ? frames.native.items[0] : state.place;
    frames_free(&frames);

    variable found = word->area >= RIFFLE_FIRST_HEAP_AREA     ? name_in_heap(&state)
                     : word->area >= RIFFLE_FIRST_STATIC_AREA ? name_in_static_data(&state)
                                                              : name_in_frame(&state);
    value_type type = found.type == TYPE_BINARY ? differing_word_guess_type(word) : found.type;
    into->first_difference =
        (first_difference){writer->visit, found.name, write_value(word, word->values[0], type),
                           .value = write_value(word, word->values[1], type)};
    facts->writer = *writer;
    facts->is_typed = found.type != TYPE_BINARY;
    facts->is_float = value_type_is_float(type);
    facts->is_slight &= facts->is_float;
    facts->is_reduction = state.reduced.count > 0;
    string_list_free(&state.reduced);
}
