#include "sweep/compare/pairing.h"

#include <ctype.h>

/* A team of 0 stands for any number. */
static bool differ_only_in_numbers(const char *a, const char *b, uint32_t a_team, uint32_t b_team)
{
    while (*a && *b) {
        if (isdigit((uint8_t)*a) && isdigit((uint8_t)*b)) {
            char *a_end, *b_end;
            uint64_t x = strtoull(a, &a_end, 10), y = strtoull(b, &b_end, 10);
            if (x != y && a_team && (x != a_team || y != b_team))
                return false;
            a = a_end;
            b = b_end;
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return *a == *b;
}

static const run_output *find(const run *among, const run_output *like, const run *owner, uint32_t team)
{
    const run_output *found = run_find_output(among, like);
    if (found || like->kind != OUTPUT_FILE)
        return found;
    for (const run_output *each = among->outputs.items; each < among->outputs.items + among->outputs.count;
         each++) {
        if (each->kind != OUTPUT_FILE ||
            !differ_only_in_numbers(like->name, each->name, team, among->token.team) ||
            (owner && run_find_output(owner, each)))
            continue;
        if (found)
            return NULL;
        found = each;
    }
    return found;
}

const run_output *pairing_find_alike(const run *among, const run_output *like)
{
    return find(among, like, NULL, 0);
}

const run_output *pairing_find(const run *among, const run *owner, const run_output *like, bool names_vary)
{
    return find(among, like, owner, names_vary ? 0 : owner->token.team);
}
