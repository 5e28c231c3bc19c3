#include "interposer/preload/openmp/places.h"

#include "interposer/preload/base/kernel.h"
#include "interposer/preload/cores/cores.h"
#include "interposer/preload/openmp/fortran.h"
#include "interposer/preload/openmp/runtimes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

/* As omp_proc_bind_t numbers them. */
typedef enum { UNBOUND, BOUND, PRIMARY, CLOSE, SPREAD_OUT } binding;

typedef struct {
    cpu_set_t *items;
    uint32_t count;
} place_list;

static pthread_once_t reading = PTHREAD_ONCE_INIT;
static place_list places;
static binding bindings[RIFFLE_LISTED_LEVELS]; /* for the regions that start at each level */

/* As the program's own code would be told them. */
static cpu_set_t allowed_processors(void)
{
    cpu_set_t all = {0};
    void *const words[6] = {NULL, riffle_as_pointer(sizeof all), &all};
    if (!riffle_cores_serve_syscall(&(long){0}, SYS_sched_getaffinity, words,
                                    riffle_as_pointer(getauxval(AT_ENTRY))))
        sched_getaffinity(0, sizeof all, &all);
    return all;
}

static int64_t read_number(const char **text)
{
    char *end;
    int64_t number = strtoll(*text, &end, 10);
    *text = end;
    return number < -CPU_SETSIZE ? -CPU_SETSIZE : number > CPU_SETSIZE ? CPU_SETSIZE : number;
}

/* The ":count:stride" that may follow a processor or a place. */
typedef struct {
    int64_t count, stride;
} interval;

static interval read_interval(const char **text)
{
    interval read = {1, 1};
    if (riffle_settings_skip(text, ":"))
        read.count = read_number(text);
    if (riffle_settings_skip(text, ":"))
        read.stride = read_number(text);
    return read;
}

/* A number, or a list such as {0:4,!2,8}. CPU_SET ignores a number that is out of range. */
static cpu_set_t read_place(const char **text)
{
    cpu_set_t place = {0};
    bool is_list = riffle_settings_skip(text, "{");
    do {
        bool is_excluded = riffle_settings_skip(text, "!");
        int64_t first = read_number(text);
        interval more = is_list ? read_interval(text) : (interval){1, 1};
        for (int64_t i = 0; i < more.count; i++)
            is_excluded ? CPU_CLR((size_t)first, &place) : CPU_SET((size_t)(first + i * more.stride), &place);
    } while (is_list && riffle_settings_skip(text, ","));
    riffle_settings_skip(text, "}");
    return place;
}

static void add_shifted(const cpu_set_t *place, int64_t shift)
{
    cpu_set_t moved = {0};
    for (int64_t i = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET((size_t)i, place))
            CPU_SET((size_t)(i + shift), &moved);
    if (CPU_COUNT(&moved) == 0)
        return;
    places.items = riffle_record_need(reallocarray(places.items, places.count + 1, sizeof moved));
    places.items[places.count++] = moved;
}

static void exclude(const cpu_set_t *place)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < places.count; i++)
        if (!CPU_EQUAL(&places.items[i], place))
            places.items[kept++] = places.items[i];
    places.count = kept;
}

static void read_listed_places(const char *text)
{
    do {
        bool is_excluded = riffle_settings_skip(&text, "!");
        cpu_set_t place = read_place(&text);
        interval more = read_interval(&text);
        for (int64_t i = 0; i < more.count; i++)
            is_excluded ? exclude(&place) : add_shifted(&place, i * more.stride);
    } while (riffle_settings_skip(&text, ","));
}

/* A run stands for a machine with one socket, and one thread to a core. */
static void read_named_places(const char *text)
{
    cpu_set_t all = allowed_processors();
    if (*text && !riffle_settings_skip(&text, "threads") && !riffle_settings_skip(&text, "cores")) {
        add_shifted(&all, 0);
        return;
    }
    int64_t most = riffle_settings_skip(&text, "(") ? read_number(&text) : CPU_SETSIZE;
    cpu_set_t first = {0};
    CPU_SET(0, &first);
    for (int64_t i = 0; i < CPU_SETSIZE && places.count < most; i++)
        if (CPU_ISSET((size_t)i, &all))
            add_shifted(&first, i);
}

static binding read_binding(const char **text, binding otherwise)
{
    static const char *const names[] = {"false", "true", "primary", "close", "spread"};
    for (binding each = UNBOUND; each <= SPREAD_OUT; each++)
        if (riffle_settings_skip(text, names[each]))
            return each;
    return riffle_settings_skip(text, "master") ? PRIMARY : otherwise;
}

static void read_environment(void)
{
    const char *text = riffle_settings_text("OMP_PLACES"), *policies = riffle_settings_text("OMP_PROC_BIND");
    for (size_t level = 0; level < RIFFLE_LISTED_LEVELS; level++) {
        bindings[level] = read_binding(&policies, level ? bindings[level - 1] : *text ? BOUND : UNBOUND);
        riffle_settings_skip(&policies, ",");
    }
    if (bindings[0] == UNBOUND)
        return;
    text += strspn(text, " \t");
    strcspn(text, "{!0123456789") == 0 && *text ? read_listed_places(text) : read_named_places(text);
}

static uint32_t place_count(void)
{
    pthread_once(&reading, read_environment);
    return places.count;
}

static binding binding_of(const riffle_member *member)
{
    uint32_t level = member->team->level;
    return place_count() ? bindings[level < RIFFLE_LISTED_LEVELS ? level : RIFFLE_LISTED_LEVELS - 1] : UNBOUND;
}

static riffle_placing placing_of(const riffle_member *member)
{
    return member->settings.placing.count ? member->settings.placing : (riffle_placing){0, 0, place_count()};
}

/* Of `total` things in `parts` runs, of which the first are one longer: where a run starts, and which run has a
 * thing. */
static uint32_t start_of_run(uint32_t run, uint32_t total, uint32_t parts)
{
    return run * (total / parts) + (run < total % parts ? run : total % parts);
}

static uint32_t run_of(uint32_t thing, uint32_t total, uint32_t parts)
{
    uint32_t longer = total / parts + 1, in_longer = total % parts * longer;
    return thing < in_longer ? thing / longer : total % parts + (thing - in_longer) / (longer - 1);
}

/* The rules of OpenMP 5.2, section 10.1.3. */
riffle_placing riffle_places_assign(const riffle_team *team, uint32_t number)
{
    riffle_placing outer = placing_of(team->parent);
    if (outer.count == 0)
        return outer;
    binding policy = team->binding >= PRIMARY && team->binding <= SPREAD_OUT ? (binding)team->binding
                                                                             : binding_of(team->parent);
    if (policy == BOUND)
        policy = riffle_runtimes_include_llvms() ? SPREAD_OUT : CLOSE;
    if (policy == PRIMARY)
        return outer;
    uint32_t from = outer.place - outer.first;
    if (policy == SPREAD_OUT && team->size <= outer.count) {
        uint32_t run = (run_of(from, outer.count, team->size) + number) % team->size;
        uint32_t start = start_of_run(run, outer.count, team->size);
        return (riffle_placing){number ? outer.first + start : outer.place, outer.first + start,
                                start_of_run(run + 1, outer.count, team->size) - start};
    }
    uint32_t place = outer.first + (from + run_of(number, team->size, outer.count)) % outer.count;
    return policy == SPREAD_OUT ? (riffle_placing){place, place, 1}
                                : (riffle_placing){place, outer.first, outer.count};
}

cpu_set_t riffle_places_processors(const riffle_member *member)
{
    return place_count() ? places.items[placing_of(member).place] : allowed_processors();
}

RIFFLE_GETTER(omp_get_proc_bind, binding_of(self))
RIFFLE_GETTER(omp_get_num_places, place_count())
RIFFLE_GETTER(omp_get_place_num, place_count() ? (int32_t)placing_of(self).place : -1)
RIFFLE_GETTER(omp_get_partition_num_places, placing_of(self).count)

static cpu_set_t processors_at(int32_t place)
{
    return (uint32_t)place < place_count() ? places.items[place] : (cpu_set_t){0};
}

RIFFLE_TAKES_INTEGER(int32_t, return, omp_get_place_num_procs, place)
{
    cpu_set_t processors = processors_at(place);
    return CPU_COUNT(&processors);
}

/* Stores an integer of 4 or 8 bytes, and moves on. */
static void put(void **list, size_t width, int64_t value)
{
    *list = (char *)memcpy(*list, &value, width) + width;
}

static void list_processors(void *list, size_t width, int32_t place)
{
    cpu_set_t processors = processors_at(place);
    for (int64_t i = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET((size_t)i, &processors))
            put(&list, width, i);
}

RIFFLE_EXPORT void omp_get_place_proc_ids(int32_t place, int32_t *list)
{
    list_processors(list, sizeof *list, place);
}

RIFFLE_EXPORT void omp_get_place_proc_ids_(const int32_t *place, int32_t *list)
{
    list_processors(list, sizeof *list, *place);
}

RIFFLE_EXPORT void omp_get_place_proc_ids_8_(const int64_t *place, int64_t *list)
{
    list_processors(list, sizeof *list, riffle_narrow(*place));
}

static void list_partition(void *list, size_t width)
{
    riffle_placing placing = placing_of(riffle_member_self());
    for (uint32_t i = 0; i < placing.count; i++)
        put(&list, width, placing.first + i);
}

RIFFLE_IN_BOTH(void, omp_get_partition_place_nums, int32_t *list)
{
    list_partition(list, sizeof *list);
}

RIFFLE_EXPORT void omp_get_partition_place_nums_8_(int64_t *list)
{
    list_partition(list, sizeof *list);
}
