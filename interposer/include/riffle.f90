! riffle's macros, for Fortran 2018. `riffle cc gfortran` compiles this module for you; with another compiler, add this
! file to your sources. Outside riffle, it records nothing and keeps every order. docs/macros.md is the reference.
module riffle
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: riffle_acc, riffle_new_acc, riffle_term, riffle_total, riffle_check, riffle_end, riffle_result, riffle_order

  ! These three types, and the numbers of the values' types, are those of riffle.h.
  type, bind(c) :: riffle_acc
    private
    type(c_ptr) :: runtime = c_null_ptr, host = c_null_ptr, gpu = c_null_ptr, kept = c_null_ptr
    integer(c_int64_t) :: slots = 0, id = 0
    integer(c_int32_t) :: device = 0
  end type

  type, bind(c) :: runtime_table
    type(c_funptr) :: for_loops(3), acc_begin, acc_add, acc_check, result_add
  end type

  type, bind(c) :: typed_table
    type(c_funptr) :: add_term, add_total, finish, require_count, fill_order
  end type

  integer(c_int32_t), parameter :: i32 = 20, i64 = 24, f32 = 52, f64 = 56, complex32 = 308, complex64 = 312

  abstract interface
    subroutine begins(acc, name, slots, place, line) bind(c)
      import
      type(riffle_acc), intent(inout) :: acc
      character(kind=c_char), intent(in) :: name(*), place(*)
      integer(c_int64_t), value :: slots
      integer(c_int32_t), value :: line
    end subroutine
    subroutine takes(acc, slot, value, code) bind(c)
      import
      type(riffle_acc), intent(in) :: acc
      integer(c_int64_t), value :: slot
      type(c_ptr), value :: value
      integer(c_int32_t), value :: code
    end subroutine
    subroutine checks(acc, values, code, place, line) bind(c)
      import
      type(riffle_acc), intent(in) :: acc
      type(c_ptr), value :: values
      integer(c_int32_t), value :: code, line
      character(kind=c_char), intent(in) :: place(*)
    end subroutine
    subroutine ends(acc, place, line) bind(c)
      import
      type(riffle_acc), intent(in) :: acc
      character(kind=c_char), intent(in) :: place(*)
      integer(c_int32_t), value :: line
    end subroutine
    subroutine records(name, values, code, count, place, line) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*), place(*)
      type(c_ptr), value :: values
      integer(c_int32_t), value :: code, line
      integer(c_int64_t), value :: count
    end subroutine
    subroutine fills(order, count) bind(c)
      import
      integer(c_int32_t), intent(inout) :: order(*)
      integer(c_int64_t), value :: count
    end subroutine
    subroutine requires(acc, count) bind(c)
      import
      type(riffle_acc), intent(in) :: acc
      integer(c_int64_t), value :: count
    end subroutine
  end interface

  interface
    type(c_ptr) function dlsym(library, name) bind(c)
      import
      type(c_ptr), value :: library
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

  interface riffle_term
    module procedure term_f32, term_f64, term_complex32, term_complex64
  end interface

  interface riffle_total
    module procedure total_f32, total_f64, total_complex32, total_complex64
  end interface

  interface riffle_check
    module procedure check_f32, check_f64, check_complex32, check_complex64
  end interface

  interface riffle_result
    module procedure result_f32, result_f64, result_complex32, result_complex64, result_i32, result_i64
  end interface

  type(runtime_table), pointer :: runtime => null()
  type(typed_table), pointer :: typed => null()
  logical :: has_looked = .false.

contains

  logical function is_under_riffle()
    type(c_ptr) :: found
    integer :: length
    if (.not. has_looked) then
      call get_environment_variable('RIFFLE_SCHEDULE', length=length)
      found = c_null_ptr
      if (length > 0) found = dlsym(c_null_ptr, 'riffle_typed_runtime_1' // c_null_char)
      if (c_associated(found)) then
        call c_f_pointer(dlsym(c_null_ptr, 'riffle_runtime_1' // c_null_char), runtime)
        call c_f_pointer(found, typed)
      end if
      has_looked = .true.
    end if
    is_under_riffle = associated(typed)
  end function

  ! Counts and slots may be integers of any kind.
  integer(c_int64_t) function whole(number)
    class(*), intent(in) :: number
    select type (number)
    type is (integer(c_int16_t))
      whole = number
    type is (integer(c_int32_t))
      whole = number
    type is (integer(c_int64_t))
      whole = number
    class default
      error stop 'riffle: a slot or a count must be an integer'
    end select
  end function

  ! One exact sum for each of `slots` values. riffle_check or riffle_end ends it.
  function riffle_new_acc(name, slots) result(acc)
    character(*), intent(in) :: name
    class(*), intent(in) :: slots
    type(riffle_acc) :: acc
    procedure(begins), pointer :: begin
    if (.not. is_under_riffle()) return
    acc%runtime = c_loc(runtime)
    call c_f_procpointer(runtime%acc_begin, begin)
    call begin(acc, trim(name) // c_null_char, whole(slots), 'riffle_new_acc' // c_null_char, 0_c_int32_t)
  end function

  ! Ends an accumulator whose sums were given by riffle_total.
  subroutine riffle_end(acc)
    type(riffle_acc), intent(in) :: acc
    procedure(ends), pointer :: finish
    if (.not. c_associated(acc%runtime)) return
    call c_f_procpointer(typed%finish, finish)
    call finish(acc, 'riffle_end' // c_null_char, 0_c_int32_t)
  end subroutine

  ! 1 to n, in the order of this run.
  function riffle_order(n) result(order)
    class(*), intent(in) :: n
    integer(c_int32_t), allocatable :: order(:)
    procedure(fills), pointer :: fill
    integer(c_int32_t) :: i
    order = [(i, i = 1, int(whole(n), c_int32_t))]
    if (.not. is_under_riffle()) return
    call c_f_procpointer(typed%fill_order, fill)
    call fill(order, size(order, kind=c_int64_t))
  end function

  subroutine take(acc, slot, value, code, is_total)
    type(riffle_acc), intent(in) :: acc
    class(*), intent(in) :: slot
    type(c_ptr), intent(in) :: value
    integer(c_int32_t), intent(in) :: code
    logical, intent(in) :: is_total
    procedure(takes), pointer :: add
    if (.not. c_associated(acc%runtime)) return
    call c_f_procpointer(merge(typed%add_total, typed%add_term, is_total), add)
    call add(acc, whole(slot) - 1, value, code)
  end subroutine

  subroutine check(acc, values, code)
    type(riffle_acc), intent(in) :: acc
    type(*), intent(in), target :: values(..)
    integer(c_int32_t), intent(in) :: code
    procedure(requires), pointer :: require_count
    procedure(checks), pointer :: finish
    if (.not. c_associated(acc%runtime)) return
    call c_f_procpointer(typed%require_count, require_count)
    call require_count(acc, size(values, kind=c_int64_t))
    call c_f_procpointer(runtime%acc_check, finish)
    call finish(acc, c_loc(values), code, 'riffle_check' // c_null_char, 0_c_int32_t)
  end subroutine

  subroutine record(name, values, code)
    character(*), intent(in) :: name
    type(*), intent(in), target :: values(..)
    integer(c_int32_t), intent(in) :: code
    procedure(records), pointer :: add
    if (.not. is_under_riffle()) return
    call c_f_procpointer(runtime%result_add, add)
    call add(trim(name) // c_null_char, c_loc(values), code, size(values, kind=c_int64_t), &
             'riffle_result' // c_null_char, 0_c_int32_t)
  end subroutine

  real(c_float) function term_f32(acc, slot, value)
    type(riffle_acc), intent(in) :: acc
    class(*), intent(in) :: slot
    real(c_float), intent(in), target :: value
    call take(acc, slot, c_loc(value), f32, .false.)
    term_f32 = value
  end function

  real(c_double) function term_f64(acc, slot, value)
    type(riffle_acc), intent(in) :: acc
    class(*), intent(in) :: slot
    real(c_double), intent(in), target :: value
    call take(acc, slot, c_loc(value), f64, .false.)
    term_f64 = value
  end function

  complex(c_float) function term_complex32(acc, slot, value)
    type(riffle_acc), intent(in) :: acc
    class(*), intent(in) :: slot
    complex(c_float), intent(in), target :: value
    call take(acc, slot, c_loc(value), complex32, .false.)
    term_complex32 = value
  end function

  complex(c_double) function term_complex64(acc, slot, value)
    type(riffle_acc), intent(in) :: acc
    class(*), intent(in) :: slot
    complex(c_double), intent(in), target :: value
    call take(acc, slot, c_loc(value), complex64, .false.)
    term_complex64 = value
  end function

  real(c_float) function total_f32(acc, slot, value)
    type(riffle_acc), intent(in) :: acc
    class(*), intent(in) :: slot
    real(c_float), intent(in), target :: value
    call take(acc, slot, c_loc(value), f32, .true.)
    total_f32 = value
  end function

  real(c_double) function total_f64(acc, slot, value)
    type(riffle_acc), intent(in) :: acc
    class(*), intent(in) :: slot
    real(c_double), intent(in), target :: value
    call take(acc, slot, c_loc(value), f64, .true.)
    total_f64 = value
  end function

  complex(c_float) function total_complex32(acc, slot, value)
    type(riffle_acc), intent(in) :: acc
    class(*), intent(in) :: slot
    complex(c_float), intent(in), target :: value
    call take(acc, slot, c_loc(value), complex32, .true.)
    total_complex32 = value
  end function

  complex(c_double) function total_complex64(acc, slot, value)
    type(riffle_acc), intent(in) :: acc
    class(*), intent(in) :: slot
    complex(c_double), intent(in), target :: value
    call take(acc, slot, c_loc(value), complex64, .true.)
    total_complex64 = value
  end function

  subroutine check_f32(acc, values)
    type(riffle_acc), intent(in) :: acc
    real(c_float), intent(in), contiguous :: values(..)
    call check(acc, values, f32)
  end subroutine

  subroutine check_f64(acc, values)
    type(riffle_acc), intent(in) :: acc
    real(c_double), intent(in), contiguous :: values(..)
    call check(acc, values, f64)
  end subroutine

  subroutine check_complex32(acc, values)
    type(riffle_acc), intent(in) :: acc
    complex(c_float), intent(in), contiguous :: values(..)
    call check(acc, values, complex32)
  end subroutine

  subroutine check_complex64(acc, values)
    type(riffle_acc), intent(in) :: acc
    complex(c_double), intent(in), contiguous :: values(..)
    call check(acc, values, complex64)
  end subroutine

  subroutine result_f32(name, values)
    character(*), intent(in) :: name
    real(c_float), intent(in), contiguous :: values(..)
    call record(name, values, f32)
  end subroutine

  subroutine result_f64(name, values)
    character(*), intent(in) :: name
    real(c_double), intent(in), contiguous :: values(..)
    call record(name, values, f64)
  end subroutine

  subroutine result_complex32(name, values)
    character(*), intent(in) :: name
    complex(c_float), intent(in), contiguous :: values(..)
    call record(name, values, complex32)
  end subroutine

  subroutine result_complex64(name, values)
    character(*), intent(in) :: name
    complex(c_double), intent(in), contiguous :: values(..)
    call record(name, values, complex64)
  end subroutine

  subroutine result_i32(name, values)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in), contiguous :: values(..)
    call record(name, values, i32)
  end subroutine

  subroutine result_i64(name, values)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in), contiguous :: values(..)
    call record(name, values, i64)
  end subroutine
end module
