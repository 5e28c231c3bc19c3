#include "sweep/model/run.h"

#include <stdlib.h>
#include <string.h>

const char *order_kind_name(riffle_order_kind kind)
{
    static const char *const names[RIFFLE_ORDER_KINDS] = {"blocks", "threads", "warps", "chunks", "loop"};
    return names[kind];
}

bool run_has_failed(const run *run)
{
    return run->outcome != RUN_OK && run->outcome != RUN_UNTESTED && run->outcome != RUN_REFUSED;
}

bool run_has_process(const run *run, uint64_t id)
{
    FOR_EACH(each, run->processes)
        if (*each == id)
            return true;
    return false;
}

void run_output_make_label(run_output *output)
{
    if (output->member && output->member[0])
        output->label = format_text("%s:%s", output->name, output->member);
}

const char *run_output_label(const run_output *output)
{
    return output->label ? output->label : output->name;
}

int run_output_compare(const void *first, const void *second)
{
    const run_output *a = first, *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    int32_t by_name = strcmp(a->name, b->name);
    if (by_name == 0)
        by_name = strcmp(a->member ? a->member : "", b->member ? b->member : "");
    return by_name ? by_name : (a->type > b->type) - (a->type < b->type);
}

const run_output *run_find_output(const run *run, const run_output *like)
{
    if (run->outputs.count == 0)
        return NULL;
    return bsearch(like, run->outputs.items, run->outputs.count, sizeof *like, run_output_compare);
}

bool run_outputs_have_same_form(const run_output *a, const run_output *b)
{
    return a->type == b->type && a->shape.rank == b->shape.rank &&
           memcmp(a->shape.extents, b->shape.extents, a->shape.rank * sizeof *a->shape.extents) == 0;
}

bool run_outputs_are_same(const run_output *a, const run_output *b)
{
    return strcmp(a->values.text, b->values.text) == 0 && run_outputs_have_same_form(a, b);
}

bool run_has_same_outputs(const run *a, const run *b)
{
    FOR_EACH(output, a->outputs) {
        const run_output *other = run_find_output(b, output);
        if (!other || !run_outputs_are_same(output, other))
            return false;
    }
    return a->outputs.count == b->outputs.count;
}

bool run_output_is_heap_among(const run_output *output, const string_list *members)
{
    return output->kind == OUTPUT_HEAP && string_list_has(members, output->member);
}

void run_drop_heap_outputs(run *from, const string_list *members)
{
    size_t kept = 0;
    FOR_EACH(output, from->outputs) {
        if (run_output_is_heap_among(output, members))
            run_output_free(output);
        else
            from->outputs.items[kept++] = *output;
    }
    from->outputs.count = kept;
}

void kernel_list_add(kernel_list *list, const char *name, uint32_t amplified)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].name, name) == 0) {
            list->items[i].amplified |= amplified;
            return;
        }
    }
    LIST_ADD(*list, (run_kernel){format_text("%s", name), amplified});
}

void kernel_list_free(kernel_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
}

void run_output_free(run_output *output)
{
    free(output->name);
    free(output->member);
    free(output->label);
}

void repeat_list_free(repeat_list *list)
{
    FOR_EACH(each, *list) {
        free(each->name);
        free(each->stack);
    }
    free(list->items);
}

void inspection_entries_free(inspection_entries *entries)
{
    FOR_EACH(each, *entries)
        free(each->bytes);
    free(entries->items);
}

void run_free(run *run)
{
    FOR_EACH(output, run->outputs)
        run_output_free(output);
    FOR_EACH(order, run->orders)
        free(order->site);
    FOR_EACH(site, run->sites) {
        free(site->name);
        free(site->stack);
    }
    free(run->sites.items);
    free(run->watched.items);
    repeat_list_free(&run->repeats);
    inspection_entries_free(&run->inspected);
    free(run->exact_atomics);
    race_list_free(&run->races);
    free(run->outputs.items);
    free(run->orders.items);
    free(run->order_items);
    free(run->message);
    free(run->processes.items);
    kernel_list_free(&run->kernels);
    string_list_free(&run->notes);
    string_list_free(&run->gaps);
    string_list_free(&run->fixed_sums);
    string_list_free(&run->undecided_sums);
    string_list_free(&run->ignored);
    string_list_free(&run->binaries);
    string_list_free(&run->inputs);
    FOR_EACH(use, run->uses)
        free(use->name);
    free(run->uses.items);
    string_list_free(&run->scratch_files);
    string_list_free(&run->team_buffers);
    memset(run, 0, sizeof *run);
}
