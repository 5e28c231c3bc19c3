! Uses and misuses of the module. Its argument picks one.
program marked
  use Riffle
  implicit none
  character(16) :: chosen
  type(riffle_acc) :: acc, waves
  real(4) :: table(2, 3)
  complex(8) :: wave
  integer, allocatable :: order(:)
  integer :: row, k

  call get_command_argument(1, chosen)
  acc = riffle_new_acc('rows   ', 3)
  waves = riffle_new_acc('waves', 3_8)
  order = riffle_order(100) ! the order
  table = 0
  !$omp parallel do private(wave, k)
  do row = 1, 3
    wave = 0
    do k = 1, size(order)
      table(1, row) = table(1, row) + riffle_term(acc, row, 1.0_4 / (row + order(k)))
      wave = wave + riffle_term(waves, row, cmplx(order(k), -row, 8))
    end do
    wave = 2 * riffle_total(waves, row, wave)
  end do
  call riffle_end(waves)
  if (chosen == 'slot_zero') table(1, 1) = riffle_term(acc, 0, 1.0_4)
  if (chosen == 'whole_table') call riffle_check(acc, table)
  call riffle_check(acc, table(1, :))
  call riffle_result('table', table)
  call riffle_result('count', size(order))
  if (chosen == 'print') print '(3(i0, 1x))', order(:3)
end program
