#include "sweep/formats/layout_pattern.h"

#include <sys/param.h>

/* In bytes. At each end of a stretch, a value may be cut. */
enum { CUT_END = 64, SHORTEST_PATTERN = 1024 };

static const value_encoding *float_at(const stretch_layout layout, size_t at)
{
    return layout[at] && layout[at]->exponent_bits ? layout[at] : NULL;
}

static size_t find_period(const stretch_layout layout, size_t size)
{
    for (size_t period = 1; size >= SHORTEST_PATTERN && period <= LONGEST_PERIOD; period++) {
        size_t at = CUT_END;
        while (at + period + CUT_END < size && float_at(layout, at) == float_at(layout, at + period))
            at++;
        if (at + period + CUT_END >= size)
            return period;
    }
    return 0;
}

/* The size of a float, and how far it has moved. */
static float_range range_of(const value_encoding *encoding, stretch bytes, size_t at)
{
    float_parts parts = encoding_take_apart(encoding, bytes.expected + at);
    return (float_range){parts.field || parts.fraction ? parts.field : INT32_MAX, parts.field,
                         stretch_change(encoding, bytes, at)};
}

void pattern_learn(layout_pattern *pattern, const stretch_layout layout, stretch bytes)
{
    size_t period = find_period(layout, bytes.size);
    for (size_t at = CUT_END; period > 0 && at + CUT_END < bytes.size; at++) {
        pattern_slot *slot = &pattern->slots[(bytes.offset + at) % period];
        if (at < CUT_END + period && (period != pattern->period || slot->encoding != float_at(layout, at)))
            *slot = (pattern_slot){float_at(layout, at), {.lowest = INT32_MAX}};
        if (!slot->encoding)
            continue;
        /* With some slack, for the values to come. */
        float_range seen = slot->range, own = range_of(slot->encoding, bytes, at);
        slot->range = (float_range){MIN(seen.lowest, own.lowest > 8 ? own.lowest - 8 : own.lowest),
                                    MAX(seen.highest, own.highest + 2), MAX(seen.change, own.change + 2)};
    }
    pattern->period = period;
}

bool pattern_continue(stretch_layout layout, const layout_pattern *pattern, stretch bytes, size_t first)
{
    memset(layout, 0, bytes.size * sizeof(void *));
    for (size_t at = first, phase = (bytes.offset + at) % pattern->period; at + WIDEST_VALUE <= bytes.size;) {
        const pattern_slot *slot = &pattern->slots[phase];
        size_t width = slot->encoding ? slot->encoding->width : 1;
        if (slot->encoding) {
            float_range own = range_of(slot->encoding, bytes, at);
            if (own.lowest < slot->range.lowest || own.highest > slot->range.highest ||
                own.change > slot->range.change)
                return false;
        } else if (bytes.expected[at] != bytes.found[at]) {
            return false;
        }
        layout[at] = slot->encoding ? slot->encoding : &encodings[AS_BYTE];
        at += width;
        phase = phase + width < pattern->period ? phase + width : phase + width - pattern->period;
    }
    return true;
}
