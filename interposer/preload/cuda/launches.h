/* The one place that every way to launch a kernel passes through. */
#ifndef RIFFLE_CUDA_LAUNCHES_H
#define RIFFLE_CUDA_LAUNCHES_H

#include "interposer/preload/cuda/hooks.h"

typedef enum {
    RIFFLE_LAUNCH_IN_STREAM,
    RIFFLE_LAUNCH_IN_NODE, /* of a graph that is being instantiated or updated: nothing runs yet */
    RIFFLE_LAUNCH_OF_GRAPH /* the handle is an instantiated graph, whose nodes have passed before */
} riffle_launch_kind;

typedef struct riffle_driver_launch riffle_driver_launch;

/* Hands the launch to the driver in the form that the program chose, with its own function and arguments or
 * with others. One in a stream may be submitted again. */
typedef uint32_t riffle_submit(const riffle_driver_launch *launch, void *function, void **arguments,
                               void **extra);

struct riffle_driver_launch {
    riffle_launch_kind kind;
    riffle_hooked real; /* with the caller */
    riffle_submit *submit;
    const void *form; /* what else `submit` needs */
    void *handle;     /* a function, or a kernel of no one context */
    driver_shape shape;
    void *stream;  /* as the calls of riffle_driver name it */
    void *context; /* NULL for the current one */
    void **arguments, **extra;
    bool is_clustered, is_cooperative;
    const char *obstacle;         /* why only the kernel itself may be submitted, and only once; or NULL */
    struct riffle_kernel *kernel; /* set by riffle_launch_pass, where the driver names it */
    const void *origin;           /* the levers' own: the calls that captured it in a graph, or NULL */
    bool is_step;                 /* of a graph that runs a node at a time */
    bool is_held_in_turn;         /* some run can hold its stream back */
    bool has_twin;                /* set by riffle_twin_submit */
};

void riffle_launch_take_attribute(riffle_driver_launch *launch, const driver_attribute *attribute);

/* NULL where the driver does not say. */
void *riffle_stream_context(void *stream);

/* Applies the levers of levers/, and submits the launch or its twin. */
extern uint32_t (*const riffle_launch_hook)(riffle_driver_launch *launch);

/* What the levers are told of graphs. */
extern const struct riffle_graph_hooks {
    void (*note_captured)(void *stream); /* a launch, which is now its last node */
    void (*note_instantiated)(void *runnable, void *graph);
    void (*note_changed)(void *runnable);
} riffle_graph_hooks;

/* Returns the driver's status. */
uint32_t riffle_launch_pass(riffle_driver_launch *launch);

#endif
