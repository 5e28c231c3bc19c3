#include "interposer/preload/inspection/steps.h"

#include "common/base/list.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/stacks.h"
#include "interposer/preload/memory/blocks.h"
#include "interposer/preload/memory/callers.h"
#include "scheduler/philox.h"

#include <dlfcn.h>

static void *calls[RIFFLE_DEEPEST_STACK];
static memory_area fixed[RIFFLE_FIRST_HEAP_AREA]; /* frames and static data */
static uint32_t fixed_count;

typedef struct {
    uintptr_t start, end;
} span;

/* The loader copies a library's variables into a program that names them, as it does MPI_COMM_WORLD. Those of a
 * runtime are no values of the program's. */
static span borrowed[RIFFLE_FIRST_HEAP_AREA];
static uint32_t borrowed_count;

static void find_borrowed(const riffle_binary *program)
{
    for (size_t table = 0; table < COUNT_OF(program->relocations); table++)
        for (size_t i = 0; i < program->relocations[table].count && borrowed_count < COUNT_OF(borrowed); i++) {
            const ElfW(Rela) *entry = &program->relocations[table].items[i];
            const ElfW(Sym) *symbol = &program->symbols[ELF64_R_SYM(entry->r_info)];
            uintptr_t start = program->base + entry->r_offset;
            if (ELF64_R_TYPE(entry->r_info) == R_X86_64_COPY &&
                riffle_is_infrastructure(dlsym(RTLD_NEXT, program->names + symbol->st_name)))
                borrowed[borrowed_count++] = (span){start, start + symbol->st_size};
        }
}

/* An empty span at the end, where there is none. */
static span first_borrowed_in(span whole)
{
    span first = {whole.end, whole.end};
    for (uint32_t i = 0; i < borrowed_count; i++)
        if (borrowed[i].end > whole.start && borrowed[i].start < first.start)
            first = borrowed[i];
    return first;
}

static void add_span(span own, uint64_t *number)
{
    uintptr_t start = (own.start + 7) / 8 * 8;
    if (start + 4 <= own.end && *number < RIFFLE_FIRST_HEAP_AREA)
        fixed[fixed_count++] = (memory_area){(*number)++, riffle_as_pointer(start), (own.end - start) / 4 * 4,
                                             .is_near = own.end - start <= LARGEST_NEAR_AREA};
}

static void add_static_data(const riffle_binary *binary, uint64_t *number)
{
    for (const ElfW(Phdr) *part = binary->segments; part < binary->segments + binary->segment_count; part++) {
        span left = {binary->base + part->p_vaddr, binary->base + part->p_vaddr + part->p_memsz};
        while (part->p_type == PT_LOAD && part->p_flags & PF_W && left.start < left.end) {
            span skipped = first_borrowed_in(left);
            add_span((span){left.start, skipped.start}, number);
            left.start = skipped.end;
        }
    }
}

static bool is_program(const riffle_binary *binary, const void *unused)
{
    (void)unused;
    return !*binary->path;
}

void areas_find(const void *code, const void *caller)
{
    char *starts[RIFFLE_DEEPEST_STACK];
    uint32_t depth = riffle_stack_list_frames(calls, starts, caller);
    fixed_count = 0;
    for (uint32_t i = 0; i + 1 < depth; i++) {
        size_t size = (size_t)(starts[i + 1] - starts[i]);
        if (heap_caller_is_runtime(calls[i]))
            continue;
        fixed[fixed_count] =
            (memory_area){fixed_count, starts[i], size, size <= LARGEST_NEAR_AREA, &calls[i], .depth = 1};
        fixed_count++;
    }
    uint64_t number = RIFFLE_FIRST_STATIC_AREA;
    riffle_binary binary;
    static bool knows_borrowed;
    if (riffle_binary_find(&binary, is_program, NULL)) {
        if (!knows_borrowed)
            find_borrowed(&binary);
        knows_borrowed = true;
        add_static_data(&binary, &number);
    }
    if (riffle_binary_find(&binary, riffle_binary_holds, code) && *binary.path)
        add_static_data(&binary, &number);
}

/* A frame ends with its return address. */
void areas_mark_returned_frames(void)
{
    bool has_returned = false;
    for (uint32_t i = fixed_count; i-- > 0;) {
        memory_area *frame = &fixed[i];
        if (frame->number >= RIFFLE_FIRST_STATIC_AREA)
            continue;
        has_returned = has_returned || ((void *const *)(frame->start + frame->size))[-1] != frame->calls[1];
        frame->has_returned = has_returned;
    }
}

void areas_visit_near(area_visitor *visit, void *context)
{
    for (uint32_t i = 0; i < fixed_count; i++)
        if (fixed[i].is_near)
            visit(context, &fixed[i]);
}

typedef struct {
    area_visitor *visit;
    void *context;
} visitor;

static void visit_block(void *context, const heap_block *block)
{
    const visitor *caller = context;
    caller->visit(caller->context,
                  &(memory_area){RIFFLE_FIRST_HEAP_AREA + block->serial, block->start, block->size / 4 * 4,
                                 false, block->stack->calls, .depth = block->stack->depth});
}

void areas_visit_all(area_visitor *visit, void *context)
{
    for (uint32_t i = 0; i < fixed_count; i++)
        visit(context, &fixed[i]);
    heap_blocks_visit(visit_block, &(visitor){visit, context});
}

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;
typedef uint32_t __attribute__((may_alias, aligned(1))) any_half;

static uint64_t hash_of(uint64_t word, uint64_t key)
{
    __uint128_t product = (__uint128_t)(riffle_word_is_pointer(word) ? 0 : word) * (key | 1);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t area_digest(const memory_area *area, size_t offset, size_t size)
{
    const uint64_t step = UINT64_C(0x9e3779b97f4a7c15);
    const char *at = area->start + offset, *end = at + size;
    uint64_t sum = 0, key = riffle_mix(area->number, offset);
    for (; at + sizeof(any_word) <= end; at += sizeof(any_word), key += step)
        sum += hash_of(*(const any_word *)at, key);
    return at < end ? sum + hash_of(*(const any_half *)at, key) : sum;
}

void area_copy(void *into, const memory_area *area, size_t offset, size_t size)
{
    const char *from = area->start + offset;
    size_t done = 0;
    for (; done + sizeof(any_word) <= size; done += sizeof(any_word))
        *(any_word *)((char *)into + done) = *(const volatile any_word *)(from + done);
    if (done < size)
        *(any_half *)((char *)into + done) = *(const any_half *)(from + done);
}

bool area_word_points(uint64_t word)
{
    enum { PAGE = 4096 };
    uint8_t is_resident;
    /* A joined thread's handle points to its stack, which libc may have given back. */
    return riffle_word_is_pointer(word) &&
           (inspection_visit_kind == RIFFLE_VISIT_THREADS ||
            RIFFLE_KERNEL(mincore, word / PAGE * PAGE, PAGE, &is_resident) == 0);
}
