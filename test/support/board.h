/* Counters that ranks share behind MPI's back, so that one can wait, or watch another, without
 * driving progress. They lie in a mapped file, which works since test hosts share one kernel. */
#ifndef TEST_BOARD_H
#define TEST_BOARD_H

#include <mpi.h>
#include <stdatomic.h>

enum { BOARD_COUNTERS = 16 };

/* Collective. Returns an array of zeroed counters. */
atomic_int *board_open(MPI_Comm comm);
void board_close(atomic_int *board);

/* Sleeps, outside MPI, until the counter reaches the value. */
void board_await(const atomic_int *counter, int value);

/* Gives a fault the chance to show. No test's success may depend on how long this takes. */
void dawdle(void);

#endif
