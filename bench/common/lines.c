#include "bench/common/lines.h"

#include "bench/common/support.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define BLANKS " \t\r\n\f\v"

line_reader lines_open(const char *path)
{
    /* That drops a byte-order mark, and makes typographic blanks and minus signs plain. */
    line_reader in = {.path = path, .to_ascii = iconv_open("ASCII//TRANSLIT", "UTF-8")};
    in.file = fopen(path, "r");
    if (!in.file)
        die("cannot read %s: %s", path, strerror(errno));
    return in;
}

void lines_close(line_reader *in)
{
    fclose(in->file);
    iconv_close(in->to_ascii);
    free(in->bytes);
    free(in->line);
}

uint64_t lines_file_size(const line_reader *in)
{
    struct stat status;
    return fstat(fileno(in->file), &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size
                                                                            : UINT32_MAX;
}

bool lines_has_word(const line_reader *in)
{
    return in->rest && in->rest[strspn(in->rest, BLANKS)];
}

void lines_refuse(const line_reader *in, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    die("%s:%" PRIu64 ": %s", in->path, in->line_number, cause);
}

/* False where the line has control characters, or is not UTF-8. Its start is decoded even so. */
static bool decode_line(line_reader *in, size_t length)
{
    size_t room = 3 * length; /* no character's spelling in ASCII is longer */
    char *unread = in->bytes, *end = in->line = realloc(in->line, room + 1);
    if (!end)
        die("out of memory");
    bool is_decoded = iconv(in->to_ascii, &unread, &length, &end, &room) != SIZE_MAX;
    *end = '\0';
    for (const char *each = in->line; each < end; each++)
        if (iscntrl((uint8_t)*each) && !isspace((uint8_t)*each))
            return false;
    return is_decoded;
}

bool lines_next(line_reader *in, char comment)
{
    for (ssize_t length; (length = getline(&in->bytes, &in->capacity, in->file)) >= 0;) {
        in->line_number++;
        bool is_text = decode_line(in, (size_t)length);
        in->rest = in->line + strspn(in->line, BLANKS);
        bool is_comment = comment && *in->rest == comment;
        if (!is_text && !is_comment)
            lines_refuse(
                in, "this is not plain text in UTF-8; is it compressed, coloured, or in another encoding?");
        const char *after_return = strchr(in->bytes, '\r');
        if (after_return && after_return[strspn(after_return, BLANKS)])
            lines_refuse(in, "a line ends in a carriage return alone; save the file with LF or CRLF");
        if (*in->rest && !is_comment)
            return true;
    }
    if (ferror(in->file))
        die("cannot read %s: %s", in->path, strerror(errno));
    return false;
}

char *lines_word(line_reader *in, const char *what)
{
    char *word = strtok_r(in->rest, BLANKS, &in->rest);
    if (!word)
        lines_refuse(in, "the line ends before the %s", what);
    return word;
}

void lines_end(line_reader *in)
{
    const char *extra = strtok_r(in->rest, BLANKS, &in->rest);
    if (extra && *extra != '%')
        lines_refuse(in, "unexpected '%.40s' at the end of the line", extra);
}

int64_t lines_integer(line_reader *in, const char *what, int64_t lowest, int64_t highest)
{
    char *word = lines_word(in, what), *end;
    int64_t value = strtoll(word, &end, 10);
    if (*end || value < lowest || value > highest)
        lines_refuse(in, "the %s must be a whole number from %" PRId64 " to %" PRId64 ", not '%.40s'", what,
                     lowest, highest, word);
    return value;
}

float lines_parse_float(const line_reader *in, char *word)
{
    char *end, *fortran_exponent = strpbrk(word, "dD");
    if (fortran_exponent && fortran_exponent > word && !strpbrk(word, "xX"))
        *fortran_exponent = 'e';
    errno = 0;
    float value = strtof(word, &end);
    if (*end)
        lines_refuse(in, "'%.40s' is not a number", word);
    if (errno == ERANGE && isinf(value))
        lines_refuse(in, "%.40s is too large for a float", word);
    return value;
}

float lines_float(line_reader *in)
{
    return lines_parse_float(in, lines_word(in, "value"));
}
