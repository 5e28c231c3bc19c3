#include "sweep/execute/heap.h"

#include "sweep/execute/globs.h"
#include "sweep/formats/pointers.h"
#include "sweep/formats/reading.h"
#include "sweep/symbols/allocations.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uint8_t *bytes;
    size_t size;
    riffle_heap_zones zones;
    MAP(allocation) stacks;
} process_file;

typedef struct {
    riffle_heap_entry entry;
    size_t process;
    uint8_t *bytes;
    allocation origin; /* its process owns the name */
} left_block;

typedef struct {
    file_intake *intake;
    symbol_cache *symbols;
    LIST(process_file) processes;
    LIST(left_block) blocks;
} heap_reading;

static void add_stack(process_file *process, const heap_reading *reading, const left_block *stack)
{
    riffle_place calls[RIFFLE_HEAP_DEEPEST_STACK];
    size_t count = stack->entry.payload_size / sizeof *calls;
    if (count == 0 || count > COUNT_OF(calls))
        return;
    memcpy(calls, stack->bytes, count * sizeof *calls);
    for (size_t i = 0; i < count; i++)
        calls[i].path[sizeof calls[i].path - 1] = '\0';
    MAP_ADD(process->stacks, stack->entry.stack, allocation_find(reading->symbols, calls, count));
}

/* False unless the file is whole. */
static bool read_entries(heap_reading *reading, process_file *process)
{
    size_t first = reading->blocks.count;
    bool is_whole = false;
    for (size_t at = 0; process->size - at >= sizeof(riffle_heap_entry);) {
        left_block next = {.process = reading->processes.count};
        memcpy(&next.entry, process->bytes + at, sizeof next.entry);
        at += sizeof next.entry;
        if (next.entry.kind == 0 || next.entry.kind >= RIFFLE_HEAP_KINDS ||
            next.entry.payload_size > process->size - at)
            break;
        next.bytes = process->bytes + at;
        at += next.entry.payload_size;
        if (next.entry.kind == RIFFLE_HEAP_STACK)
            add_stack(process, reading, &next);
        else if (next.entry.kind != RIFFLE_HEAP_ZONES)
            LIST_ADD(reading->blocks, next);
        else if ((is_whole = next.entry.payload_size == sizeof process->zones))
            memcpy(&process->zones, next.bytes, sizeof process->zones);
    }
    for (size_t i = first; i < reading->blocks.count && is_whole; i++) {
        const allocation *origin = MAP_FIND(process->stacks, reading->blocks.items[i].entry.stack);
        if ((is_whole = origin))
            reading->blocks.items[i].origin = *origin;
    }
    if (!is_whole)
        reading->blocks.count = first;
    return is_whole;
}

/* False where there is no further process. */
static bool read_process(heap_reading *reading, const char *view)
{
    SCOPED char *path = format_text("%s" RIFFLE_VIEW_HEAP "%zu", view, reading->processes.count);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0)
        return false;
    process_file process = {.size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0};
    process.bytes = mmap(NULL, process.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    close(file);
    if (process.bytes == MAP_FAILED)
        process.size = 0;
    if (!read_entries(reading, &process))
        string_list_add_once(
            &reading->intake->into->gaps,
            copy_text("the heap of a process that could not write it, or did not end by exit or by "
                      "returning from main"));
    LIST_ADD(reading->processes, process);
    return true;
}

static int compare_outputs(const left_block *a, const left_block *b)
{
    return a->entry.rank != b->entry.rank ? (a->entry.rank > b->entry.rank) - (a->entry.rank < b->entry.rank)
                                          : strcmp(a->origin.name, b->origin.name);
}

static int compare_blocks(const void *first, const void *second)
{
    const left_block *a = first, *b = second;
    int32_t by_output = compare_outputs(a, b);
    if (by_output || a->process != b->process)
        return by_output ? by_output : a->process > b->process ? 1 : -1;
    return (a->entry.serial > b->entry.serial) - (a->entry.serial < b->entry.serial);
}

static void note_omission(run *into, const left_block *block)
{
    const char *name = block->origin.name;
    if (block->entry.kind == RIFFLE_HEAP_TOO_LARGE)
        string_list_add_once(&into->gaps, format_text("heap blocks from %s, which exceed --max-output", name));
    else if (block->entry.kind == RIFFLE_HEAP_PASSING)
        string_list_add_once(
            &into->ignored,
            format_text("heap blocks from %s that replace each other, but for the first few and the last",
                        name));
    else
        string_list_add_once(
            &into->notes,
            format_text("heap blocks from %s that are allocated or freed inside a parallel region", name));
}

/* Leaves only the blocks that hold values, at the start, and returns their number. */
static size_t keep_values(run_output *output, heap_reading *reading, left_block *blocks, size_t count)
{
    size_t kept = 0;
    for (const left_block *block = blocks; block < blocks + count; block++) {
        if (block->entry.kind == RIFFLE_HEAP_TOTAL)
            output->allocated += number_at(block->bytes, block->entry.payload_size == 8 ? 8 : 0, false);
        else if (block->entry.kind != RIFFLE_HEAP_BLOCK)
            note_omission(reading->intake->into, block);
        else if (block->origin.type != TYPE_BINARY ||
                 pointers_clear(block->bytes, block->entry.payload_size,
                                &reading->processes.items[block->process].zones))
            blocks[kept++] = *block;
    }
    return kept;
}

static void add_output(heap_reading *reading, left_block *blocks, size_t count)
{
    file_intake *intake = reading->intake;
    run_output output = {
        .kind = OUTPUT_HEAP, .name = copy_text("heap"), .member = copy_text(blocks->origin.name)};
    if (blocks->entry.rank > 0)
        append_text(&output.member, " of rank %" PRIu32, blocks->entry.rank);
    run_output_make_label(&output);
    SCOPED char *of_any_rank = format_text("heap:%s", blocks->origin.name);
    bool is_excluded = globs_exclude_member(intake->unpacker.options, of_any_rank);
    if (is_excluded)
        string_list_add_once(&intake->into->ignored, format_text("'%s', by --exclude", of_any_rank));
    if (is_excluded || (count = keep_values(&output, reading, blocks, count)) == 0) {
        run_output_free(&output);
        return;
    }
    output.type = blocks->origin.type;
    for (const left_block *block = blocks; block < blocks + count; block++)
        if (block->origin.type != output.type || block->entry.payload_size % value_type_size(output.type) != 0)
            output.type = TYPE_BINARY;
    if (count == 1) {
        output.values = object_add(intake->unpacker.store, blocks->bytes, blocks->entry.payload_size);
    } else {
        object_writer joined = object_begin(intake->unpacker.store);
        for (const left_block *block = blocks; block < blocks + count; block++)
            object_append(&joined, block->bytes, block->entry.payload_size);
        output.values = object_end(&joined);
    }
    LIST_ADD(intake->into->outputs, output);
}

void heap_collect(file_intake *intake, symbol_cache *symbols, const char *view)
{
    heap_reading reading = {.intake = intake, .symbols = symbols};
    while (read_process(&reading, view))
        continue;
    left_block *blocks = reading.blocks.items;
    if (reading.blocks.count > 1)
        qsort(blocks, reading.blocks.count, sizeof *blocks, compare_blocks);
    for (size_t first = 0, end = 0; first < reading.blocks.count; first = end) {
        while (end < reading.blocks.count && compare_outputs(&blocks[first], &blocks[end]) == 0)
            end++;
        add_output(&reading, blocks + first, end - first);
    }
    FOR_EACH(process, reading.processes) {
        FOR_EACH(stack, process->stacks)
            free(stack->name);
        MAP_FREE(process->stacks);
        if (process->size > 0)
            munmap(process->bytes, process->size);
    }
    free(reading.processes.items);
    free(blocks);
}
