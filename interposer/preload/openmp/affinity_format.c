/* The routines that describe a thread by a format, such as "thread %0.3n of %{num_threads}". */
#include "interposer/preload/openmp/fortran.h"
#include "interposer/preload/openmp/places.h"
#include "interposer/preload/openmp/runtimes.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Room for a list of every other processor. */
enum { LONGEST_FIELD = 3 * CPU_SETSIZE };

/* An earlier one is never freed, since another thread may be reading it. */
static char *_Atomic chosen_format;

static const char *current_format(void)
{
    const char *given = chosen_format ? chosen_format : riffle_settings_text("OMP_AFFINITY_FORMAT");
    if (chosen_format || *given)
        return given;
    return riffle_runtimes_include_llvms() ? "OMP: pid %P tid %i thread %n bound to OS proc set {%A}"
                                           : "level %L thread %i affinity %A";
}

/* As in 0-3,8. */
static void list_processors(char *text, const riffle_member *self)
{
    cpu_set_t set = riffle_places_processors(self);
    const char *separator = "";
    for (size_t first = 0, last; first < CPU_SETSIZE; first = last + 1) {
        for (last = first; CPU_ISSET(first, &set) && CPU_ISSET(last + 1, &set);)
            last++;
        if (!CPU_ISSET(first, &set))
            continue;
        text += sprintf(text, first == last ? "%s%zu" : "%s%zu-%zu", separator, first, last);
        separator = ",";
    }
}

/* Reads a letter, or a name in braces. */
static char read_field(const char **format)
{
    static const char *const names[] = {
        "t{team_num}",      "T{num_teams}", "L{nesting_level}", "n{thread_num}",       "N{num_threads}",
        "a{ancestor_tnum}", "H{host}",      "P{process_id}",    "i{native_thread_id}", "A{thread_affinity}"};
    const char *start = *format;
    if (*start == '{')
        *format += strcspn(start, "}");
    *format += **format != '\0';
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (riffle_starts_with(start, names[i] + 1))
            return names[i][0];
    return *start;
}

/* `zeros` is the width to which a number is filled. */
static void describe(char text[LONGEST_FIELD], char field, int32_t zeros)
{
    const riffle_member *self = riffle_member_self();
    const riffle_team *team = self->team;
    static const char letters[] = "tTLnNaPi";
    const int64_t numbers[] = {self->settings.number_in_league,
                               self->settings.league_size,
                               team->level,
                               self->number,
                               team->size,
                               team->level ? (int64_t)team->parent->number : -1,
                               getpid(),
                               gettid()};
    *text = '\0';
    if (field == 'H')
        gethostname(text, HOST_NAME_MAX + 1);
    else if (field == 'A')
        list_processors(text, self);
    else if (field == 'i' && !riffle_runtimes_include_llvms())
        snprintf(text, LONGEST_FIELD, "%#0*" PRIxPTR, zeros, (uintptr_t)pthread_self());
    else if (field && strchr(letters, field))
        snprintf(text, LONGEST_FIELD, "%0*" PRId64, zeros, numbers[strchr(letters, field) - letters]);
    else
        snprintf(text, LONGEST_FIELD, "%s", field == '%' ? "%" : "undefined");
}

/* The caller frees it. An empty format stands for the current one. */
static char *expand(const char *given, size_t length)
{
    char *copy = riffle_record_need(length ? strndup(given, length) : strdup(current_format())), *text;
    size_t size;
    FILE *out = riffle_record_need(open_memstream(&text, &size));
    for (const char *format = copy; *format;) {
        if (*format++ != '%') {
            fputc(format[-1], out);
            continue;
        }
        bool has_zeros = *format == '0', is_right = format[has_zeros] == '.';
        int32_t width = 0;
        for (format += has_zeros + is_right; *format >= '0' && *format <= '9'; format++)
            width = width < LONGEST_FIELD ? 10 * width + *format - '0' : width;
        char value[LONGEST_FIELD];
        describe(value, read_field(&format), has_zeros && is_right ? width : 0);
        fprintf(out, "%*s", is_right ? width : -width, value);
    }
    fclose(out);
    free(copy);
    return text;
}

/* These two return the whole text's length. */
static size_t give_to_c(char *buffer, size_t size, const char *text)
{
    return (size_t)snprintf(buffer, buffer ? size : 0, "%s", text);
}

static size_t give_to_fortran(char *buffer, size_t size, const char *text)
{
    size_t length = strlen(text);
    if (size > 0)
        memcpy(memset(buffer, ' ', size), text, length < size ? length : size);
    return length;
}

/* Fortran passes the lengths of its strings last. */

RIFFLE_EXPORT void omp_set_affinity_format_(const char *format, size_t length)
{
    chosen_format = riffle_record_need(strndup(format, length));
}

RIFFLE_EXPORT size_t omp_get_affinity_format_(char *buffer, size_t size)
{
    return give_to_fortran(buffer, size, current_format());
}

RIFFLE_EXPORT void omp_display_affinity_(const char *format, size_t length)
{
    char *text = expand(format, length);
    fprintf(riffle_runtimes_include_llvms() ? stdout : stderr, "%s\n", text);
    free(text);
}

RIFFLE_EXPORT size_t omp_capture_affinity_(char *buffer, const char *format, size_t size, size_t length)
{
    char *text = expand(format, length);
    size_t whole = give_to_fortran(buffer, size, text);
    free(text);
    return whole;
}

RIFFLE_EXPORT void omp_set_affinity_format(const char *format)
{
    omp_set_affinity_format_(format, strlen(format));
}
RIFFLE_ALIAS(ompc_set_affinity_format, omp_set_affinity_format)

RIFFLE_EXPORT size_t omp_get_affinity_format(char *buffer, size_t size)
{
    return give_to_c(buffer, size, current_format());
}
RIFFLE_ALIAS(ompc_get_affinity_format, omp_get_affinity_format)

RIFFLE_EXPORT void omp_display_affinity(const char *format)
{
    omp_display_affinity_(format, format ? strlen(format) : 0);
}
RIFFLE_ALIAS(ompc_display_affinity, omp_display_affinity)

RIFFLE_EXPORT size_t omp_capture_affinity(char *buffer, size_t size, const char *format)
{
    char *text = expand(format, format ? strlen(format) : 0);
    size_t whole = give_to_c(buffer, size, text);
    free(text);
    return whole;
}
RIFFLE_ALIAS(ompc_capture_affinity, omp_capture_affinity)
