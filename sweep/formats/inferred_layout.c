/* The layout that is chosen is the cheapest, by value_costs.h, and Viterbi's algorithm finds it. Each pass
 * shows which type tends to follow which, as in an array of structs, and the next charges for each departure
 * from that. So one double in a million, whose low half happens to look like a count, stays a double. */
#include "sweep/formats/inferred_layout.h"

#include "sweep/formats/value_costs.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { PASSES = 3, SHORTEST_ARRAY = 16, ALIGNMENT = 4 };

/* In bits, like all costs. */
enum { LONER_COST = 8, RIVAL_COST = 12, ODD_COST = 2 };

typedef struct {
    layout_hints hints;
    size_t size;
    float values[LONGEST_STRETCH][ENCODINGS]; /* the cost of a value that starts at that byte */
    float follows[ENCODINGS][ENCODINGS];      /* and of one encoding after another */
    /* Of the cheapest sequence whose last value ends before that byte, and has that encoding: */
    float totals[LONGEST_STRETCH + 1][ENCODINGS];
    uint8_t before_last[LONGEST_STRETCH + 1][ENCODINGS];
} layout_search;

static float cost_with_hints(const layout_search *search, const value_encoding *encoding, stretch bytes,
                             size_t at)
{
    bool is_rival = search->hints.stated != TYPE_UNSTATED && encoding->type != search->hints.stated;
    bool is_odd =
        search->hints.seems_plain && (encoding->is_big_endian || (bytes.offset + at) % ALIGNMENT != 0);
    int32_t doubt = (is_rival ? RIVAL_COST : 0) + (is_odd ? ODD_COST : 0);
    return cost_of_both(encoding, bytes, at) + (float)(encoding->exponent_bits ? doubt : 0);
}

static bool is_tiny(const value_encoding *encoding, float_parts parts)
{
    return parts.field < (1 << encoding->exponent_bits) / 4;
}

/* A float that is about to underflow looks just like an integer. It is believed where others drift side by side
 * at several tiny sizes, as in the tail of a decaying field. */
static bool has_underflow(const value_encoding *encoding, stretch bytes, size_t first)
{
    uint32_t sizes = 0;        /* a bit for each sixteenth of the tiny exponents */
    int32_t field_before = -1; /* where that value drifts */
    for (size_t at = first; encoding->exponent_bits && at + encoding->width <= bytes.size;
         at += encoding->width) {
        float_parts parts = encoding_take_apart(encoding, bytes.expected + at);
        float change = stretch_change(encoding, bytes, at);
        bool drifts = is_tiny(encoding, parts) && change > 0 && change < 0.6F * (float)encoding->fraction_bits;
        bool is_close = drifts && field_before >= 0 &&
                        abs(parts.field - field_before) <= 1 << (encoding->exponent_bits - 4);
        sizes |= is_close ? 1U << (parts.field >> (encoding->exponent_bits - 6)) : 0;
        field_before = drifts ? parts.field : -1;
    }
    return __builtin_popcount(sizes) >= 3;
}

static void believe_underflow(layout_search *search, const value_encoding *encoding, stretch bytes)
{
    size_t width = encoding->width;
    for (size_t first = 0; first < width && width <= sizeof(double); first++) {
        if (!has_underflow(encoding, bytes, first))
            continue;
        for (size_t at = first; at + width <= bytes.size; at += width) {
            float_parts a = encoding_take_apart(encoding, bytes.expected + at),
                        b = encoding_take_apart(encoding, bytes.found + at);
            float *cost = &search->values[at][encoding - encodings];
            if (is_tiny(encoding, a) && is_tiny(encoding, b))
                *cost = least(*cost, (a.field ? (float)encoding->fraction_bits : bit_length(a.fraction)) + 2 +
                                         stretch_change(encoding, bytes, at));
        }
    }
}

static void find_cheapest(stretch_layout layout, layout_search *search)
{
    memset(search->totals[0], 0, sizeof search->totals[0]);
    for (size_t end = 1; end <= search->size; end++) {
        layout[end - 1] = NULL;
        for (size_t last = 0; last < ENCODINGS; last++) {
            size_t start = end - encodings[last].width, chosen = 0;
            float best = INFINITY;
            if (end >= encodings[last].width && search->values[start][last] < IMPOSSIBLE) {
                for (size_t before = 0; before < ENCODINGS; before++) {
                    float total = search->totals[start][before] + search->follows[before][last];
                    chosen = total < best ? before : chosen;
                    best = least(total, best);
                }
                best += search->values[start][last];
            }
            search->totals[end][last] = best;
            search->before_last[end][last] = (uint8_t)chosen;
        }
    }
    size_t last = 0;
    for (size_t other = 1; other < ENCODINGS; other++)
        last = search->totals[search->size][other] < search->totals[search->size][last] ? other : last;
    for (size_t end = search->size; end > 0;) {
        size_t before = search->before_last[end][last];
        end -= encodings[last].width;
        layout[end] = &encodings[last];
        last = before;
    }
}

/* What was seen only once or twice may be the first pass's mistake, and does not count. */
static void learn_pattern(layout_search *search, const stretch_layout layout)
{
    float counts[ENCODINGS][ENCODINGS] = {0};
    for (size_t at = 0, next; (next = at + layout[at]->width) < search->size; at = next)
        counts[layout[at] - encodings][layout[next] - encodings]++;
    for (size_t first = 0; first < ENCODINGS; first++) {
        float all = 1;
        for (size_t second = 0; second < ENCODINGS; second++)
            all += counts[first][second] = fmaxf(0, counts[first][second] - 2);
        for (size_t second = 0; second < ENCODINGS; second++)
            search->follows[first][second] =
                log2f(all / (counts[first][second] + (first == second ? 0.5F : 0.08F)));
    }
}

/* Among many floats, one whose encoding or alignment is unlike that of all others is most likely a mirage. */
static void doubt_loners(layout_search *search, const stretch_layout layout)
{
    uint32_t counts[ENCODINGS][ALIGNMENT] = {0}, most = 0;
    for (size_t at = 0; at < search->size; at += layout[at]->width) {
        uint32_t count = ++counts[layout[at] - encodings][at % ALIGNMENT];
        most = layout[at]->exponent_bits && count > most ? count : most;
    }
    for (size_t each = 0; most > 4 && each < ENCODINGS; each++)
        for (size_t at = 0; encodings[each].exponent_bits && at + encodings[each].width <= search->size; at++)
            search->values[at][each] += counts[each][at % ALIGNMENT] <= MAX(2, most / 16) ? LONER_COST : 0;
}

static bool is_modest(const value_encoding *encoding, const uint8_t *bytes)
{
    float_parts parts = encoding_take_apart(encoding, bytes);
    return parts.field ? abs(encoding_exponent(encoding, parts.field)) <= MODEST_EXPONENT : !parts.fraction;
}

static float cheapest_before(const layout_search *search, size_t end)
{
    float total = INFINITY;
    for (size_t last = 0; last < ENCODINGS; last++)
        total = least(total, search->totals[end][last]);
    return total;
}

/* Whether it could as well be a label or a checksum. */
static bool is_doubtful(const value_encoding *encoding, stretch bytes, size_t at)
{
    size_t letters = 0;
    while (letters < sizeof(float) && isprint(bytes.expected[at + letters]))
        letters++;
    return letters == sizeof(float) || stretch_change(encoding, bytes, at) > (float)encoding->fraction_bits;
}

/* Where it costs little more to read a long span as one array, it is one, whatever else a value in it
 * resembles. Only how its values differ is left to choose between such arrays. */
static void believe_array(layout_search *search, const stretch_layout layout, const value_encoding *encoding,
                          stretch bytes, size_t start, size_t end)
{
    size_t width = encoding->width, each = (size_t)(encoding - encodings), nonzero = 0, in_wider = 0;
    while (start < end && is_doubtful(encoding, bytes, start))
        start += width;
    while (start < end && is_doubtful(encoding, bytes, end - width))
        end -= width;
    float cost = 0;
    for (size_t at = start; at < end; at += width) {
        cost += cost_of_both(encoding, bytes, at);
        nonzero += encoding_load(encoding, bytes.expected + at) != 0;
    }
    for (size_t at = start; at < end; at++)
        in_wider += layout[at] && layout[at]->width > width ? layout[at]->width : 0;
    float slack = width == sizeof(float) ? 1.25F : 1.04F;
    if (nonzero < SHORTEST_ARRAY || 2 * in_wider > end - start ||
        cost > slack * (cheapest_before(search, end) - cheapest_before(search, start)))
        return;
    for (size_t at = start; at < end; at += width)
        search->values[at][each] =
            cost_with_hints(search, encoding, bytes, at) - 0.9F * cost_of_value(encoding, bytes.expected, at);
}

static void believe_arrays(layout_search *search, const stretch_layout layout, const value_encoding *encoding,
                           stretch bytes)
{
    size_t width = encoding->width;
    for (size_t first = 0; first < width && encoding->exponent_bits; first++) {
        for (size_t start = first, end; start < bytes.size; start = end + width) {
            for (end = start; end + width <= bytes.size && is_modest(encoding, bytes.expected + end);)
                end += width;
            if (end - start >= SHORTEST_ARRAY * width)
                believe_array(search, layout, encoding, bytes, start, end);
        }
    }
}

void layout_infer(stretch_layout layout, stretch bytes, layout_hints hints)
{
    layout_search *search = need(malloc(sizeof *search));
    search->size = bytes.size;
    search->hints = hints;
    for (size_t each = 0; each < ENCODINGS; each++) {
        for (size_t at = 0; at + encodings[each].width <= bytes.size; at++)
            search->values[at][each] = cost_with_hints(search, &encodings[each], bytes, at);
        believe_underflow(search, &encodings[each], bytes);
        for (size_t next = 0; next < ENCODINGS; next++)
            search->follows[each][next] = next == each ? 1.5F : 3;
    }
    find_cheapest(layout, search);
    doubt_loners(search, layout);
    for (uint32_t pass = 1; pass < PASSES; pass++) {
        learn_pattern(search, layout);
        find_cheapest(layout, search);
    }
    for (size_t each = 0; each < ENCODINGS; each++)
        believe_arrays(search, layout, &encodings[each], bytes);
    find_cheapest(layout, search);
    free(search);
}
