/* `riffle compare`: whether one sweep's results lie within the spread of another's. */
#include "common/command/failure.h"
#include "plots/fits.h"
#include "sweep/cli/commands.h"
#include "sweep/cli/session.h"
#include "sweep/judge/agreement.h"
#include "sweep/store/results.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    bool json;
    string_list only, ignore;
} compare_options;

#define FIELD(name) FIELD_KEY(compare_options, name)

static const struct argp_option table[] = {
    {"only", FIELD(only), "GLOB",
     .doc = "Judge only the quantities whose name or output matches; may be repeated"},
    {"ignore", FIELD(ignore), "REGEX",
     .doc = "Also leave out the lines that match, such as one that names the compiler; may be repeated"},
    {"json", FIELD(json), .doc = "Print JSON"},
    {0},
};

const command_syntax compare_syntax = {
    .name = "compare",
    .operands = "DIR DIR",
    .purpose = "whether a new build is within an old one's rounding",
    .description = "Tells for each quantity whether the second sweep's results lie within the first's spread, "
                   "widened by a margin. The exit status is 0 if all do, and else 1.\v"
                   "Example:\n"
                   "  riffle run --dir old -- ./solver-gcc\n"
                   "  riffle run --dir new -- ./solver-clang\n"
                   "  riffle compare old new",
    .options = table,
    .mixes_operands = true,
};

/* A directory can be opened only once. */
static bool is_open_in(const sweep_store *store, const char *directory)
{
    char *path = realpath(directory, NULL);
    bool is_same = is_same_text(path, store->top);
    free(path);
    return is_same;
}

static void print_text(const sweep_agreement *made, char **directories)
{
    char *first = printable(directories[0], strlen(directories[0])),
         *second = printable(directories[1], strlen(directories[1]));
    fits_print(stdout, made, first, second);
    free(first);
    free(second);
}

int32_t command_compare(int32_t count, char **arguments)
{
    compare_options options = {0};
    char **operands = command_line_read(&compare_syntax, &options, count, arguments);
    if (!operands[0] || !operands[1] || operands[2])
        command_line_refuse(&compare_syntax, "name two directories");
    sweep_session first = {0}, other = {0};
    session_open_stored(&first, operands[0]);
    sweep_session *second = is_open_in(&first.store, operands[1]) ? &first : &other;
    if (second == &other)
        session_open_stored(&other, operands[1]);
    string_list_add_copies(&first.description.ignore, &other.description.ignore);
    string_list_add_copies(&first.description.ignore, &options.ignore);
    sweep_agreement made = agreement_make((stored_sweep){&first.store, &first.description},
                                          (stored_sweep){&second->store, &second->description}, &options.only);
    session_check(&first);
    if (made.quantities.count == 0 && options.only.count > 0)
        fail("--only matches no quantity; 'riffle report %s' names them", operands[0]);
    if (made.quantities.count == 0)
        fail("the sweep in '%s' has no results to compare", operands[0]);
    if (options.json)
        results_print_agreement(stdout, &made);
    else
        print_text(&made, operands);
    int32_t status = made.agrees ? EXIT_SUCCESS : EXIT_FINDING;
    agreement_free(&made);
    string_list_free(&options.only);
    string_list_free(&options.ignore);
    session_close(&first);
    if (second == &other)
        session_close(&other);
    return status;
}
