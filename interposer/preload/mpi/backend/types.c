/* Which combinations of a type and an operation can depend on their order. */
#include "interposer/preload/mpi/backend/backend.h"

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
    int combiner = MPI_COMBINER_NAMED;
    item_count unused;
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(type, &unused, &unused, &unused, &unused, &combiner);
#else
    PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
#endif
    return combiner != MPI_COMBINER_NAMED && combiner != MPI_COMBINER_F90_INTEGER;
}

bool types_may_round(MPI_Datatype type, MPI_Op op)
{
    const MPI_Op exact[] = {MPI_MAX, MPI_MIN,  MPI_MAXLOC, MPI_MINLOC,  MPI_LAND,  MPI_BAND,   MPI_LOR,
                            MPI_BOR, MPI_LXOR, MPI_BXOR,   MPI_REPLACE, MPI_NO_OP, MPI_OP_NULL};
    for (size_t i = 0; i < sizeof exact / sizeof(MPI_Op); i++)
        if (op == exact[i])
            return false;
    return type != MPI_DATATYPE_NULL && ((op != MPI_SUM && op != MPI_PROD) || is_floating(type));
}
