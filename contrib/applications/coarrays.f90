! Exercises each kind of coarray communication on integers whose right values are known.
program coarrays
    use, intrinsic :: iso_fortran_env, only: atomic_int_kind, event_type, int64, lock_type
    implicit none

    integer :: me, images, right
    integer(int64) :: start, finish, rate

    me = this_image()
    images = num_images()
    right = modulo(me, images) + 1

    sync all
    call system_clock(start, rate)
    call shift_through_halos()
    call transpose_blocks()
    call read_components()
    call count_together()
    call pass_token()
    sync all
    call system_clock(finish)
    if (me == 1) then
        print '(a, f9.4, a)', 'All results are right after ', &
            dble(finish - start) / dble(rate), ' s'
    end if

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what

        if (.not. holds) then
            print '(a, i0, 2a)', 'image ', me, ' has a wrong result: ', what
            error stop 1
        end if
    end subroutine

    ! Contiguous puts: the columns of a periodic grid move one place to the right in each step.
    subroutine shift_through_halos()
        integer, parameter :: rows = 512, columns = 8, steps = 1001
        integer, allocatable :: grid(:, :)[:]
        integer :: origin(columns), row, column, step

        allocate (grid(rows, 0:columns)[*])
        origin = [((me - 1) * columns + column - 1, column = 1, columns)]
        grid(:, 1:) = reshape([((origin(column) * rows + row, row = 1, rows), &
                                column = 1, columns)], [rows, columns])
        do step = 1, steps
            sync all
            grid(:, 0)[right] = grid(:, columns)
            sync all
            grid(:, 1:) = grid(:, :columns - 1)
        end do
        origin = modulo(origin - steps, images * columns)
        do column = 1, columns
            call expect(all(grid(:, column) == origin(column) * rows + [(row, row = 1, rows)]), &
                        'halo exchange')
        end do
    end subroutine

    ! Strided gets: each image holds some columns of a matrix, and fetches as many rows.
    subroutine transpose_blocks()
        integer, parameter :: width = 32, rounds = 4
        integer, allocatable :: matrix(:, :)[:]
        integer :: tile(width, width), order, first, round, image, i, j

        order = width * images
        first = (me - 1) * width
        allocate (matrix(order, width)[*])
        do round = 1, rounds
            matrix = reshape([(round + first * order + i, i = 1, order * width)], shape(matrix))
            sync all
            do image = 1, images
                tile(:, :) = matrix(first + 1:first + width, :)[image]
                do j = 1, width
                    call expect(all(tile(:, j) == round + ((image - 1) * width + j - 1) * order &
                                    + first + [(i, i = 1, width)]), 'transpose')
                end do
            end do
            sync all
        end do
    end subroutine

    ! Allocatable components differ in size between images, and live in a dynamic window.
    subroutine read_components()
        type :: list
            integer, allocatable :: items(:)
        end type
        integer, parameter :: length = 500
        ! Saved, since gfortran would release the component with free() on leaving.
        type(list), save :: ragged[*]
        integer :: item, i

        allocate (ragged%items(length + me))
        ragged%items = [(me * i, i = 1, length + me)]
        sync all
        do i = 1, length + right
            item = ragged[right]%items(i)
            call expect(item == right * i, 'allocatable component')
        end do
        sync all
    end subroutine

    ! Every image adds to two counters on the first: one atomically, the other under a lock.
    subroutine count_together()
        integer, parameter :: rounds = 200
        integer(atomic_int_kind), save :: counter[*] = 0
        integer, save :: guarded[*] = 0
        type(lock_type), save :: guard[*]
        integer(atomic_int_kind) :: total
        integer :: round

        do round = 1, rounds
            ! Not atomic_fetch_add: OpenCoarrays 2.10 never returns the old value.
            call atomic_add(counter[1], 1)
            lock (guard[1])
            guarded[1] = guarded[1] + 1
            unlock (guard[1])
        end do
        sync all
        call atomic_ref(total, counter[1])
        call expect(total == rounds * images, 'atomic counter')
        call expect(guarded[1] == rounds * images, 'locked counter')
    end subroutine

    ! Events order puts: a token goes round the images, and each adds one to it.
    subroutine pass_token()
        integer, parameter :: laps = 100
        type(event_type), save :: arrived[*]
        integer, save :: token[*] = 0
        integer :: lap

        if (me == 1) then
            event post (arrived)
        end if
        do lap = 1, laps
            event wait (arrived)
            call expect(token == (lap - 1) * images + me - 1, 'token ring')
            token[right] = token + 1
            event post (arrived[right])
        end do
    end subroutine
end program
