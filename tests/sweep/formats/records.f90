! Writes the same records in each byte order.
program records
  implicit none
  character(*), parameter :: orders(2) = ['little_endian', 'big_endian   ']
  integer :: i, k
  do k = 1, 2
    open(10, file=trim(orders(k)), form='unformatted', convert=orders(k))
    write(10) 7, 0.25
    write(10)
    write(10) (i / 8d0, i = 1, 9)
    do i = 4, 102
      write(10) i
    end do
    close(10)
  end do
end
