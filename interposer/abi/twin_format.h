/* What `riffle cc` adds to device code, and the runtime relies on. Binaries keep it, so a change needs a new
 * suffix.
 *
 * A kernel stays as it was, and gets a twin that maps its indices and takes one more parameter. Under riffle
 * the twin is launched in its place. */
#ifndef RIFFLE_INTERPOSER_TWIN_FORMAT_H
#define RIFFLE_INTERPOSER_TWIN_FORMAT_H

#include <stdint.h>

#define RIFFLE_TWIN_SUFFIX "$riffle1"

/* In place of that, on a kernel's twin whose parameter has a shortcut behind its mapping. */
#define RIFFLE_QUICK_TWIN_SUFFIX "$riffle2"

/* Names a global beside each kernel, and each function that other files may call. It holds 32 bits of traits,
 * and then the names of the functions in other files that it reaches, each ended by a NUL. */
#define RIFFLE_ABOUT_SUFFIX "$riffle1$about"

/* Names three more words beside a kernel with a fixed block: its size. */
#define RIFFLE_BLOCK_SUFFIX "$riffle1$block"

/* Names 64 bits beside a kernel that stores readings of the clock: one for each parameter that points there. */
#define RIFFLE_TIMINGS_SUFFIX "$riffle1$timings"

/* A twin that is made at load time lies in a module of its own. That lists the variables that it needs of the
 * kernel's module, each name ended by a NUL, and has a table for their addresses. */
#define RIFFLE_VARIABLE_NAMES "riffle_variable_names"
#define RIFFLE_VARIABLE_ADDRESSES "riffle_variable_addresses"

#define RIFFLE_TWIN_PROGRAM "riffle-twin"
#define RIFFLE_GPU_CACHE_VARIABLE "RIFFLE_GPU_CACHE" /* a folder that runs share, outside their views */

typedef enum {
    RIFFLE_TRAIT_READS_INDEX = 1 << 0,
    RIFFLE_TRAIT_SYNCHRONISES = 1 << 1, /* barriers, atomics or fences */
    RIFFLE_TRAIT_KEEPS_LANES = 1 << 2,
    RIFFLE_TRAIT_KEEPS_WARPGROUPS = 1 << 3,
    RIFFLE_TRAIT_KEEPS_BLOCKS = 1 << 4,
    RIFFLE_TRAIT_KEEPS_INDICES = 1 << 5, /* its twin only staggers its blocks; no longer written */
    RIFFLE_TRAIT_LAUNCHES = 1 << 6,
    RIFFLE_TRAIT_USES_MACROS = 1 << 7,
    RIFFLE_TRAIT_CALLS_OUT = 1 << 8,
    RIFFLE_TRAIT_SEES_ORDER = 1 << 9,     /* through what an atomic returns, a clock, printf or the like */
    RIFFLE_TRAIT_FLOAT_ATOMICS = 1 << 10, /* additions that its twin can make exact */
    /* Folds: integer atomics whose results go unused. Those of one kind commute. */
    RIFFLE_TRAIT_ADDS = 1 << 11,
    RIFFLE_TRAIT_MINS = 1 << 12,
    RIFFLE_TRAIT_MAXES = 1 << 13,
    RIFFLE_TRAIT_ORS = 1 << 14,
    RIFFLE_TRAIT_LATE_STORES = 1 << 21, /* an unfenced store that its twin can make after the next atomic */
    RIFFLE_TRAIT_BLOCK_SCOPE = 1 << 22, /* an atomic on global memory that is atomic only within its block */
    /* Older binaries may have 1 << 23. */
    RIFFLE_TRAIT_ROUNDS_DIRECTED = 1 << 24, /* an addition or a narrowing that is not to nearest */
    RIFFLE_TRAIT_WAITS = 1 << 25,           /* in a loop, for what another block or kernel writes */
    RIFFLE_TRAIT_TICKETS = 1 << 26,         /* it acts on the number that an atomic counter gives it */
    RIFFLE_TRAIT_SLOTS = 1 << 27,       /* arrival at an atomic decides where a value goes, or which stays */
    RIFFLE_TRAIT_MAY_FUSE = 1 << 28,    /* a product and a sum, so its bits depend on the assembler */
    RIFFLE_TRAIT_FIXED_BLOCK = 1 << 29, /* by __block_size__; its launch counts clusters, and gives no block */
    /* With any of these there is no twin. */
    RIFFLE_TRAIT_NOT_UNDERSTOOD = 1 << 16,
    RIFFLE_TRAIT_CALLS_BY_POINTER = 1 << 17, /* perhaps to a function that reads an index */
    RIFFLE_TRAIT_NO_ROOM = 1 << 18,          /* for one more parameter */
    RIFFLE_TRAIT_LEFT_TO_MACROS = 1 << 19,
    RIFFLE_TRAIT_CALLS_UNKNOWN_CODE = 1 << 20 /* found at run time */
} riffle_trait;

#define RIFFLE_TRAITS_OF_FOLDS (RIFFLE_TRAIT_ADDS | RIFFLE_TRAIT_MINS | RIFFLE_TRAIT_MAXES | RIFFLE_TRAIT_ORS)
#define RIFFLE_TRAITS_WITHOUT_TWIN                                                        \
    (RIFFLE_TRAIT_NOT_UNDERSTOOD | RIFFLE_TRAIT_CALLS_BY_POINTER | RIFFLE_TRAIT_NO_ROOM | \
     RIFFLE_TRAIT_LEFT_TO_MACROS | RIFFLE_TRAIT_CALLS_UNKNOWN_CODE)

enum { RIFFLE_WARP_TABLES = 8, RIFFLE_MOST_WARPS = 32 };

/* The twin's last parameter. The snippets in interposer/ptx/ show how each field is used. */
/* clang-format off */
#define RIFFLE_MAPPING_FIELDS(X) \
    X(uint64_t, outer_table, ) X(uint64_t, inner_table, ) X(uint64_t, arrivals, ) X(uint64_t, log, ) \
    X(uint64_t, last_started, ) X(uint64_t, tally, ) X(uint16_t, rounding_units, [2]) \
    X(uint32_t, blocks, ) X(uint32_t, stride_y, ) X(uint32_t, stride_z, ) \
    X(uint32_t, keeps_y_and_z, ) X(uint32_t, direction, ) X(uint32_t, origin, ) \
    X(uint32_t, rotate_before, ) X(uint32_t, rotate_after, ) X(uint32_t, inner_bits, ) \
    X(uint32_t, inner_mask, ) X(uint32_t, grid_x_magic, ) X(uint32_t, grid_x_shift, ) \
    X(uint32_t, grid_y_magic, ) X(uint32_t, grid_y_shift, ) X(uint32_t, block_x_magic, ) \
    X(uint32_t, block_y_magic, ) X(uint32_t, full_warps, ) X(uint32_t, moves_lanes, ) \
    X(uint32_t, attended_blocks, ) X(uint32_t, first_wave, ) X(uint32_t, turn_step, ) \
    X(uint32_t, turn_origin, ) X(uint32_t, window_ns, ) X(uint32_t, warp_step_ns, ) \
    X(uint32_t, nap_seed, ) X(uint32_t, late_stores, ) X(uint32_t, log_shift, ) X(uint32_t, log_length, ) \
    X(uint32_t, launch_name, ) X(uint8_t, warps, [RIFFLE_WARP_TABLES][RIFFLE_MOST_WARPS]) \
    X(uint8_t, lanes, [2][32])
/* clang-format on */

#define RIFFLE_DECLARE_FIELD(type, name, shape) type name shape;

typedef struct {
    RIFFLE_MAPPING_FIELDS(RIFFLE_DECLARE_FIELD)
} riffle_twin_mapping;

/* Up to 2^19 blocks are looked up as a group and a member of it. */
enum { RIFFLE_SHORTCUT_GROUPS = 512, RIFFLE_SHORTCUT_MEMBERS = 1024 };

/* A block takes the shortcut unless its number is below `first`, or has none of the bits of `mask`. */
typedef struct {
    uint32_t first, mask;
} riffle_twin_gate;

typedef struct {
    uint32_t magic, shift, negated, unused;
} riffle_block_divisor;

typedef struct {
    uint32_t magic, negated;
} riffle_thread_divisor;

/* The same mapping, in the form that interposer/ptx/shortcut.ptx reads fastest: in pairs. There is a gate for
 * each number of axes that a twin reads of its grid and of its block. A rotation adds whichever of its two
 * words gives the lower sum, and the walk goes on until it is below `limit`. */
/* clang-format off */
#define RIFFLE_SHORTCUT_FIELDS(X) \
    X(riffle_twin_gate, gates, [3][3]) X(uint32_t, first_rotation, [2]) X(uint32_t, last_rotation, [2]) \
    X(uint32_t, limit, ) X(uint32_t, shuffles_lanes, ) X(uint32_t, thread_strides, [2]) \
    X(riffle_thread_divisor, thread_divisors, [2]) X(riffle_block_divisor, block_divisors, [2]) \
    X(uint16_t, groups, [RIFFLE_SHORTCUT_GROUPS]) X(uint16_t, members, [RIFFLE_SHORTCUT_MEMBERS])
/* clang-format on */

typedef struct {
    RIFFLE_SHORTCUT_FIELDS(RIFFLE_DECLARE_FIELD)
} riffle_twin_shortcut;

/* The driver copies as much of this as the twin takes. */
typedef struct {
    riffle_twin_mapping mapping;
    riffle_twin_shortcut shortcut;
} riffle_twin_parameter;

/* What a launch's exact atomics have met: the bits of floats, and then of doubles. */
typedef struct {
    uint64_t largest[2], terms_digest[2];
} riffle_twin_tally;

#endif
