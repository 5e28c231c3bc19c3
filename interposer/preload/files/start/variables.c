#include "interposer/preload/files/start/variables.h"

#include "interposer/abi/view_format.h"

#include <stdlib.h>
#include <string.h>

/* The tokens of a batch take up to 128 KiB. */
enum { MOST_CARRIED = 32, ROOM = 192 << 10 };

/* Copies, since a program may write over its environment to change its title. */
static char saved[ROOM];
static char *carried[MOST_CARRIED + 1];
static size_t carried_count;

static bool is_entry_for(const char *entry, const char *name, size_t length)
{
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

void riffle_variables_remember(void)
{
    const char *names = getenv(RIFFLE_CARRIED_VARIABLE);
    char *end = saved;
    for (const char *name = carried_count ? NULL : names; name && *name && carried_count < MOST_CARRIED;) {
        size_t length = strcspn(name, ",");
        memcpy(end, name, length);
        end[length] = '\0';
        const char *value = getenv(end);
        if (value && end + length + strlen(value) + strlen(names) + 2 < saved + ROOM) {
            carried[carried_count++] = end;
            end = stpcpy(stpcpy(end + length, "="), value) + 1;
        }
        name += length + (name[length] == ',');
    }
}

/* The place of that name in a list, or of the list's end. */
static size_t place_of(char *const *variables, const char *name, size_t length)
{
    size_t place = 0;
    while (variables && variables[place] && !(name && is_entry_for(variables[place], name, length)))
        place++;
    return place;
}

char *riffle_variables_entry(const char *name)
{
    return carried[place_of(carried, name, strlen(name))];
}

static const char *carried_value(const char *name)
{
    const char *entry = riffle_variables_entry(name);
    return entry ? entry + strlen(name) + 1 : "";
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end == '\n');
}

/* `line` is NAME=VALUE. Returns NULL where the environment has that value, or else what it has instead. */
static const char *find_lack(char *const *variables, const char *line)
{
    size_t name_length = strcspn(line, "="), value_length = strcspn(line, "\n") - name_length - 1;
    const char *entry = variables ? variables[place_of(variables, line, name_length)] : NULL;
    const char *value = entry ? entry + name_length + 1 : "";
    return memmem(value, strlen(value), line + name_length + 1, value_length) ? NULL : value;
}

size_t riffle_variables_count(char *const *variables)
{
    size_t count = place_of(variables, NULL, 0) + carried_count + 2;
    for (const char *line = carried_value(RIFFLE_PREFIXES_VARIABLE); *line; line = next_line(line))
        count++;
    return count;
}

size_t riffle_variables_size(char *const *variables)
{
    size_t size = RIFFLE_LINEAGE_SIZE;
    for (const char *line = carried_value(RIFFLE_PREFIXES_VARIABLE), *had; *line; line = next_line(line))
        size += (had = find_lack(variables, line)) ? strcspn(line, "\n") + strlen(had) + 2 : 0;
    return size;
}

static void set(char **variables, char *entry)
{
    size_t place = place_of(variables, entry, strcspn(entry, "="));
    if (!variables[place])
        variables[place + 1] = NULL;
    variables[place] = entry;
}

void riffle_variables_restore(char **restored, char *text, char *const *variables, bool is_for_child)
{
    size_t count = place_of(variables, NULL, 0);
    for (size_t i = 0; i < count; i++)
        restored[i] = variables[i];
    restored[count] = NULL;
    for (size_t i = 0; i < carried_count; i++)
        if (!restored[place_of(restored, carried[i], strcspn(carried[i], "="))])
            set(restored, carried[i]);
    for (const char *line = carried_value(RIFFLE_PREFIXES_VARIABLE); *line; line = next_line(line)) {
        const char *had = find_lack(variables, line);
        if (!had)
            continue;
        char *entry = text;
        text = stpcpy(stpcpy(mempcpy(text, line, strcspn(line, "\n")), *had ? ":" : ""), had) + 1;
        set(restored, entry);
    }
    if (riffle_variables_entry(RIFFLE_LINEAGE_VARIABLE)) {
        riffle_lineage_pass_on(text, is_for_child);
        set(restored, text);
    }
}

void riffle_variables_drop_preload(char **restored)
{
    for (size_t place = place_of(restored, "LD_PRELOAD", strlen("LD_PRELOAD")); restored[place]; place++)
        restored[place] = restored[place + 1];
}

size_t riffle_variables_export_size(const char *word)
{
    return strlen(word) + strlen(carried_value(RIFFLE_CARRIED_VARIABLE)) +
           strlen(carried_value(RIFFLE_PREFIXES_VARIABLE)) + 3;
}

char *riffle_variables_export(char **word, char *text, size_t list_start)
{
    const char *list = *word + list_start;
    if (!carried_count || (strncasecmp(list, "ALL", 3) == 0 && strchr(",", list[3])))
        return text;
    bool is_empty = !*list || strcasecmp(list, "NONE") == 0 || strcasecmp(list, "NIL") == 0;
    char *end = stpcpy(mempcpy(text, *word, list_start), carried_value(RIFFLE_CARRIED_VARIABLE));
    for (const char *line = carried_value(RIFFLE_PREFIXES_VARIABLE); *line; line = next_line(line))
        end = mempcpy(stpcpy(end, ","), line, strcspn(line, "="));
    end = stpcpy(stpcpy(end, is_empty ? "" : ","), is_empty ? "" : list);
    *word = text;
    return end + 1;
}

bool riffle_variables_must_travel(const char *entry)
{
    static const char *const of_runtimes[] = {"OMP_NUM_THREADS", "OMP_PROC_BIND", "OPENBLAS_THREAD_TIMEOUT",
                                              "MKL_DYNAMIC"};
    size_t length = strcspn(entry, "=");
    bool is_needed = carried[place_of(carried, entry, length)];
    for (const char *line = carried_value(RIFFLE_PREFIXES_VARIABLE); *line; line = next_line(line))
        is_needed |= is_entry_for(line, entry, length);
    for (size_t i = 0; carried_count && i < sizeof of_runtimes / sizeof *of_runtimes; i++)
        is_needed |= is_entry_for(entry, of_runtimes[i], strlen(of_runtimes[i]));
    return is_needed;
}
