/* Records the sums that ran although `riffle cc --loops` had to leave them in order. */
#include "interposer/preload/marks/marks.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <stdatomic.h>

enum { SLOTS = 4093 }; /* a prime, since the keys are addresses */

static struct {
    const char *_Atomic sentence;
    _Atomic uint64_t epoch; /* one more than the last in which it was recorded */
} told[SLOTS];

static bool is_new_in_epoch(_Atomic uint64_t *last)
{
    uint64_t now = riffle_run_epoch() + 1;
    return *last != now && atomic_exchange(last, now) != now;
}

/* It is called for every term. The baseline speaks for the whole sweep. */
void riffle_sums_note_in_order(const char *sentence, uint32_t is_undecided)
{
    static _Atomic uint64_t overflowed;
    if (riffle_run_token()->config != RIFFLE_CONFIG_BASELINE)
        return;
    for (uintptr_t tries = 0; tries < SLOTS; tries++) {
        __typeof__(*told) *slot = &told[((uintptr_t)sentence + tries) % SLOTS];
        const char *held = slot->sentence;
        if (!held && atomic_compare_exchange_strong(&slot->sentence, &held, sentence))
            held = sentence;
        if (held != sentence)
            continue;
        if (is_new_in_epoch(&slot->epoch))
            riffle_record_write(RIFFLE_CHUNK_SUM_IN_ORDER, is_undecided, sentence, NULL, 0);
        return;
    }
    if (is_new_in_epoch(&overflowed))
        riffle_record_write(RIFFLE_CHUNK_SUM_IN_ORDER, true,
                            "more sums were left in order than riffle can list", NULL, 0);
}
