#include "interposer/preload/cuda/levers/fresh_memory.h"

#include "interposer/abi/fresh_memory.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/cuda/levers/call_stacks.h"
#include "interposer/preload/cuda/levers/own_kernels.h"
#include "interposer/preload/cuda/levers/reach.h"
#include "interposer/preload/cuda/levers/watched_copies.h"

bool riffle_fresh_is_varied(void)
{
    return riffle_run_varies(RIFFLE_SOURCE_UNINITIALISED);
}

/* For blame, the calls that allocate are a site. */
static bool is_selected(void)
{
    if (!riffle_selection_get())
        return true;
    const riffle_call_stack *stack = riffle_call_stack_find();
    riffle_site site = {riffle_mix(RIFFLE_SITE_ALLOCATION, stack->id), RIFFLE_SITE_ALLOCATION,
                        .place = riffle_place_of(NULL)};
    if (riffle_sites_visit(site.id) == 0)
        riffle_call_stack_record(stack, RIFFLE_CHUNK_SITE, "device memory", &site, sizeof site);
    return riffle_selection_treatment(site.id) == RIFFLE_AMPLIFY;
}

static uint8_t choose_byte(void)
{
    return riffle_fresh_is_varied() && is_selected() ? riffle_fresh_byte(riffle_run_token()->seed) : 0;
}

/* A plain run gets what the driver gives, unless that would be compared. */
static void fill(uint64_t address, size_t size, uint8_t byte, void *stream)
{
    const riffle_token *token = riffle_run_token();
    if ((riffle_copies_are_watched() || (!token->is_r1 && token->config != RIFFLE_CONFIG_REPEAT)) &&
        riffle_driver.cuMemsetD8Async(address, byte, size, stream) == 0)
        riffle_reach_note_lever(RIFFLE_LEVER_FRESH_MEMORY);
}

void riffle_fresh_fill_in_stream(uint64_t address, size_t size, void *stream)
{
    fill(address, size, choose_byte(), stream);
}

/* The block's last owner may still be at work in its stream, and its next may use it in any. */
void riffle_fresh_refill(uint64_t address, size_t size, void *stream)
{
    uint32_t capture = 0;
    if (riffle_driver.cuStreamIsCapturing(stream, &capture) != 0 || capture != 0)
        return;
    riffle_fresh_fill_in_stream(address, size, stream);
    riffle_driver.cuStreamSynchronize(stream);
}

void riffle_fresh_fill(uint64_t address, size_t size)
{
    uint8_t byte = choose_byte();
    uint32_t mode = riffle_own_work_begin();
    const riffle_own_kernels *own = riffle_own_kernels_find();
    if (own) {
        fill(address, size, byte, own->stream);
        riffle_driver.cuStreamSynchronize(own->stream);
    }
    riffle_own_work_end(mode);
}
