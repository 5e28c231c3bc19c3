program sums
    use BINDING
    implicit none
    double precision :: terms(20), totals(20)
    integer :: rank, i, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    terms = [(1d0 / (2 + i + 7 * rank), i = 1, 20)]
    call MPI_Allreduce(terms, totals, 20, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    if (rank == 0) print '(es25.17)', totals
    call MPI_Finalize(error)
end program
