#include "sweep/gate/movement.h"

#include <stdlib.h>

void gauge_open(movement_gauge *gauge, const sweep_subject *subject)
{
    gauge->stored = store_list_runs(subject->store);
    meter_open(&gauge->meter, subject->store, subject->description, &gauge->stored, subject->baseline,
               &gauge->stored);
}

void gauge_close(movement_gauge *gauge)
{
    meter_close(&gauge->meter);
    free(gauge->stored.items);
}

movement movement_measure(movement_gauge *gauge, const run *measured)
{
    /* After its colon, a message has times, addresses and the program's last words. */
    if (run_has_failed(measured))
        return (movement){VERDICT_FAILS, true, .example = copy_text(measured->message),
                          .failure =
                              format_text("%.*s", (int32_t)strcspn(measured->message, ":"), measured->message)};
    if (measured->outcome != RUN_OK)
        return (movement){.verdict = VERDICT_UNTESTED};
    difference found = meter_add(&gauge->meter, measured);
    movement moved = {found.verdict, found.exceeds_tolerance || found.verdict == VERDICT_DIVERGES,
                      found.max_rel_error, copy_text(found.example), .quantities = meter_take(&gauge->meter)};
    difference_free(&found);
    if (moved.verdict == VERDICT_DIVERGES &&
        !LIST_FIND(each, moved.quantities, each->verdict == VERDICT_DIVERGES))
        moved.failure = copy_text("differs outside its quantities");
    return moved;
}

void movement_free(movement *moved)
{
    free(moved->example);
    free(moved->failure);
    quantity_list_free(&moved->quantities);
}

char *movement_name_bound(const char *sum)
{
    return format_text("the sum %s leaves its bound", sum);
}

bool token_varies_any(const riffle_token *token, const bool configs[RIFFLE_CONFIG_COUNT])
{
    bool has_one = false;
    for (riffle_config config = RIFFLE_CONFIG_GEOMETRY; config < RIFFLE_CONFIG_COUNT; config++) {
        if (configs[config] && riffle_token_varies(token, riffle_config_sources(config)))
            return true;
        has_one |= configs[config];
    }
    return !has_one;
}
