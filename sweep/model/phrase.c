#include "sweep/model/phrase.h"

#include "common/base/text.h"

#include <float.h>
#include <inttypes.h>

phrase phrase_make(const char *format, ...)
{
    phrase made;
    FORMAT_INTO(made.text, format);
    return made;
}

phrase phrase_count(uint64_t count)
{
    return phrase_make("%" PRIu64, count);
}

phrase phrase_number(double value)
{
    if (!(value < DBL_MAX))
        return phrase_make("infinite");
    if (value >= 100 && value < 1e5)
        return phrase_make("%.0f", value);
    return phrase_make(value == 0 || (value >= 0.01 && value < 100) ? "%.3g" : "%.1e", value);
}

phrase phrase_token(riffle_token token)
{
    phrase made = {""};
    if (token.team > 0)
        riffle_token_format(made.text, &token);
    return made;
}
