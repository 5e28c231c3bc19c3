/* The tree of a reduction, and one rank's steps in it.
 *
 * The operands stand in a drawn order, and each stretch of them splits at a drawn place. That fixes the
 * result's bits, and the depth is logarithmic on average. Which rank combines the two sides of a split is free,
 * so it changes from one piece of the data to the next, and all ranks share the work. */
#ifndef RIFFLE_BACKEND_TREES_H
#define RIFFLE_BACKEND_TREES_H

#include "interposer/preload/mpi/backend/backend.h"

/* A rank's value starts as its operand. */
typedef enum {
    STEP_SEND,
    STEP_TAKE_EARLIER, /* the value becomes the peer's combined with its own */
    STEP_TAKE_LATER,   /* or its own with the peer's */
    STEP_KEEP,         /* the value is the rank's result */
    STEP_TAKE_RESULT,  /* the peer's value is */
    STEP_SHIFT         /* the value is the next rank's result */
} step_kind;

typedef struct {
    step_kind kind;
    uint32_t peer;
} step;

typedef struct {
    step *items;
    uint32_t count, capacity;
} step_list;

typedef struct {
    riffle_shuffle shape;
    const uint32_t *order; /* the rank at each place */
    uint32_t operands, own_place;
} tree;

void steps_add(step_list *steps, step_kind kind, uint32_t peer);

/* Leaves the result as the value of the rank at place `top`. */
void tree_reduce(step_list *steps, const tree *drawn, uint32_t top, uint64_t piece);

void tree_broadcast(step_list *steps, uint32_t root, uint32_t rank, uint32_t ranks);

/* In the order of the ranks. Leaves each with the result up to and including its own operand. */
void tree_scan(step_list *steps, riffle_shuffle shape, uint32_t rank, uint32_t ranks);

#endif
