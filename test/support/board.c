#include "board.h"

#include "check.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BOARD_BYTES = BOARD_COUNTERS * sizeof(atomic_int),
    POLL_MICROSECONDS = 200,
    DAWDLE_MICROSECONDS = 10000,
};

atomic_int *board_open(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    const char *directory = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/board-XXXXXX", NULL == directory ? P_tmpdir : directory);
    if (0 == rank) {
        int created = mkstemp(path);
        REQUIRE(0 <= created && 0 == ftruncate(created, BOARD_BYTES));
        close(created);
    }
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, comm);
    int file = open(path, O_RDWR);
    atomic_int *board = mmap(NULL, BOARD_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    REQUIRE(MAP_FAILED != board);
    close(file);
    MPI_Barrier(comm);
    if (0 == rank) {
        unlink(path);
    }
    return board;
}

void board_close(atomic_int *board)
{
    munmap(board, BOARD_BYTES);
}

void board_await(const atomic_int *counter, int value)
{
    while (*counter < value) {
        usleep(POLL_MICROSECONDS);
    }
}

void dawdle(void)
{
    usleep(DAWDLE_MICROSECONDS);
}
