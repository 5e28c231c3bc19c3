! Sums a series whose length it reads, prints timers, and appends to a log. With an argument, the sum is of integers.
program solver
  use omp_lib
  implicit none
  integer :: i, n, clock, fields(8)
  integer(kind=omp_lock_kind) :: lock
  double precision :: total, began, used, large(200000)
  logical :: is_exact

  is_exact = command_argument_count() > 0
  open (10, file='length.txt')
  read (10, *) n
  close (10)
  began = omp_get_wtime()
  total = 0
  call omp_init_lock(lock)
  call omp_set_dynamic(.false.)
  !$omp parallel private(large)
  large(size(large)) = 1
  !$omp do reduction(+:total) schedule(dynamic, 20)
  do i = 1, n
    total = total + merge(dble(i), 1d0/i, is_exact)*large(size(large))
  end do
  call omp_set_lock(lock)
  call omp_unset_lock(lock)
  !$omp end parallel
  call cpu_time(used)
  call system_clock(clock)
  call date_and_time(values=fields)
  print '(a, i4, a, 8i5)', 'threads', omp_get_max_threads(), ' at', fields
  print *, omp_get_wtime() - began, used, clock
  print '(d25.17, e25.17)', total, total*1d-200
  open (11, file='log.txt', position='append')
  write (11, *) 'done', n
  close (11)
end program
