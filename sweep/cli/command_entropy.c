/* `riffle entropy`: codes an order, decodes a rank, or measures a set of orders or those of a sweep. */
#include "common/base/version.h"
#include "common/command/failure.h"
#include "entropy/gmp/code.h"
#include "plots/order_words.h"
#include "sweep/cli/commands.h"
#include "sweep/cli/session.h"
#include "sweep/judge/orders.h"
#include "sweep/store/forms.h"
#include "sweep/store/results.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { MOST_ITEMS = 1 << 28, LONGEST_SHOWN = 24 };

#define BLANKS " \t\r\n\f\v"
#define SEPARATORS BLANKS ",;"

typedef struct {
    bool json, measures;
    int64_t decoded_size; /* negative without --decode */
} entropy_choices;

static void take_size(void *chosen, given_option option)
{
    ((entropy_choices *)chosen)->decoded_size = (int64_t)command_line_integer(option, 0, MOST_ITEMS);
}

static const struct argp_option table[] = {
    {"lines", FIELD_KEY(entropy_choices, measures), .doc = "Read one order a line, and measure the set"},
    {"decode", FIELD_KEY(entropy_choices, decoded_size), "N",
     .doc = "Read a rank, and print that order of N items"},
    {"json", FIELD_KEY(entropy_choices, json), .doc = "Print JSON"},
    {0},
};

const command_syntax entropy_syntax = {
    .name = "entropy",
    .operands = "[FILE | DIR]",
    .purpose = "code an order, or show those of a sweep",
    .description = "Codes an order of 0...n-1, from FILE or standard input, as its rank among all n!. "
                   "Given the DIR of a sweep, measures the orders that its runs took.\v"
                   "Example:\n"
                   "  echo 2 0 1 | riffle entropy\n"
                   "  riffle entropy --json riffle-out",
    .options = table,
    .take = take_size,
    .mixes_operands = true,
};

typedef LIST(uint32_t) item_list;

typedef struct {
    const char *name;
    FILE *file;
    iconv_t to_ascii;
    char *bytes, *line; /* the current line as it was read, and in ASCII */
    size_t capacity;
    uint64_t line_number;
} input;

static bool next_line(input *from)
{
    ssize_t length = getline(&from->bytes, &from->capacity, from->file);
    if (length < 0 && !feof(from->file))
        fail("cannot read %s: %s", from->name, strerror(errno));
    if (length < 0)
        return false;
    from->line_number++;
    size_t left = (size_t)length + 1, room = 3 * left; /* no character's spelling in ASCII is longer */
    char *unread = from->bytes, *end = from->line = need(realloc(from->line, room));
    if (iconv(from->to_ascii, &unread, &left, &end, &room) == SIZE_MAX ||
        memchr(from->bytes, 0, (size_t)length))
        fail("%s, line %" PRIu64 ", is not plain text; save it as UTF-8", from->name, from->line_number);
    return true;
}

static void read_items(item_list *items, char *text, const input *from)
{
    char *rest;
    for (char *word = strtok_r(text, SEPARATORS, &rest); word; word = strtok_r(NULL, SEPARATORS, &rest)) {
        char *end;
        uint64_t item = strtoull(word, &end, 10);
        if (!isdigit((uint8_t)word[0]) || *end || item >= MOST_ITEMS)
            fail("%s, line %" PRIu64 ": '%s' is not an index from 0 to n-1", from->name, from->line_number,
                 printable(word, strnlen(word, LONGEST_SHOWN)));
        LIST_ADD(*items, (uint32_t)item);
    }
}

static void require_order(const item_list *items, const char *where)
{
    if (items->count == 0)
        return;
    uint32_t fault;
    if (!riffle_code_check(&fault, items->items, (uint32_t)items->count))
        fail("%s is not an order of 0 to %zu: %" PRIu32 " (item %" PRIu32 ") is %s", where, items->count - 1,
             items->items[fault], fault + 1, items->items[fault] < items->count ? "repeated" : "out of range");
}

static json_t *encode(input *from)
{
    SCOPED item_list items = {0};
    while (next_line(from))
        read_items(&items, from->line, from);
    require_order(&items, from->name);
    uint32_t n = (uint32_t)items.count;
    mpz_t rank;
    mpz_init(rank);
    riffle_code_encode(rank, items.items, n);
    SCOPED char *decimal = mpz_get_str(NULL, 10, rank);
    json_t *result =
        json_pack("{si ss sf sf sf}", "n", (int)n, "rank", decimal, "value", riffle_code_value(rank, n),
                  "code_bits", riffle_code_bits(n), "displacement", riffle_displacement(items.items, n));
    mpz_clear(rank);
    return result;
}

static json_t *decode(input *from, uint32_t n)
{
    mpz_t rank;
    mpz_init(rank);
    size_t words = 0;
    bool is_number = false;
    for (char *rest; next_line(from);)
        for (char *word = strtok_r(from->line, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
            is_number = words++ == 0 && mpz_set_str(rank, word, 10) == 0;
    if (!is_number)
        fail("%s does not hold one rank in decimal", from->name);
    SCOPED uint32_t *items = need(calloc((size_t)n + 1, sizeof *items));
    if (!riffle_code_decode(items, rank, n))
        fail("the rank in %s is out of range: it must be at least 0 and below %" PRIu32 "!", from->name, n);
    json_t *order = json_array();
    for (uint32_t i = 0; i < n; i++)
        json_array_append_new(order, json_integer(items[i]));
    mpz_clear(rank);
    return json_pack("{si so}", "n", (int)n, "order", order);
}

static void add_order(riffle_order_set *set, char *text, const input *from)
{
    SCOPED item_list items = {0};
    read_items(&items, text, from);
    SCOPED char *where = format_text("%s, line %" PRIu64 ",", from->name, from->line_number);
    require_order(&items, where);
    if (items.count > 0)
        riffle_order_set_add(set, items.items, (uint32_t)items.count);
}

static json_t *measure(input *from)
{
    riffle_order_set set = {0};
    while (next_line(from))
        for (char *rest = from->line; rest;)
            add_order(&set, strsep(&rest, "\r"), from);
    order_measures measures = orders_measure(&set, RIFFLE_CONFIG_BASELINE);
    riffle_order_set_free(&set);
    return form_write(&measures_form, &measures, STORE_FORMAT);
}

static void print_plainly(json_t *result)
{
    const char *key;
    json_t *value, *order = json_object_get(result, "order");
    size_t i;
    json_array_foreach(order, i, value)
        printf("%lld%c", json_integer_value(value), i + 1 < json_array_size(order) ? ' ' : '\n');
    if (order)
        return;
    json_object_foreach(result, key, value) {
        if (json_is_string(value))
            printf("%-15s%s\n", key, json_string_value(value));
        else
            printf("%-15s%.16g\n", key, json_number_value(value));
    }
}

static void show_sweep(const char *directory, const entropy_choices *options)
{
    if (options->measures || options->decoded_size >= 0)
        fail("%s reads a file, and '%s' is a directory", options->measures ? "--lines" : "--decode", directory);
    sweep_session session = {0};
    session_open_stored(&session, directory);
    sweep_summary made = {.description = &session.description};
    SCOPED run_list runs = store_list_runs(&session.store);
    orders_summarise(&made, &session.store, &runs);
    session_check(&session);
    if (options->json)
        results_print_orders(stdout, &made);
    else
        orders_print(stdout, &made);
    summary_free(&made);
    session_close(&session);
}

int32_t command_entropy(int32_t count, char **arguments)
{
    entropy_choices options = {.decoded_size = -1};
    char **files = command_line_read(&entropy_syntax, &options, count, arguments);
    if (files[0] && files[1])
        fail("a second file, '%s'; see 'riffle entropy --help'", files[1]);
    if (options.measures && options.decoded_size >= 0)
        fail("--lines and --decode cannot be used together");

    bool is_piped = !*files || strcmp(*files, "-") == 0;
    struct stat status;
    if (!is_piped && stat(*files, &status) == 0 && S_ISDIR(status.st_mode)) {
        show_sweep(*files, &options);
        return EXIT_SUCCESS;
    }
    /* That drops a byte-order mark, and makes typographic blanks plain. */
    input from = {.name = is_piped ? "standard input" : *files,
                  .to_ascii = iconv_open("ASCII//TRANSLIT", "UTF-8")};
    from.file = is_piped ? stdin : fopen(*files, "re");
    if (!from.file)
        fail("cannot read %s: %s", from.name, strerror(errno));
    json_t *result;
    if (options.decoded_size >= 0)
        result = decode(&from, (uint32_t)options.decoded_size);
    else
        result = options.measures ? measure(&from) : encode(&from);
    fclose(from.file);
    iconv_close(from.to_ascii);
    free(from.bytes);
    free(from.line);

    if (options.json) {
        json_t *versioned = json_pack("{si}", "format", RIFFLE_JSON_FORMAT);
        json_object_update(versioned, result);
        json_dumpf(versioned, stdout, 0);
        putchar('\n');
        json_decref(versioned);
    } else {
        print_plainly(result);
    }
    json_decref(result);
    return EXIT_SUCCESS;
}
