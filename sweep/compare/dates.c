#include "sweep/compare/dates.h"

#include "interposer/abi/clock_format.h"
#include "sweep/formats/numbers.h"

_Static_assert(RIFFLE_CLOCK_FIRST_DATE == 2000000000, "a date in May 2033");

enum { LARGEST_FIELD = 59 };

static bool begins(text_token token, const char *start)
{
    return token.length >= strlen(start) && memcmp(token.start, start, strlen(start)) == 0;
}

/* The year, alone or before its month; the seconds since 1970, in any unit; or a time of day. */
static bool is_date(text_token token)
{
    if (token.kind == TEXT_WORD && token.length > 1 &&
        (memchr(token.start, ':', token.length) ||
         memmem(token.start, token.length, "203305", strlen("203305"))))
        return true;
    return (begins(token, "20000000") && token.length >= strlen("2000000000")) || begins(token, "203305") ||
           begins(token, "2033.05") || (begins(token, "2033") && token.length == strlen("2033"));
}

bool dates_could_hold(const text_line *line, text_token value)
{
    digit_run run = {0};
    if (is_date(value) || value.kind == TEXT_REAL || !number_next_digits(&run, value))
        return is_date(value);
    bool is_compact_time = run.digits.length == strlen("033320") && memcmp(run.digits.start + 2, "33", 2) == 0;
    bool is_field = value.kind == TEXT_INTEGER && (run.value <= LARGEST_FIELD || is_compact_time);
    for (uint32_t term = 0; is_field && term < line->width; term++)
        if (is_date(line_term(line, term)))
            return true;
    return false;
}
