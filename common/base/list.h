/* Growing arrays. Running out of memory is the one failure that ends a command wherever it happens. */
#ifndef RIFFLE_BASE_LIST_H
#define RIFFLE_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Passes on an allocation that succeeded. */
__attribute__((returns_nonnull)) void *need(void *memory);

/* Before a declaration: frees the pointer, or the array of the list, when the variable's block ends. */
#define SCOPED __attribute__((cleanup(free_scoped)))
void free_scoped(void *variable);

/* All zeros is the empty list. */
#define LIST(type)    \
    struct {          \
        type *items;  \
        size_t count; \
    }
#define LIST_ADD(list, ...)                                                                           \
    do {                                                                                              \
        (list).items = list_make_room((list).items, (list).count, sizeof(__typeof__(*(list).items))); \
        (list).items[(list).count] = (__VA_ARGS__);                                                   \
        (list).count++;                                                                               \
    } while (0)
__attribute__((returns_nonnull)) void *list_make_room(void *items, size_t count, size_t item_size);

#define FOR_EACH(each, list) \
    for (__typeof__(*(list).items) *each = (list).items; each && each < (list).items + (list).count; each++)

/* The first item for which the condition on `each` holds, or NULL. */
#define LIST_FIND(each, list, condition)                                                                 \
    __extension__({                                                                                      \
        __typeof__(*(list).items) *each = (list).items, *each##_end = each ? each + (list).count : NULL; \
        while (each != each##_end && !(condition))                                                       \
            each++;                                                                                      \
        each != each##_end ? each : NULL;                                                                \
    })

#endif
