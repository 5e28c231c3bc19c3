/* Under `riffle blame`, makes a kernel's float atomics exact, and records what they met. A rounding unit is the
 * top 16 bits of the power of two that interposer/ptx/exact_add.ptx rounds by. Hold riffle_gpu_lock. */
#include "interposer/preload/cuda/twins.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Another order may reach larger partial sums, so a rounding unit is 4 to 8 times the largest one measured. */
enum { SPARE_EXPONENTS = 3 };

typedef struct tallies {
    struct tallies *next;
    uint64_t context_id, on_gpu;
    riffle_twin_tally *on_host;
    uint16_t rounding_units[RIFFLE_SCALED_LAUNCHES][2];
} tallies;

static tallies *_Atomic all_tallies;
static _Atomic uint64_t unfollowed_launches;

static tallies *tallies_of(const riffle_context *context)
{
    tallies *found = all_tallies;
    while (found && found->context_id != context->id)
        found = found->next;
    if (found)
        return found;
    size_t size = sizeof(riffle_twin_tally[RIFFLE_SCALED_LAUNCHES]);
    found = riffle_record_need(calloc(1, sizeof *found));
    found->on_host = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (found->on_host == MAP_FAILED || riffle_driver.cuMemHostRegister_v2(found->on_host, size, 0) != 0 ||
        riffle_driver.cuMemAlloc_v2(&found->on_gpu, size) != 0 ||
        riffle_driver.cuMemsetD32Async(found->on_gpu, 0, size / sizeof(uint32_t), context->stream) != 0 ||
        riffle_driver.cuStreamSynchronize(context->stream) != 0)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "could not get 1 MB on the GPU to watch its atomics");
    found->context_id = context->id;
    found->next = all_tallies;
    all_tallies = found;
    return found;
}

/* Its last place is a normal number, since an atomic may flush any other; and it is finite when doubled. */
static uint16_t unit_above(uint16_t top, bool is_double)
{
    uint32_t shift = is_double ? 4 : 7, lowest = is_double ? 53 : 24, highest = is_double ? 2045 : 253;
    uint32_t exponent = (top >> shift) + SPARE_EXPONENTS;
    return (uint16_t)((exponent < lowest ? lowest : exponent > highest ? highest : exponent) << shift);
}

static uint16_t top_of(const riffle_twin_tally *met, bool is_double)
{
    return (uint16_t)(met->largest[is_double] >> (is_double ? 48 : 16));
}

void riffle_exactness_fit(riffle_exactness *exactness, const riffle_twin_tally *met)
{
    for (uint32_t type = 0; type < 2; type++)
        exactness->rounding_units[type] = unit_above(top_of(met, type), type);
}

bool riffle_exactness_held(const uint16_t rounding_units[2], const riffle_twin_tally *met)
{
    bool did = true;
    for (uint32_t type = 0; type < 2; type++)
        did &= top_of(met, type) == 0 || top_of(met, type) < rounding_units[type];
    return did;
}

void riffle_exact_atomics_prepare(riffle_twin_mapping *mapping, riffle_context *context, riffle_kernel *kernel,
                                  uint64_t earlier_launches)
{
    const riffle_scales *scales = riffle_selection_scales(kernel->site);
    if (!scales)
        return;
    tallies *own = tallies_of(context);
    uint64_t place = (kernel->site + earlier_launches) % RIFFLE_SCALED_LAUNCHES;
    /* A solver may take more steps than it did when it was measured. */
    for (uint32_t type = 0; type < 2; type++) {
        if (scales->tops[place][type])
            kernel->last_units[type] = unit_above(scales->tops[place][type], type);
        mapping->rounding_units[type] = own->rounding_units[place][type] = kernel->last_units[type];
    }
    mapping->tally = own->on_gpu + place * sizeof(riffle_twin_tally);
    unfollowed_launches++;
}

void riffle_exact_atomics_follow(const riffle_twin_mapping *mapping, void *stream)
{
    for (tallies *each = all_tallies; mapping->tally && each; each = each->next) {
        uint64_t place = (mapping->tally - each->on_gpu) / sizeof(riffle_twin_tally);
        if (place < RIFFLE_SCALED_LAUNCHES) {
            unfollowed_launches -= riffle_driver.cuMemcpyDtoHAsync_v2(each->on_host + place, mapping->tally,
                                                                      sizeof(riffle_twin_tally), stream) == 0;
            return;
        }
    }
}

static void add_up(riffle_exact_atomics *total, const tallies *each)
{
    for (uint32_t place = 0; place < RIFFLE_SCALED_LAUNCHES; place++) {
        total->is_inexact |= !riffle_exactness_held(each->rounding_units[place], &each->on_host[place]);
        for (uint32_t type = 0; type < 2; type++) {
            uint16_t top = top_of(&each->on_host[place], type);
            total->terms_digest += riffle_mix(2 * place + type, each->on_host[place].terms_digest[type]);
            if (top > total->met.tops[place][type])
                total->met.tops[place][type] = top;
        }
    }
}

void riffle_exact_atomics_collect(void)
{
    if (!all_tallies)
        return;
    riffle_exact_atomics *total = riffle_record_need(calloc(1, sizeof *total));
    total->is_inexact = unfollowed_launches > 0;
    for (const tallies *each = all_tallies; each; each = each->next)
        add_up(total, each);
    riffle_record_write(RIFFLE_CHUNK_EXACT_ATOMICS, 0, "", total, sizeof *total);
    free(total);
}
