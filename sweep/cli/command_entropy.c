/* `riffle entropy`: codes an order, decodes a rank, or measures a set of orders. */
#include "common/base/version.h"
#include "common/command/failure.h"
#include "entropy/gmp/code.h"
#include "sweep/cli/commands.h"
#include "sweep/cli/options.h"
#include "sweep/judge/orders.h"
#include "sweep/store/json_values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

enum { MOST_ITEMS = 1 << 28, LONGEST_SHOWN = 24 };

#define SEPARATORS " \t\r\n\f\v,;"

static const char help[] = "usage: riffle entropy [--json] [--lines | --decode N] [FILE]\n"
                           "Codes an order of 0...n-1, from FILE or standard input, as its rank among all n!.\n"
                           "\n"
                           "  --lines     read one order a line, and measure the set\n"
                           "  --decode N  read a rank, and print that order of N items\n"
                           "  --json      print JSON\n"
                           "\n"
                           "Example: echo 2 0 1 | riffle entropy\n";

typedef LIST(uint32_t) item_list;

typedef struct {
    const char *name;
    FILE *file;
    char *line;
    size_t capacity;
    uint64_t line_number;
} input;

static bool next_line(input *from)
{
    ssize_t length = getline(&from->line, &from->capacity, from->file);
    if (length < 0 && !feof(from->file))
        fail("cannot read %s: %s", from->name, strerror(errno));
    if (length < 0)
        return false;
    if (strlen(from->line) != (size_t)length)
        fail("%s is not plain text; if it is UTF-16, save it as UTF-8", from->name);
    if (from->line_number++ == 0 && strncmp(from->line, "\xEF\xBB\xBF", 3) == 0)
        memset(from->line, ' ', 3);
    return true;
}

static void read_items(item_list *items, const input *from)
{
    char *rest;
    for (char *word = strtok_r(from->line, SEPARATORS, &rest); word; word = strtok_r(NULL, SEPARATORS, &rest)) {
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
    riffle_code_status status = riffle_code_check(&fault, items->items, (uint32_t)items->count);
    if (status == RIFFLE_CODE_NO_MEMORY)
        fail("out of memory");
    if (status != RIFFLE_CODE_OK)
        fail("%s is not an order of 0 to %zu: %" PRIu32 " (item %" PRIu32 ") is %s", where, items->count - 1,
             items->items[fault], fault + 1, items->items[fault] < items->count ? "repeated" : "out of range");
}

static json_t *encode(input *from)
{
    item_list items = {0};
    while (next_line(from))
        read_items(&items, from);
    require_order(&items, from->name);
    uint32_t n = (uint32_t)items.count;
    mpz_t rank;
    mpz_init(rank);
    if (riffle_code_encode(rank, items.items, n) != RIFFLE_CODE_OK)
        fail("out of memory");
    json_t *result = json_pack("{si so sf sf sf}", "n", (int)n, "rank", json_text(mpz_get_str(NULL, 10, rank)),
                               "value", riffle_code_value(rank, n), "code_bits", riffle_code_bits(n),
                               "displacement", riffle_displacement(items.items, n));
    mpz_clear(rank);
    free(items.items);
    return result;
}

static json_t *decode(input *from, uint32_t n)
{
    mpz_t rank;
    mpz_init(rank);
    char extra;
    if (mpz_inp_str(rank, from->file, 10) == 0 || fscanf(from->file, " %c", &extra) == 1)
        fail("%s does not hold one rank in decimal", from->name);
    uint32_t *items = need(calloc((size_t)n + 1, sizeof *items));
    riffle_code_status status = riffle_code_decode(items, rank, n);
    if (status == RIFFLE_CODE_NO_MEMORY)
        fail("out of memory");
    if (status != RIFFLE_CODE_OK)
        fail("the rank in %s is out of range: it must be at least 0 and below %" PRIu32 "!", from->name, n);
    json_t *order = json_array();
    for (uint32_t i = 0; i < n; i++)
        json_array_append_new(order, json_integer(items[i]));
    mpz_clear(rank);
    free(items);
    return json_pack("{si so}", "n", (int)n, "order", order);
}

static json_t *measure(input *from)
{
    riffle_order_set set = {0};
    while (next_line(from)) {
        item_list items = {0};
        read_items(&items, from);
        char *where = format_text("%s, line %" PRIu64 ",", from->name, from->line_number);
        require_order(&items, where);
        if (items.count > 0 && !riffle_order_set_add(&set, items.items, (uint32_t)items.count))
            fail("out of memory");
        free(where);
        free(items.items);
    }
    json_t *result = orders_describe_set(&set);
    riffle_order_set_free(&set);
    return result;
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

int32_t command_entropy(int32_t count, char **arguments)
{
    bool json = false, lines = false;
    const char *path = NULL, *decoded_size = NULL;
    for (int32_t i = 1; i < count; i++) {
        const char *word = arguments[i];
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            return fputs(help, stdout) < 0;
        if (strcmp(word, "--json") == 0)
            json = true;
        else if (strcmp(word, "--lines") == 0)
            lines = true;
        else if (strcmp(word, "--decode") == 0)
            decoded_size = ++i < count ? arguments[i] : "";
        else if ((word[0] == '-' && word[1]) || path)
            fail("%s '%s'; see 'riffle entropy --help'", word[0] == '-' ? "unknown option" : "a second file,",
                 word);
        else
            path = word;
    }
    if (lines && decoded_size)
        fail("--lines and --decode cannot be used together");

    bool is_piped = !path || strcmp(path, "-") == 0;
    input from = {.name = is_piped ? "standard input" : path, .file = is_piped ? stdin : fopen(path, "re")};
    if (!from.file)
        fail("cannot read %s: %s", path, strerror(errno));
    json_t *result = decoded_size
                         ? decode(&from, (uint32_t)options_integer("--decode", decoded_size, 0, MOST_ITEMS))
                     : lines ? measure(&from)
                             : encode(&from);
    fclose(from.file);
    free(from.line);

    if (json) {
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
