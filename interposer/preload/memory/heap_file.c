#include "interposer/preload/memory/heap_file.h"

#include "interposer/abi/view_format.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { NO_FILE = -1 };

static char view[PATH_MAX];
static uint64_t most_bytes;
static uint32_t own_rank;
static _Atomic int32_t number = NO_FILE;
static _Atomic uint64_t file_size, block_bytes;
static heap_stack *_Atomic written_stacks;
static atomic_bool has_failed;

bool heap_file_prepare(void)
{
    const char *folder = getenv(RIFFLE_VIEW_VARIABLE), *limit = getenv(RIFFLE_HEAP_VARIABLE);
    if (!folder || !limit)
        return false;
    snprintf(view, sizeof view, "%s", folder);
    most_bytes = strtoull(limit, NULL, 10);
    return true;
}

void heap_file_take_rank(uint32_t rank)
{
    own_rank = rank;
}

void heap_file_begin_child(void)
{
    number = NO_FILE;
    file_size = block_bytes = 0;
    written_stacks = NULL;
}

static int64_t open_numbered(int32_t wanted, int32_t flags)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s" RIFFLE_VIEW_HEAP "%d", view, wanted);
    return RIFFLE_KERNEL(open, path, O_WRONLY | O_CLOEXEC | flags, 0600);
}

/* Opened each time, because a program may close or reuse any descriptor. */
static int64_t open_own(void)
{
    for (int32_t tried = 0; number == NO_FILE; tried++) {
        int64_t file = open_numbered(tried, O_CREAT | O_EXCL);
        if (file == -EEXIST)
            continue;
        if (file < 0)
            return file;
        RIFFLE_KERNEL(close, file);
        atomic_compare_exchange_strong(&number, &(int32_t){NO_FILE}, tried);
    }
    return open_numbered(number, 0);
}

static void write_at(int64_t file, const void *bytes, uint64_t size, uint64_t offset)
{
    for (uint64_t done = 0; done < size && !has_failed;) {
        int64_t written = RIFFLE_KERNEL(pwrite64, file, (const char *)bytes + done, size - done, offset + done);
        if (written > 0)
            done += (uint64_t)written;
        else if (written != -EINTR)
            has_failed = true;
    }
}

/* After a failure the file gets no last entry, which tells the command. */
static void add_entry(riffle_heap_entry entry, const void *payload)
{
    entry.rank = own_rank;
    uint64_t offset = atomic_fetch_add(&file_size, sizeof entry + entry.payload_size);
    int64_t file = open_own();
    write_at(file, &entry, sizeof entry, offset);
    write_at(file, payload, entry.payload_size, offset + sizeof entry);
    RIFFLE_KERNEL(close, file);
}

static bool is_first(heap_stack *stack, riffle_heap_kind kind)
{
    return !(atomic_fetch_or(&stack->kinds_written, 1U << kind) & 1U << kind);
}

static void add_stack(heap_stack *stack)
{
    if (!is_first(stack, RIFFLE_HEAP_STACK))
        return;
    stack->next_written = atomic_exchange(&written_stacks, stack);
    riffle_place places[RIFFLE_HEAP_DEEPEST_STACK];
    for (uint32_t i = 0; i < stack->depth; i++)
        places[i] = riffle_place_of((const char *)stack->calls[i] - 1);
    add_entry((riffle_heap_entry){RIFFLE_HEAP_STACK, .stack = stack->hash,
                                  .payload_size = stack->depth * sizeof *places},
              places);
}

void heap_file_add_omission(heap_stack *stack, riffle_heap_kind reason)
{
    add_stack(stack);
    if (is_first(stack, reason))
        add_entry((riffle_heap_entry){reason, .stack = stack->hash}, NULL);
}

void heap_file_add_block(const heap_block *block)
{
    if (atomic_fetch_add(&block_bytes, block->size) + block->size > most_bytes) {
        block_bytes -= block->size;
        heap_file_add_omission(block->stack, RIFFLE_HEAP_TOO_LARGE);
        return;
    }
    add_stack(block->stack);
    block->stack->bytes_written += sizeof(riffle_heap_entry) + block->size;
    add_entry((riffle_heap_entry){RIFFLE_HEAP_BLOCK, 0, block->stack->hash, block->serial, block->size},
              block->start);
}

void heap_file_end(void)
{
    for (const heap_stack *stack = written_stacks; stack; stack = stack->next_written) {
        uint64_t total = stack->bytes_allocated;
        add_entry((riffle_heap_entry){RIFFLE_HEAP_TOTAL, .stack = stack->hash, .payload_size = sizeof total},
                  &total);
    }
    riffle_heap_zones zones = heap_blocks_zones();
    if (number != NO_FILE)
        add_entry((riffle_heap_entry){RIFFLE_HEAP_ZONES, .payload_size = sizeof zones}, &zones);
}
