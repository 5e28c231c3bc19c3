/* Follows which locks each path holds. A lock that is taken under a condition is known not to be held where
 * that same condition fails. */
#include "interposer/compile/scan/model/machine.h"

#include <string.h>

static bool is_same_lock(value a, value b)
{
    return a.target == b.target && polynomial_equals(a.number, b.number);
}

static void drop(lock_set *locks, uint32_t index)
{
    memmove(locks->items + index, locks->items + index + 1, (--locks->count - index) * sizeof *locks->items);
}

/* Strips negations and tests against zero, flipping `holds` for each. */
static const atom *root_of(value condition, bool *holds)
{
    const atom *test = polynomial_as_atom(condition.number);
    while (atom_is(test, "! ==") && polynomial_as_atom(test->left)) {
        test = polynomial_as_atom(test->left);
        *holds = !*holds;
    }
    return test;
}

bool locks_meet_call(machine *m, const node *call, value address, value *result)
{
    const char *name = call->name;
    bool is_openmp = starts_with(name, "omp_") && strstr(name, "_lock"),
         is_posix = starts_with(name, "pthread_mutex_");
    bool tries = strstr(name, "_test_") || strstr(name, "_trylock"),
         releases = strstr(name, "_unset_") || strstr(name, "_unlock");
    if ((!is_openmp && !is_posix) || !(tries || releases || strstr(name, is_openmp ? "_set_" : "_lock")))
        return false;
    machine_note(m, EVENT_OTHER, call, "a lock");
    *result = machine_unknown(m, (type_facts){0}, tries ? BY_UNKNOWN : 0);
    lock_set *locks = &m->path.locks;
    if (!releases && locks->count < MOST_LOCKS)
        locks->items[locks->count++] =
            (held_lock){address, call, tries ? polynomial_as_atom(result->number) : NULL, is_openmp, m->time};
    /* Where the addresses cannot be matched, the likeliest is the latest lock of that array, and then any. */
    for (uint32_t pass = 0; releases && pass < 3; pass++)
        for (uint32_t i = locks->count; releases && i-- > 0;)
            if (pass == 0   ? is_same_lock(locks->items[i].address, address)
                : pass == 1 ? locks->items[i].address.target == address.target
                            : !address.target || !address.target->variable)
                drop(locks, i), releases = false;
    m->model->hands_locks_over |= releases;
    return true;
}

void locks_assume(machine *m, value condition, bool holds)
{
    const atom *test = root_of(condition, &holds);
    for (uint32_t i = m->path.locks.count; test && i-- > 0;)
        if (m->path.locks.items[i].condition == test && m->path.locks.items[i].if_true != holds)
            drop(&m->path.locks, i);
}

void locks_note_condition(machine *m, value condition, bool holds, uint32_t since)
{
    const atom *test = root_of(condition, &holds);
    for (held_lock *lock = m->path.locks.items; lock < m->path.locks.items + m->path.locks.count; lock++)
        if (lock->time > since && !lock->condition)
            lock->condition = test, lock->if_true = holds;
}

void locks_join(lock_set *into, const lock_set *other)
{
    for (const held_lock *lock = other->items; lock < other->items + other->count; lock++) {
        uint32_t i = 0;
        while (i < into->count && !is_same_lock(into->items[i].address, lock->address))
            i++;
        if (i == into->count && into->count < MOST_LOCKS)
            into->items[into->count++] = *lock;
        else if (i < into->count && into->items[i].time != lock->time)
            into->items[i].condition = NULL;
    }
}

void locks_check_released(machine *m, const node *at, uint32_t since)
{
    for (uint32_t i = m->path.locks.count; i-- > 0;) {
        const held_lock *lock = &m->path.locks.items[i];
        if (lock->time < since)
            continue;
        machine_note(m, EVENT_LOCK_KEPT, at ? at : lock->taken_at, "a lock");
        m->model->events.items[m->model->events.count - 1].cause = lock->taken_at;
        drop(&m->path.locks, i);
    }
}
