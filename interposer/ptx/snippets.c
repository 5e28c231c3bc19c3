/* Writes the .ptx files of this folder into a twin. */
#include "interposer/ptx/parts.h"

#include "common/base/embed.h"

#include <stdlib.h>
#include <string.h>

RIFFLE_EMBED(ptx_prologue, "interposer/ptx/prologue.ptx");
RIFFLE_EMBED(ptx_shortcut, "interposer/ptx/shortcut.ptx");
RIFFLE_EMBED(ptx_shortcut_step, "interposer/ptx/shortcut_step.ptx");
RIFFLE_EMBED(ptx_nap, "interposer/ptx/nap.ptx");
RIFFLE_EMBED(ptx_exact_add, "interposer/ptx/exact_add.ptx");
RIFFLE_EMBED(ptx_store_early, "interposer/ptx/store_early.ptx");
RIFFLE_EMBED(ptx_store_late, "interposer/ptx/store_late.ptx");
RIFFLE_EMBED(ptx_store_on_leaving, "interposer/ptx/store_on_leaving.ptx");
RIFFLE_EMBED(ptx_visit, "interposer/ptx/visit.ptx");
RIFFLE_EMBED(ptx_weak_atomic, "interposer/ptx/weak_atomic.ptx");

/* Two addresses that share an entry can only hide a visit. */
enum { VISIT_COUNT = 4096 };

/* What a snippet's <name> stands for: a text or, where that has no start, a number. No name ends a list. */
typedef struct {
    const char *name;
    ptx_token text;
    size_t number;
} blank;

static ptx_token token_of(const char *text)
{
    return (ptx_token){text, strlen(text)};
}

static void fill_in(FILE *out, const ptx_token *name, const blank *blanks)
{
    while (blanks->name && !ptx_is(name, blanks->name))
        blanks++;
    if (!blanks->name)
        abort();
    if (blanks->text.start)
        fwrite(blanks->text.start, 1, blanks->text.length, out);
    else
        fprintf(out, "%zu", blanks->number);
}

/* Without its comments and indentation. */
static void write_snippet(FILE *out, const char *text, const blank *blanks)
{
    fputc('\n', out);
    while (*(text += strspn(text, " \n"))) {
        const char *end = text + strcspn(text, "\n");
        for (const char *rest = text; *text != '/' && rest <= end; rest++) {
            if (*rest != '<') {
                fputc(*rest, out);
                continue;
            }
            ptx_token name = {rest + 1, strcspn(rest + 1, ">")};
            fill_in(out, &name, blanks);
            rest += name.length + 1;
        }
        text = end;
    }
}

#define IN_MAPPING(type, field, shape) {#field, .number = offsetof(riffle_twin_parameter, mapping.field)},
#define IN_SHORTCUT(type, field, shape) {#field, .number = offsetof(riffle_twin_parameter, shortcut.field)},

void ptx_write_snippet(FILE *out, const char *snippet)
{
    static const blank offsets[] = {RIFFLE_MAPPING_FIELDS(IN_MAPPING){0}};
    write_snippet(out, snippet, offsets);
}

void ptx_write_shortcut(FILE *out, uint32_t grid_axes, uint32_t block_axes, bool may_move_lanes)
{
    size_t gate = (grid_axes - 1) * 3 + block_axes - 1;
    const blank blanks[] = {
        {"grid_axes", .number = grid_axes},
        {"block_axes", .number = block_axes},
        {"may_move_lanes", .number = may_move_lanes},
        {"gate", .number = offsetof(riffle_twin_parameter, shortcut.gates) + gate * sizeof(riffle_twin_gate)},
        RIFFLE_MAPPING_FIELDS(IN_MAPPING) RIFFLE_SHORTCUT_FIELDS(IN_SHORTCUT){0}};
    write_snippet(out, ptx_shortcut, blanks);
    write_snippet(out, ptx_shortcut_step, blanks);
    fputs("$riffle_step:", out);
    write_snippet(out, ptx_shortcut_step, blanks);
    fputs("bra.uni $riffle_step;\n$riffle_special:\n}", out);
}

void ptx_write_exact_add(FILE *out, const ptx_float_add *add)
{
    size_t type = add->is_double;
    const blank blanks[] = {
        {"bits", .number = 32 << type},
        {"unit_at", .number = 16 * type},
        {"largest_at", .number = offsetof(riffle_twin_tally, largest) + type * sizeof(uint64_t)},
        {"digest_at", .number = offsetof(riffle_twin_tally, terms_digest) + type * sizeof(uint64_t)},
        {"guard", .text = add->guard},
        {"qualifiers", .text = add->qualifiers},
        {"space", .text = add->space},
        {"address", .text = add->address},
        {"term", .text = add->term},
        {"result", .text = add->result.length ? add->result : token_of("%riffle_a")},
        {0}};
    write_snippet(out, ptx_exact_add, blanks);
}

void ptx_write_store(FILE *out, const char *snippet, const ptx_late_store *late, const ptx_statement *beside)
{
    const blank blanks[] = {{"store", .text = late->store},
                            {"guard", .text = ptx_guard(beside)},
                            {"stored", .text = late->stored.base},
                            {"stored_offset", .text = late->stored.offset},
                            {"updated", .text = late->updated.base},
                            {"updated_offset", .text = late->updated.offset},
                            {"to_generic", .text = token_of(late->updated.is_global ? "cvta.global" : "mov")},
                            {0}};
    write_snippet(out, snippet, blanks);
}

void ptx_write_visit(FILE *out, const ptx_statement *atomic, const ptx_address *address)
{
    const ptx_token *opcode = atomic->opcode;
    const blank blanks[] = {{"guard", .text = ptx_guard(atomic)},
                            {"updated", .text = address->base},
                            {"updated_offset", .text = address->offset},
                            {"to_generic", .text = token_of(address->is_global ? "cvta.global" : "mov")},
                            {"visit_count", .number = VISIT_COUNT},
                            {"bits", .number = ptx_contains(opcode, "64")      ? 64
                                               : ptx_contains(opcode, "32 x2") ? 32
                                                                               : 16},
                            {0}};
    write_snippet(out, ptx_visit, blanks);
    if (ptx_contains(opcode, ".cta"))
        write_snippet(out, ptx_weak_atomic, blanks);
    fputs("$riffle_visited:\n}\n", out);
}

void ptx_write_visit_table(FILE *out)
{
    fprintf(out, ".weak .global .align 8 .b64 riffle_visits[%d];\n", VISIT_COUNT);
}
