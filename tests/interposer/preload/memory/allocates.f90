! Allocatable arrays, none of which is printed.
program allocates
    implicit none
    type mesh
        real(4), allocatable :: cells(:, :)
    end type
    real(8), allocatable :: field(:)
    type(mesh) :: grid
    integer :: i
    allocate(field(100)) ! /* field */
    allocate(grid%cells(3, 100)) ! /* cells */
    !$omp parallel do
    do i = 1, 100
        field(i) = 1d0 / i
        grid%cells(:, i) = i
    end do
    print *, 'done'
end program
