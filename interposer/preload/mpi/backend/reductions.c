/* MPI takes every operation for associative, and the predefined ones for commutative too, so a reduction may
 * combine its operands in any tree, and unless its operation says otherwise, in any order. Here the rank that
 * gets a result gathers all the operands, a piece at a time, and combines them in a tree drawn from the seed,
 * the number of ranks and the count. */
#include "interposer/preload/mpi/backend/backend.h"

#include <stdlib.h>

enum { PIECE_BYTES = 16 << 20, EVERY_RANK = -1 };

typedef struct {
    MPI_Datatype type;
    MPI_Op op;
    MPI_Comm comm;
    int rank, ranks;
    MPI_Aint extent, true_start, true_extent;
    riffle_treatment treatment;
    riffle_shuffle order, shape;
} reduction;

/* A derived type is taken for one that is. */
static bool is_floating(MPI_Datatype type)
{
    const MPI_Datatype floating[] = {
        MPI_FLOAT,
        MPI_DOUBLE,
        MPI_LONG_DOUBLE,
        MPI_C_FLOAT_COMPLEX,
        MPI_C_DOUBLE_COMPLEX,
        MPI_C_LONG_DOUBLE_COMPLEX,
        MPI_CXX_FLOAT_COMPLEX,
        MPI_CXX_DOUBLE_COMPLEX,
        MPI_CXX_LONG_DOUBLE_COMPLEX,
        MPI_REAL,
        MPI_DOUBLE_PRECISION,
        MPI_COMPLEX,
        MPI_DOUBLE_COMPLEX,
#ifdef MPI_REAL8
        MPI_REAL4,
        MPI_REAL8,
        MPI_COMPLEX8,
        MPI_COMPLEX16,
#endif
#ifdef MPI_REAL2
        MPI_REAL2,
#endif
#ifdef MPI_REAL16
        MPI_REAL16,
#endif
#ifdef MPI_COMPLEX4
        MPI_COMPLEX4,
#endif
#ifdef MPI_COMPLEX32
        MPI_COMPLEX32,
#endif
#ifdef MPIX_C_FLOAT16
        MPIX_C_FLOAT16,
#endif
    };
    for (size_t i = 0; i < sizeof floating / sizeof(MPI_Datatype); i++)
        if (type == floating[i])
            return true;
    int unused, combiner = MPI_COMBINER_NAMED;
    PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
    return combiner != MPI_COMBINER_NAMED && combiner != MPI_COMBINER_F90_INTEGER;
}

bool reductions_may_round(MPI_Datatype type, MPI_Op op)
{
    const MPI_Op exact[] = {MPI_MAX, MPI_MIN,  MPI_MAXLOC, MPI_MINLOC,  MPI_LAND,  MPI_BAND,   MPI_LOR,
                            MPI_BOR, MPI_LXOR, MPI_BXOR,   MPI_REPLACE, MPI_NO_OP, MPI_OP_NULL};
    for (size_t i = 0; i < sizeof exact / sizeof(MPI_Op); i++)
        if (op == exact[i])
            return false;
    return type != MPI_DATATYPE_NULL && ((op != MPI_SUM && op != MPI_PROD) || is_floating(type));
}

/* False for a call that is left to MPI, errors included. All ranks decide alike. */
static bool plan(reduction *made, int64_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int is_between_groups = 1, commutes = 0;
    MPI_Aint start;
    *made = (reduction){.type = type, .op = op, .comm = comm};
    if (!backend_is_in_charge || count <= 0 || comm == MPI_COMM_NULL || !reductions_may_round(type, op))
        return false;
    PMPI_Comm_test_inter(comm, &is_between_groups);
    PMPI_Comm_rank(comm, &made->rank);
    PMPI_Comm_size(comm, &made->ranks);
    PMPI_Type_get_extent(type, &start, &made->extent);
    PMPI_Type_get_true_extent(type, &made->true_start, &made->true_extent);
    if (is_between_groups)
        services->leave_open("the order of a reduction between two groups",
                             "merge them with MPI_Intercomm_merge");
    else if (made->ranks > 1 && made->extent <= 0)
        services->leave_open("the order of a reduction of a type with no positive extent", "resize the type");
    if (is_between_groups || made->ranks < 2 || made->extent <= 0)
        return false;
    PMPI_Op_commutative(op, &commutes);
    made->treatment = services->meet(RIFFLE_SITE_REDUCTION);
    uint64_t key = riffle_mix(services->token()->seed, (uint64_t)count);
    made->shape = (riffle_shuffle){key, 0, backend_policy(made->treatment)};
    made->order = (riffle_shuffle){key, 1, commutes ? made->shape.policy : RIFFLE_POLICY_IDENTITY};
    return true;
}

/* Combines `count` operands of `length` items in place, and returns the one that then holds the result. */
static char *combine(const reduction *how, char *gathered, int length, const uint32_t *ranks, uint32_t first,
                     uint32_t count)
{
    if (count == 1)
        return gathered + (MPI_Aint)ranks[first] * length * how->extent;
    uint32_t left =
        riffle_policy_is_random(how->shape.policy)
            ? 1 + (uint32_t)(riffle_mix(how->shape.seed, (uint64_t)first << 32 | count) % (count - 1))
            : (count + 1) / 2;
    char *earlier = combine(how, gathered, length, ranks, first, left),
         *later = combine(how, gathered, length, ranks, first + left, count - left);
    PMPI_Reduce_local(earlier, later, length, how->type, how->op);
    return later;
}

/* Gives `root`, or every rank, the result over as many of the first ranks as it names in `operands`. */
static int gather_and_combine(const reduction *how, char *to, const char *from, int count, int root,
                              uint32_t operands)
{
    MPI_Aint fitting = PIECE_BYTES / how->extent / how->ranks + 1;
    int piece = fitting < count ? (int)fitting : count, status = MPI_SUCCESS;
    bool gathers = root == EVERY_RANK || root == how->rank;
    char *memory = malloc(gathers ? (size_t)(how->extent * piece * how->ranks + how->true_extent) : 1);
    uint32_t *ranks = calloc((size_t)operands + 1, sizeof *ranks);
    if (!memory || !ranks) {
        free(memory);
        free(ranks);
        return PMPI_Abort(how->comm, MPI_ERR_NO_MEM);
    }
    riffle_shuffle_fill(ranks, how->order, operands);
    char *gathered = memory - how->true_start;
    for (int64_t done = 0; done < count && status == MPI_SUCCESS; done += piece) {
        int length = count - done < piece ? (int)(count - done) : piece;
        const char *own = from + done * how->extent;
        status = root == EVERY_RANK
                     ? PMPI_Allgather(own, length, how->type, gathered, length, how->type, how->comm)
                     : PMPI_Gather(own, length, how->type, gathered, length, how->type, root, how->comm);
        if (!gathers || operands == 0 || status != MPI_SUCCESS)
            continue;
        uint32_t before = services->begin_rounding(how->treatment, (uint64_t)done);
        const char *result = combine(how, gathered, length, ranks, 0, operands);
        services->end_rounding(before);
        /* A copy that knows derived types and device memory, and that no receive can match. */
        status = PMPI_Gather(result, length, how->type, to + done * how->extent, length, how->type, 0,
                             MPI_COMM_SELF);
    }
    free(ranks);
    free(memory);
    return status;
}

static const char *input_of(const void *from, const void *to)
{
    return from == MPI_IN_PLACE ? to : from;
}

int backend_Reduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm)
{
    reduction how;
    if (!plan(&how, count, type, op, comm) || root < 0 || root >= how.ranks)
        return REAL(Reduce)(from, to, count, type, op, root, comm);
    return gather_and_combine(&how, to, input_of(from, to), count, root, (uint32_t)how.ranks);
}

int backend_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    reduction how;
    if (!plan(&how, count, type, op, comm))
        return REAL(Allreduce)(from, to, count, type, op, comm);
    int status = gather_and_combine(&how, to, input_of(from, to), count, 0, (uint32_t)how.ranks);
    return status != MPI_SUCCESS ? status : PMPI_Bcast(to, count, type, 0, comm);
}

/* In place, a result overwrites only parts that have been gathered. `counts` is NULL where each is `each`. */
static int scatter(const reduction *how, char *to, const char *from, const int *counts, int each)
{
    int status = MPI_SUCCESS;
    for (int root = 0; root < how->ranks && status == MPI_SUCCESS; root++) {
        int count = counts ? counts[root] : each;
        status = gather_and_combine(how, to, from, count, root, (uint32_t)how->ranks);
        from += count * how->extent;
    }
    return status;
}

int backend_Reduce_scatter(const void *from, void *to, const int counts[], MPI_Datatype type, MPI_Op op,
                           MPI_Comm comm)
{
    reduction how;
    int ranks = 0;
    int64_t total = 0;
    if (comm != MPI_COMM_NULL && counts)
        PMPI_Comm_size(comm, &ranks);
    for (int rank = 0; rank < ranks; rank++)
        total += counts[rank];
    return plan(&how, total, type, op, comm) ? scatter(&how, to, input_of(from, to), counts, 0)
                                             : REAL(Reduce_scatter)(from, to, counts, type, op, comm);
}

int backend_Reduce_scatter_block(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                                 MPI_Comm comm)
{
    reduction how;
    return plan(&how, count, type, op, comm) ? scatter(&how, to, input_of(from, to), NULL, count)
                                             : REAL(Reduce_scatter_block)(from, to, count, type, op, comm);
}

int backend_Scan(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    reduction how;
    return plan(&how, count, type, op, comm)
               ? gather_and_combine(&how, to, input_of(from, to), count, EVERY_RANK, (uint32_t)how.rank + 1)
               : REAL(Scan)(from, to, count, type, op, comm);
}

int backend_Exscan(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    reduction how;
    return plan(&how, count, type, op, comm)
               ? gather_and_combine(&how, to, input_of(from, to), count, EVERY_RANK, (uint32_t)how.rank)
               : REAL(Exscan)(from, to, count, type, op, comm);
}
