#include "plots/order_words.h"

#include "plots/phrases.h"

#include <inttypes.h>
#include <string.h>

phrase phrase_range(uint32_t fewest, uint32_t most)
{
    if (most == 0)
        return (phrase){"-"};
    return fewest == most ? phrase_count(most) : phrase_make("%" PRIu32 "-%" PRIu32, fewest, most);
}

static phrase count_of(uint32_t fewest, uint32_t most, const char *plural)
{
    return phrase_make("%s %.*s", phrase_range(fewest, most).text, (int)strlen(plural) - (most == 1), plural);
}

static phrase with_team(const order_summary *site, uint32_t smallest, uint32_t largest, phrase items)
{
    if (largest == 0 || site->kind == RIFFLE_ORDER_THREADS)
        return items;
    return phrase_make("%s, %s", count_of(smallest, largest, "threads").text, items.text);
}

phrase phrase_order_sizes(const order_summary *site, const config_orders *orders)
{
    return with_team(site, orders->smallest_team, orders->largest_team,
                     count_of(orders->measures.fewest_items, orders->measures.most_items, phrase_items(site)));
}

phrase phrase_example_size(const order_summary *site, const config_orders *orders)
{
    return with_team(site, orders->teams.items[0], orders->teams.items[0],
                     count_of(orders->example.n, orders->example.n, phrase_items(site)));
}

phrase phrase_unlike_teams(const order_summary *site)
{
    const config_orders *plain = summary_find_orders(site, RIFFLE_CONFIG_REPEAT),
                        *amplified = summary_find_orders(site, RIFFLE_CONFIG_SCHEDULE);
    if (!plain || !amplified || summary_have_like_teams(plain, amplified))
        return (phrase){""};
    phrase warning = phrase_make("The teams differ, so repeat (%s) and schedule (%s) cannot be compared.",
                                 count_of(plain->smallest_team, plain->largest_team, "threads").text,
                                 count_of(amplified->smallest_team, amplified->largest_team, "threads").text);
    if (amplified->team != RIFFLE_BASELINE_TEAM)
        return warning;
    return phrase_make("%s For like teams, sweep with OMP_NUM_THREADS=%d in riffle's environment.",
                       warning.text, RIFFLE_BASELINE_TEAM);
}

static void print_site(FILE *out, const order_summary *site)
{
    static const char row[] = "  %-11s %7s %11s %6s %8s %11s %14s %12s\n";
    fprintf(out, "the %s of %s\n", phrase_items(site), site->site);
    fprintf(out, row, "", "team", "items", "runs", "distinct", "first items", "entropy (bits)", "displacement");
    FOR_EACH(orders, site->configs) {
        const order_measures *measures = &orders->measures;
        fprintf(out, row, riffle_config_name(measures->config),
                phrase_range(orders->smallest_team, orders->largest_team).text,
                phrase_range(measures->fewest_items, measures->most_items).text,
                phrase_count(measures->orders).text, phrase_count(measures->distinct).text,
                phrase_count(measures->distinct_first).text, phrase_make("%.1f", measures->entropy_bits).text,
                phrase_make("%.2f", measures->displacement).text);
    }
    if (*phrase_unlike_teams(site).text)
        fprintf(out, "  %s\n", phrase_unlike_teams(site).text);
    fputc('\n', out);
}

void orders_print(FILE *out, const sweep_summary *summary)
{
    FOR_EACH(site, summary->orders)
        print_site(out, site);
    fputs(summary->orders.count > 0
              ? "--json gives the code of each run's order.\n"
              : "The sweep recorded no order: no OpenMP region, marked loop or traced kernel ran.\n",
          out);
}
