#include "plots/csv.h"

#include "plots/phrases.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void csv_write_header(FILE *out)
{
    fputs("configuration,run,token,team,ranks,output,name,verdict,value,values,values_differing,max_abs_error,"
          "max_rel_error,max_scaled_error,digits,detail\r\n",
          out);
}

/* A spreadsheet would run a text that starts like a formula. An apostrophe keeps it text. */
static void write_text(FILE *out, const char *text)
{
    const char *start = text + strspn(text, " ");
    fputs(*start && strchr("=+-@", *start) ? ",\"'" : ",\"", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputc('"', out);
}

/* As the program printed it, unless that is no number to other programs. */
static void write_value(FILE *out, const char *text)
{
    char *end, *plain = copy_text(text), *fortran_exponent = strpbrk(plain, "dD");
    if (fortran_exponent && !strpbrk(plain, "xX"))
        *fortran_exponent = 'e';
    (void)strtod(plain, &end);
    if (*end)
        write_text(out, text);
    else
        fprintf(out, ",%s", plain);
    free(plain);
}

static phrase unless_zero(uint32_t count)
{
    return count ? phrase_count(count) : (phrase){""};
}

static void write_run(FILE *out, const run *of)
{
    fprintf(out, "%s,%" PRIu32 ",%s,%s,%s", riffle_config_name(of->token.config), of->index,
            of->token.config == RIFFLE_CONFIG_REPEAT ? "" : phrase_token(of->token).text,
            unless_zero(of->team).text, unless_zero(of->ranks).text);
}

static const char *value_of(const quantity *measured)
{
    if (!measured->sole_value || measured->verdict == VERDICT_UNTESTED)
        return "";
    if (measured->changes.count > 0)
        return measured->changes.items->found;
    return measured->verdict == VERDICT_REPRODUCIBLE ? measured->sole_value : "";
}

void csv_write_row(FILE *out, const run *of, const quantity *measured)
{
    write_run(out, of);
    write_text(out, measured->output);
    write_text(out, measured->name);
    fprintf(out, ",%s", verdict_name(measured->verdict));
    write_value(out, value_of(measured));
    fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%.6g,%.6g,%.6g,%g", measured->values, measured->values_differing,
            measured->max_abs_error, measured->max_rel_error, measured->max_scaled_error, measured->digits);
    write_text(out, or_empty(measured->detail));
    fputs("\r\n", out);
}

void csv_write_empty_row(FILE *out, const run *of, verdict reached, const char *why)
{
    write_run(out, of);
    fprintf(out, ",,,%s,,,,,,,", verdict_name(reached));
    write_text(out, why);
    fputs("\r\n", out);
}
